"""The small fits whose results, model files, pickles and checkpoints release 1 left in stored/."""

from pathlib import Path

import pandas as pd

from gpclust import GPGC, AdaptiveGPGC, GPKMeans, baselines
from tests.releases import Case, CommandFit, Release

STORED = Path(__file__).with_name("stored")
SEARCH = {"population_size": 48, "generations": 6, "n_elites": 2, "random_state": 7}
QUICK = ["--generations", "4", "--population-size", "24"]

ESTIMATORS = {
    "gpgc-aic": lambda: GPGC(**SEARCH),
    "gpgc-st": lambda: GPGC(n_trees=1, **SEARCH),
    "gpgc-ric": lambda: GPGC(crossover="random-index", **SEARCH),
    "gpgc-sic": lambda: GPGC(crossover="same-index", **SEARCH),
    "gpgc-unscaled": lambda: GPGC(scale=False, **SEARCH),
    "gpkm-mt-conn": lambda: GPKMeans(4, **SEARCH),
    "gpkm-mt-intra": lambda: GPKMeans(4, objective="intra", **SEARCH),
    "gpkm-vec-conn": lambda: GPKMeans(4, "vector", **SEARCH),
    "gpkm-vec-intra": lambda: GPKMeans(4, "vector", "intra", **SEARCH),
    "gpkm-auto": lambda: GPKMeans("auto", max_clusters=8, parsimony=1e-3, **SEARCH),
    "gpgc-adaptive": lambda: AdaptiveGPGC(**SEARCH),
    "kmeans": lambda: baselines.KMeans(6, init="random", random_state=7),
    "kmeans++": lambda: baselines.KMeans(6, init="k-means++", random_state=7),
    "kmeans-unscaled": lambda: baselines.KMeans(4, scale=False, random_state=7),
    "ng-2nn": lambda: baselines.NaiveGraph(n_neighbors=2),
    "ng-3nn": lambda: baselines.NaiveGraph(n_neighbors=3),
    "optics": baselines.OPTICS,
    "hdbscan": baselines.HDBSCAN,
    "mcl": baselines.MCL,
    "mock": lambda: baselines.MOCK(max_clusters=10, generations=20, random_state=7),
    "proclus": lambda: baselines.PROCLUS(4, random_state=7),
    "doc": lambda: baselines.DOC(random_state=7),
}
SAVED = ["gpgc-aic", "gpgc-unscaled", "gpkm-mt-conn", "gpkm-vec-intra", "gpgc-adaptive"]
_FLAGS = {
    "gpgc-adaptive": QUICK,
    "gpgc-aic": QUICK,
    "gpkm-mt-conn": [*QUICK, "--n-clusters", "4"],
    "kmeans++": ["--n-clusters", "4"],
    "hdbscan": [],
}

RELEASE = Release(
    STORED,
    cases={
        name: Case(
            make,
            takes_classes=name == "optics",
            is_saved=name in SAVED,
            is_fixed=name != "gpgc-adaptive",
        )
        for name, make in ESTIMATORS.items()
    },
    checkpointed=["gpgc-aic", "gpkm-vec-conn", "gpgc-adaptive"],
    command_fits={
        method: CommandFit(
            ["--method", method, "--no-report", *flags],
            ("gaps.csv", "new-gaps.csv"),
            reading=["--missing", "impute"],
            is_fixed=method != "gpgc-adaptive",
        )
        for method, flags in _FLAGS.items()
    },
)


def rows(name="training"):
    """The features and the classes."""
    frame = pd.read_csv(STORED / f"{name}.csv")
    return frame.drop(columns="kind"), pd.factorize(frame["kind"])[0]
