"""NumPy's files: a matrix, a vector or an array of records."""

from pathlib import Path

import numpy as np
import pyarrow as pa

from gpclust.runtime.errors import InputError
from gpclust.tables.files.parquet import check_shape, file_cells
from gpclust.tables.options import ReadOptions
from gpclust.tables.raw.arrow import from_numpy
from gpclust.tables.raw.cells import Origin, RawTable


def read_npy(path: Path, options: ReadOptions) -> RawTable:
    array = np.lib.format.open_memmap(path, mode="r")
    names = array.dtype.names or ()
    if array.ndim not in (1, 2) or (names and array.ndim != 1):
        raise InputError(f"its array has shape {array.shape}, not that of rows and columns")
    check_shape(len(array), len(names) or (array.shape[1] if array.ndim == 2 else 1))
    columns = [array[name] for name in names] or array.reshape(len(array), -1).T
    arrays = [from_numpy(np.array(column)) for column in columns]
    table = pa.table(arrays, list(names) or [""] * len(columns))
    rows = np.arange(1, len(table) + 1)
    return RawTable(file_cells(table), rows, Origin.TYPED_FILE, "NumPy array", bool(names))
