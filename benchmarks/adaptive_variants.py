"""AdaptiveGPGC with one ingredient changed at a time, and its rivals. Each is made from a seed."""

from collections.abc import Callable
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np

from gpclust import GPGC, AdaptiveGPGC
from gpclust.auto.merging import Stop
from gpclust.auto.problem import AdaptiveProblem
from gpclust.baselines.hdbscan import HDBSCAN
from gpclust.geometry.components import link_components
from gpclust.gp.formula import parse_formula
from gpclust.gp.population import Population
from gpclust.gp.primitives import Grammar
from gpclust.models.terminals import pair_terminals

_DEFAULT = AdaptiveGPGC()


def with_formula(text: str) -> Callable[..., AdaptiveGPGC]:
    class Fixed(AdaptiveGPGC):
        def _set_fitted(self, X: np.ndarray, problem: Any, grammar: Grammar, last: Any) -> None:
            fixed = Population.of([[parse_formula(text)]], grammar.terminals)
            super()._set_fitted(
                X, problem, grammar, replace(last, population=fixed, champion=fixed)
            )

    return partial(Fixed, population_size=1, generations=1)


def with_valley(**changes: float) -> type[AdaptiveGPGC]:
    class Changed(AdaptiveGPGC):
        def _problem(self, *arguments: Any) -> AdaptiveProblem:
            problem = super()._problem(*arguments)
            graph = problem.graph._replace(valley=problem.graph.valley._replace(**changes))
            problem.graph = problem.row_graph.graph = graph
            return problem

    return Changed


class WithoutWords(AdaptiveGPGC):
    def _grammar(self, columns: list[int]) -> Grammar:
        return super()._grammar(columns)._replace(terminals=pair_terminals(columns))


class WithoutMerging(AdaptiveGPGC):
    """The pieces are the clusters, and the objective is theirs. Every neighbour is a candidate."""

    def _problem(self, *arguments: Any) -> AdaptiveProblem:
        problem = super()._problem(*arguments)
        n_rows, score = len(problem.graph.coordinates), problem.score
        problem.stop = Stop(1, n_rows, False)

        def by_objective(*batch: Any) -> np.ndarray:
            scores = score(*batch)
            scores[:, 0] = np.where(scores[:, 1] > 1, scores[:, 2], -np.inf)
            return scores

        problem.score = by_objective
        return problem

    def _set_fitted(self, X: np.ndarray, problem: Any, grammar: Grammar, last: Any) -> None:
        links = problem.row_graph.links(last.champion.formulas(0, grammar.terminals))
        self.labels_ = link_components(links)


class ByPublishedFitness(AdaptiveGPGC):
    """The row of the front is picked by equation 6 of the GPGC paper."""

    def _set_fitted(self, X: np.ndarray, problem: Any, grammar: Grammar, last: Any) -> None:
        super()._set_fitted(X, problem, grammar, last)

        def fitness(row: int) -> float:
            self._apply_front_row(row, problem.row_graph)
            return self.fitness_

        self._apply_front_row(max(self.front_.index, key=fitness), problem.row_graph)


VARIANTS: dict[str, Callable[..., Any]] = {
    "default": AdaptiveGPGC,
    "random-search": partial(
        AdaptiveGPGC, population_size=_DEFAULT.population_size * _DEFAULT.generations, generations=1
    ),
    "denser-neighbour": with_formula("ifpos(sub(candidate_density, density), 1, 0)"),
    "nearest-neighbour": with_formula("0"),
    "long-search": partial(AdaptiveGPGC, population_size=128, generations=40),
    "no-words": WithoutWords,
    "no-merging": partial(WithoutMerging, n_candidates=128),
    "min-max": partial(AdaptiveGPGC, scale="minmax"),
    "robust": partial(AdaptiveGPGC, scale="robust"),
    "no-selection": partial(AdaptiveGPGC, select_features=False),
    "no-least-size": partial(AdaptiveGPGC, min_cluster_size=1),
    "no-long-rule": with_valley(long=np.inf),
    "no-dominance": with_valley(dominance=0.0),
    "published-fitness": ByPublishedFitness,
    "given-k": AdaptiveGPGC,
    "gpgc-aic": GPGC,
    "hdbscan": lambda random_state: HDBSCAN(),
}
