"""Whole runs of k-means, cheap enough to make hundreds on a sample."""

import numpy as np

from gpclust.compilation.jit import helper, kernel
from gpclust.compilation.simd import aligned_empty, load, splat, store, where
from gpclust.compilation.simd_layout import GROUP
from gpclust.compilation.simd_math import fma, lane_sum
from gpclust.geometry.kmeans.lloyd import converge, new_lloyd
from gpclust.geometry.kmeans.tiles import TILE, in_tiles, round_up

# A run ends when no centre moves further than this share of the points' spread.
_SETTLED = 1e-3


def kmeans(
    points: np.ndarray, count: int, random: np.random.Generator, n_starts: int = 3
) -> np.ndarray:
    """The labels of the tightest of a few runs, each from its own k-means++ start.

    They are below `count`. Some go unused if there are fewer distinct points than that.
    """
    n_rows, n_dims = points.shape
    centred = points - points.mean(axis=0)
    rows = np.zeros((n_rows, round_up(n_dims, GROUP)), np.float32)
    rows[:, :n_dims] = centred / (np.abs(centred).max() or 1.0)
    tiles, state = in_tiles(rows, np.float32), new_lloyd(n_rows, rows.shape[1], count)
    tolerance = _SETTLED * float(np.sqrt(np.square(rows).sum() / n_rows))
    centres, runs = aligned_empty((count, rows.shape[1]), np.float32), []
    for _ in range(n_starts):
        _spread_centres(rows, tiles, random.random((count, 2 + int(np.log(count)))), centres)
        converge(state, rows, centres, n_dims, tolerance)
        labels = state.labels[:n_rows].astype(np.intp)
        runs.append((np.square(rows - centres[labels]).sum(dtype=np.float64), labels))
    return min(runs, key=lambda run: run[0])[1]


@kernel
def _spread_centres(
    rows: np.ndarray, tiles: np.ndarray, draws: np.ndarray, centres: np.ndarray
) -> None:
    """Greedy k-means++. Each centre has a few `draws` in [0, 1), and takes the best of them."""
    nearest, totals = np.empty(len(tiles) * TILE, np.float32), np.empty(len(rows))
    trial = np.empty(len(nearest), np.float32)
    for row in range(len(nearest)):
        nearest[row] = np.inf if row < len(rows) else 0  # The padding stays at 0.
    for label in range(len(centres)):
        chosen, least = int(draws[label, 0] * len(rows)), np.inf
        for draw in draws[label, : draws.shape[1] if label else 0]:
            row = _first_to_reach(totals, draw * totals[-1])
            cost = _with_centre(tiles, rows[row], nearest, trial)
            if cost < least:
                chosen, least = row, cost
        _with_centre(tiles, rows[chosen], nearest, nearest)
        for dim in range(rows.shape[1]):
            centres[label, dim] = rows[chosen, dim]
        total = 0.0
        for row in range(len(rows)):
            total += nearest[row]
            totals[row] = total


@helper
def _first_to_reach(totals: np.ndarray, value: float) -> int:
    """Like `np.searchsorted`, which takes half a second to compile."""
    low, high = 0, len(totals) - 1
    while low < high:
        middle = (low + high) // 2
        low, high = (middle + 1, high) if totals[middle] < value else (low, middle)
    return low


@helper
def _with_centre(
    tiles: np.ndarray, centre: np.ndarray, nearest: np.ndarray, out: np.ndarray
) -> float:
    """Write each point's least squared distance once there is this centre too; return the sum."""
    depth, totals = tiles.shape[1], splat(np.float32(0), TILE)
    for tile in range(len(tiles)):
        squares = splat(np.float32(0), TILE)
        for dim in range(depth):
            gap = load(tiles, (tile * depth + dim) * TILE, TILE) - centre[dim]
            squares = fma(gap, gap, squares)
        before = load(nearest, tile * TILE, TILE)
        least = where(squares < before, squares, before)
        store(out, tile * TILE, least)
        totals = totals + least
    return lane_sum(totals)
