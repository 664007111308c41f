"""How well a labelling agrees with the true one."""

import numpy as np
from numpy.typing import ArrayLike
from sklearn.metrics import pair_confusion_matrix


def pairwise_f_measure(truth: ArrayLike, labels: ArrayLike) -> float:
    """The harmonic mean of precision and recall, over the pairs of rows that share a cluster.

    Labels are numbers or text, and each distinct value is a cluster. The result lies in [0, 1],
    and is 1 when the two partitions are the same.
    """
    pairs = pair_confusion_matrix(np.asarray(truth), np.asarray(labels)).tolist()
    (_, wrongly_joined), (wrongly_parted, rightly_joined) = pairs
    mistakes = wrongly_joined + wrongly_parted
    return 2 * rightly_joined / (2 * rightly_joined + mistakes) if mistakes else 1.0
