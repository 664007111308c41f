"""Scoring each generation on the workers of a Dask cluster."""

import os
import pickle
import random
import threading
import time
from collections import Counter
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from dataclasses import dataclass
from functools import cached_property, partial

import numpy as np
from distributed import Client, Future

from gpclust.execution.connection import attach
from gpclust.execution.deaths import cause_of_death
from gpclust.execution.errors import ClusterError
from gpclust.execution.monitor import ClusterMonitor
from gpclust.execution.problem import Problem, Programs, Scorer
from gpclust.execution.scaling import Load, best_parts, part_share
from gpclust.execution.scoring_actor import ActorHandle, ActorLost
from gpclust.execution.settings import MAX_ACTORS
from gpclust.runtime.sharing import Shared

_MAX_TRIES = 6
# Long enough for the next seed of a study to find the tables still there.
_LINGER_SECONDS = 2.0


@dataclass(eq=False)
class _Fit:
    # Those of its last generation. The first is taken to be slow.
    scoring_seconds: float = 1000.0


# The workers that each of this process's fits last used.
_places: dict[_Fit, set[str]] = {}
_places_lock = threading.RLock()
_clients: Shared[Client] = Shared()
_farms: "Shared[Farm]" = Shared()


@contextmanager
def farm_scorer(problem: Problem, client: Client | str | os.PathLike[str]) -> Iterator[Scorer]:
    """Yield a function that scores a batch on the workers, in parts.

    `client` may also be an address or a scheduler file. Runs that share it and the problem's
    digest share the workers' copy of the tables.
    """
    with ExitStack() as stack:
        linger = _LINGER_SECONDS
        if isinstance(client, str | os.PathLike):
            place, linger = os.fspath(client), 0
            client = stack.enter_context(_clients.use(place, lambda: attach(place)))
        if not isinstance(client, Client):
            raise ClusterError(
                "client must be a Dask Client, a scheduler's address or a scheduler file, "
                f"not a {type(client).__name__}"
            )
        key = (client.id, problem.digest)
        farm = stack.enter_context(_farms.use(key, lambda: Farm(problem, client), linger))
        fit = _Fit()
        stack.callback(_leave, fit)
        yield partial(farm.score, fit)


def _place(fit: _Fit, size: int, actors: list[ActorHandle]) -> list[ActorHandle]:
    """As many as are worth a part of its next generation, from those that other fits use least."""
    with _places_lock:
        _leave(fit)
        ready = {actor.worker for actor in actors}
        others = [workers for workers in _places.values() if workers & ready]
        n_users = Counter(worker for workers in others for worker in workers)
        n_parts = best_parts(Load(fit.scoring_seconds, size), len(actors), len(others) + 1)
        chosen = sorted(actors, key=lambda actor: n_users[actor.worker])[:n_parts]
        _places[fit] = {actor.worker for actor in chosen}
        return chosen


def _leave(fit: _Fit) -> None:
    with _places_lock:
        _places.pop(fit, None)


class Farm:
    """A problem on a changing set of workers. Any number of threads may score on it at once."""

    def __init__(self, problem: Problem, client: Client) -> None:
        self._problem = problem
        self._client = client
        self._monitor = ClusterMonitor(client)
        self._actors: dict[str, ActorHandle] = {}
        self._last_lost: ActorHandle | None = None
        self._empty_task: Future | None = None
        self._lock = threading.Lock()

    def close(self) -> None:
        for actor in self._actors.values():
            actor.release()
        self._actors, self._empty_task = {}, None

    def score(self, fit: _Fit, programs: Programs, tries: int = _MAX_TRIES) -> np.ndarray:
        """Score a part on each of the fit's workers; then again any part that was lost."""
        if not tries:
            raise self._workers_keep_dying("scoring one generation")
        actors = _place(fit, len(programs), self._ready_actors())
        parts = programs.split(len(actors))
        replies, scored, slowest = {}, {}, 0.0
        for number, (_, part) in enumerate(parts):
            with suppress(ActorLost):
                replies[number] = actors[number].start_scoring(part)
        for number, reply in replies.items():
            with suppress(ActorLost):
                scored[number], seconds = actors[number].scores(reply)
                slowest = max(slowest, seconds)
        blocks = [
            scored[number] if number in scored else self.score(fit, part, tries - 1)
            for number, (_, part) in enumerate(parts)
        ]
        fit.scoring_seconds = slowest / part_share(len(parts))
        positions = np.concatenate([positions for positions, _ in parts])
        return np.concatenate(blocks)[np.argsort(positions)]

    def _ready_actors(self) -> list[ActorHandle]:
        """Wait until at least one worker holds the problem. Others join when they are ready."""
        with self._lock:
            losses, most_actors = 0, 1
            while True:
                self._monitor.require_scheduler()
                losses += sum(not actor.ready for actor in self._drop_lost())
                if self._monitor.is_due:
                    self._add_actors()
                if ready := self._prepare():
                    return ready
                most_actors = max(most_actors, len(self._actors))
                if losses >= _MAX_TRIES * most_actors:
                    raise self._workers_keep_dying("loading the tables")
                time.sleep(0.005)

    def _drop_lost(self) -> list[ActorHandle]:
        workers = [worker for worker, actor in self._actors.items() if actor.lost]
        lost = [self._actors.pop(worker) for worker in workers]
        for actor in lost:
            actor.release()
            self._last_lost = actor
        return lost

    def _add_actors(self) -> None:
        workers = self._monitor.workers([w for w, actor in self._actors.items() if actor.ready])
        if workers:
            # An actor whose worker left before making it would be pending for ever.
            for worker in self._actors.keys() - workers:
                self._actors.pop(worker).release()
        new = [worker for worker in workers if worker not in self._actors]
        # Farms on a large cluster should not all pick the same workers.
        random.Random().shuffle(new)
        for worker in new[: MAX_ACTORS - len(self._actors)]:
            self._actors[worker] = ActorHandle(self._client, worker, workers[worker].nanny)
        # The scheduler does not count calls to actors as load. Without a task now and then, an
        # adaptive cluster would start no worker, and one with an idle timeout would stop.
        if self._empty_task is None or self._empty_task.done():
            self._empty_task = self._client.submit(int, pure=False)

    def _prepare(self) -> list[ActorHandle]:
        ready = []
        for actor in self._actors.values():
            with suppress(ActorLost):
                if actor.prepare(lambda: self._pickled_problem):
                    ready.append(actor)
        if len(ready) == len(self._actors):
            vars(self).pop("_pickled_problem", None)
        return ready

    @cached_property
    def _pickled_problem(self) -> bytes:
        return pickle.dumps(self._problem, 5)

    def _workers_keep_dying(self, activity: str) -> ClusterError:
        message = f"Dask workers keep dying while {activity}"
        if lost := self._last_lost:
            message += f". One {cause_of_death(self._client, lost.worker, lost.nanny).description}"
        return ClusterError(message)
