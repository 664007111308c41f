"""AdaptiveGPGC on up to a million rows, on two cores, beside release 2 and other tools.

python -m benchmarks.large_tables [rows] [million] [beside_evoc] [wide] [predict] [rivals]

The rivals need `pip install fast_hdbscan evoc`.
"""

import json
import math
import os
import signal
import subprocess
import sys
import tempfile
from pathlib import Path
from typing import Any

import numpy as np
from sklearn.metrics import adjusted_rand_score

from benchmarks.common import RELEASE_2, ROOT, run_parts, sized, source_of
from benchmarks.large_data import clouds, embeddings

SEED, MOST_SECONDS = 1, 120
FEWER_ROWS = sized(1, 200)  # Each number of rows below is divided by this.
# Each runs in a new process, so that its peak memory is its own. A small fit first compiles it.
HEAD = """
import json, signal, sys, time, numpy
def report(**figures):
    peak = int(open("/proc/self/status").read().split("VmHWM:")[1].split()[0]) * 1024 / 1e9
    print(json.dumps(figures | {"peak": peak}))
def timed(function, *arguments):
    started = time.perf_counter()
    return function(*arguments), time.perf_counter() - started
"""
FIT = """
X = numpy.load("rows.npy")
fit(X[:3000])
signal.alarm({limit})
cpu = time.process_time()
labels, seconds = timed(fit, X)
cpu = time.process_time() - cpu
numpy.save("labels.npy", labels)
report(seconds=seconds, cpu=cpu)
"""
OURS = """
from gpclust import AdaptiveGPGC
def fit(X):
    model = AdaptiveGPGC(random_state=0, n_jobs=2, {settings}).fit(X)
    for name in ("verdict_", "stability_", "confidence_"):
        getattr(model, name, None)
    return model.labels_
"""
OURS_WITHOUT_TRUST = """
from gpclust import AdaptiveGPGC
fit = lambda X: AdaptiveGPGC(metric="cosine", random_state=0, n_jobs=2).fit(X).labels_
"""
RIVALS = {
    "fast_hdbscan": "from fast_hdbscan import HDBSCAN\n"
    "fit = lambda X: HDBSCAN(min_cluster_size=25, min_samples=10).fit_predict(X)",
    "EVoC": "from evoc import EVoC\nfit = lambda X: EVoC(random_state=0).fit_predict(X)",
    "k-means, given K": "from sklearn.cluster import KMeans\n"
    "fit = lambda X: KMeans({k}, n_init=10, random_state=0).fit_predict(X)",
}
PREDICT = """
import gpclust
X = numpy.load("rows.npy")
gpclust.AdaptiveGPGC(generations=1, random_state=0, n_jobs=2).fit(X).save("model.json")
model = gpclust.load("model.json").set_params(n_jobs=2)
first, *later = (timed(model.predict, row[None] + 0.01)[1] for row in X[:4])
report(first=first, later=sorted(later)[1])
"""


def run(program: str, folder: str, source: Path = ROOT) -> dict[str, Any] | None:
    """What the program reports, or None if its alarm stopped it."""
    paths = os.pathsep.join(filter(None, [str(source), os.environ.get("PYTHONPATH")]))
    command, variables = [sys.executable, "-c", HEAD + program], os.environ | {"PYTHONPATH": paths}
    done = subprocess.run(command, cwd=folder, env=variables, stdout=subprocess.PIPE, text=True)
    if done.returncode == -signal.SIGALRM:
        return None
    done.check_returncode()
    return json.loads(done.stdout.splitlines()[-1])


def smallest_class_found(classes: np.ndarray, labels: np.ndarray) -> float:
    """Its Jaccard index with the cluster that matches it best."""
    is_in = classes == np.bincount(classes).argmin()
    clusters = (labels == k for k in np.unique(labels[is_in & (labels >= 0)]))
    return max(((is_in & rows).sum() / (is_in | rows).sum() for rows in clusters), default=0.0)


def show_fit(name: str, fit: str, X: np.ndarray, classes: np.ndarray, source: Path = ROOT) -> float:
    """Returns the seconds."""
    with tempfile.TemporaryDirectory() as folder:
        np.save(Path(folder, "rows.npy"), X)
        figures = run(fit + FIT.format(limit=MOST_SECONDS), folder, source)
        outcome = f"stopped after {MOST_SECONDS} s"
        if figures:
            labels = np.load(Path(folder, "labels.npy"))
            outcome = (
                f"{figures['seconds']:.1f} s, {figures['cpu']:.1f} s of CPU, "
                f"{figures['peak']:.2f} GB at the peak, "
                f"{labels.max() + 1} clusters, ARI {adjusted_rand_score(classes, labels):.3f}, "
                f"Jaccard of the smallest class {smallest_class_found(classes, labels):.2f}"
            )
    print(f"{len(X):,} x {X.shape[1]}, {name}: {outcome}", flush=True)
    return figures["seconds"] if figures else math.inf


def beside_release_2(n_rows: int) -> None:
    table = clouds(n_rows // FEWER_ROWS, SEED)
    with source_of(RELEASE_2) as old:
        show_fit("release 2", OURS.format(settings=""), *table, old)
    show_fit("AdaptiveGPGC", OURS.format(settings=""), *table)


def rows() -> None:
    beside_release_2(100_000)


def million() -> None:
    beside_release_2(1_000_000)


def beside_evoc() -> None:
    vectors = embeddings(20_000 // FEWER_ROWS, SEED)
    show_fit("AdaptiveGPGC, the fit alone", OURS_WITHOUT_TRUST, *vectors)
    show_fit("AdaptiveGPGC", OURS.format(settings='metric="cosine"'), *vectors)
    show_fit("EVoC", RIVALS["EVoC"], *vectors)


def wide() -> None:
    vectors = embeddings(200_000 // FEWER_ROWS, SEED)
    show_fit("AdaptiveGPGC, the fit alone", OURS_WITHOUT_TRUST, *vectors)
    show_fit("AdaptiveGPGC", OURS.format(settings='metric="cosine"'), *vectors)


def predict() -> None:
    with source_of(RELEASE_2) as old, tempfile.TemporaryDirectory() as folder:
        np.save(Path(folder, "rows.npy"), clouds(100_000 // FEWER_ROWS, SEED)[0])
        for name, source in (("release 2", old), ("now", ROOT)):
            print(f"predict on one row, {name}: {run(PREDICT, folder, source)}", flush=True)


def rivals() -> None:
    vectors = embeddings(50_000 // FEWER_ROWS, SEED)
    show_fit("AdaptiveGPGC", OURS.format(settings='metric="cosine"'), *vectors)
    for name, fit in RIVALS.items():
        show_fit(name, fit.format(k=40), *vectors)
        table = clouds(100_000 // FEWER_ROWS, SEED)
        if show_fit(name, fit.format(k=11), *table) < MOST_SECONDS / 5:
            show_fit(name, fit.format(k=11), *clouds(1_000_000 // FEWER_ROWS, SEED))


if __name__ == "__main__":
    run_parts(__doc__, rows, million, beside_evoc, wide, predict, rivals)
