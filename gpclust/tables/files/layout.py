"""Finding the table in a grid: below any title, with or without a header, above any footnote."""

import numpy as np
import pyarrow as pa

from gpclust.runtime.errors import InputError
from gpclust.tables.files.cells import (
    COMMA,
    DATE,
    EMPTY,
    POINT,
    TEXT,
    WHOLE,
    kinds_of,
    matches,
    to_floats,
)
from gpclust.tables.files.contents import Contents, Kind, TypedColumn
from gpclust.tables.files.grid import Grid, name_rows, plain
from gpclust.tables.files.options import ReadOptions

_HEAD_ROWS = 200
_MOST_SPANS = 20
_SPELLINGS = {Kind.DATE: DATE, Kind.BOOLEAN: "(?i)true|false|yes|no"}


def find_table(grid: Grid, options: ReadOptions) -> Contents:
    if not len(grid):
        raise InputError("it holds no data")
    kinds = kinds_of(grid.cells, options.missing_values).reshape(len(grid), grid.width)
    stop = _footnotes_start(grid, kinds)
    header_row, start = _find_start(grid.between(0, stop), kinds[:stop], options)
    if start == stop:
        raise InputError("it has column names but no rows of data")
    rows, body_kinds = grid.between(start, stop), kinds[start:stop]
    header = None
    if header_row is not None:
        header = _read_header(grid.between(header_row, header_row + 1), rows, options)
    _check_rectangular(rows, body_kinds, header, options)
    outside = [i for i in (*range(start), *range(stop, len(grid))) if i != header_row]
    skipped = name_rows(grid.row_numbers[outside])
    notes = [f"Skipped as no part of the table: {skipped}."] if outside else []
    columns = []
    for j, name in enumerate(header or [""] * grid.width):
        cells, cell_kinds = rows.column(j), body_kinds[:, j].copy()
        remarks = tuple(remark for remark, on in grid.remarks.items() if j in on)
        kind = _kind_of(cells, cell_kinds)
        columns.append(TypedColumn(plain(name), kind, cells, cell_kinds, remarks))
    return Contents(
        columns,
        rows.row_numbers,
        grid.description,
        typed=False,
        named=header is not None,
        label_last=grid.label_last,
        delimiter=grid.delimiter,
        header_number=None if header_row is None else int(grid.row_numbers[header_row]),
        notes=(*notes, *_hidden_rows_note(rows, options), *filter(None, [grid.warning])),
    )


def _kind_of(cells: pa.Array, kinds: np.ndarray) -> Kind:
    if (kinds == TEXT).sum() <= (kinds >= WHOLE).sum():
        return Kind.NUMBER
    filled = cells.filter(kinds >= TEXT)
    return next((k for k, form in _SPELLINGS.items() if matches(filled, form).all()), Kind.TEXT)


def _hidden_rows_note(rows: Grid, options: ReadOptions) -> list[str]:
    hidden = np.intersect1d(rows.row_numbers, list(rows.hidden_rows)).astype(int)
    if not len(hidden):
        return []
    runs = np.split(hidden, np.flatnonzero(np.diff(hidden) > 1) + 1)
    spans = ",".join(f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs)
    fix = f"give {options.say_ignore_row(spans)}"
    if len(runs) > _MOST_SPANS:
        fix = "copy the visible rows to another sheet"
    return [f"Read although hidden in the sheet: {name_rows(hidden)}. To leave them out, {fix}."]


def _footnotes_start(grid: Grid, kinds: np.ndarray) -> int:
    """Footnotes are lone texts at the end that lack the table's delimiters or follow a gap."""
    lone_text = ((kinds != EMPTY).sum(axis=1) == 1) & (kinds[:, 0] == TEXT)
    if lone_text.all() or grid.width == 1:
        return len(grid)
    first = np.flatnonzero(~lone_text)[-1] + 1
    apart = (grid.n_fields == 1) | (np.diff(grid.row_numbers, prepend=0) > 1)
    return int(first) if apart[first : first + 1].any() else len(grid)


