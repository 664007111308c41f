"""Formats that store typed values: Arrow tables, Parquet files and folders, and NumPy arrays."""

import base64
import re
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path
from urllib.parse import unquote

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from gpclust.runtime.errors import InputError
from gpclust.runtime.wording import counted
from gpclust.tables.files.columns import name_some
from gpclust.tables.files.contents import Contents, Kind, declared_column, is_numeric
from gpclust.tables.files.grid import check_limits, check_size, plain
from gpclust.tables.files.options import ReadOptions

PARQUET_ENDINGS = (".parquet", ".pq")
_NULL_KEY = "__HIVE_DEFAULT_PARTITION__"


def from_arrow(
    table: pa.Table, description: str, options: ReadOptions, categories: Collection[str] = ()
) -> Contents:
    """The columns of a table, be it a file's or `pa.Table.from_pandas(frame)`."""
    index = (table.schema.pandas_metadata or {}).get("index_columns", [])
    categories = {*categories, *_categories(table.schema)}
    columns = []
    for field, chunks in zip(table.schema, _decoded(table).columns, strict=True):
        kind = Kind.CATEGORY if field.name in categories else _kind_of(field)
        kind = Kind.ROW_NAMES if field.name in index else kind
        name = "" if field.name.startswith("__index_level_") else field.name
        columns.append(declared_column(name, kind, chunks.combine_chunks(), options.missing_values))
    return Contents(columns, np.arange(1, len(table) + 1), description)


def _categories(schema: pa.Schema) -> set[str]:
    described = (schema.pandas_metadata or {}).get("columns", [])
    names = {c.get("field_name") for c in described if c.get("pandas_type") == "categorical"}
    return names | {field.name for field in schema if pa.types.is_dictionary(field.type)}


def _decoded(table: pa.Table) -> pa.Table:
    """Each value in place of its dictionary code, and text in one type."""
    for j, field in enumerate(table.schema):
        column = table.column(j)
        if pa.types.is_dictionary(field.type):
            chunks = [chunk.dictionary for chunk in column.chunks]
            if pa.types.is_string_view(field.type.value_type):  # Arrow cannot take from these.
                chunks = [chunk.cast(pa.large_string()) for chunk in chunks]
            parts = [d.take(c.indices) for d, c in zip(chunks, column.chunks, strict=True)]
            column = pa.chunked_array(parts, None if parts else field.type.value_type)
        if pa.types.is_string_view(column.type):
            column = column.cast(pa.large_string())
        if column.type != field.type:
            table = table.set_column(j, field.with_type(column.type), column)
    return table


def _kind_of(field: pa.Field) -> Kind:
    # An extension type that is not registered arrives as the type that stores it.
    stored_as = (field.metadata or {}).get(b"ARROW:extension:name", b"").decode()
    extension = getattr(field.type, "extension_name", stored_as)
    type_ = getattr(field.type, "storage_type", field.type)
    if pa.types.is_temporal(type_) or extension == "pandas.period":
        return Kind.DATE
    if pa.types.is_boolean(type_):
        return Kind.BOOLEAN
    if pa.types.is_nested(type_):
        return Kind.NESTED
    return Kind.NUMBER if is_numeric(field.type) else Kind.TEXT


def read_parquet(path: Path, options: ReadOptions) -> Contents:
    """A file, or a folder of files that are the parts of one table."""
    paths, skipped = _parts(path) if path.is_dir() else ([path], [])
    tables, categories, n_rows, n_bytes = [], set(), 0, 0
    for part in paths:
        with pq.ParquetFile(part) as file:
            about = file.metadata
            n_rows += about.num_rows
            n_bytes += sum(about.row_group(i).total_byte_size for i in range(about.num_row_groups))
            check_limits(bytes=n_bytes)
            check_size(n_rows, len(file.schema_arrow))
            table = file.read()
        # Parquet gives back only dictionaries of text; the writer's own schema has the others.
        if written := (about.metadata or {}).get(b"ARROW:schema"):
            categories |= _categories(pa.ipc.read_schema(pa.py_buffer(base64.b64decode(written))))
        for key, value in _keys(part.relative_to(path)).items():
            if key not in table.column_names:
                cells = pa.repeat(pa.scalar(value, pa.string()), len(table))
                table = table.append_column(key, cells)
                categories.add(key)
        tables.append(table)
    _check_shape(n_rows, len({name for table in tables for name in table.column_names}), options)
    description = f"Parquet, {counted(len(paths), 'file')}" if path.is_dir() else "Parquet"
    table = _joined(tables)
    notes = [f"Skipped as no Parquet files: {name_some(skipped)}."] if skipped else []
    shared = set.intersection(*(set(part.column_names) for part in tables))
    if partial := [name for name in table.column_names if name not in shared]:
        notes.append(f"Only some of the files have {name_some(partial)}.")
    return replace(from_arrow(table, description, options, categories), notes=tuple(notes))


