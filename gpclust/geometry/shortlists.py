"""Nearest rows of wide data, from a float32 matrix product.

The product gives a lower bound on every squared distance, whatever order BLAS adds in. Each query
keeps a shortlist of the rows with the least bounds, and only those are measured exactly. Its result
is *proven* if its k-th neighbour is nearer than any row off the shortlist can be.
"""

from functools import partial
from typing import NamedTuple

import numpy as np

from gpclust.compilation.jit import helper, kernel
from gpclust.compilation.simd import LANES, gather, lane_bits, load, pop_lane, splat, store
from gpclust.compilation.simd_math import root
from gpclust.geometry.tiles import Neighbors
from gpclust.runtime.blas import one_blas_thread
from gpclust.runtime.threads import Threads

# Rows in a side of one product: enough for BLAS to reach its speed, and few enough for the cache.
_BLOCK = 768
# Distances are measured this many at a time. A shortlist has at least as many rows to spare.
_BATCH = 8
# More than underflow can take from a squared distance, in float32 and in float64.
_UNDERFLOW_32, _UNDERFLOW_64 = 1e-30, 1e-290


class RoundedRows(NamedTuple):
    """Rows in float32, as `(row - centre) / unit`."""

    values: np.ndarray
    halves: np.ndarray  # Half of each row's squared length, less all that rounding can add.
    centre: np.ndarray
    unit: float


class _Shortlists(NamedTuple):
    """For each query, a heap of rows with the largest bound first."""

    rows: np.ndarray  # (queries, length) int32
    bounds: np.ndarray  # (queries, length) float32: of half the squared distance
    limits: np.ndarray  # (queries,): `bounds[:, 0]`, side by side
    groups: np.ndarray  # (queries,) int32: no row of its own group enters a query's shortlist
    halves: np.ndarray  # (queries,), as in RoundedRows


