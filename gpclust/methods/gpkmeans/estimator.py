"""GP feature construction for k-means, as published by Lensen, Xue and Zhang (GECCO 2017)."""

from collections.abc import Callable, Mapping
from dataclasses import KW_ONLY, dataclass
from numbers import Integral
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import ClassNamePrefixFeaturesOutMixin, TransformerMixin

from gpclust.formats import fields
from gpclust.geometry.tables import CONNECTEDNESS_NEIGHBORS, NeighborTables, ensure_tables
from gpclust.gp.breeding import CROSSOVERS, Breeding
from gpclust.gp.formula import DEPTH_LIMIT, joined
from gpclust.gp.plugins.functions import function_set
from gpclust.gp.plugins.initial import require_depth
from gpclust.gp.primitives import Grammar
from gpclust.gp.search import Generation
from gpclust.methods.gpkmeans.cases import BY_ROW
from gpclust.methods.gpkmeans.declaration import TRAITS
from gpclust.methods.gpkmeans.model import construct, nearest_centres, require_no_overflow
from gpclust.methods.gpkmeans.objectives import OBJECTIVES, table_bytes
from gpclust.methods.gpkmeans.problem import BATCH_BYTES, FeatureProblem, FeatureSettings
from gpclust.methods.gpkmeans.replay import CentreReplay
from gpclust.methods.gpkmeans.winner import exact_judge, plain_kmeans
from gpclust.methods.objectives.estimator import ObjectiveClusterer
from gpclust.methods.objectives.front import FRONT_FIELDS, Judge, Judged
from gpclust.methods.objectives.partitions import PartitionScorer
from gpclust.models.protocol import JoinNearestCentre, Structure
from gpclust.models.terminals import row_terminals
from gpclust.runtime.errors import InputError
from gpclust.runtime.sklearn_internals import Interval, StrOptions, at_least, parameter
from gpclust.runtime.threads import thread_count
from gpclust.tables.preparation import new_rows

_DEPTH = 8
# About one random tree in nine is constant, so few individuals with more trees would be usable.
_TREE_COUNTS = Interval(Integral, 1, 32, closed="both")
_WIDEST_VECTOR = 128


