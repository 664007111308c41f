"""Bringing an earlier model's segments up to date with new rows."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
from scipy.sparse.csgraph import connected_components
from scipy.spatial.distance import cdist

from gpclust.auto.families.clouds import centres_of, nearest_centres
from gpclust.auto.steering.segments import FOLLOWED, Segments
from gpclust.auto.training import Training
from gpclust.geometry.neighbors import nearest_neighbors, nearest_rows

# New groups are looked for among this many rows of each table.
_SAMPLE = 4000
# A row is novel if no earlier row is as near as this many new ones, which is 1 in 250 by chance.
_NEIGHBORS = 8
_LEAST_NEW_SHARE = 0.01
# The density beside a new group must be under this share of that in its middle.
_VALLEY = 0.7
# A column has shifted as a whole if it moved this many of its deviations within the segments.
_LEAST_SHIFT, _MOST_STEPS = 0.25, 4
# A segment has gone if it has under this share of the rows that it should have.
_GONE = 0.1
# A fresh partition takes over if each segment has this Jaccard index with a cluster of it.
_SAME = 0.9


class Earlier(NamedTuple):
    """The earlier model. `predict` takes the new rows in its scale, as its own `rows` are."""

    rows: np.ndarray
    labels: np.ndarray
    predict: Callable[[np.ndarray], np.ndarray]
    segments: Segments
    has_centres: bool


def follow(
    earlier: Earlier, rows: np.ndarray, training: Training, partitions: np.ndarray, least: int
) -> np.ndarray:
    """Each new row's segment number. `training` and `partitions` are of the new rows' own fit."""
    numbers, known = np.unique(earlier.labels, return_inverse=True)
    carried, rows = _carried_over(
        lambda moved: numbers.searchsorted(earlier.predict(moved)), rows, earlier.rows, known
    )
    labels, measured = carried.copy(), training.view.measured
    for group in _new_groups(measured(rows), carried, measured(earlier.rows), known, least):
        labels[group] = len(numbers)
        numbers = np.r_[numbers, max(numbers[-1] + 1, earlier.segments.n_numbers)]
    labels = _without_the_gone(training.points, labels, np.bincount(known) / len(known))
    members, places, masses = training.sample
    # Borders that a user has drawn stay where they are.
    if earlier.segments.steps <= {FOLLOWED}:
        options, points = list(partitions), training.points[members]
        if earlier.has_centres:
            options.append(nearest_centres(centres_of(points, labels[members], masses), points))
        # A row outside the sample, as one of mostly gaps is, moves only if its stand-in does.
        before, after = labels[members][places], _redrawn(labels[members], options)[places]
        labels = np.where(after == before, labels, after)
    return numbers[labels]


def _carried_over(
    predict: Callable[[np.ndarray], np.ndarray],
    rows: np.ndarray,
    earlier: np.ndarray,
    labels: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """The new rows' segments, and the rows without any shift that all segments share.

    Both tables are in the earlier model's scale, and `labels` number its segments from 0. Were
    the shift left in, a rise in all prices would move rows from each segment to the next.
    """
    centres = centres_of(earlier, labels, np.ones(len(labels)))
    usual = earlier - centres[labels]
    carried = predict(rows)
    for _ in range(_MOST_STEPS):
        offsets = rows - centres[carried]
        # A new group moves the mean, and the median of few values jumps. A shift moves both.
        by_mean, by_median = (
            offsets.mean(axis=0),
            np.median(offsets, axis=0) - np.median(usual, axis=0),
        )
        shift = np.where(np.abs(by_mean) < np.abs(by_median), by_mean, by_median)
        shift[np.abs(shift) <= _LEAST_SHIFT * usual.std(axis=0) + 1e-9] = 0
        if not shift.any():
            break
        rows = rows - shift
        carried = predict(rows)
    return carried, rows


def _new_groups(
    points: np.ndarray, carried: np.ndarray, earlier: np.ndarray, labels: np.ndarray, least: int
) -> Iterator[np.ndarray]:
    """A mask for each group of new rows that lies where no earlier rows did, beyond a valley."""
    random = np.random.default_rng(0)
    sample = random.permutation(len(points))[:_SAMPLE]
    new, old = points[sample], earlier[random.permutation(len(earlier))[:_SAMPLE]]
    size = max(_NEIGHBORS, _NEIGHBORS * len(new) // len(old))
    if len(new) <= 2 * size:
        return
    neighbors, to_old = nearest_neighbors(new, size), nearest_rows(old, new, 1).distances[:, 0]
    novel = np.flatnonzero(to_old > neighbors.distances[:, -1])
    if not len(novel):
        return
    are_near = cdist(new[novel], new[novel]) < np.minimum.outer(to_old[novel], to_old[novel])
    groups = connected_components(are_near, directed=False)[1]
    fewest = max(size, len(new) * max(_LEAST_NEW_SHARE, least / len(points)))
    centres = centres_of(earlier, labels, np.ones(len(labels)))
    for group in np.flatnonzero(np.bincount(groups) >= fewest):
        is_in = np.isin(np.arange(len(new)), novel[groups == group])
        is_in |= is_in[neighbors.indices].mean(axis=1) >= 0.5
        if _stands_apart(new, is_in, carried[sample], centres):
            yield is_in[nearest_rows(new, points, 1).indices[:, 0]]


def _stands_apart(
    points: np.ndarray, is_in: np.ndarray, carried: np.ndarray, centres: np.ndarray
) -> bool:
    """Whether a group is neither a segment's fringe nor a segment that has moved a little."""
    middle, host = points[is_in].mean(axis=0), np.bincount(carried[is_in]).argmax()
    others = np.delete(cdist(centres[[host]], centres)[0], host)
    is_close = np.linalg.norm(middle - centres[host]) < others.min(initial=np.inf) / 2
    if is_close and is_in[carried == host].mean() > 0.5:
        return False
    along = (points - middle) @ (centres[carried[is_in]].mean(axis=0) - middle)
    spread, near = along[is_in].std(), along[np.isin(carried, carried[is_in])]
    n_between = ((2 * spread < near) & (near < 3 * spread)).sum()
    return bool(n_between < _VALLEY * (np.abs(along[is_in]) <= spread + 1e-9).sum() / 2)


def _without_the_gone(points: np.ndarray, labels: np.ndarray, shares: np.ndarray) -> np.ndarray:
    """The few rows of a segment that has all but lost its earlier share join their nearest."""
    sizes = np.bincount(labels, minlength=len(shares))[: len(shares)]
    is_stray = np.isin(labels, np.flatnonzero(sizes < _GONE * shares * len(labels)))
    labels = labels.copy()
    if is_stray.any() and not is_stray.all():
        nearest = nearest_rows(points[~is_stray], points[is_stray], 1).indices[:, 0]
        labels[is_stray] = labels[~is_stray][nearest]
    return labels


def _redrawn(labels: np.ndarray, partitions: list[np.ndarray]) -> np.ndarray:
    """The same segments with the borders of the partition that is most like them, if one is."""
    numbers, places = np.unique(labels, return_inverse=True)
    best, found = _SAME, labels
    for fresh in partitions:
        if fresh.max() + 1 == len(numbers):
            both = np.bincount(fresh * len(numbers) + places, minlength=len(numbers) ** 2)
            both = both.reshape(len(numbers), -1)
            jaccard = both / (both.sum(axis=0) + both.sum(axis=1, keepdims=True) - both)
            if (worst := jaccard.max(axis=0).min()) > best:
                best, found = worst, numbers[jaccard.argmax(axis=1)][fresh]
    return found
