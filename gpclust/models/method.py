"""A clustering method: an estimator class, its parameters, and what it is told."""

import inspect
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pkgutil import resolve_name
from typing import Any, NamedTuple, Self

from gpclust.runtime.errors import InputError

# Parameters of the GP estimators that cannot change a result.
_PLACEMENT = ("client", "checkpoint", "checkpoint_interval", "n_jobs", "verbose")
# Settings that make a search trivial, and keep it out of a user's log.
TRIVIAL_SEARCH = {
    "callback": None,
    "population_size": 32,
    "generations": 2,
    "max_evaluations": None,
    "n_elites": 1,
    "tournament_size": 2,
}


class Cost(NamedTuple):
    """Core-seconds for 2,500 rows, 50 features and 10 clusters, and the power of each of those.

    The bytes are memory beyond the data.
    """

    seconds: float
    rows: float = 1.0
    features: float = 0.0
    clusters: float = 0.0
    bytes_a_row: float = 2e3
    bytes_a_pair: float = 0.0
    # A GP method's defaults, at which `seconds` holds.
    population_size: int = 1024
    generations: int = 100
    n_trees: int = 7
    max_depth: int = 5
    least_share: float = 1.0  # of `seconds`, that is left when its programs are far smaller
    start_seconds: float = 0.0  # in addition, whatever the size of the data
    unfarmed_share: float = 0.02  # of a fit, that comes before and after its generations


@dataclass(frozen=True)
class Traits:
    """What an estimator class costs and can do. It holds this as `traits`, so subclasses do too."""

    cost: Cost
    evolves: bool = False  # a GP method: its fits have formulas, a history and a fitness
    details: tuple[str, ...] = ()  # fitted attributes worth keeping with a result
    warm_up: Mapping[str, Any] | None = None  # makes a fit trivial, to load the kernels
    # The fields of `cost` that differ when a parameter has a certain value.
    cost_changes: tuple[tuple[str, str, Mapping[str, Any]], ...] = ()
    # Unless it `evolves`: the settings that lengthen a fit in proportion, as they are for `cost`.
    cost_grows_with: Mapping[str, int] = field(default_factory=dict)


@dataclass(frozen=True)
class Method:
    """Plain data, so that a study is planned without importing any estimator."""

    import_path: str
    parameters: Mapping[str, Any] = field(default_factory=dict)
    deterministic: bool = False
    k_parameter: str | None = None  # where the number of clusters goes, if the method needs it
    tuned_on_labels: bool = False  # only then does `fit` get y
    traits: Traits | None = None  # None for an estimator that is not built on gpclust's
    code: str | None = None  # of a plug-in, as the process that planned the run saw it
    is_tracked: bool = False  # a study keeps the labels of each generation's best individual

    @property
    def evolves(self) -> bool:
        return self.traits is not None and self.traits.evolves

    @property
    def details(self) -> tuple[str, ...]:
        return self.traits.details if self.traits else ()

    @property
    def warm_up(self) -> Mapping[str, Any] | None:
        return self.traits.warm_up if self.traits else None

    @property
    def given_k(self) -> bool:
        return self.k_parameter is not None and self.parameters.get(self.k_parameter) != "auto"

    @property
    def n_examples(self) -> int:
        """How many rows a study names by their true classes. A class's own `examples` stay."""
        is_given = self.parameters.get("examples") and "examples" not in self.signature()
        return self.parameters["examples"] if is_given else 0

    @property
    def uses_labels(self) -> bool:
        return self.tuned_on_labels or bool(self.n_examples)

    @property
    def needs_k(self) -> bool:
        """Whether the number of clusters has yet to come from the data's labels or the user."""
        return self.k_parameter is not None and self.k_parameter not in self.parameters

    def with_parameters(self, parameters: Mapping[str, Any]) -> Self:
        return replace(self, parameters={**self.parameters, **parameters})

    def deciding(self, parameters: Mapping[str, Any]) -> dict[str, Any]:
        """Those of `parameters` that can change what this method finds."""
        return {k: v for k, v in parameters.items() if not (self.evolves and k in _PLACEMENT)}

    def estimator_class(self) -> Any:
        try:
            return resolve_name(self.import_path)
        except (ImportError, AttributeError, ValueError) as error:
            raise InputError(f"cannot import {self.import_path}: {error}") from error

    def signature(self) -> Mapping[str, inspect.Parameter]:
        return inspect.signature(self.estimator_class()).parameters

    def build(self, seed: int | None = None, n_clusters: int | None = None) -> Any:
        """An unfitted estimator. `n_clusters` is used only if the method needs it."""
        parameters = dict(self.parameters)
        if "random_state" in self.signature():
            parameters["random_state"] = seed
        if self.k_parameter and self.needs_k:
            if n_clusters is None:
                raise InputError("this method needs the number of clusters")
            parameters[self.k_parameter] = n_clusters
        return self.estimator_class()(**parameters)
