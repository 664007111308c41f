"""A `Preparation` as a scikit-learn step, for estimators that have none of their own."""

from typing import Any, Self

import numpy as np
from sklearn.base import BaseEstimator, TransformerMixin

from gpclust.tables.preparation import new_rows, prepare


class TableEncoder(TransformerMixin, BaseEstimator):
    """Gives a feature for each category, fills gaps with medians, and scales the other columns."""

    takes_any_table = True

    def __init__(self, scale: bool | str = False) -> None:
        self.scale = scale

    def fit(self, X: Any, y: object = None) -> Self:
        self.fit_transform(X)
        return self

    def fit_transform(self, X: Any, y: object = None) -> np.ndarray:
        self.preparation_, rows, *_ = prepare(self, X, least_rows=1)
        return rows

    def transform(self, X: Any) -> np.ndarray:
        return new_rows(self, X)
