"""What reading a table gives."""

from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np
import pandas as pd

from gpclust.runtime.wording import counted
from gpclust.tables.kinds.unused import WORDS
from gpclust.tables.options import NameOrPlace
from gpclust.tables.raw.cells import Cells
from gpclust.tables.raw.containers import COLUMNS_CHOSEN
from gpclust.tables.schema import Rows
from gpclust.tables.wording import name_some, quoted

_MOST_LISTED = 20


@dataclass(frozen=True, eq=False)
class Table(Rows):
    """The features of a data file, and an account of everything else in it.

    Attributes
    ----------
    X : float64 ndarray of shape (n_kept, n_features), finite and not scaled
    feature_names : list of str
    schema : Schema
        What each column means. An estimator that is given this table keeps it.
    row_numbers : int64 ndarray of shape (n_kept,)
        The number by which messages and `ignore_rows` name each row of `X`. It counts from 1:
        the lines of a text or ARFF file, the rows of a sheet, or the records of Parquet and .npy.
    labels : int64 ndarray of shape (n_kept,), or None
        An index into `classes`, or -1 for noise and for a row without a label.
    classes : list of str
    ids : DataFrame of text, with a row for every row of data, kept or not
        The `id_columns`, or by default the columns that are no features, and the categories.
    kept : boolean ndarray, False for an empty row, and for one that ``missing="drop"`` dropped
    imputed : boolean ndarray like `X`, True for each value that ``missing="impute"`` filled in
    left_out : dict
        Why, for each column that is no feature.
    source : str
        The file and its format.
    notes : list of str
        What else the reader found or decided.
    categories : DataFrame with a row for each of `X`
        With ``categories=True``, the columns of categories. `X` may then have no column.
    described : Rows or None
        The columns of `describe`, under a schema of their own.
    """

    row_numbers: np.ndarray
    labels: np.ndarray | None
    has_label: np.ndarray | None
    classes: list[str]
    ids: pd.DataFrame
    kept: np.ndarray
    left_out: dict[str, str]
    source: str
    notes: list[str]
    categories: pd.DataFrame
    described: Rows | None = None
    ignored: Mapping[NameOrPlace, Cells] = field(default_factory=dict)  # by `ignore_columns`

    @cached_property
    def X(self) -> np.ndarray:
        amounts = self._amounts
        return (
            np.where(self.imputed, medians_of(amounts), amounts) if self.imputed.any() else amounts
        )

    @cached_property
    def imputed(self) -> np.ndarray:
        return np.isnan(self._amounts)

    @property
    def feature_names(self) -> list[str]:
        return np.array(self.schema.names, object)[self.schema.is_measured].tolist()

    @property
    def frame(self) -> pd.DataFrame:
        """The used columns in their own types, with NaN for a gap."""
        frame = frame_of(self, self.categories)
        frame.attrs[COLUMNS_CHOSEN] = True
        return frame

    @property
    def has_unused_words(self) -> bool:
        """Whether ``categories=True`` might use a column that is left out."""
        return any(why in WORDS for why in self.left_out.values())

    def summary(self) -> str:
        """What was read, in a few lines for the user."""
        size = f"{counted(len(self), 'row')} and {counted(len(self.schema.used), 'feature')}"
        lines = [f"Read {size} from {self.source}.", *self._kinds()]
        if self.labels is not None:
            lines.append(f"Classes ({len(self.classes):,}): {name_some(self.classes)}.")
        left_out = [f"Left out {quoted(name)}: {why}." for name, why in self.left_out.items()]
        lines += left_out[:_MOST_LISTED]
        if len(left_out) > _MOST_LISTED:
            lines.append(f"Also left out: {name_some(list(self.left_out)[_MOST_LISTED:])}.")
        return "\n  ".join([*lines, *self.notes])

    @property
    def _amounts(self) -> np.ndarray:
        is_measured = self.schema.is_measured
        return (
            self.numbers
            if is_measured.all()
            else np.ascontiguousarray(self.numbers[:, is_measured])
        )

    def _kinds(self) -> list[str]:
        """The schema in short: a line for the columns of each kind and spelling."""
        groups = defaultdict(list)
        for column in self.schema.used:
            details = "; ".join(column.kind.details()) if column.kind.is_measured else ""
            what = column.kind.holds.capitalize()
            groups[f"{what} ({details})" if details else what].append(column.name)
        return [f"{what}: {name_some(names)}." for what, names in groups.items()]


def frame_of(rows: Rows, given: pd.DataFrame | None = None) -> pd.DataFrame:
    """A frame that the schema reads as these rows, with any `given` columns as they are."""
    columns = {
        column.name: given[column.name]
        if given is not None and column.name in given
        else column.kind.values(numbers)
        for column, numbers in rows.schema.split(rows.numbers)
    }
    return pd.DataFrame(columns)


def medians_of(numbers: np.ndarray) -> np.ndarray:
    """Of each column, without its gaps. One that has nothing else has the median 0."""
    # A sort uses vectors, and takes half the time of `np.median`. It puts NaN last.
    known = (column[: column.searchsorted(np.nan)] for column in map(np.sort, numbers.T))
    middles = (values[(len(values) - 1) // 2 : len(values) // 2 + 1] for values in known)
    return np.array([middle.mean() if len(middle) else 0.0 for middle in middles])
