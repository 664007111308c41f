"""Connectedness in memory that grows in proportion to the rows, for when they are many.

The rows, which are in order along the spanning tree, are cut into at most MOST_BLOCKS blocks, and a
table holds each row's summed closeness to each block. Most blocks lie mostly in one cluster, their
*host*. A cluster is then the blocks b that it hosts, plus *exceptions* e: +1 for a member outside
them, and -1 for a stranger inside. With W the closeness of all pairs, its ordered pairs sum to
b'Wb + 2 e'Wb + e'We, and only the last term needs distances. Nothing is approximated.
"""

from typing import NamedTuple

import numpy as np

from gpclust.compilation.jit import helper, kernel
from gpclust.compilation.simd import Lanes, aligned_empty, load, splat, store, where
from gpclust.compilation.simd_math import convert, lane_sum, root
from gpclust.geometry.kmeans.tiles import TILE, NarrowRows, round_up, squares_to_both
from gpclust.methods.gpkmeans.clustering import Partitions

MOST_BLOCKS = 512
NEAREST = 0.1  # Closeness is 1 / distance, but nothing counts as nearer than this.
_PLACES = np.arange(TILE, dtype=np.int32)


class BlockTable(NamedTuple):
    rows: np.ndarray  # (n, width) float32, of which `n_dims` columns are in use.
    n_dims: int
    unit: np.float32
    block_rows: int
    from_rows: np.ndarray  # (n, blocks) float32, with blocks rounded up to a multiple of TILE.
    from_blocks: np.ndarray  # (blocks, blocks): the sums of its rows.


class _Scratch(NamedTuple):
    hosts: np.ndarray  # (blocks,) int32; -1 for none.
    ends: np.ndarray  # (K + 2,): cluster c has the exceptions ends[c]:ends[c + 1].
    exceptions: np.ndarray  # (n,) rows,
    signs: np.ndarray  # and (n + TILE,) float32.
    tile: np.ndarray  # (columns, TILE) float32
    sizes: np.ndarray  # (K,)
    sums: np.ndarray  # (K,): b'Wb / 2.


