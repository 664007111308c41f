"""The baselines' scores on the papers' files, beside the published ones.

GPCLUST_DATA=FOLDER python -m benchmarks.baseline_accuracy [--seeds 3]
"""

import argparse
import os
from collections.abc import Iterator
from itertools import product
from pathlib import Path

import numpy as np
import pandas as pd

from gpclust.baselines.mock_selection import attainment_scores
from gpclust.datasets.reading import read_table
from gpclust.geometry.tables import build_tables
from gpclust.metrics import score_labelling
from gpclust.metrics.noise import attach_noise, is_noise
from gpclust.study.registry import METHODS
from tests.reference import HANDL_FILES, load_handl, printed_ari, scale

PUBLISHED = Path(__file__).resolve().parents[1] / "data" / "published"
KMEANS_SEEDS = 30
KEYS = ["method", "dataset"]


def fits(name: str, X: np.ndarray, y: np.ndarray, seeds: int) -> Iterator[tuple[str, np.ndarray]]:
    """The labels of each run. One search by MOCK serves both of its selection rules."""
    method = METHODS[name].with_parameters({"anchored": True} if name == "mock" else {})
    for seed in range(1 if method.deterministic else KMEANS_SEEDS if "kmeans" in name else seeds):
        model = method.build(seed, len(set(y[~is_noise(y)])))
        model.fit(X, y if method.tuned_on_labels else None)
        if name == "mock":
            controls = [front.to_numpy() for front in model.control_fronts_]
            published_rule = attainment_scores(model.front_.to_numpy(), controls)
            yield "mock", model.front_labels_[np.nanargmax(published_rule)]
        yield "mock, anchored" if name == "mock" else name, model.labels_


def measure(
    names: list[str], datasets: Iterator[tuple[str, np.ndarray, np.ndarray]], seeds: int
) -> pd.DataFrame:
    """The mean scores of each method on each dataset."""
    rows = []
    for (dataset, X, y), name in product(datasets, names):
        known, tables = ~is_noise(y), build_tables(X)
        for method, labels in fits(name, X, y, seeds):
            scores = score_labelling(X, labels, y, tables)
            printed = printed_ari(y[known], attach_noise(X, labels)[known])
            found = (
                scores.n_clusters,
                scores.n_noise / len(X),
                scores.ari,
                printed,
                scores.f_measure,
            )
            rows.append((method, dataset, *found))
    columns = [*KEYS, "n_clusters", "noise", "ari", "ari_as_printed", "f_measure"]
    return pd.DataFrame(rows, columns=columns).groupby(KEYS, sort=False, as_index=False).mean()


def subspace_files() -> Iterator[tuple[str, np.ndarray, np.ndarray]]:
    for path in sorted(Path(os.environ["GPCLUST_DATA"], "opensubspace").glob("*.arff")):
        table = read_table(path)
        yield path.stem, scale(table.X), table.labels


def published_figures() -> pd.DataFrame:
    tables = pd.concat(pd.read_csv(PUBLISHED / name) for name in ("gpgc.csv", "gp-kmeans.csv"))
    return tables.set_index(KEYS)[["n_clusters", "ari_as_printed", "f_measure"]].add_prefix(
        "paper_"
    )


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
    handl_files = ((name, *load_handl(name)) for name in HANDL_FILES)
    results = measure(
        ["kmeans", "kmeans++", "optics", "hdbscan", "mcl", "mock"], handl_files, seeds
    )
    show(results.join(published_figures(), on=KEYS))
    show(measure(["proclus", "doc"], subspace_files(), seeds))
