"""Turning a population into a list of steps over registers, for the interpreter.

The interpreter works on a tile of LANES x width values. A *narrow* value is the same along the
tile's width, so it is computed and stored once for each lane. Constants are narrow, and so is
whatever reads only narrow values. A register is reused as soon as its value is dead, most
recently used first, which keeps the working set in the nearest cache.
"""

from typing import NamedTuple

import numpy as np

from gpclust.gp.nodes import arity
from gpclust.gp.population import Population
from gpclust.gp.primitives import CONSTANT, TERMINAL
from gpclust.runtime.jit import kernel

LANES = 16

# An operand is the offset of its register, plus 1 if it is wide.
STEP = np.dtype([("code", "u4"), ("result", "u4"), ("arguments", "u4", (3,))])


class Schedule(NamedTuple):
    steps: np.ndarray  # STEP
    ends: np.ndarray  # (individuals + 1,): individual i needs the steps ends[i]:ends[i + 1].
    outputs: np.ndarray  # (individuals, trees) operands, which the next individual may overwrite.
    terminals: np.ndarray  # The terminals that are read,
    terminal_operands: np.ndarray  # and where the caller is to write each for every tile.
    constants: np.ndarray  # Their registers come first, in this order.
    n_values: int


def make_schedule(population: Population, is_wide: np.ndarray, width: int) -> Schedule:
    """`is_wide` has a bool for each terminal of the grammar."""
    nodes, roots = population.nodes, population.roots
    constants, terminals = (np.flatnonzero(nodes["code"] == code) for code in (CONSTANT, TERMINAL))
    indices = nodes["value"][terminals].astype(np.intp)
    operands = np.empty(len(nodes), np.uint32)
    operands[constants] = np.arange(len(constants)) * LANES
    sizes = np.where(is_wide[indices], width * LANES, LANES)
    operands[terminals] = len(constants) * LANES + sizes.cumsum() - sizes + is_wide[indices]
    steps = np.zeros(len(nodes) - len(constants) - len(terminals), STEP)
    ends = np.zeros(len(roots) + 1, np.int64)
    scratch = np.zeros((3, len(nodes)), np.int32)
    used = len(constants) * LANES + int(sizes.sum())
    n_values = _allocate(nodes, roots, width, used, operands, steps, ends, scratch)
    return Schedule(
        steps,
        ends,
        operands[roots],
        indices,
        operands[terminals],
        nodes["value"][constants],
        n_values,
    )


@kernel
def _allocate(
    nodes: np.ndarray,
    roots: np.ndarray,
    width: int,
    used: int,
    operands: np.ndarray,
    steps: np.ndarray,
    ends: np.ndarray,
    scratch: np.ndarray,
) -> int:
    """Write `steps`, `ends` and the calls' `operands`; return the values that registers hold."""
    readers, free = scratch[2], scratch[:2]
    n_free = np.zeros(2, np.int64)
    for node in nodes:
        for place in range(arity(node.code)):
            readers[node.arguments[place]] += 1
    for root in roots.flat:
        readers[root] += 1

    def release(number: int) -> None:
        readers[number] -= 1
        if readers[number] == 0 and nodes[number].code < TERMINAL:
            wide = operands[number] & 1
            free[wide, n_free[wide]] = operands[number]
            n_free[wide] += 1

    number = n_steps = 0
    for individual in range(len(roots)):
        for root in roots[individual]:
            while number <= root:
                node = nodes[number]
                if node.code < TERMINAL:
                    step, wide = steps[n_steps], 0
                    for place in range(arity(node.code)):
                        step.arguments[place] = operands[node.arguments[place]]
                        wide |= step.arguments[place] & 1
                        release(node.arguments[place])
                    if n_free[wide]:
                        n_free[wide] -= 1
                        operands[number] = free[wide, n_free[wide]]
                    else:
                        operands[number] = used + wide
                        used += LANES * (width if wide else 1)
                    step.code, step.result = node.code, operands[number]
                    n_steps += 1
                number += 1
        ends[individual + 1] = n_steps
        for root in roots[individual]:
            release(root)
    return used
