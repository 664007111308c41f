"""The problem of a user's own method: compiled trees, and then their Python."""

import copy
import math
import pickle
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Any, NamedTuple, Protocol

import numpy as np
from numpy.typing import ArrayLike

from gpclust.compilation.shipping import ship
from gpclust.compilation.simd import aligned_empty
from gpclust.geometry.kmeans.tiles import TILE, in_tiles
from gpclust.gp.evaluation.columns import evaluate_columns
from gpclust.gp.formula import Formula, evaluate
from gpclust.gp.population import Population
from gpclust.methods.objectives.front import Judged
from gpclust.methods.objectives.partitions import PartitionScorer
from gpclust.metrics.noise import NOISE, number_by_first_row
from gpclust.metrics.quality import cluster_quality
from gpclust.models.protocol import Replay
from gpclust.models.terminals import side_and_column
from gpclust.runtime.errors import InputError
from gpclust.runtime.threads import Threads

BATCH_BYTES = 64 << 20
_LARGEST_OUTPUT = 1e100  # Squares of more would overflow in a distance.


class Terminals(NamedTuple):
    """What leaves may read. `read` gives values that broadcast to `shape`: a row's, or a pair's."""

    names: tuple[str, ...]
    read: Callable[[str], np.ndarray]
    shape: tuple[int, ...]

    def outputs(self, formulas: Sequence[Formula]) -> np.ndarray:
        """With a last axis for the formulas."""
        values = (evaluate(formula, self.read) for formula in formulas)
        return np.stack([np.broadcast_to(each, self.shape) for each in values], axis=-1)

    def tiles(self) -> np.ndarray:
        n_tiles = -(-math.prod(self.shape) // TILE)
        tiles = aligned_empty((n_tiles, len(self.names), TILE), np.float64)
        for place, name in enumerate(self.names):
            tiles[:, [place]] = in_tiles(self.outputs([name]).reshape(-1, 1), np.float64)
        return tiles


class Labeller(Protocol):
    """The way from an individual's outputs to its labels."""

    def _labels(self, outputs: np.ndarray, seed: int) -> ArrayLike | None: ...


def checked_terminals(given: object, X: np.ndarray) -> Terminals:
    if not (isinstance(given, Mapping) and given):
        raise InputError(f"terminals must return a dict of names and arrays, not {given!r:.40}.")
    terminals = {name: np.asarray(values) for name, values in given.items()}
    for name, values in terminals.items():
        if not (isinstance(name, str) and re.fullmatch(r"[A-Za-z]\w*", name, re.ASCII)):
            raise InputError(f"The terminal {name!r:.60} needs an ASCII identifier for a name.")
        is_shaped = values.shape == (len(X),) and values.dtype.kind in "biuf"
        if not (is_shaped and np.isfinite(values).all()):
            raise InputError(f"The terminal {name!r} needs a finite number for each of the rows.")
        if (read := side_and_column(name)) and not (
            name[0] == "F" and read[1] < X.shape[1] and np.array_equal(values, X[:, read[1]])
        ):
            raise InputError(
                f"Names such as {name!r} are kept for the columns. Rename the terminal."
            )
    columns = {name: values.astype(np.float64) for name, values in terminals.items()}
    return Terminals(tuple(columns), columns.__getitem__, (len(X),))


def labels_of(
    cluster: Callable[[np.ndarray, int], ArrayLike | None], outputs: np.ndarray, seed: int
) -> np.ndarray | None:
    """Labels from 0 in order of first row, and -1 for noise; or None for an unusable individual."""
    if not is_usable(outputs) or (answer := cluster(outputs, seed)) is None:
        return None
    labels = np.asarray(answer)
    if labels.shape != outputs.shape[:1] or labels.dtype.kind not in "biu":
        raise InputError(
            f"cluster must return a whole number for each of the {len(outputs):,} rows, "
            f"not {labels.dtype} values of shape {labels.shape}."
        )
    return number_by_first_row(labels)[0]


def is_usable(outputs: np.ndarray) -> bool:
    return bool(np.abs(outputs).max() <= _LARGEST_OUTPUT)


@dataclass(eq=False)
class FormulaProblem:
    terminals: Terminals
    method: Labeller
    seed: int
    scorer: PartitionScorer
    # Whether the objective is the method's `default_objective`, and may read what `cluster` left.
    has_own_objective: bool = False

    @property
    def digest(self) -> str:
        return self.scorer.digest

    def score(self, programs: Population, threads: Threads) -> np.ndarray:
        shape, n_trees, tiles = self.terminals.shape, programs.roots.shape[1], self._tiles
        scores, size = np.tile(self.scorer.failed(), (len(programs), 1)), math.prod(shape)

        def work(start: int, stop: int) -> None:
            method = copy.copy(self.method)  # No other thread can then change its attributes.
            values, places = evaluate_columns(programs.take(np.arange(start, stop)), tiles)
            for individual, trees in enumerate(places.reshape(-1, n_trees), start):
                outputs = values[trees, :size].T.reshape(*shape, n_trees)
                scores[individual] = self._outcome(method, outputs)[1]

        step = min(BATCH_BYTES // (8 * size * n_trees), -(-len(programs) // (4 * threads.count)))
        threads.share(work, len(programs), max(step, 1))
        return scores

    def judge(self, formulas: list[Formula]) -> Judged:
        return Judged(formulas, *self._outcome(self.method, self.terminals.outputs(formulas)))

    def fitness(self, labels: np.ndarray) -> float:
        return cluster_quality(self.scorer.X, labels, tables=self.scorer.tables).fitness

    def _outcome(self, method: Any, outputs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """An individual's labels and scores."""
        labels = labels_of(method._labels, outputs.copy(), self.seed)
        if labels is None:
            return np.full(len(outputs), NOISE), self.scorer.failed()
        if self.has_own_objective:
            return labels, self.scorer.scores_by(method.default_objective, labels, outputs)
        return labels, self.scorer.scores(labels, outputs)

    @cached_property
    def _tiles(self) -> np.ndarray:
        return self.terminals.tiles()

    def __getstate__(self) -> dict[str, Any]:
        state = {name: value for name, value in vars(self).items() if name != "_tiles"}
        return state | {"method": ship(self.method)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, method=pickle.loads(state["method"]))


class FormulaReplay(Replay):
    """Formulas are kept if they give the same partition."""

    def __init__(
        self, labels_by: Callable[[list[Formula]], np.ndarray | None], formulas: list[Formula]
    ) -> None:
        self._labels_by = labels_by
        self._labels: Any = labels_by(formulas)

    def keeps(self, formulas: list[Formula]) -> bool:
        labels = self._labels_by(formulas)
        return labels is not None and np.array_equal(labels, self._labels)

    def labels(self) -> np.ndarray:
        return self._labels
