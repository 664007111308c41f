"""The AdaptiveGPGC estimator: its parameters, its fit, and what a fitted model can do."""

import copy
import time
import warnings
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from numbers import Real
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_is_fitted

from gpclust.auto import constants
from gpclust.auto.candidates import renumbered
from gpclust.auto.declaration import TRAITS
from gpclust.auto.families.clouds import KMEANS, centres_of, nearest_centres
from gpclust.auto.families.valleys.family import (
    VALLEYS,
    links_and_merges,
    merged_labels,
    objective_of,
)
from gpclust.auto.families.valleys.merging import Stop
from gpclust.auto.families.valleys.problem import AdaptiveProblem, weighted_terminals
from gpclust.auto.front import candidates_frame, check_frames, front_frame, made_anew
from gpclust.auto.neighbors import NeighborGraph
from gpclust.auto.pipeline import Outcome, find_clusters
from gpclust.auto.sample import Sample, neighborhood_size, sample_of, uniform_rows
from gpclust.auto.steering import following
from gpclust.auto.steering.demands import Demands, checked_weights, feature_weights
from gpclust.auto.steering.segments import (
    STEERED,
    Examples,
    SavedExamples,
    SavedSegments,
    Segments,
    named_rows,
)
from gpclust.auto.steering.steered import Steered
from gpclust.auto.training import Training
from gpclust.auto.trial import Settings, Trial
from gpclust.auto.trust.trusted import TRUST_FIELDS
from gpclust.auto.views import Cells, View
from gpclust.auto.words import MATRICES, WORDS, words_between
from gpclust.formats import fields
from gpclust.formats.checkpoints import Checkpoint, recorded_setting
from gpclust.geometry.components import link_components
from gpclust.geometry.tables import NeighborTables
from gpclust.gp.formula import Formula, parse_formula, terminals_in
from gpclust.gp.primitives import Grammar
from gpclust.gp.simplify import simplify
from gpclust.methods.base import GPClusterer
from gpclust.methods.evolution import Evolution, breeding_of
from gpclust.methods.graph.links import every_pair, similarities
from gpclust.methods.graph.replay import LinkReplay
from gpclust.metrics.quality import cluster_quality
from gpclust.models import protocol
from gpclust.models.terminals import columns_read
from gpclust.runtime.digests import array_digest
from gpclust.runtime.errors import InputError
from gpclust.runtime.sklearn_internals import Interval, StrOptions, at_least, parameter
from gpclust.runtime.threads import thread_count
from gpclust.tables.estimators import AnyTable
from gpclust.tables.preparation import new_numbers, prepare
from gpclust.tables.scaling import SCALES, fit_scaling
from gpclust.tables.schema import Rows
from gpclust.tables.wild import are_wild

_DEPTH = 4
# A column of more categories than this may be of names, which a file for sharing must not list.
_MOST_SHARED_CATEGORIES = 20
# The parameters that say how rows are measured, which a fit takes over from the model it is like.
_MEASURING = ("scale", "metric", "weights", "select_features")
# Steered clusters are predicted by the nearest centre if that gives this share of their own rows.
_BY_CENTRES = 0.97


class _NoRowsError(InputError, AttributeError):
    """To `hasattr`, a model that was saved without its rows lacks the attribute."""


