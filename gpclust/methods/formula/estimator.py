"""`FormulaClusterer`, the public base of a new method."""

from abc import abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from numpy.typing import ArrayLike

from gpclust.geometry.neighbors import nearest_rows
from gpclust.geometry.tables import CONNECTEDNESS_NEIGHBORS, NeighborTables, ensure_tables
from gpclust.gp.breeding import CROSSOVERS
from gpclust.gp.formula import terminals_in
from gpclust.gp.primitives import Grammar
from gpclust.methods.formula.own_method import OwnMethod
from gpclust.methods.formula.problem import (
    BATCH_BYTES,
    FormulaProblem,
    FormulaReplay,
    Terminals,
    checked_terminals,
    labels_of,
)
from gpclust.methods.gpkmeans.model import require_no_overflow
from gpclust.models.protocol import Structure
from gpclust.models.terminals import row_terminals, side_and_column
from gpclust.runtime.callables import accepts
from gpclust.runtime.errors import InputError
from gpclust.runtime.sklearn_internals import StrOptions, at_least, parameter
from gpclust.runtime.threads import thread_count
from gpclust.tables.preparation import new_rows

_DEPTH = 5


@dataclass(kw_only=True, eq=False, repr=False)
class FormulaClusterer(OwnMethod):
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
    functions, parsimony, selection, size_objective, mutation, callback, init, population_size, \
generations, max_evaluations, search, tournament_size, n_elites, mutation_rate, scale, \
random_state, verbose, n_jobs, client, time_limit, checkpoint, checkpoint_interval
        As for `GPGC`.

    Attributes
    ----------
    formulas_ : list of str
        One for each output.
    objective_value_ : float
        What was maximised, with the parsimony if there is one.
    labels_, n_clusters_, fitness_, features_used_, history_, front_, n_evaluations_, \
stop_reason_, seed_, scaling_, rows_
        As for `GPGC`.
    """

    n_trees: int = parameter(3, at_least(1))
    crossover: str | Callable[..., Any] = parameter(
        "random-index", StrOptions({*CROSSOVERS}), callable
    )
    objective: Callable[..., Any] | None = parameter(None, callable, None)

    # For explanations: what each terminal that is no column stands for.
    meanings: ClassVar[Mapping[str, str]] = {}
    _clustered = "outputs"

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
        formulas = self._parsed()
        steps = ["Each formula gives an output for each row.", self._cluster_in_words()]
        names = sorted(name for name in terminals_in(*formulas) if not side_and_column(name))
        words = {name: self.meanings.get(name, "one of the method's terminals") for name in names}
        return Structure(formulas, False, steps, np.arange(self.preparation_.n_features), words)

    def replay(self, rows: np.ndarray) -> FormulaReplay:
        terminals, method = self._terminals(rows, rows), self._bare()
        return FormulaReplay(
            lambda formulas: labels_of(method.cluster, terminals.outputs(formulas), self.seed_),
            self._parsed(),
        )

    def _terminals(self, X: np.ndarray, training: np.ndarray) -> Terminals:
        return checked_terminals(self.terminals(X.copy(), training.copy()), X)

    def _outputs(self, rows: np.ndarray) -> np.ndarray:
        self._require_rows()
        return self._terminals(rows, self.rows_).outputs(self._parsed())

    def _check_parameters(self) -> None:
        super()._check_parameters()
        if not accepts(self.terminals, 2):
            raise InputError(f"{type(self).__name__}.terminals must take (self, X, training).")

    def _varying_terminals(self, X: np.ndarray, columns: list[int]) -> Terminals:
        terminals = self._terminals(X, X)
        wanted = {*row_terminals(columns), *terminals_in(*self._initial_formulas())}
        names = tuple(
            name
            for name in terminals.names
            if name in wanted or (not side_and_column(name) and np.ptp(terminals.read(name)) > 0)
        )
        return terminals._replace(names=names or terminals.names)

    def _grammar(self, X: np.ndarray, columns: list[int]) -> Grammar:
        terminals, depth = self._varying_terminals(X, columns), int(self.max_depth or _DEPTH)
        return Grammar(terminals.names, int(self.n_trees), depth, self._functions())

    def _problem_bytes(self, n_rows: int, n_features: int) -> float:
        tables = n_rows * (24 * n_features + 48 * CONNECTEDNESS_NEIGHBORS)
        return tables + BATCH_BYTES * thread_count(self.n_jobs)

    def _problem(
        self, X: np.ndarray, columns: list[int], tables: NeighborTables | None, seed: int
    ) -> FormulaProblem:
        tables = ensure_tables(X, CONNECTEDNESS_NEIGHBORS, tables, self.n_jobs)
        terminals = self._varying_terminals(X, columns)
        return self._own_problem(X, terminals, tables, CONNECTEDNESS_NEIGHBORS, self._bare(), seed)

    def _keep_rows(self, X: np.ndarray, problem: FormulaProblem) -> None:
        self.rows_ = X
