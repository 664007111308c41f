"""From chosen candidates to connected components, for LANES individuals at a time.

Walking one individual's links stalls on every step. Here each row keeps replacing its link with
its link's link, lane after lane, so the loads are independent. That never parts a component, and
ends with each one a star.
"""

import numpy as np

from gpclust.compilation.jit import helper, kernel
from gpclust.compilation.simd import LANES, opaque


@kernel
def follow_links(
    candidates: np.ndarray, choices: np.ndarray, individuals: np.ndarray, labels: np.ndarray
) -> None:
    """Write the components of the first LANES `individuals` to the columns of `labels`.

    `labels` is (n, LANES) int32, and a label is one of the component's rows. Lanes past the last
    individual repeat it.
    """
    links, count = labels.ravel(), len(labels)
    for block in range(len(candidates)):
        rows, own = candidates[block].ravel(), links[block * LANES * LANES :]
        if len(own) >= LANES * LANES:  # The usual case has constant offsets.
            _first_links(rows, choices[block], individuals, LANES, own)
        else:
            _first_links(rows, choices[block], individuals, len(own) // LANES, own)
    unsettled = np.arange(count, dtype=np.uint32)
    while count:
        left = 0
        for turn in range(count):
            row, changes = unsettled[turn], np.int32(0)
            for lane in range(LANES):
                place = np.uint64(row * LANES + lane)
                link = links[place] = links[np.uint32(links[place])]
                further = links[place] = links[np.uint32(link)]
                changes = np.int32(changes | (link ^ further))
            unsettled[np.uint64(left)] = row
            left += changes != 0
        count = left
    for cell in range(len(links)):
        links[cell] = np.uint32(links[cell]) // np.uint32(LANES)


@helper
def _first_links(
    rows: np.ndarray, choices: np.ndarray, individuals: np.ndarray, n_rows: int, links: np.ndarray
) -> None:
    """Write a block's links as places in the whole table, so that following them takes no sums."""
    lane = 0
    while lane < LANES:
        ranks = choices[np.uint64(individuals[np.uint64(min(lane, len(individuals) - 1))])]
        for row in range(n_rows):
            link = rows[np.uint64(ranks[row] * LANES + row)]
            links[np.uint64(row * LANES + lane)] = link * LANES + lane
        lane = opaque(lane + 1)
