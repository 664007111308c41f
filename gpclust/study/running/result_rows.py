"""The rows of a study's five Parquet files, from its runs' records."""

import json
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from datetime import datetime

import pyarrow as pa

from gpclust.formats import results_columns as schemas
from gpclust.formats.results import ResultTables, count_nodes_in
from gpclust.study.config.dataset import Dataset
from gpclust.study.config.study import Run, Study
from gpclust.study.running.method_setup import set_up
from gpclust.study.storage.layout import Layout
from gpclust.study.storage.prepared import read_data
from gpclust.study.storage.records import Record, read_record

# A dataset, its facts, and a record with a `status` for each of its runs.
DatasetRuns = tuple[Dataset, Record, dict[Run, Record]]


def result_tables(
    study: Study, layout: Layout, datasets: Iterable[DatasetRuns], experiment: str | None = None
) -> ResultTables:
    """Of these datasets, of which there must be one, in the whole study or in one experiment."""
    parts: dict[str, list[pa.Table]] = {}
    for dataset, facts, records in datasets:
        for name, part in _tables(study, layout, dataset, facts, records).items():
            parts.setdefault(name, []).append(part)
    tables = {name: pa.concat_tables(own) for name, own in parts.items()}
    present = set(tables["datasets"]["dataset"].to_pylist())
    return tables | {"experiments": _experiments(study, experiment, present)}


def _tables(
    study: Study, layout: Layout, dataset: Dataset, facts: Record, records: dict[Run, Record]
) -> ResultTables:
    about = {
        "dataset": dataset.name,
        "data_source": dataset.source,
        "base_dataset": dataset.base,
        "replicate": dataset.replicate,
        "data_digest": facts["data_digest"],
    }
    rows = [
        about | _run_row(study, run, records[run], facts)
        for run in study.runs[dataset.name]
        if run in records
    ]
    finished = [row for row in rows if row["status"] == "finished"]
    return {
        "runs": pa.Table.from_pylist(rows, schemas.runs_with(s.name for s in study.scores)),
        "labels": pa.Table.from_pylist(finished, schemas.LABELS),
        "generations": pa.Table.from_pylist(list(_generations(finished)), schemas.GENERATIONS),
        "datasets": pa.Table.from_pylist(
            [about | _dataset_row(dataset, layout, facts)], schemas.DATASETS
        ),
    }


def _run_row(study: Study, run: Run, record: Record, facts: Record) -> Record:
    variant = study.variant_of(run)
    method, usual = variant.method, study.variants[run.method].method.parameters
    definition = {
        "parameters": method.deciding(usual),
        "on_dataset": method.deciding(
            {k: v for k, v in method.parameters.items() if k not in usual or usual[k] != v}
        ),
        "given_k": method.k_parameter,
    }
    found = _measures(study, record) if record["status"] == "finished" else {}
    row = {
        "formulas": [],
        "features_used": [],
        "score_errors": "{}",
        "parameters": json.dumps(method.deciding(method.parameters), sort_keys=True),
        "details": json.dumps({"cause": record["cause"]} if "cause" in record else {}),
        **record,
        **found,
        **run._asdict(),
        "base_method": variant.base,
        "grid_point": json.dumps(variant.grid_point),
        "method_definition": json.dumps(definition, sort_keys=True),
        "deterministic": method.deterministic,
        "given_k": method.given_k,
        "tuned_on_labels": method.tuned_on_labels,
        "finished": record.get("finished") and datetime.fromisoformat(record["finished"]),
    }
    if not row.get("preparation"):
        with suppress(Exception):  # The run may have failed at just this.
            setup = set_up(method, run.seed, facts["n_clusters"], bool(facts.get("has_categories")))
            row["preparation"] = setup.description
    return row


def _measures(study: Study, record: Record) -> Record:
    named = record.get("named_scores", {})
    found = {s.name: named.get(s.name, {"error": "it was not worked out"}) for s in study.scores}
    errors = {name: own["error"] for name, own in found.items() if "error" in own}
    return {
        **record["scores"],
        **{name: own.get("value") for name, own in found.items()},
        "score_errors": json.dumps(errors),
        "n_nodes": count_nodes_in(record["formulas"]),
    }


def _generations(rows: list[Record]) -> Iterator[Record]:
    for row in rows:
        key, history = {name: row[name] for name in Run._fields}, row["history"]
        for values in zip(*history.values(), strict=True):
            yield key | dict(zip(history, values, strict=True))


def _dataset_row(dataset: Dataset, layout: Layout, facts: Record) -> Record:
    return {
        "n_labellings": int(facts["labels_digest"] is not None),
        **facts,
        **read_record(layout.truth(dataset.name)),
        "labels": read_data(layout.data(dataset.name))[1],
        "definition": json.dumps(dataset.definition, sort_keys=True),
        "path": str(Layout(layout.study).data(dataset.name)),
    }


def _experiments(study: Study, only: str | None, datasets: Collection[str]) -> pa.Table:
    rows = []
    for name, own in study.experiments.items():
        shared = own.outputs._asdict() | {
            "experiment": name,
            "scores": [score.name for score in own.scores],
            "score_directions": [score.direction for score in own.scores],
            "rank_by": own.rank_by,
        }
        rows += [
            shared | run._asdict() | {"is_reference": run.method == own.reference}
            for run in own.runs()
            if only in (None, name) and run.dataset in datasets
        ]
    return pa.Table.from_pylist(rows, schemas.EXPERIMENTS)
