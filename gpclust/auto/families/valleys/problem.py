"""The search for a link formula: each individual's objective, after its pieces are merged."""

from collections.abc import Sequence
from functools import cached_property, partial

import numpy as np

from gpclust.auto.families.valleys.merging import Merger, Stop, merge_pieces, new_merger
from gpclust.auto.graph import Graph
from gpclust.auto.neighbors import NeighborGraph
from gpclust.auto.words import WORDS
from gpclust.compilation.jit import kernel
from gpclust.compilation.simd import LANES, aligned_empty
from gpclust.gp.known_scores import KnownScores
from gpclust.gp.population import Population
from gpclust.gp.primitives import TERMINAL
from gpclust.methods.graph.choices import choice_keys, choose_candidates, pair_inputs
from gpclust.methods.graph.partitions import follow_links
from gpclust.models.terminals import pair_terminals
from gpclust.runtime.digests import array_digest
from gpclust.runtime.threads import Threads

# What a node must add to the objective, in nats, to earn its place in a formula.
_NODE_COST = 0.001
# For each cluster short of those asked for: more than any objective can make up.
_SHORTFALL_COST = 1000.0


def weighted_terminals(columns: Sequence[int]) -> tuple[str, ...]:
    """Words are repeated so that they make up two thirds of the draws, however wide the data."""
    features = pair_terminals(columns)
    return features + tuple(WORDS) * max(-(-2 * len(features) // len(WORDS)), 1)


class AdaptiveProblem:
    """Scores are the search's fitness, the number of clusters and the objective.

    Merging takes most of the time, so formulas run in float64 and their scores are exact.
    """

    def __init__(self, rows: NeighborGraph, terminals: Sequence[str], stop: Stop) -> None:
        self.graph, self.stop = rows.graph, stop
        density, _, *pairs = rows.words.values()
        columns = np.hstack([rows.points, density])
        self.inputs = pair_inputs(columns, np.array(pairs), rows.candidates.indices, np.float64)
        names = (*pair_terminals(rows.columns.tolist()), *WORDS)
        places = {name: place for place, name in enumerate(names)}
        self._places = np.array([places[name] for name in terminals])
        self._known = KnownScores()

    @cached_property
    def digest(self) -> str:
        return array_digest(*map(np.asarray, (*self.graph, *self.inputs, self._places, self.stop)))

    def score(self, programs: Population, threads: Threads) -> np.ndarray:
        stop = self.stop
        choices, undefined = choose_candidates(self.inputs, self._over_inputs(programs), threads)
        merged = partial(self._merged, stop, threads, choices)
        objective, n_clusters = self._known.of(choice_keys(choices, threads), merged).T
        objective[undefined] = -np.inf
        shortfall = np.maximum(stop.n_clusters - n_clusters, 0)
        fitness = objective - _NODE_COST * programs.sizes() - _SHORTFALL_COST * shortfall
        return np.column_stack([fitness, n_clusters, objective])

    def _over_inputs(self, programs: Population) -> Population:
        nodes = programs.nodes.copy()
        reads = nodes["code"] == TERMINAL
        nodes["value"][reads] = self._places[nodes["value"][reads].astype(np.intp)]
        return Population(nodes, programs.roots, programs.own)

    def _merged(
        self, rule: Stop, threads: Threads, choices: np.ndarray, new: np.ndarray
    ) -> np.ndarray:
        outcomes = np.empty((len(new), 2))

        def work(start: int, stop: int) -> None:
            labels = aligned_empty((len(self.graph.coordinates), LANES), np.int32)
            scratch = labels, new_merger(self.graph)
            candidates, part = self.inputs.candidates, slice(start, stop)
            _score(self.graph, rule, candidates, choices, new[part], *scratch, outcomes[part])

        threads.share(work, len(outcomes))
        return outcomes


@kernel
def _score(
    graph: Graph,
    rule: Stop,
    candidates: np.ndarray,
    choices: np.ndarray,
    individuals: np.ndarray,
    labels: np.ndarray,
    merger: Merger,
    outcomes: np.ndarray,
) -> None:
    """Write the objective and the number of clusters of each of the `individuals`."""
    pieces = np.empty(len(labels), np.int32)
    for individual in range(len(individuals)):
        lane = individual % LANES
        if lane == 0:
            follow_links(candidates, choices, individuals[individual:], labels)
        for row in range(len(pieces)):
            pieces[row] = labels[row, lane]
        objective, n_clusters, _ = merge_pieces(graph, pieces, rule, merger)
        outcomes[individual, 0], outcomes[individual, 1] = objective, n_clusters
