"""The exact Euclidean minimum spanning tree, by Boruvka's algorithm on a neighbour table."""

import numpy as np

from gpclust.geometry.components import link_components
from gpclust.geometry.tiles import Neighbors, make_tiles, search, spatial_order
from gpclust.runtime.threads import Threads


def spanning_tree(
    X: np.ndarray, neighbors: Neighbors, n_jobs: int | None = 1
) -> tuple[np.ndarray, np.ndarray]:
    """The n - 1 edges, as pairs of rows, and their lengths.

    Each round joins every component to its nearest other. The table answers that for most rows,
    and a row is searched for only while it could still beat the best edge of its component.
    """
    rows, order = np.arange(len(X)), spatial_order(X)
    tiles = make_tiles(X, order)
    labels = rows
    # A row's nearest outsider; once that has joined it, the distance remains as a lower bound.
    partner, distance = rows.copy(), np.zeros(len(X))
    edges, lengths = [], []
    with Threads(n_jobs) as threads:
        while labels.any():
            _look_up_outsiders(labels, neighbors, partner, distance)
            known = labels[partner] != labels
            best = np.full(len(X), np.inf)
            np.minimum.at(best, labels[known], distance[known])
            unsure = order[(~known & (distance < best[labels]))[order]]
            if len(unsure):
                found = search(tiles, labels, make_tiles(X, unsure), labels, 1, threads)
                partner[unsure], distance[unsure] = found.indices[:, 0], found.distances[:, 0]
            sources, labels = _join_components(labels, partner, distance)
            edges.append(np.column_stack([sources, partner[sources]]))
            lengths.append(distance[sources])
    return np.concatenate(edges).astype(np.int32), np.concatenate(lengths)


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
    # The links of a merged component close one cycle, of equally long edges. Drop one of them.
    on_cycle = targets
    for _ in range(len(targets).bit_length()):
        on_cycle = on_cycle[on_cycle]
    dropped = on_cycle[np.unique(merged, return_index=True)[1]]
    return np.delete(sources, dropped), merged[labels]
