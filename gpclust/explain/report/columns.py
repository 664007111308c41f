"""A table's columns as their owner knows them: numbers, words and gaps."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa

from gpclust.explain.inputs import names_in, values_in
from gpclust.tables.files.grid import quoted
from gpclust.tables.files.table import COLUMNS_CHOSEN
from gpclust.tables.kinds import Category, SetAside
from gpclust.tables.preparation import Preparation


def table_names(model: Any, given: Sequence[str] | None, table: Any) -> list[str]:
    numbered = [f"x{column}" for column in range(model.n_features_in_)]
    default = getattr(model, "feature_names_in_", names_in(table) or numbered)
    return [str(name) for name in (default if given is None else given)]


def set_aside(preparation: Preparation, names: Sequence[str]) -> list[str]:
    """A sentence for each column that the model does not use."""
    kinds = zip(names, preparation.kinds, strict=True)
    return [f"Set aside {quoted(n)}: {k.reason}." for n, k in kinds if isinstance(k, SetAside)]


def readable_columns(
    table: Any, numbers: np.ndarray, names: Sequence[str], preparation: Preparation | None
) -> pd.DataFrame:
    """The columns in use, as floats or categories. `numbers` has one for each cell."""
    if preparation is None:
        return pd.DataFrame(numbers, columns=names)
    columns = {}
    for j, kind in enumerate(preparation.kinds):
        if isinstance(kind, Category):
            # From the table itself, since the model has no name for a rare value.
            columns[names[j]] = _column(table, j).mask(np.isnan(numbers[:, j]))
        elif not isinstance(kind, SetAside):
            columns[names[j]] = pd.Series(numbers[:, j])
    frame = pd.DataFrame(columns)
    frame.attrs[COLUMNS_CHOSEN] = True
    return frame


def numbers_in(table: Any, preparation: Preparation | None) -> np.ndarray:
    if preparation is None:
        return values_in(table)
    is_measured = np.array([kind.is_measured for kind in preparation.kinds])
    return preparation.gaps.marked(values_in(preparation.numbers(table)), is_measured)


def _column(table: Any, j: int) -> pd.Series:
    if not isinstance(table, pd.DataFrame):
        table = pa.table(table).to_pandas() if hasattr(table, "columns") else pd.DataFrame(table)
    return table.iloc[:, j].reset_index(drop=True)
