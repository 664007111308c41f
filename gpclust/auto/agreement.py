"""The adjusted Rand index of every pair of many partitions."""

from collections.abc import Sequence

import numpy as np

from gpclust.compilation.jit import kernel


def pairwise_ari(first: Sequence[np.ndarray], second: Sequence[np.ndarray]) -> np.ndarray:
    """(len(first), len(second)). Labels count from 0. It is 0 if either has one cluster."""
    ours, theirs = np.array(first, np.uint32), np.array(second, np.uint32)
    together = np.zeros((len(ours), len(theirs)))
    counts = ours.max(axis=1).astype(int) + 1, theirs.max(axis=1).astype(int) + 1
    table = np.empty(counts[0].max() * counts[1].max(), np.int32)
    _count_pairs(ours, theirs, *counts, first is second, table, together)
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
    ours: np.ndarray,
    theirs: np.ndarray,
    our_counts: np.ndarray,
    their_counts: np.ndarray,
    are_same: bool,
    table: np.ndarray,
    together: np.ndarray,
) -> None:
    """Write the pairs of rows that `ours[i]` and `theirs[j]` both put together to `together[i, j]`.

    If they `are_same`, only where j is at most i.
    """
    for i in range(len(ours)):
        for j in range(i + 1 if are_same else len(theirs)):
            table[: our_counts[i] * their_counts[j]] = 0
            total, width = 0, np.uint32(their_counts[j])
            for row in range(ours.shape[1]):
                cell = ours[i, row] * width + theirs[j, row]
                total += table[cell]
                table[cell] += 1
            together[i, j] = total
