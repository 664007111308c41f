"""Choosing a reader by a file's name."""

from collections.abc import Callable
from pathlib import Path

from gpclust.runtime.errors import InputError
from gpclust.tables.files.arff import read_arff
from gpclust.tables.files.contents import Contents
from gpclust.tables.files.delimited import read_delimited
from gpclust.tables.files.grid import Grid, check_limits, plain
from gpclust.tables.files.options import ReadOptions
from gpclust.tables.files.typed import PARQUET_ENDINGS, read_npy, read_parquet

_UNSUPPORTED = {
    *(".xls", ".xlsb", ".ods", ".numbers", ".npz", ".zip", ".xz", ".json", ".jsonl", ".pkl"),
    *(".pickle", ".mat", ".h5", ".feather", ".rds", ".rdata", ".sav", ".dta", ".pdf"),
}


def read_file(path: Path, options: ReadOptions) -> Contents | Grid:
    """The columns of a typed file, or the cells of one whose layout is yet to be worked out."""
    name = path.name.lower()
    suffix = Path(name.removesuffix(".gz").removesuffix(".bz2")).suffix
    if path.is_dir():
        name = suffix = PARQUET_ENDINGS[0]
    elif not path.is_file():
        raise InputError("it is not a file" if path.exists() else "there is no such file")
    if suffix in _UNSUPPORTED or (suffix in _BINARY_READERS and not name.endswith(suffix)):
        raise InputError("this format cannot be read; save it as CSV, .xlsx, Parquet, ARFF or .npy")
    if path.is_file() and not path.stat().st_size:
        raise InputError("it holds no data")
    check_limits(bytes=path.stat().st_size)
    read = _BINARY_READERS.get(suffix, read_arff if suffix == ".arff" else read_delimited)
    try:
        found = read(path, options)
        return found.without_rows(options.ignored_rows()) if isinstance(found, Contents) else found
    except (InputError, MemoryError, PermissionError):
        raise
    except Exception as error:  # Each library has its own errors for a damaged file.
        raise InputError(
            f"it is damaged, or not what its name says ({plain(str(error))[:150]})"
        ) from error


def _read_excel(path: Path, options: ReadOptions) -> Grid:
    from gpclust.tables.files.excel import read_excel  # Slow to import, and seldom needed.

    return read_excel(path, options)


_BINARY_READERS: dict[str, Callable[[Path, ReadOptions], Contents | Grid]] = {
    ".xlsx": _read_excel,
    ".xlsm": _read_excel,
    ".npy": read_npy,
    **dict.fromkeys(PARQUET_ENDINGS, read_parquet),
}
