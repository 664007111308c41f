"""The small fits whose results, model files, pickles and checkpoints release 2 left in stored/."""

import pickle
from functools import partial
from pathlib import Path

import numpy as np
import pandas as pd

from gpclust import GPGC, AdaptiveGPGC, ClusterRules, GPKMeans, baselines
from tests.release1 import cases as release1
from tests.release1.cases import QUICK, SEARCH
from tests.release2.own_code import Largest, Noted, hump, tight_and_few
from tests.releases import Case, CommandFit, Release, features

STORED = Path(__file__).with_name("stored")
FAMILIES = ("valleys", "communities", "mixture", "tied mixture")
_MIXED, _GAPS = ("mixed.csv", "new-mixed.csv"), ("gaps.csv", "new-gaps.csv")
_RELEASE_1 = tuple(f"../../release1/stored/{name}.csv" for name in ("training", "new"))
_adaptive = partial(AdaptiveGPGC, population_size=24, generations=3, random_state=7)
_saved = partial(Case, is_saved=True)
_free = partial(Case, is_saved=True, is_fixed=False)


def _typed(path):
    """With a column of each type that a frame can have and a file cannot."""
    frame = features(path)
    return frame.assign(
        joined=pd.to_datetime(frame["joined"]),
        tier=pd.Categorical(frame["tier"]),
        region=frame["region"].astype("category"),
        score=frame["score"].astype(object).mask(frame.index % 40 == 3, "unknown"),
    )


def _narrow(path):
    """In float32, with a column that varies only by rounding."""
    frame = features(path).astype(np.float32)
    step = np.spacing(np.float32(0.1)) * (frame.index % 2).to_numpy(np.float32)
    return frame.assign(level=np.float32(0.1) + step)


def _array(path):
    return features(path).to_numpy()


def _of_family(family):
    return lambda model: model.select(model.front_.index[model.front_.family == family][0])


def _from_release_1(name):
    """Release 2 opened such a pickle, and then wrote it again."""
    return lambda _: pickle.loads((release1.STORED / f"pickles/{name}.pickle").read_bytes())


CASES = {
    **release1.RELEASE.cases,
    "gpgc-front": _saved(lambda: GPGC(selection="nsga2", n_trees=2, **SEARCH)),
    "gpkm-front": _saved(lambda: GPKMeans(3, selection="nsga2", n_trees=2, **SEARCH)),
    "gpgc-robust": _saved(
        lambda: GPGC(scale="robust", n_trees=2, **SEARCH),
        _MIXED,
        lambda path: features(path)[["age", "spend", "visits"]].fillna(40),
    ),
    "gpkm-array": _saved(lambda: GPKMeans(3, scale="standard", n_trees=2, **SEARCH), read=_array),
    "gpgc-narrow": _saved(lambda: GPGC(n_trees=2, **SEARCH), read=_narrow),
    "kmeans-narrow": Case(
        lambda: baselines.KMeans(3, scale="robust", random_state=7), read=_narrow
    ),
    "own-functions": _saved(
        lambda: GPGC(functions=["add", "sqrt", hump], objective=tight_and_few, **SEARCH),
        functions=[hump],
    ),
    "own-method": _saved(lambda: Largest(floor=-5.0, selection="nsga2", **SEARCH)),
    "own-subclass": _saved(lambda: Noted("first try")),
    **{
        f"adaptive-{family.replace(' ', '-')}": _free(_adaptive, then=_of_family(family))
        for family in FAMILIES
    },
    "adaptive-mixed": _free(_adaptive, _MIXED, _typed),
    "adaptive-path": _free(_adaptive, _MIXED, str),
    "adaptive-gaps": _free(lambda: _adaptive(n_clusters=4, scale="robust"), _GAPS),
    "adaptive-summary": _free(lambda: _adaptive(max_samples=80)),
    "adaptive-cosine": _free(lambda: _adaptive(metric="cosine"), read=_array),
    "adaptive-copies": _free(_adaptive, read=lambda path: (features(path) / 2).round()),
    "adaptive-of-release-1": _free(_adaptive, _RELEASE_1, then=_from_release_1("gpgc-adaptive")),
    "kmeans-of-release-1": Case(
        baselines.KMeans, _RELEASE_1, then=_from_release_1("kmeans"), is_fixed=False
    ),
    "rules": _free(lambda: ClusterRules(random_state=7), takes_classes=True, read=_array),
    "rules-mixed": _free(lambda: ClusterRules(random_state=7), _MIXED, _typed, takes_classes=True),
}

_COLUMNS = ["--id-column", "customer", "--ignore-column", "visits", "--label-column", "kind"]
_COMMA = ["--decimal", "comma", "--missing-value", "-999"]
_EUROPEAN = ("european.csv", "new-european.csv")
_KMEANS = ["--method", "kmeans++", "--n-clusters", "3", "--no-report"]
RELEASE = Release(
    STORED,
    CASES,
    checkpointed=[
        "gpgc-aic",
        "gpkm-vec-conn",
        "gpgc-front",
        "gpgc-adaptive",
        "own-functions",
        "own-method",
    ],
    command_fits={
        "mixed": CommandFit(QUICK, _MIXED, is_fixed=False),
        "columns": CommandFit(QUICK, _MIXED, _COLUMNS, is_fixed=False),
        "european": CommandFit(QUICK, _EUROPEAN, _COMMA, is_fixed=False),
        "european-gpgc": CommandFit(
            ["--method", "gpgc-aic", *QUICK], _EUROPEAN, [*_COMMA, "--missing", "impute"]
        ),
        "formulas-only": CommandFit(
            [
                "--method",
                "gpkm-mt-conn",
                "--n-clusters",
                "3",
                "--formulas-only",
                "--no-report",
                *QUICK,
            ],
            ("training.csv", "new.csv"),
        ),
        "kmeans++": CommandFit(_KMEANS, _GAPS, ["--missing", "impute"]),
        "hdbscan": CommandFit(["--method", "hdbscan", "--no-report"], _GAPS, ["--missing", "drop"]),
        "no-header": CommandFit(_KMEANS, ("bare.csv", "new-bare.csv")),
    },
    seeds=(0, 1, 2),
)
