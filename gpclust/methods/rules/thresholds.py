"""Round thresholds, in a column's own units."""

import math
from datetime import date, timedelta

import numpy as np

from gpclust.methods.rules.model import from_day
from gpclust.tables.kinds.base import Kind
from gpclust.tables.kinds.dates import Date
from gpclust.tables.kinds.numbers import Number

_EPOCH = date(1970, 1, 1)
_FIRST_DAY, _LAST_DAY = (date.min - _EPOCH).days, (date.max - _EPOCH).days


def roundest(low: float, high: float, kind: Kind) -> tuple[float, float]:
    """The roundest threshold from `low` up to, but not at, `high`, and its number of digits."""
    if isinstance(kind, Date) and not kind.is_duration:
        return _roundest_day(low, high)
    stored = np.dtype(kind.precision if isinstance(kind, Number) else float).type
    middle = low / 2 + high / 2
    if low <= 0 < high:
        return 0.0, 0.0
    coarsest = math.floor(math.log10(max(abs(low), abs(high), 1e-290)))
    for digits in np.arange(1, 15, 0.5).tolist():  # A last digit of 5 counts half.
        step = 10.0 ** (coarsest + 1 - math.ceil(digits)) * (5 if digits % 1 else 1)
        near = [float(f"{side(middle / step) * step:.15g}") for side in (math.floor, math.ceil)]
        for threshold in sorted(near, key=lambda number: abs(number - middle)):
            # In float32, a cell that shows 0.3 is above 0.3, and an export could not tell.
            if low <= threshold < high and float(stored(threshold)) <= threshold:
                return threshold, digits
    return low, 17.0


def first_day(threshold: float) -> date:
    """The first whose dates are all above a threshold."""
    return _EPOCH + timedelta(min(max(math.ceil(threshold), _FIRST_DAY), _LAST_DAY))


def _roundest_day(low: float, high: float) -> tuple[float, float]:
    """The start of a year, or else of a month, or else of any day."""
    last = first_day(math.floor(high))
    for digits, start in enumerate((last.replace(month=1, day=1), last.replace(day=1)), 1):
        if (start - _EPOCH).days > low:
            return from_day((start - _EPOCH).days), digits
    return from_day((last - _EPOCH).days), 3
