"""All that the graph methods and the quality measures need to know about distances."""

from typing import NamedTuple

import numpy as np

from gpclust.geometry.neighbors import nearest_neighbors
from gpclust.geometry.spanning_tree import spanning_tree
from gpclust.runtime.errors import InputError

CONNECTEDNESS_NEIGHBORS = 10


class NeighborTables(NamedTuple):
    """Each row's nearest neighbours, and the minimum spanning tree."""

    indices: np.ndarray  # (n, width) int32
    distances: np.ndarray  # (n, width)
    tree_edges: np.ndarray  # (n - 1, 2) int32
    tree_lengths: np.ndarray  # (n - 1,)


def default_candidates(n_rows: int) -> int:
    """The paper's l: the cube root of n, rounded up, and at least 2."""
    root = round(n_rows ** (1 / 3))
    return max(root + (root**3 < n_rows), 2)


def build_tables(
    X: np.ndarray, n_neighbors: int | None = None, n_jobs: int | None = 1, exact_tree: bool = True
) -> NeighborTables:
    """The tables of X as given: `n_neighbors` wide, or as wide as GPGC needs by default.

    With too few rows for that, every other row is a neighbour. A tree that is not exact costs
    next to nothing, and serves where it only has to join the rows.
    """
    if len(X) == 1:
        nothing = np.empty((1, 0), np.int32)
        return NeighborTables(nothing, np.empty((1, 0)), nothing.reshape(0, 2), np.empty(0))
    width = n_neighbors or max(default_candidates(len(X)), CONNECTEDNESS_NEIGHBORS)
    neighbors = nearest_neighbors(X, min(width, len(X) - 1), n_jobs)
    return NeighborTables(*neighbors, *spanning_tree(X, neighbors, n_jobs, exact_tree))


def ensure_tables(
    X: np.ndarray, n_neighbors: int, tables: NeighborTables | None, n_jobs: int | None = 1
) -> NeighborTables:
    """`tables`, if they are given and at least `n_neighbors` wide; otherwise new ones."""
    if tables is None or tables.indices.shape[1] < min(n_neighbors, len(X) - 1):
        return build_tables(X, n_neighbors, n_jobs)
    if not _describes(tables, X):
        raise InputError("The neighbour tables were built from other data, or with other scaling.")
    return tables


def _describes(tables: NeighborTables, X: np.ndarray) -> bool:
    rows, edges = tables.indices, tables.tree_edges
    if len(rows) != len(X) or edges.shape != (len(X) - 1, 2):
        return False
    if any(a.size and not 0 <= a.min() <= a.max() < len(X) for a in (rows, edges)):
        return False
    lengths = np.linalg.norm(X[edges[:, 0]] - X[edges[:, 1]], axis=1)
    return bool(np.allclose(lengths, tables.tree_lengths, rtol=1e-9, atol=0))
