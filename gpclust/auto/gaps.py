"""Filling a row's gaps from the rows that are most like it in the cells that it has.

The column's median would put all rows with the same gap on one plane, often between the clusters,
where they would look like a cluster of their own.
"""

import numpy as np

from gpclust.compilation.jit import helper, kernel
from gpclust.runtime.row_hashes import distinct_rows


def choose_donors(points: np.ndarray, count: int) -> np.ndarray:
    """Up to `count` distinct points, whichever order they came in. NaN is a gap."""
    firsts = distinct_rows(points)[0]
    return points[firsts[~np.isnan(points[firsts]).all(axis=1)][:count]]


def fill_gaps(points: np.ndarray, donors: np.ndarray, n_nearest: int) -> np.ndarray:
    """Each NaN becomes the median of the nearest donors that have that cell, if there are any.

    A row's result depends on that row alone.
    """
    filled, is_known = np.array(points, np.float64, order="C"), ~np.isnan(donors.T)
    values, known = np.where(is_known, donors.T, 0.0), is_known.astype(float)
    counts = known.sum(axis=1).clip(1)
    means = values.sum(axis=1) / counts
    spreads = (known * (values - means[:, None]) ** 2).sum(axis=1) / counts
    columns = np.ascontiguousarray(np.where(is_known, values, means[:, None]))
    is_gap = np.isnan(filled)
    has_both = is_gap.any(axis=1) & ~is_gap.all(axis=1)
    rows = filled[has_both]
    _fill(columns, np.ascontiguousarray(is_known), spreads, n_nearest, rows)
    filled[has_both] = rows
    return filled


@kernel
def _fill(
    columns: np.ndarray, is_known: np.ndarray, spreads: np.ndarray, size: int, points: np.ndarray
) -> None:
    """`columns` is (features, donors). A donor's own gap holds the mean, and adds the variance."""
    n_features, n_donors = columns.shape
    squares, nearest, values = np.empty(n_donors), np.empty(size), np.empty(size)
    for row in range(len(points)):
        squares[:] = 0.0
        for j in range(n_features):
            value, spread = points[row, j], spreads[j]
            if not np.isnan(value):
                for donor in range(n_donors):
                    unknown = 0.0 if is_known[j, donor] else spread
                    squares[donor] += (columns[j, donor] - value) ** 2 + unknown
        for j in range(n_features):
            if not np.isnan(points[row, j]):
                continue
            nearest[:], count = np.inf, 0
            for donor in range(n_donors):
                if squares[donor] < nearest[-1] and is_known[j, donor]:
                    _insert(nearest, values, size - 1, squares[donor], columns[j, donor])
                    count = min(count + 1, size)
            for place in range(count):  # Sorts the values.
                _insert(values, values, place, values[place], values[place])
            if count:
                points[row, j] = values[count // 2]


@helper
def _insert(keys: np.ndarray, values: np.ndarray, place: int, key: float, value: float) -> None:
    """Put a pair among the first `place`, which are in order of key, after any equal key."""
    while place and keys[place - 1] > key:
        keys[place], values[place] = keys[place - 1], values[place - 1]
        place -= 1
    keys[place], values[place] = key, value
