"""The rows of a study's Parquet files, from its runs' records."""

import json
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from contextlib import suppress
from dataclasses import asdict
from datetime import datetime
from typing import NamedTuple

import pyarrow as pa

from gpclust.formats.results import ResultTables, Row, count_nodes_in, stacked
from gpclust.formats.results_columns import (
    DATASETS,
    EXPERIMENTS,
    FRONTS,
    GENERATIONS,
    LABELS,
    RUNS,
    with_numbers,
)
from gpclust.formats.stored_runs import DatasetFacts, StoredRun, read_json
from gpclust.runtime.wording import counted
from gpclust.study.config.dataset import Dataset
from gpclust.study.config.scores import Score, own_definitions
from gpclust.study.config.study import Run, Study
from gpclust.study.running.method_setup import set_up
from gpclust.study.storage.facts import DATA, TRUTH
from gpclust.study.storage.layout import Layout
from gpclust.study.storage.prepared import read_data

_REASONS_SHOWN = 5


class DatasetRuns(NamedTuple):
    dataset: Dataset
    facts: DatasetFacts
    records: dict[Run, StoredRun]  # in the config's order, each with a `status`


def result_tables(
    study: Study, layout: Layout, datasets: Iterable[DatasetRuns], experiment: str | None = None
) -> ResultTables:
    """Of these datasets, of which there must be one, in the whole study or in one experiment."""
    parts: dict[str, list[pa.Table]] = {}
    for runs in datasets:
        for name, part in _tables(study, layout, runs).items():
            parts.setdefault(name, []).append(part)
    tables = {name: stacked(own) for name, own in parts.items()}
    present = set(tables["datasets"]["dataset"].to_pylist())
    return tables | {"experiments": _experiments(study, experiment, present)}


def gaps_in(runs: pa.Table) -> Iterator[str]:
    """Lines that count the runs without a result, and the scores without a value."""
    statuses = Counter(runs["status"].to_pylist())
    if len(runs) > (n_finished := statuses.pop("finished", 0)):
        others = ", ".join(f"{n:,} {status.replace('_', ' ')}" for status, n in statuses.items())
        yield f"Of {counted(len(runs), 'run')}: {n_finished:,} finished, {others}"
    texts = runs["score_errors"].to_pylist()
    reasons = Counter(pair for text in texts for pair in json.loads(text or "{}").items())
    for (name, reason), count in reasons.most_common(_REASONS_SHOWN):
        yield f"No {name} for {counted(count, 'run')}: {reason}"
    if len(reasons) > _REASONS_SHOWN:
        yield "The column score_errors of runs.parquet has the other reasons"


def _tables(study: Study, layout: Layout, runs: DatasetRuns) -> ResultTables:
    dataset, facts, records = runs
    about = {
        "dataset": dataset.name,
        "data_source": dataset.source,
        "base_dataset": dataset.base,
        "replicate": dataset.replicate,
        "data_digest": facts.data_digest,
    }
    rows = [about | _run_row(study, run, record, facts) for run, record in records.items()]
    finished: list[Row] = [row for row in rows if row["status"] == "finished"]
    numbers = [score.name for score in study.scores if not score.is_tracked]
    numbers += [name for row in finished for name in row.get("own_results", ())]
    generations, fronts = [], []
    for run, record in records.items():
        if record["status"] == "finished":
            generations += [row | run._asdict() for row in generation_rows(record, study.scores)]
            fronts += [row | run._asdict() for row in record.get("front", ())]
    return {
        "runs": pa.Table.from_pylist(rows, with_numbers(RUNS, numbers)),
        "labels": pa.Table.from_pylist(finished, LABELS),
        "generations": _with_all_columns(generations, GENERATIONS),
        "fronts": _with_all_columns(fronts, FRONTS),
        "datasets": pa.Table.from_pylist([about | _dataset_row(dataset, layout, facts)], DATASETS),
    }


def _with_all_columns(rows: list[Row], schema: pa.Schema) -> pa.Table:
    return pa.Table.from_pylist(rows, with_numbers(schema, (name for row in rows for name in row)))


def _run_row(study: Study, run: Run, record: StoredRun, facts: DatasetFacts) -> Row:
    variant = study.variant_of(run)
    method, usual = variant.method, study.variants[run.method].method.parameters
    definition = {
        "parameters": method.deciding(usual),
        "on_dataset": method.deciding(
            {k: v for k, v in method.parameters.items() if k not in usual or usual[k] != v}
        ),
        "given_k": method.k_parameter,
    }
    found = measures_of(record, study.scores) if record["status"] == "finished" else {}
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
        "tuned_on_labels": method.uses_labels,
        "finished": datetime.fromisoformat(record["finished"]) if "finished" in record else None,
    }
    if not row.get("preparation"):
        with suppress(Exception):  # The run may have failed at just this.
            setup = set_up(method, run.seed, facts.n_clusters, facts.has_categories)
            row["preparation"] = setup.description
    return row


def measures_of(record: StoredRun, scores: Iterable[Score]) -> Row:
    found = {own.name: record["named_scores"][own.name] for own in scores if not own.is_tracked}
    errors = {name: own["error"] for name, own in found.items() if "error" in own}
    return {
        **record.get("own_results", {}),
        **record["scores"],
        **{name: own.get("value") for name, own in found.items()},
        "score_errors": json.dumps(errors),
        "n_nodes": count_nodes_in(record["formulas"]),
    }


def generation_rows(record: StoredRun, scores: Iterable[Score]) -> Iterator[Row]:
    """A tracked score keeps its value until the best individual's labels change."""
    changes: dict[int, Row] = {}
    for score in (score for score in scores if score.is_tracked and "best_labels" in record):
        values = record["named_scores"][score.key].get("values", ())
        for (generation, _), value in zip(record["best_labels"], values, strict=False):
            changes.setdefault(generation, {})[score.name] = value
    history, latest = record["history"], Row()
    for generation, values in enumerate(zip(*history.values(), strict=True)):
        latest |= changes.get(generation, {})
        yield latest | dict(zip(history, values, strict=True))


def _dataset_row(dataset: Dataset, layout: Layout, facts: DatasetFacts) -> Row:
    return {
        **asdict(facts),
        **read_json(layout.prepared / dataset.name / TRUTH),
        "labels": read_data(layout.prepared / dataset.name / DATA)[1],
        "definition": json.dumps(dataset.definition, sort_keys=True),
        "path": str(Layout(layout.study).prepared / dataset.name / DATA),
    }


def _experiments(study: Study, only: str | None, datasets: Collection[str]) -> pa.Table:
    rows = []
    for name, own in study.experiments.items():
        shared = own.outputs._asdict() | {
            "experiment": name,
            "scores": [score.name for score in own.scores],
            "score_directions": [score.direction for score in own.scores],
            "rank_by": own.rank_by,
            "own_scores": json.dumps(own_definitions(own.scores)),
        }
        rows += [
            shared | run._asdict() | {"is_reference": run.method == own.reference}
            for run in own.runs()
            if only in (None, name) and run.dataset in datasets
        ]
    return pa.Table.from_pylist(rows, EXPERIMENTS)
