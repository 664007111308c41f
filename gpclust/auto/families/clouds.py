"""k-means and Gaussian mixtures, on the rows' principal axes.

A fit makes dozens on a small sample, where scikit-learn's checks would outlast the arithmetic.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from scipy.sparse import csr_array
from scipy.spatial.distance import cdist

from gpclust.auto import constants
from gpclust.auto.families.base import NEAREST
from gpclust.auto.neighbors import NeighborGraph
from gpclust.gp.formula import Formula
from gpclust.runtime.blas import one_blas_thread

KMEANS = "k-means"
_ROWS_AT_A_TIME = 4096
_MOST_STEPS = 20
# Of the mean variance of an axis, added to each covariance so that none collapses.
_RIDGE = 1e-3
# EM ends when a step moves less than this share of the rows.
_SETTLED = 2e-3


class KMeans:
    name, formula = KMEANS, NEAREST

    def propose(self, rows: NeighborGraph, counts: Sequence[int]) -> Iterator[np.ndarray]:
        for count in counts:
            yield rows.kmeans(count)[rows.first_repeats]


class Mixture(NamedTuple):
    """If `is_tied`, the Gaussians share one shape. Each run starts from k-means."""

    is_tied: bool
    formula: Formula = NEAREST

    @property
    def name(self) -> str:
        return "tied mixture" if self.is_tied else "mixture"

    def propose(self, rows: NeighborGraph, counts: Sequence[int]) -> Iterator[np.ndarray]:
        points = rows.repeated_axes[:, : None if self.is_tied else constants.N_AXES_FOR_OWN_SHAPES]
        for count in counts:
            with one_blas_thread():
                labels = mixture(points, rows.kmeans(count), self.is_tied)
            yield labels[rows.first_repeats]


def centres_of(points: np.ndarray, labels: np.ndarray, masses: np.ndarray) -> np.ndarray:
    """The mean of each cluster that has rows, in order of label."""
    sizes = np.bincount(labels, masses)
    sums = csr_array((masses, (labels, np.arange(len(labels))))) @ points
    return sums[sizes > 0] / sizes[sizes > 0, None]


def nearest_centres(centres: np.ndarray, points: np.ndarray) -> np.ndarray:
    starts = range(0, len(points), _ROWS_AT_A_TIME)
    blocks = (cdist(points[start : start + _ROWS_AT_A_TIME], centres) for start in starts)
    return np.concatenate([distances.argmin(axis=1) for distances in blocks])


def mixture(points: np.ndarray, labels: np.ndarray, is_tied: bool) -> np.ndarray:
    """The likeliest Gaussian of each point, after EM from `labels`. If tied, they share a shape.

    Whatever has a number for each point is in float32, which halves the time.
    """
    n_rows, width = points.shape
    ridge = (_RIDGE * points.var(axis=0).mean() or 1.0) * np.eye(width)
    scatter, terms = points.T @ points, np.ascontiguousarray(points.T, np.float32)
    if not is_tied:
        terms = np.r_[terms, (terms[:, None] * terms).reshape(-1, n_rows)]
    shares = np.eye(labels.max() + 1, dtype=np.float32)[:, labels]
    for _ in range(_MOST_STEPS):
        sizes, sums = shares.sum(axis=1, dtype=float)[:, None] + 1e-9, shares @ terms.T
        means = sums[:, :width] / sizes
        pooled = (scatter - means.T @ (sizes * means)) / n_rows + ridge
        if is_tied:
            factors = pulls = np.linalg.solve(pooled, means.T).T
            offsets = np.log(sizes)
        else:
            own = sums[:, width:].reshape(-1, width, width)
            own = own - (sizes * means)[:, :, None] * means[:, None]
            # A few rows' worth of the common shape keeps a small cluster's own in bounds.
            inverses = np.linalg.inv((own + width * pooled) / (sizes[:, None] + width) + ridge)
            pulls = (inverses @ means[:, :, None])[:, :, 0]
            factors = np.hstack([pulls, inverses.reshape(len(means), -1) / -2])
            offsets = np.log(sizes) + np.linalg.slogdet(inverses)[1][:, None] / 2
        logs = factors.astype(np.float32) @ terms
        logs += (offsets - (pulls * means).sum(axis=1)[:, None] / 2).astype(np.float32)
        before, shares = shares, np.exp(np.maximum(logs - logs.max(axis=0), -30))
        shares /= shares.sum(axis=0)
        if np.abs(shares - before).sum() < 2 * _SETTLED * n_rows:
            break
    return shares.argmax(axis=0)
