"""The first population, and each next one: elitism, tournaments, crossover and mutation."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np

from gpclust.compilation.jit import helper, kernel
from gpclust.compilation.randomness import below, uniform
from gpclust.gp.expression import Formula
from gpclust.gp.nodes import NODE, STACK, NodeStore, with_store
from gpclust.gp.population import Population
from gpclust.gp.primitives import Grammar
from gpclust.gp.sizes import tree_nodes
from gpclust.gp.trees import TreeBuilder, new_tree_builder, pick_point, random_tree, replace_subtree

CROSSOVERS = ("random-index", "same-index", "all-index")
_RANDOM_INDEX, _SAME_INDEX, _ALL_INDEX, _NO_CROSSOVER = range(4)


class Breeding(NamedTuple):
    population_size: int
    tournament_size: int
    n_elites: int
    mutation_rate: float
    crossover: str | Callable[..., Any]
    mutation: Callable[..., Any] | None = None
    selection: str | Callable[..., Any] = "tournament"
    # The last so many scores are objectives, after the fitness. Those not in use are NaN.
    n_further_objectives: int = 0
    parsimony: float = 0.0  # The share by which each node makes the fitness worse.
    n_cases: int = 0  # So many scores, before the further objectives, are for lexicase selection.
    size_objective: bool = True  # For NSGA-II.
    varies_trees: bool = False  # If so, the grammar's number of trees is the most.
    init: Sequence[Sequence[Formula]] = ()  # Individuals for the first population.
    is_random: bool = False  # If so, every population is drawn as the first is.
    max_evaluations: int | None = None


class _Rules(NamedTuple):
    tournament_size: int
    mutation_rate: float
    crossover: int
    has_mutation: bool
    chosen: np.ndarray
    mutates: np.ndarray
    tree_counts: np.ndarray  # Each parent's.


def first_population(grammar: Grammar, size: int, stream: np.ndarray) -> Population:
    """Ramped half-and-half."""

    def build(store: NodeStore) -> np.ndarray:
        roots = np.empty((size, grammar.n_trees), np.int32)
        _grow_trees(store, new_tree_builder(grammar, stream), roots.ravel())
        return roots

    room = int(size * grammar.n_trees * tree_nodes(grammar.max_depth))
    return Population(*with_store(np.empty(0, NODE), room, build), grammar.own)


def next_population(
    parents: Population,
    fitness: np.ndarray,
    grammar: Grammar,
    breeding: Breeding,
    stream: np.ndarray,
    chosen: np.ndarray | None = None,
    mutates: np.ndarray | None = None,
) -> Population:
    """The elites, best first, then children. Higher `fitness` is better, and none is NaN.

    `chosen` has a parent for each child of whole pairs, in place of tournaments. A pair that is for
    a user's own operator stays as its parents were. `mutates` is told which pairs are to mutate.
    """
    fitness = np.array(fitness, np.float64)
    elites = np.argsort(-fitness, kind="stable")[: breeding.n_elites]
    crossover = _NO_CROSSOVER
    if isinstance(breeding.crossover, str):
        crossover = CROSSOVERS.index(breeding.crossover) if grammar.n_trees > 1 else _SAME_INDEX
    tree_counts = np.full(len(parents), grammar.n_trees)
    if breeding.varies_trees:
        tree_counts = parents.has_tree().sum(axis=1)
    rules = _Rules(
        int(breeding.tournament_size),
        float(breeding.mutation_rate),
        crossover,
        breeding.mutation is None,
        np.array([] if chosen is None else chosen, np.int64),
        np.empty(len(parents), bool) if mutates is None else mutates,
        tree_counts,
    )

    def build(store: NodeStore) -> np.ndarray:
        # Children come in pairs, so there is a row to spare.
        roots = np.empty((len(parents) + 1, grammar.n_trees), np.int32)
        roots[: len(elites)] = parents.roots[elites]
        builder, paths = new_tree_builder(grammar, stream), np.empty((2, STACK, 2), np.int32)
        _breed(store, builder, paths, parents.roots, fitness, rules, roots[len(elites) :])
        return roots[:-1]

    room = parents.roots.size * grammar.max_depth // 2 + STACK
    return Population(*with_store(parents.nodes, room, build), grammar.own)


@kernel
def _grow_trees(store: NodeStore, builder: TreeBuilder, roots: np.ndarray) -> None:
    for tree in range(len(roots)):
        roots[tree] = random_tree(store, builder, below(builder.stream, 2) == 0)


@kernel
def _breed(
    store: NodeStore,
    builder: TreeBuilder,
    paths: np.ndarray,
    parents: np.ndarray,
    fitness: np.ndarray,
    rules: _Rules,
    children: np.ndarray,
) -> None:
    """Fill `children` (individuals, trees) with roots, two individuals at a time."""
    stream, crossover = builder.stream, rules.crossover
    n_ours = n_theirs = 0
    for first in range(0, len(children) - 1, 2):
        mutates = rules.mutates[first // 2] = uniform(stream) < rules.mutation_rate
        for child in range(first, first + 2):
            if len(rules.chosen):
                parent = rules.chosen[child]
            else:
                parent = _tournament(fitness, rules.tournament_size, stream)
            n_ours, n_theirs = n_theirs, rules.tree_counts[parent]
            for tree in range(parents.shape[1]):
                children[child, tree] = parents[parent, tree]
            if mutates and rules.has_mutation:
                _mutate(store, builder, paths[0], children[child, :n_theirs])
        if mutates or crossover == _NO_CROSSOVER:
            continue
        if crossover != _RANDOM_INDEX:
            n_ours = min(n_ours, n_theirs)
        for turn in range(n_ours if crossover == _ALL_INDEX else 1):
            ours = turn if crossover == _ALL_INDEX else below(stream, n_ours)
            theirs = below(stream, n_theirs) if crossover == _RANDOM_INDEX else ours
            pair = children[first, ours], children[first + 1, theirs]
            crossed = _cross(store, builder, paths, pair, crossover == _ALL_INDEX)
            children[first, ours], children[first + 1, theirs] = crossed


@helper
def _tournament(fitness: np.ndarray, size: int, stream: np.ndarray) -> int:
    winner = below(stream, len(fitness))
    for _ in range(size - 1):
        rival = below(stream, len(fitness))
        winner = rival if fitness[rival] > fitness[winner] else winner
    return winner


@helper
def _mutate(store: NodeStore, builder: TreeBuilder, path: np.ndarray, roots: np.ndarray) -> None:
    """Replace a subtree of one tree with a grown one, unless that would be too deep."""
    tree = below(builder.stream, len(roots))
    level = pick_point(store.nodes, roots[tree], builder.stream, path)
    subtree = random_tree(store, builder, False)
    if level + store.nodes[subtree].depth <= builder.max_depth:
        roots[tree] = replace_subtree(store, builder, path, level, subtree)


@helper
def _cross(
    store: NodeStore,
    builder: TreeBuilder,
    paths: np.ndarray,
    roots: tuple[int, int],
    both_or_neither: bool,
) -> tuple[int, int]:
    """Swap a subtree of each tree. One that would be too deep stays as it was."""
    our_level = pick_point(store.nodes, roots[0], builder.stream, paths[0])
    their_level = pick_point(store.nodes, roots[1], builder.stream, paths[1])
    ours, theirs = paths[0, our_level, 0], paths[1, their_level, 0]
    first_fits = our_level + store.nodes[theirs].depth <= builder.max_depth
    second_fits = their_level + store.nodes[ours].depth <= builder.max_depth
    if both_or_neither:
        first_fits = second_fits = first_fits and second_fits
    return (
        replace_subtree(store, builder, paths[0], our_level, theirs if first_fits else ours),
        replace_subtree(store, builder, paths[1], their_level, ours if second_fits else theirs),
    )
