"""GPGC's fitness with an error for each row, for lexicase selection."""

import numpy as np
import pandas as pd

from gpclust.geometry.tables import NeighborTables
from gpclust.metrics.partition_scores import order_along_tree, score_partition
from gpclust.metrics.quality import far_fellows

_SMALLEST_DISTANCE = 1e-12


class FitnessByRow:
    """A row's own fitness is its connectedness, times its cluster's separation over sparsity."""

    def __init__(self, tables: NeighborTables, n_neighbors: int) -> None:
        self._tables = tables
        self._ordered = order_along_tree(tables, n_neighbors, tables.indices.shape[1])

    def __call__(self, X: np.ndarray, labels: np.ndarray) -> tuple[float, np.ndarray]:
        tables, codes = self._ordered, pd.factorize(labels)[0]
        far, errors = far_fellows(X, codes, self._tables), np.zeros(len(X))
        if codes.max() > 0:
            own, rows = codes[tables.order], np.arange(len(X))
            is_fellow = own[tables.indices] == own[:, None]
            kept = tables.closeness.sum(axis=1, where=is_fellow[:, : tables.closeness.shape[1]])
            nearest = tables.distances[rows, is_fellow.argmax(axis=1)]
            sparsity = np.full(codes.max() + 1, _SMALLEST_DISTANCE)
            np.maximum.at(
                sparsity, own, np.where(is_fellow.any(axis=1), nearest, far[tables.order])
            )
            separation, is_cut = np.full_like(sparsity, np.inf), own != own[tables.parents]
            for side in (own, own[tables.parents]):
                np.minimum.at(separation, side[is_cut], tables.parent_distances[is_cut])
            errors[tables.order] = -kept * (separation / sparsity)[own]
        return score_partition(tables, codes, far)["fitness"], errors
