"""What a search can optimise. Each has a definition in float64, and a kernel in float32."""

from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np
from scipy.spatial.distance import cdist

from gpclust.compilation.jit import kernel
from gpclust.geometry.kmeans.tiles import narrow_rows
from gpclust.methods.gpkmeans.block_table import MOST_BLOCKS, block_table, connectedness_by_blocks
from gpclust.methods.gpkmeans.centroids import silhouettes, summed_distances
from gpclust.methods.gpkmeans.clustering import Partitions
from gpclust.methods.gpkmeans.pair_table import closeness, connectedness_by_pairs, pair_table

# Up to here a table of all pairs is the faster way. It takes 2 n^2 bytes.
PAIR_TABLE_ROWS = 6000
_PAIRS_AT_A_TIME = 1 << 20

Measure = Callable[[Partitions], np.ndarray]


class OrderedRows(NamedTuple):
    """The scaled rows, in an order that keeps near ones together."""

    rows: np.ndarray
    neighbors: np.ndarray  # (n, c) int32
    closeness: np.ndarray  # (n, c)


class Objective(NamedTuple):
    sign: int  # 1 if higher is better, else -1.
    exact: Callable[[OrderedRows, np.ndarray], float]
    prepare: Callable[[OrderedRows], Measure]


def table_bytes(n_rows: int) -> int:
    """The memory of the table that connectedness keeps."""
    return 2 * n_rows**2 if n_rows <= PAIR_TABLE_ROWS else 4 * MOST_BLOCKS * n_rows


def _clusters(data: OrderedRows, labels: np.ndarray) -> list[np.ndarray]:
    grouped = data.rows[np.argsort(labels, kind="stable")]
    return np.split(grouped, np.bincount(labels).cumsum()[:-1])


def _intra(data: OrderedRows, labels: np.ndarray) -> float:
    return float(sum(cdist(rows, [rows.mean(axis=0)]).sum() for rows in _clusters(data, labels)))


def _prepare_intra(data: OrderedRows) -> Measure:
    return partial(summed_distances, narrow_rows(data.rows))


def _connectedness(data: OrderedRows, labels: np.ndarray) -> float:
    return float(np.mean([_pair_sum(rows) / len(rows) for rows in _clusters(data, labels)]))


def _pair_sum(rows: np.ndarray) -> float:
    step = max(_PAIRS_AT_A_TIME // len(rows), 1)
    strips = (closeness(rows[at : at + step], rows[at:]) for at in range(0, len(rows), step))
    return sum(np.triu(strip, 1).sum() for strip in strips)


def _prepare_connectedness(data: OrderedRows) -> Measure:
    if len(data.rows) <= PAIR_TABLE_ROWS:
        return partial(connectedness_by_pairs, pair_table(data.rows), len(data.rows))
    return partial(connectedness_by_blocks, block_table(narrow_rows(data.rows)))


def _distinctness(data: OrderedRows, labels: np.ndarray) -> float:
    """Silhouette times modularity, which can compare partitions into different numbers of clusters.

    Silhouette alone is best served by cutting off a few outliers, and modularity by cutting up
    round clusters. Each gives the other's trick a low score.
    """
    rows, sizes = np.arange(len(labels)), np.bincount(labels)
    distances = cdist(data.rows, [members.mean(axis=0) for members in _clusters(data, labels)])
    own = distances[rows, labels]
    distances[rows, labels] = np.inf
    other = distances.min(axis=1)
    with np.errstate(invalid="ignore"):
        ratios = (other - own) / np.maximum(own, other)
    silhouette = np.nansum(ratios[sizes[labels] > 1]) / len(rows)
    kept = data.closeness[labels[data.neighbors] == labels[:, None]].sum() / data.closeness.sum()
    return float(max(silhouette, 0) * max(kept - ((sizes / len(rows)) ** 2).sum(), 0))


def _prepare_distinctness(data: OrderedRows) -> Measure:
    narrow, weights = narrow_rows(data.rows), data.closeness / data.closeness.sum()

    def measure(partitions: Partitions) -> np.ndarray:
        modularities = np.zeros(len(partitions.labels))
        _find_modularities(data.neighbors, weights, partitions, modularities)
        return silhouettes(narrow, partitions).clip(0) * modularities.clip(0)

    return measure


@kernel
def _find_modularities(
    neighbors: np.ndarray, weights: np.ndarray, partitions: Partitions, modularities: np.ndarray
) -> None:
    """Write the weight of the links within clusters, less what chance would put there."""
    for individual in range(len(modularities)):
        if partitions.n_clusters[individual] == 0:
            continue
        labels, sizes = partitions.labels[individual], np.zeros(partitions.n_clusters[individual])
        for row in range(len(neighbors)):
            sizes[labels[row]] += 1
            kept = 0.0
            for rank in range(neighbors.shape[1]):
                is_within = labels[np.uint32(neighbors[row, rank])] == labels[row]
                kept += weights[row, rank] * is_within
            modularities[individual] += kept
        for size in sizes:
            modularities[individual] -= (size / len(neighbors)) ** 2


OBJECTIVES = {
    "connectedness": Objective(1, _connectedness, _prepare_connectedness),
    "intra": Objective(-1, _intra, _prepare_intra),
    "distinctness": Objective(1, _distinctness, _prepare_distinctness),
}
