"""k-means and Gaussian mixtures, on the rows' principal axes.

A fit makes dozens on a small sample, where scikit-learn's checks would outlast the arithmetic.
"""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from scipy.linalg.lapack import dgesv
from scipy.spatial.distance import cdist

from gpclust.auto import constants
from gpclust.auto.families.base import NEAREST
from gpclust.auto.neighbors import NeighborGraph
from gpclust.compilation.float32_math import exp
from gpclust.compilation.jit import kernel
from gpclust.gp.formula import Formula
from gpclust.runtime.blas import one_blas_thread

KMEANS = "k-means"
_ROWS_AT_A_TIME = 4096
_MOST_STEPS = 20
# Of the mean variance of an axis, added to each covariance so that none collapses.
_RIDGE = 1e-3
# EM ends when a step moves less than this share of the rows.
_SETTLED = 2e-3
# A smaller share would soon be a subnormal number, which is slow to multiply.
_LEAST_LOG = np.float32(-30)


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
    sums = np.column_stack([np.bincount(labels, masses * column) for column in points.T])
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
    squares = terms[: 0 if is_tied else width, None] * terms
    # The logarithm of each Gaussian's density is a weighted sum of these.
    terms = np.vstack([np.ones(n_rows, np.float32), terms, *squares])
    shares = (np.arange(labels.max() + 1)[:, None] == labels).astype(np.float32)
    factors = np.empty((len(shares), len(terms)), np.float32)
    for _ in range(_MOST_STEPS):
        sums = (shares @ terms.T).astype(float)
        sizes, totals = sums[:, 0] + 1e-9, sums[:, 1 : width + 1]
        means, offsets = totals / sizes[:, None], np.log(sizes)
        pooled = (scatter - means.T @ totals) / n_rows + ridge
        if is_tied:
            pulls = dgesv(pooled, means.T)[2].T  # as `np.linalg.solve`, without its checks
        else:
            own = sums[:, width + 1 :].reshape(-1, width, width)
            # A few rows' worth of the common shape keeps a small cluster's own in bounds.
            own = own - totals[:, :, None] * means[:, None] + width * pooled
            inverses = np.linalg.inv(own / (sizes + width)[:, None, None] + ridge)
            pulls = (inverses @ means[:, :, None])[:, :, 0]
            factors[:, width + 1 :] = inverses.reshape(len(means), -1) / -2
            offsets += np.linalg.slogdet(inverses)[1] / 2
        factors[:, 0], factors[:, 1 : width + 1] = offsets - (pulls * means).sum(axis=1) / 2, pulls
        if _share_out(factors @ terms, shares) < 2 * _SETTLED * n_rows:
            break
    return shares.argmax(axis=0)


@kernel
def _share_out(logs: np.ndarray, shares: np.ndarray) -> float:
    """Replace `shares` by the softmax of each column of `logs`, and return how far they moved."""
    count, n_rows = logs.shape
    top, total = np.empty(n_rows, np.float32), np.empty(n_rows, np.float32)
    change, moved = np.empty(n_rows, np.float32), 0.0
    for row in range(n_rows):
        top[row], total[row], change[row] = -np.inf, 0, 0
    for k in range(count):
        for row in range(n_rows):
            top[row] = max(top[row], logs[k, row])
    for k in range(count):
        for row in range(n_rows):
            logs[k, row] = exp(max(logs[k, row] - top[row], _LEAST_LOG))
            total[row] += logs[k, row]
    for k in range(count):
        for row in range(n_rows):
            share = logs[k, row] / total[row]
            change[row] += abs(share - shares[k, row])
            shares[k, row] = share
    for row in range(n_rows):
        moved += change[row]
    return moved
