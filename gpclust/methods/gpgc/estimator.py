"""GPGC, as published by Lensen, Xue and Zhang (Evolutionary Computation, 2020)."""

import warnings
from collections.abc import Callable, Mapping
from dataclasses import KW_ONLY, dataclass
from typing import Any, ClassVar

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from gpclust.formats import fields
from gpclust.geometry.components import link_components
from gpclust.geometry.neighbors import nearest_neighbors
from gpclust.geometry.tables import (
    CONNECTEDNESS_NEIGHBORS,
    NeighborTables,
    ensure_tables,
)
from gpclust.gp.formula import Formula
from gpclust.gp.primitives import Grammar
from gpclust.gp.search import Generation
from gpclust.methods.formula.problem import FormulaProblem
from gpclust.methods.gpgc.aggregates import aggregated
from gpclust.methods.gpgc.declaration import TRAITS
from gpclust.methods.gpgc.pair_model import PairModel, terminals_of_pairs
from gpclust.methods.gpgc.problem import GraphProblem, Linking
from gpclust.methods.graph.links import choose_links, links_by, similarities
from gpclust.methods.graph.replay import LinkReplay
from gpclust.methods.objectives.cases import FitnessByRow
from gpclust.methods.objectives.front import FRONT_FIELDS, Judge, Judged
from gpclust.methods.objectives.partitions import PartitionScorer, takes_outputs
from gpclust.methods.objectives.subspace import DescriptionSaved
from gpclust.models.protocol import LinkToCandidate, Structure
from gpclust.runtime.errors import InputError
from gpclust.runtime.sklearn_internals import StrOptions, at_least, parameter
from gpclust.runtime.threads import thread_count