@dataclass(eq=False, repr=False, kw_only=True)
class AdaptiveGPGC(AnyTable, Steered, GPClusterer):
    """Tries several kinds of clustering, and keeps the result on which they agree most.

    It selects and scales the columns. Then k-means, two Gaussian mixtures, graph communities and
    evolved links, merged up to the valleys in the density, each propose partitions. If they find
    no natural clusters, it takes the k-means split that repeats best. It always gives two clusters
    or more, so read `verdict_`.

    Parameters
    ----------
    n_clusters : int or (int, int), optional
        The model is the row of `front_` with this many clusters, which is made if there is none.
        Given the least and the most, it is the best row among those.
    min_cluster_size : int or float, optional
        No cluster has fewer rows, or under 1 a smaller share of them. By default half of
        `n_neighbors`, but for a group that lies far from all other rows.
    weights : mapping, optional
        A factor for a column's distances, such as ``{"income": 2}``. A weighted column is always
        used, and 0 leaves it out.
    select_features : bool
        Whether to measure distances only in the columns that carry structure. Turn it off if a
        column matters although it is independent of all the others.
    n_neighbors : int, optional
        The neighbours over which density is measured: by default the lesser of 2 log2(n) and
        sqrt(n), for n distinct rows. Try 5 to 10 for thin shapes that lie close together.
    n_candidates : int
        The neighbours that a row may link to; at most `n_neighbors` are used. 3 to 5 do best.
    max_samples : int or None
        With more distinct rows than this, a uniform sample of this many is clustered, and every
        other row joins its nearest in the sample. Past 64 columns the sample shrinks in
        proportion, down to 5,000. Raise it to find clusters under 0.1% of the rows.
    metric : {"euclidean", "cosine"}
        Use "cosine" for embeddings: only a row's direction counts, and all columns are used.
    scale : {"auto", "minmax", "standard", "robust"} or bool
        "auto" chooses between "robust" and min-max without wild values, or with "cosine" leaves
        the columns as they are. True is "minmax".
    ordered : mapping, optional
        For a column of categories that have an order, its values from low to high.
    keep_columns : list of str, optional
        Columns to read although they look like ids.
    population_size, generations : int
        Of the search for the link formula. More seldom changes the clusters.
    max_depth : int, optional
        Of that formula; 4 by default.
    crossover, selection : callable, optional
    functions, mutation, callback
        As for `GPGC`. They change how the formula is searched for, and not what it is scored by.
    tournament_size, n_elites, mutation_rate, random_state, verbose, n_jobs, client, \
time_limit, checkpoint, checkpoint_interval
        As for `GPGC`.

    Attributes
    ----------
    labels_ : ndarray of shape (n_samples,)
        Each row's cluster number. `teach`, `merge` and `like` can leave numbers unused.
    n_clusters_ : int
    names_ : dict
        Each cluster's number and name. One that nobody has named is "cluster 3".
    examples_ : dict
        The position and name of each row that was named.
    doubts_ : DataFrame
        The examples that disagree with the rest: their `name`, and a `likelier` one.
    family_ : str
        What made the clusters: "valleys", "communities", "k-means", "tied mixture" or "mixture".
        It is "steered" after `teach`, `merge`, `split` or `like`.
    view_ : str
        The scaling that they were made in: "minmax", "robust", "standard", "unscaled" or "cosine".
    verdict_, verdict_reason_ : str
        "clear", "weak" or "none", against structureless data like X, and a sentence that says why.
    confidence_, outliers_ : ndarray of shape (n_samples,)
        From 0 to 1, and booleans. `assess` gives them for new rows.
    stability_ : ndarray of shape (n_clusters,)
        From 0 to 1, in the order of `names_`: how well each is found again in parts of the rows.
    selected_features_ : ndarray
        The features in which distances are measured.
    schema_, set_aside_
        How each column is read, and why any is not.
    candidates_ : DataFrame
        Every partition that was proposed. `candidate_labels` gives one's labels.
    front_ : DataFrame
        The best candidate for each number of clusters, which `select` can switch to.
    formulas_ : list of str
        With the family "valleys", the evolved formula, over the selected columns and the words
        `density`, `candidate_density`, `distance`, `shared` and `mutual`. With another, one that
        only ranks rows by distance and decides no cluster.
    features_used_ : ndarray
        The columns that the formula itself reads. There may be none.
    links_, merges_ : ndarrays of shapes (n_samples,) and (n_merges, 2)
        The row that each links to, and a row from each side of every merge. Their connected
        components are `labels_`. With a family other than "valleys" they only record its clusters.
    objective_value_ : float
        The entropy of the clusters, less the cost of their boundaries. It is negative if no clear
        valleys lie between them.
    fitness_ : float
        Equation 6 of the GPGC paper, over all columns. It plays no part in the fit.
    history_ : DataFrame
        A row for each generation. Its fitness is the objective, less 0.001 for each node.
    summary_size_ : int
        The rows of the sample that `max_samples` caused, or 0 if every row took part.
    filled_rows_ : ndarray
        `rows_`, with gaps and wild cells in the selected features filled from the nearest rows.
    n_neighbors_, n_candidates_, min_cluster_size_, n_pieces_ : int
    stop_reason_, seed_, scaling_, rows_
        As for `GPGC`.
    """

    n_clusters: int | tuple[int, int] | None = parameter(None, at_least(1), tuple, list, None)
    min_cluster_size: float | None = parameter(
        None, at_least(1), Interval(Real, 0, 1, closed="neither"), None
    )
    weights: Mapping[Any, float] | None = parameter(None, Mapping, None)
    select_features: bool = parameter(True, "boolean")
    n_neighbors: int | None = parameter(None, at_least(1), None)
    n_candidates: int = parameter(4, at_least(1))
    max_samples: int | None = parameter(constants.SAMPLE_SIZE, at_least(2), None)
    metric: str = parameter("euclidean", StrOptions({"euclidean", "cosine"}))
    scale: bool | str = parameter("auto", "boolean", StrOptions({*SCALES, "auto"}))
    crossover: Callable[..., Any] | None = parameter(None, callable, None)
    population_size: int = 64
    generations: int = 10
    tournament_size: int = 3
    n_elites: int = 2
    mutation_rate: float = 0.3

    traits = TRAITS
    _caches = ("_training", "_members", "_centres")
    saved_fields: ClassVar[Mapping[str, fields.Field]] = {
        **fields.EVOLVED,
        "_segments": SavedSegments(),
        "labels_": fields.Indices(("rows",), into="cluster numbers", training=True),
        "examples_": SavedExamples(training=True),
        "links_": fields.Indices(("rows",), into="rows", training=True),
        "merges_": fields.Indices(("merges", "ends"), into="rows", training=True),
        "selected_features_": fields.Indices(("selected features",), into="features"),
        "view_": fields.Text(),
        "n_neighbors_": fields.Count("neighbours", within="rows"),
        "n_candidates_": fields.Count(within="neighbours"),
        "min_cluster_size_": fields.Count(within="rows"),
        "n_pieces_": fields.Count(within="rows"),
        "summary_size_": fields.Count(within="rows", least=0),
        "candidates_": fields.Frame(),
        "front_": fields.Frame(),
        "rows_": fields.ScaledRows(training=True),
        "_n_donors": fields.Count(least=0),
        "_copies_by_grid": fields.Flag(),
        "_unknown_rows": fields.Indices(("unknown cells",), into="rows", training=True),
        "_unknown_columns": fields.Indices(("unknown cells",), "selected features", training=True),
        "_cell_limits": fields.Floats(("limits", "features"), training=True),
        "_has_wild_cell": fields.Flags(("rows",), training=True),
        "_sample": fields.Parts(
            Sample,
            (
                fields.Indices(("members",), into="rows"),
                fields.Indices(("rows",), into="members"),
                fields.Floats(("members",)),
            ),
            training=True,
            derived=True,
        ),
        "_partitions": fields.Indices(
            ("candidates", "members"), into="members", training=True, derived=True
        ),
        **TRUST_FIELDS,
    }

    def fit(
        self,
        X: ArrayLike,
        y: object = None,
        *,
        examples: Examples | None = None,
        like: "AdaptiveGPGC | None" = None,
        tables: NeighborTables | None = None,
    ) -> Self:
        """Cluster the rows of X, an array, a frame or a file's path. `y` and `tables` are ignored.

        `examples` name some rows, as for `teach`. With `like`, the clusters are that fitted
        model's, brought up to date with their numbers and names. X is then read by its schema, and
        its `scale`, `metric`, `weights` and `select_features` replace any left at the default.

        On Ctrl-C in the search the fit ends with the best formula so far, and then the interrupt
        goes on up.
        """
        started = time.monotonic()
        self._check_parameters()
        if like is not None:
            like = self._measuring_like(like)
            X = Rows(like.schema_, new_numbers(like, X, warn=True))
        prepared = prepare(self, X)
        demands = self._demands(len(prepared.rows))
        if isinstance(examples, pd.Series) and examples.name in prepared.preparation.schema.names:
            raise InputError("The examples are also a column of the table. Take it out, by pop.")
        examples = named_rows({} if examples is None else examples, len(prepared.rows))
        self._require_memory(prepared.rows, self._grammar(prepared.varying))
        cells = Cells(prepared, self.metric, feature_weights(self.weights, prepared))
        evolutions: list[Evolution] = []

        def evolve(trial: Trial) -> Formula:
            evolutions.append(Evolution(self, self._digest_to_resume(cells, trial.view), started))
            return self._evolve(evolutions[0], trial.graph, trial.min_size)

        settings = Settings(*(getattr(self, name) for name in Settings._fields))
        settings = settings._replace(n_clusters=demands.counts, min_cluster_size=demands.least_size)
        outcome = find_clusters(
            cells, self._columns(cells, like), settings, evolve, like and like.view_
        )
        if like is None and demands.is_strict:
            places = outcome.pool.training.sample.places
            demands.require(outcome.pool.front[outcome.n_clusters].labels[places])
        [evolution] = evolutions
        self.seed_, self.stop_reason_ = evolution.seed, evolution.stop_reason
        self.history_ = evolution.history()
        self._cell_limits, self._has_wild_cell = cells.limits, cells.has_wild_cell
        self._keep(outcome)
        if like is not None:
            self._follow(like, prepared.numbers)
        elif demands.counts and outcome.n_clusters not in demands.counts:
            cause = "min_cluster_size" if self.min_cluster_size else "the number of distinct rows"
            message = f"Found {outcome.n_clusters} clusters, not n_clusters={self.n_clusters}"
            warnings.warn(f"{message}, which {cause} does not allow.", stacklevel=2)
        if examples:
            self.teach(examples)
            if like is None:
                self._renumber()
        evolution.finish()
        return self

    def predict(self, X: ArrayLike) -> np.ndarray:
        """The cluster of each row. A training row keeps its own label.

        With k-means a new row joins the nearest centre, with the valleys the candidate that the
        formula rates highest, and otherwise its nearest row.
        """
        return self._labels_of(*self._read_new(X)[:2])

    def assess(self, X: ArrayLike) -> pd.DataFrame:
        """Each row's `cluster`, `confidence` and `outlier`. A training row gets its own values."""
        rows, is_unknown, is_wild = self._read_new(X)
        labels = self._labels_of(rows, is_unknown)
        confidence, is_outlier = self._assessed(rows, is_unknown, labels, is_wild)
        index = X.index if isinstance(X, pd.DataFrame) else None
        columns = {"cluster": labels, "confidence": confidence, "outlier": is_outlier}
        return pd.DataFrame(columns, index)

    def similarity(self, A: ArrayLike, B: ArrayLike | None = None) -> np.ndarray:
        """The formula's value for each row of A with each row of B (A by default) as candidate.

        It was only evolved to rank a row's few nearest neighbours, so beyond them it may be flat
        or even rise with distance. It takes no account of the merging.
        """
        first = self._training.view.filled(*self._read_new(A)[:2])
        second = first if B is None else self._training.view.filled(*self._read_new(B)[:2])
        everyone, known = every_pair(first, second, MATRICES), self._training.graph
        points = map(self._training.view.measured, (first, second))
        words = words_between(known.points, known.neighborhoods, self.n_candidates_, *points)
        return similarities(self._parsed(), first, second, everyone, words)

    def select(self, row: int) -> Self:
        """Become the model in the row of `front_` with this index, and return self.

        Names, examples and edits are forgotten, since they were of other clusters.
        """
        self.labels_ = self.labels_for(row)
        self._segments, self.examples_ = Segments.unnamed(int(self.labels_.max()) + 1), {}
        graph, (members, places, _) = self._training.graph, self._sample
        self.front_: pd.DataFrame = self.front_.assign(selected=self.front_.index == row)
        self.formulas_, self.n_clusters_ = [self.front_.formula[row]], int(self.labels_.max()) + 1
        [formula], labels = self._parsed(), self._partitions[self.front_.candidate[row]]
        links, merges = links_and_merges(graph, formula, labels, self.min_cluster_size_)
        is_member = members[places] == np.arange(len(places))
        self.links_ = members[np.where(is_member, links[places], places)]
        self.merges_, self.n_pieces_ = members[merges], self.n_clusters_ + len(merges)
        self.features_used_ = columns_read([formula])
        self._forget_measures()
        return self

    def labels_for(self, row: int) -> np.ndarray:
        """The `labels_` that `select(row)` would give. The model stays as it is."""
        check_is_fitted(self, "front_")
        if row not in self.front_.index:
            raise InputError(f"front_ has no row {row!r}: it has 0 to {len(self.front_) - 1}.")
        return self.candidate_labels(self.front_.candidate[row])

    def candidate_labels(self, row: int) -> np.ndarray:
        """Every training row's cluster, in the row of `candidates_` with this index."""
        check_is_fitted(self, "candidates_")
        if row not in self.candidates_.index:
            last = len(self.candidates_) - 1
            raise InputError(f"candidates_ has no row {row!r}: it has 0 to {last}.")
        return renumbered(self._partitions[row][self._sample.places]).astype(np.intp)

    @property
    def family_(self) -> str:
        return STEERED if self._segments.steps else self._selected.family

    @property
    def filled_rows_(self) -> np.ndarray:
        return self._training.rows

    @cached_property
    def objective_value_(self) -> float:
        return objective_of(self._training.graph, renumbered(self.labels_[self._sample.members]))

    @cached_property
    def fitness_(self) -> float:
        rows = uniform_rows(self._training.points, self.summary_size_)
        return cluster_quality(self.rows_[rows], self.labels_[rows]).fitness

    def structure(self) -> protocol.Structure:
        chosen, steps = self._selected, list[protocol.Step]([protocol.InView(self.view_)])
        if self.family_ == STEERED:
            steps.append(protocol.Steered(sorted(self._segments.steps)))
            return protocol.Structure(
                self._parsed(), True, steps, self.selected_features_, WORDS, False
            )
        if self.summary_size_:
            steps.append(protocol.Summarise(self.summary_size_))
        if chosen.family == VALLEYS:
            steps.append(protocol.LinkToCandidate(self.n_candidates_, self.n_neighbors_))
            sizes = self.n_pieces_, self.min_cluster_size_, self.n_clusters_
            steps.append(protocol.MergePieces(*sizes, self.objective_value_))
        else:
            steps.append(protocol.MadeByFamily(chosen.family))
        steps.append(protocol.Chosen(chosen.agreement, chosen.repeatability, chosen.n_far_groups))
        columns, decides = self.selected_features_, chosen.family == VALLEYS
        return protocol.Structure(self._parsed(), True, steps, columns, WORDS, decides)

    def replay(self, rows: np.ndarray) -> LinkReplay:
        if has_rows := hasattr(self, "rows_"):
            training = self._training
        else:
            is_unknown = np.zeros((len(rows), len(self.selected_features_)), bool)
            training = self._training_on(rows, is_unknown, self._sample_of(rows))

        def finish(_: np.ndarray) -> np.ndarray:
            if has_rows:
                return self.labels_
            labels = made_anew(self._selected, training, self.min_cluster_size_, self._functions())
            return renumbered(labels[training.sample.places])

        graph = training.graph
        links = graph.links(self._parsed())
        return LinkReplay(graph.rows, graph.candidates, links, graph.words, finish)

    def reading_options(self) -> dict[str, Any]:
        own = {"prefers_vectors": self.metric == "cosine", "weights": checked_weights(self.weights)}
        return super().reading_options() | own

    def for_sharing(self) -> Self:
        """It names the categories that a formula reads, and those of a selected column of few."""
        columns, kept = self.preparation_.columns, dict[str, set[int]]()
        is_few = np.bincount(columns)[columns] <= _MOST_SHARED_CATEGORIES
        read = columns_read(
            [parse_formula(text, self._functions()) for text in self.front_.formula]
        )
        for j in np.union1d(self.selected_features_[is_few[self.selected_features_]], read):
            place = int(j - columns.searchsorted(columns[j]))
            kept.setdefault(self.schema_.names[columns[j]], set()).add(place)
        return self._keeping_categories(kept)

    def check_loaded(self) -> None:
        fields.require(len(self.selected_features_), "no column is selected")
        check_frames(self.candidates_, self.front_, vars(self).get("_partitions"))
        known = self._grammar(self.selected_features_.tolist()).terminals
        formulas = (parse_formula(text, self._functions()) for text in self.front_.formula)
        fields.require(terminals_in(*formulas) <= {*known}, "the front reads an unknown terminal")
        if hasattr(self, "rows_"):
            joined = merged_labels(link_components(self.links_), self.merges_)
            is_same = np.array_equal(joined, renumbered(self.labels_))
            fields.require(is_same, "the merges give other labels")
            fields.require({*self.labels_.tolist()} == {*self.names_}, "the names are of others")
        if sample := vars(self).get("_sample"):
            is_sound = len(sample.members) > self.n_neighbors_ and (sample.masses > 0).all()
            fields.require(is_sound, "the sample is too small or has a row of no mass")

    def _demands(self, n_rows: int) -> Demands:
        return Demands.of(self.n_clusters, self.min_cluster_size, n_rows)

    def _measuring_like(self, like: object) -> "AdaptiveGPGC":
        """Take over its way to measure, and return a copy, since it may be this very model."""
        if not isinstance(like, AdaptiveGPGC):
            raise InputError(f"like takes a fitted AdaptiveGPGC, not a {type(like).__name__}.")
        like._require_rows()
        for name in _MEASURING:
            if getattr(self, name) == getattr(AdaptiveGPGC, name):
                setattr(self, name, getattr(like, name))
        return copy.copy(like)

    def _follow(self, like: "AdaptiveGPGC", numbers: np.ndarray) -> None:
        """Become the earlier model's segments. This fit's candidates may redraw their borders."""
        rows, is_unknown, _ = like._prepared_new(numbers)
        earlier = following.Earlier(
            like.rows_,
            like.labels_,
            lambda moved: like._labels_of(moved, is_unknown),
            like._segments,
            like._centres is not None,
        )
        least = self._demands(len(rows)).least_size or 0
        labels = following.follow(earlier, rows, self._training, self._partitions, least)
        self._succeed(like._segments, labels)

    def _set_labels(self, labels: np.ndarray) -> None:
        _ = self._partitions  # Any that are made anew need the labels as they were.
        _, firsts, places = np.unique(labels, return_index=True, return_inverse=True)
        self.labels_, self.links_, self.merges_ = labels, firsts[places], self.merges_[:0]
        self.n_clusters_ = self.n_pieces_ = len(firsts)
        self._forget_measures()

    def _forget_measures(self) -> None:
        for name in ("fitness_", "objective_value_", "_centres"):
            self.__dict__.pop(name, None)
        self._forget_trust()

    def _problem_bytes(self, n_rows: int, n_features: int) -> float:
        size = neighborhood_size(n_rows, self.n_neighbors)
        scoring = 3 * self.population_size + thread_count(self.n_jobs) * (48 * size + 300)
        n_in_sample = min(n_rows, self.max_samples or n_rows)
        return n_in_sample * (240 * size + scoring) + n_rows * 40 * n_features

    def _columns(self, cells: Cells, like: "AdaptiveGPGC | None") -> np.ndarray:
        """Those to measure in. A search that is resumed keeps any that its formulas read."""
        columns = cells.select(self.select_features, self.n_jobs)
        if like is not None:
            columns = np.union1d(
                columns, np.intersect1d(like.selected_features_, cells.select(False, 1))
            )
        if self.checkpoint and Path(self.checkpoint).exists():
            read = columns_read(Checkpoint(Path(self.checkpoint), {}).formulas())
            columns = np.union1d(columns, read[read < cells.prepared.rows.shape[1]])
        return np.array(columns if len(columns) else [0], np.intp)

    def _digest_to_resume(self, cells: Cells, view: View) -> str:
        """That of the rows. A checkpoint is of the same table if it has that of any scaling."""
        own, recorded = array_digest(view.rows), recorded_setting(self.checkpoint, "data")
        if recorded in (None, own):
            return own
        features, is_category = cells.prepared.features, view.preparation.is_category
        scalings = (fit_scaling(features, scale, is_category) for scale in ("auto", *SCALES))
        return recorded if recorded in (array_digest(s.apply(features)) for s in scalings) else own

    def _evolve(self, evolution: Evolution, rows: NeighborGraph, min_size: int) -> Formula:
        # The search is for two clusters or more, since all formulas tie at one. `n_clusters` has
        # no say in it, so that giving a number and selecting it from the front agree.
        grammar = self._grammar(rows.columns.tolist())
        problem = AdaptiveProblem(rows, grammar.terminals, Stop(min_size, 2, True))
        evolution.run(problem, grammar, breeding_of(self, self._crossover()), self._status)
        formulas = evolution.last.champion.formulas(0, grammar.terminals)
        replay = LinkReplay(rows.rows, rows.candidates, rows.links(formulas), rows.words)
        return simplify(formulas, replay.keeps)[0]

    def _grammar(self, columns: list[int]) -> Grammar:
        # Once a row is given length 1, no column of it has a meaning of its own to show.
        terminals = weighted_terminals([] if self.metric == "cosine" else columns)
        return Grammar(terminals, 1, int(self.max_depth or _DEPTH), self._functions())

    def _crossover(self) -> str | Callable[..., Any]:
        return self.crossover or "same-index"

    def _keep(self, outcome: Outcome) -> None:
        pool = outcome.pool
        self._training = training = pool.training
        view, self._sample = training.view, training.sample
        self.preparation_, self.rows_, self.view_ = view.preparation, view.rows, view.name
        self.training_digest_, self.selected_features_ = array_digest(view.rows), view.columns
        self._unknown_rows, self._unknown_columns = np.nonzero(view.is_unknown)
        self._n_donors, self.summary_size_ = view.n_donors, outcome.summary_size
        self._copies_by_grid = False
        self.n_neighbors_, self.n_candidates_ = training.n_neighbors, training.n_candidates
        self.min_cluster_size_ = pool.min_size
        self._partitions = np.array([candidate.labels for candidate in pool.candidates], int)
        self.candidates_ = candidates_frame(pool.candidates)
        self.front_ = front_frame(pool, self._functions())
        self.select(sorted(pool.front).index(outcome.n_clusters))

    @property
    def _selected(self) -> pd.Series:
        """The model's row of `candidates_`, or the one that it was steered from."""
        return self.candidates_.loc[self.front_.candidate[self.front_.selected.idxmax()]]

    def _read_new(self, X: ArrayLike) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        return self._prepared_new(new_numbers(self, X, warn=True))

    def _prepared_new(self, numbers: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Prepared rows, their gaps and wild cells in the selected columns, and who has a wild."""
        self._require_rows()
        features = self.preparation_.encode(numbers)
        rows, is_wild = self.scaling_.apply(features), are_wild(features, self._cell_limits)
        is_unknown = self.preparation_.is_gap(numbers) | is_wild
        return rows, is_unknown[:, self.selected_features_], np.asarray(is_wild.any(axis=1))

    def _labels_of(self, rows: np.ndarray, is_unknown: np.ndarray) -> np.ndarray:
        training = self._training
        equals = training.equal_rows(rows, is_unknown)
        labels, is_new = self.labels_[equals], equals < 0
        if not is_new.any():
            return labels
        rows = training.view.filled(rows[is_new], is_unknown[is_new])
        if self._centres is not None:
            centres, numbers = self._centres
            labels[is_new] = numbers[nearest_centres(centres, training.view.measured(rows))]
        elif self.summary_size_:  # As for the training rows outside the sample.
            labels[is_new] = self.labels_[training.nearest(rows)]
        else:
            labels[is_new] = self.labels_[training.linked(rows, self._parsed())]
        return labels

    @cached_property
    def _centres(self) -> tuple[np.ndarray, np.ndarray] | None:
        """Where a new row joins the nearest centre: the centres, and each one's cluster.

        Clusters that were merged keep a centre each, so that no other border moves.
        """
        if self.family_ not in (KMEANS, STEERED):
            return None
        members, _, masses = self._sample
        points, labels = self._training.points[members], self.labels_[members]
        options = [labels]
        if self.family_ == STEERED and self._selected.family == KMEANS:
            options.insert(0, self._partitions[self._selected.name])
        for pieces in options:
            centres = centres_of(points, pieces, masses)
            numbers = labels[np.unique(pieces, return_index=True)[1]]
            is_right = numbers[nearest_centres(centres, points)] == labels
            least = min(is_right[labels == number].mean() for number in np.unique(labels))
            if self.family_ == KMEANS or least >= _BY_CENTRES:
                return centres, numbers
        return None

    @cached_property
    def _training(self) -> Training:
        self._require_rows()
        is_unknown = np.zeros((len(self.rows_), len(self.selected_features_)), bool)
        is_unknown[self._unknown_rows, self._unknown_columns] = True
        return self._training_on(self.rows_, is_unknown, self._sample)

    def _training_on(self, rows: np.ndarray, is_unknown: np.ndarray, sample: Sample) -> Training:
        columns = self.selected_features_
        view = View(self.view_, self.preparation_, rows, columns, is_unknown, self._n_donors)
        sizes = self.n_neighbors_, self.n_candidates_
        return Training(view, view.training_rows(), sample, *sizes, self.n_jobs)

    def _require_rows(self) -> None:
        check_is_fitted(self, "preparation_")
        if not hasattr(self, "rows_"):
            raise _NoRowsError(
                "This model was saved with its formulas only, and this needs its training rows. "
                "Fit it again and save it whole."
            )

    # A fit sets these two, and a file holds them. Only where a file does not are they worked out.

    @cached_property
    def _sample(self) -> Sample:
        self._require_rows()
        return self._sample_of(self.rows_)

    @cached_property
    def _partitions(self) -> np.ndarray:
        arguments = self._training, self.min_cluster_size_, self._functions()
        found = np.array(
            [made_anew(row, *arguments) for _, row in self.candidates_.iterrows()], int
        )
        found[self._selected.name] = self.labels_[self._sample.members]
        return found

    def _sample_of(self, rows: np.ndarray) -> Sample:
        points = rows[:, self.selected_features_]
        return sample_of(
            points, self.summary_size_, self.n_neighbors_, self._copies_by_grid, self.n_jobs
        )
