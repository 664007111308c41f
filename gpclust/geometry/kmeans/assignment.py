"""Each point's nearest centre, found again after the centres have moved.

This is Elkan's idea for a tile of nearby points at a time. A centre's *margin* is a lower bound,
over the tile's points, on how much further it is than the point's own centre. Moves wear margins
down, and only the *rivals*, whose margin is used up, are measured. Owners have no margin. Bounds
are widened past any rounding, so the result is that of measuring everything.
"""

from typing import NamedTuple

import numpy as np

from gpclust.compilation.jit import helper
from gpclust.compilation.simd import (
    LANES,
    Lanes,
    aligned_empty,
    lane_bits,
    load,
    opaque,
    splat,
    store,
    where,
)
from gpclust.compilation.simd_math import SPOILED, append_lanes, lane_max, root
from gpclust.geometry.kmeans.tiles import PART, TILE, part_to, part_to_both, round_up

_WIDEN, _NARROW = np.float32(1 + 4e-5), np.float32(1 - 4e-5)
_NONE, _PLACES = np.uint64(0), np.arange(LANES, dtype=np.int32)


class Assignment(NamedTuple):
    nearest: np.ndarray  # (tiles * TILE,) int32: the result.
    shifts: np.ndarray  # (K,) float32: the caller writes how far each centre has moved.
    margins: np.ndarray  # (tiles, K) float32, flat, with K rounded up to a multiple of LANES.
    radii: np.ndarray  # (tiles,) float32: the largest squared distance to an own centre.
    revisited: np.ndarray  # (tiles,): the tiles that were measured.
    rivals: np.ndarray  # int32: those of the tile at hand,
    squares: np.ndarray  # (K, TILE) float32, their squared distances,
    least: np.ndarray  # and (TILE,) float32, the least of those.


def new_assignment(n_tiles: int, max_clusters: int) -> Assignment:
    stride = round_up(max_clusters, LANES)
    return Assignment(
        aligned_empty((n_tiles * TILE,), np.int32),
        aligned_empty((stride,), np.float32),
        aligned_empty((n_tiles * stride,), np.float32),
        np.empty(n_tiles, np.float32),
        np.empty(n_tiles, np.int64),
        np.empty(stride + SPOILED, np.int32),
        aligned_empty((max_clusters, TILE), np.float32),
        aligned_empty((TILE,), np.float32),
    )


@helper
def forget_bounds(state: Assignment, n_clusters: int) -> None:
    """Make every centre a rival in every tile."""
    stride = (n_clusters + LANES - 1) & -LANES
    for label in range(0, stride, LANES):
        zeros = splat(np.float32(0), LANES)
        store(state.shifts, label, zeros)
        margins = where(load(_PLACES, 0, LANES) < n_clusters - label, zeros, np.inf)
        for tile in range(len(state.radii)):
            store(state.margins, tile * stride + label, margins)


@helper
def reassign(
    state: Assignment, points: np.ndarray, centres: np.ndarray, n_dims: int, is_first: bool
) -> int:
    """Update `nearest`, where a tie goes to the first centre. Return the tiles `revisited`.

    `points` is (tiles, depth, TILE) and `centres` (K, depth), of which `n_dims` are in use.
    """
    stride = (len(centres) + LANES - 1) & -LANES
    if stride == LANES:  # As a constant, it takes the loops out of each step.
        return _reassign(state, points, centres, n_dims, is_first, LANES)
    return _reassign(state, points, centres, n_dims, is_first, stride)


@helper
def _reassign(
    state: Assignment,
    points: np.ndarray,
    centres: np.ndarray,
    n_dims: int,
    is_first: bool,
    stride: int,
) -> int:
    count = 0
    # Three loops, because the steps of one tile wait for each other and those of many need not.
    for tile in range(len(points)):
        state.revisited[np.uint64(count)] = tile
        count += _wear_down(state, tile * stride, stride) | is_first
    for tile in state.revisited[:count]:
        _measure(state, points, centres, n_dims, tile, tile * stride)
    for tile in state.revisited[:count]:
        _gaps_to_margins(state.margins, tile * stride, stride, state.radii[np.uint64(tile)])
    return count


