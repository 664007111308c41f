"""Scoring partitions with a user's objective."""

import hashlib
import inspect
import math
import pickle
import threading
import uuid
from collections.abc import Callable
from typing import Any

import numpy as np

from gpclust.compilation.jit import kernel
from gpclust.compilation.shipping import ship
from gpclust.geometry.tables import NeighborTables
from gpclust.runtime.callables import accepts
from gpclust.runtime.errors import InputError

# A row of scores is the first objective, the number of clusters, and room for this many more.
N_FURTHER = 7


def failed_scores(n_clusters: int = 0) -> np.ndarray:
    return np.array([-np.inf, n_clusters, *[np.nan] * N_FURTHER])


def takes_outputs(objective: Callable[..., Any]) -> bool:
    """Whether it asks for the trees' `outputs`, and for nothing that an objective is not given."""
    return _further_names(objective) in ({"outputs"}, {"outputs", "tables"})


def _further_names(objective: Callable[..., Any]) -> set[str]:
    """Its parameters after `X` and `labels`. One with a default is the function's own business."""
    try:
        further = list(inspect.signature(objective).parameters.values())[2:]
    except (TypeError, ValueError):
        return set()
    return {each.name for each in further if each.default is each.empty}


class PartitionScorer:
    """`objective(X, labels)`, which may ask for `tables` and `outputs`, for many threads."""

    def __init__(
        self, objective: Callable[..., Any], X: np.ndarray, tables: NeighborTables, width: int
    ) -> None:
        # Tables that were given may be wider, which must change no result.
        narrow = tables.indices[:, :width], tables.distances[:, :width], *tables[2:]
        self._objective, self.X, self.tables = objective, X, NeighborTables(*narrow)
        # Nothing says what a function depends on, so no two fits share their workers' tables.
        self.digest = uuid.uuid4().hex
        self._start()

    def _start(self) -> None:
        self.X, *tables = (_read_only(array) for array in (self.X, *self.tables))
        self.tables = NeighborTables(*tables)
        self._by_name = _further_names(self._objective) if takes_outputs(self._objective) else set()
        self._by_place = () if self._by_name or accepts(self._objective, 2) else (self.tables,)
        self._known: dict[bytes, bytes] = {}
        self._locks = [threading.Lock() for _ in range(256)]
        self._n_values = 0

    @property
    def takes_outputs(self) -> bool:
        return bool(self._by_name)

    def failed(self, n_clusters: int = 0) -> np.ndarray:
        """The row of an individual that has failed."""
        return failed_scores(n_clusters)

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
        scores = failed_scores(n_clusters)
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
        values = _numbers_in(answer)
        if all(map(math.isfinite, values)):
            self._n_values = self._n_values or len(values)
            if self._n_values != len(values):
                raise InputError(
                    f"objective returned {self._n_values} and then {len(values)} values. "
                    "It must always return as many."
                )
            scores[0], scores[2 : 1 + len(values)] = values[0], values[1:]
        return scores

    def __getstate__(self) -> dict[str, Any]:
        shipped = ship(self._objective)
        return {"_objective": shipped, "X": self.X, "tables": self.tables, "digest": self.digest}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, _objective=pickle.loads(state["_objective"]))
        self._start()


def _read_only(array: np.ndarray) -> np.ndarray:
    view = np.ascontiguousarray(array).view()
    view.flags.writeable = False
    return view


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
