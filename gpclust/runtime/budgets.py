"""Budgets of evaluations, and when a search is over."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field

import pandas as pd

from gpclust.runtime.errors import InputError

# A search that only its budget can end gives up after so many generations with nothing new.
_STALLED_GENERATIONS = 100


def require_an_end(generations: int | None, max_evaluations: int | None) -> None:
    if generations is None and max_evaluations is None:
        raise InputError("generations may be None only if max_evaluations is given.")


def reason_to_end(
    spent: Sequence[int], generations: int | None, max_evaluations: int | None
) -> str | None:
    """Why a search is over, given the evaluations that it had `spent` after each generation."""
    if spent[-1] == max_evaluations:
        return "max_evaluations"
    if len(spent) == generations:
        return "generations"
    if generations is None and len(spent) > _STALLED_GENERATIONS:
        return "stalled" if spent[-1 - _STALLED_GENERATIONS] == spent[-1] else None
    return None


@dataclass
class Budget:
    """For a search whose individuals are not formulas: `most` distinct ones may be scored."""

    most: int | None = None
    is_random: bool = False
    spent: int = 0
    _hashes: set[int] = field(default_factory=set)
    marks: list[int] = field(default_factory=list)  # What had been spent after each round.

    @property
    def left(self) -> float:
        return (self.most or math.inf) - self.spent

    def pays_for(self, individual: bytes) -> bool:
        """Whether it may be scored. One that was met before is free."""
        if (key := hash(individual)) not in self._hashes and self.left:
            self._hashes.add(key)
            self.spent += 1
        return key in self._hashes

    def end_round(self) -> None:
        self.marks.append(self.spent)

    def history(self, round_name: str) -> pd.DataFrame:
        return pd.DataFrame(enumerate(self.marks), columns=[round_name, "evaluations"], dtype=int)
