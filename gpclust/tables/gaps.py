"""What counts as a missing value, and what becomes of one."""

from collections.abc import Iterable
from typing import NamedTuple, Self

import numpy as np
import pandas as pd

from gpclust.runtime.errors import InputError


class Gaps(NamedTuple):
    """`policy` is the reader's `missing`, and `codes` are its `missing_values`, as text."""

    policy: str = "error"
    codes: tuple[str, ...] = ()
    medians: np.ndarray | None = None  # of the training rows, if they are known

    @classmethod
    def of(cls, X: np.ndarray, policy: str, codes: Iterable[object] = ()) -> Self:
        """For training rows. A column with no finite value has the median 0."""
        medians = [np.median(c[known]) if (known := np.isfinite(c)).any() else 0.0 for c in X.T]
        return cls(policy, tuple(map(str, codes)), np.array(medians))

    @property
    def are_filled(self) -> bool:
        return self.policy == "impute" and self.medians is not None

    def marked(self, X: np.ndarray, is_measured: np.ndarray | bool = True) -> np.ndarray:
        """X with NaN for each infinity and code in the columns that hold measurements."""
        codes = pd.to_numeric(np.array(self.codes, object), errors="coerce").astype(float)
        with np.errstate(over="ignore"):  # A float32 holds a code such as -99.9 only roughly.
            gaps = (np.isinf(X) | np.isin(X, [codes, codes.astype(np.float32)])) & is_measured
        return np.where(gaps, np.nan, X) if gaps.any() else X

    def fill(self, X: np.ndarray, is_measured: np.ndarray | bool = True) -> np.ndarray:
        """X with the medians in its gaps. If the policy is another, a gap is an error."""
        gaps = np.isnan(self.marked(X, is_measured)) & is_measured
        if not gaps.any():
            return X
        if self.medians is not None and self.are_filled:
            return np.where(gaps, self.medians, X)
        row, column = np.argwhere(gaps)[0]
        raise InputError(
            f"Row {row}, column {column} is {X[row, column]:g}, which meant a missing value "
            "when this model was fitted. Fill it in, or leave the row out."
        )
