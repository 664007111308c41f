"""scikit-learn's OPTICS, with the paper's choice of xi and, if asked, the paper's extraction."""

from collections.abc import Sequence
from dataclasses import KW_ONLY, dataclass
from numbers import Real
from typing import Self

import numpy as np
from numpy.typing import ArrayLike
from scipy.spatial.distance import pdist, squareform
from sklearn import cluster, config_context

from gpclust.baselines.base import Baseline, extent
from gpclust.baselines.declaration import OPTICS_TRAITS
from gpclust.baselines.optics_valleys import nested_labels
from gpclust.metrics.noise import agreement, require_labels
from gpclust.runtime.errors import InputError
from gpclust.runtime.sklearn_internals import Interval, RealNotInt, StrOptions, at_least, parameter

PAPER_XI = (0.001, 0.005, 0.01, 0.05, 0.1, 0.2, 0.3, 0.4, 0.5)
_USUAL_XI = 0.05
# A table of all distances is many times faster. Up to here it takes at most 1.2 GB to build.
_MOST_ROWS_TABULATED = 10_000
_WORKING_MEGABYTES = 64


@dataclass(eq=False, repr=False)
class OPTICS(Baseline):
    """OPTICS (Ankerst et al. 1999), **tuned on the labels** if `fit` is given them.

    The rows are ordered once, clusters are extracted for each xi, and the best by ARI are kept.

    Parameters
    ----------
    min_samples : int or float
        The neighbours, itself included, that set a row's density; also the smallest cluster.
        A float up to 1 is a share of the rows.
    xi : float or sequence of float
        How steep the edge of a cluster must be, between 0 and 1. Without labels, the value
        nearest to scikit-learn's default of 0.05 is used.
    extraction : {"scikit-learn", "elki"}
        scikit-learn keeps the innermost clusters, and calls the other rows noise. "elki" is what
        the GPGC paper ran: the rows that an outer cluster has left over are a cluster too.
    scale : bool
        Whether to scale each feature to [0, 1] first, as the paper does.

    Attributes
    ----------
    labels_ : ndarray of shape (n_samples,)
        Noise is -1.
    n_clusters_ : int
    xi_ : float
        The value that was kept; of equally good ones, the first.
    """

    traits = OPTICS_TRAITS

    min_samples: float = parameter(10, at_least(2), Interval(RealNotInt, 0, 1, closed="right"))
    _: KW_ONLY
    xi: float | Sequence[float] = parameter(
        PAPER_XI, Interval(Real, 0, 1, closed="neither"), "array-like"
    )
    extraction: str = parameter("scikit-learn", StrOptions({"scikit-learn", "elki"}))
    scale: bool = True

    def fit(self, X: ArrayLike, y: ArrayLike | None = None) -> Self:
        """Cluster the rows of X. `y` holds the true labels, with -1 for noise."""
        data = self._prepare(X)
        self._require_rows(data, "min_samples")
        candidates = self._candidates()
        if y is None:
            self.xi_ = min(candidates, key=lambda xi: abs(xi - _USUAL_XI))
            labellings = self._extract(data, [self.xi_])
        else:
            truth = np.asarray(y)
            require_labels(truth, len(data))
            labellings = self._extract(data, candidates)
            self.xi_ = max(candidates, key=lambda xi: agreement(data, labellings[xi], truth).ari)
        self._set_labels(labellings[self.xi_])
        return self

    def fit_predict(self, X: ArrayLike, y: ArrayLike | None = None) -> np.ndarray:
        """The `labels_` of `fit(X, y)`."""
        return self.fit(X, y).labels_

    def _candidates(self) -> list[float]:
        values = np.atleast_1d(np.asarray(self.xi, dtype=object))
        if not len(values) or not all(isinstance(xi, Real) and 0 < float(xi) < 1 for xi in values):
            raise InputError(f"xi must be one or more numbers between 0 and 1, not {self.xi!r}.")
        return [float(xi) for xi in values]

    def _extract(self, X: np.ndarray, candidates: list[float]) -> dict[float, np.ndarray]:
        """The labels for each xi, from one ordering."""
        if self.extraction == "elki":
            # It starts at row 0 too, but of equally near rows it takes the last, not the first.
            rows = -np.arange(len(X))
            plot, least = _order(X[rows], self.min_samples), self.min_samples
            count = int(least) if least > 1 else max(2, int(least * len(X)))
            return {xi: nested_labels(**plot, min_samples=count, xi=xi)[rows] for xi in candidates}
        plot = _order(X, self.min_samples)
        # Duplicate rows have a reachability of 0, and the extraction divides by it.
        with np.errstate(divide="ignore"):
            return {
                xi: cluster.cluster_optics_xi(**plot, min_samples=self.min_samples, xi=xi)[0]
                for xi in candidates
            }


def _order(X: np.ndarray, min_samples: float) -> dict[str, np.ndarray]:
    X = X / extent(X)  # scikit-learn rounds distances to 15 decimal places.
    model = cluster.OPTICS(min_samples=min_samples)
    if len(X) <= _MOST_ROWS_TABULATED:
        X, model.metric = squareform(pdist(X)), "precomputed"
    with (
        config_context(assume_finite=True, working_memory=_WORKING_MEGABYTES),
        np.errstate(divide="ignore"),
    ):
        model.fit(X)
    return {
        "reachability": model.reachability_,
        "predecessor": model.predecessor_,
        "ordering": model.ordering_,
    }
