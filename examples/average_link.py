"""Evolve a similarity for average-link clustering, in place of GPGC's one link for each row."""

import numpy as np
from scipy.cluster.hierarchy import fcluster, linkage
from scipy.spatial.distance import squareform
from sklearn.metrics import adjusted_rand_score

from gpclust import PairClusterer
from gpclust.datasets import make_gaussian


class AverageLink(PairClusterer):
    """Average-link clustering of the graph of candidates, whose weights are evolved."""

    n_clusters: int = 8

    def cluster(self, similarities: np.ndarray, seed: int) -> np.ndarray:
        """A row gives its most similar candidate a weight of 1, the next 1/2, and so on. The two
        clusters with the highest mean weight between them merge, until `n_clusters` are left.
        """
        n_rows, n_candidates = similarities.shape
        # Formulas have any scale, so only their order counts. A tie goes to the nearer candidate.
        order = np.argsort(-similarities, axis=1, kind="stable")
        ranked = np.take_along_axis(self.candidates_, order, axis=1)
        weights = np.zeros((n_rows, n_rows))
        np.put_along_axis(weights, ranked, 1 / np.arange(1, n_candidates + 1), axis=1)

        merges = linkage(2 - squareform(weights + weights.T, checks=False), "average")
        # Cut by the order of the merges, since many may be at one height.
        steps = np.arange(n_rows - 1.0)
        return fcluster(merges, self.n_clusters, "maxclust_monocrit", monocrit=steps)


if __name__ == "__main__":
    X, classes = make_gaussian(10, 4, cluster_sizes=(30, 50), random_state=0)
    model = AverageLink(
        n_clusters=4, n_candidates=15, population_size=50, generations=10, random_state=0
    ).fit(X)
    print(f"GPGC's fitness {model.objective_value_:.1f}")
    print(f"ARI {adjusted_rand_score(classes, model.labels_):.2f}")
