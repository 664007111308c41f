"""The AdaptiveGPGC estimator: its parameters and its fit."""

import copy
import time
import warnings
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cache
from numbers import Real
from pathlib import Path
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from gpclust.auto import constants
from gpclust.auto.declaration import TRAITS
from gpclust.auto.families.valleys.family import Valleys
from gpclust.auto.families.valleys.merging import Stop
from gpclust.auto.families.valleys.problem import AdaptiveProblem
from gpclust.auto.front import candidates_frame, front_frame
from gpclust.auto.model import AdaptiveModel
from gpclust.auto.pipeline import Outcome, find_clusters
from gpclust.auto.sample import neighborhood_size
from gpclust.auto.steering import following
from gpclust.auto.steering.demands import Demands, checked_weights, feature_weights
from gpclust.auto.steering.segments import (
    Examples,
    named_rows,
)
from gpclust.auto.trial import Settings, Trial
from gpclust.auto.views import Cells, View
from gpclust.formats.checkpoints import Checkpoint, recorded_setting
from gpclust.geometry.tables import NeighborTables
from gpclust.gp.formula import Formula
from gpclust.gp.simplify import simplify
from gpclust.methods.evolution import Evolution, breeding_of
from gpclust.methods.graph.replay import LinkReplay
from gpclust.models.terminals import columns_read
from gpclust.runtime.digests import array_digest
from gpclust.runtime.errors import InputError
from gpclust.runtime.sklearn_internals import Interval, StrOptions, at_least, parameter
from gpclust.runtime.threads import thread_count
from gpclust.tables.estimators import AnyTable
from gpclust.tables.preparation import new_numbers, prepare
from gpclust.tables.scaling import SCALES, fit_scaling
from gpclust.tables.schema import Rows

# The parameters that say how rows are measured, which a fit takes over from the model it is like.
_MEASURING = ("scale", "metric", "weights", "select_features")


@dataclass(eq=False, repr=False, kw_only=True)
class AdaptiveGPGC(AnyTable, AdaptiveModel):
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
    functions, mutation, callback, init
        As for `GPGC`. They change how the formula is searched for, and not what it is scored by.
    max_evaluations, search, tournament_size, n_elites, mutation_rate, random_state, verbose, \
n_jobs, client, time_limit, checkpoint, checkpoint_interval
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
    n_evaluations_, stop_reason_, seed_, scaling_, rows_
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
    generations: int | None = 10
    tournament_size: int = 3
    n_elites: int = 2
    mutation_rate: float = 0.3

    traits = TRAITS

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
            return self._evolve(evolutions[0], trial)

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

    def reading_options(self) -> dict[str, Any]:
        own = {"prefers_vectors": self.metric == "cosine", "weights": checked_weights(self.weights)}
        return super().reading_options() | own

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
        return np.array(self._with_initial_columns(columns, cells.prepared.rows.shape[1]) or [0])

    def _digest_to_resume(self, cells: Cells, view: View) -> str:
        """That of the rows. A checkpoint is of the same table if it has that of any scaling."""
        own, recorded = array_digest(view.rows), recorded_setting(self.checkpoint, "data")
        if recorded in (None, own):
            return own
        features, is_category = cells.prepared.features, view.preparation.is_category
        scalings = (fit_scaling(features, scale, is_category) for scale in ("auto", *SCALES))
        return recorded if recorded in (array_digest(s.apply(features)) for s in scalings) else own

    def _evolve(self, evolution: Evolution, trial: Trial) -> Formula:
        # The search is for two clusters or more, since all formulas tie at one. `n_clusters` has
        # no say in it, so that giving a number and selecting it from the front agree.
        rows, min_size, whole = trial.graph, trial.min_size, cache(trial.training)
        grammar = self._grammar(rows.columns.tolist())
        problem = AdaptiveProblem(rows, grammar.terminals, Stop(min_size, 2, True))

        def labels_of(trees: list[Formula]) -> np.ndarray:
            valleys = Valleys(trees[0], trial.drawn.min_size)
            return valleys.pick(whole().graph).labels[whole().sample.places]

        breeding = breeding_of(self, grammar, self._crossover())
        evolution.run(problem, grammar, breeding, self._status, labels_of)
        formulas = evolution.last.champion.formulas(0, grammar.terminals)
        replay = LinkReplay(rows.rows, rows.candidates, rows.links(formulas), rows.words)
        return simplify(formulas, replay.keeps)[0]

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
