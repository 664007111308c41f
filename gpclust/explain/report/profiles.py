"""What sets each cluster apart, in the columns' own units."""

from typing import NamedTuple

import numpy as np

_MOST_TRAITS = 4
# A further trait must tell a cluster from the rest at least this well.
_LEAST_CONTRAST = 0.25
_TAIL = 0.05


class Spread(NamedTuple):
    """The middle nine tenths of some values."""

    low: float
    median: float
    high: float

    @classmethod
    def of(cls, values: np.ndarray) -> "Spread":
        low, high = _bounds(values)
        return cls(float(low), float(np.median(values)), float(high))


class Trait(NamedTuple):
    """A column in which few other rows lie within the cluster's range."""

    column: int
    inside: Spread
    outside: Spread
    overlap: float  # the share of the other rows that lie from `inside.low` to `inside.high`
    extent: tuple[float, float]  # of the whole column


def cluster_traits(X: np.ndarray, labels: np.ndarray, clusters: list[int]) -> list[list[Trait]]:
    """For each of `clusters`, its most telling columns, the best first.

    A column's contrast is the share of the cluster in its usual range, less the share of the
    other rows. Unlike a difference of means, it also finds a tight cluster amid the others.
    """
    masks = [labels == cluster for cluster in clusters]
    if masks[0].all():
        return [[]]
    lows, highs, own = (np.empty((len(clusters), X.shape[1])) for _ in range(3))
    for k, mask in enumerate(masks):
        members = X[mask]
        lows[k], highs[k] = _bounds(members)
        own[k] = ((lows[k] <= members) & (members <= highs[k])).sum(axis=0)
    sizes = np.array([[mask.sum()] for mask in masks])
    overlap = (_count_between(X, lows, highs) - own) / (len(X) - sizes)
    contrast = own / sizes - overlap
    return [
        [_trait(X[:, j], j, mask, overlap[k, j]) for j in _telling(contrast[k])]
        for k, mask in enumerate(masks)
    ]


def _bounds(values: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Values that occur, so that they read as the user wrote them."""
    low = np.quantile(values, _TAIL, axis=0, method="lower")
    return low, np.quantile(values, 1 - _TAIL, axis=0, method="higher")


def _count_between(X: np.ndarray, lows: np.ndarray, highs: np.ndarray) -> np.ndarray:
    counts = np.empty(lows.shape)
    for j, column in enumerate(map(np.sort, X.T)):
        counts[:, j] = column.searchsorted(highs[:, j], "right") - column.searchsorted(lows[:, j])
    return counts


def _telling(contrast: np.ndarray) -> list[int]:
    best, *rest = np.argsort(-contrast, kind="stable")[:_MOST_TRAITS].tolist()
    return (
        [best, *(j for j in rest if contrast[j] >= _LEAST_CONTRAST)] if contrast[best] > 0 else []
    )


def _trait(values: np.ndarray, column: int, mask: np.ndarray, overlap: float) -> Trait:
    extent = float(values.min()), float(values.max())
    return Trait(column, Spread.of(values[mask]), Spread.of(values[~mask]), float(overlap), extent)
