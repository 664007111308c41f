"""Profiles of a user's own table, with the columns that a model has never read."""

import os
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd

from gpclust.runtime.errors import InputError
from gpclust.tables.deciding import schema_to_describe
from gpclust.tables.describing.profiles import Profile
from gpclust.tables.inputs import numbers_under
from gpclust.tables.kinds.unused import Unused, is_named_like_ids
from gpclust.tables.matching import matched
from gpclust.tables.options import NameOrPlace, ReadOptions
from gpclust.tables.raw.cells import RawTable
from gpclust.tables.raw.containers import raw_frame
from gpclust.tables.reading import naming, open_for, read_described
from gpclust.tables.schema import Rows, Schema
from gpclust.tables.values import read_numbers


def profile_of(schema: Schema, X: Any, labels: np.ndarray) -> Profile:
    """Of every column of X. Of ids, free text and whatever cannot be read, it has only the gaps."""
    tables = [Rows(schema, numbers_under(schema, X, "the model")[0])]
    if (opened := _open(schema, X)) is None:
        return Profile(tables, labels)
    placed, raw, options = opened
    rest = []
    for j in sorted({*raw.present} - {column.place for column in placed.used}):
        if (rows := _amounts_or_categories(raw, j, options)) is not None:
            tables.append(rows)
        else:
            rest.append((raw.names[j], np.where(raw.columns[j].is_gap, np.nan, 0)))
    profile = Profile(tables, labels)
    profile.columns += [profile.gaps_of(name, Unused(""), values) for name, values in rest]
    return profile


def described_in(schema: Schema, X: Any, columns: Sequence[NameOrPlace]) -> Rows | None:
    """These columns of X, as `--describe` reads them. Any that the schema uses are left out."""
    if not len(columns):
        return None
    if (opened := _open(schema, X)) is None:
        raise InputError("`describe` names columns, so X must be a frame or a file.")
    placed, raw, options = opened
    with naming("The table"):
        return read_described(placed, raw, replace(options, describe=columns))[0]


def _open(schema: Schema, X: Any) -> tuple[Schema, RawTable, ReadOptions] | None:
    """None for an array, which has no columns but the model's."""
    if isinstance(X, str | os.PathLike):
        return open_for(schema, X, {})
    if isinstance(X, pd.Series) or (raw := raw_frame(X)) is None:
        return None
    options = ReadOptions(missing_values=schema.missing_values)
    raw = raw.with_missing_values(schema.missing_values)
    return matched(schema, raw, options), raw, options


def _amounts_or_categories(raw: RawTable, j: int, options: ReadOptions) -> Rows | None:
    cells, options = raw.columns[j], replace(options, missing="impute")
    if is_named_like_ids(raw.names[j]) and 2 * len(cells.distinct(~cells.is_gap)) > len(cells):
        return None
    try:
        schema = schema_to_describe(raw, [j], options)
        return Rows(schema, read_numbers(schema, raw, options)[0])
    except InputError:
        return None