def _find_start(grid: Grid, kinds: np.ndarray, options: ReadOptions) -> tuple[int | None, int]:
    """The header's row, if there is one, and the first row of data."""
    kinds = kinds[:_HEAD_ROWS]
    lower = kinds[len(kinds) // 2 :]
    numeric = (lower >= WHOLE).sum(axis=0) > (lower == TEXT).sum(axis=0)
    if not numeric.any():
        return (None, 0) if options.header is False else (0, 1)
    n_numbers = (kinds[:, numeric] >= WHOLE).sum(axis=1)
    n_texts = (kinds[:, numeric] == TEXT).sum(axis=1)
    # The first row that is surely data; rows with gaps may come before it.
    solid = int(np.argmax(2 * n_numbers > n_numbers[len(kinds) // 2 :].max()))
    if options.header is not False:
        wordy = np.flatnonzero((n_texts > n_numbers)[:solid])
        if (row := _best_header(grid, kinds, wordy)) is not None:
            return row, row + 1
    start = solid
    full_width = grid.n_fields >= grid.n_fields[solid]
    while start and full_width[start - 1] and not _is_title(kinds[start - 1], n_numbers[start - 1]):
        start -= 1
    if options.header is None:
        _refuse_short_header(grid, kinds, start, options)
    has_header = options.header
    if has_header is None:
        has_header = _names_are_numbers(grid.between(start, len(kinds)), kinds[start:], options)
    return (start, start + 1) if has_header else (None, start)


def _is_title(kinds: np.ndarray, n_numbers: int) -> bool:
    return not n_numbers and (kinds == TEXT).any() and (kinds != EMPTY).sum() == 1


def _best_header(grid: Grid, kinds: np.ndarray, candidates: np.ndarray) -> int | None:
    """Of the rows of text that span the table, the one with the most different names."""
    used = np.flatnonzero((kinds[len(kinds) // 2 :] != EMPTY).any(axis=0))
    n_fields = np.median(grid.n_fields[len(kinds) // 2 : len(kinds)])
    blocks = np.cumsum(np.diff(grid.row_numbers[: len(kinds)], prepend=0) > 1)
    ranks = {}
    for i in map(int, candidates):
        cells = grid.row(i)
        n_names = (kinds[i, used] != EMPTY).sum()
        n_unnamed_index = int(not cells[0] and used[0] == 0)
        # Between spaces only the count of words tells a header from a title.
        fits = grid.delimiter != " " or n_fields - grid.n_fields[i] in (0, 1)
        if fits and 2 * (n_names + n_unnamed_index) > len(used):
            words = {cells[j] for j in used if kinds[i, j] == TEXT}
            ranks[i] = (len(words) + n_unnamed_index, not cells[0].startswith("# "), blocks[i], -i)
    return max(ranks, key=ranks.__getitem__, default=None)


def _refuse_short_header(grid: Grid, kinds: np.ndarray, start: int, options: ReadOptions) -> None:
    """Too few names directly above the data: a title, or decimal commas taken for delimiters."""
    if start and grid.delimiter not in (" ", None):
        n_names, n_fields = grid.n_fields[start - 1 : start + 1]
        adjacent = np.diff(grid.row_numbers[start - 1 : start + 1]) == 1
        splits_numbers = grid.delimiter == "," and n_fields == 2 and POINT not in kinds[start:]
        if adjacent and n_names < n_fields and (n_names > 1 or splits_numbers):
            raise _width_error(grid.row_numbers[start - 1], n_names, n_fields, options)


def _names_are_numbers(grid: Grid, kinds: np.ndarray, options: ReadOptions) -> bool:
    """Whether a first row such as 0, 1, 2 or a run of years or wavelengths is a header."""
    rows = [_row_values(grid, kinds, i) for i in range(min(len(grid), 10))]
    if len(rows) < 2 or not _is_series(rows[0]) or 2 * sum(map(_is_series, rows[1:])) >= len(rows):
        return False
    counts_columns = len(rows[0]) > 2 and np.array_equal(rows[0], np.arange(len(rows[0])))
    has_fractions = (kinds[1:] > WHOLE).any() and (kinds[0] <= WHOLE).all()
    names_a_column = ((kinds[0] < WHOLE) & (kinds[1:] >= WHOLE).all(axis=0)).any()
    unnamed_index = kinds[0, 0] == EMPTY and (kinds[1:, 0] != EMPTY).all()
    if (counts_columns and has_fractions) or names_a_column or unnamed_index:
        return True
    if len(rows[0]) == 2 and not has_fractions:
        return False
    raise InputError(
        f"row {grid.row_numbers[0]} may be data, or column names that are numbers; "
        f"give {options.say('header', True)} or {options.say('header', False)}"
    )


def _row_values(grid: Grid, kinds: np.ndarray, i: int) -> np.ndarray:
    cells = grid.between(i, i + 1).cells
    return to_floats(cells, kinds[i], "," if COMMA in kinds[i] else ".")[kinds[i] >= WHOLE]


def _is_series(values: np.ndarray) -> bool:
    """Consecutive, or evenly rising whole numbers, or sorted for longer than chance allows."""
    if len(values) < 2 or not np.isfinite(values).all():
        return False
    steps = np.diff(values)
    even = (values % 1 == 0).all() and (steps == steps[0]).all() and steps[0] > 0
    if len(values) == 2:
        return bool(even and steps[0] == 1 and (values[0] == 0 or 1800 < values[0] < 2200))
    return bool(even or (len(values) >= 10 and ((steps > 0).all() or (steps < 0).all())))


def _read_header(header: Grid, rows: Grid, options: ReadOptions) -> list[str]:
    names, n_names = header.row(0), int(header.n_fields[0])
    n_fields = min(int(np.median(rows.n_fields)), rows.width)
    if all(set(rows.column(j).to_pylist()) == {""} for j in range(n_names, n_fields)):
        return names
    # R's write.table gives its row names no field in the header.
    first = rows.column(0)
    may_name_rows = len(first.unique()) == len(rows) and (kinds_of(first) <= WHOLE).all()
    if n_names == n_fields - 1 and may_name_rows:
        return ["", *names[:-1]]
    raise _width_error(header.row_numbers[0], n_names, n_fields, options)


def _check_rectangular(
    rows: Grid, kinds: np.ndarray, header: list[str] | None, options: ReadOptions
) -> None:
    """A row with too few or too many fields would put values under the wrong names."""
    n_named = max((j + 1 for j, name in enumerate(header or []) if name), default=0)
    width = max(n_named, int(np.bincount(rows.n_fields).argmax()))
    used = np.flatnonzero((kinds[:, :width] != EMPTY).any(axis=0))
    too_short = rows.n_fields < max(n_named, used.max(initial=0) + 1)
    too_long = (rows.n_fields > rows.width) | (kinds[:, width:] != EMPTY).any(axis=1)
    if len(ragged := np.flatnonzero(too_short | too_long)):
        raise _width_error(rows.row_numbers[ragged[0]], rows.n_fields[ragged[0]], width, options)


def _width_error(row: int, n_fields: int, width: int, options: ReadOptions) -> InputError:
    return InputError(
        f"row {row} has {n_fields} field{'s' * (int(n_fields) != 1)} where the table has {width}; "
        f"mend it, or give {options.say_ignore_row(row)} or the right {options.say('delimiter')}"
    )
