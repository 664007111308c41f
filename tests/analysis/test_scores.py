"""Scores that a config asks for, their directions, and what else the tables say of a method."""

import numpy as np
import pytest
from scipy import stats

from gpclust.analysis.figures import ari_by_size, box_plots
from gpclust.analysis.figures import sweep as sweep_figure
from gpclust.analysis.results import read_results
from gpclust.runtime.errors import InputError
from tests.analysis.studies import change, experiment, made, text, write_study

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning")
HIGH, LOW = np.linspace(0.8, 0.9, 6), np.linspace(0.3, 0.4, 6)
ASKED = {"nmi": 1, "davies_bouldin": -1, "stray_share": 1}


@pytest.fixture(scope="module")
def own(tmp_path_factory):
    """By ARI gpgc-aic is the best, but its Davies-Bouldin index is the highest: the worst."""
    folder = tmp_path_factory.mktemp("scores")
    scores = {d: {"gpgc-aic": HIGH, "reduced": LOW + i / 10} for i, d in enumerate("abc")}
    write_study(folder, scores, asked=ASKED, rank_by="davies_bouldin")
    change(folder, "runs", davies_bouldin=lambda r: r["ari"], stray_share=lambda r: r["ari"] / 1e3)
    change(folder, "datasets", n_labellings=[1, 3, 1])
    return read_results(folder).experiment("main")


def test_a_lower_score_wins_where_lower_is_better(own):
    assert made("wins", own).frame["wins"].tolist() == [0, 3]
    assert made("ranks", own).frame[["method", "mean_rank"]].to_numpy().tolist() == [
        ["reduced", 1],
        ["gpgc-aic", 2],
    ]
    assert made("time_vs_ari", own).frame.query("unbeaten")["method"].tolist() == ["reduced"]
    better = made("significance", own).frame.groupby("measure", sort=False)["better"].agg(set)
    assert list(better.items())[:2] == [("davies_bouldin", {"reduced"}), ("ari", {"gpgc-aic"})]
    marks = (
        made("comparison", own).frame.query("method == 'reduced'").groupby("measure")["mark"].sum()
    )
    assert marks[["davies_bouldin", "nmi", "stray_share"]].tolist() == ["+++", "---", "---"]


def test_the_main_table_has_spread_marks_and_effect(own):
    shown = text("main_score", own)
    assert "## Davies-Bouldin in main (lower is better)" in shown
    assert "| a | 0.850 ± 0.037 | **(+) 0.350 ± 0.037** |" in shown
    assert "| Mean | 0.850 | **0.450** |\n| Mean rank | 2.00 | **1.00** |" in shown
    assert "| Better / worse | | 3 / 0 |\n| Cliff's delta | | -1.00 |" in shown
    first = made("main_score", own).frame.iloc[0]
    interval = stats.ttest_1samp(HIGH, 0).confidence_interval()
    assert (first["ci_low"], first["ci_high"], first["direction"]) == pytest.approx((*interval, -1))


def test_the_difference_from_the_first_has_a_paired_interval(own):
    second = made("ranks", own).frame.iloc[1]
    interval = stats.ttest_rel([0.85] * 3, [0.35, 0.45, 0.55]).confidence_interval()
    found = second[["difference", "difference_low", "difference_high"]].tolist()
    assert found == pytest.approx([0.4, *interval])


def test_every_score_is_shown_with_its_direction(own):
    shown = text("summary", own)
    assert "| ARI | F-measure | NMI | Davies-Bouldin ↓ | stray_share | Fitness |" in shown
    assert "| **0.850 ± 0.037** | 0.850 ± 0.037 | **0.000850 ± 0.000037** |" in shown
    titles = [section.title for section in made("other_scores", own).sections]
    assert titles == [f"{s} in main (higher is better)" for s in ("ARI", "NMI", "stray_share")]


