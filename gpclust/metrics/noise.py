"""The noise policy, which every score of a study follows.

A row that a method calls noise joins the cluster of its nearest clustered row, so that a method
neither gains by dropping hard rows nor has its noise scored as one more cluster. A row that the
data labels as noise has no right answer, so it is left out of the comparison with the labels.
"""

from typing import NamedTuple

import numpy as np

from gpclust.geometry.neighbors import nearest_rows
from gpclust.runtime.errors import InputError

NOISE = -1


class Agreement(NamedTuple):
    ari: float
    f_measure: float


def is_noise(labels: np.ndarray) -> np.ndarray:
    """A mask of the negative labels. Text labels are never noise."""
    return labels < 0 if labels.dtype.kind in "if" else np.zeros(len(labels), bool)


def number_by_first_row(labels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The labels with clusters numbered from 0 in order of first row, and each one's old label."""
    import pandas as pd

    numbered, is_member = np.full(len(labels), NOISE, np.intp), labels >= 0
    numbered[is_member], old_labels = pd.factorize(labels[is_member])
    return numbered, old_labels


def attach_noise(X: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """The labels with each noise row in its nearest clustered row's cluster.

    If every row is noise, they form one cluster.
    """
    require_labels(labels, len(X))
    noise = is_noise(labels)
    if noise.all():
        return np.zeros_like(labels)
    attached = labels.copy()
    if noise.any():
        attached[noise] = labels[~noise][nearest_rows(X[~noise], X[noise], 1).indices[:, 0]]
    return attached


def agreement(X: np.ndarray, labels: np.ndarray, truth: np.ndarray) -> Agreement:
    """The ARI and the pairwise F-measure of a method's labels, under the policy."""
    from sklearn.metrics import adjusted_rand_score

    from gpclust.metrics.agreement import pairwise_f_measure

    require_labels(truth, len(X))
    known = ~is_noise(truth)
    if not known.any():
        raise InputError("The true labels mark every row as noise, so there is nothing to score.")
    pair = truth[known], attach_noise(X, labels)[known]
    return Agreement(float(adjusted_rand_score(*pair)), pairwise_f_measure(*pair))


def require_labels(labels: np.ndarray, n_rows: int) -> None:
    if labels.shape != (n_rows,):
        raise InputError(f"Expected a label for each of {n_rows} rows, got shape {labels.shape}.")
