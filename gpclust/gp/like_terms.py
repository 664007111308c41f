"""Collecting like terms. The result equals the original in algebra, though not to the last bit."""

import math
from collections.abc import Iterator, Sequence

from gpclust.gp.formula import Call, Formula

_ONE = 1.0  # The term that constants are multiples of.


def collect_terms(formulas: Sequence[Formula]) -> list[Formula]:
    """Formulas with the same sum, in which each term is left only where it first appears."""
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
    return [_sum(terms) for terms in sums if terms] or [0.0]


def _terms(node: Formula, weight: float) -> Iterator[tuple[float, Formula]]:
    match node:
        case float():
            yield weight * node, _ONE
        case Call("add" | "sub" as function, (a, b)):
            yield from _terms(a, weight)
            yield from _terms(b, weight if function == "add" else -weight)
        case Call("mul", (float(factor), rest) | (rest, float(factor))):
            yield from _terms(rest, weight * factor)
        case Call("div", (rest, float(divisor))) if divisor != 0:
            yield from _terms(rest, weight / divisor)
        case _:
            yield weight, node


def _sum(terms: list[tuple[float, Formula]]) -> Formula:
    """A positive term leads, if there is one, which saves a minus sign."""
    first, *rest = sorted(terms, key=lambda weighted: weighted[0] < 0)
    total = _multiple(*first)
    for weight, term in rest:
        total = Call("sub" if weight < 0 else "add", (total, _multiple(abs(weight), term)))
    return total


def _multiple(weight: float, term: Formula) -> Formula:
    if term == _ONE:
        return weight
    if weight == -1:
        return Call("sub", (0.0, term))
    return term if weight == 1 else Call("mul", (weight, term))
