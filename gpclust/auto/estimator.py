"""The AdaptiveGPGC estimator."""

import copy
import warnings
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_is_fitted

from gpclust.auto.copies import Copies
from gpclust.auto.declaration import TRAITS
from gpclust.auto.front import CRITERIA, build_front, contenders
from gpclust.auto.merging import Merged, Stop
from gpclust.auto.neighborhoods import WORDS, neighborhood_size
from gpclust.auto.pairs import MATRICES, words_between
from gpclust.auto.panel.families import FAMILIES, VALLEYS, Panel
from gpclust.auto.panel.views import Settings, View, choose_view
from gpclust.auto.problem import AdaptiveProblem, weighted_terminals
from gpclust.auto.row_graph import merged_labels
from gpclust.auto.summary import SUMMARY_SIZE, summary_rows
from gpclust.auto.training import Training
from gpclust.formats import fields
from gpclust.formats.checkpoints import recorded_setting
from gpclust.geometry.tables import NeighborTables
from gpclust.gp.formula import Formula, parse_formula, terminals_in
from gpclust.gp.primitives import Grammar
from gpclust.gp.search import Generation
from gpclust.methods.base import GPClusterer
from gpclust.methods.graph.links import every_pair, similarities
from gpclust.methods.graph.replay import LinkReplay
from gpclust.methods.trusted import TRUST_FIELDS, Trusted
from gpclust.models.protocol import (
    ChooseByAgreement,
    FollowPartition,
    LinkToCandidate,
    MergePieces,
    SelectColumns,
    Step,
    Structure,
    Summarise,
)
from gpclust.models.terminals import columns_read
from gpclust.runtime.errors import InputError
from gpclust.runtime.memory import require_memory
from gpclust.runtime.sklearn_internals import StrOptions, at_least, parameter
from gpclust.runtime.threads import thread_count
from gpclust.tables.estimators import AnyTable
from gpclust.tables.preparation import Prepared, new_rows, prepare
from gpclust.tables.scaling import SCALES

_DEPTH = 4


