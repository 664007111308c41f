"""The table of a fit, which its folder keeps so that later commands do not need the data file."""

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Self

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq

from gpclust.formats.results import has_known_format, write_table_file
from gpclust.formats.schemas import schema_data, schema_from
from gpclust.models.protocol import given_names
from gpclust.runtime.errors import InputError
from gpclust.tables.estimators import TakesTables
from gpclust.tables.inputs import numbers_under
from gpclust.tables.kinds.categories import Category
from gpclust.tables.raw.finding import DESCRIBED, IGNORED, LABELS
from gpclust.tables.schema import Column, Rows, Schema
from gpclust.tables.table import Table, frame_of

_KEY, _DESCRIBED_KEY, _IGNORED_KEY = b"gpclust_fit", b"gpclust_described", b"gpclust_ignored"
_ID, _COLUMN, _DESCRIBED = "id:", "column:", "described:"


@dataclass(frozen=True, eq=False)
class FitTable(Rows):
    """The rest is as in `Table`. `notes` say what was read, a line each."""

    ids: pd.DataFrame
    kept: np.ndarray
    row_numbers: np.ndarray
    labels: np.ndarray | None
    classes: list[str]
    title: str
    notes: list[str]
    described: Rows | None = None
    ignored: tuple[str, ...] = ()  # in this file, which under --like the schema need not know
    is_exact: bool = True  # False if it was worked out from a model, and so is not worth saving

    @classmethod
    def of(cls, table: Table, title: str, notes: list[str]) -> Self:
        rows = table.schema, table.numbers, table.ids, table.kept, table.row_numbers
        ignored = tuple(name for name, why in table.left_out.items() if why in (IGNORED, DESCRIBED))
        return cls(*rows, table.labels, table.classes, title, notes, table.described, ignored)

    def save(self, path: Path) -> None:
        """A row for each row of the data, in which one that was dropped has only its ids."""
        facts = {"row": self.row_numbers} | ({} if self.labels is None else {"class": self.labels})
        about = {_KEY: json.dumps([self.classes, self.title, self.notes])}
        about[_IGNORED_KEY] = json.dumps(self.ignored)
        if (described := self.described) is not None:
            about[_DESCRIBED_KEY] = json.dumps(schema_data(described.schema))
            facts |= {f"{_DESCRIBED}{j}": values for j, values in enumerate(described.numbers.T)}
        frame = frame_of(self).add_prefix(_COLUMN).assign(**facts)
        table = pa.table({name: pa.array(column) for name, column in frame.items()})
        if not self.kept.all():
            table = table.take(pa.array(self.kept.cumsum() - 1, mask=~self.kept))
        for name, column in self.ids.items():
            table = table.append_column(f"{_ID}{name}", pa.array(column))
        # Trying a dictionary on every column of numbers would take most of the time.
        texts = [field.name for field in table.schema if not pa.types.is_floating(field.type)]
        write_table_file(path, table, about, compression="zstd", use_dictionary=texts)

    @classmethod
    def load(cls, path: Path, schema: Schema) -> Self:
        try:
            with path.open("rb") as file:
                table = pq.ParquetFile(file).read()
            if not has_known_format(table.schema):
                raise ValueError
            classes, title, notes = json.loads(table.schema.metadata[_KEY])
            ignored = tuple(json.loads(table.schema.metadata.get(_IGNORED_KEY, "[]")))
            kept = table["row"].is_valid().to_numpy()
            ids = _named(table, _ID).to_pandas().reindex(range(len(kept)))
            described = None
            if stored := table.schema.metadata.get(_DESCRIBED_KEY):
                numbers = _named(table, _DESCRIBED).to_pandas().to_numpy(float)
                described = Rows(schema_from(json.loads(stored)), numbers[kept])
        except (pa.ArrowException, ValueError, TypeError, KeyError):
            raise InputError(f"{path} is damaged, or not as this gpclust writes it") from None
        table = table.filter(kept)
        try:
            numbers, _ = numbers_under(schema, _named(table, _COLUMN), "the model")
        except InputError:
            raise InputError(f"{path} does not have the rows of its model; fit again") from None
        labels = table["class"].to_numpy() if "class" in table.column_names else None
        rows = schema, numbers, ids, kept, table["row"].to_numpy()
        return cls(*rows, labels, classes, title, notes, described, ignored)

    @classmethod
    def recovered(cls, model: TakesTables, labels_path: Path) -> Self | None:
        """For a folder without its table: the model has the rows, and its labels have the ids."""
        if not model.schema_.is_named or (rows := unscaled_rows(model)) is None:
            return None
        try:
            written = pd.read_csv(
                labels_path, dtype=str, keep_default_na=False, skip_blank_lines=False
            )
            clusters = written.pop("cluster").to_numpy()
            if given_names(model):
                written.pop("name")
        except (ValueError, KeyError):
            clusters = np.array([], object)
        kept = clusters != ""
        if clusters[kept].tolist() != list(map(str, model.labels_)):
            raise InputError(f"{labels_path} no longer has the model's clusters; fit again")
        notes = [f"The rows are the model's own, and are numbered as in {labels_path.name}."]
        lines = np.flatnonzero(kept) + 2
        return cls(
            rows.schema,
            rows.numbers,
            written,
            kept,
            lines,
            None,
            [],
            "the data",
            notes,
            is_exact=False,
        )

    def row_names(self) -> list[str]:
        """The first id column that tells rows apart, words before numbers; else their numbers."""
        ignored = [column.name for column in self.schema if column.reason in (IGNORED, DESCRIBED)]
        ids = self.ids[self.kept].drop(columns=[*ignored, *self.ignored], errors="ignore")
        for column in sorted((ids[name] for name in ids), key=lambda c: c.str.isdecimal().all()):
            if column.nunique() > len(ids) / 2:
                # A bare number would pass for a row's.
                names = (f"{column.name} {text}" if text.isdecimal() else text for text in column)
                return [name or f"row {n}" for name, n in zip(names, self.row_numbers, strict=True)]
        return [f"row {number}" for number in self.row_numbers.tolist()]

    def beside_features(self) -> list[Rows]:
        """What else a profile shows: the described columns, and the true classes."""
        tables = [] if self.described is None else [self.described]
        name = next((column.name for column in self.schema if column.reason == LABELS), "class")
        if self.labels is None or any(name in table.schema.names for table in tables):
            return tables
        column = Column(name, name, 0, Category((*self.classes, "noise")))
        codes = np.where(self.labels < 0, len(self.classes), self.labels)
        return [*tables, Rows(Schema((column,)), codes[:, None].astype(float))]


def _named(table: pa.Table, prefix: str) -> pa.Table:
    names = [name for name in table.column_names if name.startswith(prefix)]
    return table.select(names).rename_columns([name.removeprefix(prefix) for name in names])


def unscaled_rows(model: TakesTables) -> Rows | None:
    """The rows that a model holds, in their own units, if its preparation can be undone."""
    schema, scaling = model.schema_, model.preparation_.scaling
    if not hasattr(model, "rows_") or not schema.is_measured.all():
        return None
    features = model.rows_ * scaling.span + scaling.minimum
    is_undone = np.allclose(scaling.apply(features), model.rows_, atol=1e-6)
    return Rows(schema, features) if is_undone else None
