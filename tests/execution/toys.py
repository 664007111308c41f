"""Work for the tests of execution that needs no kernels, and can report on or kill its worker."""

import ctypes
import itertools
import os
import resource
import signal
import time
import uuid
import weakref
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from distributed import get_worker

from tests.waiting import wait_until

loads = []  # In a worker: the digest of each problem that arrived.
held = weakref.WeakSet()


@dataclass
class Batch:
    values: np.ndarray
    # Each worker that scores this batch kills itself, while there are files here to take.
    poison: Path | None = None

    def __len__(self):
        return len(self.values)

    def split(self, n_parts):
        dealt = [np.arange(first, len(self), n_parts) for first in range(min(n_parts, len(self)))]
        return [(rows, Batch(self.values[rows], self.poison)) for rows in dealt]


@dataclass(eq=False)
class Lookup:
    """Scores a value with its entry in a table, and with the id of the process that did so."""

    table: np.ndarray
    digest: str = field(default_factory=lambda: uuid.uuid4().hex)

    def __setstate__(self, state):
        vars(self).update(state)
        loads.append(self.digest)
        held.add(self)

    def score(self, programs, threads):
        take_poison(programs.poison)
        scores = self.table[programs.values]
        return np.column_stack([scores, np.full(len(scores), os.getpid())])


class SlowLookup(Lookup):
    def score(self, programs, threads):
        time.sleep(0.001 * len(programs))
        return super().score(programs, threads)


class ThreadCount(Lookup):
    def score(self, programs, threads):
        return np.full((len(programs), 1), threads.count)


def lookup(size=1000):
    return Lookup(np.random.default_rng(0).random(size))


def batch(seed=0, size=101, poison=None):
    return Batch(np.random.default_rng(seed).integers(1000, size=size), poison)


def poison_in(folder, doses):
    for dose in range(doses):
        (folder / f"dose-{dose}").touch()
    return folder


def take_poison(folder):
    for dose in folder.glob("dose-*") if folder else ():
        try:
            dose.unlink()
        except FileNotFoundError:
            continue
        os.kill(os.getpid(), signal.SIGKILL)


def count_loads(digest):
    return loads.count(digest)


def holds(digest):
    return any(problem.digest == digest for problem in held)


def look_up(problem, item):
    """A whole run. An item is a row, or what to do instead."""
    if item == "crash":
        os.kill(os.getpid(), signal.SIGKILL)
    if item == "segfault":
        resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
        ctypes.string_at(0)
    if item == "hold the GIL":
        ctypes.PyDLL(None).sleep(12)
        return "held"
    if item == "timeout":
        raise TimeoutError("of the run itself")
    return problem.table[item]


def meet(folder, item, n_processes=2):
    """A run that ends only once that many different processes have started one."""
    (folder / str(os.getpid())).touch()
    wait_until(lambda: len(list(folder.iterdir())) >= n_processes)
    return os.getpid()


def meet_and_look_up(shared, item):
    """A run that two workers cannot finish unless one is replaced."""
    problem, folder = shared
    meet(folder, item, 3)
    return look_up(problem, item)


def hold(folder, item):
    """A run that says it has begun, and lasts for as long as the file `stay` exists."""
    Path(folder, f"held-{item}").touch()
    wait_until(lambda: not Path(folder, "stay").exists(), seconds=600)
    return item * item


def pause(dask_worker):
    """In a worker: pass the share of its memory limit at which Dask pauses it."""
    dask_worker.memory_manager.memory_pause_fraction = 1e-9


def fill_memory(shared, item):
    """A run of some seconds, which pauses its worker if that is the doomed process."""
    doomed, seconds = shared
    if os.getpid() == doomed:
        pause(get_worker())
    time.sleep(seconds)
    return os.getpid()


def score_on(n_workers, scorer, problem):
    """Score until that many processes take part, checking every answer. Return their ids."""

    def scorers():
        programs = batch()
        scores = scorer(programs)
        np.testing.assert_array_equal(scores[:, 0], problem.table[programs.values])
        ids = set(scores[:, 1].astype(int).tolist())
        return ids if len(ids) == n_workers else None

    return wait_until(scorers)


def die_in_generation(number):
    """In a worker: make GPGC's scoring kill this process, once it has scored that many parts."""
    from gpclust.methods.gpgc.problem import GraphProblem

    score, calls = GraphProblem.score, itertools.count()

    def doomed(problem, programs, threads):
        if next(calls) == number:
            os.kill(os.getpid(), signal.SIGKILL)
        return score(problem, programs, threads)

    GraphProblem.score = doomed
