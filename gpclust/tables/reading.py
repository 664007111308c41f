"""The one reader of data files, for studies, estimators and the command line alike.

A file becomes columns of cells (`files`). A fit decides their schema (`deciding`), and new rows are
matched to it (`matching`). The schema then turns the cells into numbers (`values`).
"""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from gpclust.runtime.errors import InputError
from gpclust.tables import advice
from gpclust.tables.deciding import decide_schema, schema_to_describe
from gpclust.tables.files.formats import read_columns
from gpclust.tables.files.labels import read_labels
from gpclust.tables.kinds.categories import Category, as_categorical
from gpclust.tables.kinds.ordered import Ordered
from gpclust.tables.kinds.unused import EMPTY_COLUMN, NOT_ASKED_FOR
from gpclust.tables.matching import ABSENT, matched, measures_nothing
from gpclust.tables.options import ReadOptions
from gpclust.tables.raw.cells import UNSAVED, RawTable
from gpclust.tables.raw.finding import Finder
from gpclust.tables.schema import Rows, Schema
from gpclust.tables.table import Table
from gpclust.tables.values import read_features, read_numbers, refuse_gaps
from gpclust.tables.wording import name_rows

FilePath = str | os.PathLike[str]


def read_table(path: FilePath, **options: Any) -> Table:
    """Read the features, labels and ids of a CSV, TSV, Excel, Parquet, ARFF or .npy file.

    A folder is read as the Parquet files in it.
    With ``categories=True``, text and true or false are read too, and `frame` has them all.
    `options` are those of docs/files.md, such as ``label_column="species"`` or
    ``missing="drop"``. A file that is faulty or ambiguous raises a ValueError that names the
    place and the option that settles it.
    """
    settings = ReadOptions(**options)
    with naming(path):
        raw = read_columns(Path(path).expanduser(), settings)
        with _with_warning(raw):
            schema = decide_schema(raw, settings)
            table = _table(schema, raw, str(path), settings, is_new=False)
    table.notes.extend(advice.notices_of_fit(schema, settings))
    table.notes.extend(advice.notes_of_file(schema, raw, table.numbers, settings))
    return table


def read_new_table(schema: Schema, path: FilePath, **options: Any) -> Table:
    """A file of new rows, read through a fit's schema. `options` add to what that remembers."""
    with naming(path):
        placed, raw, settings = open_for(schema, path, options)
        with _with_warning(raw):
            table = _table(placed, raw, str(path), settings, is_new=True)
    return replace(table, schema=schema)


def open_for(
    schema: Schema, path: FilePath, given: dict[str, Any]
) -> tuple[Schema, RawTable, ReadOptions]:
    """The schema as it is matched to a file, the file's cells, and the options that read them.

    The fit's delimiter, sheet and encoding serve a file that cannot be read without them.
    """
    options: dict[str, Any] = {"missing": schema.missing} | given
    options["missing_values"] = [*schema.missing_values, *given.get("missing_values", ())]
    own, remembered = ReadOptions(**options), schema.file_format
    more = {
        name: remembered[name]
        for name in ("delimiter", "sheet", "encoding")
        if name not in given and remembered.get(name) not in (None, getattr(own, name))
    }
    attempts = [own, replace(own, **more)] if more else [own]
    if remembered.get("header") is False and "header" not in given:
        attempts = [replace(attempt, header=False) for attempt in attempts] + attempts
    errors = []
    for settings in attempts:
        try:
            raw = read_columns(Path(path).expanduser(), settings, [c.name for c in schema.used])
            placed = matched(schema, raw, settings)
        except InputError as error:
            errors.append(error)
            continue
        if more and settings.encoding == more.get("encoding"):
            note = f"Read with the fit's {own.say('encoding', settings.encoding)}."
            raw = replace(raw, notes=(*raw.notes, note))
        return placed, raw, settings
    raise errors[0]


def read_described(
    schema: Schema, raw: RawTable, options: ReadOptions
) -> tuple[Rows | None, list[str]]:
    """The columns of `describe` that are no features, and a notice of any cells that misfit."""
    used = {column.place for column in schema.used}
    if not (places := [j for j in Finder(raw).each(options.describe) if j not in used]):
        return None, []
    own = schema_to_describe(raw, places, options)
    numbers, notices = read_numbers(own, raw, replace(options, missing="impute"))
    return Rows(own, numbers), notices


@contextmanager
def naming(source: FilePath) -> Iterator[None]:
    """Put the file's name in front of a fault in it."""
    try:
        yield
    except InputError as error:
        error.args = (f"{source}: {error}",)
        raise


