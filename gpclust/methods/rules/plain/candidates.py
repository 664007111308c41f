"""The tests from which plain rules are made."""

from collections.abc import Iterator
from itertools import pairwise

import numpy as np

from gpclust.methods.rules.model import Above, Among, Missing, Test
from gpclust.methods.rules.sums.scoring import best_cuts
from gpclust.methods.rules.table import SearchTable
from gpclust.methods.rules.thresholds import roundest

_MOST_COLUMNS, _RANKING_ROWS, _QUANTILES = 60, 1000, 32
_MOST_LISTED = 6
# What makes a condition longer to read, as a share of the cost of a condition.
_DIGIT_COST, _CATEGORY_COST = 0.15, 0.3


def candidate_tests(table: SearchTable, classes: np.ndarray) -> dict[Test, float]:
    """Each test with its cost, which is about 1."""
    members = classes == np.unique(classes)[:, None]
    costs: dict[Test, float] = {}
    for column in table.categorical:
        for codes in _sets(table.cells[column], members):
            costs[Among(column, codes)] = 1 + _CATEGORY_COST * (len(codes) - 1)
    columns = _best_columns(table, members)
    cuts = _cuts(table.cells[columns], members)
    for place, column in enumerate(columns.tolist()):
        for low, high in _stretches(table.cells[column], cuts[:, place, 1:]):
            threshold, digits = roundest(low, high, table.kinds[column])
            costs[Above(f"F{column}", threshold)] = 1 + _DIGIT_COST * (digits - 1)
    for column in np.flatnonzero(np.isnan(table.numbers).any(axis=0)).tolist():
        if table.kinds[column].is_measured:
            costs[Missing(column)] = 1.0
    return costs


def _cuts(values: np.ndarray, members: np.ndarray) -> np.ndarray:
    """For each class and column, the cut that best parts that class from the rest."""
    return np.array([best_cuts(values, member.astype(int)) for member in members])


def _best_columns(table: SearchTable, members: np.ndarray) -> np.ndarray:
    """The classes take turns to pick the column of amounts that serves them best."""
    losses = _cuts(table.cells[table.numeric, :_RANKING_ROWS], members[:, :_RANKING_ROWS])[:, :, 0]
    ranks = losses.argsort(axis=1, kind="stable").argsort(axis=1).min(axis=0)
    return np.sort(table.numeric[ranks.argsort(kind="stable")[:_MOST_COLUMNS]])


def _stretches(values: np.ndarray, cuts: np.ndarray) -> list[tuple[float, float]]:
    """Each is to have a threshold: those between quantiles, and the gaps at the classes' cuts."""
    distinct = np.unique(values)
    if len(distinct) > _QUANTILES:
        distinct = np.unique(np.quantile(values, np.linspace(0, 1, _QUANTILES), method="nearest"))
    gaps = [(low, high) for low, high in cuts.tolist() if np.isfinite(low)]
    middles = [(low + (high - low) / 4, high - (high - low) / 4) for low, high in gaps]
    return [*pairwise(distinct.tolist()), *gaps, *(m for m in middles if m[0] < m[1])]


def _sets(cells: np.ndarray, members: np.ndarray) -> Iterator[tuple[int, ...]]:
    """Each category, and those in which some class is most common, or least."""
    codes, places = np.unique(cells.astype(int), return_inverse=True)
    is_named = codes >= 0
    yield from ((code,) for code in codes[is_named].tolist())
    for member in members:
        shares = np.bincount(places, member) / np.bincount(places)
        ranked = codes[is_named][np.argsort(shares[is_named], kind="stable")].tolist()
        for count in range(2, min(len(ranked), _MOST_LISTED) + 1):
            yield tuple(sorted(ranked[:count]))
            yield tuple(sorted(ranked[-count:]))
