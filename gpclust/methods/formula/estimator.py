"""`FormulaClusterer`, the public base of a new method."""

import inspect
from abc import abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
from numpy.typing import ArrayLike

from gpclust.formats import fields
from gpclust.geometry.neighbors import nearest_rows
from gpclust.geometry.tables import CONNECTEDNESS_NEIGHBORS, NeighborTables, ensure_tables
from gpclust.gp.breeding import CROSSOVERS
from gpclust.gp.formula import terminals_in
from gpclust.gp.primitives import Grammar
from gpclust.methods.formula.problem import (
    BATCH_BYTES,
    FormulaProblem,
    FormulaReplay,
    Terminals,
    checked_terminals,
    outputs_of,
)
from gpclust.methods.gpkmeans.model import require_no_overflow
from gpclust.methods.objectives.estimator import ObjectiveClusterer
from gpclust.methods.objectives.front import FRONT_FIELDS, Judge
from gpclust.methods.objectives.partitions import N_FURTHER, PartitionScorer
from gpclust.metrics.quality import cluster_quality
from gpclust.models.method import TRIVIAL_SEARCH, Cost, Traits
from gpclust.models.protocol import Structure
from gpclust.models.terminals import row_terminals, side_and_column
from gpclust.runtime.callables import accepts
from gpclust.runtime.errors import InputError
from gpclust.runtime.sklearn_internals import StrOptions, at_least, parameter
from gpclust.runtime.threads import thread_count
from gpclust.tables.preparation import new_rows

_DEPTH = 5