@dataclass(eq=False, repr=False)
class GPKMeans(
    ClassNamePrefixFeaturesOutMixin, TransformerMixin, ObjectiveClusterer[FeatureProblem]
):
    """k-means on evolved features. It is a clusterer, and a transformer that gives those features.

    An individual's formulas turn each row into a point, k-means clusters the points, and the
    partition is scored in the original space. The defaults are the paper's MTConn.

    Parameters
    ----------
    n_clusters : int or "auto"
        With "auto" the number evolves too, from 2 to `max_clusters`. Summed distance always favours
        more clusters and connectedness fewer, so silhouette times modularity is then maximised,
        unless `objective` is your own.
    representation : {"multi-tree", "vector"}
        `n_trees` trees with a feature each, or one tree that joins features with `concat`.
    objective : {"connectedness", "intra"} or callable
        Maximise the closeness of the pairs in a cluster, or minimise the summed distance to the
        centroids. "intra" is the faster beyond some thousands of rows. A callable is as for `GPGC`,
        and may ask for the constructed features with a parameter named `outputs`.
    n_trees : int or "auto"
        The multi-tree representation's number of features; at most 32. With "auto" the number
        evolves too, from 1 to `max_trees`. Add a `parsimony` to prefer few.
    max_width : int
        The vector representation's most features; at most 128. A longer vector is cut.
    max_clusters, max_trees : int
        The most that "auto" considers.
    parsimony : float
        Each node of a program makes its objective worse by this share. 1e-4 to 1e-3 are worth
        trying: 1e-3 leaves little more than a selection of columns.
    crossover : {"random-index", "same-index", "all-index"} or callable
    functions, selection, size_objective, mutation, callback, init
        As for `GPGC`. The vector representation adds `concat` to the functions.
    population_size, generations, max_evaluations, search, tournament_size, n_elites, \
mutation_rate, scale, random_state, verbose, n_jobs, client, time_limit, checkpoint, \
checkpoint_interval
        As for `GPGC`.
    max_depth : int, optional
        A lone leaf has depth 1. By default 8; at most 12.

    Attributes
    ----------
    labels_ : ndarray of shape (n_samples,)
    n_clusters_, n_trees_ : int
    formulas_ : list of str
        One for each constructed feature. `F3` is scaled column 3.
    cluster_centers_ : ndarray of shape (n_clusters, n_formulas)
        In the space that `transform` gives.
    objective_value_ : float
        What was optimised, with the parsimony if there is one.
    fitness_ : float
        GPGC's fitness of `labels_`, by which all methods can be compared.
    features_used_ : ndarray
        The columns that the formulas read.
    history_ : DataFrame
        A row for each generation. Its "fitness" is the objective, so it falls for "intra".
    front_, n_evaluations_, stop_reason_, seed_, scaling_
        As for `GPGC`.
    """

    n_clusters: int | str = parameter(8, at_least(1), StrOptions({"auto"}))
    representation: str = parameter("multi-tree", StrOptions({"multi-tree", "vector"}))
    objective: str | Callable[..., Any] = parameter(
        "connectedness", StrOptions({"connectedness", "intra"}), callable
    )
    _: KW_ONLY
    n_trees: int | str = parameter(7, _TREE_COUNTS, StrOptions({"auto"}))
    max_trees: int = parameter(16, _TREE_COUNTS)
    max_width: int = parameter(32, Interval(Integral, 1, _WIDEST_VECTOR, closed="both"))
    max_clusters: int = parameter(50, at_least(2))
    crossover: str | Callable[..., Any] = parameter(
        "random-index", StrOptions({*CROSSOVERS}), callable
    )

    traits = TRAITS
    saved_fields: ClassVar[Mapping[str, fields.Field]] = {
        **fields.EVOLVED,
        "cluster_centers_": fields.Floats(("clusters", "formulas")),
        "labels_": fields.Indices(("rows",), into="clusters", training=True),
        **FRONT_FIELDS,
    }

    def transform(self, X: ArrayLike) -> np.ndarray:
        """The constructed features of each row: a column for each of `formulas_`."""
        return self._construct(X)

    def predict(self, X: ArrayLike) -> np.ndarray:
        """The cluster whose centre is nearest to each row's constructed features."""
        features = self._construct(X)
        return nearest_centres(self.cluster_centers_, features)

    def _construct(self, X: ArrayLike) -> np.ndarray:
        """`transform`, but always an array, whatever `set_output` was told."""
        rows = new_rows(self, X)
        features = construct(self._parsed(), rows)
        require_no_overflow(features)
        return features

    @property
    def n_trees_(self) -> int:
        """The number of constructed features."""
        return len(self.formulas_)

    @property
    def _n_features_out(self) -> int:
        return len(self.formulas_)

    def _grammar(self, X: np.ndarray, columns: list[int]) -> Grammar:
        terminals, depth = row_terminals(columns), int(self.max_depth or _DEPTH)
        n_trees = 1 if self.representation == "vector" else self._most_features()
        return Grammar(terminals, n_trees, depth, self._functions())

    def _most_features(self) -> int:
        if self.representation == "vector":
            return int(self.max_width)
        return int(self.max_trees if self.n_trees == "auto" else self.n_trees)

    def _room_for(self, n_formulas: int) -> dict[str, int]:
        return {"max_width" if self.representation == "vector" else "n_trees": n_formulas}

    def _breeding(self, grammar: Grammar) -> Breeding:
        breeding = super()._breeding(grammar)
        if self.representation != "vector":
            return breeding._replace(varies_trees=self.n_trees == "auto")
        if any(len(trees) > self.max_width for trees in breeding.init):
            raise InputError("An individual in init has more formulas than max_width.")
        init = [[joined("concat", trees)] if trees else [] for trees in breeding.init]
        require_depth(init, DEPTH_LIMIT)
        return breeding._replace(init=init)

    def _functions(self) -> tuple[str, ...]:
        return function_set(self.functions, joins_vectors=self.representation == "vector")

    def _objective_name(self) -> str:
        if not isinstance(self.objective, str):
            return "objective"
        return "distinctness" if self.n_clusters == "auto" else self.objective

    def _sign(self) -> int:
        return 1 if callable(self.objective) else OBJECTIVES[self._objective_name()].sign

    def _settings(self, n_rows: int, seed: int) -> FeatureSettings:
        is_auto, is_vector = self.n_clusters == "auto", self.representation == "vector"
        n_clusters = int(min(self.max_clusters, n_rows) if is_auto else self.n_clusters)
        if n_clusters > n_rows:
            raise InputError(
                f"n_clusters={n_clusters} is more than the data's {n_rows} rows. Lower n_clusters."
            )
        width = self._most_features()
        return FeatureSettings(self._objective_name(), n_clusters, is_auto, width, is_vector, seed)

    def _problem_bytes(self, n_rows: int, n_features: int) -> float:
        settings = self._settings(n_rows, 0)
        tables = table_bytes(n_rows) * (settings.objective == "connectedness")
        scoring = BATCH_BYTES + n_rows * (12 * settings.width + settings.n_clusters / 16)
        final = 8 * n_rows * settings.n_clusters * settings.evolves_count
        copies = n_rows * (40 * n_features + 48 * CONNECTEDNESS_NEIGHBORS)
        return tables + copies + final + scoring * thread_count(self.n_jobs)

    def _problem(
        self, X: np.ndarray, columns: list[int], tables: NeighborTables | None, seed: int
    ) -> FeatureProblem:
        tables = ensure_tables(X, CONNECTEDNESS_NEIGHBORS, tables, self.n_jobs)
        scorer = None
        if self._has_scorer():
            own = self.objective if callable(self.objective) else BY_ROW[self._objective_name()]
            scorer = PartitionScorer(own, X, tables, CONNECTEDNESS_NEIGHBORS, self._n_cases())
        return FeatureProblem(X, columns, tables, self._settings(len(X), seed), scorer)

    def _judge(self, X: np.ndarray, problem: FeatureProblem, grammar: Grammar) -> Judge:
        return exact_judge(X, problem, grammar)

    def _last_resort(
        self, X: np.ndarray, problem: FeatureProblem, grammar: Grammar, last: Generation
    ) -> Judged:
        return plain_kmeans(X, problem, grammar)

    def _status(self, latest: Generation) -> str:
        score, n_clusters = latest.champion_scores[:2]
        return f"best {self._objective_name()} {self._sign() * score:.5g}, K = {n_clusters:.0f}"

    def structure(self) -> Structure:
        steps = [JoinNearestCentre(self.cluster_centers_)]
        return Structure(self._parsed(), False, steps, np.arange(self.preparation_.n_features))

    def replay(self, rows: np.ndarray) -> CentreReplay:
        return CentreReplay(rows, self._parsed(), self.cluster_centers_)
