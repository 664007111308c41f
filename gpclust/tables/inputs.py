"""Whatever an estimator is given, as rows of numbers: a path, a frame, an array or read rows."""

import os
from pathlib import Path
from typing import Any

import numpy as np

from gpclust.runtime.errors import InputError
from gpclust.tables.advice import notices_of_fit, set_aside_numbers
from gpclust.tables.deciding import decide_schema
from gpclust.tables.files.formats import read_columns
from gpclust.tables.kinds.numbers import Number
from gpclust.tables.matching import matched
from gpclust.tables.options import ReadOptions
from gpclust.tables.raw.cells import RawTable
from gpclust.tables.raw.containers import as_array, raw_array, raw_frame
from gpclust.tables.reading import naming, open_for
from gpclust.tables.schema import Rows, Schema
from gpclust.tables.table import Table, frame_of
from gpclust.tables.values import read_features, refuse_gaps
from gpclust.tables.wording import quoted


def training_rows(X: Any, options: ReadOptions) -> tuple[Rows, list[str]]:
    """X under the schema that is decided from it, and what the user should know of that."""
    if isinstance(X, Rows):
        return X, []
    with naming(_source(X)):
        if isinstance(X, str | os.PathLike):
            raw: RawTable | None = read_columns(Path(X).expanduser(), options)
        else:
            raw = raw_frame(X)
    if raw is None:
        array = as_array(X, options.categories, takes_gaps=options.missing == "impute")
        if array.dtype == np.float64 and not options.categories:  # There is nothing to decide.
            return Rows(Schema.of_numbers(array.shape[1]), array), []
        raw = raw_array(array)
    with naming(_source(X)):
        if not len(raw) or not raw.columns:
            raise InputError("it holds no data")
        schema = decide_schema(raw, options)
        numbers, notices = _numbers(schema, raw, options, is_new=False)
    set_aside = [
        f"Set aside {quoted(column.name)}: {column.reason}. To use it, give `keep_columns`."
        for column in set_aside_numbers(schema, raw)
    ]
    return Rows(schema, numbers), [*set_aside, *notices_of_fit(schema, options), *notices]


def numbers_under(schema: Schema, X: Any, estimator: str) -> tuple[np.ndarray, list[str]]:
    """New rows as the schema reads them, and a notice of any cells that do not fit it."""
    if isinstance(X, Rows):
        if X.schema == schema:
            return X.numbers, []
        X = X.frame if isinstance(X, Table) else frame_of(X)
    if isinstance(X, str | os.PathLike):
        with naming(X):
            return _numbers(*open_for(schema, X, {}), is_new=True)
    options = ReadOptions(missing=schema.missing, missing_values=schema.missing_values)
    if (raw := raw_frame(X)) is None:
        are_plain = all(type(c.kind) is Number and not c.kind.codes for c in schema.used)
        fills_gaps = schema.missing == "impute"
        array = as_array(X, takes_text=fills_gaps or not are_plain, takes_gaps=fills_gaps)
        if array.shape[1] not in (len(schema), len(schema.used)):
            raise InputError(
                f"X has {array.shape[1]} features, but {estimator} is expecting "
                f"{len(schema.used)} features as input."
            )
        is_as_it_is = are_plain and not schema.missing_values and array.shape[1] == len(schema.used)
        if is_as_it_is and array.dtype.kind in "iuf" and np.isfinite(array).all():
            return array.astype(float, copy=False), []
        raw = raw_array(array)
    with naming(_source(X)):
        if not len(raw):
            raise InputError("it holds no data")
        raw = raw.with_missing_values(schema.missing_values)
        return _numbers(matched(schema, raw, options), raw, options, is_new=True)


def _numbers(
    schema: Schema, raw: RawTable, options: ReadOptions, is_new: bool
) -> tuple[np.ndarray, list[str]]:
    """An estimator has a label for every row, so it drops none."""
    numbers, notices = read_features(schema, raw, options, is_new)
    if options.missing != "impute":
        fix = "this model takes no NaN or inf, so fill it in or leave the row out"
        refuse_gaps(schema, np.isnan(numbers) & schema.is_measured, raw, options, fix)
    return numbers, notices


def _source(X: object) -> str | os.PathLike[str]:
    return X if isinstance(X, str | os.PathLike) else "The table"
