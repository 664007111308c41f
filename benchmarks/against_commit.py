"""This checkout's speed and results beside those of an earlier commit, in CPU time on one core.

    python -m benchmarks.against_commit COMMIT [--dataset 50d10c] [--rounds 3] [--only NAME ...]

Each round has a seed of its own, and the two sides take turns to go first. A quick method gets more
rounds. With `--dataset 50d20c` it takes a few minutes, once both sides have compiled.
The *serial* share is the time that no number of threads could shorten.
Exits with 1 if any method but AdaptiveGPGC gives another result.
"""

import argparse
import json
import os
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from statistics import median
from typing import NamedTuple

import numpy as np

from benchmarks.common import ROOT, SEARCH, TINY_SEARCH, load, sized, source_of
from gpclust.compilation.simd_layout import HAS_AVX512

LEAST_SECONDS, MOST_ROUNDS = sized(1.0, 0.0), 50
MAY_DIFFER = "AdaptiveGPGC"
# It uses only names that every release has.
FITTER = """
import inspect, json, pkgutil, sys, time, numpy, gpclust
assert gpclust.__file__.startswith(sys.argv[1]), gpclust.__file__
with numpy.load(sys.argv[2]) as data:
    X, y = data["X"], data["y"]
from gpclust.runtime.threads import Threads
share, shared_seconds = Threads.share, []
def clocked_share(threads, work, total, step=0):
    parts = []
    def clocked(start, stop):
        started = time.process_time()
        work(start, stop)
        parts.append(time.process_time() - started)
    share(threads, clocked, total, step)
    # Of one or two whole tasks, the longer is serial.
    shared_seconds.append(sum(parts) - (max(parts, default=0) if total <= 2 else 0))
Threads.share = clocked_share
for line in sys.stdin:
    shared_seconds.clear()
    path, settings, seed = json.loads(line)
    kind = pkgutil.resolve_name(f"gpclust.{path}")
    takes = inspect.signature(kind).parameters
    shared = {"random_state": seed, "n_jobs": 1}
    model = kind(**settings, **{name: shared[name] for name in shared if name in takes})
    started = time.process_time()
    model.fit(X, y if kind.__name__ == "OPTICS" else None)
    seconds = time.process_time() - started
    found = [model.labels_.tolist()]
    if not path.startswith("baselines."):
        history = model.history_[["best_fitness", "mean_fitness"]].to_numpy().tobytes().hex()
        found += [model.formulas_, model.fitness_, history]
    print(json.dumps([seconds, 1 - sum(shared_seconds) / seconds, found]), flush=True)
"""


class Case(NamedTuple):
    path: str  # within gpclust
    settings: dict[str, object]
    warm_up: dict[str, int] | None = None  # makes a fit trivial, to load the kernels


class Fit(NamedTuple):
    seconds: float
    serial_share: float
    found: list  # the labels, and of a GP method its formulas, fitness and history


def cases(n_clusters: int) -> dict[str, Case]:
    """Whole runs of the papers' main methods and of the baselines, and short ones of variants."""
    k, short = {"n_clusters": n_clusters}, {"generations": 10} | SEARCH
    evolved = {
        "GPGC": ("GPGC", SEARCH),
        "GPGC-ST, short": ("GPGC", short | {"n_trees": 1, "max_depth": 7}),
        "GPGC-RIC, short": ("GPGC", short | {"crossover": "random-index"}),
        "GPGC-SIC, short": ("GPGC", short | {"crossover": "same-index"}),
        "GPKMeans": ("GPKMeans", k | SEARCH),
        "GPKMeans, vector, short": ("GPKMeans", k | short | {"representation": "vector"}),
        "GPKMeans, intra, short": ("GPKMeans", k | short | {"objective": "intra"}),
    }
    return {name: Case(*case, TINY_SEARCH) for name, case in evolved.items()} | {
        "kmeans": Case("baselines.KMeans", k | {"init": "random"}),
        "kmeans++": Case("baselines.KMeans", k | {"init": "k-means++"}),
        "ng-2nn": Case("baselines.NaiveGraph", {"n_neighbors": 2}),
        "ng-3nn": Case("baselines.NaiveGraph", {"n_neighbors": 3}),
        "optics": Case("baselines.OPTICS", {}),
        "hdbscan": Case("baselines.HDBSCAN", {}),
        "mcl": Case("baselines.MCL", {}),
        "mock": Case("baselines.MOCK", sized({}, {"generations": 2}), {"generations": 1}),
        "proclus": Case("baselines.PROCLUS", k),
        "doc": Case("baselines.DOC", {}),
        MAY_DIFFER: Case("AdaptiveGPGC", {}),
    }


