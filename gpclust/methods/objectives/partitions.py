"""Scoring partitions with a user's objective."""

import hashlib
import inspect
import math
import pickle
import threading
import uuid
from collections.abc import Callable
from functools import cached_property
from typing import Any

import numpy as np

from gpclust.compilation.jit import kernel
from gpclust.compilation.shipping import ship
from gpclust.geometry.tables import NeighborTables
from gpclust.metrics.partition_scores import order_along_tree
from gpclust.runtime.callables import accepts
from gpclust.runtime.errors import InputError

# A row of scores is the first objective, the number of clusters, any room for lexicase's cases,
# and room for further objectives. Higher is better in each, and what is not in use is NaN.
N_CASES, N_FURTHER = 128, 7


def takes_outputs(objective: Callable[..., Any]) -> bool:
    """Whether it asks for the trees' `outputs`, and for nothing that an objective is not given."""
    return _further_names(objective) in ({"outputs"}, {"outputs", "tables"})


def _further_names(objective: Callable[..., Any]) -> set[str]:
    """Its parameters after `X` and `labels`, but for options of its own that have defaults."""
    try:
        parameters = list(inspect.signature(objective).parameters.values())
    except (TypeError, ValueError):
        return set()
    if any(each.name == "outputs" for each in parameters[:2]):
        raise InputError("An objective that asks for outputs must take X and labels first.")
    ours = ("outputs", "tables")
    return {each.name for each in parameters[2:] if each.default is each.empty or each.name in ours}


class PartitionScorer:
    """`objective(X, labels)`, which may ask for `tables` and `outputs`, for many threads."""

    def __init__(
        self,
        objective: Callable[..., Any],
        X: np.ndarray,
        tables: NeighborTables,
        width: int,
        n_cases: int = 0,
    ) -> None:
        # Tables that were given may be wider, which must change no result.
        narrow = tables.indices[:, :width], tables.distances[:, :width], *tables[2:]
        self._objective, self.X, self.tables = objective, X, NeighborTables(*narrow)
        self.n_cases = n_cases
        # Nothing says what a function depends on, so no two fits share their workers' tables.
        self.digest = uuid.uuid4().hex
        self._start()

    def _start(self) -> None:
        self.X, *tables = (read_only(array) for array in (self.X, *self.tables))
        self.tables = NeighborTables(*tables)
        self._by_name = _further_names(self._objective) if takes_outputs(self._objective) else set()
        self._by_place = () if self._by_name or accepts(self._objective, 2) else (self.tables,)
        self._known: dict[bytes, bytes] = {}
        self._locks = [threading.Lock() for _ in range(256)]
        self._counts: dict[str, int] = {}

    @property
    def takes_outputs(self) -> bool:
        return bool(self._by_name)

    def failed(self, n_clusters: int = 0) -> np.ndarray:
        """The row of an individual that has failed."""
        return np.array([-np.inf, n_clusters, *[np.nan] * (self.n_cases + N_FURTHER)])

    def scores(self, labels: np.ndarray, outputs: np.ndarray | None = None) -> np.ndarray:
        """The row for labels from -1, which is noise, to under their count, in the rows' order.

        An objective that sees no outputs is called once for each partition.
        """
        if self.takes_outputs:
            return self.scores_by(self._objective, labels, outputs)
        key = hashlib.sha256(_renumbered(labels).data).digest()
        with self._locks[key[0]]:
            if key not in self._known:
                self._known[key] = self.scores_by(self._objective, labels, outputs).tobytes()
        return np.frombuffer(self._known[key])

    def scores_by(
        self, objective: Callable[..., Any], labels: np.ndarray, outputs: np.ndarray | None
    ) -> np.ndarray:
        """Like `scores`, but it always calls `objective`, which has the parameters of ours."""
        labels = _renumbered(labels).astype(np.intp)
        n_clusters = int(labels.max()) + 1
        scores = self.failed(n_clusters)
        if not n_clusters:
            return scores
        named: dict[str, object] = {"tables": self.tables} if "tables" in self._by_name else {}
        if self.takes_outputs:
            named["outputs"] = np.array(outputs, order="C")
        try:
            answer = objective(self.X, labels, *self._by_place, **named)
        except ValueError:
            # Most measures refuse these two partitions, which any search may meet.
            if 1 < n_clusters < len(labels):
                raise
            return scores
        values, errors = _values_and_errors(answer, self.n_cases > 0)
        if all(map(math.isfinite, values)) and (errors is None or np.isfinite(errors).all()):
            self._require_as_many("values", len(values))
            further = 2 + self.n_cases
            scores[0], scores[further : further + len(values) - 1] = values[0], values[1:]
            if errors is not None:
                self._require_as_many("errors", len(errors))
                scores[2 : 2 + min(len(errors), self.n_cases)] = -self._pooled(errors)
        return scores

    def _require_as_many(self, kind: str, count: int) -> None:
        if (before := self._counts.setdefault(kind, count)) != count:
            raise InputError(
                f"objective returned {before} and then {count} {kind}. "
                "It must always return as many."
            )

    def _pooled(self, errors: np.ndarray) -> np.ndarray:
        """With too many errors, a case is the mean of a run. Rows are taken along the tree."""
        if len(errors) <= self.n_cases:
            return errors
        if len(errors) == len(self.X):
            errors = errors[self._tree_order]
        bounds = np.arange(self.n_cases + 1) * len(errors) // self.n_cases
        return np.add.reduceat(errors, bounds[:-1]) / np.diff(bounds)

    @cached_property
    def _tree_order(self) -> np.ndarray:
        return order_along_tree(self.tables, 1, 1).order

    def __getstate__(self) -> dict[str, Any]:
        public = {name: value for name, value in vars(self).items() if not name.startswith("_")}
        return public | {"_objective": ship(self._objective)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _objective=pickle.loads(state["_objective"]))
        self._start()


