"""What the GP estimators share: their search parameters, and the checks before a search."""

import copy
import os
import warnings
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass
from numbers import Integral, Real
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator, ClusterMixin, clone
from sklearn.exceptions import ConvergenceWarning

from gpclust.formats import fields
from gpclust.formats.saving import Saveable
from gpclust.gp.formula import DEPTH_LIMIT, Formula, functions_in, parse_formula
from gpclust.gp.plugins.functions import function_set, listed, require_compilable
from gpclust.gp.plugins.initial import as_texts, individuals_in, require_depth
from gpclust.gp.plugins.tree import Tree
from gpclust.gp.primitive import Primitive
from gpclust.gp.primitives import Grammar, OwnName
from gpclust.gp.search import Generation
from gpclust.gp.simplify import depth_of
from gpclust.gp.sizes import population_bytes
from gpclust.methods.plugins import check_plugins
from gpclust.models.protocol import Replay, Structure
from gpclust.models.terminals import columns_read
from gpclust.runtime.budgets import require_an_end
from gpclust.runtime.errors import InputError
from gpclust.runtime.memory import require_memory
from gpclust.runtime.sklearn_internals import (
    Constrained,
    HasMethods,
    Interval,
    StrOptions,
    at_least,
    check_parameters,
    parameter,
)
from gpclust.tables.scaling import SCALES


