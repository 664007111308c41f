"""What the generators share: argument checks, the random source and the sizes of clusters."""

from collections.abc import Sequence
from numbers import Integral

import numpy as np

from gpclust.runtime.errors import InputError

Seed = int | np.random.Generator | np.random.RandomState | None

MAX_FEATURES = 10_000
MAX_CLUSTERS = 1_000
MAX_VALUES = 200_000_000
# From this many clusters on, Handl and Knowles make them smaller.
MANY_CLUSTERS = 20


def check_count(name: str, value: object, least: int, most: int) -> None:
    """Refuse anything but a whole number from `least` to `most`."""
    if (
        isinstance(value, bool)
        or not isinstance(value, Integral)
        or not least <= int(value) <= most
    ):
        raise InputError(f"{name} must be a whole number from {least:,} to {most:,}, not {value!r}")


def check_shape(n_features: int, n_clusters: int, max_features: int = MAX_FEATURES) -> None:
    check_count("n_features", n_features, 1, max_features)
    check_count("n_clusters", n_clusters, 1, MAX_CLUSTERS)


def check_size(n_rows: int, n_features: int) -> None:
    if int(n_rows) * int(n_features) > MAX_VALUES:
        raise InputError(
            f"{n_rows:,} rows of {n_features:,} features are more than the {MAX_VALUES:,} values "
            "that a generator makes; ask for fewer features or rows"
        )


def random_source(random_state: Seed) -> np.random.Generator:
    try:
        return np.random.default_rng(random_state)
    except (TypeError, ValueError):
        raise InputError(
            f"the seed must be a whole number from 0 up, not {random_state!r}"
        ) from None


def size_range(
    n_features: int, n_clusters: int, cluster_sizes: Sequence[int] | None
) -> tuple[int, int]:
    """The least and the most rows of a cluster: the paper's unless `cluster_sizes` is given."""
    if cluster_sizes is None:
        cluster_sizes = (50, 500) if n_clusters < MANY_CLUSTERS else (10, 100)
    if np.shape(cluster_sizes) != (2,):
        raise InputError(f"cluster_sizes must be a pair (least, most), not {cluster_sizes!r}")
    least, most = cluster_sizes
    check_count("the least of cluster_sizes", least, 2, MAX_VALUES)
    check_count("the most of cluster_sizes", most, least, MAX_VALUES)
    check_size(n_clusters * int(most), n_features)
    return least, most


def stack_clusters(clusters: Sequence[np.ndarray]) -> tuple[np.ndarray, np.ndarray]:
    """The rows of all clusters, and for each the number of its cluster."""
    sizes = [len(points) for points in clusters]
    return np.concatenate(clusters), np.repeat(np.arange(len(clusters)), sizes)
