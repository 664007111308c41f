import json
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.metrics import adjusted_rand_score

from gpclust import GPGC, AdaptiveGPGC, GPKMeans, load
from gpclust.cli import main
from gpclust.explain import explain, ranking, write_report
from gpclust.explain.findings import Findings
from gpclust.formats.loading import read_model
from gpclust.formats.saving import file_document, write_model

QUICK = {"population_size": 16, "generations": 2, "random_state": 0}
MODELS = [AdaptiveGPGC(**QUICK), GPGC(**QUICK), GPKMeans(2, n_trees=2, **QUICK)]
OLD_MODELS = Path(__file__).parents[1] / "cli" / "models-format-1"


def two_sides(n_rows, n_noise):
    """Only the last column tells the two clusters apart."""
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(rng.normal(size=(n_rows, n_noise))).add_prefix("noise")
    return frame.assign(signal=rng.normal(30 * (np.arange(n_rows) % 2)))


def changes(explanation):
    return explanation.importance.set_index("feature").change


def prose(explanation):
    return " ".join(str(explanation).split())


def assert_agrees_with_refits(model, frame):
    importance = explain(model, frame).importance
    assert sorted(importance.feature) == sorted(frame) and importance.change.is_monotonic_decreasing
    twin = clone(model)
    if model.scale == "auto":  # Refits keep the scaling that the fit chose.
        rows = model.rows_ * (np.ptp(model.rows_, axis=0) > 1e-9)
        twin, frame = twin.set_params(scale=False), pd.DataFrame(rows, columns=frame.columns)
    for column, change, n_clusters in importance.itertuples(index=False):
        refit = twin.fit(frame.drop(columns=column))
        assert change == pytest.approx(1 - adjusted_rand_score(model.labels_, refit.labels_))
        assert n_clusters == refit.n_clusters_


@pytest.mark.parametrize("model", MODELS, ids=lambda model: type(model).__name__)
def test_each_change_is_that_of_a_refit(model):
    frame = (two_sides(80, 2) * [1, 1e3, 1e-3]).assign(flat=[0.3, 0.1 + 0.2] * 40)
    assert_agrees_with_refits(clone(model).fit(frame), frame)


@pytest.mark.slow
def test_the_ranking_of_wholesale_customers_agrees_with_refits(published_data):
    frame = pd.read_csv(published_data / "real" / "wholesale.csv.gz").drop(columns="class")
    assert_agrees_with_refits(AdaptiveGPGC(random_state=0).fit(frame), frame)


def test_a_column_that_acts_only_through_the_neighbours_ranks_first():
    model = GPGC(n_candidates=20, **QUICK | {"generations": 10}).fit(two_sides(80, 1))
    model.formulas_ = ["I1F0"]
    change = changes(explain(model))
    assert change.index[0] == "signal" and change["signal"] > 0.9


def test_a_column_with_a_twin_changes_nothing():
    frame = two_sides(100, 1).assign(twin=lambda frame: 2 * frame.signal)
    explanation = explain(AdaptiveGPGC(**QUICK).fit(frame))
    assert changes(explanation).tolist() == [0, 0, 0]
    assert explanation.importance.feature.iloc[-1] == "noise0"


def test_without_the_only_column_there_is_one_cluster():
    importance = explain(AdaptiveGPGC(**QUICK).fit(two_sides(60, 0))).importance
    assert importance.to_numpy().tolist() == [["signal", 1, 1]]


