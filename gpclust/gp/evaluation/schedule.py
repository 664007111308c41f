"""Turning a population into runs of steps over registers, for the interpreter.

The interpreter works on a tile of LANES x width values. A *narrow* value is the same along the
tile's width, so it is computed and stored once for each lane. Constants are narrow, and so is
whatever reads only narrow values.

A step is only a few cycles of work, and guessing the next step's function wrongly costs several
times that. So the steps of a window of individuals are sorted into runs of one function. A
register is reused as soon as its value is dead, which keeps the working set in the L2 cache.
"""

from typing import Any, NamedTuple

import numpy as np

from gpclust.compilation.jit import helper, kernel
from gpclust.compilation.simd import LANES
from gpclust.gp.opcodes import ARITIES, JOINS, arity
from gpclust.gp.population import Population
from gpclust.gp.primitives import CODE_BITS, CONSTANT, INLINED, TERMINAL, primitive_of

# Larger windows give longer runs, but keep more values alive. 16 to 64 are equally fast.
_WINDOW = 32
# A call's place in the order is an integer: its window, wideness, round, function and number.
_CODE_BIT = 28
_ROUND_BIT = _CODE_BIT + CODE_BITS
_WIDE_BIT, _WINDOW_BIT = _ROUND_BIT + 5, _ROUND_BIT + 6
_CAN_RUN = (ARITIES > 0) & (JOINS == 0)
# Wide registers at the end, for three arguments and the result of a function that is not inlined.
N_SPARE = 4

RUN = np.dtype([("code", "i4"), ("is_wide", "i4"), ("start", "u4"), ("stop", "u4")])


class Schedule(NamedTuple):
    """An operand is the offset of its register, plus 1 if it is wide."""

    steps: np.ndarray  # (steps, 4) uint32 operands: three arguments and the result.
    runs: np.ndarray  # RUN
    ends: np.ndarray  # (individuals + 1,): individual i needs runs[ends[i] : ends[i + 1]].
    outputs: np.ndarray  # (individuals, trees) operands, which the next individual may overwrite.
    terminals: np.ndarray  # The terminals that are read,
    terminal_operands: np.ndarray  # and where the caller is to write each for every tile.
    constants: np.ndarray  # Their registers come first, in this order.
    n_values: int
    loops: np.ndarray  # By opcode, the address of each function that is not inlined.
    fault: np.ndarray  # (4,): the arguments and the opcode of a call that raised, if one has.


def make_schedule(
    population: Population, is_wide: np.ndarray, width: int, dtype: Any = np.float64
) -> Schedule:
    """`is_wide` has a bool for each terminal of the grammar."""
    nodes, roots = population.nodes, population.roots
    codes, loops = nodes["code"].copy(), np.zeros(1 << CODE_BITS, np.intp)
    for code, name in population.names().items():
        if code not in INLINED:
            loops[code] = primitive_of(name).compiled.address(dtype)
    constants, terminals = (np.flatnonzero(codes == code) for code in (CONSTANT, TERMINAL))
    calls = np.flatnonzero(_CAN_RUN.take(codes))
    if len(constants) + len(terminals) + len(calls) < len(nodes):
        raise ValueError("Vector-valued trees must be lowered before they are scheduled.")
    indices = nodes["value"][terminals].astype(np.intp)
    sizes = np.where(is_wide[indices], width * LANES, LANES)
    operands = np.zeros(len(nodes), np.uint32)
    operands[constants] = np.arange(len(constants)) * LANES
    operands[terminals] = len(constants) * LANES + sizes.cumsum() - sizes + is_wide[indices]
    places, readers = np.full(len(nodes), len(roots) << _WINDOW_BIT), np.zeros(len(nodes), np.int32)
    _place_calls(nodes, roots, operands, places, readers)
    places = np.sort(places[calls])
    schedule = Schedule(
        np.zeros((len(places), 4), np.uint32),
        np.empty(len(places), RUN),
        np.zeros(len(roots) + 1, np.int64),
        np.empty(roots.shape, np.uint32),
        indices,
        operands[terminals],
        nodes["value"][constants],
        len(constants) * LANES + int(sizes.sum()),
        loops,
        np.zeros(4),
    )
    free = np.zeros((2, len(nodes) + 1), np.uint32)
    n_values = _allocate(nodes, roots, places, readers, int(width), operands, free, schedule)
    return schedule._replace(n_values=n_values + N_SPARE * int(width) * LANES)


