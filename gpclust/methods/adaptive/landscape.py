"""The training rows as AdaptiveGPGC sees them, and the way from formulas to clusters."""

from collections.abc import Sequence

import numpy as np

from gpclust.geometry.components import link_components
from gpclust.geometry.scaling import is_varying
from gpclust.geometry.tables import CONNECTEDNESS_NEIGHBORS, NeighborTables, ensure_tables
from gpclust.geometry.tiles import Neighbors
from gpclust.gp.formula import Formula
from gpclust.methods.adaptive.graph import build_graph
from gpclust.methods.adaptive.merging import Merged, Stop, merge
from gpclust.methods.adaptive.neighborhoods import Neighborhoods
from gpclust.methods.graph.links import choose_links


class Landscape:
    """Scaled `rows`, with their neighbours and graph in the selected `columns`.

    `tables` are of all columns, if given. So is `whole`, unless there are none at hand.
    """

    def __init__(
        self,
        rows: np.ndarray,
        columns: np.ndarray,
        n_neighbors: int,
        n_candidates: int,
        tables: NeighborTables | None = None,
        n_jobs: int | None = 1,
    ) -> None:
        self.n_neighbors = n_neighbors
        self.rows, self.columns, points = rows, columns, rows[:, columns]
        width = max(n_neighbors, CONNECTEDNESS_NEIGHBORS)
        is_whole = len(columns) >= is_varying(rows).sum()
        self.tables = ensure_tables(points, width, tables if is_whole else None, n_jobs)
        self.whole = self.tables if is_whole else tables
        neighborhoods = Neighborhoods.of(self.tables, n_neighbors)
        self.candidates = _bind_copies(neighborhoods.nearest(n_candidates))
        self.words = neighborhoods.words(n_candidates)
        self.graph = build_graph(points, neighborhoods, self.tables)

    def links(self, formulas: Sequence[Formula]) -> np.ndarray:
        return choose_links(formulas, self.rows, self.rows, self.candidates.indices, self.words)

    def merge(self, links: np.ndarray, stop: Stop) -> Merged:
        return merge(self.graph, link_components(links), stop)

    def labels(self, links: np.ndarray, stop: Stop) -> np.ndarray:
        return merged_labels(links, self.merge(links, stop).merges)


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
