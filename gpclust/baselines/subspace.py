"""What PROCLUS and DOC share: clusters that each have features of their own."""

from collections.abc import Sequence

import numpy as np

from gpclust.baselines.base import Baseline


class SubspaceBaseline(Baseline):
    """Also sets `cluster_features_` and `medoid_indices_`, in the order of the labels."""

    def _set_clusters(
        self, labels: np.ndarray, medoids: Sequence[int] | np.ndarray, features: list[np.ndarray]
    ) -> None:
        found = self._set_labels(labels)
        self.medoid_indices_ = np.array(medoids, np.intp)[found]
        self.cluster_features_ = [features[cluster] for cluster in found]


def varying_features(X: np.ndarray) -> np.ndarray:
    """The columns worth searching: every group of rows is tight in a constant one.

    If all are constant, all are returned.
    """
    varying = np.ptp(X, axis=0) > 0
    return np.flatnonzero(varying | ~varying.any())
