"""Squared distances from a tile of points, laid out so that each coordinate is a vector."""

from typing import NamedTuple

import numpy as np

from gpclust.compilation.jit import helper
from gpclust.compilation.simd import LANES, Lanes, aligned_empty, load, splat
from gpclust.compilation.simd_math import fma

TILE = 64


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
def squares_to_both(
    tiles: np.ndarray, start: int, first: np.ndarray, second: np.ndarray, n_dims: int
) -> tuple[Lanes, Lanes]:
    """The squared distances to two points from those of the float32 tile at `start`."""
    to_first = to_second = splat(np.float32(0), TILE)
    for dim in range(n_dims):
        values = load(tiles, start + dim * TILE, TILE)
        from_first, from_second = values - first[dim], values - second[dim]
        to_first = fma(from_first, from_first, to_first)
        to_second = fma(from_second, from_second, to_second)
    return to_first, to_second