@contextmanager
def _with_warning(raw: RawTable) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        if raw.warning:
            error.args = (f"{error}. {raw.warning}",)
        raise


def _table(schema: Schema, raw: RawTable, path: str, options: ReadOptions, is_new: bool) -> Table:
    numbers, misfit_notes = read_features(schema, raw, options, is_new)
    kept, gap_notes = _rows_to_keep(schema, raw, numbers, options, is_new)
    finder = Finder(raw)
    labels = read_labels(raw, finder.label(options), options)
    is_kept_label = kept[~raw.is_empty_row]
    left_out = _left_out(schema, raw, finder.left_out(options))
    ids = finder.each(options.id_columns) or _default_ids(schema, left_out)
    categories = {
        column.name: as_categorical(raw.columns[column.place], column.kind, part)[kept].array
        for column, part in schema.split(numbers)
        if isinstance(column.kind, Category) and not is_new
    }
    described, more_misfits = read_described(schema, raw, options)
    notes = [*raw.notes, *misfit_notes, *more_misfits, *gap_notes]
    if not raw.is_named:
        notes.append("There is no header, so columns go by position.")
    return Table(
        schema,
        numbers if kept.all() else numbers[kept],
        row_numbers=raw.row_numbers[kept],
        labels=labels.codes[is_kept_label] if labels else None,
        has_label=labels.is_given[is_kept_label] if labels else None,
        classes=labels.classes if labels else [],
        ids=pd.DataFrame(
            {raw.names[j]: raw.columns[j].text.to_pandas() for j in ids}, range(len(raw))
        ),
        kept=kept,
        left_out={raw.names[j]: why for j, why in left_out.items()},
        source=f"{path} ({raw.description})",
        notes=notes + (labels.notes if labels else []),
        categories=pd.DataFrame(categories, range(kept.sum())),
        described=None if described is None else Rows(described.schema, described.numbers[kept]),
        ignored={column: raw.columns[finder.one(column)] for column in options.ignore_columns},
    )


def _rows_to_keep(
    schema: Schema, raw: RawTable, numbers: np.ndarray, options: ReadOptions, is_new: bool
) -> tuple[np.ndarray, list[str]]:
    kept, notes = ~raw.is_empty_row, []
    if not kept.any():
        raise InputError("it holds no data")
    if not kept.all():
        notes.append(f"Empty, and so in no cluster: {name_rows(raw.row_numbers[~kept])}.")
    gaps = np.isnan(numbers) & schema.is_measured & kept[:, None]
    if not gaps.any():
        return kept, notes
    if options.missing == "error":
        fix = f"give {options.say_either('missing', 'drop', 'impute')}"
        refuse_gaps(schema, gaps, raw, options, fix)
    has_gap = gaps.any(axis=1)
    if options.missing == "drop":
        if has_gap[kept].all():
            raise InputError(
                f"every row has a missing value; give {options.say('missing', 'impute')}"
            )
        dropped = name_rows(raw.row_numbers[has_gap])
        return kept & ~has_gap, [*notes, f"Dropped for missing or infinite values: {dropped}."]
    if not is_new:
        notes.append(f"There are gaps in {advice.count_by_column(schema, gaps)}.")
    if len(blank := raw.row_numbers[kept & np.isnan(numbers).all(axis=1)]):
        notes.append(f"No feature has a value in {name_rows(blank)}.")
    return kept, notes


def _left_out(schema: Schema, raw: RawTable, by_user: dict[int, str]) -> dict[int, str]:
    """Why, for the place of each column that is no feature."""
    known = {column.place: column for column in schema}
    reasons = {}
    for j in raw.present:
        if j in known and known[j].is_used:
            continue
        if j in by_user or j in known:
            reasons[j] = by_user.get(j) or known[j].reason
        elif raw.columns[j].is_empty.all():
            reasons[j] = EMPTY_COLUMN
        else:
            reasons[j] = "not in the fit" if measures_nothing(raw, j) else NOT_ASKED_FOR
    return reasons


def _default_ids(schema: Schema, left_out: dict[int, str]) -> list[int]:
    """The columns that tell a reader which row is which."""
    ids = [j for j, why in left_out.items() if why not in (EMPTY_COLUMN, UNSAVED, NOT_ASKED_FOR)]
    words = (c.place for c in schema if isinstance(c.kind, Category | Ordered))
    return sorted({*ids, *words} - {ABSENT})
