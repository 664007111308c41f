"""A text file or a sheet as a rectangle of text cells, and the limits on any file."""

import unicodedata
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import islice

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gpclust.runtime.errors import InputError
from gpclust.runtime.memory import require_memory

LIMITS = {"bytes": 1_000_000_000, "rows": 2_000_000, "columns": 50_000, "cells": 50_000_000}
_BATCH_CELLS = 200_000
_PEAK_BYTES_A_CELL = 100
UNSAVED = "formulas with no saved value"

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
    label_last: bool = False
    hidden_rows: frozenset[int] = frozenset()  # by number
    remarks: dict[str, set[int]] = field(default_factory=dict)  # and the columns that each is on
    warning: str = ""  # for the summary, and for any error, which it may explain

    def __len__(self) -> int:
        return len(self.row_numbers)

    def row(self, i: int) -> list[str]:
        return self.cells.slice(i * self.width, self.width).to_pylist()

    def column(self, j: int) -> pa.Array:
        return self.cells.take(np.arange(j, len(self.cells), self.width))

    def between(self, start: int, stop: int) -> "Grid":
        return replace(
            self,
            cells=self.cells[start * self.width : stop * self.width],
            row_numbers=self.row_numbers[start:stop],
            n_fields=self.n_fields[start:stop],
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


def plain(text: str) -> str:
    """Text on one line, without control characters, in one spelling of its accents."""
    visible = "".join(" " if unicodedata.category(c) == "Cc" else c for c in text)
    return " ".join(unicodedata.normalize("NFC", visible).split())


def quoted(text: str) -> str:
    """A user's text, short enough for a message."""
    return repr(text if len(text) <= 40 else text[:37] + "...")


def name_rows(numbers: np.ndarray | list[int], most: int = 10) -> str:
    rest = f" and {len(numbers) - most:,} more" if len(numbers) > most else ""
    return f"row{'s' * (len(numbers) > 1)} {', '.join(map(str, numbers[:most]))}{rest}"
