"""The baselines' scores on the papers' files, beside the published ones.

GPCLUST_DATA=FOLDER python -m benchmarks.baseline_accuracy [--seeds 3]
"""

import argparse
import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from gpclust.datasets.reading import read_table
from gpclust.metrics import score_labelling
from gpclust.metrics.noise import attach_noise, is_noise
from gpclust.study.method import Method
from gpclust.study.registry import METHODS
from tests.reference import HANDL_FILES, load_handl, printed_ari, scale

PUBLISHED = Path(__file__).resolve().parents[1] / "data" / "published"
KMEANS_SEEDS = 30


def mean_scores(method: Method, X: np.ndarray, y: np.ndarray, seeds: int) -> dict[str, float]:
    rows, known = [], ~is_noise(y)
    for seed in range(1 if method.deterministic else seeds):
        model = method.build(seed, len(set(y[known])))
        labels = model.fit_predict(X, y if method.tuned_on_labels else None)
        printed = printed_ari(y[known], attach_noise(X, labels)[known])
        scores = score_labelling(X, labels, y)
        rows.append(
            (scores.n_clusters, scores.n_noise / len(X), scores.ari, printed, scores.f_measure)
        )
    columns = ("n_clusters", "noise", "ari", "ari_as_printed", "f_measure")
    return dict(zip(columns, np.mean(rows, axis=0), strict=True))


def handl_rows(seeds: int) -> Iterator[dict[str, Any]]:
    methods = {name: METHODS[name] for name in ("kmeans", "kmeans++", "optics", "hdbscan", "mcl")}
    methods["mock"] = METHODS["mock"].with_parameters({"anchored": False})
    methods["mock, anchored"] = METHODS["mock"].with_parameters({"anchored": True})
    for dataset in HANDL_FILES:
        X, y = load_handl(dataset)
        for name, method in methods.items():
            runs = KMEANS_SEEDS if name.startswith("kmeans") else seeds
            yield {"method": name, "dataset": dataset, **mean_scores(method, X, y, runs)}


def subspace_rows(seeds: int) -> Iterator[dict[str, Any]]:
    for path in sorted(Path(os.environ["GPCLUST_DATA"], "opensubspace").glob("*.arff")):
        table = read_table(path)
        for name in ("proclus", "doc"):
            scores = mean_scores(METHODS[name], scale(table.X), table.labels, seeds)
            yield {"method": name, "dataset": path.stem, **scores}


def show(results: pd.DataFrame) -> None:
    for name, rows in results.groupby("method", sort=False):
        table = rows.drop(columns="method").set_index("dataset").dropna(axis=1, how="all")
        table.loc["mean"] = table.mean()
        print(f"\n{name}\n{table.round(3).to_string()}", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--seeds", type=int, default=3, help="for MOCK, PROCLUS and DOC")
    seeds = parser.parse_args().seeds
    if not os.environ.get("GPCLUST_DATA"):
        parser.error("set GPCLUST_DATA to the folder that holds handl/ and opensubspace/")
    published = pd.concat(pd.read_csv(PUBLISHED / name) for name in ("gpgc.csv", "gp-kmeans.csv"))
    published = published.set_index(["method", "dataset"])[
        ["n_clusters", "ari_as_printed", "f_measure"]
    ]
    show(
        pd.DataFrame(handl_rows(seeds)).join(
            published.add_prefix("paper_"), on=["method", "dataset"]
        )
    )
    show(pd.DataFrame(subspace_rows(seeds)))
