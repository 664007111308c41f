"""The adjusted Rand index of every pair of many partitions."""

from collections.abc import Sequence

import numpy as np

from gpclust.compilation.jit import kernel


def pairwise_ari(first: Sequence[np.ndarray], second: Sequence[np.ndarray]) -> np.ndarray:
    """(len(first), len(second)). Labels count from 0. It is 0 if either has one cluster."""
    ours, theirs = np.array(first, np.uint32), np.array(second, np.uint32)
    together = np.zeros((len(ours), len(theirs)))
    _count_pairs(ours, theirs, first is second, together)
    if first is second:
        together = np.maximum(together, together.T)
    a, b = _pairs(ours)[:, None], _pairs(theirs)
    expected = a * b / max(ours.shape[1] * (ours.shape[1] - 1) / 2, 1)
    room = (a + b) / 2 - expected
    return np.divide(together - expected, room, out=np.zeros(room.shape), where=room > 0)


def _pairs(partitions: np.ndarray) -> np.ndarray:
    return np.array([sizes @ (sizes - 1) / 2 for sizes in map(np.bincount, partitions)])


@kernel
def _count_pairs(
    ours: np.ndarray, theirs: np.ndarray, are_same: bool, together: np.ndarray
) -> None:
    """Write the pairs of rows that `ours[i]` and `theirs[j]` both put together to `together[i, j]`.

    If they `are_same`, only where j is at most i.
    """
    our_counts = [np.int64(labels.max()) + 1 for labels in ours]
    their_counts = [np.int64(labels.max()) + 1 for labels in theirs]
    for i in range(len(ours)):
        for j in range(i + 1 if are_same else len(theirs)):
            table = np.zeros((our_counts[i], their_counts[j]), np.int32)
            total = 0
            for row in range(ours.shape[1]):
                total += table[ours[i, row], theirs[j, row]]
                table[ours[i, row], theirs[j, row]] += 1
            together[i, j] = total
