"""The training rows as AdaptiveGPGC sees them, and the way from formulas to clusters."""

from collections.abc import Sequence

import numpy as np

from gpclust.auto.copies import Sample
from gpclust.auto.graph import build_graph
from gpclust.auto.merging import Merged, Stop, merge
from gpclust.auto.neighborhoods import Neighborhoods
from gpclust.geometry.components import link_components
from gpclust.geometry.tables import CONNECTEDNESS_NEIGHBORS, NeighborTables, build_tables
from gpclust.geometry.tiles import Neighbors
from gpclust.gp.formula import Formula
from gpclust.methods.graph.links import choose_links
from gpclust.tables.scaling import is_varying


class RowGraph:
    """A `sample` of the scaled rows, with its neighbours and graph in the selected `columns`.

    Its `rows`, links and merges are the sample's. `whole` has the tables of all the rows
    in all columns, if they are at hand.
    """

    def __init__(
        self,
        rows: np.ndarray,
        sample: Sample,
        columns: np.ndarray,
        n_neighbors: int,
        n_candidates: int,
        whole: NeighborTables | None = None,
        n_jobs: int | None = 1,
    ) -> None:
        self.n_neighbors, self.sample, self.whole = n_neighbors, sample, whole
        self.rows, self.columns = rows[sample.members], columns
        points = self.rows[:, columns]
        self.tables = build_tables(points, max(n_neighbors, CONNECTEDNESS_NEIGHBORS), n_jobs)
        has_all_rows = np.array_equal(np.sort(sample.members), np.arange(len(rows)))
        is_whole = has_all_rows and len(columns) >= is_varying(rows).sum()
        # Tied neighbours would be in the sample's order, not that of the rows.
        if whole is None and is_whole and np.diff(self.tables.distances).all():
            indices, distances, edges, lengths = self.tables
            members, places = sample.members.astype(np.int32), sample.places
            self.whole = NeighborTables(
                members[indices[places]], distances[places], members[edges], lengths
            )
        neighborhoods = Neighborhoods.of(self.tables, n_neighbors)
        self.candidates = _bind_copies(neighborhoods.nearest(n_candidates))
        self.words = neighborhoods.words(n_candidates)
        self.graph = build_graph(points, sample, neighborhoods, self.tables)

    def links(self, formulas: Sequence[Formula]) -> np.ndarray:
        return choose_links(formulas, self.rows, self.rows, self.candidates.indices, self.words)

    def merge(self, links: np.ndarray, stop: Stop) -> Merged:
        return merge(self.graph, link_components(links), stop)

    def labels(self, links: np.ndarray, stop: Stop) -> np.ndarray:
        """The cluster of every training row."""
        return merged_labels(links, self.merge(links, stop).merges)[self.sample.places]

    def follow(self, links: np.ndarray, labels: np.ndarray) -> tuple[np.ndarray, Merged]:
        """Links and merges that give `labels`. A link that would cross between clusters goes to
        the nearest candidate that does not, or else to the row itself.
        """
        rows, count = np.arange(len(links)), int(labels.max()) + 1
        options = np.column_stack([links, self.candidates.indices, rows])
        links = options[rows, (labels[options] == labels[:, None]).argmax(axis=1)]
        heads = np.unique(link_components(links), return_index=True)[1]
        merges = np.column_stack([np.unique(labels, return_index=True)[1][labels[heads]], heads])
        objective = merge(self.graph, labels, Stop(1, count, False)).objective
        return links, Merged(objective, count, merges[merges[:, 0] != heads])


def _bind_copies(candidates: Neighbors) -> Neighbors:
    """A copy of an earlier row has no candidate but that row, so equal rows share a cluster."""
    indices, distances = candidates
    is_copy = ((distances[:, 0] == 0) & (indices[:, 0] < np.arange(len(indices))))[:, None]
    return Neighbors(np.where(is_copy, indices[:, :1], indices), np.where(is_copy, 0.0, distances))


def merged_labels(links: np.ndarray, merges: np.ndarray) -> np.ndarray:
    """The connected components of the links and the merges, numbered in order of first row."""
    pieces = link_components(links)
    first, second = pieces[merges].T
    # The second of a merge is absorbed, and so appears as a second only once.
    absorber = np.arange(pieces.max() + 1)
    absorber[second] = first
    return link_components(absorber)[pieces]
