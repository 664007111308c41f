"""From chosen candidates to connected components, for LANES individuals at a time."""

import numpy as np

from gpclust.metrics.partition_scores import LANES
from gpclust.runtime.jit import helper


@helper
def follow_links(
    candidates: np.ndarray,
    choices: np.ndarray,
    first: int,
    labels: np.ndarray,
    unsettled: np.ndarray,
) -> None:
    """Write the components of the individuals from `first` on to the columns of `labels`.

    `labels` is (n, LANES) int32, and a label is one of the component's rows. Lanes past the last
    individual repeat it. `unsettled` is (n,) int32 scratch.
    """
    n_rows = len(labels)
    for block in range(len(candidates)):
        for lane in range(LANES):
            individual = min(first + lane, choices.shape[1] - 1)
            for place in range(min(LANES, n_rows - block * LANES)):
                rank = choices[block, individual, place]
                labels[block * LANES + place, lane] = candidates[block, rank, place]
    for row in range(n_rows):
        unsettled[row] = row
    count = n_rows
    while count:
        left = 0
        for turn in range(count):
            row = unsettled[turn]
            moved = np.uint32(0)
            for lane in range(LANES):
                link = np.uint32(labels[row, lane])
                further = np.uint32(labels[link, lane])
                labels[row, lane] = further
                moved |= link ^ further
            unsettled[left] = row
            left += moved != 0
        count = left
