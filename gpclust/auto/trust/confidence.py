"""How firmly a row belongs to its cluster, and whether it is far from all of that cluster."""

from functools import partial

import numpy as np

from gpclust.auto.trust.samples import stratified
from gpclust.compilation.jit import helper, kernel
from gpclust.compilation.simd import load, splat, store, where
from gpclust.geometry.axes import widest_axes
from gpclust.runtime.blas import one_blas_thread
from gpclust.runtime.threads import Threads

_SAMPLE, _NEIGHBORS, _AXES = 1500, 10, 32
_POWER = 4
_USUAL, _FAR = 0.9, 4.0
_BATCH = 32  # rows that are measured at once


class Members:
    """A sample of each cluster. A row's values depend on its point and label alone, so a training
    row gets the same ones whenever it is asked about. Clusters are numbered from 0.
    """

    def __init__(self, points: np.ndarray, labels: np.ndarray) -> None:
        sample = stratified(points, labels, _SAMPLE, _NEIGHBORS + 1)
        self._axes, self.projects = None, points.shape[1] > _AXES
        if self.projects:
            with one_blas_thread():
                self._axes = widest_axes(points[sample[:_SAMPLE]], _AXES)
        sample = sample[np.argsort(labels[sample], kind="stable")]
        self._points, labels = self._projected(points[sample]), labels[sample]
        self._ends = np.bincount(labels).cumsum()
        own = self._own_and_rival(self._points, labels, 1)[0]
        usual = np.array([np.quantile(part, _USUAL) for part in np.split(own, self._ends[:-1])])
        # In a cluster of equal rows, the least difference would otherwise be far.
        least = max(np.quantile(own, _USUAL), self._points.std(axis=0).max(initial=0) / _FAR)
        self._far = _FAR * usual.clip(least)

    def assess(
        self, points: np.ndarray, labels: np.ndarray, n_jobs: int | None = 1
    ) -> tuple[np.ndarray, np.ndarray]:
        """Each row's confidence, which is a half midway between clusters, and whether it is far.

        Unless it `projects` the points, a NaN in one is a cell to leave out.
        """
        own, rival = self._own_and_rival(self._projected(points), labels, n_jobs)
        with np.errstate(all="ignore"):
            confidence = np.nan_to_num(1 / (1 + (own / rival) ** _POWER), nan=0.5)
        return confidence, own > self._far[labels]

    def _projected(self, points: np.ndarray) -> np.ndarray:
        points = np.ascontiguousarray(points)
        # Unlike BLAS, einsum rounds a row the same way whichever rows come with it.
        return points if self._axes is None else np.einsum("ij,kj->ik", points, self._axes)

    def _own_and_rival(
        self, points: np.ndarray, labels: np.ndarray, n_jobs: int | None
    ) -> np.ndarray:
        """The mean distance to the nearest members of a row's cluster, and of the next best."""
        result = np.full((2, len(points)), np.inf)
        rows = np.require(points, np.float64, ["C", "W"]), labels.astype(np.intp)
        with Threads(n_jobs) as threads:
            threads.share(partial(_measure, self._points, self._ends, *rows, result), len(points))
        return result


@kernel
def _measure(
    members: np.ndarray,
    ends: np.ndarray,
    points: np.ndarray,
    labels: np.ndarray,
    out: np.ndarray,
    start: int,
    stop: int,
) -> None:
    """Lower `out`, which is (2, points), to the own and rival distances of some points.

    Each cluster's `members` lie together, up to its place in `ends`.
    """
    batch, nearest = np.empty((points.shape[1], _BATCH)), np.empty((_NEIGHBORS + 1, _BATCH))
    for first in range(start, stop, _BATCH):
        has_gaps = False
        for lane in range(_BATCH):
            for axis in range(len(batch)):
                batch[axis, lane] = points[min(first + lane, stop - 1), axis]
                has_gaps |= np.isnan(batch[axis, lane])
        for cluster in range(len(ends)):
            own = members[ends[cluster - 1] if cluster else 0 : ends[cluster]]
            _find_nearest(own, batch, has_gaps, nearest)
            for row in range(first, min(first + _BATCH, stop)):
                side = 0 if cluster == labels[row] else 1
                out[side, row] = min(out[side, row], _mean(nearest, row - first, len(own)))


@helper
def _find_nearest(
    members: np.ndarray, batch: np.ndarray, has_gaps: bool, nearest: np.ndarray
) -> None:
    """Write each lane's least squared distances to the members, in rising order."""
    for place in range(_NEIGHBORS + 1):
        store(nearest, place * _BATCH, splat(np.inf, _BATCH))
    for member in range(len(members)):
        squares = splat(0.0, _BATCH)
        for axis in range(len(batch)):
            gap = load(batch, axis * _BATCH, _BATCH) - members[member, axis]
            if has_gaps:
                gap = where(gap == gap, gap, 0.0)
            squares = squares + gap * gap
        for place in range(_NEIGHBORS + 1):  # An insertion with no branch to mispredict.
            kept = load(nearest, place * _BATCH, _BATCH)
            store(nearest, place * _BATCH, where(squares < kept, squares, kept))
            squares = where(squares > kept, squares, kept)


@helper
def _mean(nearest: np.ndarray, lane: int, n_members: int) -> float:
    """A member at no distance is taken to be the row itself, and left out if there are others."""
    size = min(_NEIGHBORS, n_members - 1)
    if size == 0:
        return np.sqrt(nearest[0, lane])
    first, total = 1 if nearest[0, lane] == 0 else 0, 0.0
    for place in range(first, first + size):
        total += np.sqrt(nearest[place, lane])
    return total / size