@pytest.mark.slow
@pytest.mark.parametrize("n_noise", [29, 149])
def test_every_output_ranks_every_column_of_a_wide_table(n_noise, tmp_path):
    frame = two_sides(200, n_noise)
    model = AdaptiveGPGC(**QUICK).fit(frame)
    explanation = explain(model)
    change = changes(explanation)
    assert sorted(change.index) == sorted(frame)
    assert change["signal"] > 0.9 and change.drop("signal").max() < 0.1
    write_report(model, frame, tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text("utf-8").split('id="ranking"')[1]
    for output in prose(explanation), explanation.to_latex(), page:
        assert all(name in output for name in frame)
        assert "given 0 without a refit" in output and "left out in groups" not in output


@pytest.mark.slow
def test_every_output_says_if_columns_were_left_out_in_groups(tmp_path):
    frame = two_sides(60, 69)
    model = GPGC(**QUICK).fit(frame)
    explanation = explain(model)
    write_report(model, frame, tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text("utf-8").split('id="ranking"')[1]
    for output in prose(explanation), explanation.to_latex(), page:
        assert all(name in output for name in frame) and "left out in groups" in output


@pytest.mark.parametrize("needed", [{3}, {999}, {20, 500, 777}, set(range(1000))])
def test_halving_groups_finds_the_columns_that_matter_within_the_limit(needed):
    groups = []

    def trial(group):
        groups.append(group)
        change = bool(needed & {*group}) / len(group)
        return [ranking.Effect(column, change, 1, len(group)) for column in group]

    effects = ranking._try_columns(np.arange(1000), trial, noise=0.1, n_trials=64)
    assert sorted(effect.column for effect in effects) == list(range(1000)) and len(groups) <= 64
    if len(needed) < 1000:
        assert {effect.column for effect in effects if effect.change} == needed


@pytest.mark.slow
def test_a_very_wide_table_gets_few_refits_and_its_signal_one_of_its_own(monkeypatch):
    frame, widths = two_sides(40, 2999), []
    model = GPGC(**QUICK).fit(frame)
    refit = ranking._refit
    monkeypatch.setattr(
        ranking, "_refit", lambda model, X, **c: widths.append(X.shape[1]) or refit(model, X, **c)
    )
    effects = ranking.Ranking.of(model, model.rows_, np.arange(40) % 2).effects
    assert len(widths) == 14 and widths.count(2999) == 6 and len(effects) == 3000
    assert [effect.group_size for effect in effects if effect.column == 2999] == [1]


def test_a_sample_and_a_shorter_search_are_announced(monkeypatch):
    monkeypatch.setattr(ranking, "_SAMPLE_SIZES", (100, 100))
    monkeypatch.setattr(ranking, "_MOST_WORK", 8000)
    explanation = explain(AdaptiveGPGC(min_cluster_size=150, **QUICK).fit(two_sides(600, 1)))
    assert changes(explanation).tolist() == pytest.approx([1, 0], abs=0.1)
    used = "a sample of 100 rows, population_size=8, generations=1 and min_cluster_size=25."
    assert used in prose(explanation)


def test_a_model_chosen_from_the_front_is_refitted_with_its_number_of_clusters():
    frame = two_sides(120, 0).assign(
        other=np.random.default_rng(1).normal(np.arange(120) // 60 * 30)
    )
    model = AdaptiveGPGC(**QUICK).fit(frame)
    assert model.n_clusters_ == 4
    model.select(model.front_.index[model.front_.n_clusters == 2][0])
    explanation = explain(model)
    assert "n_clusters=2" in prose(explanation)
    assert changes(explanation).tolist() == pytest.approx([1, 0], abs=0.1)


def test_refits_leave_the_model_and_its_checkpoint_alone(tmp_path, capsys):
    model = GPGC(**QUICK).fit(two_sides(40, 1))
    expected, path = str(explain(model)), tmp_path / "checkpoint"
    path.write_text("of another fit")
    model.set_params(checkpoint=path, verbose=1, random_state=None, time_limit=1e-9)
    assert str(explain(model)) == expected
    assert path.read_text() == "of another fit" and capsys.readouterr() == ("", "")


def test_a_stored_ranking_reads_back_and_must_cover_the_columns():
    model = GPGC(**QUICK).fit(two_sides(40, 1))
    findings = Findings.of(model, model.rows_)
    stored = json.loads(json.dumps(findings.to_json()))
    assert Findings.from_json(stored, model) == findings
    stored["ranking"][0].pop()
    with pytest.raises(ValueError, match="other columns"):
        Findings.from_json(stored, model)


def test_the_ranking_in_a_file_of_release_1_is_made_again_or_withheld(tmp_path, capsys):
    path = OLD_MODELS / "gpgc-aic.json"
    model, attachments = read_model(path)
    assert attachments["findings"]["effects"] and not main(["explain", str(path)])
    table = str(explain(load(path))).split("How much the partition changes")[1]
    assert table in capsys.readouterr().out

    write_model(file_document(model, True), tmp_path / "bare.json", **attachments)
    assert not main(["explain", str(tmp_path / "bare.json")])
    shown = capsys.readouterr().out
    assert "ranking of the columns is not shown" in shown and "Simplified from" in shown
    assert "How much the partition changes" not in shown
