"""The paper's measures of cluster quality, for any labelling.

Here and in `noise`, pandas and scikit-learn are imported late: preparing a dataset needs neither.
"""

from numbers import Integral
from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike

from gpclust.geometry.neighbors import nearest_rows
from gpclust.geometry.tables import CONNECTEDNESS_NEIGHBORS, NeighborTables, ensure_tables
from gpclust.metrics.noise import require_labels
from gpclust.metrics.partition_scores import order_along_tree, score_partition
from gpclust.runtime.errors import InputError


class ClusterQuality(NamedTuple):
    """The first three are means over clusters. Lower is better for sparsity, else higher."""

    connectedness: float
    sparsity: float
    separation: float
    fitness: float


def cluster_quality(
    X: ArrayLike,
    labels: ArrayLike,
    n_neighbors: int = CONNECTEDNESS_NEIGHBORS,
    tables: NeighborTables | None = None,
) -> ClusterQuality:
    """Connectedness, sparsity, separation and fitness (equations 1 to 6) of a partition.

    Parameters
    ----------
    X : array of shape (n_samples, n_features)
        Measured as given. The paper's figures are on features scaled to [0, 1].
    labels : array of shape (n_samples,)
        Numbers or text. Each distinct value is a cluster.
    n_neighbors : int
        The neighbours that connectedness sums over: the paper's c.
    tables : NeighborTables, optional
        The tables of X, to save building them again.
    """
    import pandas as pd
    from sklearn.utils import check_array, check_scalar

    data = check_array(X, dtype=np.float64, order="C")
    check_scalar(n_neighbors, "n_neighbors", Integral, min_val=1)
    require_labels(given := np.asarray(labels), len(data))
    codes = pd.factorize(given)[0]
    if codes.min() < 0:
        raise InputError(f"Row {codes.argmin()} has no label.")
    return quality_of(data, codes, ensure_tables(data, n_neighbors, tables), n_neighbors)


def quality_of(
    X: np.ndarray,
    codes: np.ndarray,
    tables: NeighborTables,
    n_neighbors: int = CONNECTEDNESS_NEIGHBORS,
) -> ClusterQuality:
    """For clusters that are numbered from 0. Nothing is checked."""
    ordered = order_along_tree(tables, n_neighbors, tables.indices.shape[1])
    measures = score_partition(ordered, codes, far_fellows(X, codes, tables))
    return ClusterQuality(*(measures[name] for name in ClusterQuality._fields))


def far_fellows(X: np.ndarray, codes: np.ndarray, tables: NeighborTables) -> np.ndarray:
    """The distance to the nearest row of the same cluster, where the table has none; else 0."""
    sizes = np.bincount(codes)
    stranded = (codes[tables.indices] != codes[:, None]).all(axis=1) & (sizes[codes] > 1)
    members = np.split(np.argsort(codes, kind="stable"), np.cumsum(sizes)[:-1])
    distances = np.zeros(len(X))
    for rows in (members[code] for code in np.unique(codes[stranded])):
        queries = rows[stranded[rows]]
        distances[queries] = nearest_rows(X[rows], X[queries], 2).distances[:, 1]
    return distances
