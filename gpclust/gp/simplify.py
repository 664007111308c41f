"""Shorter formulas that make the same decisions, as judged by the caller.

Algebra is no guide here: rounding can decide a link, and a branch may be dead only on this data.
So every rewrite but constant folding, which is exact, is a guess that the caller's test must pass.
"""

import math
from collections.abc import Callable, Iterator, Mapping, Sequence

import numpy as np

from gpclust.gp.expression import Call, Formula, count_nodes, walk
from gpclust.gp.formula import DEPTH_LIMIT
from gpclust.gp.primitive import Inlined, Protection
from gpclust.gp.primitives import primitive_of, sum_of
from gpclust.runtime.callables import MissingCode

Test = Callable[[list[Formula]], bool]

# Bounds the nodes in all the formulas tested, since a test of each node of a large formula takes
# quadratic time. Seven trees of depth 5 need about a fiftieth of this.
_EFFORT = 2_000_000
_DIGITS = (2, 3, 4, 6, 9)
_ONE = 1.0  # The term that constants are multiples of.


def simplify(formulas: Sequence[Formula], keeps: Test, summed: bool = True) -> list[Formula]:
    """Formulas that are no longer than these, and of which `keeps` holds as it does of these.

    If they are `summed`, whole formulas may go (one always stays); otherwise each keeps its place.
    Last, constants are rounded to the fewest digits that pass.
    """
    search = _Simplifier([fold_constants(formula) for formula in formulas], keeps, summed)
    while True:
        before = search.formulas
        if summed:
            search.drop_formulas()
            search.merge_formulas()
        search.rewrite(_shorter)
        if search.formulas == before:
            break
    search.rewrite(_rounder)
    return search.formulas


def fold_constants(formula: Formula) -> Formula:
    """The same function to the last bit, with what depends on no terminal worked out."""
    if not isinstance(formula, Call):
        return formula
    call = Call(formula.function, tuple(map(fold_constants, formula.arguments)))
    primitive = primitive_of(call.function)
    if (folded := primitive.fold(*call.arguments)) is not None:
        return folded
    is_known = not isinstance(primitive.function, MissingCode)
    if is_known and all(isinstance(argument, float) for argument in call.arguments):
        with np.errstate(all="ignore"):
            value = float(primitive.apply(*np.array(call.arguments)))
        return value if math.isfinite(value) else call
    return call


def substitute(formula: Formula, replacements: Mapping[str, Formula]) -> Formula:
    """The formula with some of its terminals replaced."""
    if isinstance(formula, Call):
        arguments = (substitute(argument, replacements) for argument in formula.arguments)
        return Call(formula.function, tuple(arguments))
    return replacements.get(formula, formula) if isinstance(formula, str) else formula


def protection_of(node: Formula) -> Protection | None:
    """A call's protection, unless its constant arguments show that it never comes into play."""
    if isinstance(node, Call) and (protection := primitive_of(node.function).protection):
        return protection if protection.applies(*map(fold_constants, node.arguments)) else None
    return None


class _Simplifier:
    def __init__(self, formulas: list[Formula], keeps: Test, summed: bool) -> None:
        self.formulas, self._keeps, self._summed, self._effort = formulas, keeps, summed, _EFFORT

    def drop_formulas(self) -> None:
        for index in reversed(range(len(self.formulas))):
            others = [*self.formulas[:index], *self.formulas[index + 1 :]]
            self._accept(others or [0.0])

    def merge_formulas(self) -> None:
        if _length(collected := _collect_terms(self.formulas)) < _length(self.formulas):
            self._accept(collected)

    def rewrite(self, options: Callable[[Formula], Iterator[Formula]]) -> None:
        """Try each node's options, parents first: that is where most is gained."""
        for index in range(len(self.formulas)):
            self._visit((index,), self.formulas[index], options)
        self.formulas = [fold_constants(formula) for formula in self.formulas]

    def _visit(
        self, path: tuple[int, ...], node: Formula, options: Callable[[Formula], Iterator[Formula]]
    ) -> None:
        for option in options(node):
            if self._accept(_replaced(self.formulas, path, option)):
                return self._visit(path, option, options)
        for place, argument in enumerate(node.arguments if isinstance(node, Call) else ()):
            self._visit((*path, place), argument, options)

    def _accept(self, formulas: list[Formula]) -> bool:
        if self._effort <= 0 or formulas == self.formulas:
            return False
        # A sum is worked out afresh; of separate formulas, a test need only try the changed one.
        fresh = formulas if self._summed else [f for f in formulas if f not in self.formulas]
        self._effort -= count_nodes(*fresh)
        changed = (f for f in fresh if f not in self.formulas)
        passed = max(map(depth_of, changed), default=1) <= DEPTH_LIMIT and self._keeps(formulas)
        if passed:
            self.formulas = formulas
        return passed


def _replaced(nodes: Sequence[Formula], path: tuple[int, ...], new: Formula) -> list[Formula]:
    place, node = path[0], nodes[path[0]]
    if len(path) > 1:
        assert isinstance(node, Call)
        new = Call(node.function, tuple(_replaced(node.arguments, path[1:], new)))
    return [*nodes[:place], new, *nodes[place + 1 :]]


def _shorter(node: Formula) -> Iterator[Formula]:
    """Replacements with fewer nodes, terminals, absolute values or non-zeros, simplest first."""
    if node != 0:
        yield 0.0
    if not isinstance(node, float):
        yield 1.0
    if not isinstance(node, Call):
        return
    primitive = primitive_of(node.function)
    n_tests = primitive.n_tests if isinstance(primitive, Inlined) else 0
    yield from sorted(node.arguments[n_tests:], key=count_nodes)
    yield from primitive.shorter(*node.arguments)
    if _length(collected := _collect_terms([node])) < _length([node]):
        yield collected[0]


def _collect_terms(formulas: Sequence[Formula]) -> list[Formula]:
    """Formulas with the same sum, in which each term is left only where it first appears.

    They equal the originals in algebra, though not to the last bit.
    """
    weights: dict[Formula, float] = {}
    groups = []
    for formula in formulas:
        n_known = len(weights)
        for weight, term in _terms(formula, 1.0):
            weights[term] = weights.get(term, 0.0) + weight
        groups.append(list(weights)[n_known:])
    if not all(map(math.isfinite, weights.values())):
        return list(formulas)
    sums = ([(weights[term], term) for term in group if weights[term]] for group in groups)
    return [sum_of(terms) for terms in sums if terms] or [0.0]


def _terms(node: Formula, weight: float) -> Iterator[tuple[float, Formula]]:
    parts = isinstance(node, Call) and primitive_of(node.function).terms(weight, *node.arguments)
    for share, part in parts or ():
        yield from _terms(part, share)
    if not parts:
        yield (weight * node, _ONE) if isinstance(node, float) else (weight, node)


def _length(formulas: Sequence[Formula]) -> tuple[int, int]:
    """The nodes of the formulas' sum and, to settle a tie, its terminals."""
    nodes = [node for formula in formulas for node in walk(formula)]
    return len(nodes) + len(formulas), sum(isinstance(node, str) for node in nodes)


def depth_of(node: Formula) -> int:
    return 1 + max(map(depth_of, node.arguments)) if isinstance(node, Call) else 1


def _rounder(node: Formula) -> Iterator[Formula]:
    if isinstance(node, float):
        for rounded in (float(f"{node:.{digits}g}") for digits in _DIGITS):
            if rounded == node or not math.isfinite(rounded):
                return
            yield rounded
