"""The values and names in a table or a single column, of pandas, polars, pyarrow or NumPy."""

from typing import Any

import numpy as np
import pandas as pd

from gpclust.models.protocol import Model
from gpclust.tables.inputs import numbers_under


def numbers_in(model: Model, X: Any) -> np.ndarray:
    """X through the model's schema. For a model of one column, it may be just that column."""
    if model.n_features_in_ == 1 and np.ndim(X) == 1:
        X = np.asarray(X)[:, None]
    return numbers_under(model.preparation_.schema, X, "the model")[0]


def names_in(table: Any) -> list[str]:
    """The columns' names, if all are different pieces of text. Otherwise it is empty."""
    # In pandas, any other attribute could be a column of that name.
    if isinstance(table, pd.DataFrame | pd.Series):
        names = list(pd.DataFrame(table).columns)
    elif hasattr(table, "column_names"):  # pyarrow's `columns` are the values.
        names = table.column_names
    else:
        names = getattr(table, "columns", [getattr(table, "name", None) or None])
    are_text = all(isinstance(name, str) for name in names)
    return list(names) if are_text and len(set(names)) == len(names) else []


def row_names_in(table: Any) -> list[str]:
    index = table.index if isinstance(table, pd.DataFrame | pd.Series) else range(len(table))
    return [str(name) for name in index]
