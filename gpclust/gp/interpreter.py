"""Running a schedule's steps on one tile of values."""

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


@helper
def run_steps(schedule: Schedule, individual: int, registers: np.ndarray, width: int) -> None:
    """Compute an individual's outputs. Those before it must have run on this tile, in order."""
    for number in range(schedule.ends[individual], schedule.ends[individual + 1]):
        step = schedule.steps[np.uint64(number)]
        code, result = step.code, offset_of(step.result, 0)
        first, second, third = step.arguments[0], step.arguments[1], step.arguments[2]
        for column in range(width if step.result & 1 else 1):
            a, b = read(registers, first, column), read(registers, second, column)
            if code == ADD:
                value = a + b
            elif code == SUB:
                value = a - b
            elif code == MUL:
                value = a * b
            elif code == DIV:
                value = where(b == 0.0, 1.0, a / b)
            elif code == ABSADD:
                value = abs(a + b)
            elif code == ABSSUB:
                value = abs(a - b)
            elif code == MAX:
                value = where((a > b) | (a != a), a, b)
            elif code == MIN:
                value = where((a < b) | (a != a), a, b)
            else:
                value = where(a > 0.0, b, read(registers, third, column))
            store(registers, result + column * LANES, value)
