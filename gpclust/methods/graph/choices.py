"""Which candidate each row links to, for every individual of a batch."""

from typing import NamedTuple

import numpy as np

from gpclust.gp.interpreter import new_registers, offset_of, read, run_steps
from gpclust.gp.population import Population
from gpclust.gp.schedule import LANES, Schedule, make_schedule
from gpclust.runtime.jit import helper, kernel
from gpclust.runtime.simd import aligned_empty, gather, load, splat, store, where
from gpclust.runtime.threads import Threads


class PairInputs(NamedTuple):
    """The terminals' values, for rows in blocks of LANES.

    Terminal 2j is a row's `columns[j]` and 2j + 1 its candidate's. Those after them are `pairs`.
    """

    columns: np.ndarray  # (columns, blocks * LANES)
    pairs: np.ndarray  # (pair terminals, blocks, l, LANES)
    candidates: np.ndarray  # (blocks, l, LANES) int32


def pair_inputs(
    columns: np.ndarray, pairs: np.ndarray, candidates: np.ndarray, dtype: type
) -> PairInputs:
    """Lay out `columns` (n, any), `pairs` (any, n, l) and `candidates` (n, l) for the kernel."""
    n_rows, width = candidates.shape
    n_blocks = -(-n_rows // LANES)

    def in_blocks(tables: np.ndarray, dtype: type) -> np.ndarray:
        padded = np.zeros((len(tables), n_blocks * LANES, width), dtype)
        padded[:, :n_rows] = tables
        return padded.reshape(len(tables), n_blocks, LANES, width).swapaxes(2, 3).copy()

    by_column = np.zeros((columns.shape[1], n_blocks * LANES), dtype)
    by_column[:, :n_rows] = columns.T
    return PairInputs(by_column, in_blocks(pairs, dtype), in_blocks(candidates[None], np.int32)[0])


def choose_candidates(inputs: PairInputs, programs: Population, threads: Threads) -> np.ndarray:
    """The rank of each chosen candidate, as (blocks, individuals, LANES)."""
    n_blocks, width, _ = inputs.candidates.shape
    is_wide = np.array([False, True] * len(inputs.columns) + [True] * len(inputs.pairs), bool)
    schedule = make_schedule(programs, is_wide, width)
    choices = aligned_empty((n_blocks, len(programs), LANES), np.min_scalar_type(width - 1))
    lowest = inputs.columns.dtype.type(-np.inf)

    def work(start: int, stop: int) -> None:
        registers = new_registers(schedule, inputs.columns.dtype)
        _choose(inputs, schedule, registers, lowest, choices, start, stop)

    threads.share(work, n_blocks)
    return choices


@kernel
def _choose(
    inputs: PairInputs,
    schedule: Schedule,
    registers: np.ndarray,
    lowest: float,
    choices: np.ndarray,
    start: int,
    stop: int,
) -> None:
    """Write `choices[start:stop]`. `lowest` is minus infinity in the registers' type."""
    width = inputs.candidates.shape[1]
    for block in range(start, stop):
        _load_terminals(inputs, schedule, registers, block)
        for individual in range(len(schedule.outputs)):
            run_steps(schedule, individual, registers, width)
            outputs = schedule.outputs[individual]
            best, choice = splat(lowest, LANES), splat(np.int32(0), LANES)
            for rank in range(width):
                total = read(registers, outputs[0], rank)
                for tree in range(1, 7):
                    total = total + read(registers, outputs[tree], rank)
                better = total > best
                best, choice = where(better, total, best), where(better, rank, choice)
            store(choices, (block * choices.shape[1] + individual) * LANES, choice)


@helper
def _load_terminals(
    inputs: PairInputs, schedule: Schedule, registers: np.ndarray, block: int
) -> None:
    n_blocks, width, _ = inputs.candidates.shape
    for place in range(len(schedule.terminals)):
        terminal, operand = schedule.terminals[place], schedule.terminal_operands[place]
        pair = terminal - 2 * len(inputs.columns)
        start = terminal // 2 * n_blocks * LANES
        if not operand & 1:
            store(registers, operand, load(inputs.columns, start + block * LANES, LANES))
            continue
        for rank in range(width):
            cell = (block * width + rank) * LANES
            if pair >= 0:
                values = load(inputs.pairs, pair * n_blocks * width * LANES + cell, LANES)
            else:
                values = gather(inputs.columns, start, load(inputs.candidates, cell, LANES))
            store(registers, offset_of(operand, rank), values)
