"""Text files of delimited fields: CSV, TSV and space-separated matrices.

Arrow reads the rows that have the usual number of fields. The few others, such as a title, are
read one by one.
"""

import csv
import re
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv

from gpclust.runtime.errors import InputError
from gpclust.tables.files import text
from gpclust.tables.files.grid import Grid, Record, blank_positions, grid_of_records
from gpclust.tables.files.limits import check_size
from gpclust.tables.options import DELIMITERS, ReadOptions

_HANDL_TITLE = re.compile(r"classLast,\d+,\d+,\w+\s*")
_EXCEL_HINT = re.compile(r"sep=([,;|\t])\s*")
_BLOCK_BYTES = 32_000_000  # No row may be longer.


def read_delimited(path: Path, options: ReadOptions) -> Grid:
    data, ignored = text.read_utf8(path, options), options.ignored_rows()
    sample = text.first_lines(text.without_rows(data, ignored))
    first = sample[0] if sample else ""
    has_labels_last, hint = bool(_HANDL_TITLE.fullmatch(first)), _EXCEL_HINT.fullmatch(first)
    if has_labels_last or hint:
        data = data.replace(sample.pop(0).encode(), b"\n", 1)
    delimiter = options.delimiter or (hint[1] if hint else text.find_delimiter(sample))
    if delimiter == " ":
        data = text.with_single_spaces(data)
    data = text.without_rows(data, [_whole_records(data, span, delimiter) for span in ignored])
    name = next((name for name, mark in DELIMITERS.items() if mark == delimiter), repr(delimiter))
    return replace(
        _grid(data, delimiter, options),
        description=f"{name}-separated text",
        delimiter=delimiter,
        has_labels_last=has_labels_last,
    )


def _whole_records(data: bytes, span: range, delimiter: str) -> range:
    """A row with a line break in quotes goes by its first line's number, and is ignored whole."""
    reader = text.csv_reader(islice(text.lines_of(data), span.start - 1, None), delimiter)
    with suppress(csv.Error):
        for _ in reader:
            if reader.line_num >= len(span):
                return range(span.start, span.start + reader.line_num)
    return span


def _grid(data: bytes, delimiter: str, options: ReadOptions) -> Grid:
    sample = text.trial_rows(text.first_lines(data), delimiter)
    usual, width = max(text.usual_width(sample), 1), max(map(len, sample), default=1)
    n_lines = data.count(b"\n")
    check_size(n_lines, width)
    try:
        columns, unusual = _split(data, delimiter, usual)
    except pa.ArrowInvalid:  # A quotation mark that is never closed makes a row of the rest.
        return grid_of_records(_records(list(text.lines_of(data)), delimiter, options), width)

    # Each record's first line, which is its number.
    is_usual = np.ones(len(columns[0]) + len(unusual), bool)
    is_usual[list(unusual)] = False
    heights = np.ones(len(is_usual), int)
    if len(heights) < n_lines:
        heights[is_usual] += sum(pc.count_substring(c, "\n").to_numpy() for c in columns)
        heights[~is_usual] += np.array([row.count("\n") for row in unusual.values()], int)
    numbers = np.cumsum(heights) - heights + 1

    by_hand = ~is_usual | (heights > 1)  # Arrow lets a stray quotation mark swallow lines.
    if b' "' in data:  # It also takes a mark after a space for part of the text.
        for column in columns:
            is_spaced = pc.match_substring_regex(column, '^ +"').to_numpy(zero_copy_only=False)
            by_hand[is_usual] |= is_spaced
    is_blank = np.zeros(len(heights), bool)
    is_blank[np.flatnonzero(is_usual)[blank_positions(columns)]] = True
    padding = [pa.repeat(pa.scalar("", pa.large_string()), len(columns[0]))] * (width - usual)
    grid = Grid(columns + padding, numbers[is_usual], np.full(len(columns[0]), usual))
    if not (by_hand | is_blank).any():
        return grid

    lines = data.splitlines(keepends=True)
    records = [
        record
        for first, height in zip(numbers[by_hand], heights[by_hand], strict=True)
        for record in _records(_lines(lines, first, height), delimiter, options, first)
    ]
    blank = [*numbers[is_blank], *(n for n, fields in records if not "".join(fields).strip())]
    grid = grid.rows(np.flatnonzero(~(by_hand | is_blank)[is_usual]))
    return replace(
        grid.merged_with(grid_of_records(records, width)),
        empty_rows=tuple(sorted(n for n in blank if lines[n - 1].strip(b" \n"))),
    )


def _split(data: bytes, delimiter: str, width: int) -> tuple[list[pa.Array], dict[int, str]]:
    """The columns of the records that have `width` fields, and the others' text by position."""
    unusual = {}

    def note(row: pyarrow.csv.InvalidRow) -> str:
        unusual[row.number - 1] = row.text
        return "skip"

    if not delimiter.isascii():
        raise pa.ArrowInvalid("Arrow's delimiter is one byte")
    names = [str(j) for j in range(width)]
    table = pyarrow.csv.read_csv(
        pa.py_buffer(data),
        # With threads, Arrow does not know a row's number.
        pyarrow.csv.ReadOptions(use_threads=False, block_size=_BLOCK_BYTES, column_names=names),
        pyarrow.csv.ParseOptions(
            delimiter=delimiter,
            newlines_in_values=True,
            ignore_empty_lines=False,
            invalid_row_handler=note,
        ),
        pyarrow.csv.ConvertOptions(
            check_utf8=False, column_types=dict.fromkeys(names, pa.large_string())
        ),
    )
    columns = table.columns
    del table
    for j, column in enumerate(columns):  # One at a time, so that few are held twice.
        columns[j] = column.combine_chunks()
    return columns, unusual


def _lines(lines: list[bytes], first: int, count: int) -> list[str]:
    return [line.decode() for line in lines[first - 1 : first - 1 + count]]


def _records(
    lines: list[str], delimiter: str, options: ReadOptions, first: int = 1
) -> Iterator[Record]:
    reader, number = text.csv_reader(lines, delimiter), int(first)
    try:
        for fields in reader:
            yield number, fields
            number = first + reader.line_num
    except csv.Error as error:
        raise InputError(
            f"row {number} has a stray quotation mark or an overlong field ({error}); "
            f"mend it or give {options.say_ignore_row(number)}"
        ) from None
