"""Which features to measure in, of a table with numbers, flags, categories and gaps."""

import numpy as np
from scipy.special import chdtri

from gpclust.auto import constants
from gpclust.auto.columns.dependence import FALSE_ALARMS, uniform_ranks
from gpclust.auto.columns.modes import are_multimodal
from gpclust.auto.columns.numbers import structured_columns
from gpclust.auto.columns.restated import joined_dummies, restated_features
from gpclust.auto.families.valleys.family import Valleys
from gpclust.auto.neighbors import NeighborGraph
from gpclust.auto.sample import Copies, neighborhood_size, uniform_rows
from gpclust.gp.formula import parse_formula


def select_features(
    X: np.ndarray, columns: np.ndarray, is_discrete: np.ndarray, n_jobs: int | None
) -> np.ndarray:
    """A mask of X's features, where NaN is a gap. `columns` has the table's column behind each.

    There is a valley between any two categories, or the two values of a flag, so such a column has
    to earn its place: it stays if it depends on another. If the numbers have clear clusters by
    themselves, it must depend on another such column within those. So must a small count or a
    rating, which would cut each of them into slices, unless it has several modes within one.
    """
    random, X = np.random.default_rng(0), X[uniform_rows(X, constants.SAMPLE_SIZE)]
    # A block of near-copies would tie all columns together, even if it is most of the table.
    copies = Copies.of(np.where(np.isnan(X), np.nanmin(X, axis=0), X), usual=1.0)
    rows = random.permutation(copies.firsts.repeat(copies.weights))[: constants.MOST_TESTED_ROWS]
    if len(rows) < constants.FEWEST_TESTED_ROWS:
        return np.ones(X.shape[1], bool)
    columns = joined_dummies(X[rows], columns, is_discrete)
    kept = ~restated_features(X[rows], columns, is_discrete)
    X = _with_random_cells(X[rows][:, kept], columns[kept], random)
    kept[kept] = _are_structured(X, columns[kept], is_discrete[kept], random, n_jobs)
    return kept


def _with_random_cells(
    X: np.ndarray, columns: np.ndarray, random: np.random.Generator
) -> np.ndarray:
    """Each gap takes a random row's value, which depends on nothing and makes no new mode."""
    for column in np.unique(columns[np.isnan(X).any(axis=0)]):
        cells = X[:, columns == column]
        is_gap = np.isnan(cells).any(axis=1)
        cells[is_gap] = 0.0 if is_gap.all() else random.choice(cells[~is_gap], is_gap.sum())
        X[:, columns == column] = cells
    return X


def _are_structured(
    X: np.ndarray,
    columns: np.ndarray,
    is_discrete: np.ndarray,
    random: np.random.Generator,
    n_jobs: int | None,
) -> np.ndarray:
    kept = np.zeros(X.shape[1], bool)
    kept[~is_discrete] = structured_columns(X[:, ~is_discrete], n_jobs)
    n_values = np.array([len(np.unique(column)) for column in X.T])
    is_fine = kept & (n_values**2 > len(X))
    is_count = kept & ~is_fine & (n_values <= constants.FEW_VALUES)
    if not (is_discrete | is_count).any():
        return kept
    clusters = _clear_clusters(X[: constants.N_VOTERS, is_fine], n_jobs)
    if clusters is not None:
        within, has_modes = X[: len(clusters)], np.zeros_like(kept)
        for cluster in np.unique(clusters):
            rows = within[clusters == cluster]
            has_modes[is_count] |= are_multimodal(rows[:, is_count], random)
            within[clusters == cluster] -= rows.mean(axis=0)
        for tested, among in ((is_discrete, is_discrete), (is_count, is_count | is_discrete)):
            if tested.any():
                found = _are_dependent(within[:, among], columns[among], tested[among])
                kept[tested] = found[tested[among]]
        return kept | has_modes
    if not is_discrete.any():
        return kept
    X[:, ~is_discrete] = uniform_ranks(X[:, ~is_discrete], random)
    kept |= _are_dependent(X - X.mean(axis=0), columns, is_discrete)
    return kept if kept.any() else ~kept


def _clear_clusters(points: np.ndarray, n_jobs: int | None) -> np.ndarray | None:
    """The rows' clusters, if clear valleys lie between them."""
    if points.shape[1] < 2:
        return None
    columns, ones = np.arange(points.shape[1]), np.ones(len(points), np.int64)
    size = neighborhood_size(len(points))
    rows = NeighborGraph(points, columns, ones * 1.0, ones, size, 4, n_jobs)
    labels, clarity = Valleys(parse_formula(constants.FIRST_FORMULA), size // 2).pick(rows)
    return labels if clarity > constants.CLEAR_VALLEYS else None


def _are_dependent(centred: np.ndarray, columns: np.ndarray, is_discrete: np.ndarray) -> np.ndarray:
    """Whether each feature's column is in a related pair of which one at least is discrete.

    n times the squared canonical correlations of two independent columns is chi-square.
    """
    _, firsts, places = np.unique(columns, return_index=True, return_inverse=True)
    bases = [_basis(centred[:, places == place]) for place in range(len(firsts))]
    widths, everything = np.array([basis.shape[1] for basis in bases]), np.hstack(bases)
    owners, found = np.arange(len(bases)).repeat(widths), np.zeros(len(bases), bool)
    level = FALSE_ALARMS / (len(bases) * is_discrete[firsts].sum())
    for place in np.flatnonzero(is_discrete[firsts] & (widths > 0)):
        squares = np.bincount(owners, ((bases[place].T @ everything) ** 2).sum(axis=0), len(bases))
        is_related = len(centred) * squares > chdtri(np.maximum(widths[place] * widths, 1), level)
        is_related[place] = False
        found |= is_related
        found[place] |= is_related.any()
    return found[places]


def _basis(centred: np.ndarray) -> np.ndarray:
    left, widths, _ = np.linalg.svd(centred, full_matrices=False)
    return left[:, widths > 1e-6]
