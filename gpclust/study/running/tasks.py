"""What a Dask worker does for one run: fit, score, and note where it happened.

The kernels and scikit-learn are imported late, so that a job that only sends tasks starts fast.
"""

import errno
import json
import platform
import traceback
from collections.abc import Callable
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import Any

import numpy as np

from gpclust import __version__
from gpclust.execution.time_limit import ProcessDied, TimedOut, call_stoppably, limited
from gpclust.models.method import Method
from gpclust.study.config.own_code import require_planned_code
from gpclust.study.config.scores import Score
from gpclust.study.running.fitting import findings, fit
from gpclust.study.running.inputs import Inputs
from gpclust.study.running.sizes import simplified_size
from gpclust.study.running.tracebacks import own_traceback
from gpclust.study.storage.records import Record

_LIBRARIES = ("numba", "numpy", "scikit-learn", "scipy")


@dataclass(frozen=True)
class Task:
    key: str
    method: Method
    seed: int
    checkpoint: Path
    stored: dict[str, Any] | None = None  # a finished fit, whose scores alone are out of date
    scores: tuple[Score, ...] = ()
    limit: float | None = None


@dataclass(frozen=True)
class ScoreTask:
    """One of the user's scores for a stored run: whatever it does, it cannot cost the fit."""

    key: str
    labels: list[int]
    score: Score
    limit: float | None = None


@dataclass(frozen=True)
class Failure:
    """An exception as text, since not every exception survives the trip from a worker."""

    cause: str
    trace: str
    out_of_memory: bool = False
    is_death: bool = False  # of the process, and not an exception
    own_trace: str = ""

    @classmethod
    def of(cls, error: BaseException) -> "Failure":
        cause = f"{type(error).__name__}: {' '.join(str(error).split())}"
        trace = "".join(traceback.format_exception(error))
        return cls(cause, trace, _lacked_memory(error), own_trace=own_traceback(error))


def _lacked_memory(error: BaseException) -> bool:
    """Libraries wrap the errors that they meet, so those that led to this one count too."""
    waiting, seen = [error], set()
    while waiting:
        error = waiting.pop()
        if isinstance(error, MemoryError) or getattr(error, "errno", None) == errno.ENOMEM:
            return True
        seen.add(id(error))
        members = error.exceptions if isinstance(error, BaseExceptionGroup) else ()
        behind = (error.__cause__ or error.__context__, *members)
        waiting += [other for other in behind if other is not None and id(other) not in seen]
    return False


def perform(inputs: Inputs, task: Task) -> Record | Failure:
    """The record of the run, whose `status` says if it timed out, or why it failed."""
    try:
        return _within(task.limit if task.stored is None else None, record_of, inputs, task)
    except TimedOut:
        return {"status": "timed_out", "seconds": task.limit, **_provenance_now("runs")}


def perform_score(inputs: Inputs, task: ScoreTask) -> Record | Failure:
    try:
        return _within(task.limit, _own_score, inputs, task)
    except TimedOut:
        return {"error": f"it took over {task.limit:g} s, the run_time_limit"}


def _within(limit: float | None, work: Callable[..., Record], *arguments: Any) -> Record | Failure:
    if limit is None:
        return _attempt(work, *arguments)
    try:
        return call_stoppably(_attempt, work, *arguments)
    except ProcessDied as error:
        from gpclust.execution.deaths import death_by

        death = death_by(*error.args)
        return Failure(f"its process {death.description}", "", death.memory_may_help, True)


def _attempt(work: Callable[..., Record], *arguments: Any) -> Record | Failure:
    try:
        return work(*arguments)
    except (Exception, SystemExit) as error:
        return Failure.of(error)


def record_of(inputs: Inputs, task: Task, client: Any = None) -> Record:
    """Do the run. With a Dask client, its workers score each generation."""
    from gpclust.geometry.tables import NeighborTables

    if task.stored is not None:
        return with_scores(task.stored, inputs, task.scores)
    # A worker that shares no disk with the study has nowhere to keep a checkpoint.
    checkpoint = task.checkpoint if task.checkpoint.parent.is_dir() else None
    # A resumed fit has had more time than this process gives it.
    limit_met = None if checkpoint and checkpoint.exists() else task.limit
    tables = NeighborTables(*inputs.neighbors)
    fitted = fit(task.method, task.seed, inputs, tables, checkpoint, client, task.limit)
    record = findings(fitted, task.method, inputs) | {"limit_met": limit_met}
    record |= _provenance_now("runs" if client is None else "generations")
    if record["formulas"]:
        record["n_nodes_simplified"] = simplified_size(fitted.setup.estimator, fitted.rows)
    return with_scores(record, inputs, task.scores)


def with_scores(record: Record, inputs: Inputs, wanted: tuple[Score, ...]) -> Record:
    """The record with the usual scores worked out afresh, and these added to its named ones."""
    from gpclust.study.running.scoring import named_score, usual_scores

    labels = np.array(record["labels"])
    named = {score.name: named_score(inputs, labels, score) for score in wanted}
    named = record.get("named_scores", {}) | named
    return record | {"scores": usual_scores(inputs, labels), "named_scores": named}


def _own_score(inputs: Inputs, task: ScoreTask) -> Record:
    from gpclust.study.running.scoring import named_score

    require_planned_code([task.score.import_path or ""], task.score.code)
    with limited(task.limit):
        return named_score(inputs, np.array(task.labels), task.score)


def _provenance_now(parallelism: str) -> dict[str, str]:
    now = datetime.now(UTC).isoformat(timespec="milliseconds")
    return _provenance() | {"finished": now, "parallelism": parallelism}


@cache
def _provenance() -> dict[str, str]:
    libraries = {"python": platform.python_version()} | {name: version(name) for name in _LIBRARIES}
    return {
        "version": __version__,
        "machine": platform.node(),
        "platform": platform.platform(),
        "libraries": json.dumps(libraries),
    }
