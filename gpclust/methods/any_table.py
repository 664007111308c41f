"""For estimators that take a table as it is: a file, or a frame with text, ids, dates and gaps."""

import os
import warnings
from typing import Any

import pandas as pd
import pyarrow as pa
from sklearn.utils import Tags

from gpclust.tables.files.columns import why_set_aside
from gpclust.tables.files.new_rows import read_for, rows_for
from gpclust.tables.files.options import ReadOptions
from gpclust.tables.files.reader import read_table
from gpclust.tables.files.table import COLUMNS_CHOSEN
from gpclust.tables.files.typed import from_arrow
from gpclust.tables.kinds import NumbersAsText, SetAside
from gpclust.tables.preparation import Preparation


class AnyTable:
    """`preparation.fitted` asks for these. A frame's columns are judged as a file's are."""

    takes_any_table = True
    preparation_: Preparation

    @property
    def set_aside_(self) -> dict[str, str]:
        """Why, for each column of the table that plays no part."""
        kinds = self.preparation_.kinds
        names = getattr(self, "feature_names_in_", [f"x{j}" for j in range(len(kinds))])
        return {n: k.reason for n, k in zip(names, kinds, strict=True) if isinstance(k, SetAside)}

    def _read(self, table: Any, is_new: bool = False) -> Any:
        if not isinstance(table, str | os.PathLike):
            return table
        if is_new:
            return rows_for(self, read_for(self, table, {}))
        return read_table(table, categories=True, missing="impute").frame

    def _reasons_to_set_aside(self, frame: pd.DataFrame) -> dict[int, str]:
        if frame.attrs.get(COLUMNS_CHOSEN) or len(frame) == 0:
            return {}
        columns = (column for _, column in frame.items())
        reasons = {j: why for j, column in enumerate(columns) if (why := _reason(column, j == 0))}
        numeric = [
            j for j in reasons if frame.dtypes.iloc[j].kind in "iuf" and reasons[j] != "empty"
        ]
        if len(reasons) == frame.shape[1]:  # Then those numbers are what the user means.
            return {j: why for j, why in reasons.items() if j not in numeric}
        for j in numeric:
            message = f"Set aside {frame.columns[j]!r}: {reasons[j]}. To use it, give an array."
            warnings.warn(message, stacklevel=5)
        return reasons

    def __sklearn_tags__(self) -> Tags:
        tags = super().__sklearn_tags__()  # type: ignore[misc]
        tags.input_tags.allow_nan = True
        return tags


def _reason(column: pd.Series, is_first: bool) -> str | None:
    is_named = isinstance(column.name, str)
    if column.dtype.kind == "c" or (column.dtype.kind in "iuf" and not is_named):
        return None
    try:
        cells = pa.array(kind.numbers(column) if (kind := NumbersAsText.of(column)) else column)
    except (pa.ArrowException, TypeError):  # Mixed objects, which Arrow has no type for.
        cells = pa.array(column.astype("str"))
    name = column.name if is_named else "column"
    why = why_set_aside(from_arrow(pa.table({name: cells}), "", ReadOptions()), 0, is_first)
    return why and why.partition(", such as")[0]  # It is saved, so it must quote no cell.
