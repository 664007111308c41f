"""Choosing where a search's individuals are scored."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

from gpclust.execution.problem import Problem, Scorer
from gpclust.runtime.threads import Threads


@contextmanager
def open_scorer(problem: Problem, n_jobs: int | None, client: Any) -> Iterator[Scorer]:
    """A scorer on the workers of `client` if there is one, else on `n_jobs` threads here."""
    if client is None:
        with Threads(n_jobs) as threads:
            yield lambda programs: problem.score(programs, threads)
    else:
        from gpclust.execution.farm import farm_scorer  # Importing Dask takes half a second.

        with farm_scorer(problem, client) as scorer:
            yield scorer
