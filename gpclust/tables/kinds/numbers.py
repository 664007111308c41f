"""Numbers in any spelling: plain, money, percentages, and true or false as 1 and 0."""

import re
from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np
import pyarrow as pa

from gpclust.tables.errors import UnreadableCell
from gpclust.tables.kinds.base import Hints, Kind, Wish
from gpclust.tables.kinds.gap_codes import find_gap_codes
from gpclust.tables.options import ReadOptions
from gpclust.tables.raw.cells import Cells, Declared
from gpclust.tables.raw.spelling import (
    COMMA,
    PERCENT,
    POINT,
    UNSURE_COMMA,
    UNSURE_POINT,
    matches,
    truth_values,
)
from gpclust.tables.scaling import is_varying

_NARROW = {pa.float16(): "float16", pa.float32(): "float32"}
_BAND = r"(?i)[<>≤≥]=? ?\d+|\d+ ?(\+|or (more|less|fewer|over))|\d+ ?(-|\x{2013}|to) ?\d+"
_MOST_BANDS = 20
_SAMPLE_CELLS = 1000
_AT_ODDS = {".": [COMMA], ",": [POINT], None: [UNSURE_POINT, UNSURE_COMMA]}


@dataclass(frozen=True)
class Number(Kind):
    name: ClassVar[str] = "number"
    holds: ClassVar[str] = "numbers"

    decimal: str | None = None  # None if no cell has shown a mark
    thousands: str = ""
    unit: str = ""  # a currency, or %
    largest: float | None = None  # of the training values, by size
    precision: str = "float64"  # in which they were stored
    codes: tuple[float, ...] = ()

    def __post_init__(self) -> None:
        if self.decimal not in _AT_ODDS or self.precision not in ("float64", *_NARROW.values()):
            raise ValueError("a column has an unknown decimal mark or precision")
        object.__setattr__(self, "codes", tuple(map(float, self.codes)))
        object.__setattr__(self, "largest", self.largest and float(self.largest))

    @classmethod
    def of(cls, cells: Cells, hints: Hints) -> Self | None:
        if not _holds_numbers(cells, hints):
            return None
        unit = _commonest_unit(cells)
        if not cls._takes_unit(unit):
            return None
        values = cells.spelled.under(hints.decimal)
        values = values[np.isfinite(values)]
        codes = find_gap_codes(values) if hints.finds_codes else ()
        largest = float(np.abs(values[~np.isin(values, codes)]).max(initial=0))
        if cells.stores_numbers:
            precision = _NARROW.get(cells.values.type, "float64")
            return cls(largest=largest, precision=precision, codes=codes)
        return cls(hints.decimal, _thousands(cells, hints.decimal), unit, largest, codes=codes)

    @classmethod
    def _takes_unit(cls, unit: str) -> bool:
        return not unit

    @property
    def gap_codes(self) -> tuple[float, ...]:
        return self.codes

    def read(self, cells: Cells, options: ReadOptions) -> np.ndarray:
        self._check_marks(cells, options)
        self._check_units(cells, options)
        values = cells.spelled.under(self.decimal)
        if cells.stores_numbers:
            return values
        if cells.is_word.any() and self._may_be_shares:
            values = np.where(cells.is_word, truth_values(cells.text), values)
        with np.errstate(over="ignore"):  # As text, a narrow float has only the digits it needs.
            return values.astype(self.precision, copy=False).astype(float, copy=False)

    def details(self) -> list[str]:
        details = [f"in {self.unit}"] if self.unit not in ("", PERCENT) else []
        if self.decimal == ",":
            details.append("decimal comma")
        if self.thousands:
            details.append(f"{self.thousands!r} between thousands")
        return details

    @property
    def _may_be_shares(self) -> bool:
        return self.largest is None or self.largest <= 1

    def _check_marks(self, cells: Cells, options: ReadOptions) -> None:
        if (
            cells.stores_numbers
            or not (at_odds := np.isin(cells.forms, _AT_ODDS[self.decimal])).any()
        ):
            return
        cause = f"but the decimal mark is {self.decimal!r}; use one mark throughout"
        if self.decimal is None:
            cause = "in which the mark may be decimal or part thousands; "
            cause += f"give {options.say_either('decimal', 'point', 'comma')}"
        raise UnreadableCell(int(at_odds.argmax()), cause)

    def _check_units(self, cells: Cells, options: ReadOptions) -> None:
        """A currency may be left off or added, as that changes no number. Others may mislead."""
        for unit, positions in cells.spelled.units.items():
            if unit == self.unit:
                continue
            if self.unit:
                raise UnreadableCell(
                    positions[0], f"but the column is in {self.unit}; use one unit"
                )
            if unit == PERCENT and not self._may_be_shares:
                raise UnreadableCell(positions[0], "but the column holds no percentages")


