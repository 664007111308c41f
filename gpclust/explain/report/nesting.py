"""The layout of a drawing of partitions one under another, with bands for the rows they share."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np
import pandas as pd

_GAP, _ALL_GAPS = 0.02, 0.16
# Narrower than this, a band could not be seen.
_THINNEST = 0.001


class Block(NamedTuple):
    """A cluster. Lengths are shares of the drawing's width."""

    level: int
    label: int
    size: int
    left: float
    width: float


class Band(NamedTuple):
    """Rows that share a cluster at `level`, at the next, and in the partition that colours them."""

    level: int
    colour: int
    size: int
    top: float
    bottom: float
    width: float


def lay_out(
    partitions: Sequence[np.ndarray], colours: np.ndarray
) -> tuple[list[Block], list[Band]]:
    """`partitions` go from coarse to fine. Each cluster lies under the rows that it came from."""
    unit = (1 - _ALL_GAPS) / len(colours)
    blocks, lefts, places = [], [], np.zeros(len(colours))
    for level, partition in enumerate(partitions):
        clusters, labels, sizes = np.unique(partition, return_inverse=True, return_counts=True)
        below = partitions[min(level + 1, len(partitions) - 1)]
        pulls = (np.bincount(labels, rows) / sizes for rows in (below, colours, places))
        order = np.lexsort([pull.round(9) for pull in pulls])
        gap = min(_GAP, _ALL_GAPS / max(len(sizes) - 1, 1))
        steps, left = sizes[order] * unit + gap, np.empty(len(sizes))
        left[order] = steps.cumsum() - steps + (_ALL_GAPS - gap * (len(sizes) - 1)) / 2
        blocks += [
            Block(level, int(clusters[k]), n, left[k], n * unit)
            for k, n in enumerate(sizes.tolist())
        ]
        lefts.append(left[labels])
        places = (left + sizes * unit / 2)[labels]
    bands = []
    for level, (top, bottom) in enumerate(pairwise(lefts)):
        rows = pd.DataFrame({"top": top, "bottom": bottom, "colour": colours})
        # In this order, the bands of one block leave it and reach it without crossing.
        flows = rows.groupby(list(rows)).size().reset_index(name="rows")
        for side in ("top", "bottom"):
            flows[side] += (flows.groupby(side)["rows"].cumsum() - flows["rows"]) * unit
        bands += [
            Band(level, colour, size, start, end, size * unit)
            for start, end, colour, size in flows.itertuples(index=False)
            if size * unit >= _THINNEST
        ]
    return blocks, bands
