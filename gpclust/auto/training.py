"""What a fitted model knows of its training rows. Each part is worked out when first needed."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pandas as pd

from gpclust.auto.neighbors import NeighborGraph
from gpclust.auto.sample import Sample
from gpclust.auto.views import View
from gpclust.geometry.neighbors import RowIndex
from gpclust.gp.formula import Formula
from gpclust.methods.graph.links import choose_links
from gpclust.runtime.row_hashes import row_hashes


@dataclass(eq=False)
class Training:
    """The chosen view's `rows`, with their gaps filled, and the sample that was clustered."""

    view: View
    rows: np.ndarray
    sample: Sample
    n_neighbors: int
    n_candidates: int
    n_jobs: int | None

    @cached_property
    def points(self) -> np.ndarray:
        return self.view.measured(self.rows)

    @cached_property
    def graph(self) -> NeighborGraph:
        members, _, masses = self.sample
        sizes = self.n_neighbors, self.n_candidates
        rows, counts = self.rows[members], self.sample.counts
        return NeighborGraph(rows, self.view.columns, masses, counts, *sizes, self.n_jobs)

    def equal_rows(self, rows: np.ndarray, is_unknown: np.ndarray) -> np.ndarray:
        """For each prepared row, a training row that is equal to it in this view, or else -1."""
        hashes, firsts = self._hashes
        found = hashes.get_indexer(row_hashes(self.view.blanked(rows, is_unknown)))
        return np.where(found < 0, -1, firsts[found])

    def nearest(self, rows: np.ndarray) -> np.ndarray:
        """The training row, of those in the sample, that is nearest to each of these."""
        found = self._index.nearest(self.view.measured(rows), 1, self.n_jobs)
        return self.sample.members[found.indices[:, 0]]

    def linked(self, rows: np.ndarray, formulas: Sequence[Formula]) -> np.ndarray:
        """The training row, of each one's candidates, that the formulas rate highest."""
        found = self._index.nearest(self.view.measured(rows), self.n_neighbors, self.n_jobs)
        words = self.graph.neighborhoods.words(self.n_candidates, found)
        candidates = found.indices[:, : self.n_candidates]
        return self.sample.members[choose_links(formulas, rows, self.graph.rows, candidates, words)]

    @cached_property
    def _index(self) -> RowIndex:
        return RowIndex(self.points[self.sample.members])

    @cached_property
    def _hashes(self) -> tuple[pd.Index, np.ndarray]:
        hashes = row_hashes(self.view.blanked(self.view.rows, self.view.is_unknown))
        hashes, firsts = np.unique(hashes, return_index=True)
        return pd.Index(hashes), firsts
