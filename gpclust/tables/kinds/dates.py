"""Dates that the user keeps, as a number of days."""

from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np
import pandas as pd
import pyarrow as pa

from gpclust.runtime.errors import InputError
from gpclust.tables.kinds.base import Hints, Kind, Wish
from gpclust.tables.options import ReadOptions
from gpclust.tables.raw.cells import Cells, Declared
from gpclust.tables.raw.spelling import DATE, matches
from gpclust.tables.wording import quoted

_ISO = "ISO8601"
_DAY = np.timedelta64(1, "D")
# A date that has lost its format in a spreadsheet is a count of days: here, from 1927 to 2119.
_FIRST_SERIAL, _SERIAL_OF_1970, _LAST_SERIAL = 10_000, 25_569, 80_000
_BY_ORDER = {
    order: [f"{start.replace('/', mark)}{mark}{year}" for mark in "/.-" for year in ("%Y", "%y")]
    for order, start in (("day-first", "%d/%m"), ("month-first", "%m/%d"))
}
_OTHERS = ["%Y/%m/%d", "%d %b %Y", "%d %B %Y", "%d-%b-%Y", "%d-%b-%y", "%b %d, %Y", "%B %d, %Y"]
_TIMES = ("", " %H:%M", " %H:%M:%S", " %I:%M %p", " %I:%M:%S %p")


@dataclass(frozen=True)
class Date(Kind):
    """Days since 1 January 1970, in UTC if there is a time zone. A duration is days too."""

    name: ClassVar[str] = "date"
    holds: ClassVar[str] = "dates"

    format: str = _ISO  # for strptime. Stored dates and ISO's spelling are read whatever it is.
    is_duration: bool = False

    @classmethod
    def of(cls, cells: Cells, hints: Hints) -> Self | None:
        if hints.wish < Wish.USED or not are_dates(cells):
            return None
        if not cells.stores_text:
            return cls(is_duration=pa.types.is_duration(cells.values.type))
        texts, order = cells.distinct(~cells.is_gap), hints.options.dates
        found = {name: cls._best(texts, formats) for name, formats in _BY_ORDER.items()}
        kind, n_read = max(found.values(), key=lambda pair: pair[1])
        other, n_other = cls._best(texts, [_ISO, *_OTHERS])
        if n_other >= n_read:
            return other if n_other else None
        if order:
            return found[order][0]
        if found["day-first"][1] == found["month-first"][1]:
            raise InputError(
                f"column {quoted(cells.name)} has dates such as {quoted(texts[0].as_py())}, in "
                "which the day or the month may come first; write them as 2024-01-31, or give "
                f"{hints.options.say_either('dates', *_BY_ORDER)}"
            )
        return kind

    @classmethod
    def _best(cls, texts: pa.Array, formats: list[str]) -> tuple[Self, int]:
        """The kind that reads the most of these texts, and how many that is."""
        kinds = [
            cls(form + time) for form in formats for time in _TIMES if form != _ISO or not time
        ]
        kind = max(kinds, key=lambda kind: np.isfinite(kind._days(texts[:20])).sum())
        return kind, int(np.isfinite(kind._days(texts)).sum())

    def read(self, cells: Cells, options: ReadOptions) -> np.ndarray:
        values, type_ = cells.values, cells.values.type
        if pa.types.is_timestamp(type_) or pa.types.is_date(type_) or pa.types.is_duration(type_):
            moments = values.to_numpy(zero_copy_only=False)
            return (
                moments if moments.dtype.kind == "m" else moments - np.datetime64(0, "D")
            ) / _DAY
        serials = np.where(cells.spelled.values < _LAST_SERIAL, cells.spelled.values, np.nan)
        days = np.where(serials > _FIRST_SERIAL, serials - _SERIAL_OF_1970, np.nan)
        if cells.stores_numbers:
            return days
        encoded = cells.text.dictionary_encode()
        return np.fmax(days, self._days(encoded.dictionary)[encoded.indices.to_numpy()])

    def values(self, numbers: np.ndarray) -> np.ndarray:
        seconds = np.round(numbers[:, 0] * 86_400, 6)
        return pd.to_datetime(np.round(seconds * 1e6), unit="us").to_numpy()

    def details(self) -> list[str]:
        return ["days since 1970"] + ([] if self.format == _ISO else [f"written {self.format}"])

    def _days(self, texts: pa.Array) -> np.ndarray:
        series = texts.to_pandas()
        # pandas would also read "now", and a bare number as a year.
        series = series.where(matches(texts, DATE))
        is_iso = matches(texts, r"\d{4}-.*")
        moments = pd.to_datetime(series.where(is_iso), format=_ISO, errors="coerce", utc=True)
        if self.format != _ISO:
            own = pd.to_datetime(series, format=self.format, errors="coerce", utc=True)
            moments = moments.dt.as_unit("us").fillna(own)
        return (moments.dt.tz_localize(None).to_numpy() - np.datetime64(0, "D")) / _DAY


def are_dates(cells: Cells) -> bool:
    """Most of them, that is, since a column of dates may have a slip as any other may."""
    if cells.declared is Declared.DATES:
        return True
    if not cells.stores_text or cells.is_mostly_numbers or cells.is_gap.all():
        return False
    text = cells.text.filter(~cells.is_gap)
    # Digits are looked for first, since DATE takes milliseconds to compile.
    return all(matches(text, pattern).mean() >= 0.9 for pattern in (r"(?s).*\d.*", DATE))
