"""GPGC's problem: the tables of a dataset, and the paper's fitness of each individual on them."""

from functools import cached_property, partial
from typing import NamedTuple

import numpy as np

from gpclust.compilation.jit import kernel
from gpclust.compilation.simd import LANES, aligned_empty
from gpclust.geometry.components import link_components
from gpclust.geometry.tables import NeighborTables
from gpclust.geometry.tiles import Neighbors
from gpclust.gp.known_scores import KnownScores
from gpclust.gp.population import Population
from gpclust.methods.formula.problem import FormulaProblem
from gpclust.methods.gpgc.aggregates import aggregated_outputs, aggregated_programs
from gpclust.methods.graph.choices import choice_keys, choose_candidates, pair_inputs
from gpclust.methods.graph.links import links_by
from gpclust.methods.graph.partitions import follow_links
from gpclust.methods.objectives.partitions import PartitionScorer
from gpclust.metrics.partition_scores import (
    MEASURES,
    Tally,
    TreeOrderedTables,
    new_tally,
    order_along_tree,
    score_partition,
    score_partitions,
)
from gpclust.runtime.digests import array_digest
from gpclust.runtime.threads import Threads


class Linking(NamedTuple):
    """GPGC's way from the trees' outputs to labels."""

    candidates: np.ndarray
    aggregate: str

    def _labels(self, outputs: np.ndarray, seed: int) -> np.ndarray:
        similarity = aggregated_outputs(outputs, self.aggregate)
        return link_components(links_by(similarity, self.candidates))


class GraphProblem:
    """Scores are rows of MEASURES, or `scorer`'s, in float64. Formulas run in `dtype`.

    The kernels keep no tree's values, so an objective that asks for them is left to `by_outputs`.
    """

    def __init__(
        self,
        columns: np.ndarray,
        tables: NeighborTables,
        n_candidates: int,
        n_neighbors: int,
        dtype: type = np.float32,
        scorer: PartitionScorer | None = None,
        aggregate: str = "sum",
        by_outputs: FormulaProblem | None = None,
    ) -> None:
        self.scorer, self.aggregate, self.by_outputs = scorer, aggregate, by_outputs
        self.tables = order_along_tree(tables, n_neighbors, max(n_candidates, n_neighbors))
        candidates = self.tables.indices[:, :n_candidates]
        no_pairs = np.empty((0, *candidates.shape))
        self.inputs = pair_inputs(columns[self.tables.order], no_pairs, candidates, dtype)
        self._known = KnownScores()

    @cached_property
    def digest(self) -> str:
        if self.scorer:
            return self.scorer.digest
        return array_digest(*self.tables, *self.inputs, np.array(self.aggregate))

    def score(self, programs: Population, threads: Threads) -> np.ndarray:
        if self.by_outputs:
            return self.by_outputs.score(programs, threads)
        programs = aggregated_programs(programs, self.aggregate)
        choices, undefined = choose_candidates(self.inputs, programs, threads)
        if self.scorer:
            scores = self._own_scores(self.scorer, choices, undefined, threads)
        else:
            measures = partial(self._measures, threads, choices)
            scores = self._known.of(choice_keys(choices, threads), measures)
        scores[undefined, 0] = -np.inf
        return scores

    def exact_scores(self, labels: np.ndarray) -> np.ndarray:
        """The first of the scores, and any of the user's, for labels in the data's own order."""
        return self.scorer.scores(labels) if self.scorer else np.array([self.fitness(labels)])

    def _own_scores(
        self, scorer: PartitionScorer, choices: np.ndarray, undefined: np.ndarray, threads: Threads
    ) -> np.ndarray:
        scores = np.tile(scorer.failed(), (len(undefined), 1))
        places = np.argsort(self.tables.order)

        def work(start: int, stop: int) -> None:
            labels = aligned_empty((len(places), LANES), np.int32)
            follow_links(self.inputs.candidates, choices, np.arange(start, stop), labels)
            for individual, own in zip(range(start, stop), labels[places].T.copy(), strict=False):
                if not undefined[individual]:
                    scores[individual] = scorer.scores(own)

        threads.share(work, len(scores), LANES)
        return scores

    def _measures(self, threads: Threads, choices: np.ndarray, new: np.ndarray) -> np.ndarray:
        scores = np.empty((len(new), len(MEASURES)))
        n_rows = len(self.tables.order)

        def work(start: int, stop: int) -> None:
            labels, tally = aligned_empty((n_rows, LANES), np.int32), new_tally(n_rows)
            part, candidates = slice(start * LANES, stop * LANES), self.inputs.candidates
            _score(self.tables, candidates, choices, new[part], labels, tally, scores[part])

        threads.share(work, -(-len(scores) // LANES))
        return scores

    def candidates(self) -> Neighbors:
        """Each row's candidates, nearest first, numbered as in the data."""
        order, width = self.tables.order, self.inputs.candidates.shape[1]
        own = np.s_[np.argsort(order), :width]
        return Neighbors(order[self.tables.indices[own]], self.tables.distances[own])

    def fitness(self, labels: np.ndarray) -> float:
        """The fitness of a partition in which each row shares a cluster with a candidate."""
        return score_partition(self.tables, labels, np.zeros(len(labels)))["fitness"]


@kernel
def _score(
    tables: TreeOrderedTables,
    candidates: np.ndarray,
    choices: np.ndarray,
    individuals: np.ndarray,
    labels: np.ndarray,
    tally: Tally,
    scores: np.ndarray,
) -> None:
    """Write a row of `scores` for each of the `individuals`."""
    far_fellows = np.zeros(len(labels))  # None is far: each row links to a row of its table.
    for first in range(0, len(individuals), LANES):
        follow_links(candidates, choices, individuals[first:], labels)
        score_partitions(tables, labels, far_fellows, tally, scores[first : first + LANES])
