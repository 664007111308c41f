"""Noticing that a cluster cannot do the work. Left alone, Dask would wait for ever."""

import concurrent.futures
import logging
import math
import os
import time
from collections.abc import Collection
from contextlib import suppress

from distributed import Client

from gpclust.execution.dask_internals import WorkerState, start_on_loop, worker_states
from gpclust.execution.errors import ClusterError
from gpclust.execution.fingerprint import describe_difference, fingerprint
from gpclust.execution.settings import QUEUE_STATE, QueueState

_WAIT_VARIABLE = "GPCLUST_WORKER_WAIT"
_DEFAULT_WAIT_SECONDS = 60.0
_NOTICE_SECONDS = 10.0
_REPLY_SECONDS = 5.0
_FIRST_ANSWER_SECONDS = 2.0
# A look costs the scheduler time for each worker, and a study has many jobs that look.
_WORKERS_LOOKED_AT_A_SECOND = 50
_SILENT = "those that joined are busy or out of reach"
_PAUSED = (
    "Dask has paused those that joined, as they are near their memory limit. "
    "Restart them with more memory, or with --memory-limit 0"
)

logger = logging.getLogger(__name__)


class ClusterMonitor:
    """Watches one client's cluster for as long as `workers` is called now and then."""

    def __init__(self, client: Client) -> None:
        if client.asynchronous:
            raise ClusterError("gpclust needs a blocking Dask client, not asynchronous=True")
        self._client = client
        self._address = client.scheduler.address if client.scheduler else "a closed client"
        self._checked: set[str] = set()
        self._asked: dict[str, concurrent.futures.Future[dict[str, str] | Exception]] = {}
        self._unreachable: set[str] = set()
        self._given_wait = _wait_from_environment()
        self._empty_since: float | None = None
        self._next_notice = _NOTICE_SECONDS
        self._last_look = -math.inf

    @property
    def is_due(self) -> bool:
        """Whether it is time to call `workers` again."""
        pause = max(len(self._checked) / _WORKERS_LOOKED_AT_A_SECOND, 1)
        return time.monotonic() - self._last_look >= pause

    def workers(self, serving: Collection[str] = ()) -> dict[str, WorkerState]:
        """The workers now there, by address, each known to run the same code as we do.

        Raises ClusterError if the scheduler is gone, if a worker has other code, or if no worker
        could work for too long. Those that are `serving` us through an actor can, even if paused.
        """
        self.require_scheduler()
        try:
            present = worker_states(self._client, _REPLY_SECONDS)
            stalled = {w for w, state in present.items() if state.is_stalled and w not in serving}
            is_served = (present.keys() & self._checked) - stalled
            queue_state: QueueState = {} if is_served else self._queue_state()
        except OSError:
            self.require_scheduler()
            self._wait_for_workers({"state": "it does not answer"})
            return {}
        finally:
            self._last_look = time.monotonic()
        self._check_code(present)
        if (self._checked | (self._asked.keys() - self._unreachable)) - stalled:
            self._empty_since, self._next_notice = None, _NOTICE_SECONDS
        elif present:
            self._wait_for_workers(queue_state | {"state": _PAUSED if stalled else _SILENT})
        else:
            self._wait_for_workers(queue_state)
        return {worker: present[worker] for worker in sorted(self._checked)}

    def require_scheduler(self) -> None:
        if self._client.status != "running":
            raise self.lost_scheduler()

    def lost_scheduler(self) -> ClusterError:
        return ClusterError(
            f"lost the connection to the Dask scheduler ({self._address}): the cluster was "
            "stopped, the client closed, or the network failed"
        )

    def _queue_state(self) -> QueueState:
        return self._client.sync(
            self._client.get_metadata, QUEUE_STATE, {}, callback_timeout=_REPLY_SECONDS
        )

    def _check_code(self, present: dict[str, WorkerState]) -> None:
        """Each worker is asked by itself, so that a busy one holds up neither us nor the others.

        Those that announced our code on joining are believed, which spares a connection to each,
        once one answer has shown that workers can be reached.
        """
        announced = {worker for worker, state in present.items() if state.code == fingerprint()}
        unknown = present.keys() - self._checked - self._asked.keys()
        to_ask = unknown - announced
        if unknown & announced and not self._checked:
            to_ask.add(min(unknown & announced, key=lambda worker: worker in self._unreachable))
        new = {w: start_on_loop(self._client, self._fetch_fingerprint(w)) for w in to_ask}
        concurrent.futures.wait(new.values(), _FIRST_ANSWER_SECONDS)
        self._checked &= present.keys()
        self._asked = {w: answer for w, answer in (self._asked | new).items() if w in present}
        for worker in [w for w, answer in self._asked.items() if answer.done()]:
            answer = self._asked.pop(worker).result()
            if answer == fingerprint():
                self._checked.add(worker)
            elif isinstance(answer, OSError):
                self._unreachable.add(worker)
            else:
                self.require_scheduler()
                raise other_code_error(worker, answer)
        if self._checked:
            self._checked |= announced

    async def _fetch_fingerprint(self, worker: str) -> dict[str, str] | Exception:
        try:
            return (await self._client.run(fingerprint, workers=[worker]))[worker]
        except Exception as error:
            return error

    def _wait_for_workers(self, queue_state: QueueState) -> None:
        """Count the time without workers; give notice of it, and in the end give up."""
        if self._empty_since is None:
            self._empty_since = time.monotonic()
        waited = time.monotonic() - self._empty_since
        limit = self._given_wait or queue_state.get("wait", _DEFAULT_WAIT_SECONDS)
        lack = f"the Dask scheduler at {self._address} has no workers"
        if queue_state.get("fault"):
            raise ClusterError(f"{lack}: {queue_state['fault']}")
        lack += f" after {waited:.0f} s: {queue_state.get('state', 'none has joined it')}"
        if waited >= limit:
            raise ClusterError(f"{lack}. To wait longer, set {_WAIT_VARIABLE} to more seconds")
        if waited >= self._next_notice:
            logger.warning("%s. Waiting up to %.0f s", lack, limit)
            self._next_notice *= 3


def other_code_error(worker: str, theirs: dict[str, str] | BaseException) -> ClusterError:
    """The error for a worker that gave another fingerprint, or could not give one."""
    cause = (
        f"cannot import this gpclust ({theirs})"
        if isinstance(theirs, BaseException)
        else f"runs other code ({describe_difference(fingerprint(), theirs)})"
    )
    return ClusterError(
        f"the Dask worker at {worker} {cause}: install the same versions there and restart it"
    )


def _wait_from_environment() -> float | None:
    text = os.environ.get(_WAIT_VARIABLE, "").strip()
    if not text:
        return None
    seconds = math.nan
    with suppress(ValueError):
        seconds = float(text)
    if not seconds > 0:
        raise ClusterError(f"{_WAIT_VARIABLE} must be a number of seconds above 0, not {text!r}")
    return seconds
