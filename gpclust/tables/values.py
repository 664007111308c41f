"""A table's cells as numbers, through a schema, or an error that names the cell in the way."""

from typing import NamedTuple

import numpy as np

from gpclust.geometry.limits import LARGEST_VALUE
from gpclust.runtime.errors import InputError
from gpclust.tables.errors import UnreadableCell
from gpclust.tables.files.totals import refuse_totals
from gpclust.tables.kinds.numbers import Number
from gpclust.tables.matching import ABSENT
from gpclust.tables.options import ReadOptions
from gpclust.tables.raw.cells import UNSAVED, Origin, RawTable
from gpclust.tables.raw.spelling import numbers_among
from gpclust.tables.schema import Column, Schema
from gpclust.tables.wording import quoted

_MOST_NAMED = 5


class Misfits(NamedTuple):
    """The cells of one column that hold something, but nothing of its kind."""

    column: Column
    positions: np.ndarray


def read_numbers(
    schema: Schema, table: RawTable, options: ReadOptions
) -> tuple[np.ndarray, list[str]]:
    """A column for each of the schema's names, with NaN for a gap, and a notice of any misfits.

    A misfit is a gap if gaps may be filled or dropped, and is refused if not.
    """
    numbers = np.empty((len(table), len(schema.names)))
    misfits = []
    for column, part in schema.split(numbers):
        if column.place == ABSENT:
            part[:] = np.nan
            continue
        values, is_misfit = _read_column(column, table, options)
        part[:] = values
        if is_misfit.any():
            misfits.append(Misfits(column, np.flatnonzero(is_misfit)))
    if not misfits:
        return numbers, []
    if table.origin is Origin.TEXT_FILE:
        _refuse_rows_of_words(misfits, numbers[:, schema.is_measured], table, options)
    first = min(misfits, key=lambda found: found.positions[0])
    may_be_names = table.is_file and not table.is_named and first.positions[0] == 0
    if options.missing == "error" or may_be_names:
        raise _misfit_error(first, table, options, may_be_names)
    return numbers, [_misfit_notice(found, table) for found in misfits]


def read_features(
    schema: Schema, table: RawTable, options: ReadOptions, is_new: bool
) -> tuple[np.ndarray, list[str]]:
    """As `read_numbers`, with the file's own warning too, and never with a last row of totals."""
    numbers, notices = read_numbers(schema, table, options)
    if table.origin is Origin.TEXT_FILE:
        amounts = numbers if schema.is_measured.all() else numbers[:, schema.is_measured]
        refuse_totals(table, amounts, options, is_new)
    return numbers, [table.warning, *notices] if table.warning else notices


def refuse_gaps(
    schema: Schema, gaps: np.ndarray, table: RawTable, options: ReadOptions, fix: str
) -> None:
    """Raise an error that names the first of the `gaps` among the table's numbers, if any."""
    if not gaps.any():
        return
    i, k = divmod(int(gaps.argmax()), gaps.shape[1])
    j = schema.sources[k].place
    cells, place, text = table.columns[j], table.name_cell(i, j), table.columns[j].cell(i)
    if not text and UNSAVED in cells.remarks:
        raise InputError(f"{place} has no value; calculate the formulas, or {fix}")
    if table.is_file and gaps[i].sum() == schema.is_measured.sum() > 1:
        ignore = options.say_ignore_row(table.row_numbers[i])
        raise InputError(
            f"row {table.row_numbers[i]} has no value in column {quoted(table.names[j])} or any "
            f"other feature; if it holds units or a remark, give {ignore}, else {fix}"
        )
    what = "infinite" if np.isinf(cells.spelled.values[i]) else "missing"
    what = f"{what} ({quoted(text)})" if text else "empty"
    others = f", the first of {gaps.sum():,} such values" if gaps.sum() > 1 else ""
    raise InputError(f"{place} is {what}{others}; {fix}")


