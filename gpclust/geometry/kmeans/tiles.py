"""Squared distances from a tile of points, laid out so that each coordinate is a vector."""

from typing import Any, NamedTuple

import numpy as np

from gpclust.compilation.jit import helper
from gpclust.compilation.numba_internals import target_features
from gpclust.compilation.simd import LANES, Lanes, aligned_empty, load, splat
from gpclust.compilation.simd_math import fma

TILE = 64
# The hottest loop takes a tile in parts, whose sums fit the registers. No result depends on it.
PART = 64 if "+avx512f" in target_features() else 32


class NarrowRows(NamedTuple):
    """The data in float32, shifted and scaled so that it suits that type."""

    rows: np.ndarray  # (n, width): the columns, then zeros up to a multiple of LANES.
    tiles: np.ndarray  # (tiles, columns, TILE)
    unit: float  # What a distance of 1 between these stands for.


def narrow_rows(X: np.ndarray) -> NarrowRows:
    centred = X - np.median(X, axis=0)
    unit = float(np.abs(centred).max(initial=0.0)) or 1.0
    centred /= unit
    rows = aligned_empty((len(X), round_up(X.shape[1], LANES)), np.float32)
    rows[:, : X.shape[1]], rows[:, X.shape[1] :] = centred, 0
    return NarrowRows(rows, in_tiles(centred, np.float32), unit)


def in_tiles(rows: np.ndarray, dtype: type) -> np.ndarray:
    """`rows` as (tiles, columns, TILE), filled up with copies of the last."""
    padded = rows[np.minimum(np.arange(round_up(len(rows), TILE)), len(rows) - 1)]
    tiles = aligned_empty((len(padded) // TILE, rows.shape[1], TILE), dtype)
    tiles[:] = padded.reshape(len(tiles), TILE, rows.shape[1]).swapaxes(1, 2)
    return tiles


def round_up(count: int, step: int) -> int:
    return count + -count % step


@helper
def part_to(tiles: np.ndarray, start: int, point: np.ndarray, n_dims: int) -> Lanes:
    """The squared distances to `point` of PART points of a float32 tile, from `start` on."""
    squares = splat(np.float32(0), PART)
    for dim in range(n_dims):
        gap = load(tiles, start + dim * TILE, PART) - point[dim]
        squares = fma(gap, gap, squares)
    return squares


def _to_both(lanes: int) -> Any:
    """Like `part_to`, for that many lanes and two points, at the price of loading them once."""

    @helper
    def to_both(
        tiles: np.ndarray, start: int, first: np.ndarray, second: np.ndarray, n_dims: int
    ) -> tuple[Lanes, Lanes]:
        to_first = to_second = splat(np.float32(0), lanes)
        for dim in range(n_dims):
            values = load(tiles, start + dim * TILE, lanes)
            from_first, from_second = values - first[dim], values - second[dim]
            to_first = fma(from_first, from_first, to_first)
            to_second = fma(from_second, from_second, to_second)
        return to_first, to_second

    return to_both


part_to_both, squares_to_both = _to_both(PART), _to_both(TILE)
