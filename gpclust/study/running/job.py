"""One Snakemake job: those of a batch of runs that the store lacks, done on Dask workers."""

import sys
import time
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass, replace

from gpclust.execution.fork_server import start_fork_server
from gpclust.formats.stored_runs import ScoreResult, StoredRun
from gpclust.runtime.digests import users_sources
from gpclust.runtime.errors import InputError
from gpclust.study.config.controls import evolved_twin
from gpclust.study.config.fingerprints import scoring_code
from gpclust.study.config.own_code import own_paths
from gpclust.study.config.study import Run, Study
from gpclust.study.planning import costs
from gpclust.study.planning.progress import Forecast
from gpclust.study.planning.shards import batches_of
from gpclust.study.running.dispatch import Workers
from gpclust.study.running.inputs import inputs_for_runs
from gpclust.study.running.tasks import Failure, ScoreTask, Task, perform, perform_score
from gpclust.study.storage.facts import UNREAD, prepared_facts
from gpclust.study.storage.layout import Layout
from gpclust.study.storage.store import PlannedRun, Store, lacking_scores, planned_runs


@dataclass(frozen=True)
class Placement:
    """Where the runs happen. It never changes a result."""

    n_workers: int = 1
    cluster: str | None = None
    fail_for_memory: bool = False  # so that a queue's retry of the job gets more


