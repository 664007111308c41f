"""The functions and leaves that programs are made of."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

ADD, SUB, MUL, DIV, ABSADD, ABSSUB, MAX, MIN, IFPOS, CONCAT, TERMINAL, CONSTANT = range(12)


class Function(NamedTuple):
    code: int
    arity: int
    apply: Callable[..., np.ndarray]


def _protected_divide(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return np.where(b == 0, 1.0, np.divide(a, b))


def _if_positive(test: np.ndarray, a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return np.where(test > 0, a, b)


FUNCTIONS = {
    "add": Function(ADD, 2, np.add),
    "sub": Function(SUB, 2, np.subtract),
    "mul": Function(MUL, 2, np.multiply),
    "div": Function(DIV, 2, _protected_divide),
    "absadd": Function(ABSADD, 2, lambda a, b: np.abs(a + b)),
    "abssub": Function(ABSSUB, 2, lambda a, b: np.abs(a - b)),
    "max": Function(MAX, 2, np.maximum),
    "min": Function(MIN, 2, np.minimum),
    "ifpos": Function(IFPOS, 3, _if_positive),
    # Joins two lists of values, so it is taken out of a formula before that is evaluated.
    "concat": Function(CONCAT, 2, lambda a, b: np.concatenate([a, b])),
}
FUNCTION_NAMES = tuple(FUNCTIONS)
ARITHMETIC = tuple(name for name in FUNCTIONS if name != "concat")


class Grammar(NamedTuple):
    """What an individual may be. A terminal is an index into `terminals`."""

    terminals: tuple[str, ...]
    n_trees: int
    max_depth: int
    functions: tuple[str, ...] = ARITHMETIC
