"""Columns that say again what another says: in other units, in bands, or as dummies.

They depend on each other perfectly, which would pass for structure and count one fact twice.
"""

import numpy as np
import pandas as pd

from gpclust.auto import constants

_MOST_ROWS = 1000
# Each such column is compared with every other, if that makes no more pairs than this.
_MOST_PAIRS = 20_000


def joined_dummies(X: np.ndarray, columns: np.ndarray, is_discrete: np.ndarray) -> np.ndarray:
    """`columns`, with one number for a run of flags of which no row has two. NaN is a gap."""
    joined, taken = columns.copy(), None
    for column in np.unique(columns):
        features = np.flatnonzero(columns == column)
        if len(features) > 2 or not is_discrete[features[0]]:
            taken = None
            continue
        flag = X[:, features[0]]
        # Of two categories, such as true and false, the rarer counts as set.
        is_high, is_low = flag == np.nanmax(flag), flag == np.nanmin(flag)
        is_set = is_high if len(features) == 1 else min(is_high, is_low, key=np.sum)
        if taken is None or (taken & is_set).any():
            taken = is_set
        else:
            joined[features], taken = joined[features[0] - 1], taken | is_set
    return joined


def restated_features(X: np.ndarray, columns: np.ndarray, is_discrete: np.ndarray) -> np.ndarray:
    """A mask of the features whose column follows from another. The finer, or the first, stays."""
    _, firsts, places = np.unique(columns, return_index=True, return_inverse=True)
    cells = np.add.reduceat(X[:_MOST_ROWS] * _codes(places), firsts, axis=1)
    n_values = 1 + (np.diff(np.sort(cells, axis=0), axis=0) > 0).sum(axis=0)
    is_number = ~is_discrete[firsts]
    follows = np.zeros((len(firsts), len(firsts)), bool)  # [i, j]: whether j follows from i
    follows[np.ix_(is_number, is_number)] = _rank_alike(cells[:, is_number])
    is_coarse = (n_values > 1) & (~is_number | (n_values <= constants.FEW_VALUES))
    if 0 < is_coarse.sum() * len(firsts) <= _MOST_PAIRS:
        for i, column in enumerate(cells.T):
            is_fine = is_number[i] and n_values[i] ** 2 > len(cells)
            n_changes, is_function = _changes_along(column, cells[:, is_coarse])
            # Among fine values few are equal, so there only bands are evidence.
            is_shown = n_changes < n_values[is_coarse] if is_fine else 2 * n_values[i] < len(cells)
            follows[i, is_coarse] |= is_function & is_shown
    is_restated, order = np.zeros(len(firsts), bool), np.argsort(-n_values, kind="stable")
    for rank, i in enumerate(order):
        if not is_restated[i]:
            is_restated[order[rank + 1 :]] |= follows[i, order[rank + 1 :]]
    return is_restated[places]


def _codes(places: np.ndarray) -> np.ndarray:
    """Factors for a column's features, whose sum then differs from category to category."""
    return (1.0 + np.arange(len(places)) - places.searchsorted(places)) ** 2


def _rank_alike(numbers: np.ndarray) -> np.ndarray:
    """Whether each pair of columns puts the rows that have both in one order, or its reverse."""
    ranks, is_known = pd.DataFrame(numbers).rank().to_numpy(), ~np.isnan(numbers)
    values = np.where(is_known, ranks / (is_known.sum(axis=0) + 1) - 0.5, 0.0)
    squares = (values**2).T @ is_known.astype(float)
    is_alike = np.abs(values.T @ values) > constants.RESTATED * np.sqrt(squares * squares.T)
    return is_alike & (is_known.T @ is_known.astype(float) >= constants.FEWEST_TESTED_ROWS // 2)


def _changes_along(column: np.ndarray, others: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """In the column's order: how often each of `others` changes, and if only where the column does.

    Each cell is compared with the last one of its own column that is no gap.
    """
    order = np.argsort(column)[: np.count_nonzero(~np.isnan(column))]
    keys, values = column[order], others[order]
    is_known = ~np.isnan(values)
    last = np.maximum.accumulate(np.where(is_known, np.arange(len(keys))[:, None], 0))[:-1]
    changes = np.abs(values[1:] - np.take_along_axis(values, last, axis=0)) > 0
    is_function = ~(changes & (keys[1:, None] == keys[last])).any(axis=0)
    return changes.sum(axis=0), is_function & (2 * is_known.sum(axis=0) > len(column))
