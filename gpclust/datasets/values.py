"""The features' cells as a finite matrix, or an error that names the cell in the way."""

import re
from typing import NamedTuple

import numpy as np

from gpclust.datasets.cells import TEXT, WHOLE, decimal_marks, to_floats
from gpclust.datasets.grid import quoted
from gpclust.datasets.layout import Body
from gpclust.datasets.options import ReadOptions
from gpclust.runtime.errors import InputError

_TOTAL = re.compile(r"((grand |sub)?totals?|sum|summe|gesamt):?", re.IGNORECASE)
_MEAN = re.compile(r"(mean|average|avg):?", re.IGNORECASE)
_LEAST_TERMS = 3


class Values(NamedTuple):
    X: np.ndarray
    kept: np.ndarray
    imputed: np.ndarray
    notes: list[str]


def read_values(body: Body, features: dict[int, str], options: ReadOptions) -> Values:
    _refuse_text(body, features, options)
    marks = decimal_marks(body.grid, body.kinds, features, options)
    X = np.empty((len(body.grid), len(features)))
    for position, (j, mark) in enumerate(zip(features, marks, strict=True)):
        X[:, position] = to_floats(body.grid.column(j), body.kinds[:, j], mark)
    X[np.isin(X, _numbers_among(options))] = np.nan
    if not body.grid.typed:
        _refuse_totals(body, X, options)
    values = _settle_gaps(X, body, features, options)
    if "," in marks:
        values.notes.insert(0, "Numbers have decimal commas.")
    return values


def _numbers_among(options: ReadOptions) -> list[float]:
    """A code such as -999 stands for a missing value also when it is written -999.0."""
    words = map(str, options.missing_values)
    return [float(word) for word in words if re.fullmatch(r"-?[0-9]+(\.[0-9]*)?", word)]


def _refuse_text(body: Body, features: dict[int, str], options: ReadOptions) -> None:
    kinds = body.kinds[:, list(features)]
    if not (kinds == TEXT).any():
        return
    i, position = divmod(int(np.argmax(kinds == TEXT)), len(features))
    j, name = list(features.items())[position]
    row, text = body.grid.row_numbers[i], body.grid.cell(i, j)
    no_numbers = not (kinds[i] >= WHOLE).any()
    if no_numbers and i == 0 and body.header_number:
        fix = f"if that row holds units, give {options.say_ignore_row(row)}; "
        fix += f"if it holds the column names, {options.say_ignore_row(body.header_number)}"
    elif no_numbers and len(features) > 1:
        fix = f"if that row holds units, names or a remark, give {options.say_ignore_row(row)}"
    else:
        word = text if len(text) <= 40 and text.isprintable() else None
        fix = f"mend it, or give {options.say('missing_values', word)}"
        fix += f" or {options.say('ignore_columns', name)}"
    if i == 0 and body.header is None:
        fix += f"; if it holds the column names, give {options.say('header', True)}"
    raise InputError(f"row {row}, column {quoted(name)} holds {quoted(text)}, not a number; {fix}")


def _refuse_totals(body: Body, X: np.ndarray, options: ReadOptions) -> None:
    """A last row of totals would be a far outlier, and would flatten every scaled feature."""
    last = len(X) - 1
    cells = body.grid.row(last)
    with np.errstate(all="ignore"):
        sums, blank = np.nansum(X[:-1], axis=0), np.isnan(X[-1])
        adds_up = np.isclose(sums, X[-1], rtol=1e-6, atol=0)
        averages = np.isclose(sums / last, X[-1], rtol=0.01, atol=0)
    telling = adds_up & (np.count_nonzero(X[:-1], axis=0) >= _LEAST_TERMS)
    if last and (
        any(_TOTAL.fullmatch(c) and c != body.grid.cell(last - 1, j) for j, c in enumerate(cells))
        or (any(map(_MEAN.fullmatch, cells)) and (averages | blank).all())
        or (telling.sum() >= 2 and (adds_up | blank).all())
    ):
        row = body.grid.row_numbers[last]
        raise InputError(
            f"row {row} looks like the totals or means of the rows above; "
            f"give {options.say_ignore_row(row)} or, if it is data, move it up"
        )


def _settle_gaps(
    X: np.ndarray, body: Body, features: dict[int, str], options: ReadOptions
) -> Values:
    gaps = ~np.isfinite(X)
    everything, n_gaps = np.ones(len(X), bool), int(gaps.sum())
    if not n_gaps:
        return Values(X, everything, gaps, [])
    if options.missing == "impute" and len(options.medians) == X.shape[1]:
        note = f"Missing or infinite values replaced by the training data's median: {n_gaps:,}."
        return Values(np.where(gaps, options.medians, X), everything, gaps, [note])
    if len(void := np.flatnonzero(gaps.all(axis=0))):
        name = list(features.values())[void[0]]
        raise InputError(f"column {quoted(name)} has no finite value in any row")
    if options.missing == "impute":
        for position in np.flatnonzero(gaps.any(axis=0)):
            X[gaps[:, position], position] = np.median(X[~gaps[:, position], position])
        note = f"Missing or infinite values replaced by their column's median: {n_gaps:,}."
        blank = body.grid.row_numbers[gaps.all(axis=1)]
        warnings = [f"Nothing but medians is in {name_rows(blank)}."] if len(blank) else []
        return Values(X, everything, gaps, [note, *warnings])
    if options.missing == "drop":
        kept = ~gaps.any(axis=1)
        if not kept.any():
            raise InputError(
                f"every row has a missing value; give {options.say('missing', 'impute')}"
            )
        note = f"Dropped for missing or infinite values: {name_rows(body.grid.row_numbers[~kept])}."
        return Values(X[kept], kept, gaps[kept], [note])
    raise _gap_error(X, body, features, options)


def _gap_error(
    X: np.ndarray, body: Body, features: dict[int, str], options: ReadOptions
) -> InputError:
    gaps = ~np.isfinite(X)
    i, position = divmod(int(np.argmax(gaps)), len(features))
    j, name = list(features.items())[position]
    row, text = body.grid.row_numbers[i], body.grid.cell(i, j)
    if len(features) > 1 and np.isnan(X[i]).all():
        return InputError(
            f"row {row} has no value in column {quoted(name)} or any other feature; if it holds "
            f"units or a remark, give {options.say_ignore_row(row)}, "
            f"else {options.say('missing', 'drop')}"
        )
    what = "infinite" if np.isinf(X[i, position]) else "missing"
    return InputError(
        f"row {row}, column {quoted(name)} is "
        + (f"{what} ({quoted(text)})" if text else "empty")
        + (f", the first of {gaps.sum():,} such values" if gaps.sum() > 1 else "")
        + f"; give {options.say('missing', 'drop')} or {options.say('missing', 'impute')}"
    )


def name_rows(numbers: np.ndarray | list[int], most: int = 10) -> str:
    rest = f" and {len(numbers) - most:,} more" if len(numbers) > most else ""
    return f"row{'s' * (len(numbers) > 1)} {', '.join(map(str, numbers[:most]))}{rest}"
