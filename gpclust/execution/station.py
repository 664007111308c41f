"""One worker's place in a farm: a Dask actor that holds a problem, and the client's handle on it.

A call to an actor skips the scheduler's task machinery, which is most of a task's round trip.
The scheduler still frees the actor when its client lets go of it, or dies.
"""

import pickle
import traceback
import uuid
from collections.abc import Callable
from typing import Any, cast

import numpy as np
from distributed import Client, get_worker

from gpclust.execution.problem import Problem, Programs
from gpclust.runtime.threads import Threads

_POLL_SECONDS = 0.2
# Ahead of whole runs that wait for the same worker: a station takes no time to make.
_PRIORITY = 100


class StationLost(Exception):
    """The worker died or cannot be reached."""


class _Actor:
    """Methods return their errors, so that whatever a call raises is a fault of the cluster."""

    _problem: Problem

    def load(self, pickled_problem: bytes) -> Exception | None:
        try:
            self._problem = pickle.loads(pickled_problem)
        except Exception as error:
            return _detached(error)
        return None

    def score(self, pickled_programs: bytes) -> bytes | Exception:
        try:
            with Threads(get_worker().state.nthreads) as threads:
                return pickle.dumps(self._problem.score(pickle.loads(pickled_programs), threads))
        except Exception as error:
            return _detached(error)


def _detached(error: Exception) -> Exception:
    """The error with its traceback as text, since the frames would keep the tables alive."""
    error.add_note("On the worker:\n" + "".join(traceback.format_tb(error.__traceback__)))
    return error.with_traceback(None)


class Station:
    """The client's side. Only waiting for scores blocks."""

    def __init__(self, client: Client, worker: str) -> None:
        self._client = client
        self._actor: Any = None
        self._loading: Any = None
        self.ready = False
        self._failed = False
        # As bytes, so that the scheduler needs no gpclust.
        self._future = client.submit(
            pickle.loads,
            pickle.dumps(_Actor()),
            key=f"station-{uuid.uuid4().hex}",
            actor=True,
            workers=[worker],
            priority=_PRIORITY,
        )

    @property
    def lost(self) -> bool:
        alive = ("pending", "finished") if self._actor is None else ("finished",)
        return self._failed or self._future.status not in alive

    def prepare(self, pickled_problem: Callable[[], bytes]) -> bool:
        """Take the next step towards holding the problem, and say whether it is held."""
        if self._actor is None and self._future.status == "finished":
            self._actor = self._fetch_actor()
            self._loading = self._call("load", pickled_problem())
        if not self.ready and self._loading is not None and self._loading.done():
            self._wait(self._loading)
            self.ready = True
        return self.ready

    def start_scoring(self, programs: Programs) -> Any:
        return self._call("score", pickle.dumps(programs, 5))

    def scores(self, reply: Any) -> np.ndarray:
        return pickle.loads(self._wait(reply))

    def release(self) -> None:
        self._failed, self._actor = True, None
        cast(Any, self._client.loop).add_callback(self._cancel)

    async def _cancel(self) -> None:
        # Releasing is not enough: the actor has a future of its own until it is garbage-collected.
        if self._client.status == "running":
            await self._future.cancel()

    def _fetch_actor(self) -> Any:
        try:
            # An actor binds to the current client, which would otherwise be the default one.
            with self._client.as_current():
                return self._future.result(timeout=30)
        except Exception as error:
            raise self._give_up() from error

    def _call(self, method: str, argument: bytes) -> Any:
        try:
            return getattr(self._actor, method)(argument)
        except (RuntimeError, AttributeError) as error:
            raise self._give_up() from error

    def _wait(self, reply: Any) -> Any:
        # A call to a vanished worker may never be answered, but the scheduler tells of the loss.
        while not self.lost:
            try:
                value = reply.result(timeout=_POLL_SECONDS)
            except TimeoutError:
                continue
            except Exception as error:
                raise self._give_up() from error
            if isinstance(value, Exception):
                raise value
            return value
        raise self._give_up()

    def _give_up(self) -> StationLost:
        self._failed = True
        return StationLost()
