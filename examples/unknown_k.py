"""Evolve the number of clusters along with the features, under a score that can compare K."""

from typing import Self

import numpy as np
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.metrics import adjusted_rand_score

from gpclust import GPKMeans
from gpclust.baselines import KMeans
from gpclust.datasets import make_gaussian


def variance_ratio(X: np.ndarray, labels: np.ndarray) -> float:
    """Calinski and Harabasz's index: the variance between clusters over that within them."""
    members = np.eye(labels.max() + 1)[labels]
    n_rows, k = members.shape
    centred = X - X.mean(axis=0)
    between = np.sum((members.T @ centred) ** 2 / members.sum(axis=0)[:, None])
    within = np.sum(centred**2) - between
    return between / within * (n_rows - k) / (k - 1)


class EveryK(ClusterMixin, BaseEstimator):
    """The plain way: k-means for each K, and the best partition by the same score."""

    def __init__(self, max_clusters: int = 12, random_state: int | None = None) -> None:
        self.max_clusters = max_clusters
        self.random_state = random_state

    def fit(self, X: np.ndarray, y: object = None) -> Self:
        partitions = [
            KMeans(k, scale=False, random_state=self.random_state).fit_predict(X)
            for k in range(2, self.max_clusters + 1)
        ]
        self.labels_ = max(partitions, key=lambda labels: variance_ratio(X, labels))
        return self


if __name__ == "__main__":
    X, classes = make_gaussian(10, 4, cluster_sizes=(30, 50), random_state=0)
    model = GPKMeans(
        n_clusters="auto",
        max_clusters=12,
        objective=variance_ratio,
        population_size=50,
        generations=10,
        random_state=0,
    ).fit(X)
    print(f"{model.n_clusters_} clusters")
    print(f"ARI {adjusted_rand_score(classes, model.labels_):.2f}")
