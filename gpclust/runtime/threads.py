"""Sharing a loop among threads."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Self

from joblib import effective_n_jobs

_MOST_THREADS = 256


class Threads:
    """A pool for kernels that release the GIL. `n_jobs` means what it does in scikit-learn."""

    def __init__(self, n_jobs: int | None = 1) -> None:
        self.count: int = min(effective_n_jobs(n_jobs), _MOST_THREADS)
        self._others = ThreadPoolExecutor(max(self.count - 1, 1), "gpclust")

    def share(self, work: Callable[[int, int], object], total: int, step: int = 0) -> None:
        """Call `work(start, stop)` on ranges that together cover `range(total)` once.

        Each free thread takes the next `step` items; by default there is one range a thread.
        """
        step = step or max(-(-total // self.count), 1)
        ranges = range(0, total, step)
        starts = iter(ranges)

        def drain() -> None:
            for start in starts:
                work(start, min(start + step, total))

        others = [self._others.submit(drain) for _ in ranges[1 : self.count]]
        try:
            drain()
        finally:
            # After Ctrl-C or an error, leave the other threads nothing more to start.
            for _ in starts:
                pass
            for other in others:
                other.result()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._others.shutdown()