@dataclass(frozen=True)
class Money(Number):
    name: ClassVar[str] = "money"
    holds: ClassVar[str] = "amounts of money"

    @classmethod
    def _takes_unit(cls, unit: str) -> bool:
        return unit not in ("", PERCENT)


@dataclass(frozen=True)
class Percentage(Number):
    """25% is 0.25, as it is in a spreadsheet."""

    name: ClassVar[str] = "percentage"
    holds: ClassVar[str] = "percentages"

    @classmethod
    def _takes_unit(cls, unit: str) -> bool:
        return unit == PERCENT

    def read(self, cells: Cells, options: ReadOptions) -> np.ndarray:
        values = super().read(cells, options)
        is_too_large = np.isfinite(values) & (np.abs(values) > max(1, 10 * (self.largest or 0)))
        is_too_large[cells.spelled.units.get(PERCENT, [])] = False
        if is_too_large.any():
            cause = "but the column holds percentages; write 25% as 25% or as 0.25"
            raise UnreadableCell(int(is_too_large.argmax()), cause)
        return values

    def details(self) -> list[str]:
        return ["25% is 0.25", *super().details()]


@dataclass(frozen=True)
class Flag(Number):
    name: ClassVar[str] = "true or false"
    holds: ClassVar[str] = "true or false"

    true: str = "true"
    false: str = "false"

    @classmethod
    def of(cls, cells: Cells, hints: Hints) -> Self | None:
        if hints.wish < Wish.NUMBERS or not (words := truth_words(cells)):
            return None
        return cls(largest=1.0, true=words[0], false=words[1])

    def details(self) -> list[str]:
        return [f"{self.true} is 1", f"{self.false} is 0"]


@dataclass(frozen=True)
class Constant(Number):
    """Narrow floats that vary only by their rounding, which in float64 would pass for a signal."""

    name: ClassVar[str] = "constant"
    holds: ClassVar[str] = "one number, but for rounding"

    value: float = 0.0

    def __post_init__(self) -> None:
        super().__post_init__()
        if not np.isfinite(float(self.value)):
            raise ValueError("a constant is not finite")

    @classmethod
    def of(cls, cells: Cells, hints: Hints) -> Self | None:
        if (precision := _NARROW.get(cells.values.type)) is None:
            return None
        values = cells.spelled.values[np.isfinite(cells.spelled.values)]
        if not len(values) or not np.ptp(values) or is_varying(values, precision):
            return None
        return cls(value=float(np.median(values)))

    def read(self, cells: Cells, options: ReadOptions) -> np.ndarray:
        values = super().read(cells, options)
        return np.where(np.isfinite(values), self.value, values)


def truth_words(cells: Cells) -> tuple[str, str] | None:
    """The column's words for true and for false, if it holds nothing else."""
    if cells.is_number.any() or not cells.is_word.any() or cells.declared is Declared.RECORDS:
        return None
    words = cells.distinct(cells.is_word)
    truth = truth_values(words)
    if np.isnan(truth).any():
        return None
    true, false = (words.filter(truth == value).to_pylist() for value in (1, 0))
    return (*true, "true")[0], (*false, "false")[0]


def _holds_numbers(cells: Cells, hints: Hints) -> bool:
    if cells.stores_numbers and cells.declared is Declared.NOTHING:
        return True
    if not cells.is_mostly_numbers:
        return False
    if hints.wish >= Wish.NUMBERS:
        return True
    if cells.is_categorical or cells.declared in (Declared.RECORDS, Declared.DATES):
        return False
    if cells.declared is Declared.STRINGS:  # Digits that a file stores as strings are codes.
        return not matches(cells.distinct(cells.is_number), r"\d+").all()
    return not (hints.options.categories and _has_bands(cells))


def _has_bands(cells: Cells) -> bool:
    """Whether these are a few answers such as 1, 2 and 3+."""
    if not cells.is_word.any() or not matches(cells.distinct(cells.is_word), _BAND).all():
        return False
    return len(cells.distinct(~cells.is_gap)) <= min(_MOST_BANDS, len(cells) / 2)


def _commonest_unit(cells: Cells) -> str:
    """A unit that few numbers have is a slip, unless it is a currency, which changes no number."""
    counts = {unit: len(places) for unit, places in cells.spelled.units.items()}
    unit = max(counts, key=counts.__getitem__, default="")
    return "" if unit == PERCENT and 2 * counts[unit] < cells.is_number.sum() else unit


def _thousands(cells: Cells, decimal: str | None) -> str:
    grouped = re.compile(rf"\d([^\d\w{decimal or '.'}+-])\d{{3}}")
    largest = np.argsort(-np.abs(cells.spelled.under(decimal)[:_SAMPLE_CELLS]))[:3]
    found = (
        grouped.search(cells.cell(position)) for position in largest if cells.is_number[position]
    )
    return next((match[1] for match in found if match), "")
