"""Which candidate each row links to, for every individual of a batch."""

from functools import partial
from typing import NamedTuple

import numpy as np

from gpclust.compilation.jit import helper, kernel
from gpclust.compilation.randomness import mix
from gpclust.compilation.simd import (
    LANES,
    Lanes,
    aligned_empty,
    gather,
    lane_bits,
    load,
    opaque,
    splat,
    store,
    where,
)
from gpclust.gp.evaluation.interpreter import locate, new_registers, offset_of, read, run_steps
from gpclust.gp.evaluation.pruning import pruned
from gpclust.gp.evaluation.schedule import Schedule, make_schedule, raise_any_fault
from gpclust.gp.population import Population
from gpclust.runtime.threads import Threads

# A wider tile's live values would overflow the L2 cache.
_WIDEST_TILE = 16
_TREES_AT_ONCE = 7
# A second schedule repays its cost on so many pairs of a row and a candidate.
_PAIRS_FOR_A_SCHEDULE = 20_000


class PairInputs(NamedTuple):
    """The terminals' values, for rows in blocks of LANES.

    Terminal 2j is a row's `columns[j]` and 2j + 1 its candidate's. Those after them are `pairs`.

    A column scaled to [0, 1] is positive in all rows but one, so most blocks could do without one
    branch of each test on it. Where that pays, they form a second group with narrower ranges.
    """

    columns: np.ndarray  # (columns, blocks * LANES)
    pairs: np.ndarray  # (pair terminals, blocks, l, LANES)
    candidates: np.ndarray  # (blocks, l, LANES) int32
    groups: np.ndarray  # (blocks,): each block's.
    ranges: np.ndarray  # (groups, terminals, 2): the lowest and highest of each


