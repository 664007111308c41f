"""How well each cluster is found again in random parts of the rows."""

import numpy as np

from gpclust.auto.trust import splits
from gpclust.auto.trust.samples import sample_size, stratified
from gpclust.geometry.axes import widest_axes
from gpclust.runtime.blas import one_blas_thread

_RESAMPLES, _SHARE = 10, 0.6
_LEAST_OF_A_CLUSTER = 25


def stability(points: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """For clusters numbered from 0, the mean Jaccard index of each with its best match.

    Each resample is clustered afresh in two ways, which are told only the number of clusters. A
    cluster is credited with the way that suits its shape better over all resamples.
    """
    count, random = labels.max() + 1, np.random.default_rng(0)
    most = round(sample_size(points.shape[1]) / _SHARE)
    pool = stratified(points, labels, most, min(_LEAST_OF_A_CLUSTER, most // count + 1))
    points, labels = points[pool], labels[pool]
    if count == 1 or not np.ptp(points, axis=0).any():
        return np.full(count, float(count == 1))
    totals, seen = np.zeros((2, count)), np.zeros(count)
    with one_blas_thread():
        points = (points - points.mean(axis=0)) @ widest_axes(points).T
        size = max(round(_SHARE * min(len(pool), 2 * most)), 2)
        for _ in range(_RESAMPLES):
            part = random.choice(len(pool), size, replace=False)
            is_present = np.bincount(labels[part], minlength=count) > 0
            wanted = int(is_present.sum())
            compact = splits.compact_split(points[part], wanted, random)[1]
            linked = splits.linked_split(splits.neighbors_of(points[part], wanted), wanted)
            totals += [_best_jaccard(labels[part], found, count) for found in (compact, linked)]
            seen += is_present
    return totals.max(axis=0) / seen.clip(1)


def _best_jaccard(labels: np.ndarray, found: np.ndarray, count: int) -> np.ndarray:
    both = np.zeros((count, found.max() + 1))
    np.add.at(both, (labels, found), 1)
    either = both.sum(axis=1, keepdims=True) + both.sum(axis=0) - both
    return (both / either.clip(1)).max(axis=1)
