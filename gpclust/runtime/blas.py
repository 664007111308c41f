"""Holding the linear algebra library to one thread."""

from contextlib import AbstractContextManager
from functools import cache

import scipy.linalg  # noqa: F401  SciPy has a BLAS of its own, which the controller must find.
from threadpoolctl import ThreadpoolController

_controller = cache(ThreadpoolController)  # Finding the libraries takes milliseconds.


def one_blas_thread() -> AbstractContextManager[object]:
    """A context in which results do not depend on the threads: BLAS rounds differently on more."""
    return _controller().limit(limits=1, user_api="blas")