def pair_inputs(
    columns: np.ndarray, pairs: np.ndarray, candidates: np.ndarray, dtype: type
) -> PairInputs:
    """Lay out `columns` (n, any), `pairs` (any, n, l) and `candidates` (n, l) for the kernel."""
    n_rows, width = candidates.shape
    n_blocks = -(-n_rows // LANES)
    # The last block is filled up with the last row, so that functions meet no made-up values.
    rows = np.minimum(np.arange(n_blocks * LANES), n_rows - 1)

    def in_blocks(tables: np.ndarray, dtype: type) -> np.ndarray:
        padded = tables[:, rows].astype(dtype, copy=False)  # type: ignore[var-annotated]
        return padded.reshape(len(tables), n_blocks, LANES, width).swapaxes(2, 3).copy()

    by_column = np.empty((columns.shape[1], n_blocks * LANES), dtype)
    by_column[:, :n_rows], by_column[:, n_rows:] = columns.T, columns[-1:].T
    linked = in_blocks(candidates[None], np.int32)[0]
    is_inner = np.ones(n_rows, bool)
    is_inner[columns.argmin(axis=0)[columns.min(axis=0) == 0]] = False
    groups = is_inner[rows].reshape(n_blocks, LANES).all(axis=1) & is_inner[linked].all(axis=(1, 2))
    groups &= groups.sum() * LANES * width >= _PAIRS_FOR_A_SCHEDULE and not groups.all()
    grouped = [columns, columns[is_inner]] if groups.any() else [columns]
    ranges = np.array([_ranges(own, pairs) for own in grouped])
    return PairInputs(by_column, in_blocks(pairs, dtype), linked, groups.astype(np.intp), ranges)


def _ranges(columns: np.ndarray, pairs: np.ndarray) -> np.ndarray:
    ranges = [(values.min(), values.max()) for values in (*columns.T, *pairs)]
    repeats = [2] * columns.shape[1] + [1] * len(pairs)
    return np.array(ranges, np.float64).reshape(-1, 2).repeat(repeats, axis=0)


def choose_candidates(
    inputs: PairInputs, programs: Population, threads: Threads
) -> tuple[np.ndarray, np.ndarray]:
    """The rank of each chosen candidate, as (blocks, individuals, LANES), and who is undefined.

    That is an individual with a similarity that is not finite, if users' primitives are in play.
    """
    n_blocks, n_candidates, _ = inputs.candidates.shape
    width = -(-n_candidates // -(-n_candidates // _WIDEST_TILE))
    is_wide = np.array([False, True] * len(inputs.columns) + [True] * len(inputs.pairs), bool)
    rank_type = np.min_scalar_type(n_candidates - 1)
    choices = aligned_empty((n_blocks, len(programs), LANES), rank_type)
    undefined = np.zeros(len(programs), bool)
    checked = undefined if programs.own else undefined[:0]

    dtype, schedules = inputs.columns.dtype, {}

    def prepare(group: int, _: int) -> None:
        live = pruned(programs, inputs.ranges[group])
        schedules[group] = make_schedule(live, is_wide, width, dtype)

    def work(start: int, stop: int) -> None:
        best = aligned_empty((len(programs), LANES), dtype)
        ranks = aligned_empty((len(programs), LANES), np.int32)
        for group, schedule in schedules.items():
            blocks = start + np.flatnonzero(inputs.groups[start:stop] == group)
            registers = new_registers(schedule, dtype)
            _choose(inputs, schedule, registers, width, best, ranks, choices, checked, blocks)

    threads.share(prepare, len(inputs.ranges), 1)
    threads.share(work, n_blocks)
    for schedule in schedules.values():
        raise_any_fault(schedule, programs)
    return choices, undefined


def choice_keys(choices: np.ndarray, threads: Threads) -> np.ndarray:
    """A hash of each individual's choices. Many formulas choose alike, and are scored only once."""
    words, keys = choices.view(np.uint64), np.zeros(choices.shape[1], np.uint64)
    threads.share(partial(_hash_choices, words, keys), len(keys), -(-len(keys) // threads.count))
    return keys


@kernel
def _hash_choices(words: np.ndarray, keys: np.ndarray, start: int, stop: int) -> None:
    # One for each word of a block, so that the long loop is vector code.
    n_words = words.shape[2]
    hashes = np.zeros((stop - start) * n_words, np.uint64)
    for block in range(len(words)):
        row = words[block, start:stop].ravel()
        for place in range(len(hashes)):
            hashes[place] = mix(hashes[place], row[place])
    for place in range(len(hashes)):
        keys[start + place // n_words] = mix(keys[start + place // n_words], hashes[place])


@kernel
def _choose(
    inputs: PairInputs,
    schedule: Schedule,
    registers: np.ndarray,
    width: int,
    best: np.ndarray,
    ranks: np.ndarray,
    choices: np.ndarray,
    undefined: np.ndarray,
    blocks: np.ndarray,
) -> None:
    """Write `choices[blocks]`, taking `width` candidates at a time.

    `best` and `ranks` carry each individual's leading candidates from one tile to the next.
    `undefined` is set where a similarity is not finite, unless it is empty.
    """
    n_individuals = len(schedule.outputs)
    for block in blocks:
        for first in range(0, inputs.candidates.shape[1], width):
            _load_terminals(inputs, schedule, registers, block, first, width)
            for individual in range(n_individuals):
                run_steps(schedule, individual, registers, width)
                top, rank = splat(best.dtype.type(-np.inf), LANES), splat(np.int32(0), LANES)
                if first:
                    top = load(best, individual * LANES, LANES)
                    rank = load(ranks, individual * LANES, LANES)
                terms = _terms(schedule, individual, registers, width)
                top, rank, is_undefined = _best_in_tile(
                    registers, terms, first, width, top, rank, len(undefined) > 0
                )
                if is_undefined:
                    undefined[individual] = True
                if first + width < inputs.candidates.shape[1]:
                    store(best, individual * LANES, top)
                    store(ranks, individual * LANES, rank)
                else:
                    store(choices, (block * n_individuals + individual) * LANES, rank)


@helper
def _terms(
    schedule: Schedule, individual: int, registers: np.ndarray, width: int
) -> tuple[int, ...]:
    """Seven operands whose sum, from first to last, is the individual's similarity.

    Trees beyond seven are first added up in a spare register, and -0.0 stands in for those lacking.
    """
    outputs, spare = schedule.outputs[individual], schedule.n_values - width * LANES
    head, extra = outputs[0], max(len(outputs) - _TREES_AT_ONCE, 0)
    for tree in range(1, extra + 1):
        for column in range(width):
            total = read(registers, head, column) + read(registers, outputs[tree], column)
            store(registers, spare + column * LANES, total)
        head = spare + 1
    if len(outputs) < _TREES_AT_ONCE:
        store(registers, spare, splat(registers.dtype.type(-0.0), LANES))

    def term(place: int) -> int:
        return outputs[extra + place] if place < len(outputs) else spare

    return head, term(1), term(2), term(3), term(4), term(5), term(6)


@helper
def _best_in_tile(
    registers: np.ndarray,
    terms: tuple[int, ...],
    first: int,
    width: int,
    top: Lanes,
    rank: Lanes,
    checks: bool,
) -> tuple[Lanes, Lanes, bool]:
    """The top similarity and its rank, once this tile's candidates have had their turn.

    Only a greater similarity wins, so NaN loses, and a candidate may safely be tried twice.
    If it `checks`, the last result says whether any similarity was not finite.
    """
    (a, a_step), (b, b_step), (c, c_step) = locate(terms[0]), locate(terms[1]), locate(terms[2])
    (d, d_step), (e, e_step), (f, f_step) = locate(terms[3]), locate(terms[4]), locate(terms[5])
    (g, g_step), column, is_undefined = locate(terms[6]), first, False
    while column < first + width:
        total = load(registers, a, LANES) + load(registers, b, LANES) + load(registers, c, LANES)
        total = total + load(registers, d, LANES) + load(registers, e, LANES)
        total = total + load(registers, f, LANES) + load(registers, g, LANES)
        if checks:
            is_undefined |= lane_bits(total - total != 0.0) != 0
        top, rank = where(total > top, total, top), where(total > top, column, rank)
        a, b, c, d = a + a_step, b + b_step, c + c_step, d + d_step
        e, f, g, column = e + e_step, f + f_step, g + g_step, opaque(column + 1)
    return top, rank, is_undefined


@helper
def _load_terminals(
    inputs: PairInputs,
    schedule: Schedule,
    registers: np.ndarray,
    block: int,
    first: int,
    width: int,
) -> None:
    """Load a tile. Past the last candidate, that one is repeated."""
    n_blocks, n_candidates, _ = inputs.candidates.shape
    for place in range(len(schedule.terminals)):
        terminal, operand = schedule.terminals[place], schedule.terminal_operands[place]
        pair = terminal - 2 * len(inputs.columns)
        start = terminal // 2 * n_blocks * LANES
        if not operand & 1:
            store(registers, operand, load(inputs.columns, start + block * LANES, LANES))
            continue
        for column in range(width):
            cell = (block * n_candidates + min(first + column, n_candidates - 1)) * LANES
            if pair >= 0:
                values = load(inputs.pairs, pair * inputs.candidates.size + cell, LANES)
            else:
                values = gather(inputs.columns, start, load(inputs.candidates, cell, LANES))
            store(registers, offset_of(operand, column), values)
