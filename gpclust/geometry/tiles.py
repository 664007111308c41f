"""Exact nearest-row search over tiles of nearby rows.

Distances are summed differences in float64, in column order, as in SciPy's `cdist`. The usual
libraries expand the square instead, which misranks near-duplicates, and they break ties freely.
A tile's bounding box prunes like a k-d tree on narrow data, and costs little on wide data.
"""

from typing import NamedTuple

import numpy as np

from gpclust.compilation.jit import helper, kernel
from gpclust.compilation.simd import Lanes, lane_bits, load, pop_lane, splat, store, where
from gpclust.compilation.simd_math import fma
from gpclust.runtime.threads import Threads

TILE = 64
_NO_ROW = np.iinfo(np.int32).max
# Two squares a rounding apart can share a root, and it is roots that tie.
_ROOT_SLACK = 1 + 1e-15
_UNDERFLOW = 1e-290


class Neighbors(NamedTuple):
    """For each query, rows from the nearest on. Rows at equal distances rank by index."""

    indices: np.ndarray
    distances: np.ndarray


class Tiles(NamedTuple):
    """Rows in groups of TILE. The last is filled up with copies of the last row."""

    rows: np.ndarray  # (tiles, TILE) int32
    columns: np.ndarray  # (tiles, features, TILE)
    low: np.ndarray  # (tiles, features)
    high: np.ndarray  # (tiles, features)
    n_rows: int
    lengths: np.ndarray  # (tiles, TILE): squared, less more than rounding can add in `_may_reach`


