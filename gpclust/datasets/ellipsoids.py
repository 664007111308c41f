"""Elongated clusters that stay elongated in any dimension, after Handl and Knowles (2007).

Each cluster is drawn around its own origin, and a small evolutionary search then places the
origins close together with little overlap.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gpclust.datasets.sampling import Seed, check_shape, random_source, size_range, stack_clusters
from gpclust.runtime.blas import one_blas_thread

_N_LAYOUTS = 50
_N_STEPS = 500
_OVERLAP_PENALTY = 50


class _Ellipsoid(NamedTuple):
    """A cluster with one focus at zero and the other at `axis`."""

    points: np.ndarray
    squared_norms: np.ndarray
    axis: np.ndarray
    reach: float  # Inside, the distances to the two foci sum to less than this.


class _Layout(NamedTuple):
    origins: np.ndarray
    intruders: np.ndarray  # [a, b]: how many points of cluster a lie inside ellipsoid b
    cost: float


def make_ellipsoids(
    n_features: int,
    n_clusters: int,
    *,
    cluster_sizes: Sequence[int] | None = None,
    random_state: Seed = None,
) -> tuple[np.ndarray, np.ndarray]:
    """Generate long, thin clusters that point in random directions and nearly touch.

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
    check_shape(n_features, n_clusters)
    least, most = size_range(n_features, n_clusters, cluster_sizes)
    rng = random_source(random_state)
    sizes = rng.integers(least, most, n_clusters, endpoint=True)
    clusters = [_draw_ellipsoid(size, n_features, rng) for size in sizes]
    # BLAS only ranks layouts and computes no coordinate; one thread fixes its rounding as well.
    with one_blas_thread():
        origins = _search_origins(clusters, rng)
    return stack_clusters([c.points + origin for c, origin in zip(clusters, origins, strict=True)])


def _norms(vectors: np.ndarray) -> np.ndarray:
    return np.linalg.norm(vectors, axis=-1)


def _directions(count: int, n_features: int, rng: np.random.Generator) -> np.ndarray:
    normals = rng.standard_normal((count, n_features))
    return normals / _norms(normals)[:, None]


def _draw_ellipsoid(size: int, n_features: int, rng: np.random.Generator) -> _Ellipsoid:
    length, slack = rng.uniform(1, 3), rng.uniform(0.05, 0.15)
    axis = length * _directions(1, n_features, rng)[0]
    reach = (1 + slack) * length
    points = np.empty((0, n_features))
    while lacking := size - len(points):
        offsets = rng.normal(0, 2 * slack * length, (lacking, 1))
        drawn = rng.random((lacking, 1)) * axis + offsets * _directions(lacking, n_features, rng)
        points = np.concatenate([points, drawn[_norms(drawn) + _norms(drawn - axis) < reach]])
    return _Ellipsoid(points, _norms(points) ** 2, axis, reach)


def _search_origins(clusters: list[_Ellipsoid], rng: np.random.Generator) -> np.ndarray:
    """A steady-state search for a compact layout; returns the origins that overlap least."""
    costs = _LayoutCosts(clusters)
    n_clusters, n_features = shape = costs.axes.shape
    unit = _norms(costs.axes).max() / np.sqrt(n_features)
    layouts = [costs.layout(rng.normal(0, 0.1 * unit, shape)) for _ in range(_N_LAYOUTS)]
    for _ in range(_N_STEPS):
        parent = min((layouts[i] for i in rng.integers(_N_LAYOUTS, size=2)), key=lambda x: x.cost)
        origins = parent.origins.copy()
        n_redrawn = rng.binomial(origins.size, 1 / origins.size)
        redrawn = rng.choice(origins.size, n_redrawn, replace=False)
        origins.flat[redrawn] = rng.normal(0, 0.15 * unit * n_clusters / 60, n_redrawn)
        child = costs.layout(origins, parent) if n_redrawn else parent
        worst = int(np.argmax([layout.cost for layout in layouts]))
        if child.cost < layouts[worst].cost:
            layouts[worst] = child
    return min(layouts, key=lambda layout: (layout.intruders.sum(), layout.cost)).origins


class _LayoutCosts:
    """The cost of each layout of fixed clusters: their spread, raised by their overlap."""

    def __init__(self, clusters: list[_Ellipsoid]) -> None:
        self.clusters = clusters
        self.axes = np.array([cluster.axis for cluster in clusters])
        self.reaches = np.array([cluster.reach for cluster in clusters])
        self.centres = np.array([cluster.points.mean(axis=0) for cluster in clusters])
        self.sizes = np.array([len(cluster.points) for cluster in clusters])

    def layout(self, origins: np.ndarray, parent: _Layout | None = None) -> _Layout:
        intruders = self._intruders(origins, parent)
        n_pairs = self.sizes.sum() * max(len(origins) - 1, 1)
        mean = np.average(self.centres + origins, axis=0, weights=self.sizes)
        spread = sum(
            _distances(cluster, (mean - origin)[None]).sum()
            for cluster, origin in zip(self.clusters, origins, strict=True)
        )
        cost = spread * (1 + _OVERLAP_PENALTY * intruders.sum() / n_pairs)
        return _Layout(origins, intruders, cost)

    def _intruders(self, origins: np.ndarray, parent: _Layout | None) -> np.ndarray:
        """Counts afresh only the pairs with a cluster that has moved from its place in `parent`."""
        if parent is None:
            counts, moved = np.zeros((len(origins),) * 2, np.int32), np.ones(len(origins), bool)
        else:
            counts, moved = parent.intruders.copy(), (origins != parent.origins).any(axis=1)
        for a, cluster in enumerate(self.clusters):
            hosts = slice(None) if moved[a] else np.flatnonzero(moved)
            foci = origins[hosts] - origins[a]
            to_foci = _distances(cluster, foci) + _distances(cluster, foci + self.axes[hosts])
            counts[a, hosts] = (to_foci < self.reaches[hosts]).sum(axis=0)
        np.fill_diagonal(counts, 0)
        return counts


def _distances(cluster: _Ellipsoid, targets: np.ndarray) -> np.ndarray:
    """From each of a cluster's points (rows) to each target (columns)."""
    squared = cluster.squared_norms[:, None] - 2 * (cluster.points @ targets.T)
    return np.sqrt(np.maximum(squared + np.einsum("ij,ij->i", targets, targets), 0))
