"""The one form that every format is brought to: named columns, each of one kind."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from enum import Enum, auto
from functools import cached_property

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from gpclust.tables.files.cells import (
    EMPTY,
    MISSING,
    POINT,
    TEXT,
    WHOLE,
    kinds_of,
    matches,
    numbers_among,
    to_floats,
)
from gpclust.tables.files.grid import plain


class Kind(Enum):
    NUMBER = auto()
    TEXT = auto()
    CATEGORY = auto()
    BOOLEAN = auto()
    DATE = auto()
    NESTED = auto()
    ROW_NAMES = auto()


@dataclass(frozen=True, eq=False)
class TypedColumn:
    name: str  # "" if it has none
    kind: Kind
    values: pa.Array  # in the type that the file stores them in
    cell_kinds: np.ndarray
    remarks: tuple[str, ...] = ()  # what its values do not show

    @cached_property
    def text(self) -> pa.Array:
        """For ids, labels and messages."""
        return _as_text(self.values)

    @property
    def stores_numbers(self) -> bool:
        return is_numeric(self.values.type)

    def numbers(self, mark: str = ".") -> np.ndarray:
        """The values as float64, with NaN where there is no number. `mark` is for text alone."""
        if self.kind is Kind.BOOLEAN:
            return np.where(self.cell_kinds == TEXT, matches(self.text, "(?i)true|yes"), np.nan)
        if self.stores_numbers:
            return np.where(self.cell_kinds >= WHOLE, _as_floats(self.values), np.nan)
        return to_floats(self.text, self.cell_kinds, mark)

    def categories(self) -> pd.Series:
        """The values as categories, in the type that pandas would give them, with NaN for gaps."""
        is_filled = self.cell_kinds >= TEXT
        if (
            self.kind is Kind.BOOLEAN
            and matches(self.text.filter(is_filled), "(?i)true|false").all()
        ):
            cells = pa.array(matches(self.text, "(?i)true"))
        else:
            cells = self.values if self.stores_numbers else self.text
            # Among words, these are answers, as in "none, some, many".
            is_filled |= (self.cell_kinds == MISSING) & matches(self.text, "(?i)none")
        return cells.to_pandas(integer_object_nulls=True).astype("category").where(is_filled)


@dataclass(frozen=True, eq=False)
class Contents:
    """The rows of data in a file."""

    columns: list[TypedColumn]
    row_numbers: np.ndarray
    description: str
    typed: bool = True  # whether the file declares the kinds, or they were worked out
    named: bool = True
    label_last: bool = False
    delimiter: str | None = None
    header_number: int | None = None  # of the row that holds the names
    notes: tuple[str, ...] = ()

    def __len__(self) -> int:
        return len(self.row_numbers)

    def without_rows(self, spans: list[range]) -> "Contents":
        kept = np.ones(len(self), bool)
        for span in spans:
            kept &= (self.row_numbers < span.start) | (self.row_numbers >= span.stop)
        if kept.all():
            return self
        columns = [
            replace(column, values=column.values.filter(kept), cell_kinds=column.cell_kinds[kept])
            for column in self.columns
        ]
        return replace(self, columns=columns, row_numbers=self.row_numbers[kept])


def declared_column(
    name: str, kind: Kind, values: pa.Array, missing_values: Sequence[str | float]
) -> TypedColumn:
    """A column whose file says what kind it is."""
    if not is_numeric(values.type):
        return TypedColumn(plain(name), kind, values, kinds_of(_as_text(values), missing_values))
    numbers, codes = _as_floats(values), numbers_among(missing_values)
    if pa.types.is_floating(values.type):
        with np.errstate(over="ignore"):  # A float32 holds a code such as -99.9 only roughly.
            codes = codes.astype(values.type.to_pandas_dtype())
    cell_kinds = np.where(np.floor(numbers) == numbers, np.uint8(WHOLE), np.uint8(POINT))
    cell_kinds[np.isnan(numbers) | np.isin(numbers, codes)] = MISSING
    cell_kinds[values.is_null().to_numpy(zero_copy_only=False)] = EMPTY
    return TypedColumn(plain(name), kind, values, cell_kinds)


def is_numeric(type_: pa.DataType) -> bool:
    return pa.types.is_integer(type_) or pa.types.is_floating(type_) or pa.types.is_decimal(type_)


def _as_floats(values: pa.Array) -> np.ndarray:
    if pa.types.is_decimal(values.type):  # Arrow's direct cast can miss the nearest float.
        values = values.cast(pa.large_string())
    return values.cast(pa.float64(), safe=False).to_numpy(zero_copy_only=False)


def _as_text(values: pa.Array) -> pa.Array:
    if pa.types.is_floating(values.type):
        values = values.cast(pa.float64())
    try:
        text = values.cast(pa.large_string())
    except (pa.ArrowNotImplementedError, pa.ArrowInvalid):  # lists, structs and raw bytes
        texts = [None if value is None else str(value) for value in values.to_pylist()]
        text = pa.array(texts, pa.large_string())
    return pc.utf8_trim_whitespace(text.fill_null(""))