@dataclass(kw_only=True, eq=False, repr=False)
class GPClusterer(Constrained, ClusterMixin, Saveable, ABC):
    """A clusterer that evolves formulas. A subclass's `fit` runs an `Evolution` on a problem.

    A problem's scores start with the fitness, where higher is better, and the number of clusters.
    """

    population_size: int = parameter(1024, at_least(1))
    generations: int | None = parameter(100, at_least(1), None)
    max_evaluations: int | None = parameter(None, at_least(1), None)
    search: str = parameter("gp", StrOptions({"gp", "random"}))
    max_depth: int | None = parameter(None, Interval(Integral, 2, DEPTH_LIMIT, closed="both"), None)
    tournament_size: int = parameter(7, at_least(1))
    n_elites: int = parameter(10, at_least(0))
    mutation_rate: float = parameter(0.2, Interval(Real, 0, 1, closed="both"))
    scale: bool | str = parameter(True, "boolean", StrOptions({*SCALES}))
    random_state: int | np.random.RandomState | None = parameter(None, "random_state")
    verbose: int | bool = parameter(0, "verbose")
    n_jobs: int | None = parameter(
        None, Interval(Integral, None, -1, closed="right"), at_least(1), None
    )
    client: Any = parameter(None, HasMethods(["submit", "scheduler_info"]), str, os.PathLike, None)
    time_limit: float | None = parameter(None, Interval(Real, 0, None, closed="neither"), None)
    checkpoint: str | os.PathLike[str] | None = parameter(None, str, os.PathLike, None)
    checkpoint_interval: float = parameter(60.0, Interval(Real, 0, None, closed="left"))
    functions: Any = parameter(None, list, tuple, str, Primitive, callable, None)
    selection: str | Callable[..., Any] = parameter(
        "tournament", StrOptions({"tournament"}), callable
    )
    mutation: Callable[..., Any] | None = parameter(None, callable, None)
    callback: Callable[..., Any] | None = parameter(None, callable, None)
    init: Any = parameter(None, "array-like", str, Tree, None)

    saved_fields: ClassVar[Mapping[str, fields.Field]] = fields.EVOLVED
    # Attributes that are worked out from the fitted ones, and left out of pickles.
    _caches: ClassVar[tuple[str, ...]] = ()

    @property
    def n_evaluations_(self) -> int:
        """The distinct individuals that the search scored."""
        return int(self.history_.evaluations.iloc[-1])

    @abstractmethod
    def fit(self, X: ArrayLike, y: object = None) -> Self: ...

    def evaluate(self, X: ArrayLike, formulas: Iterable[str | Tree]) -> Self:
        """A new fitted model of just these formulas, with no search, and with these parameters.

        Its `n_trees` is the number of formulas, which may be deeper than `max_depth`, and may call
        any built-in function. AdaptiveGPGC takes one formula in place of the one that it would
        evolve, so that formula's clusters still compete with the other families.
        """
        texts = as_texts(formulas)
        individuals = individuals_in(texts, self._functions())
        if len(individuals) != 1 or not individuals[0]:
            raise InputError("evaluate takes the formulas of one individual, as in formulas_.")
        [trees] = individuals
        model = clone(self)
        vars(model).update(self._room_for(len(trees)))
        own = [] if self.functions is None else listed(self.functions)
        built_in = [name for name in functions_in(*trees) if not isinstance(name, OwnName)]
        once = {
            **dict.fromkeys(("max_evaluations", "checkpoint", "client", "callback")),
            **{"population_size": 1, "generations": 1, "verbose": 0, "init": texts},
            "functions": [*own, *built_in] or None,
            "max_depth": max(2, *map(depth_of, trees)),
        }
        kept = {name: getattr(model, name) for name in once}
        vars(model).update(once)
        with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
            model.fit(X)
        if not np.isfinite(model.history_.best_fitness[0]):  # The model is then a last resort.
            raise InputError(
                "These formulas give no model: one is not finite or, for k-means, constant, or "
                "their clusters have no finite score."
            )
        vars(model).update(kept, stop_reason_="evaluated")
        return model

    @abstractmethod
    def structure(self) -> Structure:
        """What the fitted formulas mean, for explanations."""

    @abstractmethod
    def replay(self, rows: np.ndarray) -> Replay:
        """The fit's clustering of the prepared training rows, to try other formulas on."""

    @abstractmethod
    def _problem_bytes(self, n_rows: int, n_features: int) -> float:
        """An estimate of the memory that the problem needs, scoring included."""

    def _room_for(self, n_formulas: int) -> dict[str, int]:
        """The parameters with which an individual has this many formulas."""
        return {}

    def _functions(self) -> tuple[str, ...]:
        return function_set(self.functions)

    def _initial(self, grammar: Grammar) -> list[list[Formula]]:
        """The individuals in `init`."""
        individuals = individuals_in(self.init, self._functions())
        if len(individuals) > self.population_size:
            raise InputError(f"init has {len(individuals):,} individuals. Raise population_size.")
        require_depth(individuals, grammar.max_depth)
        return individuals

    def _initial_formulas(self) -> list[Formula]:
        return [tree for trees in individuals_in(self.init, self._functions()) for tree in trees]

    def _with_initial_columns(self, columns: ArrayLike, n_features: int) -> list[int]:
        """These, and any others that `init` reads, such as constant ones."""
        read = columns_read(self._initial_formulas())
        return np.union1d(np.array(columns, np.intp), read[read < n_features]).tolist()

    def _own_methods(self) -> tuple[Callable[..., object], ...]:
        """The methods that a user's subclass defines. A checkpoint is for that code alone."""
        return ()

    def _check_parameters(self) -> None:
        check_parameters(self)
        require_an_end(self.generations, self.max_evaluations)
        check_plugins(self)
        require_compilable(self._functions())

    def _status(self, latest: Generation) -> str:
        fitness, n_clusters = latest.champion_scores[:2]
        return f"best fitness {fitness:.4g}, K = {n_clusters:.0f}"

    def _require_memory(self, X: np.ndarray, grammar: Grammar) -> None:
        programs = population_bytes(self.population_size, grammar.n_trees, grammar.max_depth)
        problem = self._problem_bytes(*X.shape)
        require_memory(
            programs + problem + 2 * X.nbytes,
            f"{type(self).__name__} on {len(X):,} rows of {X.shape[1]:,} features",
            "Lower max_depth, n_trees or population_size."
            if programs > problem
            else "Lower population_size, n_jobs or the neighbour counts, or fit a sample of rows.",
        )

    def _parsed(self) -> list[Formula]:
        functions = self._functions()
        return [parse_formula(text, functions) for text in self.formulas_]

    def _require_rows(self) -> None:
        if not hasattr(self, "rows_"):
            raise InputError(
                "This model was saved with its formulas only, and it needs its "
                "training rows to predict. Fit it again and save it whole."
            )

    def __sklearn_clone__(self) -> Self:
        # Copying drops a live client, as pickling does, and the clone then shares it.
        # It shares the callback too: a copy of one, such as `log.append`, would tell nobody.
        bare = copy.copy(self)
        bare.callback = None
        twin = BaseEstimator.__sklearn_clone__(bare)
        twin.client, twin.callback = self.client, self.callback
        return twin

    def __getstate__(self) -> dict[str, Any]:
        state = {k: v for k, v in super().__getstate__().items() if k not in self._caches}
        if not isinstance(self.client, str | os.PathLike):
            state["client"] = None
        return state
