"""Samples that do not depend on the order of the rows, or on how clusters are numbered."""

import numpy as np
import pandas as pd


def sample_size(n_columns: int) -> int:
    """In few columns neighbours are quick to find, and thin shapes need many rows to show."""
    return int(np.clip(10_000 // n_columns, 1000, 5000))


def shuffled(rows: np.ndarray) -> np.ndarray:
    """The rows' indices in a random order that their values alone decide."""
    # They are first put in order of their bytes, for which the first column's mostly suffice.
    firsts = (rows[:, 0] + 0.0).view(f">u{rows.itemsize}")  # -0.0 has other bytes than 0.0.
    order = np.argsort(firsts.astype(np.uint64))
    is_same = np.diff(firsts[order]) == 0
    is_tied = np.r_[False, is_same] | np.r_[is_same, False]
    tied = np.sort(order[is_tied])
    keys = np.ascontiguousarray(rows[tied] + 0.0).view(f"V{rows[0].nbytes}").ravel()
    order[is_tied] = tied[np.argsort(keys, kind="stable")]
    return np.random.default_rng(0).permutation(order)


def stratified(rows: np.ndarray, labels: np.ndarray, size: int, least: int) -> np.ndarray:
    """About `size` indices: each cluster's share, but at least `least` rows of it, or all."""
    order = shuffled(rows)
    place = pd.Series(order).groupby(labels[order]).cumcount().to_numpy()
    return order[(np.arange(len(order)) < size) | (place < least)]
