"""The values between which distances can be measured."""

import numpy as np

from gpclust.runtime.errors import InputError

# Beyond this, squared distances overflow float64.
LARGEST_VALUE = 1e150


class RowError(InputError):
    """A fault in one row of an array, which a command can name as its file does."""

    def __init__(self, row: int, cause: str, column: int | str | None = None) -> None:
        super().__init__(row, cause, column)
        self.row, self.cause, self.column = row, cause, column

    def __str__(self) -> str:
        column = "" if self.column is None else f", column {self.column!r}"
        return f"Row {self.row}{column} {self.cause}"


def require_measurable(X: np.ndarray) -> None:
    """Raise an InputError unless all distances between rows like these are finite."""
    if X.size and not float(max(X.max(), -X.min())) <= LARGEST_VALUE:
        row, column = np.argwhere(~(np.abs(X, dtype=np.float64) <= LARGEST_VALUE))[0]
        raise RowError(
            row,
            f"is {X[row, column]:g}, "
            f"but distances need finite values of at most {LARGEST_VALUE:g}.",
            int(column),
        )
