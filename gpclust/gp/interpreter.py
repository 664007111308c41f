"""Running a schedule's steps on one tile of values."""

from collections.abc import Callable
from typing import Any

import numpy as np

from gpclust.gp.primitives import ABSADD, ABSSUB, ADD, DIV, MAX, MIN, MUL, SUB
from gpclust.gp.schedule import LANES, Schedule
from gpclust.runtime.jit import helper
from gpclust.runtime.simd import Lanes, aligned_empty, load, store, where


def new_registers(schedule: Schedule, dtype: np.dtype) -> np.ndarray:
    """Registers for one thread, with the constants in place."""
    registers = aligned_empty((schedule.n_values,), dtype)
    registers[: len(schedule.constants) * LANES] = schedule.constants.repeat(LANES)
    return registers


@helper
def offset_of(operand: int, column: int) -> np.int64:
    """Where an operand's LANES values for one column of the tile start."""
    wide = np.int64(operand) & 1
    return np.int64(operand) - wide + column * wide * LANES


@helper
def read(registers: np.ndarray, operand: int, column: int) -> Lanes:
    return load(registers, offset_of(operand, column), LANES)


def _over_tile(function: Callable[[Lanes, Lanes, Lanes], Lanes]) -> Any:
    """A loop of its own for one function, so that the choice is made once a step."""
    apply = helper(function)

    def run(registers: np.ndarray, step: Any, width: int) -> None:
        result, first, second, third = step.result, step.arguments[0], step.arguments[1], step.arguments[2]
        for column in range(width if result & 1 else 1):
            a, b = read(registers, first, column), read(registers, second, column)
            value = apply(a, b, read(registers, third, column))
            store(registers, offset_of(result, 0) + column * LANES, value)

    return helper(run)


_add = _over_tile(lambda a, b, _: a + b)
_sub = _over_tile(lambda a, b, _: a - b)
_mul = _over_tile(lambda a, b, _: a * b)
_div = _over_tile(lambda a, b, _: where(b == 0.0, 1.0, a / b))
_absadd = _over_tile(lambda a, b, _: abs(a + b))
_abssub = _over_tile(lambda a, b, _: abs(a - b))
# NaN in either argument gives NaN, as in NumPy.
_max = _over_tile(lambda a, b, _: where(a != a, a, where(a > b, a, b)))
_min = _over_tile(lambda a, b, _: where(a != a, a, where(a < b, a, b)))
_ifpos = _over_tile(lambda test, a, b: where(test > 0.0, a, b))


@helper
def run_steps(schedule: Schedule, individual: int, registers: np.ndarray, width: int) -> None:
    """Compute an individual's outputs. Those before it must have run on this tile, in order."""
    for number in range(schedule.ends[individual], schedule.ends[individual + 1]):
        step = schedule.steps[np.uint64(number)]
        code = step.code
        if code == ADD:
            _add(registers, step, width)
        elif code == SUB:
            _sub(registers, step, width)
        elif code == MUL:
            _mul(registers, step, width)
        elif code == DIV:
            _div(registers, step, width)
        elif code == ABSADD:
            _absadd(registers, step, width)
        elif code == ABSSUB:
            _abssub(registers, step, width)
        elif code == MAX:
            _max(registers, step, width)
        elif code == MIN:
            _min(registers, step, width)
        else:
            _ifpos(registers, step, width)
