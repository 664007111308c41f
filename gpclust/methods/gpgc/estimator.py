"""GPGC, as published by Lensen, Xue and Zhang (Evolutionary Computation, 2020)."""

import warnings
from collections.abc import Callable, Mapping
from dataclasses import KW_ONLY, dataclass
from functools import cached_property
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike
from sklearn.exceptions import ConvergenceWarning

from gpclust.formats import fields
from gpclust.geometry.components import link_components
from gpclust.geometry.neighbors import RowIndex, nearest_neighbors
from gpclust.geometry.tables import (
    CONNECTEDNESS_NEIGHBORS,
    NeighborTables,
    default_candidates,
    ensure_tables,
)
from gpclust.gp.breeding import CROSSOVERS
from gpclust.gp.formula import Formula
from gpclust.gp.primitives import Grammar
from gpclust.gp.search import Generation
from gpclust.methods.gpgc.declaration import TRAITS
from gpclust.methods.gpgc.problem import GraphProblem
from gpclust.methods.graph.links import choose_links, every_pair, links_by, similarities
from gpclust.methods.graph.replay import LinkReplay
from gpclust.methods.objectives.estimator import ObjectiveClusterer
from gpclust.methods.objectives.front import FRONT_FIELDS, Judge, Judged
from gpclust.methods.objectives.partitions import PartitionScorer, failed_scores
from gpclust.models.protocol import LinkToCandidate, Structure
from gpclust.models.terminals import pair_terminals
from gpclust.runtime.errors import InputError
from gpclust.runtime.sklearn_internals import StrOptions, at_least, parameter
from gpclust.runtime.threads import thread_count
from gpclust.tables.preparation import new_rows

_SINGLE_TREE_DEPTH, _MULTI_TREE_DEPTH = 7, 5


