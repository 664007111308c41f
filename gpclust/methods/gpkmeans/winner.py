"""Turning the end of a search into formulas, centres and labels, in float64."""

import warnings
from functools import cache

import numpy as np
import pandas as pd
from sklearn.cluster import KMeans
from sklearn.exceptions import ConvergenceWarning
from threadpoolctl import threadpool_limits

from gpclust.gp.formula import Formula
from gpclust.gp.population import Population
from gpclust.gp.primitives import Grammar
from gpclust.methods.gpkmeans.model import construct, nearest_centres
from gpclust.methods.gpkmeans.problem import FeatureProblem
from gpclust.methods.objectives.front import Judge, Judged


def exact_judge(X: np.ndarray, problem: FeatureProblem, grammar: Grammar) -> Judge:
    """From an individual's trees to its model, with the centres that the search found for it."""

    @cache  # The best individuals are mostly copies of one another.
    def judge(trees: tuple[Formula, ...]) -> Judged:
        program = Population.of([trees], grammar.terminals)
        scalars = problem.features(program)[0].all_formulas(grammar.terminals)
        formulas = [formula for individual in scalars for formula in individual]
        return _model(problem, formulas, construct(formulas, X), problem.cluster(program)[1][0])

    return lambda trees: judge(tuple(trees))


def _model(
    problem: FeatureProblem, formulas: list[Formula], features: np.ndarray, centres: np.ndarray
) -> Judged:
    """With the centres that have rows, in order of first row, and the labels of `predict`."""
    while True:
        labels = nearest_centres(centres, features)
        order = pd.unique(labels)
        if np.array_equal(order, np.arange(len(centres))):
            scores = problem.exact_scores(labels, features)
            return Judged(formulas, labels, scores, {"cluster_centers_": centres})
        centres = centres[order]


def plain_kmeans(X: np.ndarray, problem: FeatureProblem, grammar: Grammar) -> Judged:
    wanted = 2 if problem.settings.evolves_count else problem.settings.n_clusters
    formulas: list[Formula] = [*grammar.terminals] or [0.0]
    features = construct(formulas, X)
    n_distinct = len(np.unique(features, axis=0))
    cause = (
        f"the data has too few distinct rows: {n_distinct} for {wanted} clusters"
        if n_distinct < max(wanted, 2)
        else "each had a constant or overflowing feature, or an empty cluster. "
        "Raise population_size or generations, or lower n_trees or n_clusters"
    )
    kmeans = KMeans(min(wanted, n_distinct), n_init=1, tol=0, random_state=problem.settings.seed)
    with threadpool_limits(1):
        centres = kmeans.fit(features).cluster_centers_
    model = _model(problem, formulas, features, centres)
    if model.scores[0] > -np.inf:  # Otherwise the objective is at fault, and the fit fails.
        warnings.warn(
            "This is plain k-means on the original features, as no individual was usable: "
            f"{cause}.",
            ConvergenceWarning,
            stacklevel=5,
        )
    return model
