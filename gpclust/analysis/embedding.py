"""The rows in two dimensions."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gpclust.geometry.axes import principal_coordinates
from gpclust.geometry.tsne import tsne
from gpclust.tables.scaling import is_varying, scale_features

MOST_POINTS = 1500
_LEAST_FOR_TSNE = 30
_MOST_DIMENSIONS = 50


class Map(NamedTuple):
    """`points` lie in the unit square. If they are one or two columns, `axes` lists those."""

    points: np.ndarray
    method: str
    axes: list[int]


def sample_rows(labels: np.ndarray) -> np.ndarray:
    """At most MOST_POINTS rows, at random, but with one of each cluster if there is room."""
    order = np.random.default_rng(0).permutation(len(labels))
    is_first = np.zeros(len(labels), bool)
    is_first[np.unique(labels[order], return_index=True)[1]] = True
    return np.sort(order[np.argsort(~is_first, kind="stable")[:MOST_POINTS]])


def make_map(X: np.ndarray, rows: np.ndarray, columns: Sequence[int], scale: bool = True) -> Map:
    """Without `scale`, a map of more than two columns keeps the distances that X has."""
    varying = [j for j in columns if is_varying(X[:, [j]])[0]]
    data = (scale_features(X[:, varying]) if scale or len(varying) <= 2 else X[:, varying])[rows]
    if len(varying) <= 2:
        return Map(np.hstack([data, np.full((len(rows), 2 - len(varying)), 0.5)]), "", varying)
    # Copies of a row must land on one spot, and t-SNE breaks down if there is little else.
    distinct, places = np.unique(data.astype(np.float32), axis=0, return_inverse=True)
    if len(distinct) == 1:
        return Map(np.full((len(rows), 2), 0.5), "", [])
    points, method = _embed(distinct.astype(np.float64))
    points = points - (points.min(axis=0) + points.max(axis=0)) / 2
    return Map(0.5 + points[places] / (np.ptp(points, axis=0).max() or 1), method, [])


def _embed(rows: np.ndarray) -> tuple[np.ndarray, str]:
    components = principal_coordinates(rows, _MOST_DIMENSIONS)
    plane = np.c_[components, np.zeros(len(rows))][:, :2]  # The rows may lie on one line.
    if len(rows) < _LEAST_FOR_TSNE:
        return plane, "The first two principal components"
    return tsne(components, plane, perplexity=min(30, len(rows) / 4)), "A t-SNE map"