@helper
def _wear_down(state: Assignment, start: int, stride: int) -> bool:
    """Take the shifts off a tile's margins; return whether one of its points could change."""
    furthest = splat(np.float32(0), LANES)
    for label in range(0, stride, LANES):
        shifts = load(state.shifts, label, LANES)
        may_own = load(state.margins, start + label, LANES) <= 0
        furthest = where(may_own & (shifts > furthest), shifts, furthest)
    drift = lane_max(furthest)
    moved = seen = several = _NONE
    for label in range(0, stride, LANES):
        shifts = load(state.shifts, label, LANES)
        margins = load(state.margins, start + label, LANES) - (shifts + drift) * _WIDEN
        store(state.margins, start + label, margins)
        rivals = lane_bits(margins <= 0)
        moved |= rivals & lane_bits(shifts > 0)
        several |= rivals if seen else rivals & (rivals - np.uint64(1))
        seen |= rivals
    return (moved != 0) & (several != 0)


@helper
def _measure(
    state: Assignment, points: np.ndarray, centres: np.ndarray, n_dims: int, tile: int, start: int
) -> None:
    """Assign a tile's points. A rival's margin becomes minus its least gap in squared distance."""
    count = label = 0
    while label < len(centres):
        rivals = lane_bits(load(state.margins, start + label, LANES) <= 0)
        count, label = append_lanes(state.rivals, count, rivals, label), opaque(label + LANES)
    furthest = splat(np.float32(0), PART)
    for part in range(0, TILE, PART):
        least = _measure_part(state, points, centres, n_dims, tile, part, count)
        furthest = where(least > furthest, least, furthest)
    state.radii[np.uint64(tile)] = lane_max(furthest)
    turn = 0
    while turn < count:
        gaps = load(state.least, 0, TILE) - load(state.squares, turn * TILE, TILE)
        state.margins[np.uint64(start + state.rivals[turn])] = lane_max(gaps)
        turn = opaque(turn + 1)


@helper
def _measure_part(
    state: Assignment,
    points: np.ndarray,
    centres: np.ndarray,
    n_dims: int,
    tile: int,
    part: int,
    n_rivals: int,
) -> Lanes:
    """Write `squares`, `least` and `nearest` for PART points from `part` on; return `least`."""
    first = tile * points.shape[1] * TILE + part
    least, nearest, turn = splat(np.float32(np.inf), PART), splat(np.int32(0), PART), 0
    while turn + 1 < n_rivals:
        one, other = state.rivals[np.uint64(turn)], state.rivals[np.uint64(turn + 1)]
        both = part_to_both(
            points, first, centres[np.uint32(one)], centres[np.uint32(other)], n_dims
        )
        store(state.squares, turn * TILE + part, both[0])
        store(state.squares, (turn + 1) * TILE + part, both[1])
        least, nearest = _nearer(both[1], other, *_nearer(both[0], one, least, nearest))
        turn = opaque(turn + 2)
    if turn < n_rivals:
        one = state.rivals[np.uint64(turn)]
        squares = part_to(points, first, centres[np.uint32(one)], n_dims)
        store(state.squares, turn * TILE + part, squares)
        least, nearest = _nearer(squares, one, least, nearest)
    store(state.least, part, least)
    store(state.nearest, tile * TILE + part, nearest)
    return least


@helper
def _nearer(squares: Lanes, label: int, least: Lanes, nearest: Lanes) -> tuple[Lanes, Lanes]:
    return where(squares < least, squares, least), where(squares < least, label, nearest)


@helper
def _gaps_to_margins(margins: np.ndarray, start: int, stride: int, radius_squared: float) -> None:
    """A gap in squared distance is worth least at the point furthest from its own centre."""
    radius = np.sqrt(radius_squared) * _WIDEN
    for place in range(start, start + stride, LANES):
        found = load(margins, place, LANES)
        bound = root(radius_squared - found) * _NARROW - radius
        store(margins, place, where(found <= 0, bound, found))
