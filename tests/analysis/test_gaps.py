"""Results with gaps and repeats, as when the files of several studies are concatenated."""

import re

import numpy as np
import pandas as pd
import pytest

from gpclust.analysis.catalog import FIGURE_MAKERS
from gpclust.analysis.latex import to_document
from gpclust.analysis.outputs import (
    FIGURES,
    TABLES,
    Outputs,
    experiment_files,
    study_files,
)
from gpclust.analysis.report.findings import findings
from gpclust.analysis.results import read_results
from gpclust.cli.main import main
from tests.analysis.studies import join, made, rows_of, text

pytestmark = pytest.mark.filterwarnings("error::RuntimeWarning", "error::UserWarning")

HIGH, LOW = np.linspace(0.8, 0.9, 6), np.linspace(0.3, 0.4, 6)
METHODS = ("gpgc-aic", "kmeans", "ng-3nn", "optics", "gp(n_trees=1)", "gp(n_trees=3)")
DATASETS = ("50d20c", "10d10c", "cells", "bare")


def joined(folder, *scores):
    return read_results(join(folder, *({"scores": each} for each in scores))).experiment("main")


def random_studies(rng, **outputs):
    """Parts of one grid of scores, each without random cells and seeds. They may overlap."""
    grid = {(d, m): rng.integers(1, 9, size=6) / 8 for d in DATASETS for m in METHODS}
    studies = []
    for _ in range(rng.integers(1, 4)):
        labelled, kept = rng.random() < 0.75, rng.choice([0.6, 0.9, 1])
        datasets = rng.permutation(DATASETS[:-1])[: rng.integers(1, 4)] if labelled else ["bare"]
        methods = rng.permutation(METHODS)[: rng.integers(1, 7)].tolist()
        scores = {
            str(d): {
                m: grid[d, m][: 1 if m in ("ng-3nn", "optics") else rng.integers(1, 7)]
                for m in [m for m in methods if rng.random() < kept] or methods[:1]
            }
            for d in datasets
        }
        name = "main" if rng.random() < 0.8 else "other"
        studies.append({"scores": scores, "labelled": labelled, "experiment": name, **outputs})
    return studies


@pytest.mark.slow
@pytest.mark.parametrize(
    "seed", [0, *(pytest.param(seed, marks=pytest.mark.slow) for seed in range(1, 16))]
)
def test_random_gaps_give_every_table_and_figure(tmp_path, seed):
    studies = random_studies(np.random.default_rng(seed), tables=TABLES, figures=[])
    assert main(["analyze", str(join(tmp_path, *studies))]) == 0
    for path in [*tmp_path.glob("tables/**/*.md"), tmp_path / "report.html"]:
        assert not re.search(r"\bnan\b|<NA>", path.read_text(), re.IGNORECASE), path
    for name, experiment in read_results(tmp_path).experiments.items():
        cells = {}
        for study in (study for study in studies if study["experiment"] == name):
            for dataset, methods in study["scores"].items():
                for method, scores in methods.items():
                    cells[dataset, method] = max(scores, cells.get((dataset, method), []), key=len)
        tables = {t: pd.read_parquet(tmp_path / f"tables/{name}/{t}.parquet") for t in TABLES}
        means = tables["summary"].set_index(["dataset", "method"])["fitness_mean"]
        assert means.to_dict() == pytest.approx({k: 50 * v.mean() for k, v in cells.items()})

        datasets, methods = map(set, zip(*cells, strict=True))
        ranked = datasets - {"bare"} or datasets
        whole = [d for d in ranked if all((d, m) in cells for m in methods)]
        assert {*tables["wins"]["n_datasets"], *tables["ranks"]["n_datasets"]} == {len(whole)}
        for table in ("summary", "comparison", "significance", "wins", "ranks", "time_vs_ari"):
            shown = (tmp_path / f"tables/{name}/{table}.md").read_text()
            assert ("There are no runs of" in shown) == (len(cells) < len(datasets) * len(methods))
        assert tables["comparison"].query("is_reference")["method"].nunique() == 1
        for kind, module in FIGURE_MAKERS.items():
            subject = experiment.on(min(datasets)) if kind in ("trees", "maps") else experiment
            figure = module.draw(subject)
            assert figure.axes or figure.texts, kind


