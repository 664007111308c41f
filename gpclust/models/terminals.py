"""Terminals that read a feature: F3 or I0F3 of a row, and I1F3 of its candidate."""

import re
from collections.abc import Sequence

import numpy as np

from gpclust.gp.formula import Formula, terminals_in

_FEATURE = re.compile(r"(?:I([01]))?F(0|[1-9]\d*)")


def row_terminals(columns: Sequence[int]) -> tuple[str, ...]:
    return tuple(f"F{column}" for column in columns)


def pair_terminals(columns: Sequence[int]) -> tuple[str, ...]:
    """For each column, its name in a row and in that row's candidate."""
    return tuple(f"I{side}F{column}" for column in columns for side in (0, 1))


def side_and_column(terminal: str) -> tuple[int, int] | None:
    """What a terminal reads, where side 1 is the candidate, or None if it is not a feature."""
    match = _FEATURE.fullmatch(terminal)
    return (int(match[1] or 0), int(match[2])) if match else None


def columns_read(formulas: Sequence[Formula]) -> np.ndarray:
    features = filter(None, map(side_and_column, terminals_in(*formulas)))
    return np.array(sorted({column for _, column in features}), dtype=np.intp)
