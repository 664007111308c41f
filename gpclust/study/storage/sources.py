"""Generating or reading a dataset: the one place where a study reads a table."""

from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np
import pyarrow as pa

from gpclust.formats.stored_runs import DatasetFacts
from gpclust.runtime.digests import array_digest, text_digest
from gpclust.runtime.errors import InputError, one_line
from gpclust.study.config.dataset import Dataset, generator_arguments
from gpclust.study.config.imports import with_arguments
from gpclust.study.config.schema import as_list
from gpclust.study.storage.facts import source_digest
from gpclust.study.storage.layout import Layout
from gpclust.study.storage.prepared import Prepared
from gpclust.tables.errors import NoColumnsError

if TYPE_CHECKING:
    from gpclust.tables.table import Table

_STUDY_KEYS = ("n_clusters", "scale")


class _Source(NamedTuple):
    X: np.ndarray
    labellings: list[np.ndarray]
    feature_names: list[str]
    summary: str
    dropped_rows: tuple[int, ...] = ()
    table: pa.Table | None = None
    table_digest: str | None = None
    has_categories: bool = False


def load_dataset(dataset: Dataset, layout: Layout) -> tuple[Prepared, str]:
    """The dataset, and a summary for the user. Nothing is written or printed."""
    digest = source_digest(dataset, layout)
    source = _read(dataset, layout) if dataset.files else _made(dataset)
    y, others = next(iter(source.labellings), None), source.labellings[1:]
    n_classes = None if y is None else len(np.unique(y[y >= 0]))
    facts = DatasetFacts(
        source_digest=digest,
        data_digest=array_digest(source.X),
        labels_digest=None if y is None else array_digest(y),
        other_labels_digest=array_digest(*others) if others else None,
        table_digest=source.table_digest,
        n_rows=source.X.shape[0],
        n_features=source.X.shape[1],
        n_clusters=dataset.definition.get("n_clusters", n_classes),
        n_labellings=len(source.labellings),
        feature_names=source.feature_names,
        dropped_rows=list(source.dropped_rows),
        has_categories=source.has_categories,
        scale=dataset.definition.get("scale", True),
    )
    return Prepared(facts, source.X, source.labellings, source.table), source.summary


def _made(dataset: Dataset) -> _Source:
    """A dataset that no file holds."""
    names: list[str] = []
    if dataset.own_generator:
        X, y, names = _from_own_generator(dataset.own_generator, dataset)
    elif dataset.generated:
        from gpclust.datasets.generation import generate

        X, y = generate(**{k: v for k, v in dataset.definition.items() if k != "scale"})
    else:
        from sklearn import datasets

        bunch = getattr(datasets, f"load_{dataset.definition['bundled']}")()
        X, y = np.ascontiguousarray(bunch.data, np.float64), bunch.target.astype(np.int64)
        names = list(map(str, bunch.feature_names))
    verb = "Generated" if dataset.generated else "Loaded"
    summary = f"{verb} {dataset.name}: {X.shape[0]:,} rows, {X.shape[1]:,} features"
    names = names or [f"F{i}" for i in range(X.shape[1])]
    return _Source(X, [] if y is None else [y], names, summary)


def _from_own_generator(
    path: str, dataset: Dataset
) -> tuple[np.ndarray, np.ndarray | None, list[str]]:
    """The rows, their classes if it gives any, and the names of a DataFrame's columns."""
    from sklearn.utils import check_array

    arguments = generator_arguments(dataset.definition)
    try:
        made = with_arguments(path, {})(**arguments)
    except Exception as error:
        raise InputError(f"{path} raised {type(error).__name__}: {one_line(error)}") from error
    try:
        rows, classes, *_ = (*made, None) if isinstance(made, tuple) else (made, None)
        X = check_array(rows, dtype=np.float64, order="C", ensure_min_samples=2)
        y = None if classes is None else np.asarray(classes).reshape(len(X))
        if y is not None and y.dtype.kind not in "iu":
            is_noise = y < 0 if y.dtype.kind == "f" else False
            y = np.where(is_noise, -1, np.unique(y, return_inverse=True)[1])
    except (TypeError, ValueError) as error:
        raise InputError(
            f"{path} must return a table of finite numbers, or a tuple of that and a class for "
            f"each row: {one_line(error):.150}"
        ) from error
    names = list(map(str, getattr(rows, "columns", ())))
    return X, None if y is None else np.maximum(y.astype(np.int64), -1), names


def _read(dataset: Dataset, layout: Layout) -> _Source:
    options = {key: value for key, value in dataset.definition.items() if key not in _STUDY_KEYS}
    options["path"] = layout.root / options["path"]
    tables = [_read_table(options | own) for own in _each_labelling(options, layout)]
    table, labellings = tables[0], [t.labels for t in tables if t.labels is not None]
    summary = f"Dataset {dataset.name}: {table.summary()}"
    if len(labellings) > 1:
        summary += f"\n  Those classes are the first of {len(labellings)} reference labellings."
    if "categories" not in options and table.has_unused_words:
        summary += "\n  To use columns of categories as features, give `categories: true`."
    dropped = tuple(np.flatnonzero(~table.kept).tolist())
    source = _Source(table.X, labellings, table.feature_names, summary, dropped)
    has_gaps = options.get("categories") and table.imputed.any()
    if not (has_gaps or table.categories.shape[1]):
        return source

    from gpclust.baselines.encoder import TableEncoder
    from gpclust.tables.preparation import new_numbers

    columns = pa.Table.from_pandas(table.frame, preserve_index=False).replace_schema_metadata()
    frame, encoder = columns.to_pandas(), TableEncoder()
    X, preparation = encoder.fit_transform(frame), encoder.preparation_
    cells = new_numbers(encoder, frame)
    return source._replace(
        X=X,
        feature_names=preparation.feature_names(),
        table=columns,
        table_digest=text_digest(array_digest(X, cells), preparation.columns.tolist()),
        has_categories=bool(preparation.is_category.any()),
    )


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
    """Unless told, it uses categories only in a file that has no column of numbers."""
    from gpclust.tables.reading import read_table

    with_categories = {"missing": "impute", **options, "categories": True}
    if "categories" in options:
        return read_table(**(with_categories if options["categories"] else options))
    try:
        return read_table(**options)
    except NoColumnsError:
        return read_table(**with_categories)
