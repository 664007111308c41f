"""A Dask actor that holds a problem on one worker of a farm, and the client's handle on it.

A call to an actor skips the scheduler's task machinery, which is most of a task's round trip.
The scheduler still frees the actor when its client lets go of it, or dies.
"""

import pickle
import time
import traceback
import uuid
from collections.abc import Callable, Coroutine
from concurrent.futures import Future
from typing import Any

import numpy as np
from distributed import Client, get_worker

from gpclust.execution.dask_internals import call_actor, route_to_actor, start_on_loop
from gpclust.execution.problem import Problem, Programs
from gpclust.runtime.threads import Threads

_POLL_SECONDS = 0.2
# Ahead of whole runs that wait for the same worker: an actor takes no time to make.
_PRIORITY = 100


class ActorLost(Exception):
    """The worker died or cannot be reached."""


class _Actor:
    """Methods return their errors, so that whatever a call raises is a fault of the cluster."""

    _problem: Problem

    def load(self, pickled_problem: bytes) -> Exception | None:
        try:
            self._problem = pickle.loads(pickled_problem)
        except Exception as error:
            return _without_frames(error)
        return None

    def score(self, pickled_programs: bytes) -> bytes | Exception:
        try:
            started = time.perf_counter()
            with Threads(get_worker().state.nthreads) as threads:
                scores = self._problem.score(pickle.loads(pickled_programs), threads)
            return pickle.dumps((scores, time.perf_counter() - started))
        except Exception as error:
            return _without_frames(error)


def _without_frames(error: Exception) -> Exception:
    """The error with its traceback as text, since the frames would keep the tables alive."""
    error.add_note("On the worker:\n" + "".join(traceback.format_tb(error.__traceback__)))
    return error.with_traceback(None)


class ActorHandle:
    """The client's side. Only waiting for scores blocks.

    Dask's own handle takes one route for a whole client, by default through the scheduler.
    """

    def __init__(self, client: Client, worker: str, nanny: str | None = None) -> None:
        self._client, self.worker, self.nanny = client, worker, nanny
        self._route: Any = None
        self._loading: Future[Any] | None = None
        self.ready = False
        self._failed = False
        # As bytes, so that the scheduler needs no gpclust.
        self._future = client.submit(
            pickle.loads,
            pickle.dumps(_Actor()),
            key=f"actor-{uuid.uuid4().hex}",
            actor=True,
            workers=[worker],
            priority=_PRIORITY,
        )

    @property
    def lost(self) -> bool:
        alive = ("pending", "finished") if self._loading is None else ("finished",)
        return self._failed or self._future.status not in alive

    def prepare(self, pickled_problem: Callable[[], bytes]) -> bool:
        """Take the next step towards holding the problem, and say whether it is held."""
        if self._loading is None and self._future.status == "finished":
            self._loading = self._start(self._load(pickled_problem()))
        if not self.ready and self._loading is not None and self._loading.done():
            self._wait(self._loading)
            self.ready = True
        return self.ready

    def start_scoring(self, programs: Programs) -> Future[bytes]:
        return self._start(self._call("score", pickle.dumps(programs, 5)))

    def scores(self, reply: Future[Any]) -> tuple[np.ndarray, float]:
        """With the seconds that the worker spent on them."""
        return pickle.loads(self._wait(reply))

    def release(self) -> None:
        self._failed = True
        self._future.release()

    def _start(self, call: Coroutine[Any, Any, Any]) -> Future[Any]:
        if self._client.status != "running":
            call.close()
            raise self._mark_lost()
        return start_on_loop(self._client, call)

    async def _load(self, pickled_problem: bytes) -> Any:
        self._route = await route_to_actor(self._client, self.worker, self._future.key)
        return await self._call("load", pickled_problem)

    async def _call(self, method: str, argument: bytes) -> Any:
        try:
            return await call_actor(self._route, self._future.key, method, argument)
        except Exception as error:
            raise ActorLost from error

    def _wait(self, reply: Future[Any]) -> Any:
        # A call to a vanished worker may never be answered, but the scheduler tells of the loss.
        while not self.lost:
            try:
                value = reply.result(timeout=_POLL_SECONDS)
            except TimeoutError:
                continue
            except Exception as error:
                raise self._mark_lost() from error
            if isinstance(value, Exception):
                raise value
            return value
        raise self._mark_lost()

    def _mark_lost(self) -> ActorLost:
        self._failed = True
        return ActorLost()
