"""What reading a file gives."""

from dataclasses import dataclass
from typing import Any

import numpy as np
import pandas as pd

from gpclust.runtime.wording import counted
from gpclust.tables.files.columns import name_some
from gpclust.tables.files.grid import quoted

_MOST_LISTED = 20
# In a frame's `attrs`: the reader, or its user, has already said which columns to set aside.
COLUMNS_CHOSEN = "gpclust_columns_chosen"


@dataclass(frozen=True, eq=False)
class Table:
    """The features of a data file, and an account of everything else in it.

    Attributes
    ----------
    X : float64 ndarray of shape (n_kept, n_features), finite and not scaled
    feature_names : list of str
    row_numbers : int64 ndarray of shape (n_kept,)
        The number by which messages and `ignore_rows` name each row of `X`. It counts from 1:
        the lines of a text or ARFF file, the rows of a sheet, or the records of Parquet and .npy.
    labels : int64 ndarray of shape (n_kept,), or None
        An index into `classes`, or -1 for noise.
    classes : list of str
    ids : DataFrame of text, with a row for every row of data, kept or not
        The `id_columns`, or by default the columns that are no features.
    kept : boolean ndarray, False for each row of data that ``missing="drop"`` dropped
    imputed : boolean ndarray like `X`, True for each value that ``missing="impute"`` filled in
    left_out : dict
        Why, for each column that is no feature.
    source : str
        The file and its format.
    notes : list of str
        What else the reader found or decided.
    categories : DataFrame with a row for each of `X`
        With ``categories=True``, the columns of categories. `X` may then have no column.
    """

    X: np.ndarray
    feature_names: list[str]
    row_numbers: np.ndarray
    labels: np.ndarray | None
    classes: list[str]
    ids: pd.DataFrame
    kept: np.ndarray
    imputed: np.ndarray
    left_out: dict[str, str]
    source: str
    notes: list[str]
    categories: pd.DataFrame
    column_order: list[str]
    layout: dict[str, Any]  # the names of all the file's "columns", and its "first_row" in a sheet

    @property
    def frame(self) -> pd.DataFrame:
        """The features and categories in the file's order, with NaN for what was filled in."""
        numbers = np.where(self.imputed, np.nan, self.X) if self.imputed.any() else self.X
        frame = pd.DataFrame(numbers, columns=self.feature_names, copy=False)
        if self.categories.shape[1]:
            frame = pd.concat([frame, self.categories], axis=1)[self.column_order]
        frame.attrs[COLUMNS_CHOSEN] = True
        return frame

    def summary(self) -> str:
        """What was read, in a few lines for the user."""
        n_rows, n_features = len(self.X), len(self.column_order)
        lines = [f"Features: {name_some(self.column_order)}."]
        if self.categories.shape[1]:
            lines.append(f"Of those, categories: {name_some(list(self.categories))}.")
        if self.labels is not None:
            lines.append(f"Classes ({len(self.classes):,}): {name_some(self.classes)}.")
        left_out = [f"Left out {quoted(name)}: {why}." for name, why in self.left_out.items()]
        lines += left_out[:_MOST_LISTED]
        if len(left_out) > _MOST_LISTED:
            lines.append(f"Also left out: {name_some(list(self.left_out)[_MOST_LISTED:])}.")
        size = f"{counted(n_rows, 'row')} and {counted(n_features, 'feature')}"
        return "\n  ".join([f"Read {size} from {self.source}.", *lines, *self.notes])
