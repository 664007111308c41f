"""The folder that holds a dataset and its neighbour tables, ready for the runs."""

from collections.abc import Mapping, Sequence
from dataclasses import asdict
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from gpclust.formats.results import write_table_file
from gpclust.formats.stored_runs import DamagedFile, DatasetFacts, write_json
from gpclust.runtime.file_sets import claim
from gpclust.study.storage.facts import DATA, FACTS, FILES, LABELLINGS, TABLE, UNREAD


class Prepared(NamedTuple):
    facts: DatasetFacts
    X: np.ndarray  # with categories encoded and gaps filled
    labellings: list[np.ndarray]
    table: pa.Table | None = None  # the columns as they are, if X is not that


def write_prepared(folder: Path, prepared: Prepared) -> None:
    """All that the folder held goes, so that no neighbour table outlives its data."""
    facts, X, labellings, table = prepared
    with claim(folder / DATA) as files, files.replacing(FILES) as draft:
        write_data(draft / DATA, X, labellings[0] if labellings else None)
        write_json(draft / FACTS, asdict(facts))
        if table is not None:
            write_table_file(draft / TABLE, table)
        if others := {f"label_{number}": y for number, y in enumerate(labellings[1:], 2)}:
            _write_arrays(draft / LABELLINGS, others)


def write_unread(folder: Path, cause: str) -> None:
    with claim(folder / DATA) as files, files.replacing(FILES) as draft:
        write_json(draft / UNREAD, {"cause": cause})


def read_prepared(folder: Path, facts: DatasetFacts) -> Prepared:
    X, y = read_data(folder / DATA)
    labellings = [] if y is None else [y]
    if facts.other_labels_digest:
        labellings += _read_arrays(folder / LABELLINGS).values()
    table = _read_parquet(folder / TABLE) if facts.table_digest else None
    return Prepared(facts, X, labellings, table)


def write_data(path: Path, X: np.ndarray, y: np.ndarray | None) -> None:
    """Unscaled columns F0, F1, ..., as formulas number them, and `label` if there are labels."""
    columns = {f"F{i}": column for i, column in enumerate(X.T)}
    _write_arrays(path, columns if y is None else columns | {"label": y})


def read_data(path: Path) -> tuple[np.ndarray, np.ndarray | None]:
    columns = _read_arrays(path)
    y = columns.pop("label", None)
    return np.column_stack(list(columns.values())), y


def write_neighbors(path: Path, tables: Sequence[np.ndarray]) -> None:
    """A row for each instance. The spanning tree has one edge fewer, so its last row is padding."""
    indices, distances, edges, lengths = tables
    edges = np.pad(edges, ((0, 1), (0, 0)), constant_values=-1)
    columns = {"tree_from": edges[:, 0], "tree_to": edges[:, 1]}
    columns["tree_length"] = np.append(lengths, np.nan)
    for rank in range(indices.shape[1]):
        columns[f"neighbor_{rank + 1}"] = indices[:, rank]
        columns[f"distance_{rank + 1}"] = distances[:, rank]
    _write_arrays(path, columns)


def read_neighbors(path: Path) -> tuple[np.ndarray, ...]:
    """The fields of a NeighborTables."""
    starts, ends, lengths, *ranks = _read_arrays(path).values()
    shape = (len(ranks) // 2, len(lengths))
    indices = np.array(ranks[0::2], np.int32).reshape(shape).T.copy()
    distances = np.array(ranks[1::2], np.float64).reshape(shape).T.copy()
    return indices, distances, np.column_stack([starts[:-1], ends[:-1]]), lengths[:-1].copy()


def _write_arrays(path: Path, columns: Mapping[str, np.ndarray]) -> None:
    table = pa.table({name: _as_arrow(values) for name, values in columns.items()})
    write_table_file(path, table, use_dictionary=False, write_page_checksum=True)


def _as_arrow(values: np.ndarray) -> pa.Array:
    """Unlike pa.array, this does not import pandas."""
    buffers = [None, pa.py_buffer(np.ascontiguousarray(values))]
    return pa.Array.from_buffers(pa.from_numpy_dtype(values.dtype), len(values), buffers)


def _read_parquet(path: Path) -> pa.Table:
    with path.open("rb") as file:
        try:
            return pq.ParquetFile(file, page_checksum_verification=True).read()
        except (pa.ArrowInvalid, OSError) as error:
            raise DamagedFile(path, "it is not whole Parquet") from error


def _read_arrays(path: Path) -> dict[str, np.ndarray]:
    table = _read_parquet(path)
    # Unlike to_numpy, this does not import pandas, which would delay every job's workers.
    return {name: np.from_dlpack(table[name].combine_chunks()) for name in table.column_names}
