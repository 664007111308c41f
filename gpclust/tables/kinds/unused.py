"""Columns that measure nothing, such as ids, dates and labels, and how they are told."""

import re
from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np

from gpclust.tables.kinds.base import Hints, Kind, Wish
from gpclust.tables.kinds.dates import are_dates
from gpclust.tables.kinds.numbers import truth_words
from gpclust.tables.options import ReadOptions
from gpclust.tables.raw.cells import UNSAVED, Cells, Declared
from gpclust.tables.raw.spelling import matches

EMPTY_COLUMN, NOT_ASKED_FOR, DATES = "empty", "not asked for", "dates or times"
# The reasons that hold only for methods that take no categories.
WORDS = TRUE_OR_FALSE, CATEGORIES, TEXT = "true or false", "categories", "text"

_ROW_NAMES = re.compile(r"Unnamed: \d+(\.\d+)?|\.\.\.1|level_0|rownames")
# These are matched against a name's words, in lower case and joined by spaces.
_ID_NAME = re.compile(r"id .*|(.* )?(ids?|uuid|identifier)")
# These may also name a measurement, and so count only over whole numbers.
_SERIAL_NAME = re.compile(
    r"(.* )?(no|nr|key|code|zip|zipcode|postcode|phone)|index|idx|#"
    r"|(row|case|record|sample|subject|participant|patient|customer|user|item|account|serial|phone)"
    r" ?(id|number|num)?"
)
_DATE_NAME = re.compile(r"(.* )?(date|datetime|timestamp|dob|datum)( .*)?")
_AMOUNT_UP_TO_A_DATE = re.compile(r"(.* )?(to|since|until|till|per|by|on|at|from|after|before) .*")
_LABEL_NAME = re.compile(r"(true )?(class|label|target|cluster|category)(e?s)?")
_EMAIL = r"[^@\s]+@[^@\s]+\.\pL+"
_LEAST_ROWS_TO_COUNT = 5
_FEW_VALUES = 20
_LEAST_CODE = 1000


@dataclass(frozen=True)
class Unused(Kind):
    """It gives no number. `reason` is saved, so it quotes no cell."""

    name: ClassVar[str] = "unused"
    holds: ClassVar[str] = "nothing of use"
    is_measured: ClassVar[bool] = False

    reason: str

    @classmethod
    def of(cls, cells: Cells, hints: Hints) -> Self | None:
        if hints.wish >= Wish.USED:
            return None
        reason = _why_unused(cells, hints)
        return cls(reason) if reason else None

    @classmethod
    def for_lack_of_a_kind(cls, cells: Cells, options: ReadOptions) -> Self:
        if cells.is_gap.all():
            return cls(EMPTY_COLUMN)
        if cells.declared is Declared.RECORDS:
            return cls("lists or records")
        if cells.declared is Declared.DATES:
            return cls(DATES)
        if options.categories:
            is_unique = len(cells.distinct(~cells.is_gap)) == (~cells.is_gap).sum()
            return cls("ids or names" if is_unique else "free text")
        if truth_words(cells):
            return cls(TRUE_OR_FALSE)
        if cells.is_categorical:
            return cls(CATEGORIES)
        return cls("mostly text" if cells.is_number.any() and cells.is_word.any() else TEXT)

    def read(self, cells: Cells, options: ReadOptions) -> np.ndarray:
        return np.empty((len(cells), 0))

    def parts(self, column: str) -> list[str]:
        return []


def is_named_like_ids(name: str) -> bool:
    return any(pattern.fullmatch(_words(name)) for pattern in (_ID_NAME, _SERIAL_NAME))


def _why_unused(cells: Cells, hints: Hints) -> str | None:
    if not cells.is_word.any() and not np.isfinite(cells.spelled.values).any():
        return UNSAVED if UNSAVED in cells.remarks else EMPTY_COLUMN
    is_unnamed_index = hints.has_name and hints.is_first and not cells.name
    if cells.declared is Declared.ROW_NAMES or is_unnamed_index or _is_row_names(cells, hints):
        return "row names"
    if are_dates(cells):
        return DATES
    are_declared = cells.is_categorical or cells.declared is Declared.STRINGS
    if cells.is_mostly_numbers and not (are_declared and _are_digits(cells)):
        return _why_no_measurement(cells, hints)
    return _why_no_categories(cells) if hints.options.categories else None


