"""What a family of clusterer is. A new one is a class like these, listed in `candidates`."""

from collections.abc import Iterator, Sequence
from typing import Protocol

import numpy as np

from gpclust.auto.neighbors import NeighborGraph
from gpclust.gp.formula import Formula, parse_formula

# It links each row to its nearest candidate. A family that links no rows has this formula.
NEAREST = parse_formula("sub(0, distance)")


class Family(Protocol):
    @property
    def name(self) -> str:
        """As in `front_.family` and model files. `explain.procedure` has a sentence for each."""

    @property
    def formula(self) -> Formula:
        """How a row rates its nearest rows. At `predict` it joins the best."""

    def propose(self, rows: NeighborGraph, counts: Sequence[int]) -> Iterator[np.ndarray]:
        """Partitions of the rows, with about these numbers of clusters. The seed has no say."""
