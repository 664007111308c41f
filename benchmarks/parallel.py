"""What a second thread or Dask worker gains.

    python -m benchmarks.parallel [machine] [threads] [runs] [generations] [long_generations]

Two hardware threads of one core share its vector units, and a virtual machine may present them as
two cores. `machine` shows how much two of this machine's can gain at all. The *longest path* adds
up the serial work and the slower half of each shared step, each timed alone: it is what two
separate cores would give if handing work over were free.
"""

import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial
from unittest.mock import patch

import numpy as np

from benchmarks.common import (
    call_under,
    ellipsoids,
    gpgc,
    load,
    plain_loop_rate,
    run_parts,
    timed,
    versions,
    warm_up,
)
from gpclust.execution.connection import cluster_client
from gpclust.execution.tasks import run_tasks
from gpclust.geometry.tables import build_tables
from gpclust.runtime.threads import Threads

SEEDS = range(4)


def machine() -> None:
    """Two threads that share nothing, against one."""
    X, _ = load("50d10c")
    print(f"independent, a plain vector loop: {_gain_of_two(_plain_loop):.2f}x")
    print(f"independent, whole fits: {_gain_of_two(partial(_fit, X)):.2f}x")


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


def generations(n_rows: int = 10_000) -> None:
    X = ellipsoids(n_rows)
    for name, source in versions():
        before = _gain_of_two(_plain_loop)
        one, two = (call_under(source, "benchmarks.parallel:farmed", X, n) for n in (1, 2))
        print(
            f"{name}, 2 workers on the generations of {n_rows:,} x 50: {one / two:.2f}x "
            f"({one:.1f} s on 1, {two:.1f} s on 2); a plain loop gained {before:.2f}x before "
            f"and {_gain_of_two(_plain_loop):.2f}x after"
        )


def long_generations() -> None:
    generations(25_000)


def farmed(X: np.ndarray, n_workers: int) -> float:
    """The seconds of one fit, with its tables at hand and its workers warm."""
    tables = build_tables(X, n_jobs=2)
    with cluster_client(n_workers) as client:
        gpgc(client=client, generations=2).fit(X[:100])
        client.run(warm_up)
        return timed(gpgc(client=client).fit, X, tables=tables)[1]


class _Halves:
    """Does the two halves of shared work in turn, and adds up the time that they would overlap."""

    overlap = 0.0

    def share(self, work: Callable[[int, int], object], total: int, step: int = 0) -> None:
        start = time.perf_counter()
        work(0, total // 2)
        middle = time.perf_counter()
        work(total // 2, total)
        self.overlap += min(middle - start, time.perf_counter() - middle)


def _gain_of_two(work: Callable[[int], object]) -> float:
    work(0)
    _, one = timed(lambda: [work(seed) for seed in SEEDS])
    with ThreadPoolExecutor(2) as pool:
        return one / timed(lambda: list(pool.map(work, SEEDS)))[1]


def _plain_loop(_: int) -> float:
    return plain_loop_rate(12)


def _fit(X: np.ndarray, seed: int, n_jobs: int = 1) -> float:
    return gpgc(seed, n_jobs=n_jobs).fit(X).fitness_


if __name__ == "__main__":
    warm_up()
    run_parts(__doc__, machine, threads, runs, generations, long_generations)
