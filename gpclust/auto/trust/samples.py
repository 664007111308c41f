"""Samples that do not depend on the order of the rows, or on how clusters are numbered."""

import numpy as np
import pandas as pd


def sample_size(n_columns: int) -> int:
    """In few columns neighbours are quick to find, and thin shapes need many rows to show."""
    return int(np.clip(10_000 // n_columns, 1000, 5000))


def shuffled(rows: np.ndarray) -> np.ndarray:
    """The rows' indices in a random order that their values alone decide."""
    order = np.argsort(as_keys(rows), kind="stable")
    return np.random.default_rng(0).permutation(order)


def as_keys(rows: np.ndarray) -> np.ndarray:
    """A value for each row that can be sorted, and that equal rows share."""
    rows = np.ascontiguousarray(rows + 0.0)  # -0.0 has other bytes than 0.0.
    return rows.view(f"V{rows.itemsize * rows.shape[1]}").ravel()


def stratified(rows: np.ndarray, labels: np.ndarray, size: int, least: int) -> np.ndarray:
    """About `size` indices: each cluster's share, but at least `least` rows of it, or all."""
    order = shuffled(rows)
    place = pd.Series(order).groupby(labels[order]).cumcount().to_numpy()
    return order[(np.arange(len(order)) < size) | (place < least)]
