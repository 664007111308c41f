"""How far to trust a fitted clusterer, worked out when it is first asked for."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from functools import cached_property

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_is_fitted

from gpclust.formats import fields
from gpclust.runtime.errors import InputError
from gpclust.tables.estimators import TakesTables
from gpclust.tables.preparation import Preparation, new_numbers
from gpclust.trust.confidence import Members
from gpclust.trust.extremes import cell_limits, has_wild_cell
from gpclust.trust.stability import stability
from gpclust.trust.verdict import VERDICTS, judge

TRUST_FIELDS: Mapping[str, fields.Field] = {
    "verdict_": fields.Text(among=VERDICTS, derived=True),
    "verdict_reason_": fields.Text(derived=True),
    "stability_": fields.Floats(("clusters",), derived=True),
    "confidence_": fields.Floats(("rows",), derived=True, training=True),
    "outliers_": fields.Flags(("rows",), derived=True, training=True),
    "_cell_limits": fields.Floats(("limits", "features"), derived=True, training=True),
    "_has_wild_cell": fields.Flags(("rows",), derived=True, training=True),
}
_OF_THE_LABELS = [name for name in TRUST_FIELDS if not name.startswith("_")]


class _NoRowsError(InputError, AttributeError):
    """To `hasattr`, the model lacks the attribute."""


class Trusted(TakesTables, ABC):
    """For a clusterer that keeps its rows. It calls `_forget_trust` whenever its labels change."""

    preparation_: Preparation
    rows_: np.ndarray
    labels_: np.ndarray
    selected_features_: np.ndarray

    @abstractmethod
    def predict(self, X: ArrayLike) -> np.ndarray: ...

    @abstractmethod
    def _points(self, rows: np.ndarray) -> np.ndarray: ...

    def assess(self, X: ArrayLike) -> pd.DataFrame:
        """Each row's `cluster`, `confidence` and `outlier`. A training row gets its own values."""
        labels = self.predict(X)
        features = self.preparation_.encode(new_numbers(self, X))
        rows, is_wild = (
            self.preparation_.scaling.apply(features),
            has_wild_cell(features, self._cell_limits),
        )
        index = X.index if isinstance(X, pd.DataFrame) else None
        return pd.DataFrame({"cluster": labels, **self._assessed(rows, labels, is_wild)}, index)

    @cached_property
    def verdict_(self) -> str:
        rows, columns = self._training_rows(), self.selected_features_
        verdict = judge(rows[:, columns], self.labels_, self.preparation_.columns[columns])
        vars(self)["verdict_reason_"] = verdict.reason
        return verdict.word

    @cached_property
    def verdict_reason_(self) -> str:
        _ = self.verdict_
        return vars(self)["verdict_reason_"]

    @cached_property
    def stability_(self) -> np.ndarray:
        return stability(self._points(self._training_rows()), self.labels_)

    @cached_property
    def confidence_(self) -> np.ndarray:
        assessed = self._assessed(self._training_rows(), self.labels_, self._has_wild_cell)
        vars(self)["outliers_"] = assessed["outlier"]
        return assessed["confidence"]

    @cached_property
    def outliers_(self) -> np.ndarray:
        _ = self.confidence_
        return vars(self)["outliers_"]

    def _assessed(
        self, rows: np.ndarray, labels: np.ndarray, is_wild: np.ndarray
    ) -> dict[str, np.ndarray]:
        confidence, is_far = self._members.assess(self._points(rows), labels)
        is_outlier = is_far | is_wild
        return {"confidence": np.where(is_outlier, 0.0, confidence), "outlier": is_outlier}

    @cached_property
    def _members(self) -> Members:
        return Members(self._points(self.rows_), self.labels_)

    def _note_features(self, features: np.ndarray) -> None:
        """Scaling may hide a wild cell, so these cannot wait."""
        self._cell_limits = cell_limits(features)
        self._has_wild_cell = has_wild_cell(features, self._cell_limits)

    @cached_property
    def _cell_limits(self) -> np.ndarray:
        return cell_limits(self._release_1_features())

    @cached_property
    def _has_wild_cell(self) -> np.ndarray:
        return has_wild_cell(self._release_1_features(), self._cell_limits)

    def _release_1_features(self) -> np.ndarray:
        rows, scaling = self._training_rows(), self.preparation_.scaling
        return rows * scaling.span + scaling.minimum

    def _forget_trust(self) -> None:
        for name in (*_OF_THE_LABELS, "_members"):
            vars(self).pop(name, None)

    def _training_rows(self) -> np.ndarray:
        check_is_fitted(self, "preparation_")
        if not hasattr(self, "rows_"):
            raise _NoRowsError(
                "This model was saved with its formulas only, and this needs its training rows. "
                "Fit it again and save it whole."
            )
        return self.rows_
