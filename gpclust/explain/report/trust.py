"""How far to trust a partition, for the methods that say: the verdict, and the doubtful rows."""

from typing import Any, NamedTuple, Self

import numpy as np

from gpclust.auto.steering.segments import STEERED
from gpclust.tables.describing.profiles import Amounts, ColumnProfile, Shares

_MOST_OUTLIERS, _MOST_UNSURE = 20, 10
_SURE = 0.9
# A cell is odd if it lies outside its column's usual range by this share of that range.
_ODD = 0.5
_STABLE, _FAIRLY_STABLE = 0.8, 0.6
_MEANINGS = {
    "clear": "The rows fall into distinct groups.",
    "weak": "The rows show some grouping, but the groups may overlap. Take the clusters as a "
    "rough summary, and check them before you act on them.",
    "none": "The rows show no clusters. What follows is only their best split, so do not read "
    "its parts as natural groups.",
}
_IF_STEERED = {"none": "No natural gaps lie between these clusters, which you have steered."}


class Verdict(NamedTuple):
    word: str
    meaning: str
    reason: str

    @classmethod
    def of(cls, model: Any) -> Self | None:
        """None for a method that gives none."""
        if (word := getattr(model, "verdict_", None)) is None:
            return None
        meanings = _MEANINGS | (_IF_STEERED if model.family_ == STEERED else {})
        return cls(word, meanings[word], model.verdict_reason_)


class Oddity(NamedTuple):
    """The cell in which a row lies furthest outside its column's usual range."""

    column: str
    value: str
    usual: list[str]


class Doubts(NamedTuple):
    """The rows to look at first. `outliers` has each with its oddest cell, if one stands out."""

    confidence: np.ndarray
    is_outlier: np.ndarray
    outliers: list[tuple[int, Oddity | None]]
    unsure: list[int]

    @classmethod
    def of(cls, model: Any, columns: list[ColumnProfile]) -> Self | None:
        if (confidence := getattr(model, "confidence_", None)) is None:
            return None
        order = np.argsort(confidence, kind="stable")
        is_outlier = model.outliers_[order]
        unsure = order[~is_outlier & (confidence[order] < _SURE)][:_MOST_UNSURE]
        outliers = _with_oddities(columns, order[is_outlier])
        return cls(confidence, model.outliers_, outliers, unsure.tolist())


def steadiness(stability: float) -> str:
    if stability >= _FAIRLY_STABLE:
        return "stable" if stability >= _STABLE else "fairly stable"
    return "unstable"


def _with_oddities(
    columns: list[ColumnProfile], rows: np.ndarray
) -> list[tuple[int, Oddity | None]]:
    """The oddest of `rows` first."""
    excess, oddities = np.full(len(rows), _ODD), dict[int, Oddity]()
    for column in columns if len(rows) else ():
        if not isinstance(column, Amounts | Shares) or not column.kind.is_measured:
            continue
        values = column.values[rows]
        low, high = np.nanquantile(column.values, [0.05, 0.95], method="nearest").tolist()
        width = high - low or np.nanstd(column.values) or 1
        beyond = np.maximum(low - values, values - high) / width
        usual = list(dict.fromkeys(map(column.show, (low, high))))
        for k in np.flatnonzero(beyond > excess).tolist():
            excess[k], oddities[k] = beyond[k], Oddity(column.name, column.show(values[k]), usual)
    oddest = np.argsort(-excess, kind="stable")[:_MOST_OUTLIERS].tolist()
    return [(int(rows[k]), oddities.get(k)) for k in oddest]