def raise_any_fault(schedule: Schedule, population: Population) -> None:
    """After a schedule has run, pass on the exception that a user's primitive raised."""
    if code := int(schedule.fault[3]):
        primitive_of(population.names()[code]).compiled.raise_for(schedule.fault)


@kernel
def _place_calls(
    nodes: np.ndarray,
    roots: np.ndarray,
    operands: np.ndarray,
    places: np.ndarray,
    readers: np.ndarray,
) -> None:
    """Give each call a place after its arguments', mark the wide ones, and count readers.

    A node's window is that of the first individual to need it. `places` starts beyond any.
    """
    for individual in range(len(roots) - 1, -1, -1):
        for tree in range(roots.shape[1]):
            readers[roots[individual, tree]] += 1
            places[roots[individual, tree]] = (individual // _WINDOW) << _WINDOW_BIT
    for number in range(len(nodes) - 1, -1, -1):
        for which in range(arity(nodes[number].code)):
            argument = nodes[number].arguments[which]
            readers[argument] += 1
            places[argument] = min(places[argument], places[number])
    for number in range(len(nodes)):
        node, latest = nodes[number], 0
        for which in range(arity(node.code)):
            operands[number] |= operands[node.arguments[which]] & 1
            latest = max(latest, places[node.arguments[which]])
        place = max(places[number] | operands[number] << _WIDE_BIT, latest & -(1 << _ROUND_BIT))
        place |= node.code << _CODE_BIT | number
        place = place if place > latest else place + (1 << _ROUND_BIT)
        places[number] = place if arity(node.code) else 0


@kernel
def _allocate(
    nodes: np.ndarray,
    roots: np.ndarray,
    places: np.ndarray,
    readers: np.ndarray,
    width: int,
    operands: np.ndarray,
    free: np.ndarray,
    schedule: Schedule,
) -> int:
    """Fill in `schedule` from the sorted `places`, and return the values that registers hold.

    `free` has a stack of narrow and one of wide operands, each with its height first.
    """
    n_values, step, n_runs = schedule.n_values, 0, 0
    for individual in range(len(roots)):
        while step < len(places) and places[step] >> _WINDOW_BIT == individual // _WINDOW:
            number = places[step] & ((1 << _CODE_BIT) - 1)
            node, wide = nodes[number], operands[number]
            for which in range(arity(node.code)):
                schedule.steps[step, which] = operands[node.arguments[which]]
                _release(nodes, node.arguments[which], readers, operands, free)
            if free[wide, 0]:
                operands[number] = free[wide, free[wide, 0]]
                free[wide, 0] -= 1
            else:
                operands[number] = n_values + wide
                n_values += LANES * (width if wide else 1)
            schedule.steps[step, 3] = operands[number]
            if step == 0 or places[step] >> _CODE_BIT != places[step - 1] >> _CODE_BIT:
                run = schedule.runs[n_runs]
                run.code, run.is_wide, run.start = node.code, wide, step
                n_runs += 1
            step += 1
            schedule.runs[n_runs - 1].stop = step
        schedule.ends[individual + 1] = n_runs
        for tree in range(roots.shape[1]):
            schedule.outputs[individual, tree] = operands[roots[individual, tree]]
            _release(nodes, roots[individual, tree], readers, operands, free)
    return n_values


@helper
def _release(
    nodes: np.ndarray, number: int, readers: np.ndarray, operands: np.ndarray, free: np.ndarray
) -> None:
    readers[number] -= 1
    if readers[number] == 0 and arity(nodes[number].code):
        wide = operands[number] & 1
        free[wide, 0] += 1
        free[wide, free[wide, 0]] = operands[number]
