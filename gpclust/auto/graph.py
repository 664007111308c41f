"""The weighted neighbour graph, as kernels read it."""

from typing import NamedTuple

import numpy as np


class ValleyRule(NamedTuple):
    """When a boundary counts as a valley. `families.valleys.objective` applies it."""

    # A cut through an even cloud of rows has a few times this density.
    density: float = 0.085
    # Centroids that are more reaches apart than this leave room for a gap to occur by chance.
    long: float = 6.0
    # An even split of all the rows gets this much more benefit of the doubt.
    dominance: float = 0.7


class Graph(NamedTuple):
    """Symmetric, in compressed rows. Flux is weight over length: summed along a boundary, it is
    in proportion to the density of rows there.
    """

    starts: np.ndarray  # (n + 1,) int64
    others: np.ndarray  # (edges,) int32
    weights: np.ndarray  # (edges,)
    fluxes: np.ndarray  # (edges,)
    coordinates: np.ndarray  # (n, axes)
    masses: np.ndarray  # (n,) 1 on average
    counts: np.ndarray  # (n,) int64: the training rows that each stands for
    valley: ValleyRule = ValleyRule()
