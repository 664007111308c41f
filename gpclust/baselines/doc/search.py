"""DOC's Monte Carlo search for the best box around one seed row.

A box holds the rows within the width of the seed in each of its features. Its quality is
log(rows) + features x log(1 / beta). Sets of rows and of features are bits in 64-bit words.
"""

from typing import NamedTuple

import numpy as np

from gpclust.compilation.jit import helper, kernel
from gpclust.compilation.randomness import below
from gpclust.compilation.simd import pop_lane


class BoxRules(NamedTuple):
    least_rows: int
    feature_worth: float  # log(1 / beta)
    set_size: int  # The rows in a discriminating set
    n_trials: int


def best_box(
    near: np.ndarray, rules: BoxRules, to_beat: float, stream: np.ndarray
) -> tuple[float, np.ndarray]:
    """The quality and the feature mask of the best box found, if that exceeds `to_beat`.

    `near` is an (n, m) mask of the values that lie within the width of the seed's.
    """
    by_row, by_feature = _pack(near), _pack(near.T)
    n_near = np.bitwise_count(by_row).sum(axis=1, dtype=np.int64)
    ranked = np.argsort(-n_near, kind="stable")
    best = np.zeros(by_row.shape[1], np.uint64)
    quality = _run_trials(by_row[ranked], n_near[ranked], by_feature, rules, to_beat, stream, best)
    return quality, np.unpackbits(best.view(np.uint8), count=near.shape[1], bitorder="little") > 0


def _pack(mask: np.ndarray) -> np.ndarray:
    words = np.zeros((len(mask), -(-mask.shape[1] // 64)), np.uint64)
    packed = np.packbits(mask, axis=1, bitorder="little")
    words.view(np.uint8)[:, : packed.shape[1]] = packed
    return words


@kernel
def _run_trials(
    by_row: np.ndarray,
    n_near: np.ndarray,
    by_feature: np.ndarray,
    rules: BoxRules,
    quality: float,
    stream: np.ndarray,
    best: np.ndarray,
) -> float:
    """Write the features of any box that beats `quality` into `best`; return the best quality.

    A trial draws rows one by one, and scores the features in which all so far are near the seed.
    `by_row` is sorted by falling `n_near`, its count of features.
    """
    features, inside = np.empty_like(best), np.empty(by_feature.shape[1], np.uint64)
    n_eligible, least_features = _eligible(n_near, len(n_near), rules, quality)
    for _ in range(rules.n_trials):
        if n_eligible < rules.least_rows:
            break
        for word in range(len(features)):
            features[word] = ~np.uint64(0)
        for _ in range(rules.set_size):
            n_features = _intersect(features, by_row[below(stream, n_eligible)])
            if n_features < least_features:
                break
            n_rows = _count_inside(features, by_feature, rules.least_rows, inside)
            found = np.log(n_rows) + n_features * rules.feature_worth
            if n_rows >= rules.least_rows and found > quality:
                quality = found
                for word in range(len(features)):
                    best[word] = features[word]
                n_eligible, least_features = _eligible(n_near, n_eligible, rules, quality)
                break
    return quality


@helper
def _eligible(n_near: np.ndarray, n_rows: int, rules: BoxRules, quality: float) -> tuple[int, int]:
    """How many of the first rows could be in a better box, and the fewest features it could have.

    A set with any other row is sure to fail, so never drawing one only saves trials.
    """
    least_features = 1
    while n_rows:
        if n_near[n_rows - 1] < least_features:
            n_rows -= 1
        elif np.log(n_rows) + least_features * rules.feature_worth <= quality:
            least_features += 1
        else:
            break
    return n_rows, least_features


@helper
def _count_inside(
    features: np.ndarray, by_feature: np.ndarray, enough: int, inside: np.ndarray
) -> int:
    """The rows in the box, or some number below `enough` if there are too few."""
    for word in range(len(inside)):
        inside[word] = ~np.uint64(0)
    count = enough
    for word in range(len(features)):
        remaining = features[word]
        while remaining and count >= enough:
            bit, remaining = pop_lane(remaining)
            count = _intersect(inside, by_feature[word * 64 + bit])
    return count


@helper
def _intersect(bits: np.ndarray, other: np.ndarray) -> int:
    """Keep the `bits` that `other` has too, and count them."""
    count = 0
    for word in range(len(bits)):
        bits[word] &= other[word]
        remaining = bits[word]
        while remaining:  # LLVM turns this loop into one instruction.
            remaining &= remaining - np.uint64(1)
            count += 1
    return count
