"""Parquet files, and folders of them that are the parts of one table."""

import base64
import re
from dataclasses import replace
from pathlib import Path
from urllib.parse import unquote

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from gpclust.runtime.errors import InputError
from gpclust.runtime.wording import counted
from gpclust.tables.files.limits import check_limits, check_size
from gpclust.tables.options import ReadOptions
from gpclust.tables.raw.arrow import cells_of
from gpclust.tables.raw.cells import Cells, Declared, Origin, RawTable
from gpclust.tables.wording import name_some, plain

PARQUET_ENDINGS = (".parquet", ".pq")
_NULL_KEY = "__HIVE_DEFAULT_PARTITION__"
_TABLE_FORMATS = {"Delta": "_delta_log", "Iceberg": "metadata/*.metadata.json", "Hudi": ".hoodie"}


def read_parquet(path: Path, options: ReadOptions) -> RawTable:
    paths, skipped = _parts(path) if path.is_dir() else ([path], [])
    tables, n_rows, n_bytes = [], 0, 0
    for part in paths:
        with pq.ParquetFile(part) as file:
            about = file.metadata
            n_rows += about.num_rows
            n_bytes += sum(about.row_group(i).total_byte_size for i in range(about.num_row_groups))
            check_limits(bytes=n_bytes)
            check_size(n_rows, len(file.schema_arrow))
            table = _with_dictionaries(file.read(), about.metadata or {})
        for key, value in _keys(part.relative_to(path)).items():
            if key not in table.column_names:
                cells = pa.repeat(pa.scalar(value, pa.string()), len(table))
                table = table.append_column(key, cells.dictionary_encode())
        tables.append(table)
    check_shape(n_rows, len({name for table in tables for name in table.column_names}))
    description = f"Parquet, {counted(len(paths), 'file')}" if path.is_dir() else "Parquet"
    table = _joined(tables)
    notes = [f"Skipped as no Parquet files: {name_some(skipped)}."] if skipped else []
    shared = set.intersection(*(set(part.column_names) for part in tables))
    if partial := [name for name in table.column_names if name not in shared]:
        notes.append(f"Only some of the files have {name_some(partial)}.")
    rows = np.arange(1, n_rows + 1)
    return RawTable(file_cells(table), rows, Origin.TYPED_FILE, description, notes=tuple(notes))


def is_parquet(path: Path) -> bool:
    """Hive and Athena give their files no ending. A CSV may start with these letters too."""
    with path.open("rb") as file:
        if file.read(4) != b"PAR1":
            return False
        file.seek(-4, 2)
        return file.read() == b"PAR1"


def file_cells(table: pa.Table) -> list[Cells]:
    """A file's strings were meant as strings, and pandas may have put its index among them."""
    index = (table.schema.pandas_metadata or {}).get("index_columns", [])
    columns = []
    for cells in map(cells_of, table.schema, table.columns):
        if cells.heading in index:
            heading = "" if cells.heading.startswith("__index_level_") else cells.heading
            cells = replace(cells, heading=heading, declared=Declared.ROW_NAMES)
        elif cells.stores_text and cells.declared is Declared.NOTHING:
            cells = replace(cells, declared=Declared.STRINGS)
        columns.append(cells)
    return columns


def check_shape(n_rows: int, n_columns: int) -> None:
    if not n_rows or not n_columns:
        raise InputError("it holds no data")
    check_size(n_rows, n_columns)


def _with_dictionaries(table: pa.Table, metadata: dict[bytes, bytes]) -> pa.Table:
    """Parquet gives back only dictionaries of text; the writer's own schema has the others."""
    described = (table.schema.pandas_metadata or {}).get("columns", [])
    is_ordered = {
        column.get("field_name"): bool((column.get("metadata") or {}).get("ordered"))
        for column in described
        if column.get("pandas_type") == "categorical"
    }
    if written := metadata.get(b"ARROW:schema"):
        fields = pa.ipc.read_schema(pa.py_buffer(base64.b64decode(written)))
        is_ordered |= {f.name: f.type.ordered for f in fields if pa.types.is_dictionary(f.type)}
    for j, field in enumerate(table.schema):
        if field.name in is_ordered and pa.types.is_primitive(field.type):
            levels = table.column(j).unique().drop_null().sort()
            codes = pc.index_in(table.column(j), levels).combine_chunks()
            column = pa.DictionaryArray.from_arrays(codes, levels, ordered=is_ordered[field.name])
            table = table.set_column(j, field.name, column)
    return table


def _parts(folder: Path) -> tuple[list[Path], list[str]]:
    """The Parquet files, with part-9 before part-10, and the names of the other files."""
    for name, sign in _TABLE_FORMATS.items():
        if any(folder.glob(sign)):
            raise InputError(
                f"it is a table of {name}, whose files also hold old and deleted rows; "
                "export it as plain Parquet"
            )
    inside = (path.relative_to(folder).as_posix() for path in folder.rglob("*") if path.is_file())
    # Writers begin the names of their bookkeeping and unfinished work so.
    names = [name for name in inside if not re.search(r"(^|/)(\.|_[^/=]*(/|$))", name)]
    names.sort(key=lambda name: re.sub(r"\d+", lambda digits: digits[0].zfill(20), name))
    parts, others = [], []
    for name in names:
        path = folder / name
        if path.suffix.lower() in PARQUET_ENDINGS or (not path.suffix and is_parquet(path)):
            parts.append(path)
        else:
            others.append(name)
    if not parts:
        raise InputError("it is a folder with no .parquet file in it; name the file to read")
    return parts, others


def _keys(part: Path) -> dict[str, str | None]:
    """What key=value folders say of a file's rows. The values stay text, so 007 is not 7."""
    pairs = (name.split("=", 1) for name in part.parent.parts if "=" in name)
    return {unquote(key): None if value == _NULL_KEY else unquote(value) for key, value in pairs}


def _joined(tables: list[pa.Table]) -> pa.Table:
    if len(tables) == 1:
        return tables[0]
    try:
        return pa.concat_tables(tables, promote_options="permissive")
    except (pa.ArrowTypeError, pa.ArrowInvalid) as error:
        raise InputError(
            f"its files are not parts of one table ({plain(str(error))[:150]}); name one of them"
        ) from None
