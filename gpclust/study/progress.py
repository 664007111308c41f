"""How big a study is and how far along, read from its store, wherever its jobs run."""

import threading
import time
from collections.abc import Callable, Collection, Iterator
from typing import NamedTuple

from gpclust.runtime.wording import counted, listed
from gpclust.study import costs
from gpclust.study.facts import current_facts, size_of
from gpclust.study.layout import Layout
from gpclust.study.plan import Study
from gpclust.study.store import Store, run_key

_POLL_SECONDS = 2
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
        wanted = set(experiments or study.experiments)
        self._wanted = {
            dataset: chosen
            for dataset, runs in study.runs.items()
            if (chosen := [run for run in runs if wanted.intersection(study.experiments_of[run])])
        }
        self._keys: dict[tuple[str, str], list[str]] = {}

    def tally(self) -> Tally:
        stored = Store(self._layout).keys()
        runs = [run for name in self._wanted for run in self._runs(name)]
        left = [seconds for key, seconds in runs if key not in stored]
        return Tally(len(runs) - len(left), len(left), sum(left))

    def summary(self) -> str:
        tally = self.tally()
        methods = {run.method for runs in self._wanted.values() for run in runs}
        places = list(map(self._layout.folder, self._experiments)) or [self._layout.results]
        folders = listed(f"{place}/" for place in places)
        lines = [
            f"Study {self._study.name}: {counted(tally.n_done + tally.n_left, 'run')} of "
            f"{counted(len(methods), 'method')} on {counted(len(self._wanted), 'dataset')}"
            f", with results in {folders}"
        ]
        if tally.n_left:
            cost = f"roughly {duration(tally.work_left)} on one core"
            if (n_cores := self._n_cores) > 1:
                cost += f" or {duration(tally.work_left / n_cores)} on {n_cores}"
            lines.append(f"{tally.n_done:,} stored, {tally.n_left:,} to do: {cost}, plus start-up")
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

    def _runs(self, dataset: str) -> Iterator[tuple[str, float]]:
        """Each run's key, which is unknown until the dataset is prepared, and its cost."""
        runs = self._wanted[dataset]
        variants = {run.method: self._study.variant_of(run) for run in runs}
        facts = current_facts(self._study.datasets[dataset], self._layout)
        if facts is None:
            size, keys = costs.guess_size(self._study.datasets[dataset]), [""] * len(runs)
        else:
            size, source = size_of(facts), (dataset, facts["source_digest"])
            if source not in self._keys:
                self._keys[source] = [run_key(variants[r.method], facts, r.seed) for r in runs]
            keys = self._keys[source]
        seconds = {name: costs.run_seconds(v.method, size) for name, v in variants.items()}
        return zip(keys, (seconds[run.method] for run in runs), strict=True)


def duration(seconds: float) -> str:
    if seconds < 100:
        return f"{max(seconds, 1):.0f} s"
    if seconds < 100 * 60:
        return f"{seconds / 60:.0f} min"
    return f"{seconds / 3600:,.1f} h"
