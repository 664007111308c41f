"""Runs that timed out, failed, have an undefined score, or are unfinished."""

import re

import numpy as np
import pandas as pd
import pytest

from gpclust.analysis.catalog import FIGURE_MAKERS
from gpclust.analysis.figures import box_plots
from gpclust.analysis.outputs import FIGURES, TABLES
from gpclust.analysis.report.findings import findings
from gpclust.analysis.results import read_results
from gpclust.cli.main import main
from tests.analysis.studies import experiment, join, made, text, write_study

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning", "error::UserWarning")
HIGH, LOW = list(np.linspace(0.8, 0.9, 6)), list(np.linspace(0.3, 0.4, 6))
LOST = ["timed_out", "failed", "undefined"]
BY_NMI = {"asked": {"nmi": 1}, "rank_by": "nmi"}
BY_INDEX = {"asked": {"davies_bouldin": -1}, "rank_by": "davies_bouldin"}
NOT_A_NUMBER = re.compile(r"\b(nan|inf|NaT)\b|<NA>|\bNone\b(?![:< ])")


@pytest.fixture(scope="module")
def own(tmp_path_factory):
    """`slow` has the best scores, where it has any."""
    scores = {
        "easy": {"steady": LOW, "slow": HIGH},
        "hard": {"steady": LOW, "slow": [*HIGH[-2:], *["timed_out"] * 4]},
        "huge": {"steady": LOW, "slow": ["timed_out"] * 5 + ["failed"]},
        "odd": {"steady": LOW, "slow": ["undefined"] * 6},
        "late": {"steady": [*LOW[:2], *["unfinished"] * 4], "slow": ["unfinished"] * 6},
    }
    return experiment(tmp_path_factory.mktemp("lost"), scores, **BY_NMI)


def test_gaps_are_marked_and_counted(own):
    shown = text("main_score", own)
    assert "| hard | **0.350 ± 0.037** | 0.890 ± 0.014 [2/6] |" in shown
    assert "| huge | **0.350 ± 0.037** | (-) 5 timed out, 1 failed |" in shown
    assert "| odd | **0.350 ± 0.037** | (-) undefined |" in shown
    assert "| late | 0.310 ± 0.014 [2/6] | unfinished |" in shown
    assert "Of 60 runs, 9 timed out after 600 s (slow on hard and huge), 1 failed (" in shown
    assert "10 are unfinished (6 of slow and 4 of steady). The NMI is undefined for 6 runs" in shown
    counts = made("summary", own).frame[["n_runs", "n_timed_out", "n_failed", "n_unfinished"]]
    assert counts.sum().tolist() == [40, 9, 1, 10]
    assert "| odd | slow | 6 | NMI: one cluster |" in text("summary", own)
    assert "| hard | slow | 2 of 6 |" in text("summary", own) and "≥400.50" in text("summary", own)
    assert [label.get_text() for label in box_plots.draw(own).axes[1].texts] == ["4"]


def test_losing_the_hard_datasets_does_not_win(own):
    assert made("wins", own).frame[["n_datasets", "wins"]].to_numpy().tolist() == [[4, 3], [4, 1]]
    slow = made("ranks", own).frame.iloc[1]
    assert (slow["method"], slow["mean_rank"], slow["n_lost"]) == ("slow", 1.75, 16)
    assert slow["mean"] == pytest.approx((0.85 + (1.78 + 4 * 0.3) / 6 + 2 * 0.3) / 4)
    assert "its method ranks behind all that have a smaller share" in text("ranks", own)
    assert "| slow | †0.487 | ≥" in text("time_vs_ari", own).replace("*", "")
    assert made("f_measure", own).frame.query("dataset == 'huge'")["mark"].tolist() == ["", "-"]


def test_the_findings_own_up_to_the_gaps(own):
    first, *_, gaps = findings(own)
    assert first.startswith("So far, steady comes first by NMI: its mean rank")
    assert "It wins on 3 of 4 datasets." in first
    assert "On the 1 dataset where both have every score" in first
    assert first.endswith("a lead for slow of 0.500.")
    assert gaps.startswith("Of 60 runs, 9 timed out")


@pytest.mark.parametrize("seed", range(6))
def test_losing_a_run_never_helps_a_method(tmp_path, seed):
    """Even its worst run, which it would gain most by dropping."""
    rng, settings = np.random.default_rng(seed), [BY_NMI, BY_INDEX][seed % 2]
    scores = {d: {m: sorted(rng.uniform(0.2, 1, 4)) for m in "xyz"} for d in "ab"}
    scores["b"]["z"] = [0.1] * 4  # The worst score, which stays.
    before = experiment(tmp_path, scores, **settings).ranked.standings
    scores["a"]["y"][0] = LOST[seed % 3]
    after = experiment(tmp_path, scores, **settings).ranked.standings
    assert after.ranks["y"].tolist() == [3, before.ranks["y"]["b"]]
    (better,) = settings["asked"].values()
    assert better * after.means["y"]["a"] < better * before.means["y"]["a"]


