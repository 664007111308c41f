"""Lloyd's k-means in float32. A centre follows the few points that join or leave it."""

from typing import NamedTuple

import numpy as np

from gpclust.compilation.jit import helper, kernel
from gpclust.compilation.simd import (
    LANES,
    Lanes,
    aligned_empty,
    gather,
    lane_bits,
    load,
    opaque,
    splat,
    store,
)
from gpclust.compilation.simd_math import SPOILED, append_lanes, convert, fma, lane_sum
from gpclust.geometry.kmeans.assignment import Assignment, forget_bounds, new_assignment, reassign
from gpclust.geometry.kmeans.tiles import TILE

MAX_ROUNDS = 100
# A point's coordinates are handled this many at a time, so there are zeros up to a multiple of it.
GROUP = 8
_USUAL_DIMS = 7  # the papers' number of trees
_STRIDES = np.arange(GROUP, dtype=np.int32) * TILE


class Lloyd(NamedTuple):
    """The space that `converge` works in. It can be used again."""

    labels: np.ndarray  # (tiles * TILE,) int32
    sizes: np.ndarray  # (K,)
    sums: np.ndarray  # (K, depth) float64, flat.
    n_rows: int
    movers: np.ndarray  # int32: the points that change cluster in a round.
    assignment: Assignment


def new_lloyd(n_rows: int, max_depth: int, max_clusters: int) -> Lloyd:
    n_tiles = -(-n_rows // TILE)
    return Lloyd(
        aligned_empty((n_tiles * TILE,), np.int32),
        np.empty(max_clusters, np.int64),
        aligned_empty((max_clusters * max_depth,), np.float64),
        n_rows,
        np.empty(n_tiles * TILE + SPOILED, np.int32),
        new_assignment(n_tiles, max_clusters),
    )


@kernel
def converge(
    state: Lloyd, points: np.ndarray, centres: np.ndarray, n_dims: int, tolerance: float
) -> int:
    """Move `centres` until none moves further than `tolerance`, and return the rounds taken.

    `points` is (tiles, depth, TILE) and `centres` (K, depth), both float32. The labels and sizes
    in `state` are those of the final centres. A centre that has no points stays where it is.
    """
    # With sizes that are constants, LLVM unrolls the short loops of the commonest case.
    if n_dims == _USUAL_DIMS and points.shape[1] == centres.shape[1] == GROUP:
        return _converge(state, points, centres, _USUAL_DIMS, tolerance)
    return _converge(state, points, centres, n_dims, tolerance)


@helper
def _converge(
    state: Lloyd, points: np.ndarray, centres: np.ndarray, n_dims: int, tolerance: float
) -> int:
    forget_bounds(state.assignment, len(centres))
    shift = np.inf
    for rounds in range(MAX_ROUNDS + 1):
        n_revisited = reassign(state.assignment, points, centres, n_dims, rounds == 0)
        if rounds == 0:
            n_movers = state.n_rows
            _enter_all(state, points, len(centres))
        else:
            n_movers = _find_movers(state, n_revisited)
            for place in range(n_movers):
                _transfer(state, points, np.int64(state.movers[place]))
        if n_movers == 0 or shift <= tolerance or rounds == MAX_ROUNDS:
            break
        shift = _move_centres(state, centres)
    return rounds


@helper
def coordinates(points: np.ndarray, row: int, dim: int) -> Lanes:
    """GROUP coordinates of one point, from `dim` on."""
    start = (row & -TILE) * points.shape[1] + dim * TILE + (row & (TILE - 1))
    return gather(points, start, load(_STRIDES, 0, GROUP))


@helper
def _enter_all(state: Lloyd, points: np.ndarray, n_clusters: int) -> None:
    """Give each point its nearest centre. A sum stays in a register while the label repeats."""
    depth, labels = points.shape[1], state.labels
    for first in range(0, len(labels), TILE):
        store(labels, first, load(state.assignment.nearest, first, TILE))
    for dim in range(0, depth, GROUP):
        for label in range(n_clusters):
            state.sizes[label] = 0
            store(state.sums, label * depth + dim, splat(0.0, GROUP))
        row = 0
        while row < state.n_rows:
            label, first = labels[np.uint64(row)], row
            total = load(state.sums, label * depth + dim, GROUP)
            while row < state.n_rows and labels[np.uint64(row)] == label:
                total = total + convert(coordinates(points, row, dim), np.float64)
                row = opaque(row + 1)
            store(state.sums, label * depth + dim, total)
            state.sizes[np.uint64(label)] += row - first


@helper
def _find_movers(state: Lloyd, n_revisited: int) -> int:
    """List the points whose nearest centre is not their label, and return how many."""
    tiles, n_changed, count = state.assignment.revisited, 0, 0
    for place in range(n_revisited):
        tiles[np.uint64(n_changed)] = tile = tiles[place]
        n_changed += _moving(state, tile) != 0
    for place in range(n_changed):
        lanes = _moving(state, tiles[place])
        for part in range(0, TILE, LANES):
            first = tiles[place] * TILE + part
            count = append_lanes(state.movers, count, lanes >> np.uint64(part), first)
    while count and state.movers[count - 1] >= state.n_rows:
        count -= 1
    return count


@helper
def _moving(state: Lloyd, tile: int) -> np.uint64:
    nearest = load(state.assignment.nearest, tile * TILE, TILE)
    return lane_bits(nearest != load(state.labels, tile * TILE, TILE))


@helper
def _transfer(state: Lloyd, points: np.ndarray, row: int) -> None:
    depth, sums, dim = points.shape[1], state.sums, 0
    old, new = state.labels[np.uint64(row)], state.assignment.nearest[np.uint64(row)]
    state.labels[np.uint64(row)] = new
    state.sizes[np.uint64(old)] -= 1
    state.sizes[np.uint64(new)] += 1
    while dim < depth:
        point = convert(coordinates(points, row, dim), np.float64)
        store(sums, old * depth + dim, load(sums, old * depth + dim, GROUP) - point)
        store(sums, new * depth + dim, load(sums, new * depth + dim, GROUP) + point)
        dim = opaque(dim + GROUP)


@helper
def _move_centres(state: Lloyd, centres: np.ndarray) -> np.float32:
    """Put each centre at its points' mean, note its shift, and return the longest."""
    depth, longest = centres.shape[1], np.float32(0)
    for label in range(len(centres)):
        squares = splat(np.float32(0), GROUP)
        if state.sizes[label]:
            for place in range(label * depth, (label + 1) * depth, GROUP):
                centre = convert(load(state.sums, place, GROUP) / state.sizes[label], np.float32)
                gap = centre - load(centres, place, GROUP)
                squares = fma(gap, gap, squares)
                store(centres, place, centre)
        state.assignment.shifts[label] = np.sqrt(lane_sum(squares))
        longest = max(longest, state.assignment.shifts[label])
    return longest
