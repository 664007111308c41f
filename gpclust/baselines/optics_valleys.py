"""Clusters from OPTICS's ordering by definitions 9 to 11 of Ankerst et al., as ELKI reads them."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np


class _Slope(NamedTuple):
    is_down: bool
    start: int
    end: int  # its last steep place
    stop: int  # where it turns, or has gone too long without a steep place


def nested_labels(
    reachability: np.ndarray,
    predecessor: np.ndarray,
    ordering: np.ndarray,
    min_samples: int,
    xi: float,
) -> np.ndarray:
    """Each row's innermost valley in the plot of reachability. Rows in none form one cluster."""
    places = np.argsort(ordering)
    reached_from = places[predecessor[ordering]]
    plot = np.append(reachability[ordering], np.inf)
    labels = np.zeros(len(ordering), np.intp)
    for label, (first, last) in enumerate(_valleys(plot, min_samples, 1 - xi), start=1):
        # Schubert and Gertz's correction: a last row that was reached from outside is no member.
        while last > first and not first <= reached_from[last] < last:
            last -= 1
        if last - first + 1 >= min_samples:
            members = labels[first : last + 1]
            members[members == 0] = label
    return labels[places]


def _valleys(plot: np.ndarray, min_samples: int, ratio: float) -> Iterator[tuple[int, int]]:
    """The first and last place of each valley, inner ones before those that hold them."""

    def lies_below(rim: int, down: _Slope, later: _Slope) -> bool:
        return plot[down.stop : later.start + 1].max() <= plot[rim] * ratio

    descents: list[_Slope] = []
    for slope in _slopes(plot, min_samples, ratio):
        descents = [down for down in descents if lies_below(down.start, down, slope)]
        if slope.is_down:
            descents.append(slope)
            continue
        for down in reversed(descents):
            # scikit-learn's rim is at end + 1, so there one steep step can close a valley.
            if not lies_below(slope.end, down, slope):
                break
            first, last = down.start, min(slope.end + 1, len(plot) - 2)
            # The higher side is cut down to the level of the lower.
            left, right = plot[down.start], plot[slope.end + 1]
            while right <= left * ratio and first < down.end and plot[first + 1] > right:
                first += 1
            while left <= right * ratio and last > slope.start and plot[last - 1] > left:
                last -= 1
            yield first, last


def _slopes(plot: np.ndarray, min_samples: int, ratio: float) -> Iterator[_Slope]:
    here, after = plot[:-1], plot[1:]
    down, up = after <= here * ratio, here <= after * ratio
    rises, falls = after > here, after < here
    stop = 0
    for start in np.flatnonzero(down | up).tolist():
        if start < stop:
            continue
        is_steep, turns = (down, rises) if down[start] else (up, falls)
        end, stop = start, start + 1
        while stop < len(here):
            if is_steep[stop]:
                end = stop
            elif turns[stop] or stop - end > min_samples + 1:  # one more than definition 10 allows
                break
            stop += 1
        yield _Slope(bool(down[start]), start, end, stop)
