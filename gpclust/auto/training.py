"""What is worked out from a model's training rows: each part once, when it is first needed."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gpclust.auto.copies import Copies, Sample
from gpclust.auto.neighborhoods import Neighborhoods
from gpclust.auto.panel.families import Panel
from gpclust.auto.row_graph import RowGraph
from gpclust.auto.summary import summary_rows
from gpclust.geometry.neighbors import RowIndex, nearest_neighbors
from gpclust.geometry.tables import NeighborTables
from gpclust.gp.formula import Formula
from gpclust.methods.graph.links import choose_links
from gpclust.metrics.quality import cluster_quality


@dataclass(eq=False)
class Training:
    """The scaled `rows`, measured in the selected `columns`. A `summary_size` of 0 is no limit."""

    rows: np.ndarray
    columns: np.ndarray
    n_neighbors: int
    n_candidates: int
    summary_size: int
    groups_copies: bool = True
    n_jobs: int | None = 1
    tables: NeighborTables | None = None  # of all the rows in all columns, if they are at hand

    @cached_property
    def points(self) -> np.ndarray:
        is_all = len(self.columns) == self.rows.shape[1]
        return self.rows if is_all else self.rows[:, self.columns]

    @cached_property
    def summary(self) -> np.ndarray:
        return summary_rows(self.points, self.summary_size)

    @property
    def is_summarised(self) -> bool:
        return len(self.summary) < len(self.rows)

    @cached_property
    def row_graph(self) -> RowGraph:
        members, places, masses = self._sample
        if self.is_summarised:
            places = self._index.nearest(self.points, 1, self.n_jobs).indices[:, 0].astype(np.intp)
        counts, tables = (self.n_neighbors, self.n_candidates), self.tables
        sample = Sample(members, places, masses)
        return RowGraph(self.rows, sample, self.columns, *counts, tables, self.n_jobs)

    @cached_property
    def known(self) -> tuple[np.ndarray, Neighborhoods]:
        """The points that have neighbours, and their neighbourhoods."""
        points, size = self.points[self._sample.members], self.n_neighbors
        graph = vars(self).get("row_graph")
        found = graph.tables if graph else nearest_neighbors(points, size, self.n_jobs)
        return points, Neighborhoods.of(found, size)

    def panel(self, n_neighbors: int | None) -> Panel:
        return Panel(self.points, n_neighbors, self.n_jobs)

    def links_from(self, rows: np.ndarray, formulas: Sequence[Formula]) -> np.ndarray:
        """The training row whose cluster each of these scaled rows joins."""
        members, points = self._sample.members, rows[:, self.columns]
        if self.is_summarised:  # As for the training rows outside the summary.
            return members[self._index.nearest(points, 1, self.n_jobs).indices[:, 0]]
        nearest = self._index.nearest(points, self.n_neighbors, self.n_jobs)
        words = self.known[1].words(self.n_candidates, nearest)
        candidates = members[nearest.indices[:, : self.n_candidates]]
        links, equals = choose_links(formulas, rows, self.rows, candidates, words), candidates[:, 0]
        if self._index_of_all:
            nearest = self._index_of_all.nearest(points, 1, self.n_jobs)
            equals = nearest.indices[:, 0]
        return np.where(nearest.distances[:, 0] == 0, equals, links)

    def fitness(self, labels: np.ndarray) -> float:
        """That of the GPGC paper, over all columns of the summary's rows."""
        rows, tables = self.summary, self.row_graph.whole
        if self.is_summarised and len(self.columns) == self.rows.shape[1]:
            rows, tables = self._sample.members, self.row_graph.tables
        elif self.is_summarised:
            tables = None
        return cluster_quality(self.rows[rows], labels[rows], tables=tables).fitness

    @cached_property
    def _sample(self) -> Sample:
        """Its places are only those of the summary's rows."""
        if not self.groups_copies:
            return Sample.everyone(len(self.rows))
        sample = Copies.of(self.points[self.summary]).sample(self.n_neighbors, self.n_jobs)
        return sample._replace(members=self.summary[sample.members])

    @cached_property
    def _index(self) -> RowIndex:
        return RowIndex(self.points[self._sample.members])

    @cached_property
    def _index_of_all(self) -> RowIndex | None:
        """If there are near-copies, which are not in the sample."""
        has_others = len(np.unique(self._sample.members)) < len(self.rows)
        return RowIndex(self.points) if has_others else None
