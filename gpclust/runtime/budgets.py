"""A budget of evaluations, for the evolved methods whose individuals are not formulas."""

import math
from dataclasses import dataclass, field

import pandas as pd


@dataclass
class Budget:
    """`most` distinct individuals may be scored. A search that `is_random` inherits nothing."""

    most: int | None = None
    is_random: bool = False
    spent: int = 0
    _hashes: set[int] = field(default_factory=set)
    _marks: list[int] = field(default_factory=list)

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
        self._marks.append(self.spent)

    def history(self, round_name: str) -> pd.DataFrame:
        """What had been spent at the end of each round."""
        return pd.DataFrame(enumerate(self._marks), columns=[round_name, "evaluations"], dtype=int)
