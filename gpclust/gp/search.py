"""The generation loop."""

import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from gpclust.compilation.randomness import new_stream
from gpclust.gp.breeding import Breeding, first_population, next_population
from gpclust.gp.known_scores import KeyNumbers, KnownScores
from gpclust.gp.plugins.initial import population_in
from gpclust.gp.plugins.lexicase import lexicase
from gpclust.gp.plugins.selection import (
    chosen_by,
    crowded_order,
    merit_in_order,
    objectives_in,
    with_parsimony,
)
from gpclust.gp.plugins.variation import varied
from gpclust.gp.population import Population
from gpclust.gp.primitives import TERMINAL, Grammar
from gpclust.gp.tree_counts import resized, with_random_counts


class Record(NamedTuple):
    """One generation's row of the history."""

    generation: int
    best_fitness: float
    mean_fitness: float
    n_nodes: int
    seconds: float
    evaluations: int  # The distinct individuals that have been scored so far.
    measures: tuple[float, ...]  # The best individual's scores, after its fitness.


@dataclass(frozen=True)
class Generation:
    """A scored population, and all that the search has to remember from those before it."""

    population: Population
    scores: np.ndarray  # A row for each individual; column 0 is the fitness, higher is better.
    champion: Population  # The best individual so far, which only elitism would keep alive.
    champion_scores: np.ndarray
    history: list[Record]


