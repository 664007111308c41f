"""Whole runs as Dask tasks.

The scheduler is given only bytes and functions of the standard library, so it needs no gpclust.
"""

import operator
import pickle
import queue
import uuid
import warnings
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass
from itertools import count, islice, repeat
from typing import Any, Generic, TypeVar

from distributed import Client, Future, KilledWorker, get_worker

from gpclust.execution.dask_internals import tasks_held
from gpclust.execution.errors import ClusterError
from gpclust.execution.fingerprint import fingerprint
from gpclust.execution.monitor import ClusterMonitor, other_code_error

Item = TypeVar("Item")

_CHECK_SECONDS = 1.0
_FETCH_SECONDS = 10.0


def run_tasks(
    client: Client, function: Callable[[Any, Item], Any], shared: Any, items: Iterable[Item]
) -> Iterator[tuple[Item, Any]]:
    """Yield each item with `function(shared, item)`, or with what it raised, as workers finish.

    `shared` is sent once. The scheduler keeps it, so it outlives every worker and needs no shared
    disk. An item that keeps killing workers is yielded with `KilledWorker`. A fault of the cluster
    raises ClusterError.
    """
    tasks = _Tasks[Item](client, _Work(fingerprint(), function, shared))
    suspects = []
    try:
        for item, outcome in tasks.outcomes(list(items)):
            if isinstance(outcome, KilledWorker):
                suspects.append(item)
            else:
                yield item, outcome
        # Dask blames every task that a dead worker held, started or not. Alone, the others pass.
        for item in suspects:
            yield from tasks.outcomes([item])
    finally:
        tasks.release()


@dataclass
class _Work:
    code: dict[str, str]
    function: Callable[[Any, Any], Any]
    shared: Any

    def __call__(self, pickled_item: bytes) -> Any:
        # A worker that has just joined may start a task before the monitor has seen it.
        if fingerprint() != self.code:
            raise _OtherCode(get_worker().address, fingerprint())
        return self.function(self.shared, pickle.loads(pickled_item))


class _OtherCode(Exception):
    pass


class _Tasks(Generic[Item]):
    """The work on the scheduler, and the tasks whose outcomes are awaited."""

    def __init__(self, client: Client, work: _Work) -> None:
        self._client, self._work, self._monitor = client, work, ClusterMonitor(client)
        self._monitor.workers()
        self._sent = self._send()
        self._waiting: dict[Future, Item] = {}
        self._done: queue.SimpleQueue[Future] = queue.SimpleQueue()
        # Dask learns durations by a key's first word, and never moves a task that it thinks short.
        self._keys = zip(repeat(f"run_{uuid.uuid4().hex}"), count(), strict=False)

    def outcomes(self, items: list[Item]) -> Iterator[tuple[Item, Any]]:
        self._submit(items)
        while self._waiting:
            with suppress(queue.Empty):
                if (future := self._done.get(timeout=_CHECK_SECONDS)) in self._waiting:
                    outcome = _result_or_error(future, self._monitor)
                    yield self._take_back(future), outcome
            if self._waiting and self._monitor.is_due:
                self._move_stalled()

    def release(self) -> None:
        for future in (*self._waiting, self._sent):
            future.release()

    def _send(self) -> Future:
        pickled = pickle.dumps(self._work, 5)
        with warnings.catch_warnings():
            # The advice is to scatter instead, but scattered data dies with its workers.
            warnings.filterwarnings("ignore", "Sending large graph")
            return self._client.submit(pickle.loads, pickled, key=f"data-{uuid.uuid4().hex}")

    def _submit(self, items: list[Item]) -> None:
        if not items:
            return
        pickled, keys = [*map(pickle.dumps, items)], [*islice(self._keys, len(items))]
        futures = self._client.map(operator.call, [self._sent] * len(items), pickled, key=keys)
        self._waiting.update(zip(futures, items, strict=True))
        for future in futures:
            future.add_done_callback(self._done.put)

    def _take_back(self, future: Future) -> Item:
        future.release()
        return self._waiting.pop(future)

    def _move_stalled(self) -> None:
        """Dask leaves a paused worker the tasks that it has, but gives it no new ones."""
        stalled = {w for w, state in self._monitor.workers().items() if state.is_stalled}
        held = tasks_held(self._client, stalled, _FETCH_SECONDS) if stalled else set()
        stuck = [future for future in self._waiting if future.key in held]
        if self._sent.key in held:
            self._sent.release()
            self._sent, stuck = self._send(), list(self._waiting)
        self._submit([self._take_back(future) for future in stuck])


def _result_or_error(future: Future, monitor: ClusterMonitor) -> Any:
    while True:
        try:
            return future.result(timeout=_FETCH_SECONDS)
        except _OtherCode as error:
            raise other_code_error(*error.args) from None
        except Exception as error:
            # Before blaming the run, see whether the cluster is at fault.
            monitor.workers()
            if future.status == "error":
                return error
            if future.cancelled():
                raise monitor.lost_scheduler() from error
            # A timeout means that the result died with its worker, and is being made again.
            if not isinstance(error, OSError):
                raise ClusterError(f"cannot fetch a result from Dask: {error!r}") from error
