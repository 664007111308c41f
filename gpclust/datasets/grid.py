"""The one form that every file format is brought to: a rectangle of text cells."""

import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gpclust.runtime.errors import InputError
from gpclust.runtime.memory import require_memory

LIMITS = {"bytes": 500_000_000, "rows": 2_000_000, "columns": 50_000, "cells": 20_000_000}
_BATCH_CELLS = 200_000
_BATCH_ROWS = 500
_PEAK_BYTES_A_CELL = 100

# A row's number in its file, counted from 1, and its fields.
Record = tuple[int, list[str]]


@dataclass(frozen=True)
class Grid:
    """Cells without outer spaces, and what their format says about them."""

    cells: pa.Array  # row after row
    width: int
    row_numbers: np.ndarray
    n_fields: np.ndarray  # of each row, before it was padded or cut to `width`
    description: str = ""
    delimiter: str | None = None
    names: tuple[str, ...] | None = None  # None where a row of cells may hold them
    text_columns: frozenset[int] = frozenset()
    index_columns: frozenset[int] = frozenset()
    label_last: bool = False

    def __len__(self) -> int:
        return len(self.row_numbers)

    @property
    def typed(self) -> bool:
        """Whether the format declares its columns, so that every row is data."""
        return self.names is not None

    def row(self, i: int) -> list[str]:
        return self.cells.slice(i * self.width, self.width).to_pylist()

    def column(self, j: int) -> pa.Array:
        return self.cells.take(np.arange(j, len(self.cells), self.width))

    def cell(self, i: int, j: int) -> str:
        return self.cells[int(i) * self.width + int(j)].as_py()

    def between(self, start: int, stop: int) -> "Grid":
        return replace(
            self,
            cells=self.cells[start * self.width : stop * self.width],
            row_numbers=self.row_numbers[start:stop],
            n_fields=self.n_fields[start:stop],
        )

    def without_rows(self, spans: list[range]) -> "Grid":
        kept = np.ones(len(self), bool)
        for span in spans:
            kept &= (self.row_numbers < span.start) | (self.row_numbers >= span.stop)
        return replace(
            self,
            cells=self.cells if kept.all() else self.cells.filter(kept.repeat(self.width)),
            row_numbers=self.row_numbers[kept],
            n_fields=self.n_fields[kept],
        )


def check_limits(**counts: int) -> None:
    """Refuse more bytes, rows, columns or cells than can be read."""
    for unit, count in counts.items():
        if count > LIMITS[unit]:
            raise InputError(f"it has more than {LIMITS[unit]:,} {unit}, the most that can be read")


def check_size(n_rows: int, width: int) -> None:
    """Refuse a table that is past the limits or this machine's memory, before it is gathered."""
    check_limits(rows=n_rows, columns=width, cells=n_rows * width)
    job = f"reading {n_rows:,} rows of {width:,} columns"
    require_memory(n_rows * width * _PEAK_BYTES_A_CELL, job, "Save fewer rows or columns.")


def grid_of_records(records: Iterable[Record], width: int) -> Grid:
    """Gather the rows that are not blank. Only one batch at a time is held as Python strings."""
    filled: Iterator[Record] = (record for record in records if any(map(str.strip, record[1])))
    chunks = [pa.array([], pa.large_string())]
    numbers: list[int] = []
    n_fields: list[int] = []
    while batch := list(islice(filled, _BATCH_CELLS // width)):
        cells: list[str] = []
        for number, fields in batch:
            overflows = any(map(str.strip, fields[width:]))
            numbers.append(number)
            n_fields.append(len(fields) if overflows else min(len(fields), width))
            cells += fields[:width] + [""] * (width - len(fields))
        chunks.append(pc.utf8_trim_whitespace(pa.array(cells, pa.large_string())))
    return Grid(pa.concat_arrays(chunks), width, np.array(numbers, int), np.array(n_fields, int))


def grid_of_columns(columns: list[pa.Array]) -> Grid:
    """Interleave typed columns, in which null is an empty cell."""
    width, n_rows = len(columns), len(columns[0])
    step = max(_BATCH_CELLS // width, _BATCH_ROWS)
    chunks = []
    for start in range(0, n_rows, step):
        cells = pa.concat_arrays([_as_text(column.slice(start, step)) for column in columns])
        cells = cells.take(np.arange(len(cells)).reshape(width, -1).T.ravel())
        chunks.append(pc.utf8_trim_whitespace(cells.fill_null("")))
    numeric = (pa.types.is_integer, pa.types.is_floating, pa.types.is_decimal)
    texts = [
        j for j, column in enumerate(columns) if not any(test(column.type) for test in numeric)
    ]
    rows, n_fields = np.arange(1, n_rows + 1), np.full(n_rows, width)
    return Grid(pa.concat_arrays(chunks), width, rows, n_fields, text_columns=frozenset(texts))


def _as_text(array: pa.Array) -> pa.Array:
    """Arrow writes a float64 with the digits that read back to the same bits."""
    if pa.types.is_floating(array.type):
        array = array.cast(pa.float64())
    try:
        return array.cast(pa.large_string())
    except (pa.ArrowNotImplementedError, pa.ArrowInvalid):  # lists, structs and raw bytes
        texts = [None if value is None else str(value) for value in array.to_pylist()]
        return pa.array(texts, pa.large_string())


def plain(text: str) -> str:
    """Text on one line, without control characters, in one spelling of its accents."""
    visible = "".join(" " if unicodedata.category(c) == "Cc" else c for c in text)
    return " ".join(unicodedata.normalize("NFC", visible).split())


def quoted(text: str) -> str:
    """A user's text, short enough for a message."""
    return repr(text if len(text) <= 40 else text[:37] + "...")
