"""The hot loops are vector code in the assembly, on x86 or on Arm."""

import re

import llvmlite.binding as llvm
import numba
import numpy as np
import pytest

from gpclust import GPGC
from gpclust.geometry import tiles
from gpclust.methods.graph import choices
from gpclust.metrics import partition_scores

X86 = r"v?{}p{}\b.*%[xyz]mm"
HOT_LOOPS = {
    "interpreter": (choices._choose, ("add", "sub", "mul", "div"), "s"),
    "fitness": (partition_scores.score_partitions, ("add",), "d"),
    "neighbours": (tiles._fill, ("sub", "mul", "add"), "d"),
}


@pytest.mark.slow
@pytest.mark.parametrize("name", HOT_LOOPS)
def test_a_hot_loop_is_vector_code(name):
    GPGC(population_size=4, generations=1).fit(np.eye(20))
    kernel, operations, precision = HOT_LOOPS[name]
    # Code loaded from the cache cannot be inspected.
    fresh = numba.njit(error_model="numpy")(kernel.py_func)
    signature = next(s for s in kernel.signatures if precision == "d" or "float32" in str(s))
    fresh.compile(signature)
    assembly = fresh.inspect_asm(signature)
    on_x86 = llvm.get_process_triple().startswith("x86")
    for operation in operations:
        lanes = "4s" if precision == "s" else "2d"
        pattern = X86.format(operation, precision) if on_x86 else rf"f{operation}\b.*\.{lanes}"
        assert re.search(pattern, assembly), f"no vector {operation}"
