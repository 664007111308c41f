"""Choosing the reader of a file."""

from collections.abc import Callable, Sequence
from pathlib import Path

from gpclust.runtime.errors import InputError
from gpclust.tables.files.arff import read_arff
from gpclust.tables.files.delimited import read_delimited
from gpclust.tables.files.grid import Grid
from gpclust.tables.files.layout import find_table
from gpclust.tables.files.limits import check_limits
from gpclust.tables.files.npy import read_npy
from gpclust.tables.files.parquet import PARQUET_ENDINGS, is_parquet, read_parquet
from gpclust.tables.options import ReadOptions
from gpclust.tables.raw.cells import RawTable
from gpclust.tables.wording import plain

_UNSUPPORTED = {
    *(".xls", ".xlsb", ".ods", ".numbers", ".npz", ".zip", ".xz", ".json", ".jsonl", ".pkl"),
    *(".pickle", ".mat", ".h5", ".feather", ".rds", ".rdata", ".sav", ".dta", ".pdf"),
}


def read_columns(path: Path, options: ReadOptions, names: Sequence[str] = ()) -> RawTable:
    """The table in a file. A row that has `names` is its header."""
    found = read_file(path, options)
    table = found if isinstance(found, RawTable) else find_table(found, options, names)
    if not len(table):
        raise InputError("it holds no data")
    return table.with_missing_values(options.missing_words)


def read_file(path: Path, options: ReadOptions) -> RawTable | Grid:
    """The columns of a typed file, or the cells of one whose layout is yet to be worked out."""
    read = _reader_for(path)
    if path.is_file() and not path.stat().st_size:
        raise InputError("it holds no data")
    check_limits(bytes=path.stat().st_size)
    try:
        found = read(path, options)
    except (InputError, MemoryError, PermissionError):
        raise
    except Exception as error:  # Each library has its own errors for a damaged file.
        raise InputError(
            f"it is damaged, or not what its name says ({plain(str(error))[:150]})"
        ) from error
    return found.without_rows(options.ignored_rows()) if isinstance(found, RawTable) else found


def _reader_for(path: Path) -> Callable[[Path, ReadOptions], RawTable | Grid]:
    if path.is_dir():
        return read_parquet
    if not path.is_file():
        raise InputError("it is not a file" if path.exists() else "there is no such file")
    name = path.name.lower()
    suffix = Path(name.removesuffix(".gz").removesuffix(".bz2")).suffix
    if suffix in _UNSUPPORTED or (suffix in _BINARY_READERS and not name.endswith(suffix)):
        raise InputError("this format cannot be read; save it as CSV, .xlsx, Parquet, ARFF or .npy")
    if suffix in _BINARY_READERS:
        return _BINARY_READERS[suffix]
    if is_parquet(path):
        return read_parquet
    return read_arff if suffix == ".arff" else read_delimited


def _read_excel(path: Path, options: ReadOptions) -> Grid:
    from gpclust.tables.files.excel import read_excel  # Slow to import, and seldom needed.

    return read_excel(path, options)


_BINARY_READERS: dict[str, Callable[[Path, ReadOptions], RawTable | Grid]] = {
    ".xlsx": _read_excel,
    ".xlsm": _read_excel,
    ".npy": read_npy,
    **dict.fromkeys(PARQUET_ENDINGS, read_parquet),
}
