"""Generating or reading a dataset, once for all of its runs."""

import sys
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pyarrow as pa

from gpclust.runtime.digests import array_digest
from gpclust.runtime.errors import InputError
from gpclust.runtime.file_sets import claim
from gpclust.study.config.dataset import Dataset, as_list
from gpclust.study.config.fingerprints import text_digest
from gpclust.study.storage.facts import source_digest
from gpclust.study.storage.layout import Layout
from gpclust.study.storage.prepared import (
    LABELLINGS_FILE,
    TABLE_FILE,
    write_data,
    write_labellings,
    write_parquet,
)
from gpclust.study.storage.records import Record, write_record

if TYPE_CHECKING:
    from gpclust.tables.files.table import Table

_STUDY_KEYS = ("n_clusters", "scale")


class Loaded(NamedTuple):
    X: np.ndarray  # with categories encoded and gaps filled
    labellings: list[np.ndarray]
    facts: Record
    summary: str  # for the user
    table: pa.Table | None = None  # the columns as they are, if X is not that


def prepare_dataset(dataset: Dataset, layout: Layout) -> None:
    X, labellings, facts, summary, table = load_dataset(dataset, layout)
    # Only stderr reaches the terminal, and the user should see which columns became features.
    print(summary, file=sys.stderr if dataset.files else sys.stdout)
    data, record = layout.data(dataset.name), layout.facts(dataset.name)
    names = [data.name, record.name, TABLE_FILE, LABELLINGS_FILE]
    with claim(data) as files, files.replacing(names) as draft:
        write_data(draft / data.name, X, labellings[0] if labellings else None)
        write_record(draft / record.name, facts)
        if table is not None:
            write_parquet(draft / TABLE_FILE, table)
        if labellings[1:]:
            write_labellings(draft / LABELLINGS_FILE, labellings[1:])
    write_record(layout.stored_facts(facts["source_digest"]), facts)


def load_dataset(dataset: Dataset, layout: Layout) -> Loaded:
    """Nothing is written or printed."""
    source = source_digest(dataset, layout)
    loaded = _read(dataset, layout) if dataset.files else _built_in(dataset)
    X, y, others = loaded.X, next(iter(loaded.labellings), None), loaded.labellings[1:]
    n_classes = None if y is None else len(np.unique(y[y >= 0]))
    facts = {
        "source_digest": source,
        "data_digest": array_digest(X),
        "labels_digest": None if y is None else array_digest(y),
        "other_labels_digest": array_digest(*others) if others else None,
        "n_labellings": len(loaded.labellings),
        "n_rows": X.shape[0],
        "n_features": X.shape[1],
        "n_clusters": dataset.definition.get("n_clusters", n_classes),
        "scale": dataset.definition.get("scale", True),
    }
    return loaded._replace(facts=loaded.facts | facts)


def _built_in(dataset: Dataset) -> Loaded:
    if dataset.generated:
        from gpclust.datasets.generation import generate

        X, y = generate(**{k: v for k, v in dataset.definition.items() if k != "scale"})
        names, verb = [f"F{i}" for i in range(X.shape[1])], "Generated"
    else:
        from sklearn import datasets

        bunch = getattr(datasets, f"load_{dataset.definition['bundled']}")()
        X, y = np.ascontiguousarray(bunch.data, np.float64), bunch.target.astype(np.int64)
        names, verb = list(map(str, bunch.feature_names)), "Loaded"
    summary = f"{verb} {dataset.name}: {X.shape[0]:,} rows, {X.shape[1]:,} features"
    return Loaded(X, [y], {"feature_names": names, "dropped_rows": []}, summary)


def _read(dataset: Dataset, layout: Layout) -> Loaded:
    options = {key: value for key, value in dataset.definition.items() if key not in _STUDY_KEYS}
    options["path"] = layout.root / options["path"]
    tables = [_read_table(options | own) for own in _each_labelling(options, layout)]
    table, labellings = tables[0], [t.labels for t in tables if t.labels is not None]
    facts = {
        "feature_names": table.feature_names,
        "dropped_rows": np.flatnonzero(~table.kept).tolist(),
    }
    summary = f"Dataset {dataset.name}: {table.summary()}"
    if len(labellings) > 1:
        summary += f"\n  Those classes are the first of {len(labellings)} reference labellings."
    if "categories" not in options and any(map(_is_words, table.left_out.values())):
        summary += "\n  To use columns of categories as features, give `categories: true`."
    has_gaps = options.get("categories") and table.imputed.any()
    if not (has_gaps or table.categories.shape[1]):
        return Loaded(table.X, labellings, facts, summary)

    from gpclust.tables.encoder import TableEncoder

    columns = pa.Table.from_pandas(table.frame, preserve_index=False).replace_schema_metadata()
    frame, encoder = columns.to_pandas(), TableEncoder()
    X, preparation = encoder.fit_transform(frame), encoder.preparation_
    cells = preparation.numbers(frame).to_numpy(np.float64)
    facts |= {
        "feature_names": preparation.feature_names(table.column_order),
        "has_categories": bool(preparation.is_category.any()),
        "table_digest": text_digest(array_digest(X, cells), preparation.columns.tolist()),
    }
    return Loaded(X, labellings, facts, summary, columns)


def _each_labelling(options: dict[str, Any], layout: Layout) -> list[dict[str, Any]]:
    """The reader takes one labelling, so it is told to pass over the other columns of labels."""
    if "labels_path" in options:
        return [{"labels_path": layout.root / path} for path in as_list(options["labels_path"])]
    columns, ignored = as_list(options.get("label_column")), options.get("ignore_columns", [])
    return [
        {"label_column": own, "ignore_columns": [*ignored, *(c for c in columns if c != own)]}
        for own in columns
    ]


def _read_table(options: dict[str, Any]) -> "Table":
    """Unless told, it leaves categories out as release 1 did, if there is anything else."""
    from gpclust.tables.files.reader import read_table

    as_it_is = {"missing": "impute", **options, "categories": True}
    if "categories" in options:
        return read_table(**(as_it_is if options["categories"] else options))
    try:
        return read_table(**options)
    except InputError as error:
        if "no column is left" not in str(error):
            raise
        return read_table(**as_it_is)


def _is_words(reason: str) -> bool:
    return reason.startswith(("text,", "categories,", "true or false"))
