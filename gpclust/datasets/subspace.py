"""Axis-parallel subspace clusters with noise, after OpenSubspace (Müller et al. 2009)."""

from numbers import Real

import numpy as np

from gpclust.datasets.sampling import (
    MAX_VALUES,
    Seed,
    check_count,
    check_shape,
    check_size,
    random_source,
)
from gpclust.runtime.errors import InputError

# The proportions of the OpenSubspace files, as shares of the features and of a feature's range.
_RELEVANT_SHARES = (0.5, 0.8)
_DEVIATIONS = (0.007, 0.014)
_MARGIN = 0.05


def make_subspace(
    n_features: int = 20,
    n_clusters: int = 10,
    *,
    n_samples: int = 1600,
    noise: float = 0.1,
    random_state: Seed = None,
    return_subspaces: bool = False,
) -> tuple[np.ndarray, ...]:
    """Generate clusters that are each tight in 50 to 80% of the features and uniform in the rest.

    Parameters
    ----------
    n_features, n_clusters : int
    n_samples : int
        Rows in all, noise included. The clusters share theirs equally.
    noise : float
        The share of rows that are uniform in every feature.
    random_state : int or numpy.random.Generator, optional
    return_subspaces : bool
        Also return the features that each cluster is tight in.

    Returns
    -------
    X : ndarray of shape (n_samples, n_features), in [0, 1]
    y : ndarray of shape (n_samples,), the cluster of each row, or -1 for noise
    subspaces : boolean ndarray of shape (n_clusters, n_features), if asked for
    """
    check_shape(n_features, n_clusters)
    n_members = _count_members(n_samples, noise, n_clusters)
    check_size(n_samples, n_features)
    rng = random_source(random_state)
    X = rng.random((n_samples, n_features))
    y = np.full(n_samples, -1)
    subspaces = np.zeros((n_clusters, n_features), bool)
    for cluster, rows in enumerate(np.array_split(np.arange(n_members), n_clusters)):
        width = max(round(rng.uniform(*_RELEVANT_SHARES) * n_features), min(2, n_features))
        features = rng.choice(n_features, width, replace=False)
        centre = rng.uniform(_MARGIN, 1 - _MARGIN, width)
        points = rng.normal(centre, rng.uniform(*_DEVIATIONS), (len(rows), width))
        X[np.ix_(rows, features)] = points.clip(0, 1)
        y[rows] = cluster
        subspaces[cluster, features] = True
    return (X, y, subspaces) if return_subspaces else (X, y)


def _count_members(n_samples: int, noise: float, n_clusters: int) -> int:
    """How many rows belong to a cluster."""
    check_count("n_samples", n_samples, 1, MAX_VALUES)
    if not isinstance(noise, Real) or not 0 <= noise < 1:
        raise InputError(f"noise must be a share from 0 to below 1, not {noise!r}")
    n_members = n_samples - round(noise * n_samples)
    if n_members < n_clusters:
        raise InputError(
            f"n_samples={n_samples} with noise={noise} leaves {n_members} rows for "
            f"{n_clusters} clusters; ask for more rows or fewer clusters"
        )
    return n_members
