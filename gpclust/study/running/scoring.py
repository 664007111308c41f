"""A run's scores. An edit here or to the metrics scores stored labels again, with no new fit."""

import math
from collections.abc import Iterator
from pkgutil import resolve_name
from typing import Any

import numpy as np

from gpclust.formats.stored_runs import ScoreResult
from gpclust.geometry.tables import NeighborTables
from gpclust.metrics.named_scores import EXTERNAL, INTERNAL, Undefined
from gpclust.metrics.noise import agreement, attach_noise, is_noise
from gpclust.metrics.scores import score_labelling
from gpclust.runtime.errors import one_line
from gpclust.study.config.scores import Score
from gpclust.study.running.inputs import Inputs
from gpclust.study.running.tracebacks import own_traceback

_LONGEST_REASON = 300


def score(
    X: np.ndarray, truth: np.ndarray | None, labels: np.ndarray, tables: NeighborTables
) -> dict[str, Any]:
    """The scores of `labels` on the scaled X, as JSON data."""
    scores = score_labelling(X, labels, truth, tables)._asdict()
    return {name: np.asarray(value).item() for name, value in scores.items()}


def usual_scores(inputs: Inputs, labels: np.ndarray) -> dict[str, Any]:
    """Those that every run has. Agreement is the best over the reference labellings."""
    scores = score(inputs.scaled, inputs.y, labels, NeighborTables(*inputs.neighbors))
    for truth in inputs.other_labellings:
        for name, value in agreement(inputs.scaled, labels, truth)._asdict().items():
            scores[name] = max(scores[name], value)
    return scores


def named_score(inputs: Inputs, labels: np.ndarray, wanted: Score) -> ScoreResult:
    """The `value` of a score, or an `error` in a line, with the `trace` if it raised."""
    found: ScoreResult = {"digest": wanted.digest}
    try:
        values = list(map(_number, _values(inputs, attach_noise(inputs.scaled, labels), wanted)))
        if not (finite := list(filter(math.isfinite, values))):
            raise Undefined(f"it is {values[0]}" if values else "the dataset has no labels")
        return found | {"value": max(finite, key=lambda value: value * wanted.direction)}
    except Undefined as error:
        return found | {"error": str(error)}
    except (Exception, SystemExit) as error:
        reason = f"{type(error).__name__}: {one_line(error)}"[:_LONGEST_REASON]
        return found | {"error": reason, "trace": own_traceback(error)}


def _values(inputs: Inputs, labels: np.ndarray, wanted: Score) -> Iterator[Any]:
    """One for each reference labelling that the score reads, on the rows that this labels."""
    path, name = wanted.import_path, wanted.name
    function: Any = resolve_name(path) if path else (EXTERNAL | INTERNAL)[name]
    X = inputs.X if name in EXTERNAL else inputs.scaled_by(inputs.scale)
    if name in INTERNAL or (path and inputs.y is None):
        yield function(X, labels, None)
        return
    for classes in inputs.labellings:
        known = ~is_noise(classes)
        yield function(X[known], labels[known], classes[known])


def _number(value: Any) -> float:
    if value is None or np.ndim(value) or np.asarray(value).dtype.kind not in "biuf":
        raise Undefined(f"it returned {' '.join(repr(value).split()):.60}, not a number")
    return float(value)