def _read_column(
    column: Column, table: RawTable, options: ReadOptions
) -> tuple[np.ndarray, np.ndarray]:
    cells, kind = table.columns[column.place], column.kind
    try:
        values = kind.read(cells, options).reshape(len(cells), -1)
        if not kind.is_measured:
            return values, np.zeros(len(cells), bool)
        is_misfit = np.isnan(values).all(axis=1)
        if is_misfit.any():
            is_misfit &= ~cells.is_gap & (values.shape[1] == 1 or cells.stores_text)
        codes = [*kind.gap_codes, *numbers_among(cells.missing_values)] * isinstance(kind, Number)
        is_gap = np.isinf(values) | np.isin(values, codes)
        if is_gap.any():
            values = np.where(is_gap, np.nan, values)
        if (is_huge := np.abs(values) > LARGEST_VALUE).any():
            fix = options.say("missing_values")
            cause = f"which is beyond {LARGEST_VALUE:g}; if it stands for a gap, give {fix}"
            raise UnreadableCell(int(is_huge.any(axis=1).argmax()), cause)
    except UnreadableCell as error:
        place, text = table.name_cell(error.position, column.place), cells.cell(error.position)
        raise InputError(f"{place} holds {quoted(text)}, {error}") from None
    return values, is_misfit


def _refuse_rows_of_words(
    misfits: list[Misfits], amounts: np.ndarray, table: RawTable, options: ReadOptions
) -> None:
    """Words in place of all of a row's numbers are units or a second header, and no data."""
    misfits = [found for found in misfits if isinstance(found.column.kind, Number)]
    if not misfits or amounts.shape[1] < 2:
        return
    positions, counts = np.unique(
        np.concatenate([m.positions for m in misfits]), return_counts=True
    )
    positions = positions[(counts > 1) | (positions == 0)]
    for i in positions[np.isnan(amounts[positions]).all(axis=1)][:100]:
        places = [found.column.place for found in misfits if i in found.positions]
        words = [table.columns[j].cell(i) for j in places]
        if len(set(words)) == 1 and (i or table.header_number is None):
            continue  # such as "refused" for every answer
        row = table.row_numbers[i]
        ignore = f"give {options.say_ignore_row(row)}"
        fix = f"if that row holds units, names or a remark, {ignore}"
        if i == 0 and table.header_number:
            fix = f"if that row holds units, {ignore}; "
            fix += f"if it holds the column names, {options.say_ignore_row(table.header_number)}"
        raise InputError(
            f"{table.name_cell(i, places[0])} holds {quoted(words[0])}, not a number; {fix}"
        )


def _misfit_error(
    found: Misfits, table: RawTable, options: ReadOptions, may_be_names: bool
) -> InputError:
    column, i = found.column, found.positions[0]
    text, fix = table.columns[column.place].cell(i), "mend it"
    if table.is_file:
        word = text if len(text) <= 40 and text.isprintable() else None
        fix += f", or give {options.say('missing_values', word)}"
        fix += f" or {options.say('ignore_columns', column.name)}"
    if may_be_names:
        fix += f"; if it holds the column names, give {options.say('header', True)}"
    wanted = "a number" if isinstance(column.kind, Number) else f"one of its {column.kind.holds}"
    return InputError(
        f"{table.name_cell(i, column.place)} holds {quoted(text)}, not {wanted}; {fix}"
    )


def _misfit_notice(found: Misfits, table: RawTable) -> str:
    column, cells = found.column, table.columns[found.column.place]
    named = [
        f"{quoted(cells.cell(i))} in row {table.row_numbers[i]}"
        for i in found.positions[:_MOST_NAMED]
    ]
    rest = len(found.positions) - len(named)
    return (
        f"Column {quoted(column.name)} holds {column.kind.holds}, so other cells count as gaps: "
        f"{', '.join(named)}{f' and {rest:,} more' if rest else ''}."
    )
