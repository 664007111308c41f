"""How firmly a row belongs to its cluster, and whether it is far from all of that cluster."""

import numpy as np

from gpclust.auto.trust.samples import stratified
from gpclust.compilation.jit import helper, kernel
from gpclust.geometry.axes import widest_axes
from gpclust.runtime.blas import one_blas_thread

_SAMPLE, _NEIGHBORS, _AXES = 1500, 10, 32
_POWER = 4
_USUAL, _FAR = 0.9, 4.0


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
        own = self._own_and_rival(self._points, labels)[0]
        usual = np.array([np.quantile(part, _USUAL) for part in np.split(own, self._ends[:-1])])
        # In a cluster of equal rows, the least difference would otherwise be far.
        least = max(np.quantile(own, _USUAL), self._points.std(axis=0).max(initial=0) / _FAR)
        self._far = _FAR * usual.clip(least)

    def assess(self, points: np.ndarray, labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each row's confidence, which is a half midway between clusters, and whether it is far.

        Unless it `projects` the points, a NaN in one is a cell to leave out.
        """
        own, rival = self._own_and_rival(self._projected(points), labels)
        with np.errstate(all="ignore"):
            confidence = np.nan_to_num(1 / (1 + (own / rival) ** _POWER), nan=0.5)
        return confidence, own > self._far[labels]

    def _projected(self, points: np.ndarray) -> np.ndarray:
        points = np.ascontiguousarray(points)
        # Unlike BLAS, einsum rounds a row the same way whichever rows come with it.
        return points if self._axes is None else np.einsum("ij,kj->ik", points, self._axes)

    def _own_and_rival(self, points: np.ndarray, labels: np.ndarray) -> np.ndarray:
        """The mean distance to the nearest members of a row's cluster, and of the next best."""
        result = np.empty((2, len(points)))
        columns, labels = np.ascontiguousarray(self._points.T), labels.astype(np.intp)
        _measure(columns, self._ends, np.array(points, np.float64, order="C"), labels, result)
        return result


@kernel
def _measure(
    columns: np.ndarray, ends: np.ndarray, points: np.ndarray, labels: np.ndarray, out: np.ndarray
) -> None:
    """Write each point's own and rival distances to `out`, which is (2, points).

    `columns` is (axes, members), with each cluster's members together, up to its place in `ends`.
    """
    squares, nearest = np.empty(columns.shape[1]), np.empty(_NEIGHBORS + 1)
    for row in range(len(points)):
        for member in range(len(squares)):
            squares[member] = 0.0
        for axis in range(len(columns)):
            value = points[row, axis]
            if np.isnan(value):
                continue
            for member in range(len(squares)):
                squares[member] += (columns[axis, member] - value) ** 2
        start, out[1, row] = 0, np.inf
        for cluster in range(len(ends)):
            mean = _mean_of_nearest(squares[start : ends[cluster]], nearest)
            if cluster == labels[row]:
                out[0, row] = mean
            else:
                out[1, row] = min(out[1, row], mean)
            start = ends[cluster]


@helper
def _mean_of_nearest(squares: np.ndarray, nearest: np.ndarray) -> float:
    """A member at no distance is taken to be the row itself, and left out if there are others."""
    for place in range(len(nearest)):
        nearest[place] = np.inf
    for square in squares:
        if square < nearest[_NEIGHBORS]:
            for place in range(_NEIGHBORS, 0, -1):  # An insertion with no branch to mispredict.
                nearest[place] = max(nearest[place - 1], min(nearest[place], square))
            nearest[0] = min(nearest[0], square)
    size = min(_NEIGHBORS, len(squares) - 1)
    if size == 0:
        return np.sqrt(nearest[0])
    first, total = 1 if nearest[0] == 0 else 0, 0.0
    for place in range(first, first + size):
        total += np.sqrt(nearest[place])
    return total / size