@contextmanager
def fitter(source: Path, data: Path) -> Iterator[subprocess.Popen]:
    """A process that fits with the package in `source`."""
    threads = dict.fromkeys(("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"), "1")
    with subprocess.Popen(
        [sys.executable, "-c", FITTER, source, data],
        cwd=source,
        env=os.environ | threads | {"PYTHONPATH": str(source)},
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    ) as process:
        yield process


def ask(process: subprocess.Popen, path: str, settings: dict[str, object], seed: int) -> None:
    print(json.dumps([path, settings, seed]), file=process.stdin, flush=True)


def answer(process: subprocess.Popen) -> Fit:
    line = process.stdout.readline()
    if not line:
        sys.exit("A fit failed; its traceback is above.")
    return Fit(*json.loads(line))


def side_by_side(case: Case, sides: list[subprocess.Popen], rounds: int) -> list[list[Fit]]:
    """Each side's fits. Only the untimed warm-up runs on both at once."""
    for side in sides:
        ask(side, case.path, case.settings | (case.warm_up or {}), 0)
    for side in sides:
        answer(side)
    fits: dict[subprocess.Popen, list[Fit]] = {side: [] for side in sides}
    for seed in range(max(rounds, MOST_ROUNDS)):
        if seed >= rounds and sum(fit.seconds for fit in fits[sides[0]]) >= LEAST_SECONDS:
            break
        for side in reversed(sides) if seed % 2 else sides:
            ask(side, case.path, case.settings, seed)
            fits[side].append(answer(side))
    return list(fits.values())


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("commit")
    parser.add_argument("--dataset", default="50d10c")
    parser.add_argument("--rounds", type=int, default=sized(3, 1))
    parser.add_argument("--only", nargs="+", choices=list(cases(0)), metavar="NAME")
    args = parser.parse_args()
    (X, y), differing = load(args.dataset), []
    print("With AVX-512" if HAS_AVX512 else "Without AVX-512")
    print(f"{'method':<25} rounds  then, s   now, s  times as fast (range)  serial: then, now")
    with source_of(args.commit) as earlier:
        data = earlier / "data.npz"
        np.savez(data, X=X, y=y)
        with fitter(earlier, data) as old, fitter(ROOT, data) as new:
            for name in args.only or cases(0):
                then, now = side_by_side(cases(len(set(y)))[name], [old, new], args.rounds)
                ratios = [a.seconds / b.seconds for a, b in zip(then, now, strict=True)]
                is_same = [fit.found for fit in then] == [fit.found for fit in now]
                if not is_same and name != MAY_DIFFER:
                    differing.append(name)
                times = "".join(f"{median(f.seconds for f in own):9.3f}" for own in (then, now))
                serial = [median(f.serial_share for f in own) for own in (then, now)]
                print(
                    f"{name:<25}{len(ratios):7}{times}    {median(ratios):.2f} ({min(ratios):.2f} "
                    f"to {max(ratios):.2f}){serial[0]:14.1%}{serial[1]:7.1%}  "
                    f"{'the same result' if is_same else 'ANOTHER result'}",
                    flush=True,
                )
    return 1 if differing else 0


if __name__ == "__main__":
    raise SystemExit(main())
