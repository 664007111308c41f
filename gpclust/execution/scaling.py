"""A model of how long work takes on many workers. The farm and a study's planner both follow it.

`benchmarks.scaling` measures these costs, and checks the model against real workers. None of it
changes a result.
"""

import heapq
from collections.abc import Sequence
from typing import NamedTuple

from gpclust.execution.settings import MAX_ACTORS

# A generation of the paper's size, in the client: breeding and dealing, and its programs' bytes.
SERIAL_SECONDS, PROGRAM_BYTES = 0.003, 310e3
PAPER_POPULATION = 1024
# The client's time for each part that it sends, and for each byte; and the wait for an answer.
PART_SECONDS, BYTE_SECONDS, LATENCY_SECONDS = 0.0005, 3.4e-9, 0.002
# Parts repeat the subtrees that they share. Together, n of them are `n ** REPEATS` times the whole.
REPEATS = 0.27
# So that one quick generation does not leave the next to a single worker.
FEWEST_PARTS = 4
# A whole run: the time of the scheduler, of the job that stores it, which mostly waits for the
# disk, and of its worker's wait for the next.
SCHEDULER_SECONDS, STORING_SECONDS, TASK_LATENCY_SECONDS = 0.0034, 0.012, 0.01


class Load(NamedTuple):
    """The work of one generation."""

    scoring: float  # seconds, on one worker
    population: int = PAPER_POPULATION


def part_share(n_parts: int) -> float:
    """The time of the slowest part, over that of the whole generation."""
    return n_parts ** (REPEATS - 1)


def generation_seconds(load: Load, n_parts: int, n_workers: int, n_fits: int = 1) -> float:
    """For each of `n_fits` that share a client. They wait for their parts, or it, or a worker."""
    n_bytes = PROGRAM_BYTES * n_parts * part_share(n_parts)
    client = (SERIAL_SECONDS + n_bytes * BYTE_SECONDS) * load.population / PAPER_POPULATION
    client += n_parts * PART_SECONDS
    part = load.scoring * part_share(n_parts)
    alone = client + LATENCY_SECONDS + part
    return max(alone, n_fits * client, n_fits * n_parts * part / n_workers)


def best_parts(load: Load, n_workers: int, n_fits: int = 1) -> int:
    """Past this many, another part costs the client more time than it saves the workers."""
    most = max(min(n_workers, MAX_ACTORS) // n_fits, 1)
    counts = range(min(FEWEST_PARTS, most), most + 1)
    return min(counts, key=lambda n_parts: generation_seconds(load, n_parts, n_workers, n_fits))


def farmed_seconds(load: Load, n_workers: int, n_fits: int = 1) -> float:
    """A generation, in as many parts as the farm would choose."""
    return generation_seconds(load, best_parts(load, n_workers, n_fits), n_workers, n_fits)


def whole_runs_seconds(durations: Sequence[float], n_workers: int, n_jobs: int = 1) -> float:
    """Each free worker starts the longest run left, unless the scheduler or the jobs lag."""
    loads = [0.0] * n_workers
    for duration in sorted(durations, reverse=True):
        heapq.heapreplace(loads, loads[0] + duration + TASK_LATENCY_SECONDS)
    handling = SCHEDULER_SECONDS + STORING_SECONDS / n_jobs
    # The first runs are handed out, and the last ones stored, while workers stand idle.
    return max(max(loads) + min(len(durations), n_workers) * handling, len(durations) * handling)
