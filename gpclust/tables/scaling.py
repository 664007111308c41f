"""Scaling each column: to [0, 1], to z-scores, or in a way that skew and typos do not upset."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np

from gpclust.runtime.errors import InputError
from gpclust.runtime.row_hashes import distinct_rows

SCALES = ("minmax", "standard", "robust")
_ROUNDINGS = 4
# A value is stray if it is over this many ranges of the bulk of its column away from that bulk,
# which is all but this share of the values at each end, and at least this many.
_STRAY, _TAIL, _FEWEST_IN_TAIL = 3, 0.005, 2
_FEWEST_TO_TRIM = 20
_SKEWED, _MOST_DEVIATIONS = 1.5, 4.0


class Reshaping(NamedTuple):
    """Before it is scaled, a column with a `unit` becomes asinh((value - centre) / unit).
    Afterwards it is held between `low` and `high`, and last each row may be given length 1.
    """

    centre: np.ndarray
    unit: np.ndarray  # 0 for a column that stays straight
    low: np.ndarray
    high: np.ndarray
    normalizes_rows: bool = False

    @classmethod
    def none(cls, n_features: int) -> Self:
        return cls(*np.zeros((2, n_features)), *np.full((2, n_features), [[-np.inf], [np.inf]]))

    @property
    def is_none(self) -> bool:
        has_limits = np.isfinite([self.low, self.high]).any()
        return not (self.unit.any() or has_limits or self.normalizes_rows)

    def bend(self, X: np.ndarray) -> np.ndarray:
        bent, j = np.array(X, np.float64), np.flatnonzero(self.unit)
        bent[:, j] = np.arcsinh((bent[:, j] - self.centre[j]) / self.unit[j])
        return bent


@dataclass(frozen=True, eq=False)
class Scaling:
    """A scaled value is (value - minimum) / span, but for any `reshaping`.

    A constant column scales to 0.
    """

    minimum: np.ndarray
    span: np.ndarray
    reshaping: Reshaping

    @classmethod
    def straight(cls, minimum: np.ndarray, span: np.ndarray) -> Self:
        return cls(minimum, span, Reshaping.none(len(span)))

    @classmethod
    def of(cls, X: np.ndarray) -> Self:
        ends = np.array([X.min(axis=0), X.max(axis=0)])
        with np.errstate(over="ignore"):
            span = ends[1] - ends[0]
        if not np.isfinite(span).all():
            column = np.flatnonzero(~np.isfinite(span))[0]
            raise InputError(f"Column {column} has no finite range, so it cannot be scaled.")
        span = np.where(is_varying(ends), span, np.maximum(np.abs(X[0]), 1.0))
        return cls.straight(ends[0], span)

    @classmethod
    def identity(cls, n_features: int) -> Self:
        return cls.straight(np.zeros(n_features), np.ones(n_features))

    def apply(self, X: np.ndarray) -> np.ndarray:
        shape = self.reshaping
        bent = shape.bend(X) if shape.unit.any() else X
        scaled = np.subtract(bent, self.minimum, dtype=np.float64, order="C")
        scaled /= self.span
        if not shape.is_none:
            np.clip(scaled, shape.low, shape.high, out=scaled)
        if shape.normalizes_rows:
            lengths = np.hypot.reduce(scaled, axis=1, keepdims=True, initial=0.0)
            scaled /= np.where(lengths > 0, lengths, 1)
        return scaled

    def reshaped(self, **changes: Any) -> Self:
        return replace(self, reshaping=self.reshaping._replace(**changes))

    def weighted(self, weights: np.ndarray) -> Self:
        """Each scaled feature times its weight, which is positive."""
        limits = {"low": self.reshaping.low * weights, "high": self.reshaping.high * weights}
        return replace(self, span=self.span / weights).reshaped(**limits)


def fit_scaling(
    X: np.ndarray,
    scale: bool | str,
    is_category: np.ndarray,
    usual: np.ndarray | None = None,
) -> Scaling:
    """The scaling that an estimator's `scale` names. Features of categories stay 0 or 1.

    "auto" starts as min-max over all but stray values; the estimator may then choose "robust".
    `usual` has each column's lowest and highest usual value, in place of the rule for strays.
    """
    if not scale:
        return Scaling.identity(X.shape[1])
    scaling = Scaling.of(X)
    if scale not in ("standard", "robust", "auto"):
        return scaling
    minimum, span, shape = scaling.minimum, scaling.span, scaling.reshaping
    # Copies of a row, such as a block of blank records, must not make the others look wild.
    rows = X if scale == "standard" else X[distinct_rows(X)[0]] + 0.0
    for j in np.flatnonzero(~is_category):
        values = np.sort(rows[:, j])
        if not is_varying(values):
            continue
        if scale == "standard":
            minimum[j], span[j] = _mean_and_deviation(values)
            continue
        if usual is None:
            bulk = _without_strays(values)
        else:
            bulk = values[(usual[0, j] <= values) & (values <= usual[1, j])]
            bulk = bulk if is_varying(bulk) else values
        if scale == "auto":
            minimum[j], span[j], limits = bulk[0], bulk[-1] - bulk[0], (-0.5, 1.5)
        else:
            shape.centre[j], shape.unit[j] = centre, unit = _bend_for(bulk)
            if unit:
                values, bulk = (np.arcsinh((part - centre) / unit) for part in (values, bulk))
            minimum[j], span[j] = _mean_and_deviation(bulk)
            limits = -_MOST_DEVIATIONS, _MOST_DEVIATIONS
        # Only where training rows need a limit, so that a new row in the wrong units still shows.
        lowest, highest = (values[[0, -1]] - minimum[j]) / span[j]
        shape.low[j] = limits[0] if lowest < limits[0] else -np.inf
        shape.high[j] = limits[1] if highest > limits[1] else np.inf
    return scaling


def _without_strays(ordered: np.ndarray) -> np.ndarray:
    if len(ordered) < _FEWEST_TO_TRIM:
        return ordered
    tail = max(int(_TAIL * len(ordered)), _FEWEST_IN_TAIL)
    low, high = ends = ordered[[tail, -1 - tail]]
    if not is_varying(ends):
        return ordered
    return ordered[np.maximum(low - ordered, ordered - high) / _STRAY <= high - low]


def _mean_and_deviation(ordered: np.ndarray) -> tuple[float, float]:
    """Worked out on [0, 1], where squares neither overflow nor vanish."""
    span = ordered[-1] - ordered[0]
    shares = (ordered - ordered[0]) / span
    return ordered[0] + span * shares.mean(), span * shares.std()


def _bend_for(ordered: np.ndarray) -> tuple[float, float]:
    """A centre and unit that make a skewed column nearly a logarithm, or zeros."""
    mean, deviation = _mean_and_deviation(ordered)
    scores = (ordered - mean) / deviation
    skew = (scores * scores * scores).mean()  # A power takes ten times as long.
    if abs(skew) <= _SKEWED:
        return 0.0, 0.0
    centre = 0.0 if ordered[0] >= 0 and skew > 0 else ordered[len(ordered) // 2]
    offsets = np.abs(ordered - centre)
    unit = np.quantile(offsets[offsets > 0], 0.25, method="lower")
    return centre, max(unit, 1e-12 * deviation)


def is_varying(X: np.ndarray, stored_as: Any = np.float64) -> np.ndarray:
    """Whether each column differs by more than rounding, which scaling would blow up to [0, 1]."""
    low, high = X.min(axis=0), X.max(axis=0)
    return high - low > _ROUNDINGS * float(np.finfo(stored_as).eps) * np.maximum(high, -low)


def scale_features(X: np.ndarray) -> np.ndarray:
    """Finite numbers with each column scaled to [0, 1], as `Preparation` scales them."""
    X = np.asarray(X, np.float64)
    return Scaling.of(X).apply(X)
