"""A fitness for clusters that are each tight in some columns, and spread out in the others."""

import numpy as np
from scipy.special import gammaln, xlogy

N_BINS = 20


class DescriptionSaved:
    """The nats saved for each row, when its cluster is named before the bins of its values.

    In each column, a cluster is described by the whole column's histogram or by one of its own,
    and spends a bit to say which. Its own is paid for by averaging over Jeffreys's prior.
    """

    def __init__(self, X: np.ndarray) -> None:
        columns = X.T[np.ptp(X, axis=0) > 0]
        places = (columns - columns.min(axis=1, keepdims=True)) / np.ptp(columns, axis=1)[:, None]
        self._bins = np.minimum(places * N_BINS, N_BINS - 1).astype(np.uint8)
        self._log_shares = [
            np.log((np.bincount(bins, minlength=N_BINS) + 0.5) / (len(X) + N_BINS / 2))
            for bins in self._bins
        ]
        self._log_weights = gammaln(np.arange(len(X) + 1) + 0.5) - gammaln(0.5)

    def __call__(self, X: np.ndarray, labels: np.ndarray) -> float:
        sizes, first_cells = np.bincount(labels), labels * N_BINS
        log_totals = gammaln(sizes + N_BINS / 2) - gammaln(N_BINS / 2)
        saved = np.zeros(len(sizes))
        for bins, log_shares in zip(self._bins, self._log_shares, strict=True):
            counts = np.bincount(first_cells + bins, minlength=len(sizes) * N_BINS)
            counts = counts.reshape(len(sizes), N_BINS)
            gains = np.sum(self._log_weights[counts] - counts * log_shares, axis=1)
            saved += np.maximum(gains - log_totals, 0)
        choosing = len(sizes) * len(self._bins) * np.log(2)
        naming = -np.sum(xlogy(sizes, sizes / len(labels)))
        return float(saved.sum() - choosing - naming) / len(labels)
