"""Principal axes."""

from functools import cache
from typing import Any

import numpy as np
from sklearn.utils.extmath import randomized_svd
from threadpoolctl import ThreadpoolController

_controller = cache(ThreadpoolController)  # Finding the libraries takes milliseconds.


def one_blas_thread() -> Any:
    """A context in which results do not depend on the threads: BLAS rounds differently on more."""
    return _controller().limit(limits=1, user_api="blas")


def principal_coordinates(X: np.ndarray, count: int) -> np.ndarray:
    """The centred rows on their `count` widest axes, or on all if there are fewer."""
    with one_blas_thread():
        left, widths, _ = randomized_svd(X - X.mean(axis=0), min(count, *X.shape), random_state=0)
    return np.ascontiguousarray(left * widths)
