"""GPKMeans's problem: a dataset, and the score of the partition that each individual gives it."""

from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from gpclust.geometry.kmeans.tiles import in_tiles
from gpclust.geometry.tables import CONNECTEDNESS_NEIGHBORS, NeighborTables
from gpclust.gp.evaluation.columns import evaluate_columns
from gpclust.gp.evaluation.pruning import pruned
from gpclust.gp.population import Population
from gpclust.gp.vectors import lower_vectors
from gpclust.methods.gpkmeans.cluster_counts import cluster_counts
from gpclust.methods.gpkmeans.clustering import FeatureBatch, Partitions, cluster
from gpclust.methods.gpkmeans.objectives import OBJECTIVES, Measure, OrderedRows
from gpclust.methods.objectives.partitions import PartitionScorer
from gpclust.metrics.partition_scores import order_along_tree
from gpclust.metrics.quality import cluster_quality
from gpclust.runtime.digests import array_digest
from gpclust.runtime.threads import Threads

# A thread takes this many individuals at a time, or fewer if their features could need more bytes.
_BATCH = 512
BATCH_BYTES = 96 << 20


class FeatureSettings(NamedTuple):
    objective: str  # A key of OBJECTIVES, unless the problem has a user's scorer.
    n_clusters: int  # The number, or the most if `evolves_count`.
    evolves_count: bool
    width: int  # The most trees, or the most elements if `is_vector`.
    is_vector: bool
    seed: int


class FeatureProblem:
    """A row of scores is the objective, signed so that higher is better, and the clusters.

    Rows are kept in `order`, along the spanning tree, so that a cluster is a few long runs of them.
    """

    def __init__(
        self,
        X: np.ndarray,
        columns: list[int],
        tables: NeighborTables,
        settings: FeatureSettings,
        scorer: PartitionScorer | None = None,
    ) -> None:
        self._X, self.scorer = X, scorer
        self._exact: dict[bytes, np.ndarray] = {}
        ordered = order_along_tree(tables, CONNECTEDNESS_NEIGHBORS, CONNECTEDNESS_NEIGHBORS)
        self.tables, self.settings, self.order = tables, settings, ordered.order
        self.data = OrderedRows(X[:, columns][self.order], ordered.indices, ordered.closeness)

    @cached_property
    def digest(self) -> str:
        return array_digest(
            *self.data, np.array(repr((self.settings, self.scorer and self.scorer.digest)))
        )

    def score(self, programs: Population, threads: Threads) -> np.ndarray:
        scores = np.tile(self.scorer.failed() if self.scorer else [-np.inf, 0], (len(programs), 1))
        measure, places = None if self.scorer else self._measure, np.argsort(self.order)

        def work(start: int, stop: int) -> None:
            batch = self._batch(programs.take(np.arange(start, stop)))
            partitions, _ = cluster(batch, len(places), self.settings.seed)
            scores[start:stop, 1] = partitions.n_clusters
            if measure:
                found = self._sign * measure(partitions)
                scores[start:stop, 0] = np.where(partitions.n_clusters > 0, found, -np.inf)
            elif scorer := self.scorer:
                for usable in np.flatnonzero(partitions.n_clusters).tolist():
                    outputs = batch.outputs(usable)[places] if scorer.takes_outputs else None
                    labels = partitions.labels[usable, places]
                    scores[start + usable] = scorer.scores(labels, outputs)

        affordable = BATCH_BYTES // (8 * len(self.order) * (self.settings.width + 1))
        share = -(-len(programs) // threads.count)
        threads.share(work, len(programs), max(min(_BATCH, affordable, share), 1))
        return scores

    def exact_scores(self, labels: np.ndarray, outputs: np.ndarray) -> np.ndarray:
        """The row in float64, of labels and constructed features in the data's own order."""
        if self.scorer:
            return self.scorer.scores(labels, outputs)
        key = labels.tobytes()
        if key not in self._exact:  # The best individuals mostly share a partition.
            value = OBJECTIVES[self.settings.objective].exact(self.data, labels[self.order])
            self._exact[key] = np.array([self._sign * value, labels.max() + 1])
        return self._exact[key]

    def fitness(self, labels: np.ndarray) -> float:
        return cluster_quality(self._X, labels, tables=self.tables).fitness

    def features(self, programs: Population) -> tuple[Population, np.ndarray]:
        """A scalar tree for each constructed feature, and how many each individual has."""
        if self.settings.is_vector:
            return lower_vectors(programs, self.settings.width)
        has_tree = programs.has_tree()
        return replace(programs, roots=programs.roots[has_tree, None]), has_tree.sum(axis=1)

    def cluster(self, programs: Population) -> tuple[Partitions, np.ndarray]:
        """The individuals' partitions and centres."""
        return cluster(self._batch(programs), len(self.order), self.settings.seed)

    def _batch(self, programs: Population) -> FeatureBatch:
        scalars, widths = self.features(programs)
        values, places = evaluate_columns(pruned(scalars, self._ranges), self._tiles)
        if self.settings.evolves_count:
            counts = cluster_counts(programs, self.settings.n_clusters)
        else:
            counts = np.full(len(programs), self.settings.n_clusters)
        ends = np.concatenate([[0], widths.cumsum()])
        return FeatureBatch(values, places, ends, counts, programs.keys())

    @property
    def _sign(self) -> int:
        return OBJECTIVES[self.settings.objective].sign

    @cached_property
    def _tiles(self) -> np.ndarray:
        return in_tiles(self.data.rows, np.float64)

    @cached_property
    def _ranges(self) -> np.ndarray:
        return np.column_stack([self.data.rows.min(axis=0), self.data.rows.max(axis=0)])

    @cached_property
    def _measure(self) -> Measure:
        return OBJECTIVES[self.settings.objective].prepare(self.data)

    def __getstate__(self) -> dict[str, Any]:
        # A worker builds the private tables sooner than it could be sent them, or needs none.
        return {name: value for name, value in vars(self).items() if not name.startswith("_")}
