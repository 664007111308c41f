"""The one way from a user's table to a method's rows: kinds, gaps, encoding, scaling."""

import warnings
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
import pyarrow as pa
from sklearn.utils.validation import check_is_fitted, validate_data

from gpclust.geometry.limits import require_measurable
from gpclust.runtime.errors import InputError
from gpclust.runtime.wording import counted
from gpclust.tables.gaps import Gaps
from gpclust.tables.kinds import NUMBER, UNSEEN, Category, Kind, SetAside, kind_of
from gpclust.tables.scaling import Scaling, fit_scaling, is_varying

_MOST_NAMED = 8


@dataclass(frozen=True, eq=False)
class Preparation:
    """`kinds` and `gaps` are of the table's columns. `scaling` is of the encoded ones, which
    methods call features. `file_format` has the reader's options that the fit's file needed.
    """

    kinds: tuple[Kind, ...]
    scaling: Scaling
    is_scaled: bool
    gaps: Gaps = field(default_factory=Gaps)
    file_format: Mapping[str, Any] = field(default_factory=dict)

    @property
    def n_features(self) -> int:
        return len(self.scaling.span)

    @property
    def columns(self) -> np.ndarray:
        """The table's column behind each feature."""
        return np.arange(len(self.kinds)).repeat([len(kind.names("")) for kind in self.kinds])

    @property
    def is_category(self) -> np.ndarray:
        """Whether each feature is 1 for one category, and else 0."""
        return np.array([isinstance(kind, Category) for kind in self.kinds])[self.columns]

    def feature_names(self, columns: Sequence[str]) -> list[str]:
        return [n for kind, name in zip(self.kinds, columns, strict=True) for n in kind.names(name)]

    def numbers(self, table: Any) -> Any:
        """The table with one number in each cell. It is not checked."""
        return _numbers(table, self.kinds)

    def encode(self, numbers: np.ndarray) -> np.ndarray:
        """The features, in the user's units, of a float64 array of `numbers`."""
        return _encoded(self.gaps.fill(numbers, _are_measured(self.kinds)), self.kinds)

    def apply(self, numbers: np.ndarray) -> np.ndarray:
        return self.scaling.apply(self.encode(numbers))

    def with_reading(self, codes: Iterable[str], file_format: Mapping[str, Any]) -> "Preparation":
        """For a fit to a file's table, in which the reader had already made `codes` gaps."""
        gaps = self.gaps._replace(codes=tuple(codes))
        return replace(self, gaps=gaps, file_format=dict(file_format))


class Prepared(NamedTuple):
    preparation: Preparation
    rows: np.ndarray
    varying: list[int]  # the features that are not constant
    features: np.ndarray  # the rows before scaling
    numbers: np.ndarray  # one for each cell of the table, and NaN for a gap


def prepare(estimator: Any, table: Any, least_rows: int = 2) -> Prepared:
    """Fit a preparation, by the estimator's `scale`, and record the table's columns on it."""
    takes_any = getattr(estimator, "takes_any_table", False)
    table, kinds = _with_kinds(estimator, table, takes_any)
    numbers = validate_data(
        estimator,
        _numbers(table, kinds),
        dtype=np.float64,
        ensure_min_samples=least_rows,
        ensure_all_finite=not takes_any,
    )
    kinds, gaps, filled = kinds or (NUMBER,) * numbers.shape[1], Gaps(), numbers
    if takes_any:
        gaps = Gaps.of(numbers, "impute")
        numbers = gaps.marked(numbers)
        filled = gaps.fill(numbers, _are_measured(kinds))
    features, scale = _encoded(filled, kinds), getattr(estimator, "scale", False)
    if not features.shape[1]:
        reasons = "; ".join(dict.fromkeys(getattr(kind, "reason", "") for kind in kinds))
        raise InputError(f"No column is left to use, as each is set aside ({reasons}).")
    unscaled = Preparation(kinds, Scaling.identity(features.shape[1]), bool(scale), gaps)
    preparation = replace(unscaled, scaling=fit_scaling(features, scale, unscaled.is_category))
    require_measurable(rows := preparation.scaling.apply(features))
    varying = np.flatnonzero(is_varying(features)).tolist()
    return Prepared(preparation, rows, varying, features, numbers)


def new_numbers(model: Any, table: Any) -> np.ndarray:
    """New rows, checked against a fitted model's columns, with NaN for a gap."""
    numbers = _checked_numbers(model, table)
    return model.preparation_.gaps.marked(numbers, _are_measured(model.preparation_.kinds))


