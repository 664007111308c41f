"""Structureless tables that are like a given one.

Structureless means a Gaussian cloud whose columns were each bent in any way that leaves one peak,
or cut into levels or categories. The table is unbent, so that skew and tails count for nothing, and
is then compared with Gaussian clouds that have its ties, its categories and its covariance.
"""

import numpy as np
from scipy.optimize import isotonic_regression
from scipy.special import ndtri

from gpclust.geometry.axes import widest_axes

FEW_VALUES = 12
_PEAKS_TRIED = 9
_CORRECTIONS = 5
_LARGE_TIE = 0.05


class Reference:
    """`points` is the unbent table on its widest axes, and `draw` makes a structureless match.

    Every column of `rows` varies. Those with the same `sources` entry are one category's 0s and 1s.
    """

    def __init__(self, rows: np.ndarray, sources: np.ndarray, random: np.random.Generator) -> None:
        self._random, self._n = random, len(rows)
        scores = np.column_stack([_normal_scores(column, random) for column in rows.T])
        scores = _standardized(scores)
        self._axes = widest_axes(scores).T
        self.points = scores @ self._axes
        ordered = np.sort(rows, axis=0).T
        self._tie_starts = np.array([np.searchsorted(c, c, "left") for c in ordered])
        self._tie_sizes = np.array([np.searchsorted(c, c, "right") for c in ordered])
        self._tie_sizes -= self._tie_starts
        self._tied = np.flatnonzero(self._tie_sizes.max(axis=1) > max(_LARGE_TIE * self._n, 2))
        groups = (np.flatnonzero(sources == source) for source in np.unique(sources))
        self._categories = [
            group[np.argsort(self._tie_sizes[group, -1], kind="stable")]
            for group in groups
            if len(group) > 1
        ]
        self._root = self._latent_root(scores.T @ scores / self._n) if len(self._tied) else None

    def draw(self) -> np.ndarray:
        if self._root is None:
            cloud = self._random.normal(size=self.points.shape)
        else:
            cloud = self._with_ties(self._noise(len(self._root)) @ self._root) @ self._axes
        # With exactly the table's covariance, the luck of a small sample favours neither side.
        return np.linalg.qr(cloud - cloud.mean(axis=0))[0] * np.linalg.norm(self.points, axis=0)

    def _noise(self, width: int) -> np.ndarray:
        return self._random.normal(size=(self._n, width))

    def _latent_root(self, wanted: np.ndarray) -> np.ndarray:
        """A root of the correlations that become `wanted` once ties have weakened them."""
        latent, noise = wanted, _standardized(self._noise(len(wanted)))
        if self._n > len(wanted):
            noise = np.linalg.qr(noise)[0]
        for _ in range(_CORRECTIONS):
            root = _correlation_root(latent)
            drawn = self._with_ties(noise @ root)
            latent = root.T @ root + wanted - drawn.T @ drawn / self._n
        return _correlation_root(latent)

    def _with_ties(self, cloud: np.ndarray) -> np.ndarray:
        """The normal scores that the cloud would have if it were recorded as the table is."""
        cloud, tied = _standardized(cloud), self._tied
        for category in self._categories:
            is_free = np.ones(self._n, bool)
            for level in category:  # The rarest picks its rows first.
                cloud[~is_free, level] = -np.inf
                is_free[np.argsort(cloud[:, level])[-self._tie_sizes[level, -1] :]] = False
        within = self._random.random((len(tied), self._n))
        places = self._tie_starts[tied] + self._tie_sizes[tied] * within
        scores = ndtri((places + 0.5) / (self._n + 1))
        cloud[np.argsort(cloud.T[tied], axis=1), tied[:, None]] = scores
        return _standardized(cloud)


def _standardized(columns: np.ndarray) -> np.ndarray:
    return (columns - columns.mean(axis=0)) / columns.std(axis=0)


def _correlation_root(matrix: np.ndarray) -> np.ndarray:
    variances, axes = np.linalg.eigh(matrix)
    root = axes * np.sqrt(variances.clip(1e-9)) @ axes.T
    return root / np.linalg.norm(root, axis=0)


def _normal_scores(column: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """The column, bent so that it is normal if it had one peak. Valleys between peaks remain.

    Ties are broken at random. A column of a few levels is taken to have no valleys.
    """
    values, level, counts = np.unique(column, return_inverse=True, return_counts=True)
    within = random.random(len(column))
    if len(values) <= FEW_VALUES:
        places = (counts.cumsum() - counts)[level] + counts[level] * within
    else:
        gaps = np.diff(values)
        widths = np.minimum(np.r_[gaps[0], gaps], np.r_[gaps, gaps[-1]]) * (counts > 1)
        spread = column + widths[level] * (within - 0.5)
        order, places = np.argsort(spread), np.empty(len(column))
        steps = np.diff(spread[order]).clip(1e-12 * np.median(gaps))
        places[order] = 0.5 + np.r_[0, np.cumsum(steps / _one_peak_steps(steps))]
    return ndtri((places + 0.5) / (len(column) + 1))


def _one_peak_steps(steps: np.ndarray) -> np.ndarray:
    """The likeliest expected steps between sorted values that shrink to a peak and then grow."""
    fits = (
        np.r_[
            isotonic_regression(steps[:peak], increasing=False).x,
            isotonic_regression(steps[peak:]).x,
        ]
        for peak in np.linspace(1, len(steps) - 1, _PEAKS_TRIED).astype(int)
    )
    return min(fits, key=lambda fit: np.log(fit).sum())
