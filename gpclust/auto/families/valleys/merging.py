"""The stage after the links: merging pieces, two at a time, until only valleys are left.

Of the pairs that touch, first come those with an undersized cluster, then those with no valley
between them, each by average linkage. Last come the valleys, from the shallowest.
"""

import math
from typing import NamedTuple

import numpy as np

from gpclust.auto.families.valleys.clusters import (
    NONE,
    Clusters,
    absorb,
    mend_boundaries,
    new_clusters,
    start_from,
)
from gpclust.auto.families.valleys.objective import objective, saddle
from gpclust.auto.graph import Graph
from gpclust.compilation.jit import helper, kernel

# A pair's priority is its tier plus the logarithm of a float, which lies within 750 of zero.
_VALLEY, _NO_VALLEY, _UNDERSIZED, _TIER = 0, 1, 2, 2000.0
_NEVER = -np.inf
# Equal partitions, reached by different merges, should tie.
_RESOLUTION = 2.0**30


class Stop(NamedTuple):
    """Merging ends at `n_clusters`, or sooner if `at_valleys`, but leaves none under `min_size`."""

    min_size: int
    n_clusters: int
    at_valleys: bool


class Merger(NamedTuple):
    """Scratch space for one thread."""

    clusters: Clusters
    queue: np.ndarray  # (2n,) a tournament tree over the clusters' priorities
    merges: np.ndarray  # (n, 2) int32: a row of each of two clusters, in the order of merging


class Merged(NamedTuple):
    objective: float
    n_clusters: int
    merges: np.ndarray


def new_merger(graph: Graph) -> Merger:
    n_rows = len(graph.coordinates)
    return Merger(new_clusters(graph), np.empty(2 * n_rows), np.empty((n_rows, 2), np.int32))


def merge(graph: Graph, pieces: np.ndarray, stop: Stop) -> Merged:
    """Merge the clusters of one labelling."""
    merger = new_merger(graph)
    value, n_clusters, n_merges = merge_pieces(graph, pieces.astype(np.int32), stop, merger)
    return Merged(value, n_clusters, merger.merges[:n_merges].astype(np.intp))


@kernel
def merge_pieces(
    graph: Graph, labels: np.ndarray, stop: Stop, merger: Merger
) -> tuple[float, int, int]:
    """The objective and number of clusters after merging, and how many `merger.merges` it took.

    `labels` is (n,) int32, each under n.
    """
    clusters, queue, merges = merger
    records = clusters.records
    n_pieces = n_clusters = start_from(clusters, graph, labels)
    for node in range(2 * n_pieces):
        queue[node] = _NEVER
    for piece in range(n_pieces):
        _enter(queue, n_pieces, piece, _choose_partner(clusters, piece, stop.min_size))
    while n_clusters > 1:
        # A merge makes its cluster choose anew, so the best pair is always in the queue. Others
        # that chose one of its parts find out when their turn comes.
        cluster, tier = _first_in(queue, n_pieces), round(queue[1] / _TIER)
        partner = records[cluster].partner
        if records[partner].parent == partner and (
            records[partner].size == records[cluster].partner_size
        ):
            is_enough = n_clusters <= stop.n_clusters or (stop.at_valleys and tier == _VALLEY)
            if is_enough and tier != _UNDERSIZED:
                break
            merges[n_pieces - n_clusters, 0] = records[cluster].row
            merges[n_pieces - n_clusters, 1] = records[partner].row
            absorb(clusters, cluster, partner)
            _enter(queue, n_pieces, partner, _NEVER)
            n_clusters -= 1
        mend_boundaries(clusters, cluster)
        _enter(queue, n_pieces, cluster, _choose_partner(clusters, cluster, stop.min_size))
    value = np.rint(objective(clusters, n_pieces) * _RESOLUTION) / _RESOLUTION
    return value, n_clusters, n_pieces - n_clusters


@helper
def _choose_partner(clusters: Clusters, cluster: int, min_size: int) -> float:
    """Note the best neighbour of a cluster whose boundaries are mended; return the priority."""
    record, best_tier, best = clusters.records[cluster], _VALLEY, 0.0
    place = record.first
    while place != NONE:
        boundary = clusters.boundaries[place]
        size, count = clusters.records[boundary.other].size, clusters.records[boundary.other].count
        tier = _UNDERSIZED if min(record.count, count) < min_size else _NO_VALLEY
        value = boundary.flux / (record.size * size)
        # A valley can only lower a pair's rank, so it is looked for only in a pair that leads.
        if tier == _NO_VALLEY and _outranks(tier, value, best_tier, best):
            height = saddle(clusters, cluster, place)
            if height < 1:
                tier, value = _VALLEY, height
        if _outranks(tier, value, best_tier, best):
            best_tier, best, record.partner, record.partner_size = tier, value, boundary.other, size
        place = boundary.next
    return _TIER * best_tier + math.log(best) if record.first != NONE else _NEVER


@helper
def _outranks(tier: int, value: float, other_tier: int, other_value: float) -> bool:
    return tier > other_tier or (tier == other_tier and value > other_value)


@helper
def _enter(queue: np.ndarray, n_pieces: int, cluster: int, priority: float) -> None:
    node = n_pieces + cluster
    while node and queue[node] != priority:
        queue[node], priority = priority, max(priority, queue[node ^ 1])
        node >>= 1


@helper
def _first_in(queue: np.ndarray, n_pieces: int) -> int:
    node = 1
    while node < n_pieces:
        node = 2 * node + (queue[2 * node] != queue[node])
    return node - n_pieces