def new_rows(model: Any, table: Any) -> np.ndarray:
    """New rows, prepared as a fitted model's own were. It warns of gaps and unseen values."""
    numbers = _checked_numbers(model, table)
    rows = model.preparation_.apply(numbers)
    for notice in _notices(model, numbers):
        warnings.warn(notice, stacklevel=3)
    return rows


def _with_kinds(estimator: Any, table: Any, takes_any: bool) -> tuple[Any, tuple[Kind, ...]]:
    """The table, read if it was a path, and its columns' kinds, unless it is plain numbers."""
    table = estimator._read(table) if hasattr(estimator, "_read") else table
    if (frame := _as_frame(table)) is None:
        return table, ()
    reasons: dict[int, str] = getattr(estimator, "_reasons_to_set_aside", lambda _: {})(frame)
    return table, tuple(
        SetAside(reasons[j]) if j in reasons else kind_of(column, takes_any)
        for j, (_, column) in enumerate(frame.items())
    )


def _checked_numbers(model: Any, table: Any) -> np.ndarray:
    check_is_fitted(model, "preparation_")
    preparation: Preparation = model.preparation_
    is_measured = _are_measured(preparation.kinds)
    table = model._read(table, is_new=True) if hasattr(model, "_read") else table
    frame = None if is_measured.all() else _as_frame(table)
    if frame is not None and hasattr(model, "feature_names_in_"):
        names = pd.Index(model.feature_names_in_)
        if set(names[is_measured]) <= set(frame.columns) and frame.columns.is_unique:
            table = frame.reindex(columns=names)
    elif frame is None and not is_measured.all() and np.ndim(table) == 2:
        table = pd.DataFrame(table, columns=getattr(model, "feature_names_in_", None))
    finite = is_measured.all() and not preparation.gaps.are_filled
    return validate_data(
        model, preparation.numbers(table), dtype=np.float64, reset=False, ensure_all_finite=finite
    )


def _notices(model: Any, numbers: np.ndarray) -> Iterator[str]:
    preparation: Preparation = model.preparation_
    names = getattr(model, "feature_names_in_", [f"x{j}" for j in range(len(preparation.kinds))])
    is_measured = _are_measured(preparation.kinds)
    is_category = np.array([isinstance(kind, Category) for kind in preparation.kinds])
    gaps = np.isnan(preparation.gaps.marked(numbers, is_measured))
    for cells, words in (
        (gaps & is_measured, "Gaps were filled with the training rows' median"),
        (gaps & is_category, "Gaps count as none of the categories"),
        (
            (numbers == UNSEEN) & is_category,
            "Values that were rare or unseen in the fit match none",
        ),
    ):
        if len(columns := np.flatnonzero(counts := cells.sum(axis=0))):
            some = [f"{names[j]!r} ({counted(counts[j], 'row')})" for j in columns[:_MOST_NAMED]]
            rest = len(columns) - _MOST_NAMED
            yield f"{words}: {', '.join(some)}{f' and {rest:,} more' * (rest > 0)}."


def _are_measured(kinds: Sequence[Kind]) -> np.ndarray:
    return np.array([kind.is_measured for kind in kinds])


def _as_frame(table: Any) -> pd.DataFrame | None:
    """The table with each column's own type, or None if it can only be taken as float64."""
    if isinstance(table, pd.DataFrame):
        return table
    if hasattr(table, "__arrow_c_stream__") and hasattr(table, "columns"):
        return pa.table(table).to_pandas()
    if isinstance(table, list | tuple) and table and hasattr(table[0], "dtype"):
        table = np.asarray(table)
    if isinstance(table, np.ndarray) and table.ndim == 2 and table.dtype.char in "ef":
        return pd.DataFrame(table.astype(table.dtype.char, copy=False), copy=False)
    return None


def _numbers(table: Any, kinds: Sequence[Kind]) -> Any:
    frame = None if all(kind == NUMBER for kind in kinds) else _as_frame(table)
    if frame is None or frame.shape[1] != len(kinds):
        return table
    columns = zip(kinds, frame.items(), strict=True)
    return pd.concat(
        [kind.numbers(column).rename(name) for kind, (name, column) in columns], axis=1
    )


def _encoded(numbers: np.ndarray, kinds: Sequence[Kind]) -> np.ndarray:
    if all(kind == NUMBER for kind in kinds):
        return numbers
    return np.hstack([kind.encode(column) for kind, column in zip(kinds, numbers.T, strict=True)])