@pytest.mark.slow
def test_studies_with_nothing_in_common_give_every_file(tmp_path):
    first = {"scores": {"a": {"gpgc-aic": HIGH, "kmeans": LOW}}}
    second = {"scores": {"b": {"gpgc-st": HIGH, "optics": [0.5]}}}
    outputs = Outputs(TABLES, FIGURES)
    assert main(["analyze", str(join(tmp_path, first, second | outputs._asdict()))]) == 0
    files = [*experiment_files("main", outputs, ["a", "b"]), *study_files()]
    assert all((tmp_path / path).stat().st_size for path in files)
    assert "No dataset has a score for every method" in (tmp_path / "report.html").read_text()


def test_methods_are_ranked_only_where_all_ran(tmp_path):
    own = joined(tmp_path, {"a": {"x": LOW, "y": HIGH}}, {"b": {"x": HIGH}, "c": {"x": HIGH}})
    assert made("wins", own).frame[["n_datasets", "wins"]].to_numpy().tolist() == [[1, 0], [1, 1]]
    assert "There are no runs of y on b and c. Only the datasets" in text("ranks", own)
    assert "The mean ARI is 0.850 for y and 0.350 for x" in findings(own)[0]
    assert "There are no runs of y on b and c." in findings(own)


def test_a_gap_moves_no_score_to_another_dataset(tmp_path):
    own = joined(tmp_path, {"a": {"x": LOW, "y": HIGH}}, {"b": {"z": LOW, "y": HIGH}})
    (section,) = made("f_measure", own).sections
    assert rows_of(section) == [
        ("a", "0.350 ± 0.037", "(+) 0.850 ± 0.037", "no runs"),
        ("b", "no runs", "0.850 ± 0.037", "0.350 ± 0.037"),
        ("Better / worse", "", "1 / 0", ""),
        ("Cliff's delta", "", "1.00", ""),
    ]
    assert "no runs" in to_document([section])
    assert "in 1 of 1 comparison." in made("f_measure", own).findings[0]
    assert "Nothing is tested where a method or the reference has no result" in text(
        "comparison", own
    )


def test_a_sweep_has_one_first_value(tmp_path):
    one, two, three = (f"gp(n_trees={n})" for n in (1, 2, 3))
    whole = {"a": {one: [0.2], two: [0.4], three: [0.6]}}
    own = joined(tmp_path, whole, {"b": {two: [0.1], three: [0.9]}, "c": {one: [0.1], two: [0.9]}})
    table = made("sweep", own).frame
    np.testing.assert_allclose(table["relative_fitness"], [1, 2, 3, np.nan, np.nan, 1, 9])
    assert "| Mean | 1.000 | 2.000 | **3.000** |" in text("sweep", own)
    assert (
        made("sweep", own).findings[0].endswith("3.00 times that at 1, on average over 1 dataset.")
    )


def test_scores_and_times_come_from_the_same_datasets(tmp_path):
    own = joined(tmp_path, {"a": {"x": [0.2], "y": [0.4]}, "b": {"x": [0.9], "y": [0.1]}})
    own.runs["seconds"] = [1, 2, 3, np.nan]
    table = made("time_vs_ari", own).frame
    np.testing.assert_allclose(table[["mean", "seconds"]], [[0.2, 1], [0.4, 2]])
    own.runs["seconds"] = np.nan
    assert "No dataset has" in FIGURE_MAKERS["time_vs_ari"].draw(own).texts[0].get_text()


def test_a_repeated_run_counts_once(tmp_path):
    scores = {"a": {"gpgc-aic": HIGH[:3], "kmeans": LOW[:3]}}
    own = joined(tmp_path, scores, scores)
    assert (len(own.runs), len(own.generations), len(own.with_labels(own.runs))) == (6, 30, 6)
    assert not made("comparison", own).frame["mark"].any()


@pytest.mark.parametrize(
    ("other", "message"),
    [
        ({"scores": {"a": {"x": [0.9]}}}, "disagree about dataset a, method x, seed 0"),
        ({"scores": {"a": {"y": [0.5]}}, "labelled": False}, "disagree about dataset a;"),
    ],
)
def test_one_name_for_two_things_gets_one_line(tmp_path, capsys, other, message):
    assert main(["analyze", str(join(tmp_path, {"scores": {"a": {"x": [0.5]}}}, other))]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line
