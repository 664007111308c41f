"""Exact nearest neighbours by Euclidean distance.

A search goes through `shortlists` or `tiles`, whichever is the faster on these rows. Tiles also
take the queries whose shortlist proves nothing. Both give the same bits.
"""

from functools import cached_property
from statistics import fmean

import numpy as np

from gpclust.geometry.limits import require_measurable
from gpclust.geometry.shortlists import RoundedRows, round_rows, search_shortlists, shortlist_length
from gpclust.geometry.tiles import (
    Neighbors,
    Tiles,
    make_tiles,
    search_tiles,
    share_measured,
    spatial_order,
)
from gpclust.runtime.errors import InputError
from gpclust.runtime.memory import require_memory
from gpclust.runtime.threads import Threads

_BYTES_PER_NEIGHBOR = 3 * (4 + 8)  # An index and a distance: shortlisted, ranked and in order.
# Shortlists compare every pair of rows, and tiles skip the far ones but take longer over the rest.
# These are the nanoseconds for a pair. Only their ratios matter, and only to the speed.
_TILES_A_COLUMN, _SHORTLISTS_A_COLUMN, _SHORTLISTS_A_PAIR = 0.12, 0.012, 1.8
# Fewer queries would not repay the trial search that tells how much tiles can skip.
_FEWEST_QUERIES = 128
_TRIALS, _TRIAL_ROWS, _TRIAL_NEIGHBORS = 8, 4, 10
# A shortlist saves nothing unless it leaves out most of the rows.
_FEWEST_SHORTLISTS = 16


def nearest_neighbors(X: np.ndarray, k: int, n_jobs: int | None = 1) -> Neighbors:
    """Each row's k nearest other rows. A duplicate of a row is another row."""
    _check(X, k, len(X) - 1)
    return RowIndex(X).nearest_outside(np.arange(len(X)), np.ones(len(X), bool), k, n_jobs)


def nearest_rows(X: np.ndarray, queries: np.ndarray, k: int, n_jobs: int | None = 1) -> Neighbors:
    """Each query's k nearest rows of X."""
    return RowIndex(X).nearest(queries, k, n_jobs)


class RowIndex:
    """Rows that are arranged at the first search, and only then."""

    def __init__(self, X: np.ndarray) -> None:
        require_measurable(X)
        self._rows = X

    def nearest(self, queries: np.ndarray, k: int, n_jobs: int | None = 1) -> Neighbors:
        """Each query's k nearest rows."""
        _check(queries, k, len(self._rows))
        groups, query_groups = np.zeros(len(self._rows), np.int32), np.ones(len(queries), np.int32)
        return self._search(groups, queries, query_groups, k, n_jobs)

    def nearest_outside(
        self, groups: np.ndarray, is_query: np.ndarray, k: int, n_jobs: int | None = 1
    ) -> Neighbors:
        """For each row that `is_query`, the k nearest rows of other `groups` than its own."""
        groups, rows = groups.astype(np.int32), np.flatnonzero(is_query)
        if is_query.all():
            return self._search(groups, self._rows, groups, k, n_jobs, rows)
        return self._search(groups, self._rows[rows], groups[rows], k, n_jobs, rows)

    def _search(
        self,
        groups: np.ndarray,
        queries: np.ndarray,
        query_groups: np.ndarray,
        k: int,
        n_jobs: int | None,
        own_rows: np.ndarray | None = None,
    ) -> Neighbors:
        """If the queries are rows of the index, `own_rows` says which: that saves ordering them."""
        with Threads(n_jobs) as threads:
            found, unsure = self._by_shortlists(groups, queries, query_groups, k, threads)
            if not len(unsure):
                return found
            if own_rows is None:
                unsure = unsure[spatial_order(queries[unsure])]
            else:
                unsure = unsure[np.argsort(self._places[own_rows[unsure]])]
            is_whole = own_rows is not None and len(unsure) == len(groups)
            tiles = self._tiles if is_whole else make_tiles(queries, unsure)
            rest = search_tiles(self._tiles, groups, tiles, query_groups, k, threads)
        found.indices[unsure], found.distances[unsure] = rest
        return found

    def _by_shortlists(
        self,
        groups: np.ndarray,
        queries: np.ndarray,
        query_groups: np.ndarray,
        k: int,
        threads: Threads,
    ) -> tuple[Neighbors, np.ndarray]:
        """The neighbours, and the queries whose neighbours are still to be found."""
        has_rows = len(self._rows) >= _FEWEST_SHORTLISTS * shortlist_length(k)
        if not (has_rows and len(queries) >= _FEWEST_QUERIES and self._shortlists_are_faster):
            shape = len(queries), k
            return Neighbors(np.empty(shape, np.int32), np.empty(shape)), np.arange(len(queries))
        X, rounded = self._exact_and_rounded
        queries = X if queries is self._rows else np.ascontiguousarray(queries, np.float64)
        found, is_proven = search_shortlists(X, rounded, groups, queries, query_groups, k, threads)
        return found, np.flatnonzero(~is_proven)

    @cached_property
    def _shortlists_are_faster(self) -> bool:
        width = self._rows.shape[1]
        by_shortlists = _SHORTLISTS_A_PAIR + _SHORTLISTS_A_COLUMN * width
        if _TILES_A_COLUMN * width <= by_shortlists:
            return False
        # A few rows each from a few tiles: like a real search's, a trial's queries lie together.
        trials = self._tiles.rows[:: -(-len(self._tiles.rows) // _TRIALS), :_TRIAL_ROWS]
        share = fmean(
            share_measured(self._tiles, make_tiles(self._rows, rows), _TRIAL_NEIGHBORS)
            for rows in trials
        )
        return share * _TILES_A_COLUMN * width > by_shortlists

    @cached_property
    def _exact_and_rounded(self) -> tuple[np.ndarray, RoundedRows]:
        X = np.ascontiguousarray(self._rows, np.float64)
        return X, round_rows(X)

    @cached_property
    def _tiles(self) -> Tiles:
        return make_tiles(self._rows, spatial_order(self._rows))

    @cached_property
    def _places(self) -> np.ndarray:
        """Where each row is among the tiles."""
        return np.argsort(self._tiles.rows.ravel()[: len(self._rows)])


def _check(queries: np.ndarray, k: int, available: int) -> None:
    require_measurable(queries)
    if not 1 <= k <= available:
        raise InputError(f"Cannot find {k} neighbours among {available} rows.")
    require_memory(
        len(queries) * k * _BYTES_PER_NEIGHBOR + 2 * queries.nbytes,
        f"A table of {k:,} neighbours for {len(queries):,} rows",
        "Use fewer neighbours or fewer rows.",
    )
