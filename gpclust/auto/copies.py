"""The rows that a fit works on: each distinct one once, in an order that their values decide."""

from typing import NamedTuple, Self

import numpy as np

from gpclust.auto.neighborhoods import neighborhood_size
from gpclust.geometry.neighbors import nearest_neighbors
from gpclust.runtime.row_hashes import distinct_rows

# Rows that fill this share of the grid of their columns' values are often equal by chance.
_FILLED = 0.02
# No row weighs more than this many times the copies that nine in ten distinct rows stay within.
_HEAVIEST = 3
# A row stands apart if its reach is this many times that of most of its neighbours.
_APART = 2
# Up to this many distinct rows may each be a cluster.
_FEW = 64
# Near-copies agree to one of this many parts of each column's range.
_PARTS = 2**20


class Sample(NamedTuple):
    """The training rows that stand for all of them."""

    members: np.ndarray  # (s,) training rows
    places: np.ndarray  # (n,) the first place in `members` of each training row, or of its nearest
    masses: np.ndarray  # (s,) how much each counts towards the density; 1 on average

    @classmethod
    def everyone(cls, n_rows: int) -> Self:
        return cls(np.arange(n_rows), np.arange(n_rows), np.ones(n_rows))


class Copies(NamedTuple):
    """Groups of equal rows, the largest first. Shuffling the rows changes no group's place."""

    points: np.ndarray  # (d, m) a row of each group
    firsts: np.ndarray  # (d,) where it is in the table
    groups: np.ndarray  # (n,) each row's place in `points`
    counts: np.ndarray  # (d,)
    weights: np.ndarray  # (d,) how many of its copies are evidence of density

    @classmethod
    def of(cls, X: np.ndarray, largest_share: float = 0.5) -> Self:
        """If most distinct rows are near-copies, those are grouped too.

        Not if a group would have over `largest_share` of them: it may be the data, among outliers.
        """
        firsts, groups = distinct_rows(X)
        points, order, ranks = np.unique(X[firsts] + 0.0, True, True, axis=0)
        firsts, groups = firsts[order], ranks.ravel()[groups]
        spans = np.ptp(points, axis=0)
        cells = np.rint((points - points.min(axis=0)) / np.where(spans, spans, 1) * _PARTS)
        _, lowest, near, sizes = np.unique(cells, True, True, True, axis=0)
        if len(sizes) > _FEW and len(points) >= max(2 * len(sizes), sizes.max() / largest_share):
            firsts, groups = firsts[lowest], near.ravel()[groups]
        counts = np.bincount(groups.ravel())
        # Ties go to the earlier row, so in sorted order all the links on a grid would run one way.
        order = np.random.default_rng(0).permutation(len(counts))
        order = order[np.argsort(-counts[order], kind="stable")]
        firsts, groups, counts = firsts[order], np.argsort(order)[groups.ravel()], counts[order]
        return cls(X[firsts], firsts, groups, counts, _weights(X[firsts], counts))

    def least_size(self) -> int:
        """Half a neighbourhood, times the number of times that the whole table is repeated."""
        repeats = (self.counts // self.weights).min()
        return int(max(neighborhood_size(self.weights.sum()) // 2, 1) * repeats)

    def sample(self, n_neighbors: int, n_jobs: int | None = 1) -> Sample:
        """A row of each group. One that is a cluster alone repeats, to be its own neighbours."""
        is_alone = self._are_clusters(n_neighbors, n_jobs)
        kept = np.where(is_alone, np.minimum(self.counts, n_neighbors + 1), 1)
        masses = np.maximum(self.weights / kept, 1).repeat(kept)
        places = (kept.cumsum() - kept)[self.groups]
        return Sample(self.firsts.repeat(kept), places, masses / masses.mean())

    def _are_clusters(self, n_neighbors: int, n_jobs: int | None) -> np.ndarray:
        """Whether each group is large, and either stands apart or is one of only a few."""
        n_rows, counts = len(self.groups), self.counts
        if len(counts) <= min(_FEW, n_rows**0.5):
            return counts >= neighborhood_size(n_rows) // 2
        repeats, least = counts / self.weights, max(neighborhood_size(self.weights.sum()) // 2, 2)
        if counts.max() < least:
            return counts >= least
        size = min(n_neighbors, len(counts) - 1)
        indices, distances = nearest_neighbors(self.points, size, n_jobs)
        reach = distances.mean(axis=1)
        is_large = counts >= least * np.median(repeats[indices], axis=1)
        return is_large & (reach > _APART * np.median(reach[indices], axis=1))


def _weights(points: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """Among coarse values, copies show where rows are dense. Among fine ones they are repeats."""
    if counts.max() > 1:
        shares = (np.unique(column, return_counts=True)[1] / len(points) for column in points.T)
        if len(points) * np.prod([(share**2).sum() for share in shares]) >= _FILLED:
            return np.minimum(counts, _HEAVIEST * np.quantile(counts, 0.9, method="lower"))
    return np.ones_like(counts)
