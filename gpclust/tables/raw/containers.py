"""Tables in memory as columns of cells: pandas, polars, Arrow, NumPy and SciPy, dense or sparse."""

import sys
from typing import Any

import numpy as np
import pandas as pd
import pyarrow as pa
from scipy import sparse
from sklearn.utils import check_array

from gpclust.runtime.memory import require_memory
from gpclust.tables.files.header import joined_names
from gpclust.tables.raw.arrow import cells_of, from_numpy, text_of
from gpclust.tables.raw.cells import Cells, Declared, Origin, RawTable

# In a frame's `attrs`: the reader, or its user, has already said which columns to leave out.
COLUMNS_CHOSEN = "gpclust_columns_chosen"
_DENSE_BYTES_A_CELL = 32


def raw_frame(table: Any) -> RawTable | None:
    """The columns of a table that has typed columns, or None for an array or the like."""
    if isinstance(table, np.ndarray) and table.dtype.names:
        table = pd.DataFrame(table)
    if isinstance(table, pd.DataFrame):
        return _from_pandas(table)
    if (polars := sys.modules.get("polars")) and isinstance(
        table, polars.LazyFrame | polars.DataFrame
    ):
        too_wide = polars.selectors.by_dtype(polars.Int128)  # for Arrow
        table = table.lazy().with_columns(too_wide.cast(polars.String)).collect()
    if not hasattr(table, "__arrow_c_stream__"):
        return None
    try:
        table = pa.table(table)
    except pa.ArrowInvalid:  # a single column
        return None
    columns = list(map(cells_of, table.schema, table.columns))
    return RawTable(columns, np.arange(len(table)), Origin.FRAME)


def as_array(table: Any, takes_text: bool = False, takes_gaps: bool = False) -> np.ndarray:
    """Rows and columns, checked as scikit-learn does. Narrow floats keep their type."""
    if sparse.issparse(table):
        job = f"A dense copy of {' by '.join(f'{n:,}' for n in table.shape)} cells"
        require_memory(_DENSE_BYTES_A_CELL * np.prod(table.shape, dtype=float), job, "Give fewer.")
        table = table.toarray()
    elif isinstance(table, np.ma.MaskedArray):
        table = np.ma.filled(table.astype(float), np.nan)
    elif isinstance(table, list | tuple) and table and isinstance(table[0], np.ndarray):
        table = np.asarray(table)
    is_typed = isinstance(table, np.ndarray) and table.dtype.kind in "ef"
    array = check_array(
        table,
        dtype=None if takes_text or is_typed else np.float64,
        ensure_all_finite=not takes_gaps,
        input_name="X",
    )
    return np.array(table, object) if array.dtype.kind in "US" else array


def raw_array(array: np.ndarray) -> RawTable:
    if array.dtype == object:
        columns = [_from_series("", pd.Series(column)) for column in array.T]
    else:
        numbers = array.astype(float) if array.dtype == bool else array
        columns = [Cells("", from_numpy(column)) for column in numbers.T]
    named = [Cells(f"x{j}", cells.values, cells.declared) for j, cells in enumerate(columns)]
    return RawTable(named, np.arange(len(array)), Origin.ARRAY, is_named=False)


def _from_pandas(frame: pd.DataFrame) -> RawTable:
    headings = [str(name) for name in frame.columns]
    if frame.columns.nlevels == 2:
        rows = ([str(name) for name in frame.columns.get_level_values(k)] for k in (0, 1))
        upper, lower = (["" if n.startswith("Unnamed: ") else n for n in row] for row in rows)
        headings = joined_names(upper, lower)
    is_named = list(frame.columns) != list(range(frame.shape[1]))
    if not is_named:
        headings = [f"x{name}" for name in headings]
    columns = list(map(_from_series, headings, (column for _, column in frame.items())))
    origin = Origin.CHOSEN_FRAME if frame.attrs.get(COLUMNS_CHOSEN) else Origin.FRAME
    return RawTable(columns, frame.index.to_numpy(), origin, is_named=is_named)


def _from_series(heading: str, column: pd.Series) -> Cells:
    if isinstance(column.dtype, pd.SparseDtype):
        column = column.sparse.to_dense()
    elif isinstance(column.dtype, pd.PeriodDtype):
        column = column.dt.to_timestamp()
    elif isinstance(column.dtype, pd.CategoricalDtype):
        return _from_categorical(heading, column)
    if isinstance(column.dtype, np.dtype) and column.dtype.kind in "iufc":
        return Cells(heading, from_numpy(column.to_numpy()))
    try:
        values = pa.array(column, from_pandas=True)
    except (pa.ArrowException, TypeError, OverflowError):  # Arrow has no type for mixed objects.
        values = pa.array(column.map(text_of, na_action="ignore"), pa.large_string())
    chunks = values if isinstance(values, pa.ChunkedArray) else pa.chunked_array([values])
    return cells_of(pa.field(heading, chunks.type), chunks)


def _from_categorical(heading: str, column: pd.Series) -> Cells:
    levels = _from_series(heading, pd.Series(column.cat.categories))
    if levels.declared is not Declared.NOTHING:  # such as the intervals of pandas.cut
        levels = Cells(heading, pa.array(map(text_of, column.cat.categories), pa.large_string()))
    codes = column.cat.codes.to_numpy()
    values = levels.values.take(pa.array(codes, mask=codes < 0))
    if column.cat.ordered:
        return Cells(heading, values, Declared.ORDERED, tuple(levels.text.to_pylist()))
    return Cells(heading, values, Declared.CATEGORIES)
