"""GPKMeans's objectives with an error for each row, for lexicase selection. Higher values win."""

from collections.abc import Callable

import numpy as np
from scipy.spatial.distance import cdist

from gpclust.geometry.tables import CONNECTEDNESS_NEIGHBORS, NeighborTables
from gpclust.methods.gpkmeans.objectives import OBJECTIVES, OrderedRows
from gpclust.methods.gpkmeans.pair_table import closeness
from gpclust.metrics.partition_scores import order_along_tree

_PAIRS_AT_A_TIME = 1 << 20


def intra(X: np.ndarray, labels: np.ndarray) -> tuple[float, np.ndarray]:
    errors = np.linalg.norm(X - _centroids(X, labels)[labels], axis=1)
    return -errors.sum(), errors


def connectedness(X: np.ndarray, labels: np.ndarray) -> tuple[float, np.ndarray]:
    """A row's own is its mean closeness to the rows of its cluster."""
    own, sizes = np.empty(len(X)), np.bincount(labels)
    for cluster, size in enumerate(sizes):
        members = np.flatnonzero(labels == cluster)
        for places in np.array_split(np.arange(size), -(-(size**2) // _PAIRS_AT_A_TIME)):
            pairs = closeness(X[members[places]], X[members])
            pairs[np.arange(len(places)), places] = 0
            own[members[places]] = pairs.sum(axis=1) / size
    return own.sum() / (2 * len(sizes)), -own


def distinctness(
    X: np.ndarray, labels: np.ndarray, tables: NeighborTables
) -> tuple[float, np.ndarray]:
    """A row's own is its silhouette, by the centroids."""
    distances, rows = cdist(X, _centroids(X, labels)), np.arange(len(X))
    own = distances[rows, labels]
    distances[rows, labels] = np.inf
    other = distances.min(axis=1)
    with np.errstate(invalid="ignore"):
        errors = np.nan_to_num((own - other) / np.maximum(own, other))
    ordered = order_along_tree(tables, CONNECTEDNESS_NEIGHBORS, CONNECTEDNESS_NEIGHBORS)
    data = OrderedRows(X[ordered.order], ordered.indices, ordered.closeness)
    value = OBJECTIVES["distinctness"].exact(data, labels[ordered.order])
    return value, np.where(np.bincount(labels)[labels] > 1, errors, 0.0)


def _centroids(X: np.ndarray, labels: np.ndarray) -> np.ndarray:
    return np.array([X[labels == cluster].mean(axis=0) for cluster in range(labels.max() + 1)])


BY_ROW: dict[str, Callable[..., object]] = {
    "intra": intra,
    "connectedness": connectedness,
    "distinctness": distinctness,
}