def spatial_order(X: np.ndarray) -> np.ndarray:
    """The rows, halved again and again along the widest column, so that a tile's are close."""
    order = np.arange(len(X), dtype=np.int32)
    pending = [order]
    while pending:
        rows = pending.pop()
        if len(rows) > TILE:
            sample = X[rows[:: len(rows) // TILE]]
            half = -(-len(rows) // (2 * TILE)) * TILE
            rows[:] = rows[np.argpartition(X[rows, sample.var(axis=0).argmax()], half)]
            pending += [rows[:half], rows[half:]]
    return order


def make_tiles(X: np.ndarray, order: np.ndarray) -> Tiles:
    """The given rows of X, in the given order."""
    rows = np.pad(order.astype(np.int32), (0, -len(order) % TILE), "edge").reshape(-1, TILE)
    columns = np.empty((len(rows), X.shape[1], TILE))
    for tile, members in zip(columns, rows, strict=True):
        tile[:] = X[members].T
    slack = 4 * (X.shape[1] + 4) * np.finfo(float).eps
    lengths = np.einsum("ijk,ijk->ik", columns, columns) * (1 - slack) - _UNDERFLOW
    return Tiles(rows, columns, columns.min(axis=2), columns.max(axis=2), len(order), lengths)


def search_tiles(
    tiles: Tiles,
    groups: np.ndarray,
    queries: Tiles,
    query_groups: np.ndarray,
    k: int,
    threads: Threads,
) -> Neighbors:
    """Each query's k nearest rows outside its own group, in the order of `queries.rows`.

    The two `groups` hold an integer for each row of the array that the tiles were made from.
    """
    found = _nothing_found(queries, k)
    theirs = groups[tiles.rows].astype(np.int32)
    ours = query_groups[queries.rows].astype(np.int32)

    def work(start: int, stop: int) -> None:
        _fill(tiles, theirs, queries, ours, found, start, stop)

    threads.share(work, len(queries.rows), step=2)
    return Neighbors(found.indices[: queries.n_rows], found.distances[: queries.n_rows])


def share_measured(tiles: Tiles, queries: Tiles, k: int) -> float:
    """The share of all distances that a search for these queries measures, and cannot skip."""
    groups, query_groups = np.zeros_like(tiles.rows), np.ones_like(queries.rows)
    found, n_tiles = _nothing_found(queries, k), len(queries.rows)
    n_measured = _fill(tiles, groups, queries, query_groups, found, 0, n_tiles)
    return n_measured / (queries.n_rows * len(tiles.rows))


def _nothing_found(queries: Tiles, k: int) -> Neighbors:
    shape = queries.rows.size, k
    return Neighbors(np.full(shape, _NO_ROW, np.int32), np.full(shape, np.inf))


@kernel
def _fill(
    tiles: Tiles,
    groups: np.ndarray,
    queries: Tiles,
    query_groups: np.ndarray,
    found: Neighbors,
    start: int,
    stop: int,
) -> int:
    """Fill the rows of `found` that belong to the query tiles from `start` to `stop`.

    Return how many times a query was measured against a tile.
    """
    n_tiles, n_measured = len(tiles.rows), 0
    wants_one = found.indices.shape[1] == 1  # Then few tiles that are measured have a row to take.
    gaps = np.empty(n_tiles)
    reach = np.empty(TILE)  # The squared distance within which a row could still be taken.
    squares = np.empty(TILE)
    for batch in range(start, stop):
        closest = _box_gaps(tiles, queries.low[batch], queries.high[batch], gaps)
        for lane in range(TILE):
            reach[lane] = np.inf if batch * TILE + lane < queries.n_rows else -1.0
        # Outwards from the closest tile, so that the reach shrinks early.
        for turn in range(2 * n_tiles):
            tile = closest + ((turn + 1) // 2 if turn % 2 else -(turn // 2))
            if not 0 <= tile < n_tiles or not lane_bits(load(reach, 0, TILE) >= gaps[tile]):
                continue
            to_box = _squares_to_box(queries.columns[batch], tiles.low[tile], tiles.high[tile])
            lanes = lane_bits(to_box <= load(reach, 0, TILE))
            while lanes:
                lane, lanes = pop_lane(lanes)
                others = lane_bits(load(groups, tile * TILE, TILE) != query_groups[batch, lane])
                n_measured += others != 0
                if others and wants_one:
                    others &= _may_reach(tiles, tile, queries, batch, lane, reach[lane])
                if others:
                    _squares_to_rows(tiles.columns[tile], queries.columns[batch], lane, squares)
                    near = others & lane_bits(load(squares, 0, TILE) <= reach[lane])
                    if near:
                        reach[lane] = _take(tiles, tile, near, squares, found, batch * TILE + lane)
    return n_measured


@helper
def _box_gaps(tiles: Tiles, low: np.ndarray, high: np.ndarray, gaps: np.ndarray) -> int:
    """Write each tile's squared distance from a box; return the tile that is most like it."""
    closest, least = 0, np.inf
    for tile in range(len(gaps)):
        gap = offset = 0.0
        for f in range(len(low)):
            below, above = tiles.low[tile, f] - high[f], low[f] - tiles.high[tile, f]
            gap += max(below, above, 0.0) ** 2
            offset += (below - above) ** 2
        gaps[tile] = gap
        if offset < least:
            closest, least = tile, offset
    return closest


@helper
def _squares_to_box(columns: np.ndarray, low: np.ndarray, high: np.ndarray) -> Lanes:
    total = splat(0.0, TILE)
    for f in range(len(low)):
        value = load(columns, f * TILE, TILE)
        inside = where(value < low[f], low[f], where(value > high[f], high[f], value))
        total = total + (value - inside) * (value - inside)
    return total


@helper
def _may_reach(
    tiles: Tiles, tile: int, queries: Tiles, batch: int, lane: int, reach: float
) -> np.uint64:
    """The rows not ruled out by the expanded square, which takes a third of the operations."""
    least = load(tiles.lengths, tile * TILE, TILE) + queries.lengths[batch, lane]
    width = tiles.columns.shape[1]
    for f in range(width):
        values = load(tiles.columns, (tile * width + f) * TILE, TILE)
        least = fma(values, splat(-2 * queries.columns[batch, f, lane], TILE), least)
    return lane_bits(least <= reach)


@helper
def _squares_to_rows(columns: np.ndarray, queries: np.ndarray, lane: int, out: np.ndarray) -> None:
    total = splat(0.0, TILE)
    for f in range(len(columns)):
        difference = load(columns, f * TILE, TILE) - queries[f, lane]
        total = total + difference * difference
    store(out, 0, total)


@helper
def _take(
    tiles: Tiles, tile: int, lanes: np.uint64, squares: np.ndarray, found: Neighbors, query: int
) -> float:
    """Insert some rows of a tile into a query's sorted neighbours; return its new reach."""
    indices, distances = found.indices[query], found.distances[query]
    while lanes:
        lane, lanes = pop_lane(lanes)
        if tile * TILE + lane >= tiles.n_rows:
            break
        row, distance = tiles.rows[tile, lane], np.sqrt(squares[lane])
        place = len(indices)
        while place > 0 and (
            distance < distances[place - 1]
            or (distance == distances[place - 1] and row < indices[place - 1])
        ):
            if place < len(indices):
                indices[place], distances[place] = indices[place - 1], distances[place - 1]
            place -= 1
        if place < len(indices):
            indices[place], distances[place] = row, distance
    return distances[-1] ** 2 * _ROOT_SLACK
