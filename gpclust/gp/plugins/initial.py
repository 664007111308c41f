"""The individuals that a user gives a search to start from."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import Any

from gpclust.gp.expression import Formula
from gpclust.gp.formula import parse_formula
from gpclust.gp.plugins.tree import Tree
from gpclust.gp.population import Population
from gpclust.gp.primitives import Grammar
from gpclust.gp.simplify import depth_of
from gpclust.runtime.errors import InputError
from gpclust.runtime.wording import counted


def as_texts(init: object) -> Any:
    """The same nesting, with lists for sequences and text for trees."""
    if isinstance(init, Iterable) and not isinstance(init, str):
        return [as_texts(part) for part in init]
    return str(init) if isinstance(init, Tree) else init


def individuals_in(init: object, functions: Sequence[str]) -> list[list[Formula]]:
    """Those of None, a formula, one individual's list of formulas, or a list of such lists."""
    if init is None:
        return []
    texts = as_texts(init)
    items = texts if isinstance(texts, list) else [texts]
    individuals = items if items and all(isinstance(item, list) for item in items) else [items]
    return [[parse_formula(text, functions) for text in trees] for trees in individuals]


def require_depth(individuals: Sequence[Sequence[Formula]], max_depth: int) -> None:
    depth = max((depth_of(tree) for trees in individuals for tree in trees), default=0)
    if depth > max_depth:
        raise InputError(f"A formula has {depth} levels, and max_depth allows {max_depth}.")


def population_in(
    grammar: Grammar, individuals: Sequence[Sequence[Formula]], varies_trees: bool
) -> Population:
    """It refuses individuals with trees, functions or terminals that the grammar lacks."""
    for count in {len(trees) for trees in individuals}:
        if not (count == grammar.n_trees or (varies_trees and 0 < count < grammar.n_trees)):
            raise InputError(
                f"An individual has {counted(count, 'formula')}, and this search's have "
                f"{'1 to ' if varies_trees else ''}{grammar.n_trees}."
            )
    population = Population.of(individuals, grammar.terminals, grammar.n_trees)
    for name in {*population.names().values()} - {*grammar.functions}:
        raise InputError(f"A formula calls {name}. Add it to functions.")
    return replace(population, own=grammar.own)
