"""Two quick ways to cluster a sample, for compact groups and for any shape, and their measures.

Its k-means is its own, to the last bit: a stored model may work out its verdict only when asked.
"""

import numpy as np
from scipy import sparse
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.sparse.csgraph import connected_components
from scipy.spatial.distance import cdist, squareform

from gpclust.geometry.neighbors import nearest_neighbors

_NEIGHBORS, _MOST_PIECES = 10, 500
_STARTS, _TRIES, _MOST_STEPS, _VOTES = 3, 3, 20, 3


def means_of(points: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """The mean of each cluster that has rows, in order of label."""
    sizes = np.bincount(labels)
    sums = np.column_stack([np.bincount(labels, column) for column in points.T])
    return sums[sizes > 0] / sizes[sizes > 0, None]


def settle(points: np.ndarray, centres: np.ndarray) -> tuple[float, np.ndarray]:
    """k-means from these centres: the sum of squares that is left, and the labels."""
    labels = np.full(len(points), -1)
    for _ in range(_MOST_STEPS):
        squares = points @ (-2 * centres.T)
        squares += (centres**2).sum(axis=1)
        previous, labels = labels, squares.argmin(axis=1)
        if np.array_equal(previous, labels):
            break
        centres = means_of(points, labels)
    return float(squares.min(axis=1).sum() + (points**2).sum()), labels


def compact_split(
    points: np.ndarray, count: int, random: np.random.Generator
) -> tuple[float, np.ndarray]:
    """The best of a few runs of `settle`, from centres that are spread out."""
    starts = [_spread_centres(points, count, random) for _ in range(_STARTS)]
    if len(points) <= _MOST_PIECES:  # On few rows k-means soon sticks, and Ward's start is better.
        starts.append(means_of(points, fcluster(linkage(points, "ward"), count, "maxclust")))
    return min((settle(points, centres) for centres in starts), key=lambda run: run[0])


def _spread_centres(points: np.ndarray, count: int, random: np.random.Generator) -> np.ndarray:
    """Greedy k-means++."""
    chosen = [random.integers(len(points))]
    nearest = cdist(points[chosen], points, "sqeuclidean")[0]
    for _ in range(count - 1):
        total = nearest.cumsum()
        tried = np.searchsorted(total, random.random(_TRIES) * total[-1])
        outcomes = np.minimum(nearest, cdist(points[tried], points, "sqeuclidean"))
        best = outcomes.sum(axis=1).argmin()
        nearest = outcomes[best]
        chosen.append(tried[best])
    return points[chosen]


def neighbors_of(points: np.ndarray, count: int) -> np.ndarray:
    """Each point's nearest others: fewer, if `count` clusters would be too small to hold them."""
    size = int(np.clip(len(points) // (2 * count), 1, _NEIGHBORS))
    return nearest_neighbors(np.ascontiguousarray(points), size).indices


def linked_split(neighbors: np.ndarray, count: int) -> np.ndarray:
    """Average linkage on the number of shared neighbours."""
    n = len(neighbors)
    near = _incidence(np.c_[np.arange(n), neighbors], n)
    shared, pieces = (near @ near.T).power(2), np.arange(n)
    # Linkage holds a number for each pair, so small pieces first join their closest.
    while (m := shared.shape[0]) > max(_MOST_PIECES, 8 * count):
        closeness = _closeness(shared, pieces)
        (i, j), closest = closeness.coords, np.arange(m)
        is_best = closeness.data == closeness.max(axis=1).toarray()[i]
        closest[i[is_best]] = j[is_best]
        left, joined = connected_components(_incidence(closest[:, None], m), directed=False)
        if left == m:
            break
        joins = _incidence(joined[:, None], left)
        shared, pieces = joins.T @ shared @ joins, joined[pieces]
    if m <= count:
        return pieces
    closeness = squareform(_closeness(shared, pieces).toarray(), checks=False)
    tree = linkage(closeness.max() - closeness, "average")
    tree[:, 2] = np.arange(m - 1)  # Unconnected parts tie in height, and must still be told apart.
    return fcluster(tree, count, "maxclust")[pieces] - 1


def _incidence(columns: np.ndarray, width: int) -> sparse.csr_array:
    """A matrix with ones in each row's `columns`."""
    starts = np.arange(len(columns) + 1) * columns.shape[1]
    return sparse.csr_array((np.ones(columns.size), columns.ravel(), starts), (len(columns), width))


def _closeness(shared: sparse.csr_array, pieces: np.ndarray) -> sparse.coo_array:
    """The mean of `shared` over the pairs of rows from two different pieces."""
    entries, sizes = shared.tocoo(), np.bincount(pieces)
    i, j = entries.coords
    return sparse.coo_array((entries.data * (i != j) / sizes[i] / sizes[j], (i, j)), shared.shape)


def leak(neighbors: np.ndarray, labels: np.ndarray) -> float:
    """The share of neighbours that are in another cluster, over that share for shuffled labels.

    It is the least on the way as rows go over, a few times, to the cluster of most neighbours.
    """
    least, n, count = 1.0, len(labels), labels.max() + 1
    for _ in range(_VOTES + 1):
        chance = 1 - ((np.bincount(labels) / n) ** 2).sum()
        if chance > 0:
            least = min(least, (labels[neighbors] != labels[:, None]).mean() / chance)
        cells = np.arange(n)[:, None] * count + np.c_[labels, labels[neighbors]]
        labels = np.bincount(cells.ravel(), minlength=n * count).reshape(n, count).argmax(axis=1)
    return float(least)
