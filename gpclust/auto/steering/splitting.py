"""Cutting one cluster in two."""

import numpy as np

from gpclust.geometry.kmeans.runs import kmeans
from gpclust.geometry.neighbors import nearest_rows

# A candidate's two clusters must hold this share of the rows, and have this share of theirs there.
_COVERED, _INSIDE = 0.9, 0.8


def second_part(
    points: np.ndarray, partitions: np.ndarray, counts: np.ndarray, inside: np.ndarray, least: int
) -> np.ndarray | None:
    """Which of the members `inside` go to the smaller part, if it can have `least` rows.

    The first of `partitions` that has the cluster as two decides, or else k-means.
    """
    points, sizes = points[inside], counts[inside]
    for labels in partitions:
        own, whole = labels[inside], np.bincount(labels, counts)
        parts = np.bincount(own, sizes, len(whole))
        two = np.argsort(-parts, kind="stable")[:2]
        is_split = len(two) == 2 and (parts[two] >= np.maximum(_INSIDE * whole[two], least)).all()
        if is_split and parts[two].sum() >= _COVERED * sizes.sum():
            is_in = np.isin(own, two)
            return own[is_in][nearest_rows(points[is_in], points, 1).indices[:, 0]] == two[1]
    if not np.ptp(points, axis=0).any():
        return None
    labels = kmeans(points, 2, np.random.default_rng(0))
    parts = np.bincount(labels, sizes, 2)
    return labels == parts.argmin() if parts.min() >= least else None
