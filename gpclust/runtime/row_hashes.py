"""A number for each row that its values alone decide, on any machine. Stored models rely on it."""

import numpy as np

_CELLS_AT_ONCE = 2**16
_GOLDEN = np.uint64(0x9E3779B97F4A7C15)


def row_hashes(X: np.ndarray) -> np.ndarray:
    """(n,) uint64. Rows that differ share one with a chance of 2**-64."""
    hashes, step = np.empty(len(X), np.uint64), _CELLS_AT_ONCE // max(X.shape[1], 1) + 1
    salts = _GOLDEN * np.arange(1, X.shape[1] + 1, dtype=np.uint64)
    for start in range(0, len(X), step):
        cells = np.add(X[start : start + step], 0.0, dtype=np.float64)  # -0.0 has other bits.
        hashes[start : start + step] = mixed(mixed(cells.view(np.uint64)) + salts).sum(axis=1)
    return hashes


def mixed(bits: np.ndarray) -> np.ndarray:
    """SplitMix64's last step: each bit of a uint64 affects all bits of the result."""
    bits = (bits ^ (bits >> 30)) * np.uint64(0xBF58476D1CE4E5B9)
    bits = (bits ^ (bits >> 27)) * np.uint64(0x94D049BB133111EB)
    return bits ^ (bits >> 31)


def distinct_rows(X: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The first row of each group of equal rows, and each row's group. Sorting rows is slower."""
    hashes, groups = np.unique(row_hashes(X), return_inverse=True)
    firsts = np.full(len(hashes), len(X))
    np.minimum.at(firsts, groups, np.arange(len(X)))  # `return_index` sorts five times as slowly.
    return firsts, groups
