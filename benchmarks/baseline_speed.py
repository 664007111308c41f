"""The baselines' time and memory on one core.

    python -m benchmarks.baseline_speed [mock] [mcl] [largest]

mock: a whole run on 50d20c. mcl: our whole fit beside Debian's `mcl`, which is handed the graph in
its binary format. largest: every baseline on 10d100c and 1000d100c, each in a process of its own.
Datasets are the authors' files where GPCLUST_DATA has them, and otherwise generated.
"""

import argparse
import multiprocessing
import os
import resource
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.metrics import adjusted_rand_score
from threadpoolctl import threadpool_limits

from gpclust.baselines import MCL, MOCK
from gpclust.datasets.catalog import PAPER_DATASETS
from gpclust.datasets.generation import generate
from gpclust.study.registry import METHODS
from tests.baselines.debian_mcl import run_mcl, write_graph
from tests.reference import HANDL_FILES, load_handl, scale


def load(name: str) -> tuple[np.ndarray, np.ndarray]:
    if os.environ.get("GPCLUST_DATA") and name in HANDL_FILES:
        return load_handl(name)
    X, y = generate(*PAPER_DATASETS[name])
    return scale(X), y


def timed(function: Callable[..., Any], *arguments: Any) -> tuple[Any, float]:
    start = time.perf_counter()
    with threadpool_limits(1):
        return function(*arguments), time.perf_counter() - start


def mock() -> None:
    X, _ = load("50d20c")
    MOCK(2, generations=1).fit(X[:50])
    seconds = [timed(MOCK(random_state=seed).fit, X)[1] for seed in range(3)]
    print(f"MOCK on 50d20c, with control fronts: {np.median(seconds):.1f} s (median of 3)")


def mcl() -> None:
    MCL().fit(np.eye(3))
    print(f"{'dataset':<16}{'ours, s':>9}{'mcl, s':>9}{'ratio':>7}{'ARI between':>13}")
    for name in ("10d10cGaussian", "50d20c", "100d10c", "10d100c"):
        X, _ = load(name)
        with tempfile.TemporaryDirectory() as folder:
            expected, theirs = timed(run_mcl, write_graph(X, Path(folder)))
        labels, ours = timed(MCL().fit_predict, X)
        agreement = adjusted_rand_score(expected, labels)
        print(f"{name:<16}{ours:>9.2f}{theirs:>9.2f}{ours / theirs:>7.2f}{agreement:>13.4f}")


def largest() -> None:
    baselines = [name for name, method in METHODS.items() if not method.evolves]
    print(f"{'dataset':<11}{'method':<10}{'seconds':>9}{'CPU, s':>9}{'peak GB':>9}")
    # A spawned process would report this one's peak memory if that were higher.
    with multiprocessing.get_context("forkserver").Pool(1, maxtasksperchild=1) as pool:
        for dataset in ("10d100c", "1000d100c"):
            X, y = pool.apply(load, [dataset])
            for name in baselines:
                seconds, cpu, peak = pool.apply(measure, [name, X, y])
                print(
                    f"{dataset:<11}{name:<10}{seconds:>9.1f}{cpu:>9.1f}{peak / 1e9:>9.2f}",
                    flush=True,
                )


def measure(name: str, X: np.ndarray, y: np.ndarray) -> tuple[float, float, int]:
    """The wall and CPU seconds of one fit, loading its kernels included, and the peak bytes."""
    method = METHODS[name].with_parameters({"max_clusters": 150} if name == "mock" else {})
    model = method.build(0, len(set(y)))
    cpu_before = time.process_time()
    seconds = timed(model.fit, X, y if method.tuned_on_labels else None)[1]
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return (
        seconds,
        time.process_time() - cpu_before,
        peak * (1 if sys.platform == "darwin" else 1024),
    )


if __name__ == "__main__":
    parts = {part.__name__: part for part in (mock, mcl, largest)}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", choices=[*parts, "all"], default="all")
    chosen = parser.parse_args().parts
    for name, part in parts.items():
        if name in chosen or "all" in chosen:
            part()
