"""A fitness for clusters that are each tight in some columns, and spread out in the others.

GPGC's own fitness measures distance over all columns, and so breaks such clusters into pieces.
This one asks how much shorter the clusters make a description of the table. A faster form of it
is built in, as `objective="subspace"`.
"""

import numpy as np
from scipy.special import gammaln, xlogy

from gpclust import GPGC
from gpclust.datasets import make_subspace
from gpclust.metrics import score_labelling


def description_saved(X: np.ndarray, labels: np.ndarray, n_bins: int = 20) -> float:
    """The nats saved for each row, when its cluster is named before the bins of its values."""
    (n_rows, n_columns), sizes = X.shape, np.bincount(labels)
    bins = np.minimum(X * n_bins, n_bins - 1).astype(int)
    cells = (labels[:, None] * n_columns + np.arange(n_columns)) * n_bins + bins
    counts = np.bincount(cells.ravel(), minlength=len(sizes) * n_columns * n_bins)
    counts = counts.reshape(len(sizes), n_columns, n_bins)

    # The log-probability of a cluster's values in a column, by the whole column's histogram.
    shares = (counts.sum(axis=0) + 0.5) / (n_rows + n_bins / 2)
    shared = np.sum(counts * np.log(shares), axis=2)
    # The same by a histogram of its own. Averaging over Jeffreys's prior pays for that histogram.
    own = np.sum(gammaln(counts + 0.5) - gammaln(0.5), axis=2)
    own += gammaln(n_bins / 2) - gammaln(sizes[:, None] + n_bins / 2)

    # Each cluster takes the better of the two for each column, and spends a bit to say which.
    saved = np.sum(np.maximum(own - shared, 0) - np.log(2))
    naming = -np.sum(xlogy(sizes, sizes / n_rows))
    return (saved - naming) / n_rows


if __name__ == "__main__":
    X, classes = make_subspace(10, 4, n_samples=400, random_state=0)
    model = GPGC(
        objective=description_saved,
        n_candidates=40,
        population_size=50,
        generations=10,
        random_state=0,
    ).fit(X)
    print(f"{model.n_clusters_} clusters save {model.objective_value_:.1f} nats a row")
    print(f"ARI {score_labelling(X, model.labels_, classes).ari:.2f}")
