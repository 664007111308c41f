"""The family whose clusters are the communities of the neighbour graph."""

from collections.abc import Iterator, Sequence

import numpy as np

from gpclust.auto import constants
from gpclust.auto.families.base import NEAREST
from gpclust.auto.families.louvain import communities
from gpclust.auto.neighbors import NeighborGraph


class Communities:
    """The resolution, and not a count, decides how many clusters there are."""

    name, formula = "communities", NEAREST

    def propose(self, rows: NeighborGraph, counts: Sequence[int]) -> Iterator[np.ndarray]:
        found = communities(rows.graph, constants.RESOLUTIONS)
        yield from {labels.max(): labels for labels in found if labels.any()}.values()
