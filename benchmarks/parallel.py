"""What a second thread or Dask worker gains.

    python -m benchmarks.parallel [machine] [threads] [runs] [generations]

Two hardware threads of one core share its vector units, and a virtual machine may present them as
two cores. `machine` shows how much two of this machine's can gain at all. The *longest path* adds
up the serial work and the slower half of each shared step, each timed alone: it is what two
separate cores would give if handing work over were free.
"""

import pickle
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from functools import partial
from typing import Any
from unittest.mock import patch

import numpy as np

from benchmarks.common import ellipsoids, gpgc, load, plain_loop_rate, run_parts, timed, warm_up
from gpclust.execution.connection import cluster_client
from gpclust.execution.tasks import run_tasks
from gpclust.geometry.tables import build_tables
from gpclust.gp.population import Population
from gpclust.runtime.threads import Threads

SEEDS = range(4)


def machine() -> None:
    """Two threads that share nothing, against one."""
    X, _ = load("50d10c")
    works = {"a plain vector loop": lambda _: plain_loop_rate(12), "whole fits": partial(_fit, X)}
    for name, work in works.items():
        work(0)
        _, one = timed(lambda work=work: [work(seed) for seed in SEEDS])
        with ThreadPoolExecutor(2) as pool:
            _, two = timed(lambda work=work, pool=pool: list(pool.map(work, SEEDS)))
        print(f"independent, {name}: {one / two:.2f}x")


def threads() -> None:
    X, _ = load("50d10c")
    one = two = path = 0.0
    for seed in SEEDS:
        one += timed(_fit, X, seed)[1]
        two += timed(_fit, X, seed, n_jobs=2)[1]
        halves = _Halves()
        with patch.object(Threads, "share", halves.share):
            path += timed(_fit, X, seed)[1] - halves.overlap
    print(f"2 threads on 50d10c: {one / two:.2f}x; longest path {one / path:.2f}x")


def runs() -> None:
    X, _ = load("50d10c")
    seconds = []
    for n_workers in (1, 2):
        with cluster_client(n_workers) as client:
            client.run(warm_up)
            seconds.append(timed(lambda c=client: dict(run_tasks(c, _fit, X, range(8))))[1])
    print(
        f"2 workers on 8 runs of 50d10c: {seconds[0] / seconds[1]:.2f}x ({seconds[0]:.1f} s on 1)"
    )


def generations() -> None:
    X = ellipsoids(25_000)
    tables = build_tables(X, n_jobs=2)
    seconds = []
    for n_workers in (1, 2):
        with cluster_client(n_workers) as client:
            client.run(warm_up)
            seconds.append(timed(gpgc(client=client).fit, X, tables=tables)[1])
    halves = _Halves()
    with patch("gpclust.methods.evolution.open_scorer", halves.scorer):
        path = timed(gpgc().fit, X, tables=tables)[1] - halves.overlap
    print(
        f"2 workers on the generations of 25,000 x 50: {seconds[0] / seconds[1]:.2f}x "
        f"({seconds[0]:.1f} s on 1); longest path {seconds[0] / path:.2f}x; "
        f"{halves.n_bytes / 100e3:.0f} kB a generation"
    )


class _Halves:
    """Does the two halves of shared work in turn, and adds up the time that they would overlap."""

    def __init__(self) -> None:
        self.overlap, self.n_bytes = 0.0, 0

    def share(self, work: Callable[[int, int], object], total: int, step: int = 0) -> None:
        self._in_turn([partial(work, 0, total // 2), partial(work, total // 2, total)])

    @contextmanager
    def scorer(self, problem: Any, *_: Any) -> Iterator[Callable[[Population], np.ndarray]]:
        def score(programs: Population) -> np.ndarray:
            positions, parts = zip(*programs.split(2), strict=True)
            blocks = self._in_turn([partial(problem.score, part, Threads(1)) for part in parts])
            self.n_bytes += len(pickle.dumps((parts, blocks)))
            return np.concatenate(blocks)[np.argsort(np.concatenate(positions))]

        yield score

    def _in_turn(self, calls: list[Callable[[], Any]]) -> list[Any]:
        results, times = [], [time.perf_counter()]
        for call in calls:
            results.append(call())
            times.append(time.perf_counter())
        self.overlap += times[-1] - times[0] - np.diff(times).max()
        return results


def _fit(X: np.ndarray, seed: int, n_jobs: int = 1) -> float:
    return gpgc(seed, n_jobs=n_jobs).fit(X).fitness_


if __name__ == "__main__":
    warm_up()
    run_parts(__doc__, machine, threads, runs, generations)
