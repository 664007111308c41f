"""Which columns to keep when some are categories."""

import numpy as np
from scipy.special import chdtri

from gpclust.auto.columns import structured_columns
from gpclust.auto.copies import Copies
from gpclust.auto.dependence import FALSE_ALARMS, uniform_ranks
from gpclust.auto.panel.families import Panel
from gpclust.auto.summary import summary_rows

_FEWEST_ROWS, _MOST_ROWS = 30, 4000
_CLEAR = 0.5


def structured_features(
    X: np.ndarray, columns: np.ndarray, is_category: np.ndarray, n_jobs: int | None
) -> np.ndarray:
    """A mask of X's features, which vary. `columns` has the table's column behind each.

    There is a valley between any two categories, so a column of them has to earn its place: it
    stays if it depends on another column. If the numbers have clear clusters by themselves, it
    must depend on another category within those.
    """
    kept = np.zeros(X.shape[1], bool)
    if not is_category.all():
        kept[~is_category] = structured_columns(X[:, ~is_category], n_jobs)
    if not is_category.any():
        return kept
    copies = Copies.of(X[summary_rows(X)])
    rows = copies.points.repeat(copies.weights, axis=0)
    if len(rows) < _FEWEST_ROWS:
        return np.ones_like(kept)
    random = np.random.default_rng(0)
    rows = random.permutation(rows)[:_MOST_ROWS]
    is_fine = kept & np.array([len(np.unique(column)) ** 2 > len(rows) for column in rows.T])
    if (
        is_fine.sum() >= 2
        and (panel := Panel(rows[:, is_fine], None, n_jobs)).pick.clarity > _CLEAR
    ):
        within = rows[:, is_category]
        clusters = panel.extend(panel.pick.labels, rows[:, is_fine])
        for cluster in np.unique(clusters):
            within[clusters == cluster] -= within[clusters == cluster].mean(axis=0)
        kept[is_category] = _are_dependent(within, columns[is_category], is_category[is_category])
        return kept
    rows[:, ~is_category] = uniform_ranks(rows[:, ~is_category], random)
    kept |= _are_dependent(rows - rows.mean(axis=0), columns, is_category)
    return kept if kept.any() else ~kept


def _are_dependent(centred: np.ndarray, columns: np.ndarray, is_category: np.ndarray) -> np.ndarray:
    """Whether each feature's column is in a related pair of which one at least is a category.

    n times the squared canonical correlations of two independent columns is chi-square.
    """
    _, firsts, places = np.unique(columns, return_index=True, return_inverse=True)
    bases = [_basis(centred[:, places == place]) for place in range(len(firsts))]
    widths, everything = np.array([basis.shape[1] for basis in bases]), np.hstack(bases)
    owners, found = np.arange(len(bases)).repeat(widths), np.zeros(len(bases), bool)
    level = FALSE_ALARMS / (len(bases) * is_category[firsts].sum())
    for place in np.flatnonzero(is_category[firsts] & (widths > 0)):
        squares = np.bincount(owners, ((bases[place].T @ everything) ** 2).sum(axis=0), len(bases))
        is_related = len(centred) * squares > chdtri(np.maximum(widths[place] * widths, 1), level)
        is_related[place] = False
        found |= is_related
        found[place] |= is_related.any()
    return found[places]


def _basis(centred: np.ndarray) -> np.ndarray:
    left, widths, _ = np.linalg.svd(centred, full_matrices=False)
    return left[:, widths > 1e-6]
