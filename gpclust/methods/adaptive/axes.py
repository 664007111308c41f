"""Principal axes."""

import numpy as np
from sklearn.utils.extmath import randomized_svd
from threadpoolctl import threadpool_limits


def principal_coordinates(X: np.ndarray, count: int) -> np.ndarray:
    """The centred rows on their `count` widest axes, or on all if there are fewer."""
    with threadpool_limits(1):  # BLAS rounds differently on more threads.
        left, widths, _ = randomized_svd(X - X.mean(axis=0), min(count, *X.shape), random_state=0)
    return np.ascontiguousarray(left * widths)
