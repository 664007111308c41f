"""What the public bases of a new method share: a subclass's `cluster` gives the labels."""

import inspect
from abc import abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike

from gpclust.formats import fields
from gpclust.geometry.tables import CONNECTEDNESS_NEIGHBORS, NeighborTables
from gpclust.gp.primitives import Grammar
from gpclust.methods.formula.problem import FormulaProblem, Terminals
from gpclust.methods.objectives.cases import FitnessByRow
from gpclust.methods.objectives.estimator import ObjectiveClusterer
from gpclust.methods.objectives.front import FRONT_FIELDS, Judge
from gpclust.methods.objectives.partitions import PartitionScorer
from gpclust.metrics.quality import cluster_quality
from gpclust.models.method import TRIVIAL_SEARCH, Cost, Traits
from gpclust.runtime.callables import accepts
from gpclust.runtime.errors import InputError


class OwnMethod(ObjectiveClusterer[FormulaProblem]):
    """A subclass's annotated class attributes become its parameters."""

    _clustered: ClassVar[str]  # What `cluster` is given.
    traits = Traits(Cost(120.0), evolves=True, details=("stop_reason",), warm_up=TRIVIAL_SEARCH)
    saved_fields: ClassVar[Mapping[str, fields.Field]] = {
        **fields.EVOLVED,
        "labels_": fields.Indices(("rows",), into="clusters", least=-1, training=True),
        "rows_": fields.ScaledRows(training=True),
        **FRONT_FIELDS,
    }

    def __init_subclass__(cls, **options: Any) -> None:
        super().__init_subclass__(**options)
        if inspect.get_annotations(cls) and "__init__" not in vars(cls):
            dataclass(cls, kw_only=True, eq=False, repr=False)

    @abstractmethod
    def cluster(self, values: np.ndarray, seed: int, /) -> ArrayLike | None: ...

    def default_objective(self, X: np.ndarray, labels: np.ndarray, tables: NeighborTables) -> Any:
        """What is maximised if `objective` is None. Unless it is overridden, GPGC's fitness.

        Yours is called for every individual, straight after `cluster` and on the same object. It
        may ask for the trees' outputs with one more parameter, named `outputs`.
        """
        return cluster_quality(X, labels, tables=tables).fitness

    def _labels(self, outputs: np.ndarray, seed: int) -> ArrayLike | None:
        return self.cluster(outputs, seed)

    def _cluster_in_words(self) -> str:
        own = inspect.cleandoc(self.cluster.__doc__ or "").split("\n\n")[0]
        plain = f"{type(self).__name__} clusters the rows by those {self._clustered}."
        return " ".join(own.split()) or plain

    def _own_methods(self) -> tuple[Callable[..., object], ...]:
        ours = next(cls for cls in type(self).__mro__ if OwnMethod in cls.__bases__).__mro__
        classes = (cls for cls in type(self).__mro__ if cls not in ours)
        members = ((name, value) for cls in classes for name, value in sorted(vars(cls).items()))
        return tuple(f for name, f in members if inspect.isfunction(f) and name[:2] != "__")

    def _bare(self) -> Self:
        """A copy for the workers, without what only the loop or a fitted model needs."""
        twin, fitted = object.__new__(type(self)), {*self.saved_fields, *self._caches}
        twin.__dict__.update({k: v for k, v in vars(self).items() if k not in fitted})
        twin.__dict__.update(
            dict.fromkeys(("client", "callback", "selection", "crossover", "mutation"))
        )
        return twin

    def _check_parameters(self) -> None:
        super()._check_parameters()
        if not accepts(self.cluster, 2):
            name = type(self).__name__
            raise InputError(f"{name}.cluster must take (self, {self._clustered}, seed).")

    def _has_scorer(self) -> bool:
        return True

    def _own_problem(
        self,
        X: np.ndarray,
        terminals: Terminals,
        tables: NeighborTables,
        width: int,
        method: Self,
        seed: int,
    ) -> FormulaProblem:
        """`method` is the bare copy. The objective is given `width` neighbours."""
        is_overridden = type(self).default_objective is not OwnMethod.default_objective
        objective = self.objective if callable(self.objective) else method.default_objective
        if self._n_cases() and not (self.objective or is_overridden):
            objective = FitnessByRow(tables, CONNECTEDNESS_NEIGHBORS)
        scorer = PartitionScorer(objective, X, tables, width, self._n_cases())
        return FormulaProblem(terminals, method, seed, scorer, is_overridden and not self.objective)

    def _judge(self, X: np.ndarray, problem: FormulaProblem, grammar: Grammar) -> Judge:
        return problem.judge
