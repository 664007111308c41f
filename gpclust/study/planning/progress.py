"""How big a study is and how far along, read from its store, wherever its jobs run."""

import math
import shlex
import threading
import time
from collections.abc import Callable, Collection, Iterator
from contextlib import suppress
from textwrap import shorten
from typing import NamedTuple

from gpclust.formats.stored_runs import DatasetFacts, read_facts
from gpclust.runtime.errors import InputError
from gpclust.runtime.wording import counted, listed
from gpclust.study.config.study import Study
from gpclust.study.config.unused import unused_keys
from gpclust.study.planning import costs
from gpclust.study.storage.facts import FACTS, current_facts
from gpclust.study.storage.layout import Layout
from gpclust.study.storage.store import PlannedRun, Store, planned_runs

_POLL_SECONDS = 2
_MOST_VALUES = 20_000_000  # planning may be on a cluster's login node
_LOADING_SECONDS = 5
_NAMES_WIDTH = 200
_PRIOR_SHARE = 0.02
_FIRST_PAUSE_SECONDS, _LONGEST_PAUSE_SECONDS = 5, 120


class Tally(NamedTuple):
    """Runs, and the estimated core-seconds of those left."""

    n_done: int
    n_left: int
    work_left: float


class Forecast:
    """The time left, from the estimated work left and the pace at which it has gone down."""

    def __init__(self, n_workers: int) -> None:
        self._n_workers = n_workers
        self._first: tuple[float, float] | None = None

    def time_left(self, work_left: float, now: float) -> str:
        """The clock starts at the first call, so that start-up is not taken for slow runs."""
        self._first = start, work = self._first or (now, work_left)
        # The estimates count as one more observation, which steadies the early forecasts.
        prior = max(work * _PRIOR_SHARE, 1e-3)
        pace = (now - start + prior / self._n_workers) / (max(work - work_left, 0) + prior)
        return f"about {duration(work_left * pace)} left"


