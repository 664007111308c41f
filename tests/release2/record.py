"""How stored/ was written, by commit abcec32. No other commit may write it again.

Copy this folder, tests/release1, tests/releases.py and tests/manual.py into a checkout of that
commit, and run `python -m tests.release2.record`.
"""

import json
import pickle
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd

import gpclust
from gpclust import GPGC, AdaptiveGPGC, ClusterRules, GPKMeans, baselines, load_run
from tests.manual import examples_in
from tests.release1.record import STUDY
from tests.release2.cases import RELEASE, STORED

N_TRAINING, N_NEW = 150, 30
_KINDS = np.array(["tern", "gull", "skua"])


def write(frame, name, new_name=None, **options):
    frame[:N_TRAINING].to_csv(STORED / name, index=False, **options)
    frame[N_TRAINING:].to_csv(STORED / (new_name or f"new-{name}"), index=False, **options)


def write_numbers():
    """Clusters that overlap, so that each family of clusterer has a partition on the front."""
    rng = np.random.default_rng(1)
    kinds, centres = rng.integers(3, size=N_TRAINING), rng.normal(0, 1.6, (3, 5))
    values = rng.normal(centres[kinds])
    kinds = np.append(kinds, rng.integers(3, size=N_NEW))
    values = np.vstack([values, rng.normal(centres[kinds[N_TRAINING:]])])
    frame = pd.DataFrame(values.round(2), columns=["a", "mass (g)", "größe", "d", "e"])
    gaps = frame.mask(rng.random(frame.shape) < 0.04)
    write(frame.assign(kind=_KINDS[kinds]), "training.csv", "new.csv")
    write(gaps.assign(kind=_KINDS[kinds]), "gaps.csv")
    write(frame, "bare.csv", header=False)
    write(gaps.fillna(-999), "european.csv", sep=";", decimal=",", float_format="%g")


def write_mixed():
    rng = np.random.default_rng(2)
    kinds = rng.integers(3, size=(n := N_TRAINING + N_NEW))

    def mostly(values):
        return np.array(values)[np.where(rng.random(n) < 0.85, kinds, rng.integers(3, size=n))]

    frame = pd.DataFrame(
        {
            "customer": [f"C{1000 + 7 * row}" for row in range(n)],
            "joined": pd.Timestamp("2021-01-01") + pd.to_timedelta(rng.integers(900, size=n), "D"),
            "age": rng.normal(np.array([25, 45, 65])[kinds], 4).round(),
            "spend": rng.lognormal(np.array([3, 6, 4.5])[kinds], 0.5).round(2),
            "visits": rng.poisson(np.array([2, 12, 6])[kinds]),
            "score": rng.normal(np.array([7, 3, 5])[kinds], 0.8).round(1),
            "region": mostly(["north", "süd", "east"]),
            "member": mostly([True, False, False]),
            "tier": mostly([1, 2, 3]),
            "remark": [f"call back about order {number}" for number in rng.permutation(n)],
            "kind": _KINDS[kinds],
        }
    )
    frame.loc[rng.random(n) < 0.05, "age"] = np.nan
    frame.loc[rng.random(n) < 0.05, "region"] = None
    frame.loc[[11, N_TRAINING + 2], "spend"] = 250_000.0
    frame.loc[N_TRAINING + 5, "region"] = "west"
    write(frame, "mixed.csv")


def write_unfitted():
    models = [
        GPGC(n_trees=3, checkpoint="search.json", n_jobs=2),
        GPKMeans(5, "vector", random_state=np.random.RandomState(3)),
        AdaptiveGPGC(metric="cosine"),
        ClusterRules(max_leaves=4),
        baselines.MOCK(max_clusters=9),
    ]
    (STORED / "unfitted.pickle").write_bytes(pickle.dumps(models))


def write_pipeline():
    """A run of another library's method comes back with gpclust's encoder before it."""
    with tempfile.TemporaryDirectory() as scratch:
        model = load_run(RELEASE.unpack_study(Path(scratch)), "mixed", "birch", 0)
    (STORED / "pipeline.pickle").write_bytes(pickle.dumps(model))


def write_examples():
    examples = examples_in(Path(gpclust.__file__).parents[1])
    (STORED / "examples.json").write_text(json.dumps(examples, indent=1) + "\n")


if __name__ == "__main__":
    STORED.mkdir()
    write_numbers()
    write_mixed()
    write_unfitted()
    RELEASE.record_models()
    RELEASE.record_command_fits()
    tables = {"mixed": {"path": "mixed.csv", "label_column": "kind", "categories": True}}
    study = STUDY | {
        "datasets": [*STUDY["datasets"], *tables],
        "dataset_definitions": STUDY["dataset_definitions"] | tables,
    }
    RELEASE.record_study(study, ["training.csv", "mixed.csv"])
    write_pipeline()
    write_examples()