class Search:
    """Each generation is a function of the one before it and the seed, and of nothing else."""

    def __init__(
        self,
        grammar: Grammar,
        breeding: Breeding,
        seed: int,
        score: Callable[[Population], np.ndarray],
    ) -> None:
        if breeding.selection == "nsga2":  # Parents compete with their children instead.
            breeding = breeding._replace(n_elites=0)
        self.grammar, self.breeding, self.seed = grammar, breeding, seed
        self._score = score
        self._known = KnownScores()
        self.evaluated = KeyNumbers()  # Unlike the scores, it forgets none.
        self._places = {name: place for place, name in enumerate(grammar.terminals)}

    def advance(self, last: Generation | None) -> Generation:
        """Breed and score the generation after `last`, or the first."""
        started = time.perf_counter()
        history = last.history if last else []
        population = self._breed(last, new_stream(self.seed, len(history)))
        population, keys, evaluations = self._within_budget(self._without_synonyms(population))
        scores = self.scores(population, keys)
        if last and self.breeding.selection == "nsga2":
            population, scores = self._survivors(last, population, scores)
        best = int(self._merit(population, scores).argmax())
        if last is None or self._beats(scores[best], last.champion_scores):
            champion, champion_scores = population.take([best]), scores[best]
        else:
            champion, champion_scores = last.champion, last.champion_scores
        if self.breeding.is_random:  # It has no elites to carry the best along.
            best_scores, n_nodes = champion_scores, champion.size(0)
        else:
            best_scores, n_nodes = scores[best], population.size(best)
        n_measures = scores.shape[1] - self.breeding.n_further_objectives - self.breeding.n_cases
        valid = scores[np.isfinite(scores[:, 0]), 0]
        record = Record(
            len(history),
            float(best_scores[0]),
            float(valid.mean() if len(valid) else scores[best, 0]),
            n_nodes,
            time.perf_counter() - started + (history[-1].seconds if history else 0.0),
            evaluations,
            tuple(best_scores[1:n_measures].tolist()),
        )
        return Generation(population, scores, champion, champion_scores, [*history, record])

    def scores(self, population: Population, keys: np.ndarray) -> np.ndarray:
        """Each individual's scores. Only those whose keys were not met before are computed."""

        def score(new: np.ndarray) -> np.ndarray:
            # Side by side, individuals that share trees find their values still in the cache.
            order = np.lexsort(population.roots[new, :2].T)
            programs = population.take(new[order])
            scores = np.array(self._score(programs), float)
            scores[np.isnan(scores[:, 0]), 0] = -np.inf
            if self.breeding.parsimony:
                sizes = programs.sizes()
                scores[:, 0] = with_parsimony(scores[:, 0], self.breeding.parsimony, sizes)
            return scores[np.argsort(order)]

        return self._known.of(keys, score)

    def _without_synonyms(self, population: Population) -> Population:
        """A terminal may be listed twice, but equal formulas need equal keys."""
        if len(self._places) == len(self.grammar.terminals):
            return population
        nodes, places = population.nodes.copy(), [self._places[t] for t in self.grammar.terminals]
        reads = nodes["code"] == TERMINAL
        nodes["value"][reads] = np.take(places, nodes["value"][reads].astype(np.intp))
        return population.take([]).followed_by(replace(population, nodes=nodes))

    def _within_budget(self, population: Population) -> tuple[Population, np.ndarray, int]:
        """Those before the first that the budget cannot pay for, their keys, and the count then."""
        keys, budget = population.keys(), self.breeding.max_evaluations
        numbers, _ = self.evaluated.of(keys)
        if budget is None or self.evaluated.count <= budget:
            return population, keys, self.evaluated.count
        end = int((numbers >= budget).argmax())
        return population.take(np.arange(end)), keys[:end], budget

    def _breed(self, last: Generation | None, stream: np.ndarray) -> Population:
        if last is None or self.breeding.is_random:
            return self._drawn(last, stream)
        parents, breeding, chosen = last.population, self.breeding, None
        if breeding.selection == "nsga2":
            merit = -np.argsort(self._crowded_order(parents, last.scores))
        else:
            merit = self._merit(parents, last.scores)
        varies = callable(breeding.crossover) or breeding.mutation is not None
        if not (
            varies or callable(breeding.selection) or breeding.n_cases or breeding.varies_trees
        ):
            return next_population(parents, merit, self.grammar, breeding, stream)
        rng = self._rng(last)
        mutates = np.empty(-(-(len(parents) - breeding.n_elites) // 2), bool)
        if callable(breeding.selection):
            objectives = self._objectives(last.scores)
            chosen = chosen_by(
                breeding.selection, objectives, parents.sizes(), 2 * len(mutates), rng
            )
        elif breeding.n_cases:
            chosen = lexicase(self._cases(last), 2 * len(mutates), rng)
        children = next_population(parents, merit, self.grammar, breeding, stream, chosen, mutates)
        if varies:
            children = varied(children, mutates, self.grammar, breeding, rng)
        return resized(children, breeding.n_elites, rng) if breeding.varies_trees else children

    def _drawn(self, last: Generation | None, stream: np.ndarray) -> Population:
        """A random population. In the first, the user's individuals take the first places."""
        size, init = self.breeding.population_size, self.breeding.init
        population = first_population(self.grammar, size, stream)
        if self.breeding.varies_trees:
            population = with_random_counts(population, self._rng(last))
        if last or not init:
            return population
        given = population_in(self.grammar, init, self.breeding.varies_trees)
        return given.followed_by(population.take(np.arange(len(init), size)))

    def _rng(self, last: Generation | None) -> np.random.Generator:
        return np.random.default_rng([self.seed, len(last.history) if last else 0, 1])

    def _cases(self, last: Generation) -> np.ndarray:
        end = last.scores.shape[1] - self.breeding.n_further_objectives
        cases = last.scores[:, end - self.breeding.n_cases : end]
        return with_parsimony(cases, self.breeding.parsimony, last.population.sizes()[:, None])

    def _crowded_order(self, population: Population, scores: np.ndarray) -> np.ndarray:
        objectives = self._objectives(scores)
        return crowded_order(objectives, population.sizes(), self.breeding.size_objective)

    def _objectives(self, scores: np.ndarray) -> np.ndarray:
        return objectives_in(scores, self.breeding.n_further_objectives)

    def _merit(self, population: Population, scores: np.ndarray) -> np.ndarray:
        if not (self.breeding.n_further_objectives or self.grammar.own):
            return scores[:, 0]
        return merit_in_order(self._objectives(scores), population.sizes())

    def _beats(self, scores: np.ndarray, rival: np.ndarray) -> bool:
        ours, theirs = self._objectives(np.array([scores, rival])).tolist()
        return ours > theirs

    def _survivors(
        self, last: Generation, children: Population, scores: np.ndarray
    ) -> tuple[Population, np.ndarray]:
        """Children come first, so one that equals a parent replaces it, and trees can drift."""
        everyone, scores = children.followed_by(last.population), np.vstack([scores, last.scores])
        kept = self._crowded_order(everyone, scores)[: len(last.scores)]
        return everyone.take(kept), scores[kept]
