"""The problem of a user's own method: compiled trees, and then their Python."""

import pickle
import re
from collections.abc import Callable, Mapping
from functools import cached_property
from typing import Any

import numpy as np
import pandas as pd

from gpclust.compilation.shipping import ship
from gpclust.compilation.simd import LANES
from gpclust.gp.evaluation.columns import evaluate_columns
from gpclust.gp.formula import Formula, evaluate
from gpclust.gp.population import Population
from gpclust.methods.objectives.partitions import PartitionScorer, failed_scores, with_parsimony
from gpclust.models.protocol import Replay
from gpclust.models.terminals import side_and_column
from gpclust.runtime.errors import InputError
from gpclust.runtime.threads import Threads

Terminals = dict[str, np.ndarray]
Cluster = Callable[[np.ndarray], Any]

_TILE = 4 * LANES
BATCH_BYTES = 64 << 20
_LARGEST_OUTPUT = 1e100  # Squares of more would overflow in a distance.


def checked_terminals(given: Any, X: np.ndarray) -> Terminals:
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
    return {name: values.astype(np.float64) for name, values in terminals.items()}


def outputs_of(formulas: list[Formula], terminals: Terminals) -> np.ndarray:
    shape = next(iter(terminals.values())).shape
    values = (evaluate(formula, terminals.__getitem__) for formula in formulas)
    return np.column_stack([np.broadcast_to(column, shape) for column in values])


def labels_of(cluster: Cluster, outputs: np.ndarray) -> np.ndarray | None:
    """Labels from 0 in order of first row, and -1 for noise; or None for an unusable individual."""
    if not np.abs(outputs).max() <= _LARGEST_OUTPUT or (answer := cluster(outputs)) is None:
        return None
    labels = np.asarray(answer)
    if labels.shape != outputs.shape[:1] or labels.dtype.kind not in "biu":
        raise InputError(
            f"cluster must return a whole number for each of the {len(outputs):,} rows, "
            f"not {labels.dtype} values of shape {labels.shape}."
        )
    numbered, is_member = np.full(len(labels), -1, np.intp), labels >= 0
    numbered[is_member] = pd.factorize(labels[is_member])[0]
    return numbered


class FormulaProblem:
    def __init__(
        self, terminals: Terminals, cluster: Cluster, scorer: PartitionScorer, parsimony: float
    ) -> None:
        self.terminals, self.cluster, self.scorer = terminals, cluster, scorer
        self.parsimony, self.digest = parsimony, scorer.digest

    def score(self, programs: Population, threads: Threads) -> np.ndarray:
        n_rows, n_trees = len(next(iter(self.terminals.values()))), programs.roots.shape[1]
        scores, sizes = np.tile(failed_scores(), (len(programs), 1)), programs.sizes()

        def work(start: int, stop: int) -> None:
            values, places = evaluate_columns(programs.take(np.arange(start, stop)), self._tiles)
            for individual, trees in enumerate(places.reshape(-1, n_trees), start):
                labels = labels_of(self.cluster, values[trees, :n_rows].T.copy())
                scores[individual] = self.scores_of(labels, sizes[individual])

        step = min(BATCH_BYTES // (8 * n_rows * n_trees), -(-len(programs) // (4 * threads.count)))
        threads.share(work, len(programs), max(step, 1))
        return scores

    def scores_of(self, labels: np.ndarray | None, n_nodes: int) -> np.ndarray:
        scores = failed_scores() if labels is None else self.scorer.scores(labels).copy()
        scores[0] = with_parsimony(scores[0], self.parsimony, n_nodes)
        return scores

    @cached_property
    def _tiles(self) -> np.ndarray:
        columns = np.array(list(self.terminals.values()))
        padded = np.pad(columns, ((0, 0), (0, -columns.shape[1] % _TILE)), "edge")
        return padded.reshape(len(columns), -1, _TILE).swapaxes(0, 1).copy()

    def __getstate__(self) -> dict[str, Any]:
        state = {name: value for name, value in vars(self).items() if name != "_tiles"}
        return state | {"cluster": ship(self.cluster)}

    def __setstate__(self, state: dict[str, Any]) -> None:
        vars(self).update(state, cluster=pickle.loads(state["cluster"]))


class FormulaReplay(Replay):
    """Formulas are kept if they give the same partition."""

    def __init__(self, terminals: Terminals, cluster: Cluster, formulas: list[Formula]) -> None:
        self._terminals, self._cluster = terminals, cluster
        self._labels: Any = labels_of(cluster, outputs_of(formulas, terminals))

    def keeps(self, formulas: list[Formula]) -> bool:
        labels = labels_of(self._cluster, outputs_of(formulas, self._terminals))
        return labels is not None and np.array_equal(labels, self._labels)

    def labels(self) -> np.ndarray:
        return self._labels