def _is_row_names(cells: Cells, hints: Hints) -> bool:
    """pandas gives such a name to any column that has none, as a survey's later ones may."""
    if not _ROW_NAMES.fullmatch(cells.name):
        return False
    is_unique = len(cells.distinct(~cells.is_gap)) == len(cells)
    return hints.is_first or is_unique or cells.name.startswith(("Unnamed: 0", "level_0"))


def _are_digits(cells: Cells) -> bool:
    return cells.is_categorical or bool(matches(cells.distinct(cells.is_number), r"\d+").all())


def _why_no_categories(cells: Cells) -> str | None:
    if cells.declared is Declared.RECORDS:
        return None
    words, values = _words(cells.name), cells.distinct(~cells.is_gap)
    if _LABEL_NAME.fullmatch(words) and "category" not in words:
        return "named like labels"
    if _ID_NAME.fullmatch(words) and len(values) > min(_FEW_VALUES, len(cells) / 2):
        return "named like ids"
    if len(values) > _FEW_VALUES and matches(values, _EMAIL).mean() > 0.5:
        return "e-mail addresses"
    return None


def _why_no_measurement(cells: Cells, hints: Hints) -> str | None:
    if cells.spelled.units:
        return None
    words = _words(cells.name)
    numbers = cells.spelled.under(hints.decimal)[cells.is_number]
    are_whole = bool(np.isfinite(numbers).all() and (numbers == np.floor(numbers)).all())
    is_date_name = _DATE_NAME.fullmatch(words) and not _AMOUNT_UP_TO_A_DATE.fullmatch(words)
    if is_date_name and not np.isin(numbers, (0, 1)).all():
        return "named like dates"
    if are_whole and is_named_like_ids(cells.name) and _may_be_ids(cells, numbers):
        return "named like ids"
    if not are_whole and _ID_NAME.fullmatch(words):
        return "named like ids"
    if "time" in words.split() and _are_unix_times(numbers):
        return DATES
    if not are_whole:
        return None
    if _LABEL_NAME.fullmatch(words):
        return "named like labels"
    if _are_compact_dates(numbers):
        return DATES
    is_spelled = cells.stores_text and cells.declared is not Declared.NUMBERS
    if is_spelled and matches(cells.distinct(cells.is_number), r"0\d+").any():
        return "codes with leading zeros"
    return "row numbers" if _count_up(cells, numbers, hints) else None


def _count_up(cells: Cells, numbers: np.ndarray, hints: Hints) -> bool:
    if len(numbers) < _LEAST_ROWS_TO_COUNT or numbers.min() < 0:
        return False
    if numbers.max() - numbers.min() != len(numbers) - 1:
        return False
    if cells.stores_text and not matches(cells.distinct(cells.is_number), r"\d+(\.0)?").all():
        return False
    # Sorting a table shuffles its row numbers, but only in front are those likelier than ranks.
    return bool((np.diff(np.sort(numbers) if hints.is_first else numbers) == 1).all())


def _may_be_ids(cells: Cells, numbers: np.ndarray) -> bool:
    """A few small numbers, repeated, are flags, grades or counts."""
    values = np.unique(numbers)
    if cells.is_word.any():
        return True
    if cells.name == "NO":  # nitric oxide
        return bool((np.diff(numbers) > 0).all())
    if _words(cells.name) in ("no", "nr"):  # These number the rows, or count something.
        return len(values) == len(numbers)
    are_few = len(values) <= min(_FEW_VALUES, max(len(numbers) // 2, 2)) < len(numbers)
    return not are_few or np.abs(values).max() >= _LEAST_CODE


def _are_unix_times(numbers: np.ndarray) -> bool:
    """From 2001 to 2033, in seconds or in a thousandth, millionth or billionth of one."""
    scaled = numbers[:, None] / [1e9, 1e12, 1e15, 1e18]
    return bool(((scaled >= 1) & (scaled < 2)).any(axis=1).all())


def _are_compact_dates(numbers: np.ndarray) -> bool:
    """Such as 20240115."""
    if not 1900_00_00 < numbers.min() <= numbers.max() < 2100_00_00:
        return False
    months, days = numbers // 100 % 100, numbers % 100
    return bool(((months >= 1) & (months <= 12) & (days >= 1) & (days <= 31)).all())


def _words(name: str) -> str:
    return " ".join(re.findall(r"[^\W_]+|#", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name))).lower()
