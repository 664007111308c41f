"""Finding the table in a grid: below any title, with or without a header, above any footnote."""

from collections.abc import Sequence

import numpy as np
import pyarrow as pa

from gpclust.runtime.errors import InputError
from gpclust.tables.files.grid import Grid, is_filled
from gpclust.tables.files.header import Head, find_header, width_error
from gpclust.tables.options import ReadOptions
from gpclust.tables.raw.cells import Cells, Origin, RawTable
from gpclust.tables.raw.spelling import EMPTY, TEXT, WHOLE, spell
from gpclust.tables.wording import name_rows

_EDGE_ROWS = 200  # Titles and footnotes are looked for in this many.
_MOST_SPANS = 20


def find_table(grid: Grid, options: ReadOptions, names: Sequence[str] = ()) -> RawTable:
    """`names` are those that the header is expected to have, if any are known."""
    try:
        return _find_table(grid, options, names)
    except InputError as error:
        raise InputError(". ".join(filter(None, [str(error), grid.warning]))) from None


def _find_table(grid: Grid, options: ReadOptions, names: Sequence[str]) -> RawTable:
    if not len(grid):
        raise InputError("it holds no data")
    stop = len(grid) - _count_footnotes(Head(grid.rows(slice(-_EDGE_ROWS, None)), options))
    header = find_header(Head(grid.rows(slice(min(stop, _EDGE_ROWS))), options), names)
    if header.stop == stop:
        raise InputError("it has column names but no rows of data")
    body = grid.rows(slice(header.stop, stop))
    headings = header.headings
    if headings is not None:
        headings = _aligned(headings, grid.rows(slice(header.start, header.stop)), body, options)
    _check_rectangular(body, headings, options)

    outside = np.append(grid.row_numbers[: header.start], grid.row_numbers[stop:])
    notes = [f"Skipped as no part of the table: {name_rows(outside)}."] if len(outside) else []
    if header.stop - header.start > 1:
        notes.append(f"The names are in {name_rows(grid.row_numbers[header.start : header.stop])}.")
    header_number = None if headings is None else int(grid.row_numbers[header.stop - 1])
    body = _with_empty_rows(body, after=header_number or body.row_numbers[0])
    columns = []
    for j, heading in enumerate(headings or [""] * grid.width):
        remarks = tuple(remark for remark, on in grid.remarks.items() if j in on)
        columns.append(Cells(heading, body.columns[j], remarks=remarks))
    return RawTable(
        columns,
        body.row_numbers,
        Origin.TEXT_FILE,
        grid.description,
        is_named=headings is not None,
        has_labels_last=grid.has_labels_last,
        delimiter=grid.delimiter,
        header_number=header_number,
        notes=(*notes, *_hidden_rows_note(body, options)),
        warning=grid.warning,
    )


def _with_empty_rows(body: Grid, after: int) -> Grid:
    """Empty rows inside the table keep their places, so that outputs line up with the file."""
    inside = np.array([n for n in body.empty_rows if after < n < body.row_numbers[-1]], int)
    columns = [pa.repeat(pa.scalar("", pa.large_string()), len(inside))] * body.width
    return body.merged_with(Grid(columns, inside, np.full(len(inside), body.width)))


def _hidden_rows_note(body: Grid, options: ReadOptions) -> list[str]:
    if not body.hidden_rows:
        return []
    hidden = np.intersect1d(body.row_numbers, list(body.hidden_rows))
    if not len(hidden):
        return []
    runs = np.split(hidden, np.flatnonzero(np.diff(hidden) > 1) + 1)
    spans = ",".join(f"{run[0]}-{run[-1]}" if len(run) > 1 else str(run[0]) for run in runs)
    fix = f"give {options.say_ignore_row(spans)}"
    if len(runs) > _MOST_SPANS:
        fix = "copy the visible rows to another sheet"
    return [f"Read although hidden in the sheet: {name_rows(hidden)}. To leave them out, {fix}."]


def _count_footnotes(tail: Head) -> int:
    """Footnotes are lone texts at the end that lack the table's delimiters or follow a gap."""
    grid, forms = tail.grid, tail.forms
    lone_text = ((forms != EMPTY).sum(axis=1) == 1) & (forms[:, 0] == TEXT)
    if lone_text.all() or grid.width == 1:
        return 0
    first = np.flatnonzero(~lone_text)[-1] + 1
    apart = (grid.n_fields == 1) | (np.diff(grid.row_numbers, prepend=0) > 1)
    return len(grid) - int(first) if apart[first : first + 1].any() else 0


def _aligned(headings: list[str], header: Grid, body: Grid, options: ReadOptions) -> list[str]:
    """Each name above its own column."""
    n_names = int(header.n_fields.max())
    n_fields = min(int(np.median(body.n_fields)), body.width)
    if not any(is_filled(column).any() for column in body.columns[n_names:n_fields]):
        return headings
    # R's write.table gives its row names no field in the header.
    first = body.columns[0]
    may_name_rows = len(first.unique()) == len(body) and (spell(first).forms <= WHOLE).all()
    if n_names == n_fields - 1 and may_name_rows:
        return ["", *headings[:-1]]
    raise width_error(header.row_numbers[0], n_names, n_fields, options)


def _check_rectangular(body: Grid, headings: list[str] | None, options: ReadOptions) -> None:
    """A row with too few or too many fields would put values under the wrong names."""
    n_named = max((j + 1 for j, name in enumerate(headings or []) if name.strip()), default=0)
    width = max(n_named, int(np.bincount(body.n_fields).argmax()))
    beyond_names = range(n_named, min(width, body.width))
    used = (j + 1 for j in reversed(beyond_names) if is_filled(body.columns[j]).any())
    is_ragged = (body.n_fields < next(used, n_named)) | (body.n_fields > body.width)
    for column in body.columns[width:]:
        is_ragged |= is_filled(column)
    if is_ragged.any():
        first = is_ragged.argmax()
        raise width_error(body.row_numbers[first], body.n_fields[first], width, options)
