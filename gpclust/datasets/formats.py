"""Choosing a reader by a file's name, and the readers of Excel, Parquet and NumPy files."""

import datetime
import os
import re
import warnings
import zipfile
from contextlib import closing
from dataclasses import replace
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from gpclust.datasets.cells import WHOLE, kinds_of
from gpclust.datasets.delimited import read_arff, read_delimited
from gpclust.datasets.grid import (
    Grid,
    check_limits,
    check_size,
    grid_of_columns,
    grid_of_records,
    plain,
    quoted,
)
from gpclust.datasets.options import ReadOptions
from gpclust.runtime.errors import InputError

_GLANCE_ROWS = 50
_UNSUPPORTED = {
    *(".xls", ".xlsb", ".ods", ".numbers", ".npz", ".zip", ".xz", ".json", ".jsonl", ".pkl"),
    *(".pickle", ".mat", ".h5", ".feather", ".rds", ".rdata", ".sav", ".dta", ".pdf"),
}


def read_grid(path: Path, options: ReadOptions) -> Grid:
    """The cells of a file of any supported format."""
    name = path.name.lower()
    suffix = Path(name.removesuffix(".gz").removesuffix(".bz2")).suffix
    if not path.is_file():
        raise InputError("it is not a file" if path.exists() else "there is no such file")
    if suffix in _UNSUPPORTED or (suffix in _BINARY_READERS and not name.endswith(suffix)):
        raise InputError("this format cannot be read; save it as CSV, .xlsx, Parquet, ARFF or .npy")
    check_limits(bytes=path.stat().st_size)
    read = _BINARY_READERS.get(suffix, read_arff if suffix == ".arff" else read_delimited)
    try:
        return read(path, options).without_rows(options.ignored_rows())
    except (InputError, MemoryError, PermissionError):
        raise
    except Exception as error:  # Each library has its own errors for a damaged file.
        raise InputError(
            f"it is damaged, or not what its name says ({plain(str(error))[:150]})"
        ) from error


def _read_excel(path: Path, options: ReadOptions) -> Grid:
    import openpyxl  # Slow to import, and seldom needed.

    with zipfile.ZipFile(path) as archive:
        check_limits(bytes=sum(member.file_size for member in archive.infolist()))
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", module="openpyxl")  # about styles that it drops
        book = openpyxl.load_workbook(os.fspath(path), read_only=True, data_only=True)
        with closing(book):
            sheet, description = _choose_sheet(book, options)
            records = _sheet_records(sheet, options.decimal or ".")
    width = max((len(fields) for _, fields in records), default=1)
    check_size(len(records), width)
    grid = grid_of_records(records, width)
    return replace(grid, description=description, n_fields=np.full(len(grid), width))


def _choose_sheet(book: Any, options: ReadOptions) -> tuple[Any, str]:
    sheets = book.worksheets
    for sheet in sheets:
        sheet.reset_dimensions()  # Many writers record a wrong size.
    if options.sheet is not None:
        by_key = {str(i): s for i, s in enumerate(sheets, 1)} | {s.title: s for s in sheets}
        found = [by_key[str(options.sheet)]] if str(options.sheet) in by_key else []
    else:
        visible = [sheet for sheet in sheets if sheet.sheet_state == "visible"]
        found = list(filter(_holds_numbers, visible)) or visible[:1]
    if len(found) != 1:
        fault = "several sheets hold numbers" if found else f"it has no sheet {options.sheet!r}"
        titles = ", ".join(quoted(sheet.title) for sheet in found or sheets)
        raise InputError(f"{fault}; choose one of {titles} with {options.say('sheet')}")
    return found[0], f"Excel, sheet {quoted(found[0].title)}"


def _holds_numbers(sheet: Any) -> bool:
    """Unlike a cover page or a sheet of notes."""
    cells = [str(v) for row in islice(sheet.values, _GLANCE_ROWS) for v in row if v is not None]
    return (kinds_of(pa.array(cells, pa.large_string())) >= WHOLE).sum() > 1


def _sheet_records(sheet: Any, mark: str) -> list[tuple[int, list[str]]]:
    records, n_cells = [], 0
    for number, values in enumerate(sheet.values, 1):
        fields = [_excel_text(value, mark) for value in values]
        check_limits(rows=number, cells=(n_cells := n_cells + len(fields)))
        while fields and not fields[-1]:
            fields.pop()
        if fields:
            records.append((number, fields))
    return records


def _excel_text(value: object, mark: str) -> str:
    if isinstance(value, float):
        # A fourth decimal keeps 1.234 from passing for a text with a thousands mark.
        return re.sub(r"\.\d{3}$", r"\g<0>0", repr(value)).removesuffix(".0").replace(".", mark)
    if isinstance(value, datetime.datetime):
        return str(value).removesuffix(" 00:00:00")
    return "" if value is None else str(value)


def _read_parquet(path: Path, options: ReadOptions) -> Grid:
    with pq.ParquetFile(path) as file:
        _check_shape(file.metadata.num_rows, len(file.schema_arrow), options)
        groups = map(file.metadata.row_group, range(file.num_row_groups))
        check_limits(bytes=sum(group.total_byte_size for group in groups))
        table = file.read()
    index = (table.schema.pandas_metadata or {}).get("index_columns", [])
    names = table.column_names
    return replace(
        grid_of_columns([column.combine_chunks() for column in table.columns]),
        description="Parquet",
        names=tuple("" if name.startswith("__index_level_") else name for name in names),
        index_columns=frozenset(j for j, name in enumerate(names) if name in index),
    )


def _read_npy(path: Path, options: ReadOptions) -> Grid:
    array = np.lib.format.open_memmap(path, mode="r")
    if array.ndim not in (1, 2) or (array.dtype.names and array.ndim != 1):
        raise InputError(f"its array has shape {array.shape}, not that of rows and columns")
    names = array.dtype.names or ()
    _check_shape(len(array), len(names) or (array.shape[1] if array.ndim == 2 else 1), options)
    columns = [array[name] for name in names] or array.reshape(len(array), -1).T
    arrays = [pa.array(column.astype(column.dtype.newbyteorder("="))) for column in columns]
    return replace(grid_of_columns(arrays), description="NumPy array", names=names)


def _check_shape(n_rows: int, n_columns: int, options: ReadOptions) -> None:
    if not n_rows or not n_columns:
        raise InputError("it holds no data")
    if options.decimal == ",":
        raise InputError(f"it stores numbers as numbers, so leave out {options.say('decimal')}")
    check_size(n_rows, n_columns)


_BINARY_READERS = {
    ".xlsx": _read_excel,
    ".xlsm": _read_excel,
    ".parquet": _read_parquet,
    ".pq": _read_parquet,
    ".npy": _read_npy,
}
