"""Sharing a loop among threads."""

from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise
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

        Each free thread takes the next `step` items. By default the ranges shrink towards the end,
        so that threads of unequal speed finish together.
        """
        bounds = [*(range(0, total, step) if step else self._shrinking_starts(total)), total]
        ranges = iter(list(pairwise(bounds)))

        def drain() -> None:
            for start, stop in ranges:
                work(start, stop)

        others = [self._others.submit(drain) for _ in bounds[2 : self.count + 1]]
        try:
            drain()
        finally:
            # After Ctrl-C or an error, leave the other threads nothing more to start.
            for _ in ranges:
                pass
            for other in others:
                other.result()

    def _shrinking_starts(self, total: int) -> Iterator[int]:
        start, smallest = 0, max(total // (16 * self.count), 1)
        while start < total:
            yield start
            start += max((total - start) // (self.count + 1), smallest) if self.count > 1 else total

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._others.shutdown()
