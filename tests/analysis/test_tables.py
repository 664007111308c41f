"""The tables past the summary and Dunn's test, on scores whose answers are known."""

import numpy as np
import pytest
from scikit_posthocs import posthoc_nemenyi_friedman
from scipy import stats
from sklearn.metrics import adjusted_rand_score

from gpclust.analysis.report.findings import findings
from gpclust.analysis.results import read_results
from gpclust.analysis.sections import to_markdown
from gpclust.analysis.statistics import Sample, mann_whitney, student_t
from gpclust.analysis.tables.printed_ari import ari_as_printed, true_pairs
from gpclust.metrics import pairwise_f_measure
from tests.analysis.studies import change, made, rows_of, write_study
from tests.reference import printed_ari

HIGH, LOW = np.linspace(0.8, 0.98, 10), np.linspace(0.3, 0.48, 10)
pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")


def experiment(folder, scores, **columns):
    """`columns` are functions of the runs, which replace those columns."""
    change(write_study(folder, scores), "runs", **columns)
    return read_results(folder).experiment("main")


def test_marks_point_the_right_way_for_each_measure(tmp_path):
    scores = {"gpgc-st": LOW, "gpgc-aic": HIGH, "gpgc-ric": LOW, "ng-2nn": [0.1]}
    all_follow = dict.fromkeys(("sparsity", "separation"), lambda runs: runs["ari"])
    all_follow["n_clusters"] = lambda runs: (100 * runs["ari"]).round()
    own = experiment(tmp_path, {"a": scores}, connectedness=lambda r: -r["ari"], **all_follow)
    table = made("comparison", own).frame
    marks = table.pivot(index="method", columns="measure", values="mark")
    marks = marks[["fitness", "n_clusters", "connectedness", "sparsity", "separation", "ari"]]
    assert marks.loc["gpgc-aic"].tolist() == ["+", "", "-", "-", "+", "+"]
    assert marks.loc["ng-2nn"].tolist() == ["-", "", "+", "+", "-", "-"]
    assert not marks.loc[["gpgc-st", "gpgc-ric"]].any(axis=None)
    ari = table.query("measure == 'ari'").set_index("method")
    assert ari["test"].tolist() == ["none", "mann-whitney", "mann-whitney", "sign"]
    assert ari["p"]["gpgc-aic"] == pytest.approx(stats.mannwhitneyu(HIGH, LOW).pvalue)
    assert ari["p"]["ng-2nn"] == pytest.approx(2 / 2**10)
    assert "(+) 0.890" in to_markdown(made("comparison", own).sections)
    counts, _ = made("comparison", own).sections
    assert rows_of(counts)[::2] == [
        ("gpgc-aic", *("1 of 1", "0 of 1") * 2),
        ("ng-2nn (D)", *("0 of 1", "1 of 1") * 2),
    ]


@pytest.mark.parametrize("test", [mann_whitney, student_t])
def test_what_shows_no_difference(test):
    def random(*scores):
        return Sample(np.array(scores), False)

    constant = Sample(np.array([1.0]), True)
    assert test(random(*[1.0] * 30), random(*[1 - 1e-16] * 30)).p == 1
    assert test(random(1.0, 1.0), constant).p == 1
    assert test(random(0.5, 0.5), random(0.6, 0.6)).p > 0.05
    for pair in [(random(0.1), random(*HIGH)), (random(0.1), constant), (constant, constant)]:
        assert test(*pair).test == "none"


def test_f_measures_meet_students_t(tmp_path):
    near = LOW + 0.01
    scores = {"kmeans": LOW, "gpkm-a": HIGH, "gpkm-b": near, "gpkm-c": LOW / 2, "ng-2nn": [0.9]}
    own = experiment(tmp_path, {"a": scores, "b": scores})
    table = made("f_measure", own).frame
    assert table["mark"].tolist() == ["", "+", "", "-", "+"] * 2
    assert table["p"][2] == pytest.approx(stats.ttest_ind(near, LOW).pvalue)
    assert table["p"][4] == pytest.approx(stats.ttest_1samp(LOW, 0.9).pvalue, rel=1e-6, abs=0)
    (section,) = made("f_measure", own).sections
    assert rows_of(section)[0] == (
        *("a", "0.390 ± 0.061", "(+) 0.890 ± 0.061", "0.400 ± 0.061"),
        *("(-) 0.195 ± 0.030", "(+) 0.900"),
    )
    assert "in 6 of 8 comparisons" in made("f_measure", own).findings[0]


