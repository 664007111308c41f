"""Does generated data resemble the files that the GPGC paper used, and how long does it take?

    GPCLUST_DATA=FOLDER python -m benchmarks.generators [--seeds 10] [NAME ...]

FOLDER/handl holds the authors' files. A shape without its file there is only timed, on one seed.
Exits with 1 if a shape is out of bounds.
"""

import argparse
import os
from pathlib import Path
from typing import NamedTuple

import numpy as np
from sklearn.cluster import KMeans
from sklearn.metrics import adjusted_rand_score
from tabulate import tabulate

from benchmarks.common import cpu_timed
from gpclust.datasets import read_table
from gpclust.datasets.catalog import PAPER_DATASETS
from gpclust.datasets.generation import generate
from gpclust.metrics.quality import cluster_quality
from gpclust.tables.scaling import scale_features
from tests.reference import HANDL_FILES

CONNECTEDNESS_TOLERANCE = 0.20  # relative
ARI_TOLERANCE = 0.12  # absolute


class Traits(NamedTuple):
    """How hard a dataset is: for a method that follows neighbours, and for one with centres."""

    connectedness: float
    kmeans_ari: float

    def resembles(self, original: "Traits") -> bool:
        return (
            abs(self.connectedness / original.connectedness - 1) <= CONNECTEDNESS_TOLERANCE
            and abs(self.kmeans_ari - original.kmeans_ari) <= ARI_TOLERANCE
        )


def traits(X: np.ndarray, y: np.ndarray, kmeans_seeds: range) -> Traits:
    X = scale_features(X)
    models = (KMeans(y.max() + 1, n_init=1, random_state=seed) for seed in kmeans_seeds)
    aris = [adjusted_rand_score(y, model.fit_predict(X)) for model in models]
    return Traits(cluster_quality(X, y).connectedness, float(np.mean(aris)))


def original_traits(path: Path, n_seeds: int) -> Traits:
    table = read_table(path)
    return traits(table.X, table.labels, range(n_seeds))


def generated_traits(name: str, n_seeds: int) -> Traits:
    """The mean over seeds, each of which draws the data and starts k-means."""
    shape = PAPER_DATASETS[name]
    each = [traits(*generate(*shape, seed), range(seed, seed + 1)) for seed in range(n_seeds)]
    return Traits(*np.mean(each, axis=0))


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("names", nargs="*", metavar="NAME", default=list(PAPER_DATASETS))
    parser.add_argument("--seeds", type=int, default=10)
    args = parser.parse_args()
    folder = Path(os.environ.get("GPCLUST_DATA", ""), "handl")
    if not folder.is_dir():
        parser.error("GPCLUST_DATA must name a folder with the authors' files in handl/")
    rows, all_close = [], True
    for name in args.names:
        _, seconds = cpu_timed(generate, *PAPER_DATASETS[name])
        row = {"Dataset": name, "CPU seconds": f"{seconds:.1f}"}
        if name in HANDL_FILES and (path := folder / HANDL_FILES[name]).exists():
            original, ours = original_traits(path, args.seeds), generated_traits(name, args.seeds)
            all_close &= ours.resembles(original)
            row |= _comparison(original, ours)
        rows.append(row)
    print(tabulate(rows, "keys", "github", disable_numparse=True))
    return 0 if all_close else 1


def _comparison(original: Traits, ours: Traits) -> dict[str, str]:
    change = ours.connectedness / original.connectedness - 1
    return {
        "Connectedness, original": f"{original.connectedness:.1f}",
        "Generated": f"{ours.connectedness:.1f} ({change:+.0%})",
        "k-means ARI, original": f"{original.kmeans_ari:.2f}",
        "Generated ARI": f"{ours.kmeans_ari:.2f} ({ours.kmeans_ari - original.kmeans_ari:+z.2f})",
        "In bounds": "yes" if ours.resembles(original) else "NO",
    }


if __name__ == "__main__":
    raise SystemExit(main())