def test_a_method_that_hangs_holds_up_no_ranking(tmp_path):
    row = {"hangs": ["unfinished"] * 6, "x": LOW, "y": HIGH}
    own = experiment(tmp_path, {"a": row, "b": row})
    np.testing.assert_equal(made("ranks", own).frame["mean_rank"].to_numpy(), [1, 2, np.nan])
    assert "With no result yet, and so not ranked: hangs." in text("wins", own)


def test_the_first_method_to_finish_has_not_won(tmp_path):
    own = experiment(tmp_path, {"a": {"hangs": ["unfinished"], "x": LOW}})
    assert not made("wins", own).frame["wins"].any()
    assert "cannot be ranked" in findings(own)[0]


def test_failing_fast_is_not_being_fast(tmp_path):
    row = {"x": [0.5, 0.5], "y": [0.5, "failed"], "z": ["failed"] * 2}
    table = made("time_vs_ari", experiment(tmp_path, {"a": row})).frame.set_index("method")
    assert table["unbeaten"].to_dict() == {"x": True, "y": False, "z": False}
    assert np.isnan(table["mean"]["z"])


def test_joined_studies_keep_the_finished_copy_and_blame_no_method_for_a_score(tmp_path):
    first = {"scores": {"a": {"x": [0.1, "unfinished"]}}, **BY_NMI}
    second = {"scores": {"a": {"x": [0.1, 0.2], "y": [0.9]}}}
    own = read_results(join(tmp_path, first, second)).experiment("main")
    assert own.runs["ari"].tolist() == [0.1, 0.2, 0.9]
    assert not made("main_score", own).frame.query("method == 'y'")["n_undefined"].any()
    assert not made("wins", own).frame["wins"].any()


@pytest.mark.parametrize(
    "seed", [0, *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(1, 12))]
)
def test_any_mix_of_outcomes_gives_every_table_and_figure(tmp_path, seed):
    rng = np.random.default_rng(seed)
    share, kinds = rng.choice([0.3, 0.8, 1]), rng.choice([*LOST, "unfinished"], 2).tolist()
    methods = rng.permutation(["gp(n_trees=1)", "gp(n_trees=2)", "ng-2nn", "kmeans"])
    scores = {
        dataset: {
            str(method): [
                str(rng.choice(kinds)) if rng.random() < share else rng.integers(9) / 8
                for _ in range(1 if method == "ng-2nn" else 1 + seed % 3)
            ]
            for method in methods[: 4 - seed % 4]
        }
        for dataset in ["50d20c", "b", "c"][: 3 - seed % 3]
    }
    own = experiment(tmp_path, scores, labelled=seed % 5 < 4, **[BY_NMI, BY_INDEX][seed % 2])
    shown = [*findings(own), *(text(name, own) for name in TABLES)]
    assert NOT_A_NUMBER.findall("\n".join(shown)) == []
    for kind, module in FIGURE_MAKERS.items():
        figure = module.draw(own.on("50d20c") if kind in ("trees", "maps") else own)
        assert figure.axes or figure.texts, kind


@pytest.mark.parametrize("first", ["unfinished", pytest.param(0.5, marks=pytest.mark.slow)])
def test_a_folder_in_which_next_to_nothing_has_finished(tmp_path, first):
    waiting = ["unfinished"] * 2
    scores = {
        "50d20c": {"gpgc-aic": [first, "unfinished"], "gp(n_trees=1)": waiting},
        "b": {"gpgc-aic": waiting, "gp(n_trees=1)": ["timed_out", "failed"]},
    }
    (folder := tmp_path / "mine/partial").mkdir(parents=True)
    write_study(folder, scores, tables=TABLES, figures=FIGURES, **BY_NMI)
    assert main(["analyze", str(folder)]) == 0
    page = re.sub(r'src="[^"]*"', "", (folder / "report.html").read_text("utf-8"))
    assert "<h1>mine (partial)</h1>" in page and "Of 8 runs, 1 timed out after 600 s" in page
    assert NOT_A_NUMBER.findall(page) == []
    counts = pd.read_parquet(folder / "tables/main/summary.parquet")["n_runs"]
    assert counts.tolist() == [first == 0.5, 0, 0, 0]
