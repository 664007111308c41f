"""Evolving the terms of a weighted sum. An individual has a tree for each term."""

from functools import reduce
from typing import NamedTuple

import numpy as np

from gpclust.compilation.simd import LANES, aligned_empty
from gpclust.gp.breeding import Breeding
from gpclust.gp.evaluation.columns import evaluate_columns
from gpclust.gp.expression import Call, Formula
from gpclust.gp.population import Population
from gpclust.gp.primitives import CODES, TERMINAL, Grammar
from gpclust.gp.search import Generation, Search
from gpclust.methods.rules.sums.scoring import fit_sums
from gpclust.models.terminals import row_terminals
from gpclust.runtime.budgets import Budget

# Each is a column, a product or ratio of two, or 1 over one.
Terms = tuple[Formula, ...]

MOST_MENTIONS = 4
# Of sums that part the rows equally well, the one with the wider margin does better on new rows.
MARGIN_WEIGHT = 0.5
_BREEDING = Breeding(96, 4, 2, 0.5, "random-index")
_GENERATIONS = 12
_N_FINALISTS = 8


class TermProblem(NamedTuple):
    columns: np.ndarray  # the places in the table of
    values: np.ndarray  # these, (columns, rows)
    can_divide: np.ndarray
    classes: np.ndarray
    charge: float  # for each mention, in nats


def evolve_terms(problem: TermProblem, seed: int, budget: Budget) -> list[Terms]:
    """The best few sets of terms, best first. There must be some budget left."""
    most = budget.most and int(budget.left)
    breeding = _BREEDING._replace(max_evaluations=most, is_random=budget.is_random)
    search = _new_search(problem, seed, breeding)
    generations = [search.advance(None)]
    n_generations = min(_GENERATIONS, len(problem.columns))  # Few columns make few sums.
    while len(generations) < n_generations and generations[-1].history[-1].evaluations != most:
        generations.append(search.advance(generations[-1]))
    budget.spent += generations[-1].history[-1].evaluations
    budget.end_round()
    # Random search has no elites to carry its best into the last generation.
    return _finalists(problem, generations if budget.is_random else generations[-1:])


def _new_search(problem: TermProblem, seed: int, breeding: Breeding) -> Search:
    n_columns, n_rows = problem.values.shape
    tiles = aligned_empty((1, n_columns, -(-n_rows // LANES) * LANES), np.float64)
    tiles[0, :, :n_rows], tiles[0, :, n_rows:] = problem.values, 1.0

    def score(population: Population) -> np.ndarray:
        values, places = evaluate_columns(population, tiles)
        mentions = _mentions(population, problem.can_divide)
        total = mentions.sum(axis=1, keepdims=True)
        is_used = (mentions > 0) & (total <= MOST_MENTIONS)
        sums = np.where(is_used, places.reshape(mentions.shape), -1)
        losses, _ = fit_sums(values, sums, problem.classes, n_steps=2)
        return -(losses[:, :1] + MARGIN_WEIGHT * losses[:, 1:] + problem.charge * total)

    grammar = Grammar(row_terminals(problem.columns.tolist()), MOST_MENTIONS, 2, ("mul", "div"))
    return Search(grammar, breeding, seed, score)


def _finalists(problem: TermProblem, generations: list[Generation]) -> list[Terms]:
    everyone = reduce(Population.followed_by, (each.population for each in generations))
    fitness = np.concatenate([each.scores[:, 0] for each in generations])
    best = everyone.take(np.argsort(-fitness, kind="stable")[: 6 * _N_FINALISTS])
    formulas = best.all_formulas(row_terminals(problem.columns.tolist()))
    found: dict[Terms, None] = {}
    for trees, mentions in zip(formulas, _mentions(best, problem.can_divide), strict=True):
        terms = {_bare(tree) for tree, count in zip(trees, mentions, strict=True) if count}
        if 0 < mentions.sum() <= MOST_MENTIONS:
            found[tuple(sorted(terms, key=repr))] = None
    return list(found)[:_N_FINALISTS]


def _mentions(population: Population, can_divide: np.ndarray) -> np.ndarray:
    """The columns that each tree names. One whose divisor is barred counts as a constant: 0."""
    nodes = population.nodes
    is_column = nodes["code"] == TERMINAL
    is_barred = is_column & ~can_divide[np.where(is_column, nodes["value"], 0).astype(int)]
    first, second = nodes["arguments"][:, 0], nodes["arguments"][:, 1]
    counts = np.where(nodes["depth"] > 1, is_column[first] * 1 + is_column[second], is_column)
    counts[(nodes["code"] == CODES["div"]) & is_barred[second]] = 0
    return counts[population.roots]


def _bare(tree: Formula) -> Formula:
    """Without its constant, for which the term's weight stands in."""
    match tree:
        case Call("mul", (str(a), str(b))):
            return Call("mul", (min(a, b), max(a, b)))
        case Call("div", (float(), str(column))):
            return Call("div", (1.0, column))
        case Call(_, (str(column), float())) | Call(_, (float(), str(column))):
            return column
    return tree