@dataclass(eq=False, repr=False, kw_only=True)
class AdaptiveGPGC(AnyTable, Trusted, GPClusterer):
    """Graph clustering that selects its columns, and cuts where the density of rows dips.

    An evolved formula links each row to a near neighbour, which makes many small pieces. Pieces
    are then merged, last across valleys in the density. The scaling, the number of clusters (from
    2 up) and the partition are those on which the merges, k-means, Gaussian mixtures and graph
    communities agree most. If there is no valley, `objective_value_` is negative.

    Parameters
    ----------
    n_clusters : int, optional
        Merge down to this many clusters, wherever the valleys are. If the `front_` of a fit
        without it has such rows, the model is the first of them.
    min_cluster_size : int, optional
        No cluster is smaller. By default half of `n_neighbors`.
    select_features : bool
        Whether to measure distances only in the columns that carry structure. Turn it off if a
        column matters although it is independent of all the others.
    n_neighbors : int, optional
        The neighbours over which density is measured: by default the lesser of 2 log2(n) and
        sqrt(n), for n distinct rows. Try 5 to 10 for thin shapes that lie close together.
    n_candidates : int
        The neighbours that a row may link to; at most `n_neighbors` are used. More gives larger
        pieces, and a piece is never split. 3 to 5 do best.
    max_samples : int or None
        With more distinct rows than this, a uniform sample of this many is clustered, and every
        other row joins its nearest in the sample. Raise it to find clusters under 0.1% of the rows.
    metric : {"euclidean", "cosine"}
        Use "cosine" for embeddings: only a row's direction counts, and all columns are used.
    scale : {"auto", "minmax", "standard", "robust"} or bool
        "auto" chooses between "robust" and min-max without stray values, or with "cosine" leaves
        the columns as they are. True is "minmax".
    population_size, generations : int
        More raises the objective a little, and seldom changes the clusters.
    max_depth : int, optional
        Of the one formula; 4 by default.
    crossover, selection : callable, optional
    functions, mutation, callback
        As for `GPGC`. They change how the formula is searched for, and not what it is scored by.
    tournament_size, n_elites, mutation_rate, random_state, verbose, n_jobs, client, \
time_limit, checkpoint, checkpoint_interval
        As for `GPGC`.

    Attributes
    ----------
    labels_ : ndarray of shape (n_samples,)
        The connected components of `links_` and `merges_` together.
    n_clusters_ : int
    verdict_, verdict_reason_ : str
        "clear", "weak" or "none", against structureless data like X, and a sentence that says why.
    confidence_, outliers_ : ndarray of shape (n_samples,)
        From 0 to 1, and booleans. `assess` gives them for new rows.
    stability_ : ndarray of shape (n_clusters,)
        From 0 to 1: how well each cluster is found again in random parts of the rows.
    selected_features_ : ndarray
        The columns in which neighbours, density and the objective are measured.
    formulas_ : list of str
        One simplified formula, over the selected columns and the words `density`,
        `candidate_density`, `distance`, `shared` and `mutual`.
    features_used_ : ndarray
        The columns that the formula itself reads. There may be none.
    links_ : ndarray of shape (n_samples,)
        The row that each row links to.
    merges_ : ndarray of shape (n_merges, 2)
        In the order of merging, a row from each of the two clusters.
    front_ : DataFrame
        The models that `select` can switch to. Its measures are in the selected columns.
        The first row for each number of clusters has the most `agreement`.
    objective_value_ : float
        The entropy of the clusters, less the cost of their boundaries. One cluster has 0.
    fitness_ : float
        Equation 6 of the GPGC paper, over all columns. It plays no part in the search.
    history_ : DataFrame
        A row for each generation. Its fitness is the objective, less 0.001 for each node.
    summary_size_ : int
        The rows of the sample that `max_samples` caused, or 0 if every row took part.
    n_neighbors_, n_candidates_, min_cluster_size_, n_pieces_ : int
    stop_reason_, seed_, scaling_, rows_
        As for `GPGC`.
    """

    n_clusters: int | None = parameter(None, at_least(1), None)
    min_cluster_size: int | None = parameter(None, at_least(1), None)
    select_features: bool = parameter(True, "boolean")
    n_neighbors: int | None = parameter(None, at_least(1), None)
    n_candidates: int = parameter(4, at_least(1))
    max_samples: int | None = parameter(SUMMARY_SIZE, at_least(2), None)
    metric: str = parameter("euclidean", StrOptions({"euclidean", "cosine"}))
    scale: bool | str = parameter("auto", "boolean", StrOptions({*SCALES, "auto"}))
    crossover: Callable[..., Any] | None = parameter(None, callable, None)
    population_size: int = 64
    generations: int = 10
    tournament_size: int = 3
    n_elites: int = 2
    mutation_rate: float = 0.3

    traits = TRAITS
    _caches = ("_training", "_members")
    saved_fields: ClassVar[Mapping[str, fields.Field]] = {
        **fields.EVOLVED,
        "labels_": fields.Indices(("rows",), into="clusters", training=True),
        "links_": fields.Indices(("rows",), into="rows", training=True),
        "merges_": fields.Indices(("merges", "ends"), into="rows", training=True),
        "selected_features_": fields.Indices(("selected features",), into="features"),
        "n_neighbors_": fields.Count("neighbours", within="rows"),
        "n_candidates_": fields.Count(within="neighbours"),
        "min_cluster_size_": fields.Count(within="rows"),
        "n_pieces_": fields.Count(within="rows"),
        "front_": fields.Frame(),
        "rows_": fields.ScaledRows(training=True),
        "_groups_copies": fields.Flag(),
        "summary_size_": fields.Count(within="rows", least=0),
        **TRUST_FIELDS,
    }
    # Models from release 1 lack this, and measure among all their rows in the order given.
    _groups_copies = False

    def predict(self, X: ArrayLike) -> np.ndarray:
        """The cluster of each row's most similar candidate. A training row keeps its own label."""
        rows = new_rows(self, X)
        links = self._training.links_from(rows, self._parsed())
        return self.labels_[links]

    def similarity(self, A: ArrayLike, B: ArrayLike | None = None) -> np.ndarray:
        """The formula's value for each row of A with each row of B (A by default) as candidate.

        It was only evolved to rank a row's few nearest neighbours, so beyond them it may be flat
        or even rise with distance. It takes no account of the merging.
        """
        first = new_rows(self, A)
        second = first if B is None else new_rows(self, B)
        everyone = every_pair(first, second, MATRICES)
        points = (rows[:, self.selected_features_] for rows in (first, second))
        words = words_between(*self._training.known, self.n_candidates_, *points)
        return similarities(self._parsed(), first, second, everyone, words)

    def select(self, row: int) -> Self:
        """Become the model in the row of `front_` with this index, and return self."""
        self._require_front_row(row)
        self._apply_front_row(row)
        return self

    def labels_for(self, row: int) -> np.ndarray:
        """The `labels_` that `select(row)` would give. The model stays as it is."""
        self._require_front_row(row)
        twin = copy.copy(self)
        twin._training = self._training
        return twin.select(row).labels_

    def reading_options(self) -> dict[str, Any]:
        return super().reading_options() | {"prefers_vectors": self.metric == "cosine"}

    def _require_front_row(self, row: int) -> None:
        check_is_fitted(self, "front_")
        if row not in self.front_.index:
            raise InputError(f"front_ has no row {row!r}: it has 0 to {len(self.front_) - 1}.")
        self._require_rows()

    def _points(self, rows: np.ndarray) -> np.ndarray:
        """The coordinates of prepared rows in which the model measures Euclidean distances."""
        return rows[:, self.selected_features_]

    @cached_property
    def _training(self) -> Training:
        self._require_rows()
        return self._training_on(self.rows_)

    def _training_on(self, rows: np.ndarray) -> Training:
        counts = self.n_neighbors_, self.n_candidates_, self.summary_size_
        return Training(rows, self.selected_features_, *counts, self._groups_copies, self.n_jobs)

    def __setstate__(self, state: dict[str, Any]) -> None:
        is_fitted = "labels_" in state  # Release 1 made no summary.
        super().__setstate__({"summary_size_": 0} | state if is_fitted else state)

    def _prepare(self, X: ArrayLike) -> Prepared:
        prepared = prepare(self, X)
        self._check_hints(len(prepared.rows))
        self._require_memory(prepared.rows, self._grammar(prepared.varying))
        self._require_graph_memory(prepared.rows, self._neighbor_count(len(prepared.rows)))
        scale = self.scale
        if scale == "auto" and recorded_setting(self.checkpoint, "scale") is True:
            scale = True  # Release 1's default wrote the checkpoint, and it goes on as it began.
        settings = Settings(scale, self.metric, self.select_features, self.n_neighbors, self.n_jobs)
        prepared, self._view = choose_view(prepared, settings)
        return prepared

    def _select_columns(
        self, X: np.ndarray, varying: list[int], resumed: list[Formula]
    ) -> list[int]:
        # The release that wrote a checkpoint may have selected others.
        read = (j for j in columns_read(resumed).tolist() if j < X.shape[1])
        if (columns := sorted({*self._view.columns, *read})) != self._view.columns:
            self._view = View.of(X, columns, self.n_neighbors, self.n_jobs)
        return columns

    def _check_hints(self, n_rows: int) -> None:
        count, size = self.n_clusters or 1, self.min_cluster_size or 1
        if count * size > n_rows:
            raise InputError(
                f"There are {n_rows:,} rows, too few for n_clusters={self.n_clusters} and "
                f"min_cluster_size={self.min_cluster_size}."
            )

    def _grammar(self, columns: list[int]) -> Grammar:
        # Once a row is given length 1, no column of it has a meaning of its own to show.
        terminals = weighted_terminals([] if self.metric == "cosine" else columns)
        return Grammar(terminals, 1, int(self.max_depth or _DEPTH), self._functions())

    def _crossover(self) -> str | Callable[..., Any]:
        return self.crossover or "same-index"

    def _neighbor_count(self, n_distinct: int) -> int:
        return max(min(int(self.n_neighbors or neighborhood_size(n_distinct)), n_distinct - 1), 1)

    def _problem_bytes(self, n_rows: int, n_features: int, n_neighbors: int = 0) -> float:
        size = n_neighbors or self._neighbor_count(n_rows)
        scoring = 3 * self.population_size + thread_count(self.n_jobs) * (48 * size + 300)
        n_in_graph = min(n_rows, self.max_samples or n_rows)
        return n_in_graph * (240 * size + scoring) + n_rows * 40 * n_features

    def _require_graph_memory(self, X: np.ndarray, size: int) -> None:
        job = f"AdaptiveGPGC on {len(X):,} rows with {size:,} neighbours"
        require_memory(self._problem_bytes(len(X), X.shape[1], size), job, "Lower n_neighbors.")

    def _problem(
        self, X: np.ndarray, columns: list[int], tables: NeighborTables | None, seed: int
    ) -> AdaptiveProblem:
        summary = summary_rows(X[:, columns], self.max_samples)
        copies, is_summarised = Copies.of(X[summary][:, columns]), len(summary) < len(X)
        size = self._neighbor_count(len(copies.points))
        tables = tables if self._view.is_min_max or self.scale != "auto" else None
        counts = size, min(int(self.n_candidates), size), len(summary) * is_summarised
        self._fitting = Training(X, np.array(columns), *counts, n_jobs=self.n_jobs, tables=tables)
        row_graph = self._fitting.row_graph
        least = copies.least_size() if self.n_neighbors is None else size // 2
        least = self.min_cluster_size or max(min(least * len(X) // len(summary), len(X) // 4), 1)
        # The search is for two clusters or more, since all formulas tie at one. `n_clusters` has
        # no say in it, so that giving a number and selecting it from the front agree.
        return AdaptiveProblem(
            row_graph, self._grammar(columns).terminals, Stop(int(least), 2, True)
        )

    def _set_fitted(
        self, X: np.ndarray, problem: AdaptiveProblem, grammar: Grammar, last: Generation
    ) -> None:
        row_graph, stop = problem.row_graph, problem.stop
        self.rows_, self.selected_features_, self._groups_copies = X, row_graph.columns, True
        self.n_neighbors_ = row_graph.n_neighbors
        self.n_candidates_ = row_graph.candidates.indices.shape[1]
        view, individuals = self._view, contenders(last, grammar.terminals)
        self._training, self.summary_size_ = self._fitting, self._fitting.summary_size
        del self._view, self._fitting
        front = build_front(row_graph, individuals, stop, view)
        is_asked = front.n_clusters == self.n_clusters
        if self.n_clusters and not is_asked.any():
            # Left to itself, the least size stays well under the mean size of the clusters.
            least = self.min_cluster_size or min(stop.min_size, len(X) // (4 * self.n_clusters))
            stop = Stop(max(int(least), 1), int(self.n_clusters), False)
            view.panel.add_counts([stop.n_clusters])
            # A constant links each row to its nearest neighbour, which makes many pieces.
            front = build_front(row_graph, [individuals[0], [0.0]], stop, view)
            is_asked = front.n_clusters == self.n_clusters
        self.front_, self.min_cluster_size_ = front, stop.min_size
        row = (is_asked if is_asked.any() else front.selected).idxmax()
        self._apply_front_row(row, view.panel)
        if self.n_clusters not in (None, self.n_clusters_):
            warnings.warn(
                f"Found {self.n_clusters_} clusters, not n_clusters={self.n_clusters}: the links "
                "made too few pieces. Lower min_cluster_size or n_candidates.",
                stacklevel=3,
            )

    def _follow_front_row(
        self, row: int, training: Training, links: np.ndarray, panel: Panel | None = None
    ) -> tuple[np.ndarray, Merged]:
        count, family = int(self.front_.n_clusters[row]), self._family(row)
        row_graph = training.row_graph
        if family == VALLEYS:
            return links, row_graph.merge(links, Stop(self.min_cluster_size_, count, False))
        panel = panel or training.panel(self.n_neighbors)
        return row_graph.follow(links, panel.labels(family, count, self._points(row_graph.rows)))

    def _family(self, row: int) -> str:
        return self.front_.family[row] if "family" in self.front_ else VALLEYS

    def _apply_front_row(self, row: int, panel: Panel | None = None) -> None:
        training, row_graph = self._training, self._training.row_graph
        formulas = [parse_formula(self.front_.formula[row], self._functions())]
        links, merged = self._follow_front_row(row, training, row_graph.links(formulas), panel)
        self.objective_value_, self.n_clusters_, merges = merged
        members, places, _ = row_graph.sample
        is_member = members[places] == np.arange(len(places))
        self.links_ = members[np.where(is_member, links[places], places)]
        self.merges_ = members[merges]
        self.n_pieces_ = self.n_clusters_ + len(self.merges_)
        self.labels_ = merged_labels(self.links_, self.merges_)
        self._forget_trust()
        self.fitness_ = training.fitness(self.labels_)
        self.front_ = self.front_.assign(selected=self.front_.index == row)
        self.features_used_ = columns_read(formulas)
        self.formulas_ = [self.front_.formula[row]]

    def structure(self) -> Structure:
        steps: list[Step] = [
            SelectColumns(),
            *[Summarise(self.summary_size_)] * bool(self.summary_size_),
            LinkToCandidate(self.n_candidates_, self.n_neighbors_, self._groups_copies),
            MergePieces(
                self.n_pieces_, self.min_cluster_size_, self.n_clusters_, self.objective_value_
            )
            if (family := self._family(row := self.front_.selected.idxmax())) == VALLEYS
            else FollowPartition(
                FAMILIES[family], self.n_pieces_, self.n_clusters_, self.objective_value_
            ),
        ]
        if "family" in self.front_:
            steps.append(ChooseByAgreement(self.front_.agreement[row]))
        return Structure(self._parsed(), True, steps, self.selected_features_, WORDS)

    def replay(self, rows: np.ndarray) -> LinkReplay:
        is_own = hasattr(self, "rows_") and np.array_equal(rows, self.rows_)
        training = self._training if is_own else self._training_on(rows)
        graph = training.row_graph

        def finish(links: np.ndarray) -> np.ndarray:
            links, merged = self._follow_front_row(self.front_.selected.idxmax(), training, links)
            return merged_labels(links, merged.merges)[graph.sample.places]

        links = graph.links(self._parsed())
        return LinkReplay(graph.rows, graph.candidates, links, graph.words, finish)

    def check_loaded(self) -> None:
        front, known = self.front_, self._grammar(self.selected_features_.tolist()).terminals
        fields.require(len(self.selected_features_), "no column is selected")
        fields.require({*CRITERIA, "formula", "selected"} <= {*front}, "the front lacks a column")
        families = {*front.get("family", ())}
        fields.require(families <= {VALLEYS, *FAMILIES}, "the front names an unknown family")
        used = terminals_in(*(parse_formula(text, self._functions()) for text in front.formula))
        fields.require(used <= {*known}, "a formula of the front reads an unknown terminal")
        if hasattr(self, "rows_"):
            joined = merged_labels(self.links_, self.merges_)
            fields.require(np.array_equal(joined, self.labels_), "the merges give other labels")
