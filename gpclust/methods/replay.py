"""What a GP estimator offers to the code that explains it."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

import numpy as np

from gpclust.gp.formula import Formula, terminals_in
from gpclust.gp.simplify import substitute
from gpclust.methods.graph.links import side_and_column

# What formulas read: a column, by its index, or a terminal that is a word.
Input = int | str


def input_of(terminal: str) -> Input:
    """The column of a terminal such as I0F3, I1F3 or F3. Any other stands for itself."""
    feature = side_and_column(terminal) or side_and_column(f"I0{terminal}")
    return feature[1] if feature else terminal


class Replay(ABC):
    """A fitted model's clustering of its training rows, to be run again with other formulas."""

    @abstractmethod
    def keeps(self, formulas: list[Formula]) -> bool:
        """Whether these formulas decide as the model's do. It is called often, mostly to fail."""

    @abstractmethod
    def labels(self, formulas: list[Formula]) -> np.ndarray:
        """The partition that these formulas give."""

    @abstractmethod
    def mean(self, terminal: str) -> float:
        """A terminal's mean over the training rows."""

    def inputs(self, formulas: Sequence[Formula]) -> set[Input]:
        """What the partition depends on, to be ranked."""
        return set(map(input_of, terminals_in(*formulas)))

    def labels_without(self, formulas: Sequence[Formula], left_out: Input) -> np.ndarray:
        """The partition when an input is held at its mean, and so tells no rows apart."""
        held = (name for name in terminals_in(*formulas) if input_of(name) == left_out)
        means = {name: self.mean(name) for name in held}
        return self.labels([substitute(formula, means) for formula in formulas])

    def link_ranks(self) -> np.ndarray | None:
        """If rows choose neighbours, the rank of each one's choice, where 1 is the nearest."""
        return None

    def centres(self, formulas: list[Formula]) -> np.ndarray | None:
        """If rows join their nearest centre, short numbers for centres that suit these formulas."""
        return None
