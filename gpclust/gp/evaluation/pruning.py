"""Cutting the branches that the ranges of the terminals make dead, before a batch is run.

Evolution keeps many, as in `ifpos(0.3, a, b)` or `max(a, add(b, 1))` on features in [0, 1].
Subtrees that are equal without them are then shared. No value changes by a single bit.
"""

from typing import Any

import numpy as np

from gpclust.compilation.jit import kernel
from gpclust.gp.nodes import NODE, NodeStore, intern, with_store
from gpclust.gp.opcodes import arity, code_table, switch
from gpclust.gp.population import Population
from gpclust.gp.primitive import UNKNOWN
from gpclust.gp.primitives import CONSTANT, INLINED, TERMINAL

# Ranges are widened by more than float32's rounding and underflow. One that nears its overflow
# becomes unknown: only such a value can be infinite or NaN.
_ROUNDING, _UNDERFLOW, _OVERFLOW = 1e-6, 1e-30, 1e30
_N_TESTS = code_table(lambda primitive: primitive.n_tests)
# Those that give one of the two arguments after their tests.
_PICKS = code_table(lambda primitive: primitive.branch is not None)


def _compiled(rule: str, otherwise: str) -> Any:
    """One of the table's rules, as a function of an opcode and three ranges."""
    cases = {code: (getattr(p, rule), ", ".join("abc"[: p.arity])) for code, p in INLINED.items()}
    return switch("a, b, c", {code: case for code, case in cases.items() if case[0]}, otherwise)


_live_branch = _compiled("branch", otherwise="-1")
_bounds = _compiled("bounds", otherwise="-1e999, 1e999")  # Python reads these as infinite.


def pruned(population: Population, terminal_ranges: np.ndarray) -> Population:
    """Individuals with the same values, given each terminal's (lowest, highest)."""
    population.names()  # It refuses a stray opcode.
    nodes = population.nodes

    def build(store: NodeStore) -> np.ndarray:
        stand_ins, ranges = np.zeros(len(nodes), np.int32), np.empty((len(nodes), 2))
        _prune(store, nodes, terminal_ranges, ranges, stand_ins, np.empty(3, np.int32))
        return stand_ins[population.roots]

    return Population(*with_store(np.empty(0, NODE), len(nodes) + 1, build), population.own)


@kernel
def _prune(
    store: NodeStore,
    nodes: np.ndarray,
    terminal_ranges: np.ndarray,
    ranges: np.ndarray,
    stand_ins: np.ndarray,
    arguments: np.ndarray,
) -> None:
    """Write the number in `store` that stands in for each node. `ranges` are of those numbers."""
    for number in range(len(nodes)):
        node = nodes[number]
        if node.code == CONSTANT:
            low = high = node.value
        elif node.code == TERMINAL:
            low, high = terminal_ranges[int(node.value), 0], terminal_ranges[int(node.value), 1]
        else:
            is_finite, n_tests = True, _N_TESTS[node.code]
            for which in range(3):
                arguments[which] = argument = stand_ins[node.arguments[which]]
                is_value = (which >= n_tests) & (which < arity(node.code))
                is_finite &= (not is_value) | (ranges[argument, 1] < np.inf)
            i, j, k = arguments[0], arguments[1], arguments[2]
            a, b = (ranges[i, 0], ranges[i, 1]), (ranges[j, 0], ranges[j, 1])
            c = ranges[k, 0], ranges[k, 1]
            which = _live_branch(node.code, a, b, c)
            if _PICKS[node.code] and arguments[n_tests] == arguments[n_tests + 1]:
                which = n_tests
            if which >= 0:
                stand_ins[number] = arguments[which]
                continue
            low, high = _bounds(node.code, a, b, c) if is_finite else UNKNOWN
        size = max(-low, high)
        margin = size * _ROUNDING + _UNDERFLOW
        low, high = (low - margin, high + margin) if size < _OVERFLOW else UNKNOWN
        stand_ins[number] = new = intern(store, node.code, node.value, arguments)
        ranges[new, 0], ranges[new, 1] = low, high
