"""Clusters and the boundaries between them, in a form that is cheap to merge.

A cluster's boundaries are a linked list, so a merge joins two lists. What that leaves stale or
doubled is mended only when the cluster is next looked at.
"""

from typing import NamedTuple

import numpy as np

from gpclust.auto.graph import Graph, ValleyRule
from gpclust.compilation.jit import helper

NONE = -1

_CLUSTER = np.dtype(
    [
        ("size", "f8"),  # The sum of its masses.
        ("count", "i8"),  # The training rows that it stands for.
        ("row", "i4"),  # Its first.
        ("parent", "i4"),  # Itself, until it is merged into another.
        ("first", "i4"),  # The ends of its list of boundaries.
        ("last", "i4"),
        ("slot", "i4"),  # Scratch: its boundary in the list being built, else NONE.
        ("partner", "i4"),  # The neighbour that it would merge with next,
        ("partner_size", "f8"),  # as that was when it was chosen.
    ]
)
_BOUNDARY = np.dtype([("weight", "f8"), ("flux", "f8"), ("other", "i4"), ("next", "i4")])


class Clusters(NamedTuple):
    """Room for any partition of a graph's rows. Clusters are numbered in order of first row."""

    records: np.ndarray  # (n,) _CLUSTER
    centroids: np.ndarray  # (n, axes)
    boundaries: np.ndarray  # (edges,) _BOUNDARY
    pieces: np.ndarray  # (n,) int32: each row's cluster before any merge
    chains: np.ndarray  # (2, n) int32 scratch
    valley: ValleyRule


def new_clusters(graph: Graph) -> Clusters:
    n_rows = len(graph.coordinates)
    return Clusters(
        np.empty(n_rows, _CLUSTER),
        np.empty(graph.coordinates.shape),
        np.empty(len(graph.others), _BOUNDARY),
        np.empty(n_rows, np.int32),
        np.empty((2, n_rows), np.int32),
        graph.valley,
    )


@helper
def start_from(clusters: Clusters, graph: Graph, labels: np.ndarray) -> int:
    """Make a cluster of each distinct label, which is under n, and return how many there are."""
    count, n_boundaries = _number_pieces(clusters, labels), 0
    for piece in range(count):
        n_boundaries = _gather_piece(clusters, graph, piece, n_boundaries)
    for piece in range(count):
        clusters.records[piece].slot = NONE
    return count


@helper
def _number_pieces(clusters: Clusters, labels: np.ndarray) -> int:
    """Also chain each piece's rows: `chains[1]` has the next one of the same piece."""
    latest, following, count = clusters.chains[0], clusters.chains[1], 0
    for row in range(len(labels)):
        latest[row] = following[row] = NONE
    for row in range(len(labels)):
        before, latest[labels[row]] = latest[labels[row]], row
        if before == NONE:
            record = clusters.records[count]
            record.size, record.row, record.parent, record.slot = 0.0, row, count, NONE
            clusters.pieces[row] = count
            count += 1
        else:
            clusters.pieces[row], following[before] = clusters.pieces[before], row
    return count


@helper
def _gather_piece(clusters: Clusters, graph: Graph, piece: int, used: int) -> int:
    """Write a piece's size, centroid and boundaries, from `used` on; return where those end."""
    record, centroid, start = clusters.records[piece], clusters.centroids[piece], used
    for axis in range(len(centroid)):
        centroid[axis] = 0.0
    row, record.count = record.row, 0
    while row != NONE:
        record.size += graph.masses[row]
        record.count += graph.counts[row]
        for axis in range(len(centroid)):
            centroid[axis] += graph.masses[row] * graph.coordinates[row, axis]
        for edge in range(graph.starts[row], graph.starts[row + 1]):
            other = np.uint32(clusters.pieces[np.uint32(graph.others[edge])])
            if other == piece:
                continue
            if clusters.records[other].slot < start:
                clusters.records[other].slot, new = used, clusters.boundaries[used]
                used += 1
                new.weight, new.flux, new.other, new.next = 0.0, 0.0, other, used
            boundary = clusters.boundaries[np.uint32(clusters.records[other].slot)]
            boundary.weight += graph.weights[edge]
            boundary.flux += graph.fluxes[edge]
        row = clusters.chains[1, row]
    for axis in range(len(centroid)):
        centroid[axis] /= record.size
    record.first, record.last = (start, used - 1) if used > start else (NONE, NONE)
    if used > start:
        clusters.boundaries[used - 1].next = NONE
    return used


@helper
def find_root(clusters: Clusters, cluster: int) -> int:
    """The cluster that this one is now part of."""
    records = clusters.records
    while records[cluster].parent != cluster:
        records[cluster].parent = records[records[cluster].parent].parent
        cluster = records[cluster].parent
    return cluster


@helper
def mend_boundaries(clusters: Clusters, cluster: int) -> None:
    """Leave the cluster exactly one boundary with each cluster that it now touches."""
    record, boundaries = clusters.records[cluster], clusters.boundaries
    place, record.first, record.last = record.first, NONE, NONE
    while place != NONE:
        boundary = boundaries[place]
        boundary.other, following = find_root(clusters, boundary.other), boundary.next
        other = clusters.records[boundary.other]
        if other.slot != NONE:
            boundaries[other.slot].weight += boundary.weight
            boundaries[other.slot].flux += boundary.flux
        elif boundary.other != cluster:
            if record.last == NONE:
                record.first = place
            else:
                boundaries[record.last].next = place
            other.slot, record.last, boundary.next = place, place, NONE
        place = following
    place = record.first
    while place != NONE:
        clusters.records[boundaries[place].other].slot = NONE
        place = boundaries[place].next


@helper
def absorb(clusters: Clusters, cluster: int, other: int) -> None:
    """Merge `other`, which it touches, into `cluster`."""
    ours, theirs = clusters.records[cluster], clusters.records[other]
    ours.size += theirs.size
    ours.count += theirs.count
    for axis in range(clusters.centroids.shape[1]):
        shift = clusters.centroids[other, axis] - clusters.centroids[cluster, axis]
        clusters.centroids[cluster, axis] += shift * theirs.size / ours.size
    clusters.boundaries[ours.last].next = theirs.first
    ours.last, theirs.parent = theirs.last, cluster
