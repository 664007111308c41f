"""The one way that kernels are compiled.

Kernels are serial and release the GIL: `parallel=True` aborts when called from two threads and
its sums vary with the thread count. `fastmath` stays off, so that machines agree to the last bit.
"""

from collections.abc import Callable
from typing import Any

from gpclust.compilation.kernel_cache import keep_on_disk
from gpclust.compilation.numba_internals import new_helper, new_kernel


def kernel(function: Callable[..., Any]) -> Any:
    """Compile `function` on its first call, and keep the machine code on disk."""
    return keep_on_disk(new_kernel(function))


def helper(function: Callable[..., Any]) -> Any:
    """Compile a function that only kernels call, and that allocates and returns no array.

    It is inlined, and counts no references: that would cost two atomic operations an argument.
    """
    return new_helper(function)
