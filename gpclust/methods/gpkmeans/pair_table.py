"""Connectedness from a table of all pairs of rows. This is the fastest way while n is small.

Each row's closeness to the earlier members of its cluster is added up in their order, for a *strip*
of LANES rows at a time. All partitions take a strip in turn, so that its part of the table stays in
the cache. One sum would wait for itself at every member, so sums of like length go side by side.
"""

from typing import NamedTuple

import numpy as np
from scipy.spatial.distance import cdist

from gpclust.compilation.jit import helper, kernel
from gpclust.compilation.simd import (
    LANES,
    Lanes,
    aligned_empty,
    lane_bits,
    load,
    opaque,
    pop_lane,
    splat,
    store,
    where,
)
from gpclust.compilation.simd_layout import SPOILED, append_lanes
from gpclust.compilation.simd_math import lane_sum
from gpclust.methods.gpkmeans.block_table import NEAREST
from gpclust.methods.gpkmeans.clustering import Partitions

# A cluster's sums over this many rows are added up in float32, and those subtotals in float64.
BLOCK = 2 * LANES
_COUNTERS = _AT_ONCE = 4
# One cluster's members up to the end of a strip, and where its rows of the strip are.
_SUM = np.dtype([("start", "i8"), ("length", "i8"), ("label", "i4"), ("place", "i4")])


def closeness(A: np.ndarray, B: np.ndarray) -> np.ndarray:
    """Equation 3, between each row of A and each of B."""
    return 1 / np.maximum(cdist(A, B), NEAREST)


