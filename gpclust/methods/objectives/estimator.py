"""The base of the estimators whose model is the winner of one search, and the course of its fit."""

import copy
import time
from abc import abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from numbers import Integral, Real
from typing import TYPE_CHECKING, Any, Generic, Protocol, Self, TypeVar

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.utils.metaestimators import available_if
from sklearn.utils.validation import check_is_fitted

from gpclust.execution.problem import Problem
from gpclust.geometry.tables import NeighborTables
from gpclust.gp.breeding import Breeding
from gpclust.gp.expression import Formula, count_nodes
from gpclust.gp.formula import format_formula
from gpclust.gp.plugins.selection import SELECTIONS, with_parsimony
from gpclust.gp.primitives import Grammar
from gpclust.gp.search import Generation
from gpclust.methods.base import GPClusterer
from gpclust.methods.evolution import Evolution, breeding_of
from gpclust.methods.objectives.front import (
    FRONT_FIELDS,
    Attributes,
    Judge,
    Judged,
    best_judged,
    build_front,
)
from gpclust.methods.objectives.partitions import N_CASES, N_FURTHER
from gpclust.models.terminals import columns_read
from gpclust.runtime.digests import array_digest
from gpclust.runtime.errors import InputError
from gpclust.runtime.sklearn_internals import Interval, StrOptions, parameter
from gpclust.tables.preparation import prepare


class PartitionProblem(Problem, Protocol):
    def fitness(self, labels: np.ndarray) -> float:
        """GPGC's fitness of a partition, by which all methods can be compared."""
        ...


OwnProblem = TypeVar("OwnProblem", bound=PartitionProblem)


def _has_front(model: "ObjectiveClusterer") -> bool:
    if not (model.selection == "nsga2" or hasattr(model, "front_")):
        raise AttributeError('Only a fit with selection="nsga2" has a front to select from.')
    return True


