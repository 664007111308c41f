"""A value in its column's own words or units."""

import math

import numpy as np

from gpclust.tables.kinds.base import Kind
from gpclust.tables.kinds.categories import UNSEEN, Category
from gpclust.tables.kinds.dates import Date
from gpclust.tables.kinds.numbers import Flag, Money, Percentage
from gpclust.tables.kinds.ordered import Ordered

OTHER_VALUE = "(other)"
_DIGITS, _MOST_DIGITS = 3, 15


def shown(number: float, kind: Kind, width: float = 0.0) -> str:
    """It is rounded, but keeps the digits that matter in a column whose values span `width`."""
    if math.isnan(number):
        return "missing"
    match kind:
        case Category():
            value = None if number == UNSEEN else kind.categories[int(number)]
            return OTHER_VALUE if value is None else str(value)
        case Ordered():
            return kind.levels[round(number)]
        case Flag():
            return kind.true if number else kind.false
        case Date(is_duration=True):
            return f"{_rounded(number, width)} days"
        case Date():
            return str(np.datetime64(math.floor(number), "D"))
        case Percentage():
            return f"{_rounded(100 * number, 100 * width)}%"
        case Money():
            has_cents = min(abs(number), width or math.inf) < 100 and number % 1
            return with_currency(f"{number:,.{2 if has_cents else 0}f}", kind)
    return _rounded(number, width)


def with_currency(amount: str, kind: Money) -> str:
    """A sign goes before the amount, and a code such as EUR after it."""
    if kind.unit[0].isalpha() and kind.unit[-1] != "$":
        return f"{amount} {kind.unit}"
    return f"-{kind.unit}{amount[1:]}" if amount[0] == "-" else f"{kind.unit}{amount}"


def percent(share: float) -> str:
    """Only none is 0%, and only all is 100%."""
    return "<1%" if 0 < share < 0.01 else ">99%" if 0.99 < share < 1 else f"{share:.0%}"


def _rounded(number: float, width: float) -> str:
    """A year has no comma."""
    size = abs(number)
    if not 1e-4 <= size < 1e15:
        return f"{number + 0.0:.{_DIGITS}g}"
    decimals = _DIGITS - 1 - math.floor(math.log10(min(size, width or size)))
    comma = "" if 1800 <= number <= 2100 and width < 200 else ","
    text = f"{number:{comma}.{min(max(decimals, 0), _MOST_DIGITS)}f}"
    return text.rstrip("0").rstrip(".") if "." in text else text