class Job:
    """A run that fails leaves a note in the store, so that the job and the others carry on."""

    def __init__(self, study: Study, layout: Layout, datasets: Sequence[str], batch: int) -> None:
        self._study, self._layout, self._limit = study, layout, study.run_time_limit
        self._store = Store(layout, self._limit)
        self._datasets = [d for d in datasets if not (layout.prepared / d / UNREAD).exists()]
        self._planned: dict[Run, PlannedRun] = {}
        for name in self._datasets:
            batches = batches_of(study, name)
            if batch not in batches:
                raise InputError(f"dataset {name} has batches 1 to {len(batches)}, not {batch}")
            planned = planned_runs(study, batches[batch], prepared_facts(layout, name))
            # One fit under two names is done once, under the first.
            for each in {each.key: each for each in reversed(planned)}.values():
                self._planned[each.run] = each
        self._records = {run: self._store.get(each) for run, each in self._planned.items()}
        self._failures: dict[Run, Failure] = {}
        self._traced: set[str] = set()  # the methods and scores whose traceback has been shown

    def run(self, placement: Placement) -> None:
        for planned in self._planned.values():
            self._store.clear_failure(planned)
        tasks = sorted(self._tasks(), key=lambda task: (-self._seconds(task), task.run.seed))
        print(f"{len(self._planned) - len(tasks)} runs are stored, {len(tasks)} to do")
        if tasks or self._score_tasks():
            self._do(tasks, placement)
        if placement.fail_for_memory and any(f.out_of_memory for f in self._failures.values()):
            raise InputError("some runs may pass with more memory; the finished ones are kept")

    def _tasks(self) -> list[Task]:
        """The fits to do, and the stored ones that lack a built-in score."""
        built_in = [score for score in self._study.scores if not score.import_path]
        tasks = []
        for run, record in self._records.items():
            is_new = record["status"] != "finished"
            scores = built_in if is_new else lacking_scores(record, built_in, retry=True)
            if record["status"] != "timed_out" and (scores or "scores" not in record):
                planned = self._planned[run]
                stored = None if is_new else record
                method, checkpoint = planned.variant.method, self._store.checkpoint(planned.key)
                tasks.append(Task(run, method, checkpoint, stored, scores, self._limit))
        return tasks

    def _score_tasks(self) -> list[ScoreTask]:
        own = [score for score in self._study.scores if score.import_path]
        return [
            ScoreTask(run, record, score, self._limit)
            for run, record in self._records.items()
            if "scores" in record
            for score in lacking_scores(record, own, retry=True)
        ]

    def _do(self, tasks: list[Task], placement: Placement) -> None:
        if not (placement.cluster or self._limit):  # A limited run has a process of its own.
            start_fork_server("gpclust.study.running.dispatch", "gpclust.study.running.scoring")
        from gpclust.execution.connection import cluster_client, worker_count

        inputs = {name: inputs_for_runs(self._layout, name) for name in self._datasets}
        paths = {path for task in tasks for path in own_paths(task.method)}
        paths |= {score.import_path for score in self._study.scores if score.import_path}
        scoring_code()  # taken now, before a long job can see it edited
        self._layout.checkpoints.mkdir(parents=True, exist_ok=True)

        n_workers = placement.n_workers
        if not placement.cluster and not self._to_farm(tasks, n_workers):
            n_workers = min(n_workers, len(tasks) + len(self._score_tasks()))
        with cluster_client(n_workers, placement.cluster) as client:
            if placement.cluster:
                # The jobs of the other datasets want their share of it.
                n_workers = max(worker_count(client) * len(inputs) // len(self._study.datasets), 1)
            workers = Workers(client, inputs, users_sources(*paths))
            # Controls go last, so that they find their budgets in the store.
            controls = [task for task in tasks if evolved_twin(task.method)]
            self._fit(workers, [task for task in tasks if not evolved_twin(task.method)], n_workers)
            if controls:
                store = Store(self._layout, self._limit)
                controls = [replace(t, budget=store.budget(self._planned[t.run])) for t in controls]
                self._fit(workers, controls, n_workers)
            with closing(workers.each(perform_score, self._score_tasks())) as outcomes:
                for task, outcome in outcomes:
                    self._keep_score(task, outcome)

    def _fit(self, workers: Workers, tasks: list[Task], n_workers: int) -> None:
        farmed = self._to_farm(tasks, n_workers)
        whole = [task for task in tasks if task.run not in farmed]
        print(f"{len(whole)} runs go to workers whole, and {len(farmed)} by generation")
        forecast, work_left, n_done = Forecast(n_workers), sum(map(self._seconds, tasks)), 0
        at_once = costs.fits_in_flight(n_workers)
        for stream in (workers.each(perform, whole), workers.farm(farmed.values(), at_once)):
            with closing(stream) as outcomes:
                for task, outcome in outcomes:
                    n_done += 1
                    work_left -= self._seconds(task)
                    progress = f"{n_done} of {len(tasks)} done"
                    if n_done < len(tasks):
                        progress += f", {forecast.time_left(work_left, time.monotonic())}"
                    print(f"[{progress}] {task.run}: {self._keep(task, outcome)}", flush=True)

    def _to_farm(self, tasks: list[Task], n_workers: int) -> dict[Run, Task]:
        fits = [task for task in tasks if not task.stored]
        sized = [(task.method, self._size(task)) for task in fits]
        if not costs.farms(self._study.parallelism, sized, n_workers):
            return {}
        return {task.run: task for task in fits if task.method.evolves}

    def _size(self, task: Task) -> costs.Size:
        return costs.size_of(self._planned[task.run].facts)

    def _seconds(self, task: Task) -> float:
        if task.stored:
            return costs.seconds(costs.SCORING, self._size(task))
        return costs.run_seconds(task.method, self._size(task), self._limit)

    def _keep(self, task: Task, outcome: StoredRun | Failure) -> str:
        """Returns words for the log."""
        if isinstance(outcome, Failure):
            self._fail(task.run, outcome)
            return f"failed\n{outcome.trace}"
        self._records[task.run] = outcome
        if task.stored:
            self._store.put_scores(self._planned[task.run], outcome)
            return "scored again"
        self._store.put(self._planned[task.run], outcome)
        if outcome.get("status") == "timed_out":
            print(f"gpclust: run timed out after {self._limit:g} s: {task.run}", file=sys.stderr)
            return "timed out"
        return f"{outcome['scores']['n_clusters']} clusters, {outcome['seconds']:.2f} s"

    def _keep_score(self, task: ScoreTask, outcome: ScoreResult | Failure) -> None:
        if task.run in self._failures:
            return
        if isinstance(outcome, Failure):
            if not outcome.is_death:  # The worker is at fault, and not the score.
                self._fail(task.run, outcome)
                return
            outcome = task.stopped(outcome.cause)
        record, name = self._records[task.run], task.score.key
        record["named_scores"][name] = outcome
        self._store.put_scores(self._planned[task.run], record)
        if "error" in outcome:
            print(f"{task.run}: no {name}: {outcome['error']}", flush=True)
            self._show_once(f"score {name}", task.run, outcome.get("trace", ""))

    def _fail(self, run: Run, failure: Failure) -> None:
        self._failures[run] = failure
        self._store.put_failure(self._planned[run], failure.cause)
        print(f"gpclust: run failed: {run}: {failure.cause}", file=sys.stderr)
        self._show_once(f"method {run.method}", run, failure.own_trace)

    def _show_once(self, subject: str, run: Run, trace: str) -> None:
        """Only stderr reaches the terminal, where one traceback of a kind is enough."""
        if trace and subject not in self._traced:
            self._traced.add(subject)
            print(f"gpclust: {subject} raised on {run.dataset}:\n{trace}", file=sys.stderr)
