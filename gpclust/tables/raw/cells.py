"""The one form that every file and frame is brought to: named columns of cells, as they are."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from enum import Enum, auto
from functools import cached_property
from typing import Self

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from gpclust.tables.raw.spelling import (
    EMPTY,
    MISSING,
    TEXT,
    WHOLE,
    Spelled,
    numbers_among,
    spell,
    trimmed,
)
from gpclust.tables.wording import plain, quoted

UNSAVED = "formulas with no saved value"


class Declared(Enum):
    """What a container says of a column, beyond the type of its values."""

    NOTHING = auto()
    NUMBERS = auto()
    STRINGS = auto()
    CATEGORIES = auto()
    ORDERED = auto()
    DATES = auto()
    RECORDS = auto()
    ROW_NAMES = auto()


class Origin(Enum):
    TEXT_FILE = auto()  # or a sheet: the layout and the types were worked out
    TYPED_FILE = auto()
    FRAME = auto()
    CHOSEN_FRAME = auto()  # from `Table.frame`, so the reader has already chosen its columns
    ARRAY = auto()


@dataclass(frozen=True, eq=False)
class Cells:
    """One column. It knows what each cell looks like, but not what the column means."""

    heading: str  # exactly as its container has it, or "" if it has none
    values: pa.Array
    declared: Declared = Declared.NOTHING
    levels: tuple[str, ...] = ()  # of ordered categories
    remarks: tuple[str, ...] = ()  # what its values do not show
    missing_values: tuple[str, ...] = ()  # the user's further words for a gap

    def __len__(self) -> int:
        return len(self.values)

    @property
    def name(self) -> str:
        return plain(self.heading)

    @property
    def stores_numbers(self) -> bool:
        return is_numeric(self.values.type)

    @property
    def stores_text(self) -> bool:
        return self.values.type in (pa.string(), pa.large_string())

    @property
    def is_categorical(self) -> bool:
        return self.declared in (Declared.CATEGORIES, Declared.ORDERED)

    @cached_property
    def text(self) -> pa.Array:
        """Each cell without outer spaces, and "" for none."""
        values = self.values
        if pa.types.is_floating(values.type):
            values = values.cast(pa.float64())
        try:
            return trimmed(values.cast(pa.large_string()))
        except (pa.ArrowNotImplementedError, pa.ArrowInvalid):  # lists, structs and raw bytes
            texts = [None if value is None else str(value) for value in values.to_pylist()]
            return trimmed(pa.array(texts, pa.large_string()))

    def cell(self, position: int) -> str:
        """The text of one cell, without the cost of the others'."""
        return Cells("", self.values[position : position + 1]).text[0].as_py()

    @cached_property
    def is_empty(self) -> np.ndarray:
        if self.stores_text:
            return self.forms == EMPTY
        return self.values.is_null().to_numpy(zero_copy_only=False)

    @cached_property
    def spelled(self) -> Spelled:
        codes = numbers_among(self.missing_values)
        if self.stores_numbers:
            spelled = self._spelled_numbers()
            with np.errstate(over="ignore"):  # A float32 holds a code such as -99.9 only roughly.
                codes = np.append(codes, codes.astype(np.float32))
        elif pa.types.is_nested(self.values.type):
            forms = np.where(self.is_empty, EMPTY, TEXT)
            return Spelled(forms, np.full(len(self), np.nan), {})
        else:
            spelled = spell(self.values if self.stores_text else self.text)
        if not self.missing_values:
            return spelled
        is_code = np.isin(spelled.values, codes)
        if not self.stores_numbers:
            is_code |= self.is_among(self.missing_values)
        forms = np.where(is_code, MISSING, spelled.forms)
        return Spelled(forms, np.where(is_code, np.nan, spelled.values), spelled.units)

    @property
    def forms(self) -> np.ndarray:
        return self.spelled.forms

    @property
    def is_number(self) -> np.ndarray:
        return self.forms >= WHOLE

    @property
    def is_word(self) -> np.ndarray:
        return self.forms == TEXT

    @property
    def is_gap(self) -> np.ndarray:
        return self.forms < TEXT

    @property
    def is_mostly_numbers(self) -> bool:
        return bool(self.is_number.any() and self.is_number.sum() >= self.is_word.sum())

    def is_among(self, words: tuple[str, ...]) -> np.ndarray:
        return pc.is_in(self.text, pa.array(words, self.text.type)).to_numpy(zero_copy_only=False)

    def distinct(self, where: np.ndarray) -> pa.Array:
        """The different texts among some of the cells, in the order in which they appear."""
        return Cells("", self.values.filter(where)).text.unique()

    def _spelled_numbers(self) -> Spelled:
        values = as_floats(self.values)
        forms = np.where(np.isnan(values), np.uint8(MISSING), np.uint8(WHOLE))
        if self.values.null_count:
            forms[self.is_empty] = EMPTY
        return Spelled(forms, values, {})