@dataclass(kw_only=True, eq=False, repr=False)
class FormulaClusterer(ObjectiveClusterer[FormulaProblem]):
    """The base of a new GP method, whose trees give each row some numbers.

    A subclass defines `cluster`, and may define `terminals`, `default_objective` and `predict`.
    Its annotated class attributes, such as `n_clusters: int = 8`, become its parameters.
    The first paragraph of `cluster`'s docstring goes into explanations.

    Parameters
    ----------
    n_trees : int
        The number of outputs.
    crossover : {"random-index", "same-index", "all-index"} or callable
    objective : callable, optional
        In place of `default_objective`.
    max_depth : int, optional
        By default 5.
    functions, parsimony, selection, mutation, callback, population_size, generations, \
tournament_size, n_elites, mutation_rate, scale, random_state, verbose, n_jobs, client, \
time_limit, checkpoint, checkpoint_interval
        As for `GPGC`.

    Attributes
    ----------
    formulas_ : list of str
        One for each output.
    objective_value_ : float
        What was maximised, with the parsimony if there is one.
    labels_, n_clusters_, fitness_, features_used_, history_, front_, stop_reason_, seed_, \
scaling_, rows_
        As for `GPGC`.
    """

    n_trees: int = parameter(3, at_least(1))
    crossover: str | Callable[..., Any] = parameter(
        "random-index", StrOptions({*CROSSOVERS}), callable
    )
    objective: Callable[..., Any] | None = parameter(None, callable, None)

    # For explanations: what each terminal that is no column stands for.
    meanings: ClassVar[Mapping[str, str]] = {}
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
    def cluster(self, outputs: np.ndarray, seed: int) -> ArrayLike | None:
        """Each row's label, from finite `outputs` of shape (rows, trees). -1 is noise.

        None rejects the individual. It must depend only on the outputs, the parameters and the
        fit's `seed`, and may be called from several threads at once.
        """

    def terminals(self, X: np.ndarray, training: np.ndarray) -> Mapping[str, ArrayLike]:
        """What leaves may read: a name, and its value for each of the scaled rows X.

        `training` has the scaled training rows, which in a fit are X. By default these are the
        columns, `F0`, `F1` and so on. A terminal that is constant in training is not used.
        """
        return dict(zip(row_terminals(range(X.shape[1])), X.T, strict=True))

    def default_objective(self, X: np.ndarray, labels: np.ndarray, tables: NeighborTables) -> Any:
        """What is maximised if `objective` is None. Unless it is overridden, GPGC's fitness.

        Yours is called for every individual, straight after `cluster` and on the same object. It
        may ask for the trees' outputs with one more parameter, named `outputs`.
        """
        return cluster_quality(X, labels, tables=tables).fitness

    def outputs(self, X: ArrayLike) -> np.ndarray:
        """The values of `formulas_` for any rows, as (rows, trees)."""
        return self._outputs(new_rows(self, X))

    def predict(self, X: ArrayLike) -> np.ndarray:
        """The label of the training row with the nearest outputs. A training row keeps its own."""
        rows = new_rows(self, X)
        require_no_overflow(outputs := self._outputs(rows))
        alike = nearest_rows(self._outputs(self.rows_), outputs, 1, self.n_jobs).indices[:, 0]
        nearest = nearest_rows(self.rows_, rows, 1, self.n_jobs)
        return self.labels_[np.where(nearest.distances[:, 0] == 0, nearest.indices[:, 0], alike)]

    def structure(self) -> Structure:
        formulas, own = self._parsed(), inspect.cleandoc(self.cluster.__doc__ or "")
        step = " ".join(own.split("\n\n")[0].split())
        steps = [
            "Each formula gives an output for each row.",
            step or f"{type(self).__name__} clusters the rows by those outputs.",
        ]
        names = sorted(name for name in terminals_in(*formulas) if not side_and_column(name))
        words = {name: self.meanings.get(name, "one of the method's terminals") for name in names}
        return Structure(formulas, False, steps, np.arange(self.preparation_.n_features), words)

    def replay(self, rows: np.ndarray) -> FormulaReplay:
        return FormulaReplay(self._terminals(rows, rows), self._bare(), self.seed_, self._parsed())

    def _own_methods(self) -> tuple[Callable[..., object], ...]:
        classes = (cls for cls in type(self).__mro__ if cls not in FormulaClusterer.__mro__)
        members = ((name, value) for cls in classes for name, value in sorted(vars(cls).items()))
        return tuple(f for name, f in members if inspect.isfunction(f) and name[:2] != "__")

    def _terminals(self, X: np.ndarray, training: np.ndarray) -> Terminals:
        return checked_terminals(self.terminals(X.copy(), training.copy()), X)

    def _outputs(self, rows: np.ndarray) -> np.ndarray:
        self._require_rows()
        return outputs_of(self._parsed(), self._terminals(rows, self.rows_))

    def _bare(self) -> Self:
        """A copy for the workers, without what only the loop or a fitted model needs."""
        twin = object.__new__(type(self))
        twin.__dict__.update({k: v for k, v in vars(self).items() if k not in self.saved_fields})
        twin.__dict__.update(
            dict.fromkeys(("client", "callback", "selection", "crossover", "mutation"))
        )
        return twin

    def _check_parameters(self) -> None:
        super()._check_parameters()
        if not accepts(self.cluster, 2):
            raise InputError(f"{type(self).__name__}.cluster must take (self, outputs, seed).")
        if not accepts(self.terminals, 2):
            raise InputError(f"{type(self).__name__}.terminals must take (self, X, training).")

    def _varying_terminals(self, X: np.ndarray, columns: list[int]) -> Terminals:
        terminals, varying = self._terminals(X, X), {*row_terminals(columns)}
        return {
            name: values
            for name, values in terminals.items()
            if (name in varying if side_and_column(name) else np.ptp(values) > 0)
        } or terminals

    def _grammar(self, X: np.ndarray, columns: list[int]) -> Grammar:
        terminals, depth = self._varying_terminals(X, columns), int(self.max_depth or _DEPTH)
        return Grammar(tuple(terminals), int(self.n_trees), depth, self._functions())

    def _n_further_objectives(self) -> int:
        return N_FURTHER

    def _problem_bytes(self, n_rows: int, n_features: int) -> float:
        tables = n_rows * (24 * n_features + 48 * CONNECTEDNESS_NEIGHBORS)
        return tables + BATCH_BYTES * thread_count(self.n_jobs)

    def _problem(
        self, X: np.ndarray, columns: list[int], tables: NeighborTables | None, seed: int
    ) -> FormulaProblem:
        tables = ensure_tables(X, CONNECTEDNESS_NEIGHBORS, tables, self.n_jobs)
        terminals, method = self._varying_terminals(X, columns), self._bare()
        objective = self.objective or method.default_objective
        scorer = PartitionScorer(objective, X, tables, CONNECTEDNESS_NEIGHBORS)
        is_overridden = type(self).default_objective is not FormulaClusterer.default_objective
        return FormulaProblem(terminals, method, seed, scorer, is_overridden and not self.objective)

    def _judge(self, X: np.ndarray, problem: FormulaProblem, grammar: Grammar) -> Judge:
        return problem.judge

    def _keep_rows(self, X: np.ndarray) -> None:
        self.rows_ = X
