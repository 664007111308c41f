"""What a Dask worker does for one run: fit, score, and note where it happened.

The kernels and scikit-learn are imported late, so that a job that only sends tasks starts fast.
"""

import errno
import json
import multiprocessing
import platform
import sys
import traceback
import warnings
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from datetime import UTC, datetime
from functools import cache
from importlib.metadata import version
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from gpclust import __version__
from gpclust.execution.time_limit import ProcessDied, TimedOut, call_stoppably, limited
from gpclust.formats.stored_runs import ScoreResult, StoredRun
from gpclust.models.method import Method
from gpclust.runtime.digests import NUMERIC_LIBRARIES
from gpclust.runtime.errors import one_line
from gpclust.study.config.own_code import Sources, own_paths, use_planned_code
from gpclust.study.config.scores import Score
from gpclust.study.config.study import Run
from gpclust.study.running.fitting import findings, fit
from gpclust.study.running.inputs import Inputs
from gpclust.study.running.tracebacks import own_traceback

if TYPE_CHECKING:
    from distributed import Client

_Result = TypeVar("_Result")


@dataclass(frozen=True)
class Task:
    run: Run
    method: Method
    checkpoint: Path | None
    stored: StoredRun | None = None  # a finished fit, whose scores alone are out of date
    scores: Sequence[Score] = ()
    limit: float | None = None
    budget: int | None = None  # of a control, if the store knows it


@dataclass(frozen=True)
class ScoreTask:
    """One of the user's scores for a stored run: whatever it does, it cannot cost the fit."""

    run: Run
    record: StoredRun
    score: Score
    limit: float | None = None

    def stopped(self, cause: str) -> ScoreResult:
        return {"digest": self.score.digest, "error": cause, "trace": ""}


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
        cause = f"{type(error).__name__}: {one_line(error)}"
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


def perform(inputs: Inputs, task: Task, sources: Sources) -> StoredRun | Failure:
    """The record of the run, whose `status` says if it timed out, or why it failed."""
    try:
        return _within(None if task.stored else task.limit, record_of, inputs, task, sources)
    except TimedOut:
        return _provenance("runs") | {"status": "timed_out", "seconds": task.limit or 0}


def perform_score(inputs: Inputs, task: ScoreTask, sources: Sources) -> ScoreResult | Failure:
    try:
        return _within(task.limit, _own_score, inputs, task, sources)
    except TimedOut:
        return task.stopped(f"it took over {task.limit:g} s, the run_time_limit")


def _within(
    limit: float | None, work: Callable[..., _Result], *arguments: object
) -> _Result | Failure:
    if limit is None:
        return _attempt(work, *arguments)
    try:
        return call_stoppably(_attempt, work, *arguments)
    except ProcessDied as error:
        from gpclust.execution.deaths import death_by

        death = death_by(*error.args)
        return Failure(f"its process {death.description}", "", death.memory_may_help, True)


def _attempt(work: Callable[..., _Result], *arguments: object) -> _Result | Failure:
    # Dask starts its workers as daemons, which Python forbids to start processes of their own.
    multiprocessing.current_process().daemon = False
    try:
        return work(*arguments)
    except (Exception, SystemExit) as error:
        return Failure.of(error)


def record_of(
    inputs: Inputs, task: Task, sources: Sources, client: "Client | None" = None
) -> StoredRun:
    """Do the run. With a Dask client, its workers score each generation."""
    from gpclust.geometry.tables import NeighborTables

    if task.stored:
        return with_scores(task.stored, inputs, task.scores)
    use_planned_code(own_paths(task.method), task.method.code, sources)
    # A worker that shares no disk with the study has nowhere to keep a checkpoint.
    checkpoint = task.checkpoint if task.checkpoint and task.checkpoint.parent.is_dir() else None
    # A resumed fit has had more time than this process gives it.
    limit_met = None if checkpoint and checkpoint.exists() else task.limit
    tables = NeighborTables(*inputs.neighbors)
    fitted = fit(
        task.method, task.run.seed, inputs, tables, checkpoint, client, task.limit, task.budget
    )
    record = findings(fitted, task.method, inputs) | {"limit_met": limit_met}
    record |= _provenance("runs" if client is None else "generations")
    if record["formulas"]:
        record["n_nodes_simplified"] = simplified_size(fitted.setup.estimator, fitted.rows)
    return with_scores(record, inputs, task.scores)


def with_scores(record: StoredRun, inputs: Inputs, wanted: Sequence[Score]) -> StoredRun:
    """The record with the usual scores worked out afresh, and these added to its named ones."""
    from gpclust.study.running.scoring import score_of_run, usual_scores

    named = {
        score.key: score_of_run(inputs, record, score)
        for score in wanted
        if "best_labels" in record or not score.is_tracked
    }
    usual = usual_scores(
        inputs.for_scoring(record.get("details", "{}")), np.array(record["labels"])
    )
    return record | {"scores": usual, "named_scores": record.get("named_scores", {}) | named}


def _own_score(inputs: Inputs, task: ScoreTask, sources: Sources) -> ScoreResult:
    from gpclust.study.running.scoring import score_of_run

    use_planned_code([task.score.import_path or ""], task.score.code, sources)
    with limited(task.limit):
        return score_of_run(inputs, task.record, task.score)


def simplified_size(model: Any, given: object) -> int | None:
    """The nodes of its formulas as an explanation shows them. No fault here may cost the run."""
    from gpclust.gp.expression import count_nodes
    from gpclust.gp.simplify import simplify
    from gpclust.tables.preparation import new_rows

    try:
        with warnings.catch_warnings(action="ignore"):
            rows = model.rows_ if hasattr(model, "rows_") else new_rows(model, given)
        structure, keeps = model.structure(), model.replay(rows).keeps
        return count_nodes(*simplify(structure.formulas, keeps, structure.is_summed))
    except Exception as error:
        print(f"gpclust: cannot simplify {type(model).__name__}: {error!r}", file=sys.stderr)
        return None


def _provenance(parallelism: str) -> StoredRun:
    return {
        "version": __version__,
        "machine": platform.node(),
        "platform": platform.platform(),
        "libraries": _libraries(),
        "parallelism": parallelism,
        "finished": datetime.now(UTC).isoformat(timespec="milliseconds"),
    }


@cache
def _libraries() -> str:
    versions = {name: version(name) for name in sorted(NUMERIC_LIBRARIES.values())}
    return json.dumps({"python": platform.python_version()} | versions)
