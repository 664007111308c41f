"""Models that carry a baseline's partition over to new rows, since it has no formulas to save."""

import warnings
from collections.abc import Mapping
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from gpclust.formats import fields
from gpclust.formats.saving import Saveable
from gpclust.geometry.neighbors import nearest_rows
from gpclust.runtime.sklearn_internals import StrOptions
from gpclust.tables.preparation import new_rows, prepare
from gpclust.tables.scaling import SCALES

_SAVED: Mapping[str, fields.Field] = {
    "preparation_": fields.FittedPreparation(),
    "n_clusters_": fields.Count("clusters", least=0),
    "labels_": fields.Indices(("rows",), into="clusters", least=-1),
}


class _Nearest(Saveable):
    _parameter_constraints: ClassVar[dict[str, Any]] = {"scale": ["boolean", StrOptions({*SCALES})]}

    def __init__(self, scale: bool = True) -> None:
        self.scale = scale

    def _learn(self, X: ArrayLike, labels: np.ndarray) -> np.ndarray:
        self.preparation_, rows, *_ = prepare(self, X, least_rows=1)
        self.labels_, self.n_clusters_ = labels, int(labels.max()) + 1
        return rows


class NearestRow(_Nearest):
    """A new row takes the label of its nearest training row, which may be -1 for noise."""

    saved_fields: ClassVar[Mapping[str, fields.Field]] = {**_SAVED, "rows_": fields.ScaledRows()}

    def fit(self, X: ArrayLike, y: np.ndarray) -> Self:
        self.rows_ = self._learn(X, y)
        return self

    def predict(self, X: ArrayLike) -> np.ndarray:
        rows = new_rows(self, X)
        return self.labels_[nearest_rows(self.rows_, rows, 1).indices[:, 0]]


class NearestCentre(_Nearest):
    """A new row joins the cluster with the nearest mean."""

    saved_fields: ClassVar[Mapping[str, fields.Field]] = {
        **_SAVED,
        "cluster_centers_": fields.Floats(("clusters", "features")),
    }

    def fit(self, X: ArrayLike, y: np.ndarray) -> Self:
        self.cluster_centers_ = pd.DataFrame(self._learn(X, y)).groupby(y).mean().to_numpy()
        return self

    def predict(self, X: ArrayLike) -> np.ndarray:
        rows = new_rows(self, X)
        return nearest_rows(self.cluster_centers_, rows, 1).indices[:, 0].astype(np.intp)


def nearest_model(X: ArrayLike, labels: np.ndarray, scale: bool, has_centres: bool) -> _Nearest:
    """Centres, if the method has them and they give these labels; else the rows themselves."""
    if has_centres:
        model = NearestCentre(scale).fit(X, labels)
        with warnings.catch_warnings(action="ignore"):  # The fit has told of these rows' gaps.
            if np.array_equal(model.predict(X), labels):
                return model
    return NearestRow(scale).fit(X, labels)
