"""The adjusted Rand index of every pair of many partitions."""

from collections.abc import Sequence

import numpy as np

from gpclust.compilation.jit import kernel


def pairwise_ari(first: Sequence[np.ndarray], second: Sequence[np.ndarray]) -> np.ndarray:
    """(len(first), len(second)). Labels count from 0. It is 0 if either has one cluster."""
    ours, theirs = np.array(first, np.int64), np.array(second, np.int64)
    together = np.empty((len(ours), len(theirs)))
    order, scratch = np.argsort(ours, axis=1), np.zeros(theirs.max() + 1, np.int64)
    _count_pairs(ours, order, theirs, scratch, together)
    a, b = _pairs(ours)[:, None], _pairs(theirs)
    expected = a * b / max(ours.shape[1] * (ours.shape[1] - 1) / 2, 1)
    room = (a + b) / 2 - expected
    return np.divide(together - expected, room, out=np.zeros(room.shape), where=room > 0)


def _pairs(partitions: np.ndarray) -> np.ndarray:
    return np.array([sizes @ (sizes - 1) / 2 for sizes in map(np.bincount, partitions)])


@kernel
def _count_pairs(
    ours: np.ndarray, order: np.ndarray, theirs: np.ndarray, seen: np.ndarray, together: np.ndarray
) -> None:
    """Write the pairs of rows that `ours[i]` and `theirs[j]` both put together to `together[i, j]`.

    `order[i]` sorts `ours[i]`. `seen` has a zero for each of their labels, before and after.
    """
    n_rows = ours.shape[1]
    for i in range(len(ours)):
        for j in range(len(theirs)):
            total = start = 0
            for place in range(n_rows):
                label = theirs[j, order[i, place]]
                total += seen[label]
                seen[label] += 1
                if place + 1 == n_rows or ours[i, order[i, place + 1]] != ours[i, order[i, place]]:
                    for earlier in range(start, place + 1):
                        seen[theirs[j, order[i, earlier]]] = 0
                    start = place + 1
            together[i, j] = total
