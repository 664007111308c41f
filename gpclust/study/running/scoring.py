"""A run's scores. An edit here or to the metrics scores stored labels again, with no new fit."""

import json
import math
from collections.abc import Iterator
from typing import Any

import numpy as np

from gpclust.formats.stored_runs import ScoreResult, StoredRun
from gpclust.geometry.tables import NeighborTables
from gpclust.metrics.named_scores import EXTERNAL, INTERNAL, Undefined
from gpclust.metrics.noise import agreement, attach_noise, is_noise
from gpclust.metrics.scores import score_labelling
from gpclust.runtime.errors import one_line
from gpclust.study.config.imports import with_arguments
from gpclust.study.config.scores import USUAL, Score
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


def score_of_run(inputs: Inputs, record: StoredRun, wanted: Score) -> ScoreResult:
    inputs = inputs.for_scoring(record.get("details", "{}"))
    if not wanted.is_tracked:
        return named_score(inputs, np.array(record["labels"]), wanted)
    values = [
        None if labels is None else named_score(inputs, np.array(labels), wanted).get("value")
        for _, labels in record["best_labels"]
    ]
    return {"digest": wanted.digest, "values": values}


def named_score(inputs: Inputs, labels: np.ndarray, wanted: Score) -> ScoreResult:
    """The `value` of a score, or an `error` in a line, with the `trace` if it raised."""
    found: ScoreResult = {"digest": wanted.digest}
    try:
        values = list(map(_number, _values(inputs, labels, wanted)))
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
    if name in USUAL:
        yield usual_scores(inputs, labels)[name]
        return
    labels = attach_noise(inputs.scaled, labels)
    arguments = json.loads(wanted.arguments)
    function: Any = with_arguments(path, arguments) if path else (EXTERNAL | INTERNAL)[name]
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
