"""GPGC's time and peak memory on large data, each fit in a process of its own.

python -m benchmarks.scale [tenfold] [wide] [largest]
"""

import numpy as np

from benchmarks.common import (
    ellipsoids,
    gpgc,
    load,
    run_parts,
    sized,
    timed,
    warm_up,
    with_peak_memory,
)
from gpclust.geometry.tables import build_tables


def tenfold() -> None:
    small, large = (_report(f"{n:,} x 50", ellipsoids(n), n_jobs=1) for n in (2_700, 27_000))
    print(f"ten times the rows: {large / small:.1f} times the time")


def wide() -> None:
    _report("1000d100c", load("1000d100c")[0], n_jobs=1)


def largest() -> None:
    _report("100,000 x 50", ellipsoids(100_000), n_jobs=2)
    # With no clusters, no tile can be passed over: the worst case for the tables.
    _, seconds = timed(
        build_tables, np.random.default_rng(0).random((sized(100_000, 300), 50)), n_jobs=2
    )
    print(f"100,000 x 50 uniform: tables {seconds:.1f} s on 2 threads")


def _report(name: str, X: np.ndarray, n_jobs: int) -> float:
    (tables, search), peak = with_peak_memory(_fit, X, n_jobs)
    print(
        f"{name}: tables {tables:.1f} s + search {search:.1f} s on {n_jobs} thread(s), "
        f"{peak:.2f} GB",
        flush=True,
    )
    return tables + search


def _fit(X: np.ndarray, n_jobs: int) -> tuple[float, float]:
    warm_up()
    tables, seconds = timed(build_tables, X, n_jobs=n_jobs)
    return seconds, timed(gpgc(n_jobs=n_jobs).fit, X, tables=tables)[1]


if __name__ == "__main__":
    warm_up()
    run_parts(__doc__, tenfold, wide, largest)