def test_formula_size_is_in_the_summary(own):
    sizes = made("summary", own).frame[["n_nodes_mean", "n_nodes_simplified_mean"]]
    np.testing.assert_equal(sizes[:2].to_numpy(), [[25, 7.5], [np.nan, np.nan]])
    assert "| Nodes | Simplified |" in text("summary", own) and "| 25.0 | 7.5 |" in text(
        "summary", own
    )


@pytest.mark.parametrize(
    "table", ["main_score", "summary", "comparison", "wins", "ranks", "time_vs_ari"]
)
def test_tables_say_what_each_method_was_given(own, table):
    assert "Data given: min-max (gpgc-aic); raw, PCA(n_components=2) (reduced)." in text(table, own)


def test_a_preparation_may_depend_on_the_dataset(tmp_path):
    write_study(tmp_path, {"a": {"x": [0.1]}, "b": {"x": [0.2]}}, asked={})
    change(tmp_path, "runs", preparation=["min-max", "robust"])
    shown = text("summary", read_results(tmp_path).experiment("main"))
    assert "| x | min-max | a |\n| x | robust | b |" in shown
    assert "min-max or robust, by dataset" in shown


def test_categories_are_mentioned_once(tmp_path):
    row = {"x": [0.1], "y": [0.2], "z": [0.3]}
    write_study(tmp_path, {"numbers": row, "mixed": row}, asked={})
    given = ["as it is", "standard", "raw", "as it is", "one-hot, standard", "one-hot, raw"]
    change(tmp_path, "runs", preparation=given)
    shown = text("summary", read_results(tmp_path).experiment("main"))
    assert "as it is (x); standard (y); raw (z). Categories are one-hot, except for x." in shown
    assert "| y | standard | numbers |\n| y | one-hot, standard | mixed |" in shown


def test_several_labellings_are_declared(own):
    assert "On b a run's score is its best over the labellings." in text("summary", own)
    assert made("datasets", read_results(own.folder)).frame["n_labellings"].tolist() == [1, 3, 1]


def test_figures_show_the_ranking_score(own):
    for module in (box_plots, ari_by_size):
        assert module.draw(own).axes[0].get_ylabel().replace("\n", " ") == "Davies-Bouldin ↓"


def test_a_sweep_follows_the_ranking_score(tmp_path):
    scores = {"a": {"gp(n_trees=1)": [0.2], "gp(n_trees=2)": [0.9], "gp(n_trees=3)": [0.5]}}
    own = experiment(tmp_path, scores, asked=ASKED, rank_by="davies_bouldin")
    (finding,) = made("sweep", own).findings
    assert "Davies-Bouldin index of gp is lowest at n_trees=2, 1.100 against 1.800 at 1" in finding
    assert "| a | 1.800 | **1.100** | 1.500 |" in text("sweep", own)
    line = sweep_figure.draw(own).axes[0].containers[0].lines[0]
    assert line.get_ydata().tolist() == pytest.approx([1.8, 1.1, 1.5])


@pytest.mark.parametrize(
    ("table", "columns", "message"),
    [
        ("experiments", {"rank_by": "purity"}, "none of its scores"),
        ("experiments", {"score_directions": [[1], [-1]]}, "two directions"),
        ("experiments", {"score_directions": None}, "lacks the direction"),
        ("runs", {"status": "paused"}, "upgrade gpclust"),
    ],
)
def test_files_that_make_no_sense_are_refused(tmp_path, table, columns, message):
    change(write_study(tmp_path, {"a": {"x": [0.1, 0.2]}}, asked={"nmi": 1}), table, **columns)
    with pytest.raises(InputError, match=message):
        read_results(tmp_path)


def test_methods_can_be_ranked_by_a_recorded_measure(tmp_path):
    write_study(tmp_path, {"a": {"x": HIGH, "y": LOW}}, rank_by="sparsity")
    change(tmp_path, "runs", sparsity=lambda runs: runs["ari"])
    assert made("wins", read_results(tmp_path).experiment("main")).frame["wins"].tolist() == [0, 1]