@dataclass(kw_only=True, eq=False, repr=False)
class ObjectiveClusterer(GPClusterer, Generic[OwnProblem]):
    """A subclass supplies a grammar and a problem, and judges single individuals in float64."""

    parsimony: float = parameter(0.0, Interval(Real, 0, 1, closed="both"))
    selection: str | Callable[..., Any] = parameter(
        "tournament", StrOptions({*SELECTIONS}), callable
    )
    size_objective: bool = parameter(True, "boolean")
    if TYPE_CHECKING:  # A subclass has these parameters, in an order of its own.
        crossover: str | Callable[..., Any]
        objective: str | Callable[..., Any] | None

    def fit(self, X: ArrayLike, y: object = None, *, tables: NeighborTables | None = None) -> Self:
        """Evolve formulas that cluster the rows of X. `y` is ignored.

        `tables` are the neighbour tables of the scaled X, to save building them for each seed.
        On Ctrl-C the model takes the best individual so far, and then the interrupt goes on up.
        """
        started = time.monotonic()
        self._check_parameters()
        prepared = prepare(self, X)
        rows, digest = prepared.rows, array_digest(prepared.rows)
        columns = self._with_initial_columns(prepared.varying, rows.shape[1])
        grammar = self._grammar(rows, columns)
        self._require_memory(rows, grammar)
        breeding, evolution = self._breeding(grammar), Evolution(self, digest, started)
        problem = self._problem(rows, columns, tables, evolution.seed)
        judge = self._judge(rows, problem, grammar)

        def labels_of(trees: list[Formula]) -> np.ndarray:
            return judge(trees).labels

        evolution.run(problem, grammar, breeding, self._status, labels_of, self._sign())
        self.preparation_ = prepared.preparation
        self._keep_rows(rows, problem)
        self.training_digest_, self.seed_ = digest, evolution.seed
        self.history_, self.stop_reason_ = evolution.history(), evolution.stop_reason
        self._become_winner(rows, problem, grammar, judge, evolution.last)
        evolution.finish()
        return self

    @available_if(_has_front)
    def select(self, row: int) -> Self:
        """Become the model in the row of `front_` with this index, and return self.

        `front_` lists the smallest model first. Its columns are `objective_value`,
        `objective_value_2` and so on, `n_nodes`, `n_clusters`, `formulas` and `selected`. A fit
        selects the smallest whose first objective is within 5% of the front's range from the best,
        or with `size_objective=False` the best.
        """
        check_is_fitted(self, "front_")
        if not isinstance(row, Integral) or row not in self.front_.index:
            raise InputError(f"front_ has no row {row!r}: it has 0 to {len(self.front_) - 1}.")
        if not hasattr(self, "_front_models"):
            raise InputError(
                "This model was saved with its formulas only, which leaves out the other models "
                "of its front. Fit it again and save it whole."
            )
        vars(self).update(copy.deepcopy(self._front_models[int(row)]))
        self.front_: pd.DataFrame = self.front_.assign(selected=self.front_.index == row)
        return self

    @abstractmethod
    def _grammar(self, X: np.ndarray, columns: list[int]) -> Grammar:
        """The programs to search, given the scaled rows and the columns that are not constant."""

    @abstractmethod
    def _problem(
        self, X: np.ndarray, columns: list[int], tables: NeighborTables | None, seed: int
    ) -> OwnProblem:
        """What scores those programs. Its scores leave out the parsimony."""

    @abstractmethod
    def _judge(self, X: np.ndarray, problem: OwnProblem, grammar: Grammar) -> Judge:
        """The way from an individual's trees to its model. Its scores leave out the parsimony."""

    def _keep_rows(self, X: np.ndarray, problem: OwnProblem) -> None:
        """Keep what `predict` needs of the scaled training rows."""

    def _last_resort(
        self, X: np.ndarray, problem: OwnProblem, grammar: Grammar, last: Generation
    ) -> Judged | None:
        """A model for when every individual has failed."""
        return None

    def _room_for(self, n_formulas: int) -> dict[str, int]:
        return {"n_trees": n_formulas}

    def _breeding(self, grammar: Grammar) -> Breeding:
        return breeding_of(self, grammar, self.crossover)._replace(
            n_further_objectives=N_FURTHER if self._has_scorer() else 0,
            n_cases=self._n_cases(),
            parsimony=float(self.parsimony),
            size_objective=bool(self.size_objective),
        )

    def _has_scorer(self) -> bool:
        """Whether the problem's scores are those of a `PartitionScorer`."""
        return callable(self.objective) or self._n_cases() > 0

    def _n_cases(self) -> int:
        return N_CASES if self.selection == "lexicase" else 0

    def _sign(self) -> int:
        """-1 if the problem's fitness is the negative of an objective that is minimised."""
        return 1

    def _become_winner(
        self,
        X: np.ndarray,
        problem: OwnProblem,
        grammar: Grammar,
        model_of: Judge,
        last: Generation,
    ) -> None:
        for name in FRONT_FIELDS:
            self.__dict__.pop(name, None)
        attributes_of = partial(self._attributes, problem)

        def judge(trees: list[Formula]) -> Judged:
            return self._penalised(model_of(trees), trees)

        if self.selection == "nsga2":
            front = build_front(last, grammar, self._breeding(grammar), judge, attributes_of)
            if front:
                self.front_, self._front_models = front
                self.select(int(self.front_.selected.argmax()))
                return
        winner = best_judged(last, grammar, judge)
        if winner is None and (spare := self._last_resort(X, problem, grammar, last)):
            winner = self._penalised(spare, spare.formulas)
        if winner is None or winner.scores[0] == -np.inf:
            raise InputError(
                "No individual had a finite score: the objective, or the formulas, always gave "
                "NaN or infinity, or there was only ever one cluster for the objective to refuse."
            )
        self.__dict__.update(attributes_of(winner))

    def _penalised(self, judged: Judged, trees: list[Formula]) -> Judged:
        scores = judged.scores.copy()
        scores[0] = with_parsimony(scores[0], float(self.parsimony), count_nodes(*trees))
        return judged._replace(scores=scores)

    def _attributes(self, problem: OwnProblem, judged: Judged) -> Attributes:
        return {
            "formulas_": [format_formula(formula) for formula in judged.formulas],
            "labels_": judged.labels,
            "n_clusters_": int(judged.labels.max()) + 1,
            "objective_value_": self._sign() * float(judged.scores[0]),
            "fitness_": problem.fitness(judged.labels),
            "features_used_": columns_read(judged.formulas),
            **judged.attributes,
        }
