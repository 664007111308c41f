"""The tests against values worked out from their definitions, and where they usually break."""

from math import erfc, exp, sqrt

import numpy as np
import pytest
from scikit_posthocs import posthoc_dunn
from statsmodels.stats.multitest import multipletests

from gpclust.analysis.statistics import Sample, compare_methods, holm

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def compare(deterministic=(), **scores):
    samples = {name: Sample(values, name in deterministic) for name, values in scores.items()}
    omnibus, pairs = compare_methods(samples, reference=next(iter(scores)))
    return omnibus, {pair.method_a + pair.method_b: pair for pair in pairs}


def test_three_separate_groups():
    # The mean ranks are 25.5, 5.5 and 15.5, and the ranks 1 to 30 have variance 77.5.
    omnibus, pairs = compare(c=range(40, 50), a=range(10), b=range(20, 30))
    h = 2000 / 77.5
    assert omnibus == pytest.approx((3, h, exp(-h / 2), h / 29))
    far, near = (erfc(gap / sqrt(77.5 * 2 / 10) / sqrt(2)) for gap in (20, 10))
    assert [pairs[key].p for key in ("ca", "cb", "ab")] == pytest.approx([far, near, near])
    assert [pair.p_holm for pair in pairs.values()] == pytest.approx([3 * far, 2 * near, 2 * near])
    assert [pair.better for pair in pairs.values()] == ["c", "c", "b"]
    assert (pairs["ab"].cliffs_delta, pairs["ab"].mean_difference) == (-1, -20)


@pytest.mark.parametrize("seed", range(5))
@pytest.mark.parametrize(("n_values", "n_runs"), [(4, 9), (20, 40)])
def test_ties(seed, n_values, n_runs):
    rng = np.random.default_rng(seed)
    a, b = rng.integers(n_values, size=n_runs + 3), 1 + rng.integers(n_values, size=n_runs)
    omnibus, pairs = compare(a=a, b=b)
    # With two groups Dunn's z squared is H, if both correct for ties.
    assert pairs["ab"].p == pytest.approx(omnibus.kruskal_p)
    assert pairs["ab"].cliffs_delta == pytest.approx(np.sign(a[:, None] - b).mean())


def test_holms_adjustment_is_that_of_statsmodels():
    p = np.random.default_rng(0).choice([0.001, 0.004, 0.01, 0.011, 0.2, 0.9], 12)
    assert holm(p) == pytest.approx(multipletests(p, method="holm")[1])


def test_the_second_method_can_win():
    assert compare(a=range(10), b=range(20, 30))[1]["ab"].better == "b"


@pytest.mark.parametrize(("a", "b"), [(1, 1), (1, 1 - 1e-16), (0, 1e-17), (5e13, 5e13 + 0.01)])
def test_equal_scores_and_rounding_noise_are_no_difference(a, b):
    omnibus, pairs = compare(["d"], a=[a] * 30, b=[b] * 30, d=[b])
    assert omnibus == (2, 0, 1, 0)
    for pair in pairs.values():
        assert (pair.p, pair.p_holm, pair.cliffs_delta, pair.better) == (1, 1, 0, None)


def test_a_deterministic_method_is_a_constant():
    omnibus, pairs = compare(["d"], a=[*range(1, 10), -1, 0, 0], d=[0])
    assert np.isnan(omnibus.kruskal_p)
    # Of ten runs that differ, nine are above: 2 x (1 + 10) / 1024.
    assert (pairs["ad"].test, pairs["ad"].better) == ("sign", "a")
    assert pairs["ad"].p == pytest.approx(22 / 1024)


def test_copies_of_a_deterministic_score_add_no_evidence():
    sample = [0.1, 0.6, 0.7, 0.8]
    once, copied = (compare(["d"], d=[0.5] * n, a=sample)[1]["da"] for n in (1, 30))
    assert once.p == copied.p == pytest.approx(10 / 16)


@pytest.mark.parametrize("deterministic", ["", "b", "ab"])
def test_single_runs_are_not_tested(deterministic):
    pair = compare(deterministic, a=[0.9], b=[0.5])[1]["ab"]
    assert (pair.test, pair.better) == ("none", None)
    assert np.isnan(pair.p_holm)
    assert pair.mean_difference == pytest.approx(0.4)


def test_many_methods_meet_only_the_reference():
    assert len(compare(**{name: range(3) for name in "abcde"})[1]) == 10
    assert list(compare(**{name: range(3) for name in "abcdef"})[1]) == [
        "ab",
        "ac",
        "ad",
        "ae",
        "af",
    ]


def test_dunns_test_is_that_of_scikit_posthocs():
    groups = np.random.default_rng(0).integers(40, size=(3, 30)) + np.array([[0], [4], [9]])
    pairs = compare(a=groups[0], b=groups[1], c=groups[2])[1].values()
    expected = posthoc_dunn(groups.tolist(), p_adjust="holm").to_numpy()[np.triu_indices(3, 1)]
    assert [pair.p_holm for pair in pairs] == pytest.approx(expected)
