"""Every score of one labelling, under the noise policy."""

from typing import NamedTuple

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils import check_array

from gpclust.geometry.tables import NeighborTables
from gpclust.metrics.noise import agreement, attach_noise, is_noise
from gpclust.metrics.quality import cluster_quality


class Scores(NamedTuple):
    """`n_noise` counts the rows that the method called noise. The last two need true labels."""

    n_clusters: int
    n_noise: int
    connectedness: float
    sparsity: float
    separation: float
    fitness: float
    ari: float | None
    f_measure: float | None


def score_labelling(
    X: ArrayLike,
    labels: ArrayLike,
    truth: ArrayLike | None = None,
    tables: NeighborTables | None = None,
) -> Scores:
    """Score a method's labels as a study does.

    Parameters
    ----------
    X : array of shape (n_samples, n_features)
        Measured as given. A study scales each feature to [0, 1] first.
    labels : array of shape (n_samples,)
        Rows with a negative label are noise, and join their nearest clustered row.
    truth : array of shape (n_samples,), optional
        Rows with a negative label are noise, and are left out of `ari` and `f_measure`.
    tables : NeighborTables, optional
        The tables of X, to save building them again.
    """
    data, given = check_array(X, dtype=np.float64, order="C"), np.asarray(labels)
    attached = attach_noise(data, given)
    quality = cluster_quality(data, attached, tables=tables)
    agreed = (None, None) if truth is None else agreement(data, attached, np.asarray(truth))
    return Scores(len(np.unique(attached)), int(is_noise(given).sum()), *quality, *agreed)
