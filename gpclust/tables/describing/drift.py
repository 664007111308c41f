"""Which columns of new rows have shifted from those of a fit.

A shift is the Kolmogorov-Smirnov distance: the largest change in the share of rows that lie under
some value, or that have some category.
"""

import math
from typing import NamedTuple

import numpy as np
import pandas as pd

from gpclust.tables.describing.showing import percent, shown
from gpclust.tables.estimators import TakesTables
from gpclust.tables.preparation import Preparation

# About what a bell-shaped column shows when it moves by 0.4 standard deviations.
_LEAST_SHIFT = 0.15
# The chance that two samples of one table have any column named, at most.
_FALSE_ALARMS = 0.001
_MOST_ROWS = 20_000
# What a fit's size is taken for if its file does not tell.
_UNKNOWN_SIZE = 200


class _Shift(NamedTuple):
    size: float
    change: str


def drift(model: TakesTables, numbers: np.ndarray) -> pd.DataFrame:
    """A row for each used column of new rows, as `new_numbers` gives them, the most shifted first.

    `shift` is from 0 to 1, `shifted` says that it is large and beyond chance, and `change` puts it
    into words. A model without its rows has only their medians to go by, and so sees less.
    """
    n_fitted = len(getattr(model, "labels_", ())) or _UNKNOWN_SIZE
    preparation, rows, numbers = model.preparation_, getattr(model, "rows_", None), _some(numbers)
    if rows is None:
        shifts, sources = _from_medians(preparation, numbers), np.arange(numbers.shape[1])
    else:
        shifts, sources = _from_rows(preparation, _some(rows), numbers), preparation.columns
    names = [preparation.schema.sources[j].name for j in sources]
    frame = pd.DataFrame(shifts, pd.Index(names, name="column"), ["shift", "change"])
    frame = frame.sort_values("shift", ascending=False, kind="stable")
    frame = frame[~frame.index.duplicated()]
    variance = 1 / min(n_fitted, _MOST_ROWS) + 1 / len(numbers)
    by_chance = math.sqrt(math.log(2 * len(shifts) / _FALSE_ALARMS) * variance / 2)
    frame.insert(1, "shifted", frame["shift"] >= max(_LEAST_SHIFT, by_chance))
    return frame


def _some(rows: np.ndarray) -> np.ndarray:
    if len(rows) <= _MOST_ROWS:
        return rows
    return rows[np.random.default_rng(0).choice(len(rows), _MOST_ROWS, replace=False)]


def _from_rows(preparation: Preparation, old: np.ndarray, numbers: np.ndarray) -> list[_Shift]:
    """For each feature. Scaling keeps the order of its values, so it need not be undone."""
    features = preparation.encode(numbers)
    new, kinds, shifts = preparation.scaling.apply(features), preparation.kinds, []
    for feature, j in enumerate(preparation.columns):
        before, after = np.sort(old[:, feature]), np.sort(new[:, feature])
        cuts = np.concatenate([before, after])
        was, now = (side.searchsorted(cuts, "right") / len(side) for side in (before, after))
        k = np.abs(now - was).argmax()
        if not kinds[j].is_measured:
            value = shown(feature - preparation.columns.searchsorted(j), kinds[j])
            change = f"{percent(1 - now[k])} are {value}, against {percent(1 - was[k])}"
        elif not (change := _change_in_middle(preparation, numbers, j)):
            # The median is as it was, so the change is in a tail.
            count = round(now[k] * len(after))
            cut = shown(np.sort(features[:, feature])[max(count - 1, 0)], kinds[j])
            side = "over" if count else "at least"
            change = f"{percent(1 - now[k])} are {side} {cut}, against {percent(1 - was[k])}"
        shifts.append(_Shift(abs(now[k] - was[k]), change if now[k] != was[k] else ""))
    return shifts


def _from_medians(preparation: Preparation, numbers: np.ndarray) -> list[_Shift]:
    """At most half of the fit's rows lay on each side of the median, so any more is a shift."""
    shifts = [_Shift(0.0, "")] * numbers.shape[1]
    if (medians := preparation.medians) is not None:
        one_side = np.maximum((numbers < medians).mean(axis=0), (numbers > medians).mean(axis=0))
        for j in np.flatnonzero(preparation.schema.is_measured & (one_side > 0.5)).tolist():
            shifts[j] = _Shift(one_side[j] - 0.5, _change_in_middle(preparation, numbers, j))
    return shifts


def _change_in_middle(preparation: Preparation, numbers: np.ndarray, j: int) -> str:
    """Empty if the median has not changed."""
    values, kind = numbers[:, j], preparation.schema.sources[j].kind
    if (gaps := np.isnan(values)).mean() > 0.5:
        return f"{percent(gaps.mean())} are missing"
    if preparation.medians is None:
        return ""
    now, was = np.median(values[~gaps]), preparation.medians[j]
    new, old = (shown(value, kind, 10 * abs(now - was)) for value in (now, was))
    return "" if new == old else f"median {new}, against {old}"
