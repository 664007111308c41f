"""Principal axes."""

import numpy as np

from gpclust.runtime.blas import one_blas_thread


def widest_axes(rows: np.ndarray, count: int = 16) -> np.ndarray:
    """Up to `count` principal axes, one in each row, along all of which the rows vary."""
    centred = rows - rows.mean(axis=0)
    if is_wide := rows.shape[1] > len(rows):
        centred = centred.T
    variances, axes = np.linalg.eigh(centred.T @ centred)
    kept = np.flatnonzero(variances > 1e-12 * variances[-1])[::-1][:count]
    axes = centred @ axes[:, kept] / np.sqrt(variances[kept]) if is_wide else axes[:, kept]
    return np.ascontiguousarray(axes.T)


def principal_coordinates(X: np.ndarray, count: int) -> np.ndarray:
    """The centred rows on their `count` widest axes, or on all along which they vary."""
    centred = X - X.mean(axis=0)
    if not centred.any():
        return np.zeros((len(X), 1))
    with one_blas_thread():
        return centred @ widest_axes(centred / np.abs(centred).max(), count).T
