"""The one form that every file format is brought to: a rectangle of text cells."""

import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gpclust.runtime.errors import InputError

LIMITS = {"bytes": 500_000_000, "rows": 2_000_000, "columns": 50_000, "cells": 20_000_000}
_BATCH_CELLS = 200_000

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
    delimiter: str | None = None  # None where numbers were stored as numbers
    names: tuple[str, ...] | None = None  # None where a row of cells may hold them
    text_columns: frozenset[int] = frozenset()
    index_columns: frozenset[int] = frozenset()
    label_last: bool = False

    def __len__(self) -> int:
        return len(self.row_numbers)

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


def grid_of_records(records: Iterable[Record], width: int) -> Grid:
    """Gather the rows that are not blank. Only one batch at a time is held as Python strings."""
    check_limits(columns=width)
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
        check_limits(rows=len(numbers), cells=len(numbers) * width)
        chunks.append(pc.utf8_trim_whitespace(pa.array(cells, pa.large_string())))
    return Grid(pa.concat_arrays(chunks), width, np.array(numbers, int), np.array(n_fields, int))


def grid_of_columns(columns: list[pa.Array]) -> Grid:
    """Interleave columns of text, in which null is an empty cell."""
    width, n_rows = len(columns), len(columns[0])
    by_row = np.arange(width * n_rows).reshape(width, n_rows).T.ravel()
    cells = pa.concat_arrays([pc.utf8_trim_whitespace(c.fill_null("")) for c in columns])
    return Grid(cells.take(by_row), width, np.arange(1, n_rows + 1), np.full(n_rows, width))


def plain(text: str) -> str:
    """Text on one line, without control characters, in one spelling of its accents."""
    visible = "".join(" " if unicodedata.category(c) == "Cc" else c for c in text)
    return " ".join(unicodedata.normalize("NFC", visible).split())


def quoted(text: str) -> str:
    """A user's text, short enough for a message."""
    return repr(text if len(text) <= 40 else text[:37] + "...")