def test_a_shared_first_place_is_no_win(tmp_path):
    means = {"a": (0.9, 0.5, 0.1), "b": (1.0, 1 - 1e-16, 0.1), "c": (0.9, 0.5, 0.1), "d": (0, 0, 1)}
    scores = {d: {m: [s] for m, s in zip("xyz", row, strict=True)} for d, row in means.items()}
    table = made("wins", experiment(tmp_path, scores)).frame
    assert table[["wins", "ties", "datasets_won"]].to_numpy().tolist() == [
        [2, 1, "a, c"],
        [0, 1, ""],
        [1, 0, "d"],
    ]


def test_ranks_and_the_critical_difference(tmp_path):
    # Demšar (2006) gives 1.25 for four methods on 14 datasets.
    row = {"last": [0.1], "first": [0.9], "tied": [0.5], "twin": [0.5]}
    own = experiment(tmp_path, {f"d{i}": row for i in range(14)})
    table = made("ranks", own).frame
    assert table["method"].tolist() == ["first", "tied", "twin", "last"]
    assert table["mean_rank"].tolist() == [1, 2.5, 2.5, 4]
    assert table["critical_difference"][0] == pytest.approx(1.25, abs=0.005)
    assert table["friedman_p"][0] == pytest.approx(stats.chi2.sf(42, 3))
    nemenyi = posthoc_nemenyi_friedman(own.ranked.standings.means)["first"][table["method"]]
    assert table["nemenyi_p"].tolist() == pytest.approx(nemenyi.tolist())
    assert findings(own)[2].endswith("ahead of tied, twin and last.")
    assert table["kendalls_w"][0] == pytest.approx(42 / (14 * 3))


def test_equal_ranks_differ_nowhere(tmp_path):
    row = {method: [1.0] for method in "xyz"}
    own = experiment(tmp_path, {"a": row, "b": row})
    table = made("ranks", own).frame
    assert table[["mean_rank", "friedman_p"]].to_numpy().tolist() == [[2, 1]] * 3
    assert findings(own)[0].startswith("x, y and z share first place by ARI on 2 datasets.")
    assert "could be chance (p = 1.000)" in findings(own)[2]


def test_unlabelled_datasets_stay_out_of_a_ranking_by_ari(tmp_path):
    scores = {"a": {"x": [0.9], "y": [0.1]}, "bare": {"x": [0.1], "y": [0.9]}}
    own = experiment(tmp_path, scores, ari=lambda runs: runs["ari"].where(runs["dataset"] == "a"))
    assert made("ranks", own).frame[["n_datasets", "mean_rank"]].to_numpy().tolist() == [
        [1, 1],
        [1, 2],
    ]
    assert made("wins", own).frame["wins"].tolist() == [1, 0]


def test_a_slower_method_must_score_more_to_be_unbeaten(tmp_path):
    row = {"slow": [0.9], "idle": [0.5], "quick": [0.5]}
    times = [100, 10, 1, 400, 40, 4]
    table = made("time_vs_ari", experiment(tmp_path, {"a": row, "b": row}, seconds=times)).frame
    assert table["method"].tolist() == ["quick", "idle", "slow"]
    assert table["seconds"].tolist() == pytest.approx([2, 20, 200])
    assert table["unbeaten"].tolist() == [True, False, True]


def test_a_sweep_is_relative_to_its_first_value(tmp_path):
    scores = {"gp(n_trees=3)": [0.2, 0.4], "kmeans": [1], "gp(n_trees=1)": [0.6, 0.6]}
    own = experiment(tmp_path, {"a": scores})
    table = made("sweep", own).frame
    assert table[["series", "value"]].to_numpy().tolist() == [["gp", "3"], ["gp", "1"]]
    assert table["relative_fitness"].tolist() == pytest.approx([1, 2])
    assert table["relative_std"].tolist() == pytest.approx([np.std([0.2, 0.4], ddof=1) / 0.3, 0])
    assert "highest at n_trees=1, 2.00 times that at 3" in made("sweep", own).findings[0]


@pytest.mark.parametrize("seed", range(60))
def test_the_printed_ari_follows_from_the_true_one_and_the_f_measure(seed):
    rng = np.random.default_rng(seed)
    n_rows, n_classes = rng.integers(30, 6000), rng.integers(2, 100)
    truth = rng.integers(n_classes, size=n_rows)
    moved = rng.random(n_rows) < rng.choice([0, 2 / n_rows, 0.2, 1])
    labels = np.where(moved, rng.integers(rng.integers(1, 200), size=n_rows), truth)
    for found in (labels, np.zeros(n_rows, int), np.arange(n_rows)):
        scores = adjusted_rand_score(truth, found), pairwise_f_measure(truth, found)
        counts = true_pairs(np.append(truth, [-1] * 5))
        assert ari_as_printed(*scores, *counts) == pytest.approx(
            printed_ari(truth, found), abs=1e-12
        )


def test_classes_of_one_row_have_no_pairs_to_solve_for():
    assert ari_as_printed(0.0, 0.0, *true_pairs(np.arange(9))) == 0