def round_rows(X: np.ndarray, like: RoundedRows | None = None) -> RoundedRows:
    """X about its own middle, where float32 is finest, or about that of other rows."""
    if like is None:
        centre = np.median(X[:: max(len(X) // _BLOCK, 1)], axis=0)
        unit = float(max((X.max(axis=0) - centre).max(), (centre - X.min(axis=0)).max())) or 1.0
    else:
        centre, unit = like.centre, like.unit
    values = np.empty(X.shape, np.float32)
    with np.errstate(over="ignore"):  # A query that overflows gets no shortlist.
        for start in range(0, len(X), _BLOCK):
            values[start : start + _BLOCK] = (X[start : start + _BLOCK] - centre) / unit
        squares = np.einsum("ij,ij->i", values, values, dtype=np.float64)
        # With u = eps / 2, a dot product of d terms errs by d u (|x|² + |y|²) / 2 at most. Rounding
        # the rows and the two sums adds under 16 u of the same. This takes off twice the total.
        slack = (X.shape[1] + 16) * float(np.finfo(np.float32).eps)
        halves = (squares * (1 - slack) / 2 - _UNDERFLOW_32).astype(np.float32)
    return RoundedRows(values, halves, centre, unit)


def shortlist_length(k: int) -> int:
    return k + _BATCH + -k % _BATCH


def search_shortlists(
    X: np.ndarray,
    rounded: RoundedRows,
    groups: np.ndarray,
    queries: np.ndarray,
    query_groups: np.ndarray,
    k: int,
    threads: Threads,
) -> tuple[Neighbors, np.ndarray]:
    """Each query's k nearest rows of X outside its own group, and whether they are proven."""
    is_mutual = queries is X and query_groups is groups
    rounded_queries = rounded if is_mutual else round_rows(queries, like=rounded)
    shape = len(queries), shortlist_length(k)
    lists = _Shortlists(
        np.zeros(shape, np.int32),
        np.full(shape, np.inf, np.float32),
        np.full(len(queries), np.inf, np.float32),
        query_groups,
        rounded_queries.halves,
    )

    def compare(pairs: list[tuple[int, int]], start: int, stop: int) -> None:
        for query, row in pairs[start:stop]:
            ours = rounded_queries.values[query : query + _BLOCK]
            with np.errstate(over="ignore", invalid="ignore"):
                products = ours @ rounded.values[row : row + _BLOCK].T
            _offer(lists, query, row, products, rounded.halves, groups, is_mutual and query != row)

    with one_blas_thread():
        for pairs in _rounds(len(queries), len(X), is_mutual):
            threads.share(partial(compare, pairs), len(pairs), step=1)
    lists.rows.sort(axis=1)  # So that rows at equal distances rank by index.
    distances = np.empty(shape)
    threads.share(partial(_measure, X, queries, lists.rows, distances), len(queries))
    ranks = np.argsort(distances, axis=1, kind="stable")[:, :k]
    found = Neighbors(*(np.take_along_axis(table, ranks, 1) for table in (lists.rows, distances)))
    least_of_others = 2 * lists.limits.astype(np.float64) * rounded.unit * rounded.unit
    is_nearer = found.distances[:, -1] ** 2 + _UNDERFLOW_64 < least_of_others
    return found, is_nearer & np.isfinite(least_of_others)


def _rounds(n_queries: int, n_rows: int, is_mutual: bool) -> list[list[tuple[int, int]]]:
    """The first query and first row of each product. No two of a round share a shortlist.

    Among a table's own rows, one product serves both of its blocks.
    """
    queries, rows = range(0, n_queries, _BLOCK), range(0, n_rows, _BLOCK)
    if not is_mutual:
        return [[(query, row) for query in queries] for row in rows]
    end = len(rows) * _BLOCK
    rounds = [[(query, (total - query) % end) for query in queries] for total in rows]
    return [[(query, row) for query, row in pairs if query <= row] for pairs in rounds]


@kernel
def _offer(
    lists: _Shortlists,
    first_query: int,
    first_row: int,
    products: np.ndarray,
    halves: np.ndarray,
    groups: np.ndarray,
    both_ways: bool,
) -> None:
    """Offer a block of rows to the shortlists of a block of queries, and perhaps the reverse."""
    height, width = products.shape
    for line in range(height):
        query = first_query + line
        for column in range(0, width, LANES):
            first = first_row + column
            if column + LANES > width:
                lanes = np.uint64((1 << (width - column)) - 1)
            else:
                bounds = load(halves, first, LANES) + lists.halves[query]
                bounds = bounds - load(products, line * width + column, LANES)
                lanes = lane_bits(bounds < lists.limits[query])
                if both_ways:
                    lanes |= lane_bits(bounds < load(lists.limits, first, LANES))
                lanes &= lane_bits(load(groups, first, LANES) != lists.groups[query])
            while lanes:
                lane, lanes = pop_lane(lanes)
                row = first + lane
                if groups[row] != lists.groups[query]:
                    bound = halves[row] + lists.halves[query] - products[line, column + lane]
                    _enter(lists, query, row, bound)
                    if both_ways:
                        _enter(lists, row, query, bound)


@helper
def _enter(lists: _Shortlists, query: int, row: int, bound: np.float32) -> None:
    """Put a row in place of the last of a query's shortlist, if its bound is less."""
    if not bound < lists.limits[query]:
        return
    rows, bounds, place = lists.rows[query], lists.bounds[query], 0
    while 2 * place + 1 < len(rows):
        child = 2 * place + 1
        if child + 1 < len(rows):
            child += bounds[child + 1] > bounds[child]
        if bounds[child] <= bound:
            break
        rows[place], bounds[place], place = rows[child], bounds[child], child
    rows[place], bounds[place] = row, bound
    lists.limits[query] = bounds[0]


@kernel
def _measure(
    X: np.ndarray, queries: np.ndarray, rows: np.ndarray, out: np.ndarray, start: int, stop: int
) -> None:
    """Write the distances from some queries to their `rows`, to the same bits as `tiles` does."""
    length, width = rows.shape[1], X.shape[1]
    offsets = np.empty(length, np.int64)
    for query in range(start, stop):
        for place in range(length):
            offsets[place] = np.int64(rows[query, place]) * width
        for place in range(0, length, _BATCH):
            total, batch = splat(0.0, _BATCH), load(offsets, place, _BATCH)
            for column in range(width):
                difference = gather(X, column, batch) - queries[query, column]
                total = total + difference * difference
            store(out, query * length + place, root(total))
