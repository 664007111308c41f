"""The vote: each candidate names its clusters after the named rows in them.

A candidate's weight is how well it explains the names, as a Dirichlet-multinomial likelihood for
each of its clusters, with its agreement as a prior.
"""

import numpy as np
from scipy.spatial.distance import cdist
from scipy.special import gammaln, softmax

from gpclust.geometry.axes import principal_coordinates
from gpclust.runtime.blas import one_blas_thread

# Each cluster starts with this much of an example of every name.
_PRIOR = 0.1
# The worth of full agreement in nats, and a temperature that lets near ties share the say.
_AGREEMENT, _TEMPERATURE = 5.0, 2.0
_LEAST_WEIGHT = 1e-4
# The discriminant's say where the candidates have 1, its axes, and the ridge on its covariance.
_LINEAR_SAY, _N_AXES, _RIDGE = 0.7, 30, 0.05
# The named rows' weight in its means, where all the voted rows have 1.
_NAMED_WEIGHT = 0.3


class Vote:
    """`partitions` is (candidates, members). The members at `places` have the names `codes`."""

    def __init__(
        self, partitions: np.ndarray, agreements: np.ndarray, places: np.ndarray, codes: np.ndarray
    ) -> None:
        self._partitions, self._places, self._codes = partitions, places, codes
        self._n_names = n_names = int(codes.max()) + 1
        # For each candidate, the examples of each name in each cluster.
        self._counts, evidence = [], []
        for labels in partitions:
            counts = np.zeros((labels.max() + 1, n_names))
            np.add.at(counts, (labels[places], codes), 1)
            each = gammaln(counts + _PRIOR) - gammaln(_PRIOR)
            all_ = gammaln(counts.sum(axis=1) + n_names * _PRIOR) - gammaln(n_names * _PRIOR)
            self._counts.append(counts + _PRIOR)
            evidence.append(each.sum() - all_.sum())
        self._evidence = np.array(evidence) + _AGREEMENT * np.nan_to_num(agreements)

    def shares(self, features: np.ndarray) -> np.ndarray:
        """(members, names): how the vote for each member is shared among the names.

        A linear discriminant in all the `features`, fitted to the candidates' result, votes too.
        It sharpens borders, and hears the columns that the fit did not measure in.
        """
        weights = softmax(self._evidence / _TEMPERATURE)
        shares = np.zeros((len(features), self._n_names))
        for c in np.flatnonzero(weights >= min(_LEAST_WEIGHT, weights.max())):
            counts = self._counts[c]
            shares += (weights[c] * counts / counts.sum(axis=1, keepdims=True))[self._partitions[c]]
        if self._n_names > 1 and np.ptp(features, axis=0).any():
            with one_blas_thread():
                shares += _LINEAR_SAY * self._discriminant(_standard_axes(features), shares)
        return shares / shares.sum(axis=1, keepdims=True)

    def by_the_others(self) -> np.ndarray:
        """(examples, names): the candidates' vote on each example, had it not been named."""
        own = np.eye(self._n_names)[self._codes]
        weights, shares = np.zeros((len(own), 1)), np.zeros(own.shape)
        for labels, counts, evidence in zip(
            self._partitions, self._counts, self._evidence - self._evidence.max(), strict=True
        ):
            others = counts[labels[self._places]] - own
            others /= others.sum(axis=1, keepdims=True)
            fit = (others * own).sum(axis=1, keepdims=True)
            weight = np.exp((evidence - np.log(fit)) / _TEMPERATURE)
            weights += weight
            shares += weight * others
        return shares / weights

    def _discriminant(self, points: np.ndarray, shares: np.ndarray) -> np.ndarray:
        places, own = self._places, np.eye(self._n_names)[self._codes]
        # Where the candidates have no opinion, the nearest name decides.
        distances = cdist(points, own.T @ points[places] / own.sum(axis=0)[:, None])
        voted = (shares - 1e-3 * distances / (distances.mean() or 1)).argmax(axis=1)
        voted[places] = self._codes
        masses = np.eye(self._n_names)[voted]
        np.add.at(masses, places, own * _NAMED_WEIGHT * len(points) / len(places))
        means = masses.T @ points / masses.sum(axis=0)[:, None]
        scatter = np.atleast_2d(np.cov((points - means[voted]).T, bias=True))
        scatter += (_RIDGE * scatter.diagonal().mean() + 1e-9) * np.eye(len(scatter))
        pulls = np.linalg.solve(scatter, means.T)
        offsets = np.log(masses.sum(axis=0)) - (means.T * pulls).sum(axis=0) / 2
        return softmax(points @ pulls + offsets, axis=1)


def _standard_axes(features: np.ndarray) -> np.ndarray:
    """Amounts become z-scores first. Columns of two values stay as they are."""
    is_end = (features == features.min(axis=0)) | (features == features.max(axis=0))
    spreads = np.where(is_end.all(axis=0), 1.0, features.std(axis=0))
    return principal_coordinates(features / spreads, _N_AXES)
