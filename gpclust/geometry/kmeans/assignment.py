"""Each point's nearest centre, found again after the centres have moved.

This is Hamerly's idea. A point's *margin* is a lower bound on how much further any other centre is
than its own. Moves wear margins down, and only the points whose margin is used up are measured.
They are ranked by dot products, at half the work of distances. Bounds are widened past any
rounding, and a near tie is settled by distances, so the result is that of measuring everything.

A point's *limit* is the total wear at which its margin is used up. It is a float32, kept
as an int32 whose lowest bits are replaced by the point's nearest centre: one value carries both.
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
from gpclust.compilation.simd_layout import (
    GROUP,
    HAS_AVX512,
    append_lanes,
    deal_to_lanes,
    transposed,
)
from gpclust.compilation.simd_math import fma, lane_sum, ordered, reinterpret, rough_inverse_root
from gpclust.geometry.kmeans.tiles import TILE

# Points are measured so many at a time that their sums fit the registers. No result depends on it.
_PART = 64 if HAS_AVX512 else 16
_ROUNDING, _UNDERFLOW = 2.0**-24, np.float32(1e-30)
_NEVER = np.float32(np.inf).view(np.int32)


class Assignment(NamedTuple):
    limits: np.ndarray  # (tiles * TILE,) int32
    worn: np.ndarray  # (tiles,) uint64: a bit for each point to be measured,
    rows: np.ndarray  # uint32: a list of those,
    renewed: np.ndarray  # and int32: their new limits.
    columns: np.ndarray  # (depth, TILE) float32: the points at hand.
    offsets: np.ndarray  # (K + 1,) float32: minus half of each centre's squared length.
    numbers: np.ndarray  # 0 to K. To fill a vector from memory takes no arithmetic unit.


def new_assignment(n_tiles: int, max_depth: int, max_clusters: int) -> Assignment:
    return Assignment(
        aligned_empty((n_tiles * TILE,), np.int32),
        np.empty(n_tiles, np.uint64),
        aligned_empty((n_tiles + 1, TILE), np.uint32).ravel(),
        aligned_empty((n_tiles + 1, TILE), np.int32).ravel(),
        aligned_empty((max_depth, TILE), np.float32),
        np.empty(max_clusters + 1, np.float32),
        np.arange(max_clusters + 1, dtype=np.int32),
    )


@helper
def forget_margins(state: Assignment, n_rows: int) -> None:
    for row in range(len(state.limits)):
        state.limits[row] = 0 if row < n_rows else _NEVER


@helper
def label_mask(n_clusters: int) -> int:
    """The bits of a limit that hold its centre."""
    mask = 1
    while mask < n_clusters - 1:
        mask = 2 * mask + 1
    return mask


@helper
def reassign(
    state: Assignment, points: np.ndarray, centres: np.ndarray, n_dims: int, wear: float
) -> None:
    """Renew the limits that `wear` has reached. A tie goes to the first centre."""
    count, mask = 0, label_mask(len(centres))
    for tile in range(len(state.worn)):
        worn = np.uint64(0)
        for part in range(0, TILE, LANES):
            limits = reinterpret(load(state.limits, tile * TILE + part, LANES), np.float32)
            count = append_lanes(state.rows, count, lane_bits(limits <= wear), tile * TILE + part)
            worn |= lane_bits(limits <= wear) << np.uint64(part)
        state.worn[tile] = worn
    store(state.rows, count, splat(np.uint32(0), _PART))
    _set_offsets(state.offsets, centres)
    for first in range(0, count, _PART):
        for part in range(0, _PART, LANES):
            _load_columns(state, points, first + part, part)
        store(state.renewed, first, _new_limits(state, centres, n_dims, mask, wear))
    count = 0
    for tile in range(len(state.worn)):
        count = deal_to_lanes(state.renewed, count, state.worn[tile], state.limits, tile * TILE)


@helper
def _set_offsets(offsets: np.ndarray, centres: np.ndarray) -> None:
    depth = centres.shape[1]
    for label in range(len(centres)):
        squares = splat(np.float32(0), GROUP)
        for dim in range(0, depth, GROUP):
            centre = load(centres, label * depth + dim, GROUP)
            squares = fma(centre, centre, squares)
        offsets[label] = -lane_sum(squares) / 2
    offsets[len(centres)] = -1e37  # Centres go in pairs, and this one never wins.


@helper
def _load_columns(state: Assignment, points: np.ndarray, first: int, start: int) -> None:
    """Write LANES points of `rows[first:]` to `columns[:, start:]`."""
    depth = points.shape[1]

    def row(place: int, dim: int) -> Lanes:
        return load(points, state.rows[np.uint64(first + place)] * depth + dim, GROUP)

    def four(at: int, dim: int) -> tuple[Lanes, ...]:
        return row(at, dim), row(at + 1, dim), row(at + 2, dim), row(at + 3, dim)

    for dim in range(0, depth, GROUP):
        columns = transposed(four(0, dim) + four(4, dim) + four(8, dim) + four(12, dim))
        for place in range(GROUP):
            store(state.columns, (dim + place) * TILE + start, columns[place])


@helper
def _new_limits(
    state: Assignment, centres: np.ndarray, n_dims: int, mask: int, wear: float
) -> Lanes:
    """Those of the points in `columns`. Centre c has the *score* x·c - c·c / 2 with point x."""
    length = splat(np.float32(0), _PART)
    for dim in range(n_dims):
        column = load(state.columns, dim * TILE, _PART)
        length = fma(column, column, length)
    best = second = splat(np.float32(-np.inf), _PART)
    label = 0
    while label < len(centres):
        one, other = np.uint64(label), np.uint64(label + 1)
        ours, theirs = splat(state.offsets[one], _PART), splat(state.offsets[other], _PART)
        pair = centres[one], centres[min(other, np.uint64(len(centres) - 1))]
        for dim in range(n_dims):
            column = load(state.columns, dim * TILE, _PART)
            ours, theirs = fma(column, pair[0][dim], ours), fma(column, pair[1][dim], theirs)
        ours = _marked(ours, mask, state.numbers[one])
        higher, lower = ordered(ours, _marked(theirs, mask, state.numbers[other]))
        best, beaten = ordered(best, higher)
        second = ordered(ordered(second, lower)[0], beaten)[0]
        label = opaque(label + 2)
    # For the two least distances a and b, the lead in score is (b² - a²) / 2, and the margin is
    # at least that over the root of their mean square. `error` is of the sums and the marks.
    mean_square = length - best - second
    error = np.float32((16 * (n_dims + 4) + 8 * mask) * _ROUNDING)
    slack = fma(length + mean_square, error, _UNDERFLOW)
    lead, nearest = best - second - slack, reinterpret(best, np.int32) & mask
    if lane_bits(lead <= 0):
        nearest = _nearest_by_distances(state.columns, centres, n_dims)
    scale = rough_inverse_root(mean_square + slack) * np.float32(0.96 / (1 + error))
    return reinterpret(_marked(fma(lead, scale, wear * (1 - error)), mask, nearest), np.int32)


@helper
def _marked(values: Lanes, mask: int, label: int | Lanes) -> Lanes:
    return reinterpret(reinterpret(values, np.int32) & ~mask | label, np.float32)


@helper
def _nearest_by_distances(columns: np.ndarray, centres: np.ndarray, n_dims: int) -> Lanes:
    least, nearest = splat(np.float32(np.inf), _PART), splat(np.int32(0), _PART)
    for label in range(len(centres)):
        squares = splat(np.float32(0), _PART)
        for dim in range(n_dims):
            gap = load(columns, dim * TILE, _PART) - centres[label, dim]
            squares = fma(gap, gap, squares)
        nearest = where(squares < least, label, nearest)
        least = where(squares < least, squares, least)
    return nearest
