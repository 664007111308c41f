"""Min-max scaling of each feature to [0, 1]."""

from typing import NamedTuple, Self

import numpy as np

from gpclust.runtime.errors import InputError

# Beyond this, squared distances overflow float64.
LARGEST_VALUE = 1e150
_ROUNDING = 4 * np.finfo(np.float64).eps


class Scaling(NamedTuple):
    """A scaled value is (value - minimum) / span. A constant column scales to 0."""

    minimum: np.ndarray
    span: np.ndarray

    @classmethod
    def of(cls, X: np.ndarray) -> Self:
        with np.errstate(over="ignore"):
            span = np.ptp(X, axis=0)
        if not np.isfinite(span).all():
            column = np.flatnonzero(~np.isfinite(span))[0]
            raise InputError(f"Column {column} has no finite range, so it cannot be scaled.")
        return cls(X.min(axis=0), np.where(is_varying(X), span, np.maximum(np.abs(X[0]), 1.0)))

    @classmethod
    def identity(cls, n_features: int) -> Self:
        return cls(np.zeros(n_features), np.ones(n_features))

    def apply(self, X: np.ndarray) -> np.ndarray:
        scaled = np.subtract(X, self.minimum, dtype=np.float64, order="C")
        scaled /= self.span
        return scaled


def is_varying(X: np.ndarray) -> np.ndarray:
    """Whether each column differs by more than rounding, which scaling would blow up to [0, 1]."""
    low, high = X.min(axis=0), X.max(axis=0)
    return high - low > _ROUNDING * np.maximum(high, -low)


def scale_features(X: np.ndarray) -> np.ndarray:
    """X with each column scaled to [0, 1], as a new float64 array."""
    X = np.asarray(X, dtype=np.float64)
    return Scaling.of(X).apply(X)


def require_measurable(X: np.ndarray) -> None:
    """Raise an InputError unless all distances between rows like these are finite."""
    if X.size and not max(X.max(), -X.min()) <= LARGEST_VALUE:
        row, column = np.argwhere(~(np.abs(X) <= LARGEST_VALUE))[0]
        raise InputError(
            f"Row {row}, column {column} is {X[row, column]:g}, "
            f"but distances need finite values of at most {LARGEST_VALUE:g}."
        )
