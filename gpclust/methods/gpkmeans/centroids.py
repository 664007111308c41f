"""The measures that take distances to centroids in the original space, for many partitions."""

import numpy as np

from gpclust.compilation.jit import helper, kernel
from gpclust.compilation.simd import LANES, aligned_empty, load, splat, store, where
from gpclust.compilation.simd_math import fma, lane_sum, root
from gpclust.geometry.kmeans.tiles import TILE, NarrowRows, squares_to_both
from gpclust.methods.gpkmeans.clustering import Partitions


def summed_distances(data: NarrowRows, partitions: Partitions) -> np.ndarray:
    """Each partition's sum of the distances from rows to their centroids."""
    return _sums(data, partitions, False) * data.unit


def silhouettes(data: NarrowRows, partitions: Partitions) -> np.ndarray:
    """Each partition's mean silhouette, from a row's own centroid and the nearest other."""
    return _sums(data, partitions, True) / len(data.rows)


def _sums(data: NarrowRows, partitions: Partitions, of_silhouettes: bool) -> np.ndarray:
    most, totals = int(partitions.n_clusters.max()), np.zeros(len(partitions.labels))
    space = aligned_empty((most, data.rows.shape[1]), np.float32)
    _add_up(data, partitions, of_silhouettes, space, np.empty(most, np.int64), totals)
    return totals


@kernel
def _add_up(
    data: NarrowRows,
    partitions: Partitions,
    of_silhouettes: bool,
    space: np.ndarray,
    sizes: np.ndarray,
    totals: np.ndarray,
) -> None:
    """Write each partition's total over the rows. `space` and `sizes` are scratch."""
    for individual in range(len(totals)):
        if partitions.n_clusters[individual] == 0:
            continue
        labels = partitions.labels[individual]
        centroids = space[: partitions.n_clusters[individual]]
        _find_centroids(data.rows, labels, centroids, sizes)
        total = 0.0
        if of_silhouettes:
            for tile in range(len(data.tiles)):
                total += _tile_silhouettes(data.tiles, tile, labels, centroids, sizes)
        else:
            for row in range(len(data.rows)):
                total += _distance(data.rows, row, centroids, labels[row])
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
    rows: np.ndarray, labels: np.ndarray, centroids: np.ndarray, sizes: np.ndarray
) -> None:
    width = rows.shape[1]
    for label in range(len(centroids)):
        sizes[label] = 0
    for place in range(0, centroids.size, LANES):
        store(centroids, place, splat(np.float32(0), LANES))
    for row in range(len(rows)):
        label = labels[row]
        sizes[np.uint32(label)] += 1
        for group in range(0, width, LANES):
            place, values = label * width + group, load(rows, row * width + group, LANES)
            store(centroids, place, load(centroids, place, LANES) + values)
    for label in range(len(centroids)):
        for place in range(label * width, (label + 1) * width, LANES):
            store(centroids, place, load(centroids, place, LANES) / sizes[label])


@helper
def _distance(rows: np.ndarray, row: int, centroids: np.ndarray, label: int) -> float:
    width, squares = rows.shape[1], splat(np.float32(0), LANES)
    for group in range(0, width, LANES):
        values = load(rows, row * width + group, LANES)
        gap = values - load(centroids, label * width + group, LANES)
        squares = fma(gap, gap, squares)
    return np.sqrt(lane_sum(squares))
