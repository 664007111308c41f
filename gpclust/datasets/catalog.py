"""The names of the generators and of the built-in datasets. Imports nothing heavy."""

from typing import NamedTuple

GENERATORS = ("gaussian", "ellipsoids", "subspace")
# The settings that only some generators take, and those generators.
GENERATOR_SETTINGS = {
    "cluster_sizes": ("gaussian", "ellipsoids"),
    "n_samples": ("subspace",),
    "noise": ("subspace",),
}
# The labelled sets that come with scikit-learn: their rows, features and classes.
BUNDLED_DATASETS = {
    "iris": (150, 4, 3),
    "wine": (178, 13, 3),
    "breast_cancer": (569, 30, 2),
    "digits": (1797, 64, 10),
}


class Shape(NamedTuple):
    """What to ask of which generator."""

    generator: str
    n_features: int
    n_clusters: int


_ELLIPSOID_CLUSTER_COUNTS = {
    10: (10, 20, 40, 100),
    50: (10, 20, 40),
    100: (10, 20, 40),
    1000: (10, 20, 40, 100),
}

PAPER_DATASETS = {
    **{f"10d{k}cGaussian": Shape("gaussian", 10, k) for k in (10, 20, 40)},
    **{
        f"{m}d{k}c": Shape("ellipsoids", m, k)
        for m, counts in _ELLIPSOID_CLUSTER_COUNTS.items()
        for k in counts
    },
}