def _parts(folder: Path) -> tuple[list[Path], list[str]]:
    """The Parquet files, with part-9 before part-10, and the names of the other files."""
    if (folder / "_delta_log").exists() or any(folder.glob("metadata/*.metadata.json")):
        raise InputError(
            "it is a Delta or Iceberg table, whose files also hold deleted rows; "
            "export it as plain Parquet"
        )
    inside = (path.relative_to(folder) for path in folder.rglob("*") if path.is_file())
    # Writers begin the names of their bookkeeping and unfinished work so.
    hidden = re.compile(r"(^|/)(\.|_[^/=]*(/|$))")
    names = [name for path in inside if not hidden.search(name := path.as_posix())]
    names.sort(key=lambda name: re.sub(r"\d+", lambda digits: digits[0].zfill(20), name))
    parts = [folder / name for name in names if name.lower().endswith(PARQUET_ENDINGS)]
    if not parts:
        raise InputError("it is a folder with no .parquet file in it; name the file to read")
    return parts, [name for name in names if not name.lower().endswith(PARQUET_ENDINGS)]


def _keys(part: Path) -> dict[str, str | None]:
    """What key=value folders say of a file's rows. The values stay text, so 007 is not 7."""
    pairs = (name.split("=", 1) for name in part.parent.parts if "=" in name)
    return {unquote(key): None if value == _NULL_KEY else unquote(value) for key, value in pairs}


def _joined(tables: list[pa.Table]) -> pa.Table:
    if len(tables) == 1:
        return tables[0]
    try:
        return pa.concat_tables(map(_decoded, tables), promote_options="permissive")
    except (pa.ArrowTypeError, pa.ArrowInvalid) as error:
        raise InputError(
            f"its files are not parts of one table ({plain(str(error))[:150]}); name one of them"
        ) from None


def read_npy(path: Path, options: ReadOptions) -> Contents:
    array = np.lib.format.open_memmap(path, mode="r")
    if array.ndim not in (1, 2) or (array.dtype.names and array.ndim != 1):
        raise InputError(f"its array has shape {array.shape}, not that of rows and columns")
    names = array.dtype.names or ()
    _check_shape(len(array), len(names) or (array.shape[1] if array.ndim == 2 else 1), options)
    columns = [array[name] for name in names] or array.reshape(len(array), -1).T
    table = pa.table(list(map(_arrow_array, columns)), list(names) or [""] * len(columns))
    return replace(from_arrow(table, "NumPy array", options), named=bool(names))


def _arrow_array(column: np.ndarray) -> pa.Array:
    if column.dtype.kind == "c":
        raise InputError("it holds complex numbers; save their real and imaginary parts as columns")
    if column.ndim > 1 or column.dtype.names:
        return pa.array([[str(value)] for value in column] if column.ndim == 1 else column.tolist())
    if column.dtype.kind == "M" and np.datetime_data(column.dtype)[0] in ("Y", "M", "W", "h", "m"):
        column = column.astype("M8[s]")  # Arrow lacks these units.
    wide = column.dtype.kind == "f" and column.itemsize > 8
    return pa.array(column.astype(np.float64 if wide else column.dtype.newbyteorder("=")))


def _check_shape(n_rows: int, n_columns: int, options: ReadOptions) -> None:
    if not n_rows or not n_columns:
        raise InputError("it holds no data")
    if options.decimal == ",":
        raise InputError(f"it stores numbers as numbers, so leave out {options.say('decimal')}")
    check_size(n_rows, n_columns)
