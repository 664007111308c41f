"""Gaussian clusters that do not overlap, after Handl and Knowles (2007)."""

from collections.abc import Sequence

import numpy as np
from scipy.spatial import KDTree

from gpclust.datasets.sampling import (
    MANY_CLUSTERS,
    Seed,
    check_shape,
    random_source,
    size_range,
    stack_clusters,
)
from gpclust.runtime.errors import InputError

MAX_GAUSSIAN_FEATURES = 1_000
_MEAN_RANGE = 10
_MAX_DRAWS = 3_000


def make_gaussian(
    n_features: int,
    n_clusters: int,
    *,
    cluster_sizes: Sequence[int] | None = None,
    random_state: Seed = None,
) -> tuple[np.ndarray, np.ndarray]:
    """Generate Gaussian clusters with random covariances.

    No point is nearer to an earlier cluster than to its own. The clusters grow rounder with more
    features, so the paper uses this generator with 10; `make_ellipsoids` suits wide data.

    Parameters
    ----------
    n_features, n_clusters : int
    cluster_sizes : (int, int), optional
        The least and the most rows of a cluster. The default is (50, 500) for fewer than 20
        clusters, else (10, 100).
    random_state : int or numpy.random.Generator, optional

    Returns
    -------
    X : ndarray of shape (n_samples, n_features), not scaled
    y : ndarray of shape (n_samples,), the cluster of each row, ascending from 0
    """
    check_shape(n_features, n_clusters, MAX_GAUSSIAN_FEATURES)
    sizes = size_range(n_features, n_clusters, cluster_sizes)
    rng = random_source(random_state)
    spread = 20 if n_clusters < MANY_CLUSTERS else 2
    clusters = [_draw_cluster(n_features, sizes, spread, rng)]
    while len(clusters) < n_clusters:
        earlier = KDTree(np.concatenate(clusters))
        draws = (_draw_cluster(n_features, sizes, spread, rng) for _ in range(_MAX_DRAWS))
        points = next((points for points in draws if _stands_apart(points, earlier)), None)
        if points is None:
            raise InputError(
                f"only {len(clusters)} of {n_clusters} Gaussian clusters fit apart in {n_features} "
                "features; ask for more features, fewer or smaller clusters, or ellipsoids"
            )
        clusters.append(points)
    return stack_clusters(clusters)


def _draw_cluster(
    n_features: int, sizes: tuple[int, int], spread: float, rng: np.random.Generator
) -> np.ndarray:
    mean = rng.uniform(-_MEAN_RANGE, _MEAN_RANGE, n_features)
    covariance = _draw_covariance(n_features, spread, rng)
    normals = rng.standard_normal((n_features, rng.integers(*sizes, endpoint=True)))
    return mean + np.ascontiguousarray(_correlate(normals, covariance).T)


def _draw_covariance(n_features: int, spread: float, rng: np.random.Generator) -> np.ndarray:
    """Symmetric with a dominant diagonal, and so positive definite."""
    shape = (n_features, n_features)
    upper = np.triu(rng.random(shape) ** 2 * rng.choice((-1.0, 1.0), shape), 1)
    off_diagonal = upper + upper.T
    surplus = rng.random(n_features) ** 2 * spread * np.sqrt(n_features)
    return off_diagonal + np.diag(np.abs(off_diagonal).sum(axis=1) + surplus)


def _correlate(normals: np.ndarray, covariance: np.ndarray) -> np.ndarray:
    """`cholesky(covariance) @ normals` without BLAS, whose rounding varies with threads and CPU."""
    result = np.zeros_like(normals)
    for j, normal in enumerate(normals):
        column = covariance[:, 0] / np.sqrt(covariance[0, 0])
        result[j:] += np.outer(column, normal)
        covariance = covariance[1:, 1:] - np.outer(column[1:], column[1:])
    return result


def _stands_apart(points: np.ndarray, earlier: KDTree) -> bool:
    to_own = KDTree(points).query(points, k=2)[0][:, 1]
    to_earlier = earlier.query(points, distance_upper_bound=to_own.max())[0]
    return bool((to_earlier >= to_own).all())
