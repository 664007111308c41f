"""Density-based optimal projective clustering."""

import math
from collections.abc import Iterator
from dataclasses import KW_ONLY, dataclass
from itertools import islice
from numbers import Real
from typing import NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from gpclust.baselines.base import Seed, generator
from gpclust.baselines.declaration import DOC_TRAITS
from gpclust.baselines.doc.search import BoxRules, best_box
from gpclust.baselines.subspace import SubspaceBaseline, varying_features
from gpclust.compilation.randomness import new_stream
from gpclust.metrics.noise import NOISE
from gpclust.runtime.memory import require_memory
from gpclust.runtime.sklearn_internals import Interval, at_least, parameter

# Values on a grid that are one width apart stay so, however scaling rounds them.
_WIDTH_SLACK = 1 + 1e-9


class _Box(NamedTuple):
    seed: int
    features: np.ndarray  # (m,) bool
    rows: np.ndarray


@dataclass(eq=False, repr=False)
class DOC(SubspaceBaseline):
    """DOC (Procopiuc et al. 2002): find the best dense box, take its rows out, and repeat.

    A box is centred on a seed row and bounded in some of the features. Its quality is its row count
    times (1 / beta) to the power of its feature count.

    Parameters
    ----------
    width : float
        How far a row may lie from the seed in each of the box's features. 0.05 to 0.2 are worth
        trying on scaled data.
    alpha : float
        The smallest cluster, as a share of all rows, and at least two rows. 0.01 to 0.1 are worth
        trying. Halving it doubles the seeds for each cluster, and can double the clusters.
    beta : float
        Below 0.5. One more feature is worth keeping only this share of a cluster's rows. Keep it
        well above twice the width, or slices of a cluster beat the whole.
    max_clusters : int, optional
        By default, clusters are taken until no box holds enough rows.
    max_trials : int
        The most discriminating sets to draw for each seed, if the paper's count is higher.
    scale : bool
        Whether to scale each feature to [0, 1] first.
    random_state : int, RandomState or None

    Attributes
    ----------
    labels_ : ndarray of shape (n_samples,)
        Outliers are -1.
    n_clusters_ : int
    cluster_features_ : list of ndarray
        The column indices in which each cluster is bounded.
    medoid_indices_ : ndarray of shape (n_clusters,)
        The seed row at the centre of each box.
    """

    traits = DOC_TRAITS

    width: float = parameter(0.1, Interval(Real, 0, None, closed="neither"))
    _: KW_ONLY
    alpha: float = parameter(0.05, Interval(Real, 0, 1, closed="right"))
    beta: float = parameter(0.4, Interval(Real, 0, 0.5, closed="neither"))
    max_clusters: int | None = parameter(None, at_least(1), None)
    max_trials: int = parameter(10_000, at_least(1))
    scale: bool = True
    random_state: Seed = parameter(None, "random_state")

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        """Cluster the rows of X. `y` is ignored."""
        data = self._prepare(X)
        require_memory(4 * data.nbytes, f"DOC on {len(data):,} rows", "Use fewer rows or features.")
        usable = varying_features(data)
        boxes = list(islice(self._boxes(data[:, usable]), self.max_clusters))
        labels = np.full(len(data), NOISE)
        for cluster, box in enumerate(boxes):
            labels[box.rows] = cluster
        self._set_clusters(labels, [b.seed for b in boxes], [usable[b.features] for b in boxes])
        return self

    def _boxes(self, X: np.ndarray) -> Iterator[_Box]:
        rules, rng = self._rules(*X.shape), generator(self.random_state)
        left = np.arange(len(X))
        while len(left) >= rules.least_rows and (box := self._best_box(X[left], rules, rng)):
            yield _Box(left[box.seed], box.features, left[box.rows])
            left = np.delete(left, box.rows)

    def _rules(self, n_rows: int, n_features: int) -> BoxRules:
        """The paper's r and m, which find a near-optimal box with a chance of at least a half."""
        set_size = math.ceil(math.log(2 * n_features) / -math.log(2 * self.beta))
        log_trials = set_size * math.log(2 / self.alpha) + math.log(math.log(4))
        return BoxRules(
            least_rows=max(math.ceil(round(self.alpha * n_rows, 6)), 2),
            feature_worth=-math.log(self.beta),
            set_size=min(set_size, n_rows),
            n_trials=round(math.exp(min(log_trials, math.log(self.max_trials)))),
        )

    def _best_box(self, X: np.ndarray, rules: BoxRules, rng: np.random.Generator) -> _Box | None:
        best, to_beat = None, 0.0
        stream = new_stream(int(rng.integers(2**63)))
        for seed in rng.permutation(len(X))[: math.ceil(min(2 / self.alpha, len(X)))]:
            near = np.abs(X - X[seed]) <= self.width * _WIDTH_SLACK
            quality, features = best_box(near, rules, to_beat, stream)
            if quality > to_beat:
                rows = np.flatnonzero(near[:, features].all(axis=1))
                best, to_beat = _Box(seed, features, rows), quality
        return best
