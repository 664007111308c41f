"""GPKMeans's time and peak memory on one core.

    python -m benchmarks.gpkmeans_speed [ratio] [large]

ratio: whole multi-tree runs on 50d20c, beside as many scikit-learn fits as a run has individuals.
large: 25,000 rows, each fit in a process of its own.
"""

import numpy as np
from sklearn.cluster import KMeans

from benchmarks.common import (
    INDIVIDUALS,
    SEARCH,
    SEEDS,
    TINY_SEARCH,
    ellipsoids,
    load,
    run_parts,
    sized,
    timed,
    with_peak_memory,
)
from gpclust import GPKMeans

SAMPLE = sized(1000, 10)
LARGE_GENERATIONS = 5


def ratio() -> None:
    X, y = load("50d20c")
    for objective in ("connectedness", "intra"):
        GPKMeans(objective=objective, **TINY_SEARCH).fit(X)
        theirs = ours = 0.0
        for seed in SEEDS:
            theirs += timed(_library_fits, X, len(set(y)), seed)[1] * INDIVIDUALS / SAMPLE
            model = GPKMeans(len(set(y)), objective=objective, random_state=seed, **SEARCH)
            ours += timed(model.fit, X)[1]
        print(
            f"50d20c, {objective}: scikit-learn {theirs / len(SEEDS):.0f} s, "
            f"GPKMeans {ours / len(SEEDS):.1f} s a run, {theirs / ours:.1f}x",
            flush=True,
        )


def large() -> None:
    X = ellipsoids(25_000)
    for parameters in (
        {},
        {"objective": "intra"},
        {"representation": "vector"},
        {"n_clusters": "auto"},
    ):
        (total, last), peak = with_peak_memory(_fit, X, parameters)
        print(
            f"25,000 x 50, {parameters or 'defaults'}: {total:.0f} s for {LARGE_GENERATIONS} "
            f"generations, {last:.1f} s for the last, {peak:.2f} GB",
            flush=True,
        )


def _library_fits(X: np.ndarray, n_clusters: int, seed: int) -> None:
    """Fits on 7 random columns, from one random start, as the search makes them."""
    rng = np.random.default_rng(seed)
    for start in range(SAMPLE):
        columns = X[:, rng.choice(X.shape[1], 7, replace=False)]
        KMeans(n_clusters, init="random", n_init=1, max_iter=100, random_state=start).fit(columns)


def _fit(X: np.ndarray, parameters: dict[str, str]) -> tuple[float, float]:
    model = GPKMeans(10, population_size=32, generations=1, random_state=0).set_params(**parameters)
    model.fit(X[:7000])  # Enough rows to load the kernels for large data.
    model.set_params(population_size=sized(1024, 32), generations=LARGE_GENERATIONS)
    _, seconds = timed(model.fit, X)
    return seconds, model.history_.seconds.diff().iloc[-1]


if __name__ == "__main__":
    run_parts(__doc__, ratio, large)