class Progress:
    """Of the whole study, or of just the `experiments` that were asked for."""

    def __init__(
        self, study: Study, layout: Layout, n_cores: int | None, experiments: Collection[str] = ()
    ) -> None:
        self._study, self._layout, self._n_cores = study, layout, n_cores or 1
        self._experiments = experiments
        self._wanted = study.runs_of(experiments)
        self._planned: dict[str, list[PlannedRun]] = {}  # of the datasets that have been read

    def tally(self) -> Tally:
        study, store = self._study, self._store()
        n_runs, costs_left = sum(map(len, self._wanted.values())), []
        for name, runs in self._wanted.items():
            if planned := self._planned_on(name):
                size = costs.size_of(planned[0].facts)
                left = [each.run for each in planned if not store.is_done(each)]
            else:
                size, left = costs.guess_size(study.datasets[name]), runs
            methods = {run.method: study.variant_of(run).method for run in left}
            seconds = {
                n: costs.run_seconds(m, size, study.run_time_limit) for n, m in methods.items()
            }
            costs_left += [seconds[run.method] for run in left]
        return Tally(n_runs - len(costs_left), len(costs_left), sum(costs_left))

    def summary(self) -> str:
        """What the jobs will find in the store, and what they will do."""
        unread = self._read_unknown_datasets()
        tally = self.tally()
        methods = {run.method for runs in self._wanted.values() for run in runs}
        places = list(map(self._layout.folder, self._experiments)) or [self._layout.results]
        folders = listed(f"{place}/" for place in places)
        lines = [
            f"Study {self._study.name}: {counted(tally.n_done + tally.n_left, 'run')} of "
            f"{counted(len(methods), 'method')} on {counted(len(self._wanted), 'dataset')}"
            f", with results in {folders}"
        ]
        lines.append(f"{tally.n_done:,} stored, {tally.n_left:,} to do")
        if tally.n_left:
            cost = f"roughly {duration(tally.work_left)} on one core"
            if (n_cores := self._n_cores) > 1:
                cost += f" or {duration(tally.work_left / n_cores)} on {n_cores}"
            lines[-1] += f": {cost}, plus start-up"
            lines += self._refits()
        if unread:
            lines.append(f"Not read yet, so more runs may prove to be stored: {listed(unread)}")
        if unused := unused_keys(self._study):
            lines.append(f"Config keys that no run uses: {', '.join(unused)}")
        return "\n".join(lines)

    def report_in_background(self, say: Callable[[str], object]) -> None:
        threading.Thread(target=self._report, args=(say,), name="progress", daemon=True).start()

    def _report(self, say: Callable[[str], object]) -> None:
        """Whole lines, ever less often, which suit a batch log as well as a terminal."""
        said, forecast, next_time = self.tally(), Forecast(self._n_cores), 0.0
        pause: float = _FIRST_PAUSE_SECONDS
        while said.n_left:
            time.sleep(_POLL_SECONDS)
            if (now := time.monotonic()) < next_time:
                continue
            tally = self.tally()
            if tally.n_done == said.n_done:
                continue
            left = f", {forecast.time_left(tally.work_left, now)}"
            say(
                f"Study {self._study.name}: {tally.n_done:,} of {tally.n_done + tally.n_left:,} "
                f"runs done, {tally.n_left:,} to do{left if tally.n_left else ''}"
            )
            said, next_time, pause = tally, now + pause, min(pause * 1.2, _LONGEST_PAUSE_SECONDS)

    def _store(self) -> Store:
        return Store(self._layout, self._study.run_time_limit)

    def _planned_on(self, name: str, facts: DatasetFacts | None = None) -> list[PlannedRun]:
        """Empty until the dataset has been read, as runs are stored by their data."""
        if name not in self._planned:
            facts = facts or current_facts(self._study.datasets[name], self._layout)
            if facts is None:
                return []
            self._planned[name] = planned_runs(self._study, self._wanted[name], facts)
        return self._planned[name]

    def _read_unknown_datasets(self) -> list[str]:
        """A copied store, or one that other code made, comes without their facts.

        Returns the datasets that may have stored runs, but were too large, slow or faulty to read.
        """
        if not self._store().keys():
            return []
        unknown = [self._study.datasets[d] for d in self._wanted if not self._planned_on(d)]
        n_values = {dataset.name: math.prod(costs.guess_size(dataset)[:2]) for dataset in unknown}
        deadline = time.process_time() + _LOADING_SECONDS
        for dataset in sorted(unknown, key=lambda dataset: n_values[dataset.name]):
            if n_values[dataset.name] <= _MOST_VALUES and time.process_time() < deadline:
                from gpclust.study.storage.sources import load_dataset

                with suppress(InputError, OSError, MemoryError):
                    self._planned_on(dataset.name, load_dataset(dataset, self._layout)[0].facts)
        return [name for name in self._wanted if name not in self._planned]

    def _refits(self) -> Iterator[str]:
        """A line for each reason why runs that were done are to be done again."""
        store = self._store()
        methods: dict[str, list[str]] = {}
        for name, runs in self._wanted.items():
            planned = self._planned_on(name)
            if not planned and (last := read_facts(self._layout.prepared / name / FACTS)):
                planned = planned_runs(self._study, runs, last)
            for each in planned:
                if cause := store.why_refitted(each):
                    methods.setdefault(cause, []).append(each.run.method)
        for why, names in methods.items():
            which = shorten(", ".join(dict.fromkeys(names)), _NAMES_WIDTH, placeholder=" ...")
            yield f"{counted(len(names), 'run')} must be fitted again ({why}): {which}"
        if methods and self._study.scores and self._layout.result_table("runs").exists():
            scores = " ".join(score.import_path or score.name for score in self._study.scores)
            command = f"gpclust study score {shlex.quote(str(self._layout.results))} {scores}"
            yield f"To score the earlier results as they are, with no fit: {command}"


def duration(seconds: float) -> str:
    if seconds < 100:
        return f"{max(seconds, 1):.0f} s"
    if seconds < 100 * 60:
        return f"{seconds / 60:.0f} min"
    return f"{seconds / 3600:,.1f} h"
