"""The rows that a fit works on: each distinct one once, in an order that their values decide."""

import math
from typing import NamedTuple, Self

import numpy as np
from scipy.spatial import KDTree
from scipy.spatial.distance import pdist

from gpclust.auto import constants
from gpclust.geometry.neighbors import nearest_neighbors, nearest_rows
from gpclust.runtime.row_hashes import distinct_rows, mixed, row_hashes

UNPLACED = -1
# Near-copies are looked for in this many directions, and the usual spacing among this many rows.
_DIRECTIONS, _SPACING_ROWS = 6, 200
_GRID_STEPS = 2**20  # in each column's range


def neighborhood_size(n_rows: int, wanted: int | None = None) -> int:
    """It grows as log n, which is what keeps the neighbour graph of one cluster connected."""
    size = wanted or round(min(2 * math.log2(n_rows), math.sqrt(n_rows)))
    return max(min(int(size), n_rows - 1), 1)


def uniform_rows(points: np.ndarray, size: int | None) -> np.ndarray:
    """All the rows, in order, or a uniform sample of `size` if more than that are distinct."""
    if not size or len(points) <= size:
        return np.arange(len(points))
    hashes = row_hashes(points)
    order = np.argsort(hashes, kind="stable")
    hashes = hashes[order]
    # Each copy of a row gets its own chance.
    copy_numbers = np.arange(len(points)) - hashes.searchsorted(hashes)
    if (copy_numbers == 0).sum() <= size:
        return np.arange(len(points))
    chances = mixed(hashes + copy_numbers.astype(np.uint64))
    return np.sort(order[np.argpartition(chances, size)[:size]])


class Sample(NamedTuple):
    """The training rows that stand for all of them."""

    members: np.ndarray  # (s,) training rows
    places: np.ndarray  # (n,) where in `members` each row's stand-in is, or UNPLACED
    masses: np.ndarray  # (s,) how much each counts towards the density; 1 on average

    @property
    def counts(self) -> np.ndarray:
        """How many rows each member stands for."""
        return np.bincount(self.places[self.places != UNPLACED], minlength=len(self.members))

    def among(self, rows: np.ndarray, n_rows: int) -> "Sample":
        """For a sample of these `rows` alone, the same one of their whole table."""
        places = np.full(n_rows, UNPLACED)
        places[rows] = self.places
        return Sample(rows[self.members], places, self.masses)

    def placing_all(self, points: np.ndarray, n_jobs: int | None) -> "Sample":
        """Each row that has no stand-in gets its nearest member."""
        places, rest = self.places.copy(), self.places == UNPLACED
        if rest.any():
            places[rest] = nearest_rows(points[self.members], points[rest], 1, n_jobs).indices[:, 0]
        return self._replace(places=places)


