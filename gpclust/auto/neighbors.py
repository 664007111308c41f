"""Some rows in one view, with their neighbours. Every family reads these, and none builds them."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np
from scipy.sparse import coo_array, csr_array

from gpclust.auto import constants
from gpclust.auto.graph import Graph
from gpclust.auto.words import Neighborhoods
from gpclust.geometry.axes import principal_coordinates
from gpclust.geometry.kmeans.runs import kmeans
from gpclust.geometry.tables import CONNECTEDNESS_NEIGHBORS, build_tables
from gpclust.geometry.tiles import Neighbors
from gpclust.gp.formula import Formula
from gpclust.methods.graph.links import choose_links
from gpclust.runtime.row_hashes import distinct_rows

# The spanning tree joins what no neighbours do, too faintly to cause a merge by itself.
_TREE_WEIGHT = 1e-9
# In more columns the shortest tree costs more than the neighbours, and one a little longer serves.
_EXACT_TREE_COLUMNS = 32


class NeighborGraph:
    """Scaled `rows`, measured in `columns`. Each stands for `counts` rows of the table."""

    def __init__(
        self,
        rows: np.ndarray,
        columns: np.ndarray,
        masses: np.ndarray,
        counts: np.ndarray,
        n_neighbors: int,
        n_candidates: int,
        n_jobs: int | None = 1,
    ) -> None:
        self.rows, self.columns, self.masses, self.counts = rows, columns, masses, counts
        self.n_neighbors, self.n_candidates = n_neighbors, min(n_candidates, n_neighbors)
        self.points = np.ascontiguousarray(rows[:, columns])
        width = max(n_neighbors, CONNECTEDNESS_NEIGHBORS)
        self.has_exact_tree = len(columns) <= _EXACT_TREE_COLUMNS
        self.tables = build_tables(self.points, width, n_jobs, self.has_exact_tree)
        self.neighborhoods = Neighborhoods.of(self.tables, n_neighbors)
        self._repeats = np.rint(masses / masses.min()).astype(int)
        self._kmeans: dict[int, np.ndarray] = {}

    def links(self, formulas: Sequence[Formula]) -> np.ndarray:
        """The row that each links to."""
        return choose_links(formulas, self.rows, self.rows, self.candidates.indices, self.words)

    @cached_property
    def candidates(self) -> Neighbors:
        """A copy of an earlier row has no candidate but that row, so equal rows share a cluster."""
        indices, distances = self.neighborhoods.nearest(self.n_candidates)
        is_copy = ((distances[:, 0] == 0) & (indices[:, 0] < np.arange(len(indices))))[:, None]
        return Neighbors(
            np.where(is_copy, indices[:, :1], indices), np.where(is_copy, 0.0, distances)
        )

    @cached_property
    def words(self) -> dict[str, np.ndarray]:
        return self.neighborhoods.words(self.n_candidates)

    @cached_property
    def originals(self) -> np.ndarray:
        """For each row, the first that is equal to it."""
        firsts, groups = distinct_rows(self.points)
        return firsts[groups]

    @cached_property
    def axes(self) -> np.ndarray:
        """The rows on their principal axes. Equal rows stay equal, whatever the rounding."""
        return principal_coordinates(self.points, constants.N_AXES)[self.originals]

    @cached_property
    def repeated_axes(self) -> np.ndarray:
        """`axes` within ±1, with each row as often as its mass says."""
        return (self.axes / (np.abs(self.axes).max() or 1.0)).repeat(self._repeats, axis=0)

    @property
    def first_repeats(self) -> np.ndarray:
        """Where each row is in `repeated_axes`."""
        return self._repeats.cumsum() - self._repeats

    def kmeans(self, count: int) -> np.ndarray:
        """Labels of `repeated_axes`. They are kept, since several families start from them."""
        if count not in self._kmeans:
            self._kmeans[count] = kmeans(self.repeated_axes, count, np.random.default_rng(count))
        return self._kmeans[count]

    @cached_property
    def graph(self) -> Graph:
        """An edge's weight is the square of its rows' shared neighbours times their lesser mass,
        and its length their lesser reach. A row's edges weigh 1 in all, on average.
        """
        indices, tables, masses = self.neighborhoods.indices, self.tables, self.masses
        n_rows, size = indices.shape
        # Copies can have no reach. They count as lying as close as any two distinct rows do.
        gaps = tables.tree_lengths[tables.tree_lengths > 0]
        reach = np.maximum(self.neighborhoods.reach, gaps.min() if len(gaps) else 1.0)
        shared = self.neighborhoods.shared(indices, size) ** 2
        shared *= n_rows / shared.sum() * np.minimum(masses[:, None], masses[indices])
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

        by_weight, is_narrow = both_ways(weights), len(self.columns) <= constants.N_CENTROID_AXES
        return Graph(
            by_weight.indptr.astype(np.int64),
            by_weight.indices.astype(np.int32),
            by_weight.data,
            both_ways(weights / lengths).data,
            np.array(self.points if is_narrow else self.axes[:, : constants.N_CENTROID_AXES]),
            masses,
            self.counts,
        )
