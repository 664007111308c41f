"""The rows that a search reads."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from gpclust.methods.rules.model import Rules, Test, labels_of
from gpclust.tables.kinds.base import Kind
from gpclust.tables.kinds.categories import UNSEEN


@dataclass(frozen=True, eq=False)
class SearchTable:
    numbers: np.ndarray  # (rows, columns), with NaN for a gap
    fills: np.ndarray
    kinds: list[Kind]

    @cached_property
    def cells(self) -> np.ndarray:
        """(columns, rows), with gaps filled. Among categories, a gap is an unseen one."""
        fills = np.where([kind.is_measured for kind in self.kinds], self.fills, UNSEEN)
        return np.ascontiguousarray(np.where(np.isnan(self.numbers), fills, self.numbers).T)

    @cached_property
    def numeric(self) -> np.ndarray:
        """The columns of amounts that vary."""
        is_measured = np.array([kind.is_measured for kind in self.kinds])
        return np.flatnonzero(is_measured & (np.ptp(self.cells, axis=1) > 0))

    @property
    def categorical(self) -> list[int]:
        return [column for column, kind in enumerate(self.kinds) if not kind.is_measured]

    def take(self, rows: np.ndarray) -> Self:
        return replace(self, numbers=self.numbers[rows])

    def holds(self, test: Test) -> np.ndarray:
        return test.holds(self.numbers, self.fills)

    def count_right(self, rules: Rules, classes: np.ndarray) -> int:
        return int((labels_of(rules, self.numbers, self.fills) == classes).sum())