@dataclass(eq=False, repr=False)
class GPGC(ObjectiveClusterer[GraphProblem]):
    """Graph clustering with an evolved similarity function. It finds the number of clusters.

    Each row links to the most similar of its nearest neighbours, and the clusters are the
    connected components. The defaults are the paper's best method, GPGC-AIC.

    Parameters
    ----------
    n_trees : int
        The formulas that are summed. 5 to 8 do best; 1 is the paper's single-tree method.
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
        as often. docs/extending.md has more on this and the next five.
    objective : callable, optional
        `objective(X, labels)`, or with a third parameter for the neighbour tables, on the scaled
        rows. It returns a number or a tuple of them, to be maximised in place of the fitness.
    parsimony : float
        Each node of an individual makes its objective worse by this share. Try 1e-4 to 1e-2.
    selection : {"tournament", "nsga2"} or callable
        "nsga2" trades the objectives against size, and leaves a `front_` to `select` from. Your
        own is `selection(objectives, sizes, count, rng)`, which returns `count` parents' places.
    mutation : callable, optional
        `mutation(trees, rng, grammar)`, from a list of `Tree` to another.
    callback : callable, optional
        `callback(progress)` after each generation. If it returns True, the search stops.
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

    n_trees: int = parameter(7, at_least(1))
    crossover: str | Callable[..., Any] = parameter(
        "all-index", StrOptions({*CROSSOVERS}), callable
    )
    n_candidates: int | None = parameter(None, at_least(1), None)
    n_neighbors: int = parameter(CONNECTEDNESS_NEIGHBORS, at_least(1))
    _: KW_ONLY
    objective: Callable[..., Any] | None = parameter(None, callable, None)

    traits = TRAITS
    _caches = ("_index",)
    saved_fields: ClassVar[Mapping[str, fields.Field]] = {
        **fields.EVOLVED,
        "labels_": fields.Indices(("rows",), into="clusters", training=True),
        "links_": fields.Indices(("rows",), into="rows", training=True),
        "n_candidates_": fields.Count(within="rows"),
        "rows_": fields.ScaledRows(training=True),
        **FRONT_FIELDS,
    }

    def predict(self, X: ArrayLike) -> np.ndarray:
        """The cluster of each row's most similar candidate. A training row keeps its own label."""
        rows = new_rows(self, X)
        self._require_rows()
        nearest = self._index.nearest(rows, self.n_candidates_, self.n_jobs)
        links = choose_links(self._parsed(), rows, self.rows_, nearest.indices)
        return self.labels_[np.where(nearest.distances[:, 0] == 0, nearest.indices[:, 0], links)]

    def similarity(self, A: ArrayLike, B: ArrayLike | None = None) -> np.ndarray:
        """The evolved similarity of each row of A (as I0) to each row of B (as I1; A by default).

        It is not symmetric, and was only trained to rank a row's nearest neighbours.
        """
        first = new_rows(self, A)
        second = first if B is None else new_rows(self, B)
        return similarities(self._parsed(), first, second, every_pair(first, second))

    @cached_property
    def _index(self) -> RowIndex:
        return RowIndex(self.rows_)

    def _grammar(self, X: np.ndarray, columns: list[int]) -> Grammar:
        depth = self.max_depth or (_SINGLE_TREE_DEPTH if self.n_trees == 1 else _MULTI_TREE_DEPTH)
        return Grammar(pair_terminals(columns), int(self.n_trees), int(depth), self._functions())

    def _candidate_count(self, n_rows: int) -> int:
        return min(int(self.n_candidates or default_candidates(n_rows)), n_rows - 1)

    def _problem_bytes(self, n_rows: int, n_features: int) -> float:
        width = min(max(self._candidate_count(n_rows), self.n_neighbors), n_rows)
        tables, features = 48 * width, 20 * n_features
        choices = 2 * self.population_size * (1 + (width > 256))
        return n_rows * (tables + features + choices + 200 * thread_count(self.n_jobs))

    def _problem(
        self, X: np.ndarray, columns: list[int], tables: NeighborTables | None, seed: int
    ) -> GraphProblem:
        n_candidates = self._candidate_count(len(X))
        tables = ensure_tables(X, width := max(n_candidates, self.n_neighbors), tables, self.n_jobs)
        scorer = None
        if self.objective:
            scorer = PartitionScorer(self.objective, X, tables, width)
            if scorer.takes_outputs:
                raise InputError(
                    "GPGC's trees give no outputs for a row. Leave that parameter out."
                )
        # float32 is twice as fast, but only features in [0, 1] are sure to suit it.
        dtype = np.float32 if self.scale else np.float64
        return GraphProblem(X[:, columns], tables, n_candidates, self.n_neighbors, dtype, scorer)

    def _judge(self, X: np.ndarray, problem: GraphProblem, grammar: Grammar) -> Judge:
        candidates = problem.candidates()

        def judge(formulas: list[Formula]) -> Judged:
            similarity = similarities(formulas, X, X, candidates)
            labels = link_components(links := links_by(similarity, candidates))
            if grammar.own and not np.isfinite(similarity).all():
                scores = failed_scores()[: None if problem.scorer else 1]
            else:
                scores = problem.exact_scores(labels)
            return Judged(formulas, labels, scores, {"links_": links})

        return judge

    def _keep_rows(self, X: np.ndarray) -> None:
        self.rows_, self._index, self.n_candidates_ = X, RowIndex(X), self._candidate_count(len(X))

    def _last_resort(
        self, X: np.ndarray, problem: GraphProblem, grammar: Grammar, last: Generation
    ) -> Judged:
        trees, candidates = last.champion.formulas(0, grammar.terminals), problem.candidates()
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
        return Structure(self._parsed(), True, steps, np.arange(self.preparation_.n_features))

    def replay(self, rows: np.ndarray) -> LinkReplay:
        candidates = nearest_neighbors(rows, self.n_candidates_, self.n_jobs)
        links = choose_links(self._parsed(), rows, rows, candidates.indices)
        return LinkReplay(rows, candidates, links)
