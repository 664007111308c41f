from itertools import combinations

import numpy as np
import pytest

from gpclust.metrics.agreement import pairwise_f_measure


def joined_pairs(labels):
    return {(i, j) for i, j in combinations(range(len(labels)), 2) if labels[i] == labels[j]}


@pytest.mark.parametrize("seed", range(10))
def test_f_measure_matches_counting_the_pairs(seed):
    rng = np.random.default_rng(seed)
    truth, labels = rng.integers(4, size=40), rng.integers(2 + seed, size=40)
    wanted, found = joined_pairs(truth), joined_pairs(labels)
    precision, recall = len(wanted & found) / len(found), len(wanted & found) / len(wanted)
    expected = 2 * precision * recall / (precision + recall)
    assert pairwise_f_measure(truth, labels) == pytest.approx(expected)


def test_pair_counts_beyond_32_bits_do_not_overflow():
    half = 200_000
    truth = np.repeat([0, 1], half).astype(np.int32)
    precision = half * (half - 1) / (half * (2 * half - 1))
    expected = 2 * precision / (precision + 1)
    assert pairwise_f_measure(truth, np.zeros_like(truth)) == pytest.approx(expected, rel=1e-12)


@pytest.mark.parametrize(
    ("truth", "labels", "expected"),
    [
        (["a", "a", "b"], [5, 5, -1], 1),
        ([0, 1, 2], [2, 0, 1], 1),
        ([0], [0], 1),
        ([0, 0, 0], [0, 1, 2], 0),
    ],
)
def test_edge_cases(truth, labels, expected):
    assert pairwise_f_measure(truth, labels) == expected
