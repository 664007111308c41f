"""The features' cells as a finite matrix, or an error that names the cell in the way."""

import re
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from gpclust.runtime.errors import InputError
from gpclust.tables.files.cells import (
    COMMA,
    POINT,
    TEXT,
    UNSURE_COMMA,
    UNSURE_POINT,
    WHOLE,
    numbers_among,
)
from gpclust.tables.files.columns import how_to_use, name_some
from gpclust.tables.files.contents import Contents, Kind
from gpclust.tables.files.grid import UNSAVED, name_rows, quoted
from gpclust.tables.files.options import ReadOptions
from gpclust.tables.gaps import Gaps
from gpclust.tables.kinds import Constant

_TOTAL = re.compile(r"((grand |sub)?totals?|sum|summe|gesamt):?", re.IGNORECASE)
_MEAN = re.compile(r"(mean|average|avg):?", re.IGNORECASE)
_LEAST_TERMS = 3


class Values(NamedTuple):
    X: np.ndarray
    kept: np.ndarray
    imputed: np.ndarray
    notes: list[str]


def read_values(contents: Contents, features: dict[int, str], options: ReadOptions) -> Values:
    if not features:
        nothing = np.empty((len(contents), 0))
        return Values(nothing, np.ones(len(contents), bool), nothing.astype(bool), [])
    _refuse_text(contents, features, options)
    marks = _decimal_marks(contents, features, options)
    X = np.empty((len(contents), len(features)))
    for position, (j, mark) in enumerate(zip(features, marks, strict=True)):
        X[:, position] = contents.columns[j].numbers(mark)
    X[np.isin(X, numbers_among(options.missing_values))] = np.nan
    if not contents.typed:
        _refuse_totals(contents, X, options)
    values = _settle_gaps(X, contents, features, options)
    if "," in marks:
        values.notes.insert(0, "Numbers have decimal commas.")
    if levelled := _level_rounding(values.X, contents, features):
        values.notes.append(f"Made constant, as only rounding varies: {name_some(levelled)}.")
    return values


def _level_rounding(X: np.ndarray, contents: Contents, features: dict[int, str]) -> list[str]:
    """In float64, the rounding of a narrower type would pass for a signal, and be scaled up."""
    levelled = []
    for values, (j, name) in zip(X.T, features.items(), strict=True):
        stored_as = contents.columns[j].values.type
        is_narrow = stored_as in (pa.float16(), pa.float32())
        if is_narrow and (constant := Constant.of_values(values, stored_as.to_pandas_dtype())):
            values[:] = constant.value
            levelled.append(name)
    return levelled


def _decimal_marks(contents: Contents, features: dict[int, str], options: ReadOptions) -> list[str]:
    """The decimal mark of each feature: the one given, or its own cells', or else the file's."""
    shown = {j: _marks_shown(contents.columns[j].cell_kinds) for j in features}
    in_file = set().union(*shown.values())
    marks = []
    for j, name in features.items():
        column = contents.columns[j]
        mark = options.decimal or _likely_mark(column.cell_kinds, shown[j], in_file, contents)
        at_odds = {".": [COMMA], ",": [POINT], None: [UNSURE_POINT, UNSURE_COMMA]}[mark]
        if len(rows := np.flatnonzero(np.isin(column.cell_kinds, at_odds))):
            cell = f"row {contents.row_numbers[rows[0]]}, column {quoted(name)}"
            cell += f" holds {quoted(column.text[rows[0]].as_py())}"
            if mark:
                raise InputError(
                    f"{cell}, but the decimal mark is {mark!r}; use one mark throughout"
                )
            raise InputError(
                f"{cell}, in which the mark may be decimal or part thousands; "
                f"give {options.say('decimal', 'point')} or {options.say('decimal', 'comma')}"
            )
        marks.append(mark or ".")
    return marks


def _marks_shown(kinds: np.ndarray) -> set[str]:
    return {mark for mark, kind in ((".", POINT), (",", COMMA)) if (kinds == kind).any()}


def _likely_mark(
    kinds: np.ndarray, in_column: set[str], in_file: set[str], contents: Contents
) -> str | None:
    """None where the evidence is lacking or at odds."""
    if in_column:
        return "." if (kinds == POINT).sum() >= (kinds == COMMA).sum() else ","
    suggests_commas = "," in in_file or (contents.delimiter == ";" and not in_file)
    if UNSURE_COMMA in kinds or (UNSURE_POINT in kinds and suggests_commas and not contents.typed):
        return next(iter(in_file)) if len(in_file) == 1 else None
    return "."


