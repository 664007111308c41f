"""The paper's naive graph baselines, NG-2NN and NG-3NN."""

from numbers import Integral
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClusterMixin
from sklearn.utils._param_validation import Interval
from sklearn.utils.validation import validate_data

from gpclust.geometry.components import link_components
from gpclust.geometry.neighbors import nearest_neighbors
from gpclust.geometry.scaling import scale_features


class NaiveGraph(ClusterMixin, BaseEstimator):
    """Link each row to its nearest neighbours; the clusters are the connected components.

    Parameters
    ----------
    n_neighbors : int
        The links that each row makes. More links give fewer clusters; the paper tries 2 and 3.
    scale : bool
        Whether to scale each feature to [0, 1] first, as the paper does.

    Attributes
    ----------
    labels_ : ndarray of shape (n_samples,)
    n_clusters_ : int
    """

    _parameter_constraints: ClassVar[dict[str, Any]] = {
        "n_neighbors": [Interval(Integral, 1, None, closed="left")],
        "scale": ["boolean"],
    }

    def __init__(self, n_neighbors: int = 2, *, scale: bool = True) -> None:
        self.n_neighbors = n_neighbors
        self.scale = scale

    def fit(self, X: ArrayLike, y: object = None) -> Self:
        """Cluster the rows of X. `y` is ignored."""
        self._validate_params()
        data = validate_data(self, X, dtype=np.float64, order="C", ensure_min_samples=2)
        data = scale_features(data) if self.scale else data
        links = nearest_neighbors(data, min(self.n_neighbors, len(data) - 1)).indices
        self.labels_ = link_components(links)
        self.n_clusters_ = int(self.labels_.max()) + 1
        return self
