"""GPKMeans's F-measure beside plain k-means, with the paper's settings unless a row says otherwise.

    python -m benchmarks.gpkmeans_quality {parsimony,auto} DATASET... [--seeds 3]
        [--only ROW]

Datasets are the authors' files where GPCLUST_DATA has them, and otherwise generated.
"""

import argparse
from typing import Any

import numpy as np
import pandas as pd

from benchmarks.common import SEARCH, cpu_timed, load
from gpclust import GPKMeans
from gpclust.baselines.kmeans import KMeans
from gpclust.metrics import pairwise_f_measure

KMEANS_SEEDS = 30
COMPARISONS: dict[str, dict[str, dict[str, Any]]] = {
    "parsimony": {f"parsimony={share}": {"parsimony": share} for share in (0, 1e-4, 1e-3)},
    "auto": {"auto": {"n_clusters": "auto"}},
}


def measure(X: np.ndarray, y: np.ndarray, seed: int, **parameters: Any) -> dict[str, float]:
    model = GPKMeans(**{"n_clusters": len(set(y)), "random_state": seed} | SEARCH | parameters)
    _, seconds = cpu_timed(model.fit, X)
    return {
        "f_measure": pairwise_f_measure(y, model.labels_),
        "objective": model.objective_value_,
        "n_clusters": model.n_clusters_,
        "features": len(model.formulas_),
        "columns_read": len(model.features_used_),
        "nodes": model.history_.n_nodes.iloc[-1],
        "cpu_seconds": seconds,
    }


def report(dataset: str, settings: dict[str, dict[str, Any]], seeds: int) -> None:
    X, y = load(dataset)
    plain = (KMeans(len(set(y)), init="random", random_state=seed) for seed in range(KMEANS_SEEDS))
    baseline = np.mean([pairwise_f_measure(y, model.fit_predict(X)) for model in plain])
    print(f"{dataset}: plain k-means {baseline:.3f} over {KMEANS_SEEDS} seeds")
    for name, parameters in settings.items():
        GPKMeans(population_size=32, generations=1, **parameters).fit(X[:100])  # Load the kernels.
        runs = pd.DataFrame(measure(X, y, seed, **parameters) for seed in range(seeds))
        means = ", ".join(f"{column} {mean:.4g}" for column, mean in runs.mean().items())
        each = runs[["f_measure", "n_clusters"]].round(3).to_dict("list")
        print(f"  {name}: {means}; by seed {each}", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("comparison", choices=COMPARISONS)
    parser.add_argument("datasets", nargs="+")
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--only", default="", help="just the rows with this in their name")
    arguments = parser.parse_args()
    rows = COMPARISONS[arguments.comparison]
    rows = {name: parameters for name, parameters in rows.items() if arguments.only in name}
    for dataset in arguments.datasets:
        report(dataset, rows, arguments.seeds)
