"""Checking a study's results: their scores from their labels, and a sample of runs afresh."""

import json
import random
from collections.abc import Collection, Iterator
from contextlib import ExitStack
from dataclasses import dataclass, replace
from itertools import zip_longest
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import pyarrow.compute as pc
from threadpoolctl import threadpool_limits

from gpclust import __version__
from gpclust.analysis import results as analysis
from gpclust.analysis.outputs import NOT_COMPUTED
from gpclust.formats.archives import altered_files, modules_in, unpack
from gpclust.formats.results import RUN_KEY, Row, count_nodes_in, keys_of, read_results
from gpclust.formats.stored_runs import StoredRun
from gpclust.geometry.tables import NeighborTables, build_tables
from gpclust.metrics.named_scores import EXTERNAL
from gpclust.metrics.noise import agreement
from gpclust.runtime.digests import array_digest
from gpclust.runtime.errors import InputError, one_line
from gpclust.runtime.wording import counted, listed
from gpclust.study.config.own_code import install
from gpclust.study.config.schema import require_known
from gpclust.study.config.scores import BUILT_IN, USUAL, Score, is_recorded, named_scores
from gpclust.study.config.study import Run
from gpclust.study.opening import find_own_modules, read_config
from gpclust.study.results.checks import (
    Findings,
    check_tables,
    differing,
    first_difference,
    runs_left_out,
)
from gpclust.study.results.finding_data import DataFinder, NoData, labels_suffice, without_features
from gpclust.study.results.recorded_methods import code_needed, method_of
from gpclust.study.results.rescoring import definitions_in, directions_in
from gpclust.study.running.inputs import Inputs
from gpclust.study.running.result_rows import generation_rows, measures_of
from gpclust.study.running.scoring import score, score_of_run
from gpclust.study.running.tasks import Task, record_of, with_scores

# What only a new fit can confirm. Older results lack some.
_OF_THE_FIT = (
    "formulas",
    "features_used",
    "objective_value",
    "n_evaluations",
    "n_nodes_simplified",
)
_OF_THE_TRUTH = ("fitness", "connectedness", "sparsity", "separation")


@dataclass(frozen=True)
class Scope:
    """What to verify. With no `datasets` or `methods`, all of them."""

    n_sampled: int
    seed: int = 0
    is_sample_only: bool = False
    datasets: Collection[str] = ()
    methods: Collection[str] = ()


def verify(finder: DataFinder, scope: Scope) -> Findings:
    """The finder's results may be a folder or an archive."""
    with ExitStack() as stack:
        if finder.results.is_file():
            scratch = Path(stack.enter_context(TemporaryDirectory(prefix="gpclust-")))
            unpack(finder.results, scratch)
            finder = replace(finder, results=scratch)
        folder, findings = finder.results, Findings()
        findings.differences += altered_files(folder)
        if finder.runs_code:
            find_own_modules(folder)
            install(modules_in(folder))
        with threadpool_limits(1):  # as on a worker, since sums over several threads vary
            runs = _RunChecker(finder, scope, findings)
            if not scope.is_sample_only:
                runs.check_scores()
            runs.check_sample()
        config = read_config(folder)
        try:
            results = analysis.read_results(folder)
        except InputError as error:  # The files are whole, so they contradict each other.
            findings.differences.append(str(error))
        else:
            findings.differences += runs_left_out(results, config)
            check_tables(results, findings)
    return findings


