"""The measures that take distances to centroids in the original space, for many partitions."""

import numpy as np

from gpclust.compilation.jit import helper, kernel
from gpclust.compilation.simd import LANES, Lanes, aligned_empty, load, opaque, splat, store, where
from gpclust.compilation.simd_math import fma, lane_sum, root
from gpclust.geometry.kmeans.tiles import TILE, NarrowRows, squares_to_both
from gpclust.methods.gpkmeans.clustering import Partitions

# So many partitions take each row together, so that it is fetched once for all of them.
_AT_ONCE = 4


def summed_distances(data: NarrowRows, partitions: Partitions) -> np.ndarray:
    """Each partition's sum of the distances from rows to their centroids."""
    return _sums(data, partitions, False) * data.unit


def silhouettes(data: NarrowRows, partitions: Partitions) -> np.ndarray:
    """Each partition's mean silhouette, from a row's own centroid and the nearest other."""
    return _sums(data, partitions, True) / len(data.rows)


def _sums(data: NarrowRows, partitions: Partitions, of_silhouettes: bool) -> np.ndarray:
    most, totals = int(partitions.n_clusters.max()), np.zeros(len(partitions.labels))
    usable = np.flatnonzero(partitions.n_clusters)
    groups = np.resize(usable, (-(-len(usable) // _AT_ONCE), _AT_ONCE))  # Some may go twice.
    centroids = aligned_empty((_AT_ONCE, most, data.rows.shape[1]), np.float32)
    sizes = np.empty((_AT_ONCE, most), np.int64)
    _add_up(data, partitions, groups, of_silhouettes, centroids, sizes, totals)
    return totals


@kernel
def _add_up(
    data: NarrowRows,
    partitions: Partitions,
    groups: np.ndarray,
    of_silhouettes: bool,
    centroids: np.ndarray,
    sizes: np.ndarray,
    totals: np.ndarray,
) -> None:
    """Write the `totals` of the partitions in `groups`. `centroids` and `sizes` are scratch."""
    every = partitions.labels
    for group in groups:
        labels = every[group[0]], every[group[1]], every[group[2]], every[group[3]]
        _find_centroids(data.rows, labels, centroids, sizes)
        if not of_silhouettes:
            for turn, total in enumerate(_summed_distances(data.rows, labels, centroids)):
                totals[group[turn]] = total
            continue
        for turn, individual in enumerate(group):
            own, total = centroids[turn, : partitions.n_clusters[individual]], 0.0
            for tile in range(len(data.tiles)):
                total += _tile_silhouettes(data.tiles, tile, labels[turn], own, sizes[turn])
            totals[individual] = total


@helper
def _tile_silhouettes(
    tiles: np.ndarray, tile: int, labels: np.ndarray, centroids: np.ndarray, sizes: np.ndarray
) -> float:
    """The sum over a tile's rows. One that is alone in its cluster counts 0, as is usual."""
    members, n_dims = load(labels, tile * TILE, TILE), tiles.shape[1]
    start = tile * n_dims * TILE
    own = other = splat(np.float32(np.inf), TILE)
    for first in range(0, len(centroids), 2):
        pair = first, min(first + 1, len(centroids) - 1)
        both = squares_to_both(tiles, start, centroids[pair[0]], centroids[pair[1]], n_dims)
        for turn in range(2):
            label, squares = (pair[1], both[1]) if turn else (pair[0], both[0])
            own = where(members == label, squares, own) if sizes[label] > 1 else own
            other = where((members != label) & (squares < other), squares, other)
    own, other = root(own), root(other)
    ratios = (other - own) / where(own > other, own, other)
    return lane_sum(where(ratios == ratios, ratios, 0))


@helper
def _find_centroids(
    rows: np.ndarray, labels: tuple[np.ndarray, ...], centroids: np.ndarray, sizes: np.ndarray
) -> None:
    _, most, width = centroids.shape
    sizes[:] = 0
    for place in range(0, centroids.size, LANES):
        store(centroids, place, splat(np.float32(0), LANES))
    for row in range(len(rows)):
        own, dim = (labels[0][row], labels[1][row], labels[2][row], labels[3][row]), 0
        for turn in range(_AT_ONCE):
            sizes[turn, np.uint32(own[turn])] += 1
        while dim < width:
            values = load(rows, row * width + dim, LANES)
            for turn in range(_AT_ONCE):
                place = (turn * most + own[turn]) * width + dim
                store(centroids, place, load(centroids, place, LANES) + values)
            dim = opaque(dim + LANES)
    for cluster, size in enumerate(sizes.flat):
        for place in range(cluster * width, (cluster + 1) * width, LANES):
            store(centroids, place, load(centroids, place, LANES) / size)


@helper
def _summed_distances(
    rows: np.ndarray, labels: tuple[np.ndarray, ...], centroids: np.ndarray
) -> tuple[float, ...]:
    _, most, width = centroids.shape

    def add(squares: Lanes, turn: int, row: int, dim: int) -> Lanes:
        centroid = load(centroids, (turn * most + labels[turn][row]) * width + dim, LANES)
        gap = load(rows, row * width + dim, LANES) - centroid
        return fma(gap, gap, squares)

    first = second = third = fourth = 0.0
    for row in range(len(rows)):
        a = b = c = d = splat(np.float32(0), LANES)
        dim = 0
        while dim < width:
            a, b = add(a, 0, row, dim), add(b, 1, row, dim)
            c, d = add(c, 2, row, dim), add(d, 3, row, dim)
            dim = opaque(dim + LANES)
        first, second = first + np.sqrt(lane_sum(a)), second + np.sqrt(lane_sum(b))
        third, fourth = third + np.sqrt(lane_sum(c)), fourth + np.sqrt(lane_sum(d))
    return first, second, third, fourth
