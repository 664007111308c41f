"""How stored/ was written, by commit 6af2ce4. No other commit may write it again.

Copy this folder and tests/releases.py into a checkout of that commit, and run
`python -m tests.release1.record`.
"""

import numpy as np
import pandas as pd

from tests.release1.cases import RELEASE, STORED

SMALL = {"population_size": 24, "generations": 3}
STUDY = {
    "study": "old",
    "seeds": 2,
    "datasets": ["blobs", "file"],
    "methods": ["gpgc", "gpkm", "adaptive", "kmeans++", "hdbscan", "birch"],
    "figures": [],
    "dataset_definitions": {
        "blobs": {
            "generator": "gaussian",
            "n_features": 4,
            "n_clusters": 3,
            "cluster_sizes": [30, 40],
        },
        "file": {"path": "training.csv", "label_column": "kind"},
    },
    "method_definitions": {
        "gpgc": {"method": "gpgc-aic", **SMALL},
        "gpkm": {"method": "gpkm-mt-conn", **SMALL},
        "adaptive": {"method": "gpgc-adaptive", **SMALL},
        "birch": {"method": "sklearn.cluster.Birch", "threshold": 0.2, "given_k": True},
    },
}


def write_rows():
    rng = np.random.default_rng(0)
    centres = rng.normal(0, 3, (4, 5))
    for name, n_rows in (("training", 120), ("new", 24)):
        kinds = rng.integers(4, size=n_rows)
        values = rng.normal(centres[kinds]) * [1, 50, 0.1, 7, 1] + [0, 900, 0, -20, 5]
        frame = pd.DataFrame(values.round(3), columns=["a", "mass (g)", "größe", "d", "e"])
        frame["kind"] = np.array(["tern", "gull", "skua", "auk"])[kinds]
        frame.to_csv(STORED / f"{name}.csv", index=False)
        frame.iloc[:, :5] = frame.iloc[:, :5].mask(rng.random((n_rows, 5)) < 0.04)
        frame.to_csv(STORED / {"training": "gaps.csv", "new": "new-gaps.csv"}[name], index=False)


if __name__ == "__main__":
    STORED.mkdir()
    write_rows()
    RELEASE.record_models()
    RELEASE.record_command_fits()
    RELEASE.record_study(STUDY, ["training.csv"])
