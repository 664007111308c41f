"""The baselines' time and memory on one core.

    python -m benchmarks.baseline_speed [mock] [mcl] [largest]

mock: a whole run on 50d20c. mcl: our whole fit beside Debian's `mcl`, which is handed the graph in
its binary format. largest: every baseline on 10d100c and 1000d100c, each in a process of its own.
"""

import tempfile
from pathlib import Path

import numpy as np
from sklearn.metrics import adjusted_rand_score

from benchmarks.common import SEEDS, load, run_parts, sized, timed, with_peak_memory
from gpclust.baselines import MCL, MOCK
from gpclust.methods.registry import METHODS
from tests.baselines.debian_mcl import run_mcl, write_graph


def mock() -> None:
    X, _ = load("50d20c")
    MOCK(2, generations=1).fit(X[:50])
    seconds = [
        timed(MOCK(random_state=seed, **sized({}, {"generations": 2})).fit, X)[1] for seed in SEEDS
    ]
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
    print(f"{'dataset':<11}{'method':<10}{'seconds':>9}{'peak GB':>9}")
    for dataset in sized(["10d100c", "1000d100c"], ["10d100c"]):
        X, y = load(dataset)
        for name in sized(baselines, baselines[:1]):
            seconds, peak = with_peak_memory(fit_seconds, name, X, y)
            print(f"{dataset:<11}{name:<10}{seconds:>9.1f}{peak:>9.2f}", flush=True)


def fit_seconds(name: str, X: np.ndarray, y: np.ndarray) -> float:
    """The time of one fit, with the loading of its kernels."""
    method = METHODS[name].with_parameters({"max_clusters": 150} if name == "mock" else {})
    return timed(method.build(0, len(set(y))).fit, X, y if method.tuned_on_labels else None)[1]


if __name__ == "__main__":
    run_parts(__doc__, mock, mcl, largest)
