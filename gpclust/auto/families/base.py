"""What a family of clusterer is. A new one is a class like these, listed in `pipeline`."""

from collections.abc import Iterator, Sequence
from typing import Protocol

import numpy as np

from gpclust.auto.neighbors import NeighborGraph


class Family(Protocol):
    @property
    def name(self) -> str:
        """As in `front_.family` and model files. `explain.procedure` has a sentence for each."""

    def propose(self, rows: NeighborGraph, counts: Sequence[int]) -> Iterator[np.ndarray]:
        """Partitions of the rows, with about these numbers of clusters. The seed has no say."""
