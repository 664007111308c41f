"""The one reader of data files, for studies and the command line alike.

A file becomes typed columns (`formats`); for text and Excel, that takes finding the table among
the cells (`layout`). The columns get their parts (`columns`), and the features their values
(`values`).
"""

import os
from collections import defaultdict
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from gpclust.runtime.errors import InputError
from gpclust.tables.files.cells import TEXT, WHOLE
from gpclust.tables.files.columns import Roles, assign_roles, how_to_use, name_some, named_like_ids
from gpclust.tables.files.contents import Contents, Kind
from gpclust.tables.files.formats import read_file
from gpclust.tables.files.grid import UNSAVED, quoted
from gpclust.tables.files.labels import Labels, encode_labels, read_labels_file
from gpclust.tables.files.layout import find_table
from gpclust.tables.files.options import ReadOptions
from gpclust.tables.files.table import Table
from gpclust.tables.files.values import read_values

_LEAST_ROWS_TO_SUSPECT = 20
_SERIAL_DATES = (36_526, 49_310)  # the years 2000 to 2034, as spreadsheets count days
_CHOSEN = ("ignored", "id", "labels")  # the reasons that the user gave


def read_table(path: str | os.PathLike[str], **options: Any) -> Table:
    """Read the features, labels and ids of a CSV, TSV, Excel, Parquet, ARFF or .npy file.

    A folder is read as the Parquet files in it.
    With ``categories=True``, text and true or false are read too, and `frame` has them all.
    `options` are the fields of `ReadOptions`, such as ``label_column="species"`` or
    ``missing="drop"``. A file that is faulty or ambiguous raises a ValueError that names the
    place and the option that settles it.
    """
    settings = ReadOptions(**options)
    try:
        return _read(Path(path).expanduser(), settings)
    except InputError as error:
        raise InputError(f"{path}: {error}") from error.__cause__


def _read(path: Path, options: ReadOptions) -> Table:
    found = read_file(path, options)
    if isinstance(found, Contents):
        return table_of(found, str(path), options)
    try:
        return table_of(find_table(found, options), str(path), options)
    except InputError as error:
        if found.warning:
            raise InputError(f"{error}. {found.warning}") from None
        raise


def table_of(contents: Contents, source: str, options: ReadOptions) -> Table:
    if not len(contents):
        raise InputError("it holds no data")
    roles = assign_roles(contents, options)
    if not roles.features and not (roles.categories or options.category_columns):
        raise _no_features_error(contents, roles, options)
    values = read_values(contents, roles.features, options)
    labels = _read_labels(contents, roles, options)
    ids = {roles.names[j]: contents.columns[j].text.to_pandas() for j in roles.ids}
    notes = [*_file_notes(contents, roles), *values.notes, *(labels.notes if labels else [])]
    cells = {name: contents.columns[j].categories() for j, name in roles.categories.items()}
    categories = pd.DataFrame(cells, index=pd.RangeIndex(len(contents)))[values.kept]
    in_order = (
        sorted((roles.features | roles.categories).items()) if cells else roles.features.items()
    )
    notes += _case_notes(categories)
    return Table(
        categories=categories.reset_index(drop=True),
        column_order=[name for _, name in in_order],
        layout=sheet_layout(contents, roles.names),
        X=values.X,
        feature_names=list(roles.features.values()),
        row_numbers=contents.row_numbers[values.kept],
        labels=labels.codes[values.kept] if labels else None,
        classes=labels.classes if labels else [],
        ids=pd.DataFrame(ids, index=pd.RangeIndex(len(contents))),
        kept=values.kept,
        imputed=values.imputed,
        left_out={roles.names[j]: why for j, why in roles.left_out.items()},
        source=f"{source} ({contents.description})",
        notes=notes + _column_advice(contents, roles, values.X, options),
    )


def sheet_layout(contents: Contents, names: list[str]) -> dict[str, Any]:
    """A file that is no sheet or text is taken to be opened under one row of names."""
    return {"columns": names, "first_row": 2 if contents.typed else int(contents.row_numbers[0])}


def _case_notes(categories: pd.DataFrame) -> Iterator[str]:
    """They are kept apart, since codes such as Aa and AA differ in nothing else."""
    for name, cells in categories.items():
        words = pd.Series(cells.dropna().unique().astype(str))
        if len(alike := words[words.str.casefold().duplicated(keep=False)]):
            pair = sorted(alike, key=str.casefold)[:2]
            yield f"In {quoted(str(name))}, {' and '.join(map(quoted, pair))} are two categories."


