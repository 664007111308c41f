"""Collecting like terms. The result equals the original in algebra, though not to the last bit."""

import math
from collections.abc import Iterator, Sequence

from gpclust.gp.expression import Call, Formula
from gpclust.gp.primitives import primitive_of, sum_of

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
    return [sum_of(terms) for terms in sums if terms] or [0.0]


def _terms(node: Formula, weight: float) -> Iterator[tuple[float, Formula]]:
    parts = isinstance(node, Call) and primitive_of(node.function).terms(weight, *node.arguments)
    for share, part in parts or ():
        yield from _terms(part, share)
    if not parts:
        yield (weight * node, _ONE) if isinstance(node, float) else (weight, node)
