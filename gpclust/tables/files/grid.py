"""A text file or a sheet as a rectangle of text cells."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gpclust.tables.raw.spelling import trimmed

_BATCH_CELLS = 200_000

# A row's number in its file, counted from 1, and its fields.
Record = tuple[int, list[str]]


@dataclass(frozen=True)
class Grid:
    """The rows that are not blank, and what their format says about them."""

    columns: list[pa.Array]
    row_numbers: np.ndarray
    n_fields: np.ndarray  # of each row, before it was padded or cut to `width`
    empty_rows: tuple[int, ...] = ()  # by number: rows that have cells, all of them empty
    description: str = ""
    delimiter: str | None = None
    has_labels_last: bool = False
    hidden_rows: frozenset[int] = frozenset()  # by number
    remarks: dict[str, set[int]] = field(default_factory=dict)  # and the columns that each is on
    warning: str = ""  # for the summary, and for any error, which it may explain

    def __len__(self) -> int:
        return len(self.row_numbers)

    @property
    def width(self) -> int:
        return len(self.columns)

    def row(self, i: int) -> list[str]:
        return [column[i].as_py() for column in self.columns]

    def rows(self, which: slice | np.ndarray) -> Self:
        """A slice of the rows, or those at some positions."""
        columns = [c[which] if isinstance(which, slice) else c.take(which) for c in self.columns]
        numbers, n_fields = self.row_numbers[which], self.n_fields[which]
        return replace(self, columns=columns, row_numbers=numbers, n_fields=n_fields)

    def merged_with(self, other: "Grid") -> Self:
        """With the rows of another grid of the same width, each in its place."""
        if not len(other):
            return self
        columns = list(map(pa.concat_arrays, zip(self.columns, other.columns, strict=True)))
        numbers = np.append(self.row_numbers, other.row_numbers)
        n_fields = np.append(self.n_fields, other.n_fields)
        both = replace(self, columns=columns, row_numbers=numbers, n_fields=n_fields)
        return both.rows(np.argsort(numbers, kind="stable"))


def is_filled(cells: pa.Array) -> np.ndarray:
    return pc.binary_length(trimmed(cells)).to_numpy() > 0


def blank_positions(columns: list[pa.Array]) -> np.ndarray:
    """Of the rows in which no cell is filled."""
    blank = np.flatnonzero(~is_filled(columns[0]))
    for column in columns[1:]:
        if len(blank):
            blank = blank[~is_filled(column.take(blank))]
    return blank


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
        chunks.append(pa.array(cells, pa.large_string()))
    row_after_row = pa.concat_arrays(chunks)
    columns = [row_after_row.take(np.arange(j, len(row_after_row), width)) for j in range(width)]
    return Grid(columns, np.array(numbers, int), np.array(n_fields, int))
