"""Keeping as many jobs in the queue as the load needs.

Dask's own adaptive scaling guesses the load from task durations, does not see farmed generations,
and never learns of a job that was refused or that died before its workers joined.
"""

import asyncio
import itertools
import logging
import math
import time
import uuid
from collections import defaultdict
from collections.abc import Iterable
from typing import Any

from distributed import Scheduler, SchedulerPlugin

from gpclust.execution.errors import ClusterError
from gpclust.execution.queue.folder import ClusterFolder
from gpclust.execution.queue.jobs import WorkerJob
from gpclust.execution.queue.options import QueueOptions
from gpclust.execution.settings import MAX_ACTORS, QueueState

_FAILURES_BEFORE_PAUSE = 2
_PAUSE_SECONDS = 60
_JOBS_A_STEP = 20

logger = logging.getLogger(__name__)


class Autoscaler(SchedulerPlugin):
    def __init__(self, scheduler: Scheduler, options: QueueOptions, folder: ClusterFolder) -> None:
        self._scheduler, self._options, self._folder = scheduler, options, folder
        self._jobs: list[WorkerJob] = []
        tag = uuid.uuid4().hex[:6]
        # The letters keep `dask worker` from reading a name such as 123456_1 as a number.
        self._names = (f"job{tag}_{number}" for number in itertools.count(1))
        # When each number of jobs was last needed.
        self._needed: dict[int, float] = {}
        self._failures: list[str] = []
        self._failed_at = 0.0
        self._transitions = scheduler.transition_counter
        self.last_busy = time.monotonic()
        scheduler.add_plugin(self)

    def add_worker(self, scheduler: Scheduler, worker: str) -> None:
        """A job may join and be cancelled between two steps, and it has not failed to start."""
        for job in self._jobs:
            if job.name == _job_name(scheduler.workers[worker]) and job.last_seen is None:
                self._failures.clear()
                job.last_seen = time.monotonic()

    async def adjust(self) -> None:
        """Drop the jobs that are over, then submit or cancel some to match the load."""
        await self._drop_ended()
        needed, kept = self._jobs_needed()
        for _ in range(min(needed - len(self._jobs), _JOBS_A_STEP)):
            if not self._paused:
                await self._submit()
        if len(self._jobs) > kept:
            await self._cancel_idle(len(self._jobs) - kept)

    async def cancel_all(self) -> None:
        await self._cancel(self._jobs)

    def queue_state(self) -> QueueState:
        waiting = sum(job.last_seen is None for job in self._jobs)
        system = self._options.system.upper()
        return {
            "wait": self._options.wait,
            "state": f"{waiting} of {len(self._jobs)} jobs are waiting in the {system} queue",
            "fault": self._failures[-1] if self._paused and not self._jobs else None,
        }

    @property
    def _paused(self) -> bool:
        recent = time.monotonic() - self._failed_at < _PAUSE_SECONDS
        return recent and len(self._failures) >= _FAILURES_BEFORE_PAUSE

    def _jobs_needed(self) -> tuple[int, int]:
        """How many now, and the most in the last `linger` seconds."""
        scheduler, now = self._scheduler, time.monotonic()
        workers = scheduler.workers.values()
        # Runs count while they wait for their data, so that a batch asks for its workers at once.
        runs = (task for task in scheduler.tasks.values() if not task.dependents)
        load = sum(run.state not in ("memory", "erred") for run in runs)
        load += MAX_ACTORS * any(worker.actors for worker in workers)
        if load or scheduler.transition_counter != self._transitions:
            self.last_busy, self._transitions = now, scheduler.transition_counter
        needed = min(math.ceil(load / self._options.workers_per_job), self._options.max_jobs)
        self._needed[needed] = now
        return needed, max(n for n, at in self._needed.items() if now - at <= self._options.linger)

    def _workers_by_job(self) -> dict[str, list[Any]]:
        workers = defaultdict(list)
        for worker in self._scheduler.workers.values():
            workers[_job_name(worker)].append(worker)
        return workers

    async def _drop_ended(self) -> None:
        workers, over = self._workers_by_job(), []
        for job in self._jobs:
            if workers[job.name]:
                job.last_seen = time.monotonic()
            elif job.is_over:
                over.append(job)
                if job.last_seen is None:
                    self._fail(f"its jobs end before they join it: {job.last_error()} ({job.log})")
        await self._cancel(over)

    async def _submit(self) -> None:
        address = self._scheduler.contact_address or self._scheduler.address
        job = WorkerJob(next(self._names), address, self._options, self._folder)
        try:
            await job.submit()
        except ClusterError as error:
            self._fail(str(error))
        else:
            self._jobs.append(job)

    async def _cancel_idle(self, count: int) -> None:
        """Cancel up to `count` jobs that do nothing, the newest and so the unstarted first."""
        workers = self._workers_by_job()
        spare = [
            job
            for job in reversed(self._jobs)
            if not any(worker.processing or worker.actors for worker in workers[job.name])
        ]
        spare = sorted(spare, key=lambda job: bool(workers[job.name]))[:count]
        if leaving := [worker.address for job in spare for worker in workers[job.name]]:
            await self._scheduler.retire_workers(leaving)
        await self._cancel(spare)

    async def _cancel(self, jobs: Iterable[WorkerJob]) -> None:
        ending = list(jobs)
        self._jobs = [job for job in self._jobs if job not in ending]
        for start in range(0, len(ending), _JOBS_A_STEP):
            await asyncio.gather(*(job.cancel() for job in ending[start : start + _JOBS_A_STEP]))

    def _fail(self, reason: str) -> None:
        logger.warning("%s", reason)
        self._failures = [*self._failures[-_FAILURES_BEFORE_PAUSE:], reason]
        self._failed_at = time.monotonic()


def _job_name(worker: Any) -> str:
    return str(worker.name).partition("-")[0]
