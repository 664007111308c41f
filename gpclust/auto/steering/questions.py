"""Choosing the rows that are most worth naming."""

import numpy as np
from scipy.spatial.distance import cdist

from gpclust.auto import constants
from gpclust.geometry.axes import principal_coordinates

# Questions are chosen among this many rows, and so there can be no more at a time.
MOST_QUESTIONS = 1000
# Until this many rows are named, the vote is not worth asking what it doubts.
FEWEST_TO_DOUBT = 5
# The candidates' say in how far apart two rows are, where the mean distance counts 1.
_CANDIDATES_SAY = 2.0


def choose_questions(
    points: np.ndarray, partitions: np.ndarray, doubt: np.ndarray, n_named: int, count: int
) -> list[int]:
    """Each in turn is the row that brings most doubtful rows nearer to a named one.

    So a question is typical of many rows, and unlike the earlier ones. The first `n_named` points
    have their names already.
    """
    axes = principal_coordinates(points, constants.N_AXES)
    apart = cdist(axes, axes).astype(np.float32)
    apart /= apart.mean() or 1
    are_split = np.zeros(apart.shape, np.uint16)
    for labels in partitions.astype(np.uint16):
        are_split += labels[:, None] != labels
    apart += are_split * np.float32(_CANDIDATES_SAY / len(partitions))

    nearest = apart[:n_named].min(axis=0, initial=apart.max())
    chosen, doubt = list(range(n_named)), doubt.astype(np.float32)
    for _ in range(min(count, len(points) - n_named)):
        gains = np.einsum("ij,j->i", np.maximum(nearest - apart, 0), doubt)
        gains[chosen] = -1
        chosen.append(int(gains.argmax()))
        nearest = np.minimum(nearest, apart[chosen[-1]])
    return chosen[n_named:]


def doubt_of(shares: np.ndarray) -> np.ndarray:
    """From 0 to 1: how close the runner-up came in each row's vote."""
    second, first = np.sort(shares, axis=1)[:, -2:].T
    return (1 - first + second) ** 2
