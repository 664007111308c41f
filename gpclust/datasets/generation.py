"""Running a generator that a config or a command line names."""

import inspect
from collections.abc import Callable
from typing import Any

import numpy as np

from gpclust.datasets.ellipsoids import make_ellipsoids
from gpclust.datasets.gaussian import make_gaussian
from gpclust.datasets.subspace import make_subspace
from gpclust.runtime.errors import InputError

_MAKERS: dict[str, Callable[..., tuple[np.ndarray, ...]]] = {
    "gaussian": make_gaussian,
    "ellipsoids": make_ellipsoids,
    "subspace": make_subspace,
}


def generate(
    generator: str, n_features: int, n_clusters: int, data_seed: int = 0, **settings: Any
) -> tuple[np.ndarray, np.ndarray]:
    """The rows and labels from the named generator; `settings` are its other parameters."""
    if generator not in _MAKERS:
        raise InputError(f"there is no generator {generator!r}; choose from {', '.join(_MAKERS)}")
    make = _MAKERS[generator]
    if foreign := sorted(settings.keys() - inspect.signature(make).parameters.keys()):
        raise InputError(f"the {generator} generator has no setting {foreign[0]}")
    X, y = make(n_features, n_clusters, random_state=data_seed, **settings)
    return X, y
