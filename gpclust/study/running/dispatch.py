"""Sending a job's tasks to Dask workers, whole or a generation at a time."""

from collections.abc import Callable, Generator, Iterable, Mapping, Sequence
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import dataclass
from functools import partial
from typing import TYPE_CHECKING, TypeVar

from gpclust.execution.errors import ClusterError
from gpclust.formats.stored_runs import StoredRun
from gpclust.runtime.errors import InputError
from gpclust.study.config.fingerprints import plug_in_code
from gpclust.study.config.imports import plugin_paths
from gpclust.study.config.own_code import Sources, use_planned_code
from gpclust.study.running.inputs import Inputs
from gpclust.study.running.tasks import Failure, ScoreTask, Task, record_of

if TYPE_CHECKING:
    from distributed import Client

_Task = TypeVar("_Task", Task, ScoreTask)
_Result = TypeVar("_Result")


@dataclass(frozen=True)
class Workers:
    """A cluster, with what its workers are sent once: the datasets, and the user's code."""

    client: "Client"
    inputs: Mapping[str, Inputs]
    sources: Sources

    def each(
        self, work: Callable[[Inputs, _Task, Sources], _Result], tasks: Sequence[_Task]
    ) -> Generator[tuple[_Task, _Result | Failure], None, None]:
        """Each task with its outcome, as the workers finish."""
        from distributed import KilledWorker

        from gpclust.execution.deaths import cause_of_death
        from gpclust.execution.tasks import run_tasks

        if not tasks:
            return
        shared = (self.inputs, self.sources)
        for task, outcome in run_tasks(self.client, partial(_on_worker, work), shared, tasks):
            if isinstance(outcome, KilledWorker):
                last = outcome.last_worker
                death = cause_of_death(self.client, last.address, last.nanny, last.pid)
                cause = f"it killed every worker that tried it. The last {death.description}"
                outcome = Failure(cause, str(outcome), death.memory_may_help, is_death=True)
            yield task, Failure.of(outcome) if isinstance(outcome, Exception) else outcome

    def farm(
        self, tasks: Iterable[Task], at_once: int
    ) -> Generator[tuple[Task, StoredRun | Failure], None, None]:
        """The generation loops stay here: a task that waited on others could deadlock."""
        loops = ThreadPoolExecutor(at_once, "fit")
        try:
            futures = {loops.submit(self._farmed_run, task): task for task in tasks}
            for future in as_completed(futures):
                error = future.exception()
                if isinstance(error, ClusterError):
                    raise error
                yield futures[future], future.result() if error is None else Failure.of(error)
        finally:
            # Loops that are under way end when the client closes.
            loops.shutdown(wait=False, cancel_futures=True)

    def _farmed_run(self, task: Task) -> StoredRun:
        """A plug-in that cannot be pickled whole is imported by the workers, so they need it."""
        scored_with = {
            name: task.method.parameters.get(name) for name in ("functions", "objective")
        }
        if paths := plugin_paths(scored_with):
            arguments = (paths, plug_in_code(*paths), self.sources)
            for answer in self.client.run(use_planned_code, *arguments, on_error="return").values():
                if isinstance(answer, InputError):
                    raise answer
        return record_of(self.inputs[task.run.dataset], task, {}, self.client)


def _on_worker(
    work: Callable[[Inputs, _Task, Sources], _Result],
    shared: tuple[Mapping[str, Inputs], Sources],
    task: _Task,
) -> _Result:
    inputs, sources = shared
    return work(inputs[task.run.dataset], task, sources)
