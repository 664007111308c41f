"""Lloyd's k-means in float32. A centre follows the few points that join or leave it."""

from typing import NamedTuple

import numpy as np

from gpclust.compilation.jit import helper, kernel
from gpclust.compilation.simd import LANES, aligned_empty, lane_bits, load, opaque, splat, store
from gpclust.compilation.simd_layout import GROUP, SPOILED, append_lanes
from gpclust.compilation.simd_math import convert, fma, lane_sum
from gpclust.geometry.kmeans.assignment import (
    Assignment,
    forget_margins,
    label_mask,
    new_assignment,
    reassign,
)
from gpclust.geometry.kmeans.tiles import TILE

MAX_ROUNDS = 100
_USUAL_DIMS = 7  # the papers' number of trees
_WIDEN = np.float32(1 + 4e-5)


class Lloyd(NamedTuple):
    """The space that `converge` works in. It can be used again."""

    labels: np.ndarray  # (tiles * TILE,) int32
    sizes: np.ndarray  # (K,)
    sums: np.ndarray  # (K, depth) float64, flat.
    movers: np.ndarray  # uint32: the points that change cluster in a round,
    changed: np.ndarray  # and the first rows of their tiles.
    assignment: Assignment


def new_lloyd(n_rows: int, max_depth: int, max_clusters: int) -> Lloyd:
    n_tiles = -(-n_rows // TILE)
    return Lloyd(
        aligned_empty((n_tiles * TILE,), np.int32),
        np.empty(max_clusters, np.int64),
        aligned_empty((max_clusters * max_depth,), np.float64),
        np.empty(n_tiles * TILE + SPOILED, np.uint32),
        np.empty(n_tiles, np.int64),
        new_assignment(n_tiles, max_depth, max_clusters),
    )


@kernel
def converge(
    state: Lloyd, points: np.ndarray, centres: np.ndarray, n_dims: int, tolerance: float
) -> int:
    """Move `centres` until none moves further than `tolerance`, and return the rounds taken.

    `points` is (n, depth) and `centres` (K, depth), both float32, with zeros from `n_dims` up to a
    multiple of GROUP. The labels and sizes in `state` are those of the final centres. A centre that
    has no points stays where it is.
    """
    # With sizes that are constants, LLVM unrolls the short loops of the commonest case.
    if n_dims <= _USUAL_DIMS and points.shape[1] == centres.shape[1] == GROUP:
        return _converge(state, points, centres, _USUAL_DIMS, tolerance)
    return _converge(state, points, centres, n_dims, tolerance)


@helper
def _converge(
    state: Lloyd, points: np.ndarray, centres: np.ndarray, n_dims: int, tolerance: float
) -> int:
    forget_margins(state.assignment, len(points))
    shift, wear, mask = np.inf, np.float32(0), label_mask(len(centres))
    for rounds in range(MAX_ROUNDS + 1):
        reassign(state.assignment, points, centres, n_dims, wear)
        if rounds == 0:
            n_movers = len(points)
            _enter_all(state, points, len(centres), mask)
        else:
            n_movers = _find_movers(state, mask)
            for place in range(n_movers):
                _transfer(state, points, state.movers[place], mask)
        if n_movers == 0 or shift <= tolerance or rounds == MAX_ROUNDS:
            break
        shift, runner_up = _move_centres(state, centres)
        wear = (wear + shift + runner_up) * _WIDEN
    return rounds


@helper
def _enter_all(state: Lloyd, points: np.ndarray, n_clusters: int, mask: int) -> None:
    """Give each point its nearest centre. A sum stays in a register while the label repeats."""
    (n_rows, depth), labels = points.shape, state.labels
    for first in range(0, n_rows, TILE):
        store(labels, first, load(state.assignment.limits, first, TILE) & mask)
    for dim in range(0, depth, GROUP):
        for label in range(n_clusters):
            state.sizes[label] = 0
            store(state.sums, label * depth + dim, splat(0.0, GROUP))
        row = 0
        while row < n_rows:
            label, first = labels[np.uint64(row)], row
            total = load(state.sums, label * depth + dim, GROUP)
            while row < n_rows and labels[np.uint64(row)] == label:
                total = total + convert(load(points, row * depth + dim, GROUP), np.float64)
                row = opaque(row + 1)
            store(state.sums, label * depth + dim, total)
            state.sizes[np.uint64(label)] += row - first


@helper
def _find_movers(state: Lloyd, mask: int) -> int:
    """List the points whose nearest centre is not their label, and return how many."""
    n_changed = count = 0
    for first in range(0, len(state.labels), TILE):
        state.changed[np.uint64(n_changed)] = first
        n_changed += _moving(state, first, mask) != 0
    for first in state.changed[:n_changed]:
        lanes = _moving(state, first, mask)
        for part in range(0, TILE, LANES):
            count = append_lanes(state.movers, count, lanes >> np.uint64(part), first + part)
    return count


@helper
def _moving(state: Lloyd, first: int, mask: int) -> np.uint64:
    nearest = load(state.assignment.limits, first, TILE) & mask
    return lane_bits(nearest != load(state.labels, first, TILE))


@helper
def _transfer(state: Lloyd, points: np.ndarray, row: int, mask: int) -> None:
    depth, sums = points.shape[1], state.sums
    old, new = state.labels[row], state.assignment.limits[row] & mask
    state.labels[row] = new
    state.sizes[np.uint64(old)] -= 1
    state.sizes[np.uint64(new)] += 1
    for dim in range(0, depth, GROUP):
        point = convert(load(points, row * depth + dim, GROUP), np.float64)
        store(sums, old * depth + dim, load(sums, old * depth + dim, GROUP) - point)
        store(sums, new * depth + dim, load(sums, new * depth + dim, GROUP) + point)


@helper
def _move_centres(state: Lloyd, centres: np.ndarray) -> tuple[np.float32, np.float32]:
    """Put each centre at its points' mean, and return the two longest shifts."""
    depth, longest, runner_up = centres.shape[1], np.float32(0), np.float32(0)
    for label in range(len(centres)):
        squares = splat(np.float32(0), GROUP)
        if state.sizes[label]:
            for place in range(label * depth, (label + 1) * depth, GROUP):
                centre = convert(load(state.sums, place, GROUP) / state.sizes[label], np.float32)
                gap = centre - load(centres, place, GROUP)
                squares = fma(gap, gap, squares)
                store(centres, place, centre)
        shift = lane_sum(squares)
        longest, runner_up = max(longest, shift), max(runner_up, min(longest, shift))
    return np.sqrt(longest), np.sqrt(runner_up)
