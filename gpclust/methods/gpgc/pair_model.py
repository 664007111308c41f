"""What the methods that evolve a similarity between a row and its candidates share."""

from collections.abc import Callable
from dataclasses import KW_ONLY, dataclass
from functools import cached_property, partial
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from gpclust.geometry.neighbors import RowIndex
from gpclust.geometry.tables import default_candidates
from gpclust.gp.breeding import CROSSOVERS
from gpclust.gp.formula import DEPTH_LIMIT, Formula
from gpclust.gp.primitives import Grammar
from gpclust.methods.formula.problem import BATCH_BYTES, Terminals
from gpclust.methods.gpgc.aggregates import AGGREGATES, aggregated, joining_depth
from gpclust.methods.graph.links import choose_links, every_pair, similarities
from gpclust.methods.objectives.estimator import ObjectiveClusterer, OwnProblem
from gpclust.models.terminals import pair_terminals, side_and_column
from gpclust.runtime.errors import InputError
from gpclust.runtime.sklearn_internals import StrOptions, at_least, parameter
from gpclust.runtime.threads import thread_count
from gpclust.tables.preparation import new_rows

_SINGLE_TREE_DEPTH, _MULTI_TREE_DEPTH = 7, 5


@dataclass(eq=False, repr=False)
class PairModel(ObjectiveClusterer[OwnProblem]):
    """Its trees read a row and one of its nearest neighbours, and `aggregate` combines them."""

    n_trees: int = parameter(7, at_least(1))
    crossover: str | Callable[..., Any] = parameter(
        "all-index", StrOptions({*CROSSOVERS}), callable
    )
    n_candidates: int | None = parameter(None, at_least(1), None)
    _: KW_ONLY
    aggregate: str = parameter("sum", StrOptions({*AGGREGATES}))
    objective: str | Callable[..., Any] | None = parameter(None, callable, None)

    _caches = ("_index", "_candidates")

    def predict(self, X: ArrayLike) -> np.ndarray:
        """The cluster of each row's most similar candidate. A training row keeps its own label."""
        rows = new_rows(self, X)
        self._require_rows()
        nearest = self._index.nearest(rows, self.n_candidates_, self.n_jobs)
        links = choose_links(self._summands(), rows, self.rows_, nearest.indices)
        return self.labels_[np.where(nearest.distances[:, 0] == 0, nearest.indices[:, 0], links)]

    def similarity(self, A: ArrayLike, B: ArrayLike | None = None) -> np.ndarray:
        """The evolved similarity of each row of A (as I0) to each row of B (as I1; A by default).

        It is not symmetric, and was only trained to rank a row's nearest neighbours.
        """
        first = new_rows(self, A)
        second = first if B is None else new_rows(self, B)
        return similarities(self._summands(), first, second, every_pair(first, second))

    @cached_property
    def _index(self) -> RowIndex:
        return RowIndex(self.rows_)

    def _grammar(self, X: np.ndarray, columns: list[int]) -> Grammar:
        depth = self.max_depth or (_SINGLE_TREE_DEPTH if self.n_trees == 1 else _MULTI_TREE_DEPTH)
        joining = joining_depth(self.n_trees, self.aggregate)
        if depth + joining > DEPTH_LIMIT:
            raise InputError(
                f"aggregate={self.aggregate!r} takes {joining} of a formula's {DEPTH_LIMIT} "
                "levels. Lower max_depth or n_trees."
            )
        return Grammar(pair_terminals(columns), int(self.n_trees), int(depth), self._functions())

    def _candidate_count(self, n_rows: int) -> int:
        return min(int(self.n_candidates or default_candidates(n_rows)), n_rows - 1)

    def _summands(self) -> list[Formula]:
        return aggregated(self._parsed(), self.aggregate)

    def _keep_rows(self, X: np.ndarray, problem: OwnProblem) -> None:
        self.rows_, self._index, self.n_candidates_ = X, RowIndex(X), self._candidate_count(len(X))

    def _outputs_bytes(self, n_rows: int, n_features: int) -> float:
        """The memory that it takes to work out each tree's value for each pair."""
        pair_bytes = 8 * n_rows * self._candidate_count(n_rows)
        batch = BATCH_BYTES + 4 * self.n_trees * pair_bytes
        return 2 * n_features * pair_bytes + batch * thread_count(self.n_jobs)


def terminals_of_pairs(X: np.ndarray, columns: list[int], candidates: np.ndarray) -> Terminals:
    return Terminals(pair_terminals(columns), partial(_read, X, candidates), candidates.shape)


def _read(X: np.ndarray, candidates: np.ndarray, terminal: str) -> np.ndarray:
    read = side_and_column(terminal)
    assert read is not None
    side, column = read
    return X[candidates, column] if side else X[:, column, None]
