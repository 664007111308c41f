"""Construct features that keep each row's neighbours, and run k-means on them.

The objective reads the trees' outputs, and ignores the clusters. It is a simpler relative of
GP-MaL's (Lensen, Xue and Zhang, EuroGP 2019), which compares whole orders of neighbours.
"""

from typing import Any

import numpy as np
from sklearn.metrics import adjusted_rand_score

from gpclust import GPKMeans
from gpclust.datasets import make_gaussian


def neighbours_kept(
    X: np.ndarray, labels: np.ndarray, outputs: np.ndarray, tables: Any, n_strangers: int = 10
) -> float:
    """The share of each row's neighbours that the outputs put nearer than a few random rows."""
    n_rows = len(X)
    # Every individual meets the same strangers, and no row is its own.
    steps = np.random.default_rng(0).integers(1, n_rows, (n_rows, n_strangers))
    strangers = (np.arange(n_rows)[:, None] + steps) % n_rows

    def distances_to(others: np.ndarray) -> np.ndarray:
        return np.linalg.norm(outputs[others] - outputs[:, None], axis=2)

    nearest_stranger = distances_to(strangers).min(axis=1, keepdims=True)
    return np.mean(distances_to(tables.indices) < nearest_stranger)


if __name__ == "__main__":
    X, classes = make_gaussian(10, 4, cluster_sizes=(30, 50), random_state=0)
    model = GPKMeans(
        n_clusters=4, objective=neighbours_kept, population_size=50, generations=10, random_state=0
    ).fit(X)
    print(f"{model.objective_value_:.0%} of the neighbours are kept")
    print(f"ARI {adjusted_rand_score(classes, model.labels_):.2f}")
