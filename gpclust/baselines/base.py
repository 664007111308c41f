"""What the baselines share: checking and scaling the input, and numbering the clusters."""

from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import ClusterMixin
from sklearn.utils import check_random_state

from gpclust.formats.pickles import Pickled
from gpclust.metrics.noise import number_by_first_row
from gpclust.runtime.errors import InputError
from gpclust.runtime.sklearn_internals import Constrained, StrOptions, check_parameters
from gpclust.tables.preparation import prepare
from gpclust.tables.scaling import SCALES

Seed = int | np.random.RandomState | None


def generator(random_state: Seed) -> np.random.Generator:
    """A generator seeded by scikit-learn's rules for `random_state`."""
    return np.random.default_rng(check_random_state(random_state).randint(2**32, dtype=np.uint32))


def extent(X: np.ndarray) -> float:
    """The power of two just above the widest feature's range. Dividing by it rounds nothing."""
    return float(np.ldexp(1.0, np.frexp(np.ptp(X, axis=0).max())[1]))


class Baseline(Constrained, ClusterMixin, Pickled):
    """A clusterer that sets `labels_` and `n_clusters_`. Noise has the label -1."""

    _parameter_constraints: ClassVar[dict[str, Any]] = {"scale": ["boolean", StrOptions({*SCALES})]}
    scale: bool

    def _prepare(self, X: ArrayLike) -> np.ndarray:
        """Check the parameters and X; return the rows to cluster."""
        check_parameters(self)
        self.preparation_, rows, *_ = prepare(self, X)
        return rows

    def _require_rows(self, X: np.ndarray, parameter: str) -> None:
        """Refuse data with fewer rows than the value of a parameter."""
        needed = getattr(self, parameter)
        if len(X) < needed:
            raise InputError(
                f"{type(self).__name__} with {parameter}={needed} needs at least {needed} rows, "
                f"but the data has {len(X)}. Lower {parameter}."
            )

    def _set_labels(self, labels: np.ndarray) -> np.ndarray:
        """Number the clusters from 0 in order of first row; return the old number of each."""
        self.labels_, old_numbers = number_by_first_row(labels)
        self.n_clusters_ = len(old_numbers)
        return old_numbers
