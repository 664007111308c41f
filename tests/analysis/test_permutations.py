"""Small and tied samples get the p-values that listing every arrangement gives."""

from itertools import combinations, permutations, product
from math import comb

import numpy as np
import pytest
from scipy import stats

from gpclust.analysis.results import read_results
from gpclust.analysis.statistics import Sample, compare_methods, friedman, mann_whitney, student_t
from tests.analysis.studies import made, write_study

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def scores(rng, size):
    """In sixty-fourths, with many ties or few."""
    return (rng.integers(rng.choice([2, 4, 50]), size=size) + rng.integers(3)) / 64


def deals(values, sizes):
    if not sizes:
        yield []
        return
    for chosen in combinations(range(len(values)), sizes[0]):
        for rest in deals(np.delete(values, chosen), sizes[1:]):
            yield [values[list(chosen)], *rest]


def listed_p(statistic, *samples):
    every = deals(np.concatenate(samples), [len(sample) for sample in samples])
    return np.mean([statistic(*deal) >= statistic(*samples) - 1e-9 for deal in every])


def mean_gap(a, b):
    return abs(a.mean() - b.mean())


def pair_p(test, a, b):
    return test(Sample(np.array(a, float), False), Sample(np.array(b, float), False)).p


def experiment(folder, scores):
    return read_results(write_study(folder, scores)).experiment("main")


@pytest.mark.parametrize("rivals", ["b", "bcde"])
def test_three_seeds_earn_no_verdict(tmp_path, rivals):
    methods = {"a": [1, 1, 1]} | {name: [0.9 - i / 10] * 3 for i, name in enumerate(rivals)}
    own = experiment(tmp_path, {"cells": methods})
    for name in ("comparison", "f_measure"):
        table = made(name, own).frame.query("measure in ('ari', 'f_measure') and not is_reference")
        assert table["p"].tolist() == [0.1] * len(rivals)
        assert not table["mark"].any()
    table = made("significance", own).frame
    assert set(table["p"]) == {0.1} and table["better"].isna().all()


@pytest.mark.parametrize("seed", range(30))
def test_pairs(seed):
    rng = np.random.default_rng(seed)
    a, b = (scores(rng, size) for size in rng.integers(2, 6, size=2))
    by_u = listed_p(lambda a, b: abs(np.sign(a[:, None] - b).sum()), a, b)
    assert pair_p(mann_whitney, a, b) == pytest.approx(by_u)
    assert pair_p(student_t, a, b) == pytest.approx(listed_p(mean_gap, a, b))


@pytest.mark.parametrize("test", [mann_whitney, student_t])
@pytest.mark.parametrize("seed", range(10))
def test_against_a_constant(test, seed):
    rng = np.random.default_rng(seed)
    sample, constant = scores(rng, rng.integers(2, 10)), scores(rng, 1)
    signs = np.sign(sample - constant)
    flips = np.array(list(product((1, -1), repeat=len(signs))))
    pair = Sample(sample, False), Sample(constant, True)
    expected = np.mean(abs(flips @ signs) >= abs(signs.sum()))
    assert test(*pair).p == test(*pair[::-1]).p == pytest.approx(expected)


@pytest.mark.parametrize("seed", range(12))
def test_kruskal_wallis_and_dunn(seed):
    rng = np.random.default_rng(seed)
    samples = {name: scores(rng, rng.integers(2, 4)) for name in "abc"}
    pooled = np.concatenate(list(samples.values()))
    ranked = {
        name: np.array([(pooled < x).sum() + ((pooled == x).sum() + 1) / 2 for x in sample])
        for name, sample in samples.items()
    }
    omnibus, pairs = compare_methods({n: Sample(own) for n, own in samples.items()}, "a")
    by_h = listed_p(lambda *deal: sum(r.sum() ** 2 / len(r) for r in deal), *ranked.values())
    assert omnibus.kruskal_p == pytest.approx(by_h)
    expected = [listed_p(mean_gap, ranked[a], ranked[b]) for a, b in ("ab", "ac", "bc")]
    assert [pair.p for pair in pairs] == pytest.approx(expected)


@pytest.mark.parametrize("test", [mann_whitney, student_t])
@pytest.mark.parametrize(("n_runs", "n_low", "error"), [(10, 4, 1e-12), (30, 4, 0.01)])
def test_many_runs_of_two_values_are_a_small_sample(test, n_runs, n_low, error):
    """The normal approximation gives 0.034 and 0.042. The second case is drawn, not counted."""
    a, b = [1] * n_runs, [0.9] * n_low + [1] * (n_runs - n_low)
    exact = 2 * comb(n_runs, n_low) / comb(2 * n_runs, n_low)
    assert pair_p(test, a, b) == pair_p(test, a, b[::-1]) == pytest.approx(exact, abs=error)


def test_a_drawn_p_value_is_never_zero():
    assert pair_p(mann_whitney, [1] * 30, [0.9] * 30) == 1 / 20_000


@pytest.mark.parametrize(("n_datasets", "n_methods"), [(2, 3), (3, 3), (4, 3), (5, 3), (2, 4)])
@pytest.mark.parametrize("seed", range(3))
def test_friedman_and_nemenyi(tmp_path, n_datasets, n_methods, seed):
    rng = np.random.default_rng([seed, n_datasets])
    means = np.array(
        [scores(rng, n_methods) + np.arange(n_methods) / 64 for _ in range(n_datasets)]
    )
    study = {f"d{i}": {f"m{j}": [x] for j, x in enumerate(row)} for i, row in enumerate(means)}
    found = friedman(experiment(tmp_path, study).ranked.standings.ranks)
    ranked = stats.rankdata(-means, axis=1)
    every = np.array(list(product(*map(permutations, ranked)))).mean(axis=1)
    observed = ranked.mean(axis=0)
    assert found.friedman_p == pytest.approx(np.mean(every.var(axis=1) >= observed.var() - 1e-9))
    gaps = observed - observed.min()
    expected = np.mean(np.ptp(every, axis=1)[:, None] >= gaps - 1e-9, axis=0)
    assert found.nemenyi_p.tolist() == pytest.approx(expected)
    np.testing.assert_array_equal(gaps > found.critical_difference + 1e-9, expected < 0.05)


def test_datasets_on_which_all_tie_add_no_evidence(tmp_path):
    tied = {f"d{i}": {"x": [1], "y": [1], "z": [1]} for i in range(20)}
    apart = {name: {"x": [0.9], "y": [0.5], "z": [0.1]} for name in "ab"}
    found = friedman(experiment(tmp_path, tied | apart).ranked.standings.ranks)
    assert [found.friedman_p, found.nemenyi_p["z"]] == pytest.approx([1 / 6] * 2, abs=0.01)