class Copies(NamedTuple):
    """Groups of equal rows, the largest first. Shuffling the rows changes no group's place."""

    points: np.ndarray  # (d, m) a row of each group
    firsts: np.ndarray  # (d,) where it is in the table
    groups: np.ndarray  # (n,) each row's place in `points`
    counts: np.ndarray  # (d,)
    weights: np.ndarray  # (d,) how many of its copies are evidence of density

    @classmethod
    def of(cls, X: np.ndarray, usual: float = 0.25, by_grid: bool = False) -> Self:
        """Rows that differ only by rounding are equal too, beside the `usual` quantile of the
        distances between rows. A low one keeps apart rows that only outliers make look close.

        `by_grid` goes by the columns' ranges instead, as a model file may ask.
        """
        firsts, groups = distinct_rows(X)
        order = _sorted_order(X[firsts])
        points = X[firsts[order]]
        lowest = _lowest_on_grid(points) if by_grid else _lowest_near_copies(points, usual)
        kept, near = np.unique(lowest, return_inverse=True)
        firsts, groups = firsts[order[kept]], near[np.argsort(order)[groups]]
        counts = np.bincount(groups)
        # Ties go to the earlier row, so in sorted order all the links on a grid would run one way.
        order = np.random.default_rng(0).permutation(len(counts))
        order = order[np.argsort(-counts[order], kind="stable")]
        firsts, groups, counts = firsts[order], np.argsort(order)[groups], counts[order]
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
        if len(counts) <= min(constants.FEW_DISTINCT_ROWS, n_rows**0.5):
            return counts >= neighborhood_size(n_rows) // 2
        repeats, least = counts / self.weights, max(neighborhood_size(self.weights.sum()) // 2, 2)
        if counts.max() < least:
            return counts >= least
        size = min(n_neighbors, len(counts) - 1)
        indices, distances = nearest_neighbors(self.points, size, n_jobs)
        reach = distances.mean(axis=1)
        is_large = counts >= least * np.median(repeats[indices], axis=1)
        return is_large & (reach > constants.APART * np.median(reach[indices], axis=1))


def sample_of(
    points: np.ndarray, size: int, n_neighbors: int, by_grid: bool, n_jobs: int | None
) -> Sample:
    """That of points with no gaps, of which `size` are drawn, or with 0 all."""
    drawn = uniform_rows(points, size)
    sample = Copies.of(points[drawn], by_grid=by_grid).sample(n_neighbors, n_jobs)
    return sample.among(drawn, len(points)).placing_all(points, n_jobs)


def _sorted_order(points: np.ndarray) -> np.ndarray:
    """By the first column, then the second, and so on. Most often the first decides."""
    order = np.argsort(points[:, 0])
    return order if np.diff(points[order, 0]).all() else np.lexsort(points.T[::-1])


def _lowest_near_copies(points: np.ndarray, usual: float) -> np.ndarray:
    """For each of these distinct points, the first that differs from it only by rounding."""
    n_rows, n_columns = points.shape
    themselves, random = np.arange(n_rows), np.random.default_rng(0)
    if n_rows < 3:
        return themselves
    points = (points - points[0]) / np.ptp(points, axis=0).max()
    if n_columns > _DIRECTIONS:
        points = np.einsum("ij,kj->ik", points, random.normal(size=(_DIRECTIONS, n_columns)))
    apart = np.quantile(pdist(random.permutation(points)[:_SPACING_ROWS]), usual)
    radius = constants.ROUNDING * apart / n_rows ** (1 / points.shape[1])
    tree = KDTree(points)
    near = np.flatnonzero(tree.query(points, 2, distance_upper_bound=radius)[1][:, 1] < n_rows)
    if len(near) < constants.LEAST_ROUNDED_SHARE * n_rows:
        return themselves
    lowest = themselves.copy()
    for row in near:
        if lowest[row] == row:
            group = tree.query_ball_point(points[row], constants.ROUNDING_MARGIN * radius)
            if np.ptp(points[group], axis=0).max() <= 2 * radius:
                lowest[group] = min(group)
    return lowest if (lowest != themselves).mean() >= constants.LEAST_ROUNDED_SHARE else themselves


def _lowest_on_grid(points: np.ndarray) -> np.ndarray:
    """For each point, the first at its place on a fine grid, if most points share their place."""
    spans = np.ptp(points, axis=0)
    places = np.rint((points - points.min(axis=0)) / np.where(spans, spans, 1) * _GRID_STEPS)
    _, lowest, groups, sizes = np.unique(places, True, True, True, axis=0)
    are_shared = len(points) >= 2 * max(len(sizes), sizes.max())
    if are_shared and len(sizes) > constants.FEW_DISTINCT_ROWS:
        return lowest[groups.ravel()]
    return np.arange(len(points))


def _weights(points: np.ndarray, counts: np.ndarray) -> np.ndarray:
    """Among coarse values, copies show where rows are dense. Among fine ones they are repeats."""
    if counts.max() > 1:
        shares = (np.unique(column, return_counts=True)[1] / len(points) for column in points.T)
        if len(points) * np.prod([(share**2).sum() for share in shares]) >= constants.FILLED_GRID:
            usual = np.quantile(counts, 0.9, method="lower")
            return np.minimum(counts, constants.HEAVIEST_ROW * usual)
    return np.ones_like(counts)
