"""The values between which distances can be measured."""

import numpy as np

from gpclust.runtime.errors import InputError

# Beyond this, squared distances overflow float64.
LARGEST_VALUE = 1e150


def require_measurable(X: np.ndarray) -> None:
    """Raise an InputError unless all distances between rows like these are finite."""
    if X.size and not float(max(X.max(), -X.min())) <= LARGEST_VALUE:
        row, column = np.argwhere(~(np.abs(X, dtype=np.float64) <= LARGEST_VALUE))[0]
        raise InputError(
            f"Row {row}, column {column} is {X[row, column]:g}, "
            f"but distances need finite values of at most {LARGEST_VALUE:g}."
        )
