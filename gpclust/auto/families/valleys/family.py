"""The family itself, and links and merges for the partitions of other families."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy.stats import entropy

from gpclust.auto.families.valleys.merging import Stop, merge
from gpclust.auto.neighbors import NeighborGraph
from gpclust.geometry.components import link_components
from gpclust.gp.formula import Formula

VALLEYS = "valleys"


class Pick(NamedTuple):
    """Where merging stops by itself. `clarity` is the share of its entropy that it keeps."""

    labels: np.ndarray
    clarity: float

    @property
    def n_clusters(self) -> int:
        return int(self.labels.max()) + 1


class Valleys(NamedTuple):
    """Each row links to the candidate that `formula` rates highest, and the pieces are merged."""

    formula: Formula
    min_size: int

    @property
    def name(self) -> str:
        return VALLEYS

    def propose(self, rows: NeighborGraph, counts: Sequence[int]) -> Iterator[np.ndarray]:
        pieces = link_components(rows.links([self.formula]))
        # The order of merges does not depend on where they stop, so one run gives every count.
        merges = merge(rows.graph, pieces, Stop(self.min_size, 1, False)).merges
        most = merge(rows.graph, pieces, Stop(self.min_size, len(pieces), False)).n_clusters
        for count in sorted({min(count, most) for count in counts}):
            yield merged_labels(pieces, merges[: len(merges) + 1 - count])

    def pick(self, rows: NeighborGraph, coarser: Callable[[int], list[int]] | None = None) -> Pick:
        """It has two clusters or more, if the least size allows.

        Among very many rows a piece touches so many others that each boundary alone can pass for a
        valley, and merging stops early. The objective adds them up, so it judges `coarser` counts.
        """
        pieces = link_components(rows.links([self.formula]))
        objective, found, merges = merge(rows.graph, pieces, Stop(self.min_size, 2, True))
        labels = merged_labels(pieces, merges)
        if coarser and (counts := [count for count in coarser(found) if 2 <= count < found]):
            for other in self.propose(rows, counts):
                if (value := objective_of(rows, other)) > objective:
                    objective, labels = value, other
        most = entropy(np.bincount(labels))
        return Pick(labels, float(np.clip(objective / most, 0, 1)) if most else 0.0)


def merged_labels(pieces: np.ndarray, merges: np.ndarray) -> np.ndarray:
    """The clusters after these merges of pairs of rows, numbered in order of first piece."""
    first, second = pieces[merges].T
    # The second of a merge is absorbed, and so appears as a second only once.
    absorber = np.arange(pieces.max() + 1)
    absorber[second] = first
    while not np.array_equal(further := absorber[absorber], absorber):
        absorber = further
    return pd.factorize(absorber)[0][pieces]


def objective_of(rows: NeighborGraph, labels: np.ndarray) -> float:
    """The entropy of the clusters' sizes, less the cost of their boundaries."""
    return merge(rows.graph, labels, Stop(0, len(labels), False)).objective


def links_and_merges(
    rows: NeighborGraph, formula: Formula, labels: np.ndarray, min_size: int
) -> tuple[np.ndarray, np.ndarray]:
    """Those whose connected components are `labels`. A link that would cross between clusters
    goes to the nearest candidate that does not, or else to the row itself. The merges are those
    of the valleys, in order, if they give these clusters.
    """
    themselves = np.arange(len(labels))
    options = np.column_stack([rows.links([formula]), rows.candidates.indices, themselves])
    links = options[themselves, (labels[options] == labels[:, None]).argmax(axis=1)]
    pieces = link_components(links)
    merges = merge(rows.graph, pieces, Stop(min_size, int(labels.max()) + 1, False)).merges
    if np.array_equal(merged_labels(pieces, merges), labels):
        return links, merges
    heads = np.unique(pieces, return_index=True)[1]
    merges = np.column_stack([np.unique(labels, return_index=True)[1][labels[heads]], heads])
    return links, merges[merges[:, 0] != heads]
