import numpy as np
import pytest
from sklearn.cluster import KMeans
from sklearn.datasets import make_blobs

from gpclust.geometry.kmeans.runs import kmeans


def inertia(X, labels):
    return sum(((X[labels == c] - X[labels == c].mean(axis=0)) ** 2).sum() for c in set(labels))


@pytest.mark.parametrize(("width", "count"), [(1, 3), (2, 8), (7, 5), (20, 30)])
def test_runs_are_as_tight_as_those_of_scikit_learn(width, count):
    X, _ = make_blobs(700, width, centers=count, random_state=width)
    labels = kmeans(1e6 + X, count, np.random.default_rng(0), n_starts=10)
    assert inertia(X, labels) <= 1.05 * KMeans(count, n_init=10, random_state=0).fit(X).inertia_
    np.testing.assert_array_equal(labels, kmeans(1e6 + X, count, np.random.default_rng(0), 10))


@pytest.mark.parametrize("n_distinct", [1, 3])
def test_too_few_distinct_points_leave_labels_unused(n_distinct):
    X = np.arange(90.0)[:, None] % n_distinct
    labels = kmeans(X, 5, np.random.default_rng(0))
    assert len(set(labels)) == len(set(zip(labels, X[:, 0], strict=True))) == n_distinct
