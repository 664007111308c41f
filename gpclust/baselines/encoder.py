"""A `Preparation` as a scikit-learn step, for estimators that have none of their own."""

from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from sklearn.base import TransformerMixin

from gpclust.formats.pickles import Pickled
from gpclust.tables.preparation import new_rows, prepare
from gpclust.tables.raw.containers import COLUMNS_CHOSEN


class TableEncoder(TransformerMixin, Pickled):
    """Gives a feature for each category, fills gaps with medians, and scales the other columns.

    It uses every column that it is fitted on.
    """

    takes_any_table: ClassVar[bool] = True

    def __init__(self, scale: bool | str = False) -> None:
        self.scale = scale

    def reading_options(self) -> dict[str, Any]:
        return {"categories": True, "missing": "impute"}

    def fit(self, X: pd.DataFrame | np.ndarray, y: object = None) -> Self:
        self.fit_transform(X)
        return self

    def fit_transform(self, X: pd.DataFrame | np.ndarray, y: object = None) -> np.ndarray:
        frame = pd.DataFrame(X, copy=False)
        frame.attrs = {COLUMNS_CHOSEN: True}
        self.preparation_, rows, *_ = prepare(self, frame, least_rows=1)
        return rows

    def transform(self, X: Any) -> np.ndarray:
        return new_rows(self, X)
