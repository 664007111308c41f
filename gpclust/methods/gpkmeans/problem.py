"""GPKMeans's problem: a dataset, and the score of the partition that each individual gives it."""

from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from gpclust.geometry.kmeans.tiles import in_tiles
from gpclust.geometry.tables import CONNECTEDNESS_NEIGHBORS, NeighborTables
from gpclust.gp.evaluation.columns import evaluate_columns
from gpclust.gp.population import Population
from gpclust.gp.vectors import lower_vectors
from gpclust.methods.gpkmeans.cluster_counts import cluster_counts
from gpclust.methods.gpkmeans.clustering import Candidates, Partitions, cluster
from gpclust.methods.gpkmeans.objectives import OBJECTIVES, Data, Measure
from gpclust.methods.objectives.partitions import PartitionScorer, failed_scores, with_parsimony
from gpclust.metrics.partition_scores import order_along_tree
from gpclust.runtime.digests import array_digest
from gpclust.runtime.threads import Threads

# A thread takes this many individuals at a time, or fewer if their features could need more bytes.
_BATCH = 512
BATCH_BYTES = 96 << 20


class Settings(NamedTuple):
    objective: str  # A key of OBJECTIVES, unless the problem has a user's scorer.
    n_clusters: int  # The number, or the most if `evolves_count`.
    evolves_count: bool
    width: int  # The number of trees, or the most elements if `is_vector`.
    is_vector: bool
    parsimony: float
    seed: int


class FeatureProblem:
    """A row of scores is the objective, signed so that higher is better, and the clusters.

    Rows are kept in `order`, along the spanning tree, so that those in a tile tend to be close.
    """

    def __init__(
        self,
        columns: np.ndarray,
        tables: NeighborTables,
        settings: Settings,
        scorer: PartitionScorer | None = None,
    ) -> None:
        self.scorer = scorer
        ordered = order_along_tree(tables, CONNECTEDNESS_NEIGHBORS, CONNECTEDNESS_NEIGHBORS)
        self.tables, self.settings, self.order = tables, settings, ordered.order
        self.data = Data(columns[self.order], ordered.indices, ordered.closeness)

    @cached_property
    def digest(self) -> str:
        return array_digest(
            *self.data, np.array(repr((self.settings, self.scorer and self.scorer.digest)))
        )

    def score(self, programs: Population, threads: Threads) -> np.ndarray:
        scores = np.tile(failed_scores()[: None if self.scorer else 2], (len(programs), 1))
        measure, places = None if self.scorer else self._measure, np.argsort(self.order)

        def work(start: int, stop: int) -> None:
            partitions, _ = self.cluster(programs.take(np.arange(start, stop)))
            scores[start:stop, 1] = partitions.n_clusters
            if measure:
                found = self._sign * measure(partitions)
                scores[start:stop, 0] = np.where(partitions.n_clusters > 0, found, -np.inf)
            elif self.scorer:
                for usable in np.flatnonzero(partitions.n_clusters):
                    scores[start + usable] = self.scorer.scores(partitions.labels[usable, places])

        affordable = BATCH_BYTES // (8 * len(self.order) * (self.settings.width + 1))
        share = -(-len(programs) // threads.count)
        threads.share(work, len(programs), max(min(_BATCH, affordable, share), 1))
        scores[:, 0] = with_parsimony(scores[:, 0], self.settings.parsimony, programs.sizes())
        return scores

    def exact_scores(self, labels: np.ndarray, n_nodes: int) -> np.ndarray:
        """The row in float64, of labels in the data's own order, from a program of this size."""
        if self.scorer:
            scores = self.scorer.scores(labels).copy()
        else:
            value = OBJECTIVES[self.settings.objective].exact(self.data, labels[self.order])
            scores = np.array([self._sign * value, labels.max() + 1])
        scores[0] = with_parsimony(scores[0], self.settings.parsimony, n_nodes)
        return scores

    def features(self, programs: Population) -> tuple[Population, np.ndarray]:
        """A scalar tree for each constructed feature, and how many each individual has."""
        if self.settings.is_vector:
            return lower_vectors(programs, self.settings.width)
        return programs, np.full(len(programs), self.settings.width)

    def cluster(self, programs: Population) -> tuple[Partitions, np.ndarray]:
        """The individuals' partitions and centres."""
        scalars, widths = self.features(programs)
        values, places = evaluate_columns(scalars, self._tiles)
        if self.settings.evolves_count:
            counts = cluster_counts(programs, self.settings.n_clusters)
        else:
            counts = np.full(len(programs), self.settings.n_clusters)
        ends = np.concatenate([[0], widths.cumsum()])
        candidates = Candidates(values, places, ends, counts, programs.keys())
        return cluster(candidates, len(self.order), self.settings.seed)

    @property
    def _sign(self) -> int:
        return OBJECTIVES[self.settings.objective].sign

    @cached_property
    def _tiles(self) -> np.ndarray:
        return in_tiles(self.data.rows, np.float64)

    @cached_property
    def _measure(self) -> Measure:
        return OBJECTIVES[self.settings.objective].prepare(self.data)

    def __getstate__(self) -> dict[str, Any]:
        # A worker builds the private tables sooner than it could be sent them.
        return {name: value for name, value in vars(self).items() if not name.startswith("_")}