class _RunChecker:
    def __init__(self, finder: DataFinder, scope: Scope, findings: Findings) -> None:
        self._finder, self._scope, self._findings = finder, scope, findings
        self._tables = tables = read_results(finder.results)
        self._datasets = {about["dataset"]: about for about in tables["datasets"].to_pylist()}
        self._labels = dict(zip(keys_of(tables["labels"]), tables["labels"]["labels"], strict=True))
        self._inputs: dict[str, Inputs | NoData] = {}
        rows = tables["runs"].to_pylist()
        require_known("dataset", scope.datasets, self._datasets)
        require_known("dataset", (row["dataset"] for row in rows), self._datasets)
        require_known("method", scope.methods, dict.fromkeys(row["method"] for row in rows))
        finished = [row for row in rows if row["status"] == "finished"]
        for key in sorted(self._labels.keys() - set(map(_run_of, finished))):
            findings.differences.append(f"{Run(*key)} has labels, but is not a finished run")
        self._rows = [
            row
            for row in finished
            if not scope.datasets or row["dataset"] in scope.datasets
            if not scope.methods or row["method"] in scope.methods
        ]
        if not self._rows:
            findings.cannot_check("any run", "none of those asked for has finished")
        self._unavailable: set[str] = set()
        self._scores = list(self._scores_asked())

    def check_scores(self) -> None:
        for name in dict.fromkeys(row["dataset"] for row in self._rows):
            self._differ(f"dataset {name}", list(self._truth_differences(self._datasets[name])))
        labelled = [row for row in self._rows if _run_of(row) in self._labels]
        if n_lacking := len(self._rows) - len(labelled):
            subject = f"the scores of {counted(n_lacking, 'run')}"
            self._findings.cannot_check(subject, "labels.parquet does not have their labels")
        n_whole = 0
        for row in labelled:
            inputs, about = self._inputs_of(row["dataset"]), self._datasets[row["dataset"]]
            labels = self._labels[_run_of(row)].as_py()
            record = StoredRun(
                labels=labels, details=row["details"], formulas=row["formulas"] or []
            )
            if len(labels or ()) != about["n_rows"]:
                self._differ(_run_of(row), ["its labels are not one for each row"])
            elif isinstance(inputs, NoData):
                self._findings.cannot_check(
                    f"the scores on {about['dataset']} that need its data", inputs
                )
                self._compare(row, self._scores_without_features(about, record))
            else:
                scored = with_scores(record, _with_neighbors(inputs), self._scores)
                self._compare(row, measures_of(scored, self._scores))
                n_whole += 1
        self._findings.checked.append(
            f"the scores of {counted(n_whole, 'run')}, from their labels and data"
        )

    def check_sample(self) -> None:
        n_done = 0
        for row in self._in_random_order() if self._scope.n_sampled else ():
            # Each run that cannot be repeated is named, whether or not the sample reaches it.
            if not self._finder.runs_code and (paths := code_needed(row)):
                why = f"it imports {listed(paths)}, which needs --run-code"
                self._findings.cannot_check(f"new fits of {row['method']}", why)
            elif isinstance(inputs := self._inputs_of(row["dataset"]), NoData):
                self._findings.cannot_check(f"new fits on {row['dataset']}", inputs)
            elif n_done < self._scope.n_sampled:
                n_done += 1
                self._check_fit(row, _with_neighbors(inputs))

    def _in_random_order(self) -> Iterator[Row]:
        """The methods take turns, so that a small sample has as many of them as it can."""
        by_method: dict[str, list[Row]] = {}
        for row in random.Random(self._scope.seed).sample(self._rows, len(self._rows)):
            by_method.setdefault(row["method"], []).append(row)
        return (row for turn in zip_longest(*by_method.values()) for row in turn if row)

    def _check_fit(self, row: Row, inputs: Inputs) -> None:
        run = _run_of(row)
        history, front = self._rows_of(run, "generations"), self._rows_of(run, "fronts")
        known = [*self._scores, *(Score(name, way) for name, way in USUAL.items())]
        tracked = [own._replace(is_tracked=True) for own in known if own.name in _filled(history)]
        try:
            method = replace(method_of(row, len(history)), is_tracked=bool(tracked))
            record = record_of(inputs, Task(run, method, None, None, self._scores + tracked), {})
        except Exception as error:
            why = f"it raised {type(error).__name__}: {one_line(error)}"
            self._findings.cannot_check(f"a new fit of {run}", why)
            return
        self._findings.checked.append(f"a new fit of {run}")
        if run in self._labels and self._labels[run].as_py() != record["labels"]:
            made = f"gpclust {row['version']} made them, with {row['libraries']}"
            is_alike = (row["version"], row["libraries"]) == (__version__, record["libraries"])
            self._differ(run, [f"a new fit gives other labels{'' if is_alike else f' ({made})'}"])
            return
        fresh = {name: record.get(name) for name in _OF_THE_FIT if row[name] is not None}
        fresh |= {name: None for name in _filled([row]) if name.endswith("_")}
        self._compare(
            row, fresh | {n: v for n, v in measures_of(record, self._scores).items() if n in row}
        )
        stated, used = json.loads(row["parameters"]), json.loads(record["parameters"])
        free = {"time_limit", "generations"} if stated.get("time_limit") else set()
        self._differ(run, list(differing(stated, used, (stated.keys() & used.keys()) - free)))
        for name, stored, new in (
            ("generations", history, list(generation_rows(record, tracked))),
            ("fronts", front, record["front"]),
        ):
            names = [column for column in _filled(stored) if column not in (*RUN_KEY, "seconds")]
            names = [column for column in names if column not in self._unavailable]
            if stored and (difference := first_difference(stored, new, names)):
                self._differ(run, [f"of its part of {name}.parquet, {difference}"])

    def _scores_asked(self) -> Iterator[Score]:
        """Those beyond the usual ones that can be worked out here."""
        experiments = self._tables["experiments"]
        definitions = definitions_in(experiments)
        for name, direction in directions_in(experiments).items():
            try:
                if name in BUILT_IN:
                    yield Score(name, direction)
                elif is_recorded(name):
                    continue
                elif name not in definitions:
                    raise InputError(
                        "the results do not say what made it; see `gpclust study score`"
                    )
                elif not self._finder.runs_code:
                    raise InputError(
                        f"it imports {definitions[name]['score']}, which needs --run-code"
                    )
                else:
                    yield from named_scores([definitions[name] | {"name": name}])
            except InputError as error:
                self._unavailable.add(name)
                self._findings.cannot_check(f"the score {name}", error)

    def _inputs_of(self, dataset: str) -> Inputs | NoData:
        if dataset not in self._inputs:
            try:
                self._inputs[dataset] = self._finder.inputs(self._datasets[dataset])
            except NoData as error:
                self._inputs[dataset] = error
        return self._inputs[dataset]

    def _truth_differences(self, about: Row) -> Iterator[str]:
        if about["labels"] is None:
            return
        if array_digest(np.array(about["labels"], np.int64)) != about["labels_digest"]:
            yield "its true labels are not those that the study read"
        inputs = self._inputs_of(about["dataset"])
        if isinstance(inputs, Inputs) and inputs.y is not None:
            tables = NeighborTables(*_with_neighbors(inputs).neighbors)
            fresh = score(inputs.scaled, inputs.y, inputs.y, tables)
            yield from differing(about, fresh, _OF_THE_TRUTH)

    def _scores_without_features(self, about: Row, record: StoredRun) -> Row:
        labels, inputs = np.array(record["labels"]), without_features(about)
        fresh: Row = {
            "n_nodes": count_nodes_in(record["formulas"]),
            "n_noise": int((labels < 0).sum()),
        }
        fresh["n_clusters"] = len(np.unique(labels[labels >= 0])) or 1
        truth = inputs.for_scoring(record["details"]).y
        if truth is not None and labels_suffice(about, labels):
            fresh |= agreement(inputs.X, labels, truth)._asdict()
            for own in (own for own in self._scores if own.name in EXTERNAL):
                fresh[own.name] = score_of_run(inputs, record, own).get("value")
        return fresh

    def _compare(self, row: Row, fresh: Row) -> None:
        """A score that the results say was never worked out is no difference."""
        reasons = json.loads(row["score_errors"])
        asked = (own.name for own in self._scores if row.get(own.name) is None)
        never = [name for name in asked if reasons.get(name, "").startswith(NOT_COMPUTED)]
        names = [name for name in fresh if name not in (*never, "score_errors")]
        self._differ(_run_of(row), list(differing(row, fresh, names)))

    def _differ(self, subject: object, differences: list[str]) -> None:
        self._findings.differences += [f"{subject}: {difference}" for difference in differences]

    def _rows_of(self, run: Run, name: str) -> list[Row]:
        is_its = (pc.field("dataset") == run.dataset) & (pc.field("method") == run.method)
        return self._tables[name].filter(is_its & (pc.field("seed") == run.seed)).to_pylist()


def _with_neighbors(inputs: Inputs) -> Inputs:
    """They are found only now, since a small sample touches few of a study's datasets."""
    inputs.neighbors = inputs.neighbors or tuple(build_tables(inputs.scaled))
    return inputs


def _run_of(row: Row) -> Run:
    return Run(*(row[name] for name in RUN_KEY))


def _filled(rows: list[Row]) -> list[str]:
    """The columns in which some of these rows have a value."""
    return list(dict.fromkeys(n for row in rows for n, value in row.items() if value is not None))
