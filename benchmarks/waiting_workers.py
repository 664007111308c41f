"""Real Dask workers whose evaluations only wait, so that two cores can stand in for a cluster.

`benchmarks.scaling` runs this under each version of the package, so it uses only what both have.
"""

import gzip
import json
import math
import pickle
import tempfile
import time
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from multiprocessing import forkserver
from pathlib import Path
from statistics import fmean
from typing import Any, NamedTuple
from unittest.mock import patch

import dask.config
import numpy as np
from distributed import Client

from gpclust.execution.connection import cluster_client
from gpclust.execution.farm import farm_scorer
from gpclust.execution.monitor import ClusterMonitor
from gpclust.execution.tasks import run_tasks
from gpclust.gp.population import Population
from gpclust.runtime.files import atomic_path

# Linking and measuring an individual takes about as long as this many nodes.
NODES_AN_INDIVIDUAL = 3


class Waiting:
    """A problem that takes as long over a batch as its nodes would, shared ones counted once."""

    def __init__(self, seconds_a_node: float) -> None:
        self.seconds_a_node, self.digest = seconds_a_node, f"waiting {seconds_a_node}"

    def score(self, programs: Population, threads: object) -> np.ndarray:
        time.sleep(self.seconds_a_node * work_in(programs))
        return np.zeros((len(programs), 5))


class RecordedFit:
    """A real GPGC fit, which can be bred again with its scores looked up."""

    def __init__(self, X: np.ndarray, search: dict) -> None:
        from gpclust import GPGC  # Each worker imports this module.
        from gpclust.geometry.tables import build_tables
        from gpclust.runtime.threads import Threads

        tables = build_tables(X)
        self.fit = lambda **where: GPGC(random_state=0, **search, **where).fit(X, tables=tables)
        self.batches: list[Population] = []
        self.scores: list[np.ndarray] = []

        @contextmanager
        def recording(problem: Any, *_: object) -> Iterator[Callable]:
            def score(programs: Population) -> np.ndarray:
                self.batches.append(programs)
                self.scores.append(problem.score(programs, Threads(1)))
                return self.scores[-1]

            yield score

        with patch("gpclust.methods.evolution.open_scorer", recording):
            model = self.fit()
        self.record = {"labels": model.labels_.tolist(), "history": model.history_.to_dict("list")}

    def again(self, n_fits: int, client: Client | None = None, seconds: float = 0) -> None:
        """Several at once. Their scoring would take one worker `seconds` each."""
        waiting = Waiting(seconds / sum(map(work_in, self.batches)))

        @contextmanager
        def replaying(*_: object) -> Iterator[Callable]:
            scores = iter(self.scores)
            if client is None:
                yield lambda _: next(scores)
                return
            with farm_scorer(waiting, client) as farm:
                yield lambda programs: farm(programs) + next(scores)

        with (
            patch("gpclust.methods.evolution.open_scorer", replaying),
            ThreadPoolExecutor(n_fits) as loops,
        ):
            list(loops.map(lambda _: self.fit(), range(n_fits)))


def work_in(programs: Population) -> int:
    return len(programs.nodes) + NODES_AN_INDIVIDUAL * len(programs)


def wait_and_return(record: dict, seconds: float) -> dict:
    time.sleep(seconds)
    return record


def whole_runs(client: Client, record: dict, n_runs: int, seconds: float) -> None:
    """Each result is stored in two files, as in a study."""
    with tempfile.TemporaryDirectory() as folder:
        for _, result in run_tasks(client, wait_and_return, record, [seconds] * n_runs):
            for name, content in (("run", result), ("scores", {})):
                with atomic_path(Path(folder, name)) as draft:
                    draft.write_bytes(gzip.compress(json.dumps(content).encode(), 3))


class Spent(NamedTuple):
    """Seconds on the clock, and of CPU time in the scheduler and in the rest of this process."""

    clock: float
    scheduler: float
    client: float


def spent(client: Client, call: Callable, *arguments: object, repeats: int = 1) -> Spent:
    def clocks() -> np.ndarray:
        scheduler = client.run_on_scheduler(time.thread_time)
        return np.array([time.perf_counter(), scheduler, time.process_time() - scheduler])

    before = clocks()
    for _ in range(repeats):
        call(*arguments)
    return Spent(*(clocks() - before) / repeats)


def costs_of(fit: RecordedFit, client: Client, n_workers: int) -> dict[str, float]:
    """Each on its own, under its name in `gpclust.execution.scaling`."""
    batches, n_runs = fit.batches, 10 * n_workers
    breeding = spent(client, fit.again, 1).client
    dealing = spent(client, lambda: [batch.split(1) for batch in batches]).client
    slowest = sum(max(work_in(part) for _, part in batch.split(16)) for batch in batches)
    few, large = batches[-1].take([0] * n_workers), batches[0]
    with (
        patch("gpclust.execution.scaling.FEWEST_PARTS", n_workers),
        farm_scorer(Waiting(0), client) as farm,
    ):
        spent(client, farm, few, repeats=20)
        one = spent(client, farm, few.take([0]), repeats=50)
        many = spent(client, farm, few, repeats=20)
        with patch.object(Population, "split", lambda whole, _: [(np.arange(len(whole)), whole)]):
            heavy = spent(client, farm, large, repeats=20)
    runs = spent(client, whole_runs, client, fit.record, n_runs, 0)
    return {
        "SERIAL_SECONDS": (breeding + dealing) / len(batches),
        "PROGRAM_BYTES": fmean(len(pickle.dumps(batch)) for batch in batches),
        "PART_SECONDS": many.client / n_workers,
        "BYTE_SECONDS": (heavy.clock - one.clock) / len(pickle.dumps(large)),
        "LATENCY_SECONDS": one.clock,
        "REPEATS": 1 + math.log(slowest / sum(map(work_in, batches)), 16),
        "SCHEDULER_SECONDS": runs.scheduler / n_runs,
        "STORING_SECONDS": (runs.clock - runs.scheduler) / n_runs,
    }


def measure(
    X: np.ndarray,
    search: dict,
    worker_counts: Sequence[int],
    fits: Sequence[tuple[int, float]],
    runs: Sequence[tuple[int, float]],
    with_costs: bool,
) -> dict:
    """The seconds of each case, on one cluster that shrinks."""
    # Either version's workers then start quickly.
    forkserver.set_forkserver_preload([__name__])
    forkserver.ensure_running()
    dask.config.set({"distributed.worker.multiprocessing-method": "forkserver"})
    fit, most = RecordedFit(X, search), max(worker_counts)
    found: dict[object, Any] = {}
    with (
        cluster_client(most) as owner,
        # With an event loop of its own, its time can be told from the scheduler's.
        Client(owner.scheduler.address, security=owner.security, direct_to_workers=True) as client,
    ):
        found["look"] = spent(client, ClusterMonitor(client).workers).scheduler / most
        whole_runs(client, fit.record, 2 * most, 0.1)
        fit.again(1, client)
        if with_costs:
            found["costs"] = costs_of(fit, client, most)
        for count in sorted(worker_counts, reverse=True):
            owner.cluster.scale(count)
            while len(client.nthreads()) > count:
                time.sleep(0.1)
            for each, seconds in runs:
                whole = (client, fit.record, each * count, seconds)
                found["runs", each, seconds, count] = spent(client, whole_runs, *whole).clock
            for n_fits, seconds in (case for case in fits if case[0] < count):
                farmed = (n_fits, client, seconds)
                found[n_fits, seconds, count] = spent(client, fit.again, *farmed).clock
    return found
