"""The one way from a user's table to a method's rows: the schema, gaps, encoding and scaling."""

import warnings
from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from sklearn.utils.validation import check_is_fitted

from gpclust.geometry.limits import require_measurable
from gpclust.runtime.errors import InputError
from gpclust.runtime.wording import counted
from gpclust.tables.advice import notices_of_new_rows
from gpclust.tables.estimators import TakesTables
from gpclust.tables.inputs import numbers_under, training_rows
from gpclust.tables.kinds.base import Kind
from gpclust.tables.options import ReadOptions
from gpclust.tables.scaling import Scaling, fit_scaling, is_varying
from gpclust.tables.schema import Schema
from gpclust.tables.table import medians_of
from gpclust.tables.wild import distinct_limits


@dataclass(frozen=True, eq=False)
class Preparation:
    """The schema reads a row as numbers. Those are encoded as features, which are then scaled."""

    schema: Schema
    scaling: Scaling
    is_scaled: bool
    medians: np.ndarray | None = None  # of each number in the training rows, if they are known

    @property
    def n_features(self) -> int:
        return len(self.scaling.span)

    @property
    def kinds(self) -> list[Kind]:
        """Of each of a row's numbers."""
        return [column.kind for column in self.schema.sources]

    @cached_property
    def columns(self) -> np.ndarray:
        """Which of a row's numbers is behind each feature."""
        widths = [len(kind.features("")) for kind in self.kinds]
        return np.arange(len(widths)).repeat(widths)

    @property
    def is_category(self) -> np.ndarray:
        """Whether each feature is 1 for one category, and else 0."""
        return ~self.schema.is_measured[self.columns]

    def is_gap(self, numbers: np.ndarray) -> np.ndarray:
        """Whether each row lacks a value for each feature."""
        return np.isnan(numbers)[:, self.columns]

    def feature_names(self, columns: Sequence[str] | None = None) -> list[str]:
        """`columns` are other names for the schema's."""
        schema = self.schema if columns is None else self.schema.renamed(list(columns))
        parts = zip(self.kinds, schema.names, strict=True)
        return [feature for kind, part in parts for feature in kind.features(part)]

    def encode(self, numbers: np.ndarray) -> np.ndarray:
        """The features in the user's units, with the medians in any gaps."""
        if (gaps := np.isnan(numbers) & self.schema.is_measured).any():
            if self.medians is None:
                raise InputError("There are gaps, and this model has no medians to fill them with.")
            numbers = np.where(gaps, self.medians, numbers)
        if all(type(kind).encode is Kind.encode for kind in self.kinds):
            return numbers
        parts = zip(self.kinds, numbers.T, strict=True)
        return np.hstack([kind.encode(part) for kind, part in parts])

    def apply(self, numbers: np.ndarray) -> np.ndarray:
        return self.scaling.apply(self.encode(numbers))


class Prepared(NamedTuple):
    preparation: Preparation
    rows: np.ndarray
    varying: list[int]  # the features that are not constant
    features: np.ndarray  # the rows before scaling
    numbers: np.ndarray  # as the schema read them, with NaN for a gap
    limits: np.ndarray | None  # beyond which a feature is wild, if the scaling needed them


def prepare(estimator: TakesTables, X: Any, least_rows: int = 2) -> Prepared:
    """Fit a preparation, by the estimator's `scale`, and record the table's columns on it."""
    table, notices = training_rows(X, ReadOptions(**estimator.reading_options()))
    schema, numbers = table.schema, table.numbers
    if len(numbers) < least_rows:
        samples = counted(len(numbers), "sample")
        raise InputError(f"The table has {samples}, and this takes {least_rows} rows or more.")
    for notice in notices:
        warnings.warn(notice, stacklevel=4)
    _record_columns(estimator, schema)

    scale = getattr(estimator, "scale", False)
    meets_new_rows = hasattr(estimator, "predict") or schema.missing == "impute"
    medians = medians_of(numbers) if meets_new_rows else None
    unscaled = Preparation(schema, Scaling.identity(0), bool(scale), medians)
    features = unscaled.encode(numbers)
    limits = distinct_limits(features) if scale == "auto" else None  # as for the default's outliers
    scaling = fit_scaling(features, scale, unscaled.is_category, limits)
    preparation = replace(unscaled, scaling=scaling)
    require_measurable(rows := preparation.scaling.apply(features))
    varying = np.flatnonzero(is_varying(features)).tolist()
    return Prepared(preparation, rows, varying, features, numbers, limits)


def new_numbers(model: TakesTables, X: Any, warn: bool = False) -> np.ndarray:
    """New rows as a fitted model's schema reads them, with NaN for a gap.

    It warns of cells that do not fit their column and, if asked, of gaps and unseen categories.
    """
    check_is_fitted(model, "preparation_")
    numbers, notices = numbers_under(model.schema_, X, type(model).__name__)
    if warn:
        notices += notices_of_new_rows(model.schema_, numbers)
    for notice in notices:
        warnings.warn(notice, stacklevel=4)
    return numbers


def new_rows(model: TakesTables, X: Any) -> np.ndarray:
    """New rows, prepared as a fitted model's own were."""
    numbers = new_numbers(model, X, warn=True)
    return model.preparation_.apply(numbers)


def _record_columns(estimator: TakesTables, schema: Schema) -> None:
    """As scikit-learn's: all the columns of a frame, and of a file those that are used."""
    columns = schema.used if schema.file_format else schema.columns
    estimator.n_features_in_ = len(columns)
    if schema.is_named:
        estimator.feature_names_in_ = np.array([column.name for column in columns], object)
    elif hasattr(estimator, "feature_names_in_"):
        del estimator.feature_names_in_
