"""The Euclidean minimum spanning tree, by Boruvka's algorithm on a neighbour table."""

import numpy as np

from gpclust.geometry.components import link_components
from gpclust.geometry.neighbors import RowIndex
from gpclust.geometry.tiles import Neighbors

_ROWS_A_PROBE = 64


def spanning_tree(
    X: np.ndarray, neighbors: Neighbors, n_jobs: int | None = 1, exact: bool = True
) -> tuple[np.ndarray, np.ndarray]:
    """The n - 1 edges, as pairs of rows, and their lengths.

    Each round joins every component to its nearest other. The table answers that for most rows,
    and a row is searched for only while it could still beat the best edge of its component.
    Unless the tree is to be `exact`, only components that the table gives no way out of are
    searched from, and only from a few of their rows. The tree is then a little longer.
    """
    index, labels = RowIndex(X), np.arange(len(X))
    # A row's nearest outsider; once that has joined it, the distance remains as a lower bound.
    partner, distance = np.arange(len(X)), np.zeros(len(X))
    may_search = np.full(len(X), exact)
    edges, lengths = [], []
    while labels.any():
        _look_up_outsiders(labels, neighbors, partner, distance)
        known = labels[partner] != labels
        best = np.full(len(X), np.inf)
        np.minimum.at(best, labels[known], distance[known])
        if not exact:
            may_search |= np.isinf(best[labels]) & _is_probe(labels)
        unsure = may_search & ~known & (distance < best[labels])
        if unsure.any():
            found = index.nearest_outside(labels, unsure, 1, n_jobs)
            partner[unsure], distance[unsure] = found.indices[:, 0], found.distances[:, 0]
        sources, labels = _join_components(labels, partner, distance)
        edges.append(np.column_stack([sources, partner[sources]]))
        lengths.append(distance[sources])
    return np.concatenate(edges).astype(np.int32), np.concatenate(lengths)


def _is_probe(labels: np.ndarray) -> np.ndarray:
    """Marks a few rows of every component."""
    is_probe = np.arange(len(labels)) % _ROWS_A_PROBE == 0
    is_probe[np.unique(labels, return_index=True)[1]] = True
    return is_probe


def _look_up_outsiders(
    labels: np.ndarray, neighbors: Neighbors, partner: np.ndarray, distance: np.ndarray
) -> None:
    """Where the table has a row's nearest outsider, write it; elsewhere tighten the bound."""
    outside = labels[neighbors.indices] != labels[:, None]
    rows = np.flatnonzero(outside.any(axis=1))
    ranks = outside[rows].argmax(axis=1)
    np.maximum(distance, neighbors.distances[:, -1], out=distance)
    partner[rows] = neighbors.indices[rows, ranks]
    distance[rows] = neighbors.distances[rows, ranks]


def _join_components(
    labels: np.ndarray, partner: np.ndarray, distance: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The rows whose edges enter the tree, and the new labels."""
    ranked = np.lexsort((np.where(labels[partner] != labels, distance, np.inf), labels))
    sources = ranked[np.flatnonzero(np.diff(labels[ranked], prepend=-1))]
    targets = labels[partner[sources]]
    merged = link_components(targets)
    # The links of a merged component close one cycle. In an exact tree its edges are equally long.
    on_cycle = targets
    for _ in range(len(targets).bit_length()):
        on_cycle = on_cycle[on_cycle]
    dropped = on_cycle[np.unique(merged, return_index=True)[1]]
    return np.delete(sources, dropped), merged[labels]
