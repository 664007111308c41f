"""Small seeded datasets with the features that break clustering code."""

import numpy as np

KINDS = ("uniform", "blobs", "duplicates", "grid")


def awkward_data(kind, seed, n_rows=None):
    rng = np.random.default_rng(seed)
    n_rows = n_rows or int(rng.integers(20, 300))
    n_features = int(rng.integers(1, 9))
    if kind == "uniform":
        return rng.random((n_rows, n_features))
    if kind == "blobs":
        centres = rng.random((int(rng.integers(2, 7)), n_features))
        return rng.normal(centres[rng.integers(len(centres), size=n_rows)], 0.01)
    if kind == "duplicates":
        distinct = rng.random((max(n_rows // 15, 2), n_features))
        return distinct[rng.integers(len(distinct), size=n_rows)]
    return rng.integers(5, size=(n_rows, n_features)) / 4
