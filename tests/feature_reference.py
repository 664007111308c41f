"""Feature construction and its objectives in plain NumPy, sharing no code with gpclust."""

import ast

import numpy as np

from tests.reference import FUNCTIONS


def construct(formulas, X, max_width=None):
    """The features of formulas such as 'concat(F1, add(F0, 0.5))', side by side."""

    def value(node):
        if isinstance(node, ast.Name):
            return X[:, [int(node.id[1:])]]
        if not isinstance(node, ast.Call):
            return np.full((len(X), 1), ast.literal_eval(node))
        arguments = [value(argument) for argument in node.args]
        if node.func.id == "concat":
            return np.hstack(arguments)
        width = min(argument.shape[1] for argument in arguments)
        return FUNCTIONS[node.func.id](*(argument[:, :width] for argument in arguments))

    with np.errstate(all="ignore"):
        parts = [value(ast.parse(text, mode="eval").body) for text in formulas]
    return np.hstack(parts)[:, :max_width]


def distances(A, B):
    return np.sqrt(((A[:, None] - B[None]) ** 2).sum(axis=2))


def centroids(X, labels):
    return np.array([X[labels == label].mean(axis=0) for label in range(labels.max() + 1)])


def intra(X, labels):
    return np.linalg.norm(X - centroids(X, labels)[labels], axis=1).sum()


def connectedness(X, labels):
    def of_cluster(rows):
        with np.errstate(divide="ignore"):
            inverse = np.minimum(1 / distances(rows, rows), 10)
        return inverse[np.triu_indices(len(rows), 1)].sum() / len(rows)

    return np.mean([of_cluster(X[labels == label]) for label in range(labels.max() + 1)])


def distinctness(X, labels):
    silhouette = 0
    for row, label in zip(distances(X, centroids(X, labels)), labels, strict=True):
        own, other = row[label], np.delete(row, label).min()
        if (labels == label).sum() > 1 and max(own, other) > 0:
            silhouette += (other - own) / max(own, other) / len(X)
    between = distances(X, X) + np.diag(np.full(len(X), np.inf))
    neighbors = np.argsort(between, axis=1, kind="stable")[:, : min(10, len(X) - 1)]
    weights = 1 / np.maximum(np.take_along_axis(between, neighbors, axis=1), 0.1)
    kept = weights[labels[neighbors] == labels[:, None]].sum() / weights.sum()
    return max(silhouette, 0) * max(kept - ((np.bincount(labels) / len(X)) ** 2).sum(), 0)


OBJECTIVES = {"intra": intra, "connectedness": connectedness, "distinctness": distinctness}
