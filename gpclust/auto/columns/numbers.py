"""Which columns of numbers carry cluster structure."""

import numpy as np

from gpclust.auto import constants
from gpclust.auto.columns.dependence import (
    Dependence,
    beyond_correlation,
    find_dependence,
    follows_neighbors,
    uniform_ranks,
)
from gpclust.auto.columns.modes import are_multimodal
from gpclust.geometry.axes import principal_coordinates
from gpclust.geometry.neighbors import nearest_neighbors

_AXES_TESTED = 3
_NEIGHBORS = 10


def structured_columns(X: np.ndarray, n_jobs: int | None = 1) -> np.ndarray:
    """A mask of X's columns. The first rule that keeps any decides.

    1. Groups of columns that depend on each other in a way that one Gaussian cannot explain.
    2. Columns that have several modes on their own.
    3. All but the independent columns with a few repeated values, or else all.

    After rule 1 or 2, a column also stays if neighbours in the kept columns agree on it.
    """
    everything, random = np.ones(X.shape[1], bool), np.random.default_rng(0)
    if not 2 <= X.shape[1] <= constants.MOST_COLUMNS_A_ROW * len(X):
        return everything
    ranks = uniform_ranks(X, random)
    dependence = find_dependence(ranks)
    kept = _in_structured_groups(X, ranks, dependence, random)
    if not kept.any():
        kept = are_multimodal(X, random)
    if not kept.any():
        kept = ~_are_lone_codes(X, dependence.groups)
        return kept if kept.any() else everything
    if not kept.all():
        neighbors = nearest_neighbors(X[:, kept], _NEIGHBORS, n_jobs).indices
        kept[~kept] = follows_neighbors(ranks[:, ~kept], neighbors)
    return kept


def _in_structured_groups(
    X: np.ndarray, ranks: np.ndarray, dependence: Dependence, random: np.random.Generator
) -> np.ndarray:
    kept = np.zeros(X.shape[1], bool)
    non_gaussian = beyond_correlation(ranks, dependence.partners, random)
    for group in np.flatnonzero(np.bincount(dependence.groups) > 1):
        members = dependence.groups == group
        kept[members] = non_gaussian[members].any() or _has_modes(X[:, members], random)
    return kept


def _has_modes(X: np.ndarray, random: np.random.Generator) -> bool:
    views = np.hstack([principal_coordinates(X, _AXES_TESTED), X])
    return bool(are_multimodal(views, random).any())


def _are_lone_codes(X: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """Such a column would cut the rows into a slice for each of its values."""
    n_values = np.array([len(np.unique(column)) for column in X.T])
    return (np.bincount(groups)[groups] == 1) & (n_values**2 <= len(X))