@dataclass(frozen=True, eq=False)
class RawTable:
    """The rows of data in a file or a frame."""

    columns: list[Cells]
    row_numbers: np.ndarray  # by which messages name the rows
    origin: Origin
    description: str = ""
    is_named: bool = True
    has_labels_last: bool = False
    delimiter: str | None = None
    header_number: int | None = None  # of the row that holds the names
    notes: tuple[str, ...] = ()
    warning: str = ""  # for the summary, and for any error, which it may explain

    def __len__(self) -> int:
        return len(self.row_numbers)

    @property
    def is_file(self) -> bool:
        return self.origin in (Origin.TEXT_FILE, Origin.TYPED_FILE)

    @property
    def first_sheet_row(self) -> int:
        """Where the data starts in a spreadsheet. A typed file opens under one row of names."""
        if self.origin is not Origin.TEXT_FILE:
            return 2
        # Rows are numbered by lines, but a line break in a name adds no row to a sheet.
        breaks = sum(cells.heading.count("\n") for cells in self.columns)
        return max(int(self.row_numbers[0]) - breaks, (self.header_number or 0) + 1)

    @cached_property
    def names(self) -> list[str]:
        """A different name for each column. A frame's are kept as they are."""
        if not self.is_file:
            return list(_distinct_names([cells.heading for cells in self.columns]))
        names = [cells.name or f"column_{j}" for j, cells in enumerate(self.columns, 1)]
        return list(_distinct_names(names))

    @cached_property
    def present(self) -> list[int]:
        """The places of the columns, but for a file's that have neither a name nor a value."""
        return [
            j
            for j, cells in enumerate(self.columns)
            if cells.name or not self.is_file or not cells.is_empty.all()
        ]

    @cached_property
    def is_empty_row(self) -> np.ndarray:
        is_empty = np.ones(len(self), bool)
        for cells in self.columns:
            if is_empty.any():
                is_empty &= cells.is_empty
        return is_empty

    def with_missing_values(self, missing_values: tuple[str, ...]) -> Self:
        columns = [replace(cells, missing_values=missing_values) for cells in self.columns]
        return replace(self, columns=columns)

    def without_rows(self, spans: list[range]) -> Self:
        kept = ~is_within(self.row_numbers, spans)
        if kept.all():
            return self
        columns = [replace(cells, values=cells.values.filter(kept)) for cells in self.columns]
        return replace(self, columns=columns, row_numbers=self.row_numbers[kept])

    def name_cell(self, position: int, j: int) -> str:
        return f"row {self.row_numbers[position]}, column {quoted(self.names[j])}"


def is_within(numbers: np.ndarray, spans: list[range]) -> np.ndarray:
    inside = np.zeros(len(numbers), bool)
    for span in spans:
        inside |= (span.start <= numbers) & (numbers < span.stop)
    return inside


def is_numeric(type_: pa.DataType) -> bool:
    return pa.types.is_integer(type_) or pa.types.is_floating(type_) or pa.types.is_decimal(type_)


def as_floats(values: pa.Array) -> np.ndarray:
    if pa.types.is_decimal(values.type):  # Arrow's direct cast can miss the nearest float.
        values = values.cast(pa.large_string())
    return values.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False)


def _distinct_names(names: list[str]) -> Iterator[str]:
    """Repeats of a name become name_2, name_3, and so on."""
    taken, counts = set(names), dict.fromkeys(names, 0)
    for name in names:
        counts[name] += 1
        while counts[name] > 1 and f"{name}_{counts[name]}" in taken:
            counts[name] += 1
        distinct = name if counts[name] == 1 else f"{name}_{counts[name]}"
        taken.add(distinct)
        yield distinct