def read_only(array: np.ndarray) -> np.ndarray:
    view = np.ascontiguousarray(array).view()
    view.flags.writeable = False
    return view


def _values_and_errors(answer: object, has_cases: bool) -> tuple[list[float], np.ndarray | None]:
    """The objectives in an answer and, only if lexicase selection `has_cases`, their errors."""
    match answer:
        case (*values, np.ndarray(ndim=1) as errors) if values:
            return _numbers_in(values), _errors_in(errors) if has_cases else None
        case np.ndarray() | list() if has_cases:
            errors = _errors_in(answer)
            return [-float(errors.mean())], errors
        case tuple((_, _, *_)) if has_cases:
            return _numbers_in(answer), -_errors_in(answer)
    return _numbers_in(answer), _errors_in(answer) if has_cases else None


def _errors_in(answer: object) -> np.ndarray:
    errors = np.asarray(answer)
    if errors.dtype.kind not in "biuf" or errors.ndim != 1 or not errors.size:
        raise InputError(
            'With selection="lexicase", objective must return an array with an error for each '
            f"case, or a pair of a value and such an array, not {errors.dtype} of shape "
            f"{errors.shape}."
        )
    return errors.astype(float)


def _numbers_in(answer: object) -> list[float]:
    if isinstance(answer, float):
        return [answer]
    try:
        values = np.asarray(answer)
    except ValueError:
        values = np.empty(0)
    if values.dtype.kind not in "biuf" or values.ndim > 1 or not 0 < values.size <= 1 + N_FURTHER:
        raise InputError(
            f"objective must return a number, or a tuple of up to {1 + N_FURTHER} numbers, "
            f"not {' '.join(repr(answer).split()):.60}."
        )
    return values.astype(float).ravel().tolist()


def _renumbered(labels: np.ndarray) -> np.ndarray:
    """With the clusters numbered from 0 in order of first row."""
    return _renumber(np.ascontiguousarray(labels, np.int32))


@kernel
def _renumber(labels: np.ndarray) -> np.ndarray:
    numbers, renumbered, count = np.full(len(labels), -1, np.int32), np.empty_like(labels), 0
    for row, label in enumerate(labels):
        if label >= 0 and numbers[label] < 0:
            numbers[label], count = count, count + 1
        renumbered[row] = numbers[label] if label >= 0 else -1
    return renumbered
