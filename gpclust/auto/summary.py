"""The rows that stand for a large table. Neither the seed nor the order of the rows has a say."""

import numpy as np

from gpclust.runtime.row_hashes import mixed, row_hashes

# A cluster of 0.1% of a table then has about 40 rows, a few more than a neighbourhood.
SUMMARY_SIZE = 40_000


def summary_rows(points: np.ndarray, size: int | None = SUMMARY_SIZE) -> np.ndarray:
    """All the rows, in order, or a uniform sample of `size` if more than that are distinct."""
    if not size or len(points) <= size:
        return np.arange(len(points))
    hashes = row_hashes(points)
    order = np.argsort(hashes, kind="stable")
    hashes = hashes[order]
    # Each copy of a row gets its own chance.
    copy_numbers = np.arange(len(points)) - hashes.searchsorted(hashes)
    if (copy_numbers == 0).sum() <= size:
        return np.arange(len(points))
    chances = mixed(hashes + copy_numbers.astype(np.uint64))
    return np.sort(order[np.argpartition(chances, size)[:size]])
