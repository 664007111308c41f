"""Running a user's crossover and mutation on the children that breeding has left to them."""

from typing import Any

import numpy as np

from gpclust.gp.breeding import Breeding
from gpclust.gp.plugins.tree import Tree, TreeGrammar, nodes_as_trees
from gpclust.gp.population import ABSENT, NewNode, Population, new_node
from gpclust.gp.primitives import CONSTANT, TERMINAL, Grammar, code_of, primitive_of
from gpclust.runtime.errors import InputError


def varied(
    children: Population,
    mutates: np.ndarray,
    grammar: Grammar,
    breeding: Breeding,
    rng: np.random.Generator,
) -> Population:
    """After the elites, children come in pairs, and `mutates` has a flag for each pair."""
    trees, view = _Trees(children, grammar, breeding.varies_trees), TreeGrammar(grammar)
    for pair, first in enumerate(range(breeding.n_elites, len(children), 2)):
        places = range(first, min(first + 2, len(children)))
        if mutates[pair] and breeding.mutation:
            for place in places:
                trees.put(place, breeding.mutation(trees.get(place), rng, view), "mutation")
        elif not mutates[pair] and callable(breeding.crossover):
            # The last child may have lost its partner, and takes an earlier child.
            mate = first + 1 if len(places) == 2 else int(rng.integers(len(children)))
            crossed = breeding.crossover(trees.get(first), trees.get(mate), rng, view)
            if not (isinstance(crossed, list | tuple) and len(crossed) == 2):
                raise InputError(f"crossover must return two individuals, not {crossed!r:.60}.")
            for place, individual in zip(places, crossed, strict=False):
                trees.put(place, individual, "crossover")
    return trees.population()


class _Trees:
    """A population as `Tree`s, of which only the new nodes are encoded again."""

    def __init__(self, population: Population, grammar: Grammar, varies_trees: bool) -> None:
        self._population, self._grammar = population, grammar
        self._lengths = range(1 if varies_trees else grammar.n_trees, grammar.n_trees + 1)
        self._functions = {(f, primitive_of(f).arity): code_of(f) for f in grammar.functions}
        self._terminals = {name: index for index, name in enumerate(grammar.terminals)}
        rows = zip(population.roots.tolist(), population.has_tree().sum(axis=1), strict=True)
        self._roots, self._new = [roots[:count] for roots, count in rows], list[NewNode]()
        # By node number. Holding them also keeps their ids apart.
        self._trees = nodes_as_trees(population, grammar.terminals)
        self._numbers = {id(tree): number for number, tree in enumerate(self._trees)}

    def get(self, place: int) -> list[Tree]:
        return [self._trees[root] for root in self._roots[place]]

    def put(self, place: int, individual: Any, operator: str) -> None:
        """As with the built-in operators, a tree that would be too deep stays as it was."""
        is_list = isinstance(individual, list | tuple) and len(individual) in self._lengths
        if not (is_list and all(isinstance(tree, Tree) for tree in individual)):
            length = " to ".join(map(str, sorted({self._lengths[0], self._lengths[-1]})))
            raise InputError(
                f"{operator} must give each individual as a list of Trees of length "
                f"{length}, not as {individual!r:.60}."
            )
        before, self._roots[place] = self._roots[place], []
        for index, tree in enumerate(individual):
            if tree.depth <= self._grammar.max_depth:
                self._roots[place].append(self._number(tree, operator))
            elif index < len(before):
                self._roots[place].append(before[index])

    def population(self) -> Population:
        absent, room = len(self._trees), self._grammar.n_trees
        roots = [own + [absent] * (room - len(own)) for own in self._roots]
        return self._population.extended([*self._new, new_node(CONSTANT, ABSENT, ())], roots)

    def _number(self, tree: Tree, operator: str) -> int:
        if id(tree) not in self._numbers:
            arguments = [self._number(child, operator) for child in tree.children]
            self._new.append(new_node(*self._encoded(tree, operator), arguments))
            self._numbers[id(tree)] = len(self._trees)
            self._trees.append(tree)
        return self._numbers[id(tree)]

    def _encoded(self, tree: Tree, operator: str) -> tuple[int, float]:
        label, count = tree.label, len(tree.children)
        if not isinstance(label, str):
            return CONSTANT, label
        if (label, count) in self._functions:
            return self._functions[label, count], 0.0
        if not count and label in self._terminals:
            return TERMINAL, self._terminals[label]
        kind = f"function of arity {count}" if count else "terminal"
        raise InputError(f"{operator} gave a tree with {label!r:.60}, which is no {kind} here.")
