"""What execution needs to know about the work that it places."""

from collections.abc import Callable
from typing import Any, Protocol, Self

import numpy as np

from gpclust.runtime.threads import Threads


class Programs(Protocol):
    """A batch of individuals. It pickles small."""

    def __len__(self) -> int: ...

    def split(self, n_parts: int) -> list[tuple[np.ndarray, Self]]:
        """At most `n_parts` non-empty batches, each with its individuals' positions in this one."""
        ...


class Problem(Protocol):
    """Tables, which a worker is sent once, and a pure function that scores individuals on them."""

    @property
    def digest(self) -> str:
        """Equal for two problems only if they give every individual the same scores."""
        ...

    def score(self, programs: Any, threads: Threads) -> np.ndarray:
        """A float64 row of measures for each individual, whatever else is in the batch."""
        ...


Scorer = Callable[[Programs], np.ndarray]