def _no_features_error(contents: Contents, roles: Roles, options: ReadOptions) -> InputError:
    columns, names = contents.columns, roles.names
    reasons = [f"{quoted(names[j])}: {why}" for j, why in roles.left_out.items()]
    fixes: dict[Kind, str] = {}
    for j, why in roles.left_out.items():
        if why not in _CHOSEN and (columns[j].cell_kinds >= TEXT).any():
            fixes.setdefault(columns[j].kind, how_to_use(columns[j], names[j], options))
    advice = list(dict.fromkeys(fixes.values()))
    if contents.delimiter and len(columns) == 1 and Kind.TEXT in fixes:
        advice.insert(0, f"if it has several columns, give their {options.say('delimiter')}")
    shown = "; ".join(reasons[:3]) + (f"; {len(reasons) - 3:,} more" if len(reasons) > 3 else "")
    takes = "numbers or categories" if options.categories else "numbers"
    cause = f"no column is left to cluster on, which takes {takes} ({shown})"
    return InputError("; ".join([cause, *advice]))


def _read_labels(contents: Contents, roles: Roles, options: ReadOptions) -> Labels | None:
    if options.labels_path is not None:
        path = Path(options.labels_path).expanduser()
        return encode_labels(read_labels_file(path, len(contents), options), options)
    if roles.label is not None:
        column = contents.columns[roles.label]
        declared = column.kind is Kind.CATEGORY and not column.stores_numbers
        return encode_labels(column.text, options, declared)
    if options.noise_label is not None:
        raise InputError(
            f"{options.say('noise_label')} needs {options.say('label_column')} "
            f"or {options.say('labels_path')}"
        )
    return None


def _file_notes(contents: Contents, roles: Roles) -> list[str]:
    notes = list(contents.notes)
    if not contents.named:
        notes.append("There is no header, so columns go by position.")
    remarked = defaultdict(list)
    for j, name in roles.features.items():
        for remark in contents.columns[j].remarks:
            if remark != UNSAVED and contents.columns[j].kind is Kind.NUMBER:
                remarked[remark].append(name)
    return notes + [f"Used although {why}: {name_some(names)}." for why, names in remarked.items()]


def _column_advice(
    contents: Contents, roles: Roles, X: np.ndarray, options: ReadOptions
) -> list[str]:
    """Where numbers were taken for ids or labels, or may be such, say how to decide otherwise."""
    if options.feature_columns or not X.shape[1]:
        return []
    advice = []
    guessed = [j for j, why in roles.left_out.items() if why not in _CHOSEN]
    if any((contents.columns[j].cell_kinds >= WHOLE).all() for j in guessed):
        advice.append(f"To use numbers that were left out, give {options.say('keep_columns')}.")
    kept = {str(name).casefold() for name in options.keep_columns}
    named = [
        name
        for name, values in zip(roles.features.values(), X.T, strict=True)
        if named_like_ids(name) and name.casefold() not in kept and not (values % 1).any()
    ]
    if named:
        advice.append(
            f"Named like ids, but with the values of flags or counts: {name_some(named)}. "
            f"To leave one out, give {options.say('ignore_columns', named[0])}."
        )
    low, high = X.min(axis=0), X.max(axis=0)
    like_days = (low >= _SERIAL_DATES[0]) & (high < _SERIAL_DATES[1]) & (low % 1 == 0)
    if not contents.typed and like_days.any():
        name = list(roles.features.values())[like_days.argmax()]
        fix = options.say("ignore_columns", name)
        advice.append(f"Feature {quoted(name)} may be a spreadsheet's dates; if so, give {fix}.")
    if len(X) < _LEAST_ROWS_TO_SUSPECT or X.shape[1] < 2:
        return advice
    first, *_, last = roles.features.values()
    whole = (X[:, [0, -1]] % 1 == 0).all(axis=0)
    if whole[0] and len(np.unique(X[:, 0])) == len(X):
        fix = options.say("id_columns", first)
        advice.append(f"Feature {quoted(first)} never repeats; if it is an id, give {fix}.")
    unlabelled = roles.label is None and options.labels_path is None
    if whole[1] and unlabelled and not contents.named and (X[:, :-1] % 1).any():
        fix = options.say("label_column", last)
        advice.append(f"The last feature has whole numbers; if they are labels, give {fix}.")
    return advice
