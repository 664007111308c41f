"""GPGC's equations written out in plain NumPy: slow, short and easy to check by eye.

It is the oracle for the fast kernels and the yardstick for their speed.
"""

import ast
import os
from pathlib import Path
from typing import NamedTuple

import numpy as np
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial.distance import cdist
from sklearn.metrics.cluster import contingency_matrix

SMALLEST_DISTANCE = 1e-12

HANDL_FILES = {
    **{f"10d{k}cGaussian": f"10d{k}c.0.dat" for k in (10, 20, 40)},
    **{f"10d{k}c": f"10d{k}cE.andrew" for k in (10, 20, 40, 100)},
    **{f"{m}d{k}c": f"ellipsoid.{m}d{k}c.1.dat" for m in (50, 100) for k in (10, 20, 40)},
}

FUNCTIONS = {
    "add": np.add,
    "sub": np.subtract,
    "mul": np.multiply,
    "div": lambda a, b: np.where(b == 0, 1.0, np.divide(a, b)),
    "absadd": lambda a, b: np.abs(a + b),
    "abssub": lambda a, b: np.abs(a - b),
    "max": np.maximum,
    "min": np.minimum,
    "ifpos": lambda test, a, b: np.where(test > 0, a, b),
}


class Quality(NamedTuple):
    connectedness: float
    sparsity: float
    separation: float
    fitness: float


def load_handl(name):
    """One of the paper's datasets, scaled to [0, 1], and its labels."""
    table = np.loadtxt(Path(os.environ["GPCLUST_DATA"], "handl", HANDL_FILES[name]), skiprows=1)
    return scale(table[:, :-1]), table[:, -1].astype(int)


def scale(X):
    span = np.ptp(X, axis=0)
    return (X - X.min(axis=0)) / np.where(span > 0, span, 1)


def evaluate(formula, first, second):
    """The value of a formula such as 'max(I0F1, div(I1F0, 0.5))' on pairs of instances."""

    def value(node):
        if isinstance(node, ast.Call):
            return FUNCTIONS[node.func.id](*map(value, node.args))
        if isinstance(node, ast.Name):
            return (first, second)[int(node.id[1])][..., int(node.id[3:])]
        return np.float64(ast.literal_eval(node))

    with np.errstate(all="ignore"):
        return value(ast.parse(formula, mode="eval").body)


class Reference:
    """The clustering process and the fitness function on one scaled dataset."""

    def __init__(self, X):
        self.X = X
        self.distances = cdist(X, X)
        np.fill_diagonal(self.distances, np.inf)
        ranked = np.argsort(self.distances, axis=1, kind="stable")[:, :-1]
        n_candidates = next(c for c in range(2, len(X) + 2) if c**3 >= len(X))
        self.candidates = ranked[:, :n_candidates]
        self.candidate_rows = X[self.candidates]
        self.nearest = ranked[:, :10]
        self.closeness = 1 / np.maximum(np.take_along_axis(self.distances, self.nearest, 1), 0.1)

    def cluster(self, formulas):
        """Link each instance to its most similar candidate; label the components."""
        similarity = np.zeros(self.candidates.shape)
        for formula in formulas:
            similarity = similarity + evaluate(formula, self.X[:, None], self.candidate_rows)
        similarity[np.isnan(similarity)] = -np.inf
        rows = np.arange(len(self.X))
        links = self.candidates[rows, similarity.argmax(axis=1)]
        graph = coo_array((np.ones(len(rows)), (rows, links)), shape=(len(rows),) * 2)
        return connected_components(graph, directed=False)[1]

    def quality(self, labels):
        """Equations 1 to 6, with the edge cases of docs/gpgc.md."""
        kept = ((labels[self.nearest] == labels[:, None]) * self.closeness).sum(axis=1)
        per_cluster = []
        for label in np.unique(labels):
            inside = labels == label
            rows = self.distances[inside]
            sparsity = rows[:, inside].min(axis=1).max() if len(rows) > 1 else 0.0
            separation = 0.0 if inside.all() else rows.min(axis=0)[~inside].min()
            ratio = max(sparsity, SMALLEST_DISTANCE) / max(separation, SMALLEST_DISTANCE)
            per_cluster.append((kept[inside].mean(), sparsity, separation, ratio))
        connectedness, sparsity, separation, ratio = np.mean(per_cluster, axis=0)
        fitness = connectedness / ratio if len(per_cluster) > 1 else 0.0
        return Quality(connectedness, sparsity, separation, fitness)


def printed_ari(truth, labels):
    """The figure the paper prints as ARI: its expected index wraps around at 32 bits."""

    def pairs(counts):
        return int((counts * (counts - 1) // 2).sum())

    table = contingency_matrix(truth, labels)
    rows, columns, n = pairs(table.sum(axis=0)), pairs(table.sum(axis=1)), len(truth)
    expected = ((rows * columns + 2**31) % 2**32 - 2**31) / (n * (n - 1) / 2)
    return (pairs(table) - expected) / ((rows + columns) / 2 - expected)