def _refuse_text(contents: Contents, features: dict[int, str], options: ReadOptions) -> None:
    kinds = np.column_stack([contents.columns[j].cell_kinds for j in features])
    is_text = (kinds == TEXT) & [contents.columns[j].kind is not Kind.BOOLEAN for j in features]
    if not is_text.any():
        return
    i, position = divmod(int(np.argmax(is_text)), len(features))
    j, name = list(features.items())[position]
    column = contents.columns[j]
    row, text = contents.row_numbers[i], column.text[i].as_py()
    no_numbers = not contents.typed and not (kinds[i] >= WHOLE).any()
    if (column.cell_kinds < WHOLE).all() and len(column.text.unique()) > 1:
        fix = how_to_use(column, name, options)
    elif no_numbers and i == 0 and contents.header_number:
        fix = f"if that row holds units, give {options.say_ignore_row(row)}; "
        fix += f"if it holds the column names, {options.say_ignore_row(contents.header_number)}"
    elif no_numbers and len(features) > 1:
        fix = f"if that row holds units, names or a remark, give {options.say_ignore_row(row)}"
    else:
        word = text if len(text) <= 40 and text.isprintable() else None
        fix = f"mend it, or give {options.say('missing_values', word)}"
        fix += f" or {options.say('ignore_columns', name)}"
    if i == 0 and not contents.named and not contents.typed:
        fix += f"; if it holds the column names, give {options.say('header', True)}"
    raise InputError(f"row {row}, column {quoted(name)} holds {quoted(text)}, not a number; {fix}")


def _refuse_totals(contents: Contents, X: np.ndarray, options: ReadOptions) -> None:
    """A last row of totals would be a far outlier, and would flatten every scaled feature."""
    last = len(X) - 1
    cells = [column.values[last].as_py() for column in contents.columns]
    above = [column.values[last - 1].as_py() for column in contents.columns]
    with np.errstate(all="ignore"):
        sums, blank = np.nansum(X[:-1], axis=0), np.isnan(X[-1])
        adds_up = np.isclose(sums, X[-1], rtol=1e-6, atol=0)
        averages = np.isclose(sums / last, X[-1], rtol=0.01, atol=0)
    telling = adds_up & (np.count_nonzero(X[:-1], axis=0) >= _LEAST_TERMS)
    if last and (
        any(_TOTAL.fullmatch(c) and c != before for c, before in zip(cells, above, strict=True))
        or (any(map(_MEAN.fullmatch, cells)) and (averages | blank).all())
        or (telling.sum() >= 2 and (adds_up | blank).all())
    ):
        row = contents.row_numbers[last]
        raise InputError(
            f"row {row} looks like the totals or means of the rows above; "
            f"give {options.say_ignore_row(row)} or, if it is data, move it up"
        )


def _settle_gaps(
    X: np.ndarray, contents: Contents, features: dict[int, str], options: ReadOptions
) -> Values:
    gaps = ~np.isfinite(X)
    everything, n_gaps = np.ones(len(X), bool), int(gaps.sum())
    if not n_gaps:
        return Values(X, everything, gaps, [])
    if options.missing == "impute" and len(options.medians) == X.shape[1]:
        note = f"Missing or infinite values replaced by the training data's median: {n_gaps:,}."
        return Values(
            Gaps("impute", (), np.array(options.medians)).fill(X), everything, gaps, [note]
        )
    if len(void := np.flatnonzero(gaps.all(axis=0))):
        name = list(features.values())[void[0]]
        raise InputError(f"column {quoted(name)} has no finite value in any row")
    if options.missing == "impute":
        X = Gaps.of(X, "impute").fill(X)
        note = f"Missing or infinite values replaced by their column's median: {n_gaps:,}."
        blank = contents.row_numbers[gaps.all(axis=1)]
        warnings = [f"Nothing but medians is in {name_rows(blank)}."] if len(blank) else []
        return Values(X, everything, gaps, [note, *warnings])
    if options.missing == "drop":
        kept = ~gaps.any(axis=1)
        if not kept.any():
            raise InputError(
                f"every row has a missing value; give {options.say('missing', 'impute')}"
            )
        note = f"Dropped for missing or infinite values: {name_rows(contents.row_numbers[~kept])}."
        return Values(X[kept], kept, gaps[kept], [note])
    raise _gap_error(X, contents, features, options)


def _gap_error(
    X: np.ndarray, contents: Contents, features: dict[int, str], options: ReadOptions
) -> InputError:
    gaps = ~np.isfinite(X)
    i, position = divmod(int(np.argmax(gaps)), len(features))
    j, name = list(features.items())[position]
    row, text = contents.row_numbers[i], contents.columns[j].text[i].as_py()
    if not text and UNSAVED in contents.columns[j].remarks:
        return InputError(
            f"row {row}, column {quoted(name)} has no value; calculate the formulas, or give "
            f"{options.say('missing', 'drop')} or {options.say('missing', 'impute')}"
        )
    if len(features) > 1 and np.isnan(X[i]).all():
        remark = f"if it holds units or a remark, give {options.say_ignore_row(row)}, else"
        return InputError(
            f"row {row} has no value in column {quoted(name)} or any other feature; "
            f"{'give' if contents.typed else remark} {options.say('missing', 'drop')}"
        )
    what = "infinite" if np.isinf(X[i, position]) else "missing"
    return InputError(
        f"row {row}, column {quoted(name)} is "
        + (f"{what} ({quoted(text)})" if text else "empty")
        + (f", the first of {gaps.sum():,} such values" if gaps.sum() > 1 else "")
        + f"; give {options.say('missing', 'drop')} or {options.say('missing', 'impute')}"
    )