@dataclass(eq=False, repr=False)
class GPGC(PairModel[GraphProblem]):
    """Graph clustering with an evolved similarity function. It finds the number of clusters.

    Each row links to the most similar of its nearest neighbours, and the clusters are the
    connected components. The defaults are the paper's best method, GPGC-AIC.

    Parameters
    ----------
    n_trees : int
        The number of formulas. 5 to 8 do best; 1 is the paper's single-tree method.
    aggregate : {"sum", "mean", "max", "min", "product"}
        How their values combine into the similarity. The paper sums them.
    crossover : {"all-index", "same-index", "random-index"} or callable
        Which trees of two parents are crossed: every pair at the same index, one such pair, or
        any one of each. With one tree there is no choice to make. Your own is
        `crossover(first, second, rng, grammar)`, from two lists of `Tree` to two more.
    n_candidates : int, optional
        The neighbours that a row may link to (the paper's l). By default, the cube root of the
        number of rows. More gives fewer clusters, and time grows in proportion.
    n_neighbors : int
        The neighbours that connectedness sums over (the paper's c).
    functions : list of str and Primitive, optional
        By default the paper's: add, sub, mul, div, absadd, abssub, max, min and ifpos. There are
        also sqrt, log, exp, square, abs, neg, tanh, sin and cos. One listed twice is drawn twice
        as often. docs/extending.md has more on this and the next seven.
    objective : "subspace" or callable, optional
        What to maximise in place of the fitness. "subspace" suits clusters that are each tight in
        only some columns; give it `n_candidates=40`.
        Your own is `objective(X, labels)`, or has a third parameter for the neighbour tables. It
        gets the scaled rows, and returns a number or a tuple of them.
        A parameter named `outputs` gets the trees' values, as (rows, candidates, trees).
    parsimony : float
        Each node of an individual makes its objective worse by this share. Try 1e-4 to 1e-2.
    selection : {"tournament", "nsga2", "lexicase"} or callable
        "nsga2" trades the objectives against each other, and leaves a `front_` to `select` from.
        "lexicase" compares errors case by case. Your own is
        `selection(objectives, sizes, count, rng)`, which returns `count` parents' places.
    size_objective : bool
        Whether "nsga2" has fewer nodes as one more objective.
    mutation : callable, optional
        `mutation(trees, rng, grammar)`, from a list of `Tree` to another.
    callback : callable, optional
        `callback(progress)` after each generation. If it returns True, the search stops.
    init : list of str or Tree, or a list of such lists, optional
        Individuals for the first population, such as an earlier model's `formulas_`.
    population_size, generations : int
        The first population counts as a generation. With `generations=None`, only
        `max_evaluations` ends the search.
    max_evaluations : int, optional
        The most distinct individuals to score. The last generation is cut short to keep to it.
    search : {"gp", "random"}
        "random" is the control: each generation is drawn as the first is, and the best is kept.
    max_depth : int, optional
        A lone leaf has depth 1. By default 7 for one tree, else 5; at most 12.
    tournament_size, n_elites : int
    mutation_rate : float
        The share of children made by mutation. The rest come from crossover.
    scale : bool
        Whether to scale each feature to [0, 1] first. The fitness was designed for that range.
    random_state : int, RandomState or None
        One seed gives one answer, whatever `n_jobs` and `client` are.
    verbose : bool
        Whether to show a progress bar.
    n_jobs : int, optional
        Threads; -1 uses every core.
    client : distributed.Client, address or scheduler file, optional
        A Dask cluster whose workers score each generation.
    time_limit : float, optional
        Seconds after which no new generation starts.
    checkpoint : path, optional
        A file that the search is saved to every `checkpoint_interval` seconds and when it is cut
        short. A fit resumes from it, and removes it on finishing.

    Attributes
    ----------
    labels_ : ndarray of shape (n_samples,)
    n_clusters_ : int
    fitness_ : float
        Equation 6 of the paper.
    objective_value_ : float
        What was maximised: `fitness_` or the objective's first value, with any parsimony.
    formulas_ : list of str
        `I0F3` and `I1F3` are scaled column 3 of a row and of its candidate.
    features_used_ : ndarray
        The columns that the formulas read.
    links_ : ndarray of shape (n_samples,)
        The row that each row links to.
    history_ : DataFrame
        A row for each generation.
    front_ : DataFrame
        With "nsga2", a row for each model that no other beats on every objective and on size.
    n_evaluations_ : int
        The distinct individuals that were scored.
    stop_reason_ : str
        "generations", "max_evaluations", "time_limit", "callback" or "interrupted"; or, with
        `generations=None`, "stalled" after 100 generations without a new individual.
    n_candidates_, seed_ : int
    scaling_ : Scaling
        Each column's `minimum` and `span`.
    rows_ : ndarray of shape (n_samples, n_features)
        The scaled training rows, which `predict` needs.
    """

    n_neighbors: int = parameter(CONNECTEDNESS_NEIGHBORS, at_least(1))
    _: KW_ONLY
    objective: str | Callable[..., Any] | None = parameter(
        None, StrOptions({"subspace"}), callable, None
    )

    traits = TRAITS
    saved_fields: ClassVar[Mapping[str, fields.Field]] = {
        **fields.EVOLVED,
        "labels_": fields.Indices(("rows",), into="clusters", training=True),
        "links_": fields.Indices(("rows",), into="rows", training=True),
        "n_candidates_": fields.Count(within="rows"),
        "rows_": fields.ScaledRows(training=True),
        **FRONT_FIELDS,
    }

    def _problem_bytes(self, n_rows: int, n_features: int) -> float:
        width = min(max(self._candidate_count(n_rows), self.n_neighbors), n_rows)
        tables, features = 48 * width, 20 * n_features
        choices = 2 * self.population_size * (1 + (width > 256))
        linking = n_rows * (tables + features + choices + 200 * thread_count(self.n_jobs))
        if callable(self.objective) and takes_outputs(self.objective):
            return linking + self._outputs_bytes(n_rows, n_features)
        return linking

    def _problem(
        self, X: np.ndarray, columns: list[int], tables: NeighborTables | None, seed: int
    ) -> GraphProblem:
        n_candidates = self._candidate_count(len(X))
        tables = ensure_tables(X, width := max(n_candidates, self.n_neighbors), tables, self.n_jobs)
        scorer = by_outputs = None
        if self._has_scorer():
            scorer = PartitionScorer(self._objective(X, tables), X, tables, width, self._n_cases())
        if scorer and scorer.takes_outputs:
            candidates = tables.indices[:, :n_candidates]
            terminals = terminals_of_pairs(X, columns, candidates)
            by_outputs = FormulaProblem(
                terminals, Linking(candidates, self.aggregate), seed, scorer
            )
        # float32 is twice as fast, but only features in [0, 1] are sure to suit it.
        dtype = np.float32 if self.scale else np.float64
        return GraphProblem(
            X[:, columns],
            tables,
            n_candidates,
            self.n_neighbors,
            dtype,
            scorer,
            self.aggregate,
            by_outputs,
        )

    def _has_scorer(self) -> bool:
        return self.objective == "subspace" or super()._has_scorer()

    def _objective(self, X: np.ndarray, tables: NeighborTables) -> Callable[..., Any]:
        if not isinstance(self.objective, str):
            return self.objective or FitnessByRow(tables, self.n_neighbors)
        if self._n_cases():
            raise InputError('objective="subspace" has no cases for selection="lexicase".')
        return DescriptionSaved(X)

    def _judge(self, X: np.ndarray, problem: GraphProblem, grammar: Grammar) -> Judge:
        candidates = problem.candidates().indices

        def judge(formulas: list[Formula]) -> Judged:
            similarity = similarities(aggregated(formulas, self.aggregate), X, X, candidates)
            labels = link_components(links := links_by(similarity, candidates))
            if problem.by_outputs:
                scores = problem.by_outputs.judge(formulas).scores
            elif grammar.own and not np.isfinite(similarity).all():
                scores = problem.scorer.failed() if problem.scorer else np.array([-np.inf])
            else:
                scores = problem.exact_scores(labels)
            return Judged(formulas, labels, scores, {"links_": links})

        return judge

    def _keep_rows(self, X: np.ndarray, problem: GraphProblem) -> None:
        super()._keep_rows(X, problem)
        self._candidates = problem.candidates()

    def _last_resort(
        self, X: np.ndarray, problem: GraphProblem, grammar: Grammar, last: Generation
    ) -> Judged:
        trees = last.champion.formulas(0, grammar.terminals)
        candidates = problem.candidates().indices
        sound = [
            f if np.isfinite(similarities([f], X, X, candidates)).all() else 0.0 for f in trees
        ]
        judged = self._judge(X, problem, grammar)(sound)
        if sound != trees and judged.scores[0] > -np.inf:
            warnings.warn(
                "Every individual had a formula that gave NaN or infinity, so those of the last "
                "were replaced by 0. Protect your primitives, or raise population_size.",
                ConvergenceWarning,
                stacklevel=4,
            )
        return judged

    def structure(self) -> Structure:
        steps = [LinkToCandidate(self.n_candidates_)]
        return Structure(self._summands(), True, steps, np.arange(self.preparation_.n_features))

    def replay(self, rows: np.ndarray) -> LinkReplay:
        candidates = vars(self).get("_candidates")  # Only a fit leaves them, and no file.
        candidates = candidates or nearest_neighbors(rows, self.n_candidates_, self.n_jobs)
        links = choose_links(self._summands(), rows, rows, candidates.indices)
        return LinkReplay(rows, candidates, links)
