"""What an evolved similarity is worth to another algorithm, beside plain distance."""

import warnings

import numpy as np
import pandas as pd
from scipy.spatial.distance import cdist
from scipy.stats import rankdata
from sklearn.cluster import AgglomerativeClustering, spectral_clustering
from sklearn.metrics import adjusted_rand_score

from benchmarks.common import SEARCH, sized
from gpclust import GPGC, AdaptiveGPGC
from gpclust.datasets import make_ellipsoids, make_gaussian
from tests.reference import scale

N_CLUSTERS, N_SEEDS = 10, sized(5, 1)
DATASETS = [(make_gaussian, 10), (make_ellipsoids, 10), (make_ellipsoids, 50)]


def reuse_scores(similarity: np.ndarray, X: np.ndarray, y: np.ndarray) -> dict[str, float]:
    """True ARIs, given K. Algorithms get each row's ranks, as a formula's scale means nothing."""
    n_clusters, distances = len(set(y)), cdist(X, X)
    np.fill_diagonal(distances, np.inf)
    # As in a fit, NaN loses and a tie goes to the nearer row.
    order = np.lexsort((distances, -similarity, np.isinf(distances)))
    ranks = order.argsort()
    is_near = rankdata(distances, "ordinal", axis=1) <= np.ceil(np.cbrt(len(X)))
    near_ranks = np.where(is_near, ranks, len(X)).argsort().argsort()

    def spectral(links: np.ndarray) -> np.ndarray:
        with warnings.catch_warnings(action="ignore"):  # The graph may be in pieces.
            return spectral_clustering(1.0 * links + links.T, n_clusters=n_clusters, random_state=0)

    linkage = AgglomerativeClustering(n_clusters, metric="precomputed", linkage="average")
    found = {
        "average linkage": linkage.fit_predict(ranks + ranks.T),
        "spectral, 10 best of all rows": spectral(ranks < 10),
        "spectral, 4 best candidates": spectral(near_ranks < 4),
    }
    return {name: adjusted_rand_score(y, labels) for name, labels in found.items()}


def main() -> None:
    scores = {}
    for make, n_features in DATASETS:
        for seed in range(N_SEEDS):
            X, y = make(n_features, N_CLUSTERS, cluster_sizes=(40, 80), random_state=seed)
            X, name = scale(X), f"{make.__name__}({n_features})"
            scores["distance", name, seed] = reuse_scores(-cdist(X, X), X, y)
            for method in (GPGC, AdaptiveGPGC):
                model = method(random_state=seed, **SEARCH).fit(X)
                own = {"own labels": adjusted_rand_score(y, model.labels_)}
                scores[method.__name__, name, seed] = reuse_scores(model.similarity(X), X, y) | own
    table = pd.DataFrame(scores).T
    for levels in ([1, 0], 0):
        print(table.groupby(level=levels, sort=False).mean().round(2).to_string(), end="\n\n")
    print("Runs that beat distance:")
    wins = {m: (table.loc[m] > table.loc["distance"]).sum() for m in ("GPGC", "AdaptiveGPGC")}
    print(pd.DataFrame(wins).drop("own labels").T.to_string())


if __name__ == "__main__":
    main()
