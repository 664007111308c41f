"""From each individual's constructed features to its partition."""

from typing import NamedTuple

import numpy as np

from gpclust.compilation.jit import helper, kernel
from gpclust.compilation.randomness import below, mix
from gpclust.compilation.simd import (
    LANES,
    Lanes,
    aligned_empty,
    lane_bits,
    load,
    splat,
    store,
    where,
)
from gpclust.compilation.simd_layout import GROUP, transposed
from gpclust.compilation.simd_math import convert, lane_max
from gpclust.geometry.kmeans.lloyd import Lloyd, converge, new_lloyd
from gpclust.geometry.kmeans.tiles import TILE, round_up
from gpclust.geometry.limits import LARGEST_VALUE

TOLERANCE = 0.001
# The widest feature is stretched to this, which leaves float32 the most room for squares.
_EXTENT = 2.0**40
_ROUNDING = 4 * np.finfo(np.float64).eps
# After this many draws that repeat a centre, the following rows are tried in turn.
_DRAWS = 16


class FeatureBatch(NamedTuple):
    """A batch of individuals, as k-means sees them."""

    values: np.ndarray  # (features, tiles * TILE), filled up with copies of the last row.
    features: np.ndarray  # Individual i has the values[features[ends[i]:ends[i + 1]]].
    ends: np.ndarray
    n_clusters: np.ndarray
    keys: np.ndarray  # uint64: with the run's seed, each picks an individual's starting rows.

    def outputs(self, individual: int) -> np.ndarray:
        """Its features, as (tiles * TILE, features)."""
        return self.values[self.features[self.ends[individual] : self.ends[individual + 1]]].T


class Partitions(NamedTuple):
    labels: np.ndarray  # (individuals, tiles * TILE) int32; -1 past the last row.
    n_clusters: np.ndarray  # (individuals,); 0 for one that failed, whose labels mean nothing.


def cluster(batch: FeatureBatch, n_rows: int, seed: int) -> tuple[Partitions, np.ndarray]:
    """Each individual's partition, and its centres as (individuals, clusters, features).

    One fails if a feature is constant or overflows, or if a cluster ends up empty.
    """
    count, n_places = len(batch.keys), batch.values.shape[1]
    widest, most = int(np.diff(batch.ends).max()), int(batch.n_clusters.max())
    found = Partitions(aligned_empty((count, n_places), np.int32), np.zeros(count, np.int64))
    centres, depth = np.empty((count, most, widest)), round_up(widest, GROUP)
    space = aligned_empty(((n_places + most) * depth,), np.float32)
    _cluster(batch, n_rows, np.uint64(seed), new_lloyd(n_rows, depth, most), space, found, centres)
    found.labels[:, n_rows:] = -1
    return found, centres


@kernel
def _cluster(
    batch: FeatureBatch,
    n_rows: int,
    seed: np.uint64,
    state: Lloyd,
    space: np.ndarray,
    found: Partitions,
    found_centres: np.ndarray,
) -> None:
    """Write `found` and `found_centres`. `space` is float32 room for the points and centres."""
    values, ends, n_places = batch.values, batch.ends, len(state.labels)
    spans, stream = np.empty(len(values)), np.empty(1, np.uint64)
    for feature in range(len(values)):
        spans[feature] = _span(values[feature])
    for individual in range(len(batch.keys)):
        features = batch.features[ends[individual] : ends[individual + 1]]
        n_clusters = batch.n_clusters[individual]
        depth = len(features) + -len(features) % GROUP
        points = space[: n_places * depth].reshape(n_places, depth)
        centres = space[points.size : points.size + n_clusters * depth].reshape(n_clusters, depth)
        unit = _unit(spans, features)
        if unit == 0:
            continue
        _place_points(values, features, unit, points)
        stream[0] = mix(batch.keys[individual], seed)
        if not _draw_centres(points, n_rows, stream, centres):
            continue
        converge(state, points[:n_rows], centres, len(features), TOLERANCE / unit)
        found.n_clusters[individual] = n_clusters
        for label in range(n_clusters):
            if state.sizes[label] == 0:
                found.n_clusters[individual] = 0
            for dim, feature in enumerate(features):
                origin = values[feature, 0]
                found_centres[individual, label, dim] = origin + unit * centres[label, dim]
        for first in range(0, n_places, TILE):
            store(found.labels, individual * n_places + first, load(state.labels, first, TILE))


@helper
def _span(values: np.ndarray) -> float:
    """A feature's range, or 0 if it is constant but for rounding, overflows or is NaN."""
    low = high = splat(values[0], 16)
    undefined = np.uint64(0)
    for first in range(0, len(values), 16):
        value = load(values, first, 16)
        low, high = where(value < low, value, low), where(value > high, value, high)
        undefined |= lane_bits(value != value)
    above, beneath = lane_max(high), lane_max(0.0 - low)
    size, span = max(above, beneath), above + beneath
    measurable = size <= LARGEST_VALUE and span >= 1 / LARGEST_VALUE
    return span if not undefined and measurable and span > _ROUNDING * size else 0.0


@helper
def _unit(spans: np.ndarray, features: np.ndarray) -> float:
    """What a distance of 1 between points is to stand for, or 0 if a feature is unusable."""
    widest = 0.0
    for feature in features:
        if spans[feature] == 0:
            return 0.0
        widest = max(widest, spans[feature])
    return widest / _EXTENT


@helper
def _place_points(
    values: np.ndarray, features: np.ndarray, unit: float, points: np.ndarray
) -> None:
    """Write the features as float32. The origin is a row, as an outlier would drag the mean."""
    (n_places, depth), last = points.shape, len(features) - 1

    def column(dim: int, first: int) -> Lanes:
        feature = values[np.uint64(features[np.uint64(min(dim, last))])]
        factor = 1 / unit if dim <= last else 0.0
        return convert((load(feature, first, LANES) - feature[0]) * factor, np.float32)

    def four(at: int, first: int) -> tuple[Lanes, ...]:
        return (
            column(at, first),
            column(at + 1, first),
            column(at + 2, first),
            column(at + 3, first),
        )

    for dim in range(0, depth, GROUP):
        for first in range(0, n_places, LANES):
            rows = transposed(four(dim, first) + four(dim + 4, first))
            for place in range(LANES):
                store(points, (first + place) * depth + dim, rows[place])


@helper
def _draw_centres(points: np.ndarray, n_rows: int, stream: np.ndarray, centres: np.ndarray) -> bool:
    """Start the centres at distinct random points; return whether there are that many."""
    depth = centres.shape[1]
    for label in range(len(centres)):
        row = 0
        for attempt in range(_DRAWS + n_rows):
            row = below(stream, n_rows) if attempt < _DRAWS else (row + 1) % n_rows
            for dim in range(0, depth, GROUP):
                store(centres, label * depth + dim, load(points, row * depth + dim, GROUP))
            if _is_new(centres, label):
                break
        else:
            return False
    return True


@helper
def _is_new(centres: np.ndarray, label: int) -> bool:
    depth = centres.shape[1]
    for earlier in range(label):
        differs = np.uint64(0)
        for dim in range(0, depth, GROUP):
            ours = load(centres, label * depth + dim, GROUP)
            differs |= lane_bits(ours != load(centres, earlier * depth + dim, GROUP))
        if not differs:
            return False
    return True
