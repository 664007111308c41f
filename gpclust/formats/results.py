"""Reading and writing the Parquet files of a results folder, of any release."""

import math
from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import pyarrow as pa
import pyarrow.parquet as pq

from gpclust.formats.results_columns import SCHEMAS
from gpclust.runtime.errors import InputError, one_line
from gpclust.runtime.file_sets import FileSet
from gpclust.runtime.files import atomic_path

ResultTables = dict[str, pa.Table]
Row = dict[str, Any]
Filters = list[tuple[str, str, object]]

# The format version, in the metadata of every Parquet file that gpclust writes.
_VERSION_KEY, _VERSION = b"gpclust_format", b"1"
RESULT_TABLES = tuple(SCHEMAS)
RUN_KEY = ("dataset", "method", "seed")
TABLES_BY_RUN = ("runs", "generations", "labels", "fronts")
# Older results have no fronts, and the labels may be left behind to save space.
_OPTIONAL = ("labels", "fronts")
# Of two rows for one run, that with the later status says more.
STATUSES = ("unfinished", "failed", "timed_out", "finished")

# The columns that format 1 has gained, each with what its absence means. A file that joins older
# rows to newer ones has nulls there, which mean the same.
_ADDED_COLUMNS: dict[str, dict[str, object]] = {
    "runs": {
        "status": "finished",
        "score_errors": "{}",
        "grid_point": "{}",
        **dict.fromkeys(("n_nodes", "n_nodes_simplified", "preparation", "method_definition")),
        "n_evaluations": None,
    },
    "generations": {"evaluations": None},
    "experiments": {
        **dict.fromkeys(("tables", "figures", "scores", "score_directions", "rank_by")),
        "own_scores": "{}",
    },
    "datasets": {"n_labellings": None},
}


def has_results(folder: Path) -> bool:
    return (folder / "runs.parquet").is_file()


def read_results(folder: Path) -> ResultTables:
    return {name: read_result(folder, name) for name in RESULT_TABLES}


def read_result(
    folder: Path, name: str, columns: Sequence[str] | None = None, filters: Filters | None = None
) -> pa.Table:
    """One of the tables, in today's columns and types, with any others that the file has.

    `columns` chooses some. One that no schema names is a score, and is null if the file lacks it.
    `filters` chooses rows, as in `[("seed", "in", [0, 1])]`.
    """
    path = folder / f"{name}.parquet"
    if not (path.is_file() or (name in _OPTIONAL and has_results(folder))):
        raise InputError(f"there is no {path}; name a finished study's folder, as results/quick")
    schema = SCHEMAS[name]
    table = read_table_file(path, filters) if path.is_file() else schema.empty_table()
    added = _ADDED_COLUMNS.get(name, {})
    for column in columns or schema.names:
        is_present, is_standard = column in table.column_names, column in schema.names
        if is_standard and not is_present and column not in added:
            raise InputError(f"{path} has no column {column!r}, so it is no study's {name}")
        kind = schema.field(column).type if is_standard else pa.float64()
        try:
            values = table[column].cast(kind) if is_present else _implied(table, column, kind)
        except pa.ArrowException as error:
            raise _damaged(path, error) from error
        if added.get(column) is not None:
            values = values.fill_null(added[column])
        table = with_column(table, column, values)
    return table.select(list(dict.fromkeys(columns))) if columns else table


def read_table_file(path: Path, filters: Filters | None = None) -> pa.Table:
    """Any file that `write_table_file` wrote."""
    try:
        table = pq.read_table(path, filters=filters or None)
    except (pa.ArrowException, OSError) as error:
        raise _damaged(path, error) from error
    if not has_known_format(table.schema):
        raise InputError(f"{path} has a format that this gpclust cannot read; upgrade gpclust")
    return table.replace_schema_metadata()


def has_known_format(schema: pa.Schema) -> bool:
    """A file that pandas saved again has lost its version, and is taken on trust."""
    return (schema.metadata or {}).get(_VERSION_KEY, _VERSION) == _VERSION


def write_table_file(
    path: Path, table: pa.Table, metadata: Mapping[bytes, str] | None = None, **options: object
) -> None:
    """With the format's version, whole or not at all. `options` are those of `pq.write_table`."""
    table = table.replace_schema_metadata({_VERSION_KEY: _VERSION, **(metadata or {})})
    with atomic_path(path) as scratch:
        pq.write_table(table, scratch, **options)


def replace_results(files: FileSet, tables: ResultTables, **options: object) -> None:
    """All at once, in the folder whose runs.parquet has been claimed."""
    with files.replacing([f"{name}.parquet" for name in tables]) as draft:
        for name, table in tables.items():
            write_table_file(draft / f"{name}.parquet", table, None, compression="zstd", **options)


def with_column(table: pa.Table, name: str, values: pa.Array | pa.ChunkedArray) -> pa.Table:
    if name in table.column_names:
        return table.set_column(table.column_names.index(name), name, values)
    return table.append_column(name, values)


def stacked(tables: Iterable[pa.Table]) -> pa.Table:
    """A column that only some of them have is null in the rows of the others."""
    return pa.concat_tables(tables, promote_options="permissive")


def keys_of(table: pa.Table, columns: Iterable[str] = RUN_KEY) -> list[tuple]:
    return list(zip(*(table[column].to_pylist() for column in columns), strict=True))


def is_same(one: object, other: object) -> bool:
    """Of two cells. Sums may differ in their last digits between machines, and NaN is null."""
    one, other = (None if isinstance(v, float) and math.isnan(v) else v for v in (one, other))
    if isinstance(one, int | float) and isinstance(other, int | float):
        return math.isclose(one, other, rel_tol=1e-6, abs_tol=1e-9)
    return one == other


def count_nodes_in(formulas: Iterable[str]) -> int | None:
    """From the text alone, so that it needs none of the user's primitives."""
    return sum(1 + text.count("(") + text.count(",") for text in formulas) or None


def _implied(table: pa.Table, column: str, kind: pa.DataType) -> pa.Array:
    """A column that the file lacks: worked out from the others if it can be, and else null."""
    if column == "n_nodes" and "formulas" in table.column_names:
        return pa.array([count_nodes_in(own or ()) for own in table["formulas"].to_pylist()], kind)
    if column == "n_labellings" and "labels" in table.column_names:
        return table["labels"].is_valid().cast(kind)
    return pa.nulls(len(table), kind)


def _damaged(path: Path, error: Exception) -> InputError:
    cause = one_line(error)
    return InputError(f"{path} is damaged ({cause:.150}); delete it and run the study again")