def pair_table(X: np.ndarray) -> np.ndarray:
    """For each strip in turn, its closeness to every row up to its end, as (rows, LANES).

    An entry is 0 unless the row comes before the strip's, so that each pair counts once.
    """
    n_strips = -(-len(X) // LANES)
    table = aligned_empty((LANES * n_strips * (n_strips + 1) // 2, LANES), np.float32)
    table[:] = 0
    for strip in range(n_strips):
        first, start = strip * LANES, LANES * strip * (strip + 1) // 2
        pairs = closeness(X[: first + LANES], X[first : first + LANES])
        table[start : start + len(pairs), : pairs.shape[1]] = np.triu(pairs, 1 - first)
    return table


class _Scratch(NamedTuple):
    members: np.ndarray  # uint16: each cluster's rows in turn, as far as they have been met.
    starts: np.ndarray  # (individuals, K + 1): where each cluster's begin,
    ends: np.ndarray  # and end.
    sums: np.ndarray  # _SUM: those of the strip at hand,
    order: np.ndarray  # from the shortest to the longest,
    ranks: np.ndarray  # (n + 2,) and the counters that sort them.
    labels: np.ndarray  # (individuals, BLOCK) int32: the block at hand,
    found: np.ndarray  # and float32: its rows' sums.


def connectedness_by_pairs(table: np.ndarray, n_rows: int, partitions: Partitions) -> np.ndarray:
    """Each partition's connectedness. There must be fewer than 65,536 rows."""
    usable, most = np.flatnonzero(partitions.n_clusters), int(partitions.n_clusters.max())
    scratch = _Scratch(
        np.empty(len(usable) * (n_rows + SPOILED * most), np.uint16),
        np.empty((len(usable), most + 1), np.int64),
        np.empty((len(usable), most + 1), np.int64),
        np.empty(len(usable) * LANES, _SUM),
        np.empty(len(usable) * LANES, np.int64),
        np.empty(n_rows + 2, np.int64),
        aligned_empty((len(usable), BLOCK), np.int32),
        aligned_empty((len(usable), BLOCK), np.float32),
    )
    totals = np.zeros(len(partitions.labels))
    _sum_pairs(table, n_rows, partitions.labels, usable, scratch, totals)
    return totals / np.maximum(partitions.n_clusters, 1)


@kernel
def _sum_pairs(
    table: np.ndarray,
    n_rows: int,
    labels: np.ndarray,
    usable: np.ndarray,
    scratch: _Scratch,
    totals: np.ndarray,
) -> None:
    """Add each cluster's pair sum over its size to `totals`, for the `usable` partitions."""
    counts, start = np.empty((scratch.starts.shape[1], _COUNTERS), np.int64), 0
    for number, individual in enumerate(usable):
        _count_labels(labels[individual], counts)
        for label in range(len(counts) - 1):
            scratch.starts[number, label] = scratch.ends[number, label] = start
            start += counts[label + 1].sum() + SPOILED
        scratch.starts[number, -1] = start
    for block in range(0, n_rows, BLOCK):
        for number, individual in enumerate(usable):
            store(scratch.labels, number * BLOCK, load(labels[individual], block, BLOCK))
        for first in range(block, min(block + BLOCK, n_rows), LANES):
            count = _list_sums(scratch, first)
            _sort_sums(scratch, count, min(first + LANES, n_rows))
            part = table[first * (first // LANES + 1) // 2 :]
            for rank in range(0, count, _AT_ONCE):
                _add_up(part, scratch, rank, count - 1)
        for number, individual in enumerate(usable):
            totals[individual] += _subtotal(scratch, number)


@helper
def _count_labels(labels: np.ndarray, counts: np.ndarray) -> None:
    """Count each label in row label + 1. One counter would wait for itself as a label repeats."""
    counts[:] = 0
    for row in range(0, len(labels), _COUNTERS):
        for turn in range(_COUNTERS):
            counts[np.uint64(labels[np.uint64(row + turn)] + 1), turn] += 1


@helper
def _list_sums(scratch: _Scratch, first: int) -> int:
    """List the strip's rows as members, and a sum for each of their clusters. Return how many."""
    count = 0
    for number in range(len(scratch.labels)):
        labels = scratch.labels[number, first % BLOCK :]
        waiting = lane_bits(load(labels, 0, LANES) >= 0)
        while waiting:
            label = np.uint32(labels[np.uint64(pop_lane(waiting)[0])])
            lanes = lane_bits(load(labels, 0, LANES) == label)
            waiting &= ~lanes
            end = append_lanes(scratch.members, scratch.ends[number, label], lanes, first)
            scratch.ends[number, label] = end
            new = scratch.sums[np.uint64(count)]
            new.start, new.label = scratch.starts[number, label], label
            new.length, new.place = end - new.start, number * BLOCK + first % BLOCK
            count += 1
    return count


@helper
def _sort_sums(scratch: _Scratch, count: int, longest: int) -> None:
    """Write `order`, by a counting sort."""
    ranks = scratch.ranks
    ranks[: longest + 2] = 0
    for number in range(count):
        ranks[np.uint64(scratch.sums[number].length + 1)] += 1
    for length in range(longest):
        ranks[length + 1] += ranks[length]
    for number in range(count):
        own = np.uint64(scratch.sums[number].length)
        scratch.order[np.uint64(ranks[own])] = number
        ranks[own] += 1


@helper
def _add_up(part: np.ndarray, scratch: _Scratch, rank: int, last: int) -> None:
    """Work out four sums from `rank` on, in `order`. Past the `last`, that one is repeated."""

    def ranked(turn: int) -> np.record:
        return scratch.sums[np.uint64(scratch.order[np.uint64(min(rank + turn, last))])]

    def term(of: np.record, step: int) -> Lanes:
        return load(part, np.int64(scratch.members[np.uint64(of.start + step)]) * LANES, LANES)

    def finish(of: np.record, total: Lanes, step: int) -> None:
        while step < of.length:
            total, step = total + term(of, step), opaque(step + 1)
        is_member = load(scratch.labels, of.place, LANES) == of.label
        others = load(scratch.found, of.place, LANES)
        store(scratch.found, of.place, where(is_member, total, others))

    a, b, c, d = ranked(0), ranked(1), ranked(2), ranked(3)
    of_a = of_b = of_c = of_d = splat(np.float32(0), LANES)
    for step in range(a.length):
        of_a, of_b = of_a + term(a, step), of_b + term(b, step)
        of_c, of_d = of_c + term(c, step), of_d + term(d, step)
    finish(a, of_a, a.length)
    finish(b, of_b, a.length)
    finish(c, of_c, a.length)
    finish(d, of_d, a.length)


@helper
def _subtotal(scratch: _Scratch, number: int) -> float:
    """The block's part of one partition's total."""
    labels, starts, total = scratch.labels[number], scratch.starts[number], 0.0
    block, found = load(labels, 0, BLOCK), load(scratch.found[number], 0, BLOCK)
    waiting = lane_bits(block >= 0)
    while waiting:
        label = np.uint32(labels[np.uint64(pop_lane(waiting)[0])])
        waiting &= ~lane_bits(block == label)
        size = starts[label + np.uint32(1)] - starts[label] - SPOILED
        total += lane_sum(where(block == label, found, 0)) / size
    return total
