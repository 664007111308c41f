"""The weighted neighbour graph on which boundaries between clusters are measured."""

from typing import NamedTuple

import numpy as np
from scipy.sparse import coo_array, csr_array

from gpclust.auto.axes import principal_coordinates
from gpclust.auto.copies import Sample
from gpclust.auto.neighborhoods import Neighborhoods
from gpclust.geometry.tables import NeighborTables

# Centroids are compared on this many axes, so that wide data costs no more to score.
_MOST_AXES = 16
# The spanning tree joins what no neighbours do, too faintly to cause a merge by itself.
_TREE_WEIGHT = 1e-9


class ValleyRule(NamedTuple):
    """When a boundary counts as a valley. `objective` applies it."""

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


def build_graph(
    X: np.ndarray, sample: Sample, neighborhoods: Neighborhoods, tables: NeighborTables
) -> Graph:
    """An edge's weight is the square of its rows' shared neighbours times their lesser mass, and
    its length their lesser reach. A row's edges weigh 1 in all, on average, if masses are equal.
    """
    indices, reach = neighborhoods.indices, neighborhoods.reach
    n_rows, size = indices.shape
    # Copies of a row can have no reach. They count as lying as close as any two distinct rows do.
    gaps = tables.tree_lengths[tables.tree_lengths > 0]
    reach = np.maximum(reach, gaps.min() if len(gaps) else 1.0)
    shared = neighborhoods.shared(indices, size) ** 2
    shared *= n_rows / shared.sum() * np.minimum(sample.masses[:, None], sample.masses[indices])
    weights = np.r_[shared.ravel(), np.full(n_rows - 1, _TREE_WEIGHT)]
    lengths = np.r_[
        np.minimum(reach[:, None], reach[indices]).ravel(),
        np.maximum(tables.tree_lengths, reach.min()),
    ]
    first = np.r_[np.arange(n_rows).repeat(size), tables.tree_edges[:, 0]]
    second = np.r_[indices.ravel(), tables.tree_edges[:, 1]]

    def both_ways(values: np.ndarray) -> csr_array:
        ends = np.r_[first, second], np.r_[second, first]
        return coo_array((np.r_[values, values], ends), shape=(n_rows, n_rows)).tocsr()

    by_weight = both_ways(weights)
    return Graph(
        by_weight.indptr.astype(np.int64),
        by_weight.indices.astype(np.int32),
        by_weight.data,
        both_ways(weights / lengths).data,
        np.array(X, order="C")
        if X.shape[1] <= _MOST_AXES
        else principal_coordinates(X, _MOST_AXES),
        sample.masses,
        np.bincount(sample.places, minlength=n_rows),
    )