def block_table(data: NarrowRows) -> BlockTable:
    n_rows, unit = len(data.rows), np.float32(min(data.unit, 1e30))
    block_rows = round_up(-(-n_rows // MOST_BLOCKS), 2)  # Rows are measured two at a time.
    starts = np.arange(0, n_rows, block_rows)
    from_rows = aligned_empty((n_rows, round_up(len(starts), TILE)), np.float32)
    from_rows[:] = 0
    from_blocks = aligned_empty((len(starts), from_rows.shape[1]), np.float32)
    table = BlockTable(data.rows, data.tiles.shape[1], unit, block_rows, from_rows, from_blocks)
    _fill(table, data.tiles)
    from_blocks[:] = [block.sum(axis=0, dtype=float) for block in np.split(from_rows, starts[1:])]
    return table


def connectedness_by_blocks(table: BlockTable, partitions: Partitions) -> np.ndarray:
    n_rows, means = len(table.rows), np.zeros(len(partitions.labels))
    for individual in np.flatnonzero(partitions.n_clusters):
        n_clusters = partitions.n_clusters[individual]
        scratch = _Scratch(
            np.full(table.from_rows.shape[1], -1, np.int32),
            np.zeros(n_clusters + 2, np.int64),
            np.empty(n_rows, np.int64),
            np.zeros(n_rows + TILE, np.float32),
            aligned_empty((table.n_dims, TILE), np.float32),
            np.zeros(n_clusters, np.int64),
            np.zeros(n_clusters),
        )
        means[individual] = _connectedness(table, partitions.labels[individual, :n_rows], scratch)
    return means


@helper
def _closeness_to_both(
    tiles: np.ndarray, start: int, table: BlockTable, rows: tuple[int, int]
) -> tuple[Lanes, Lanes]:
    """The closeness of a tile's points to each of two rows."""
    squares = squares_to_both(tiles, start, table.rows[rows[0]], table.rows[rows[1]], table.n_dims)
    first, second = root(squares[0]) * table.unit, root(squares[1]) * table.unit
    return 1 / where(first > NEAREST, first, NEAREST), 1 / where(second > NEAREST, second, NEAREST)


@kernel
def _fill(table: BlockTable, tiles: np.ndarray) -> None:
    """Write `table.from_rows`. A row has no closeness to itself."""
    n_rows, found = len(table.rows), np.empty(TILE)
    for first in range(0, n_rows, TILE):
        ours = load(_PLACES, 0, TILE) + first
        for start in range(0, n_rows, table.block_rows):
            sums = splat(0.0, TILE)
            for row in range(start, min(start + table.block_rows, n_rows), 2):
                other = min(row + 1, n_rows - 1)
                both = _closeness_to_both(tiles, first * table.n_dims, table, (row, other))
                pair = where(ours != row, both[0], 0)
                if other != row:
                    pair = pair + where(ours != other, both[1], 0)
                sums = sums + convert(pair, np.float64)
            store(found, 0, sums)
            for lane in range(min(TILE, n_rows - first)):
                table.from_rows[first + lane, start // table.block_rows] = found[lane]


@kernel
def _connectedness(table: BlockTable, labels: np.ndarray, scratch: _Scratch) -> float:
    hosts, sums = scratch.hosts, scratch.sums
    for block in range(len(table.from_blocks)):
        hosts[block] = _majority(labels[block * table.block_rows : (block + 1) * table.block_rows])
    _list_exceptions(labels, table.block_rows, scratch)
    for block, host in enumerate(hosts):
        if host >= 0:
            sums[host] += _to_hosted(table.from_blocks, block, hosts, host) / 2
    mean = 0.0
    for label in range(len(sums)):
        start, end = scratch.ends[label], scratch.ends[label + 1]
        total = sums[label] + _among_exceptions(table, scratch, start, end)
        for place in range(start, end):
            to_blocks = _to_hosted(table.from_rows, scratch.exceptions[place], hosts, label)
            total += scratch.signs[place] * to_blocks
        mean += total / scratch.sizes[label] / len(sums)
    return mean


@helper
def _majority(labels: np.ndarray) -> int:
    """The label of more than half, or -1, by Boyer and Moore's vote."""
    leader = lead = 0
    for label in labels:
        leader = label if lead == 0 else leader
        lead += 1 if label == leader else -1
    votes = 0
    for label in labels:
        votes += label == leader
    return leader if 2 * votes > len(labels) else -1


@helper
def _list_exceptions(labels: np.ndarray, block_rows: int, scratch: _Scratch) -> None:
    """A counting sort by cluster: the first pass counts, and the second places."""
    ends = scratch.ends
    for is_placing in (False, True):
        for row in range(len(labels)):
            own, host = labels[row], scratch.hosts[np.uint32(row) // np.uint32(block_rows)]
            scratch.sizes[own] += is_placing
            for turn in range(0 if own == host else 1 if host < 0 else 2):
                label = host if turn else own
                if is_placing:
                    scratch.exceptions[ends[label + 1]] = row
                    scratch.signs[ends[label + 1]] = -1 if turn else 1
                ends[label + 2 - is_placing] += 1
        for place in range(1, 0 if is_placing else len(ends)):
            ends[place] += ends[place - 1]


@helper
def _to_hosted(table: np.ndarray, row: int, hosts: np.ndarray, label: int) -> float:
    """The sum of a row of the table over the blocks that a cluster hosts."""
    sums = splat(np.float32(0), TILE)
    for block in range(0, len(hosts), TILE):
        values = load(table, row * len(hosts) + block, TILE)
        sums = sums + where(load(hosts, block, TILE) == label, values, 0)
    return np.float64(lane_sum(sums))


@helper
def _among_exceptions(table: BlockTable, scratch: _Scratch, start: int, end: int) -> float:
    """The signed closeness of all pairs among one cluster's exceptions."""
    rows, members, signs, total = table.rows, scratch.exceptions, scratch.signs, 0.0
    for first in range(start, end, TILE):
        for lane in range(TILE):
            row = rows[members[min(first + lane, end - 1)]]
            for dim in range(table.n_dims):
                scratch.tile[dim, lane] = row[dim]
        places, sums = load(_PLACES, 0, TILE) + first, splat(0.0, TILE)
        # The last exception has none after it, so it is only ever the second of two.
        for place in range(start, min(first + TILE, end) - 1, 2):
            both = _closeness_to_both(scratch.tile, 0, table, (members[place], members[place + 1]))
            pair = where(places > place, both[0], 0) * signs[place]
            pair = pair + where(places > place + 1, both[1], 0) * signs[place + 1]
            sums = sums + convert(pair, np.float64)
        signed = sums * convert(load(signs, first, TILE), np.float64)
        total += lane_sum(where(places < end, signed, 0))
    return total
