"""What the figures draw."""

import json
import shutil
from itertools import combinations

import numpy as np
import pandas as pd
import pytest

from gpclust.analysis.figures import ari_by_size, critical_difference, curves, maps, sweep, trees
from gpclust.analysis.map_points import read_points, write_points
from gpclust.analysis.results import read_results
from gpclust.runtime.digests import array_digest
from gpclust.study.storage.prepared import write_data
from tests.analysis.studies import TRUTH, change, experiment, write_study
from tests.study.in_process import run_study


def test_a_sweep_has_a_panel_for_each_dataset(tmp_path):
    scores = {"gp(n_trees=1)": [0.2, 0.2], "gp(n_trees=7)": [0.5, 0.7]}
    first, _ = sweep.draw(experiment(tmp_path, {"a": scores, "b": scores})).axes
    assert [label.get_text() for label in first.get_xticklabels()] == ["1", "7"]
    assert first.containers[0].lines[0].get_ydata().tolist() == pytest.approx([1, 3])


def test_a_long_sweep_has_a_trend(tmp_path):
    scores = {f"gp(n_trees={t})": [t**2 / 100] for t in range(1, 6)}
    (panel,) = sweep.draw(experiment(tmp_path, {"a": scores})).axes
    places, trend = panel.lines[-1].get_data()
    assert len(places) > 5 and trend == pytest.approx((places + 1) ** 2)


def test_one_size_is_held_while_the_other_varies(tmp_path):
    sizes = {"a": (1595, 5), "b": (1598, 20), "c": (1596, 75), "d": (5800, 20)}
    scores = {name: {"doc": [i / 10]} for i, name in enumerate(sizes)}
    panels = ari_by_size.draw(experiment(tmp_path, scores, sizes=sizes)).axes
    assert [panel.get_title() for panel in panels] == ["1,595 to 1,598 rows", "20 features"]
    assert [panel.containers[0].lines[0].get_xydata().tolist() for panel in panels] == [
        [[5, 0], [20, 0.1], [75, 0.2]],
        [[1598, 0.1], [5800, 0.3]],
    ]


@pytest.mark.parametrize(
    ("n_datasets", "bars"), [(1, [[1, 2, 3]]), (5, [[1, 2], [2, 3]]), (20, [])]
)
def test_bars_join_the_methods_that_cannot_be_told_apart(tmp_path, n_datasets, bars):
    row = {"x": [0.9], "y": [0.5], "z": [0.1]}
    own = experiment(tmp_path, {f"d{i}": row for i in range(n_datasets)})
    (axes,) = critical_difference.draw(own).axes
    assert [list(line.get_xdata()) for line in axes.lines if line.get_linewidth() > 3] == bars


def test_the_middle_run_is_drawn_with_every_node(tmp_path):
    own = experiment(tmp_path, {"a": {"gpgc-st": [0.9, 0.1, 0.5], "kmeans": [0.3]}})
    title, *nodes, _ = (text.get_text() for text in trees.draw(own).axes[0].texts)
    assert title.startswith("gpgc-st, seed 2: K = 12, ARI 0.50")
    assert nodes == ["I0F0", "I1F3", "0.5", "max", "+"]


def test_a_cluster_is_drawn_like_its_true_partner():
    truth = np.array([0, 0, 0, 1, 1, 1, 1, -1, 1])
    assert maps.matched(np.array([5, 5, 5, 0, 0, 0, 2, 7, -1]), truth).tolist() == [
        *(0, 0, 0, 1, 1, 1, 2, 3, -1)
    ]
    split_and_merged = maps.matched(np.array([0, 0, 1, 2, 2, 2]), np.array([0, 0, 0, 1, 1, 2]))
    assert split_and_merged.tolist() == [0, 0, 3, 1, 1, 1]
    assert maps.matched(np.full(9, -1), truth).tolist() == [-1] * 9


@pytest.fixture
def folder(tmp_path):
    """Of a study whose data is at data/gone.parquet, two levels up."""
    (tmp_path / "results/mine").mkdir(parents=True)
    return tmp_path / "results/mine"


def test_the_numbers_of_crowded_clusters_do_not_touch(tmp_path, folder):
    own = experiment(folder, {"a": {"kmeans": [0.3]}})
    X = np.random.default_rng(0).random((len(TRUTH), 2))  # so all clusters have about one middle
    write_data(tmp_path / "data/gone.parquet", X, TRUTH)
    own.datasets["data_digest"] = array_digest(X)
    own.datasets["n_features"] = 2
    write_points(own)
    figure = maps.draw(own)
    figure.draw_without_rendering()
    numbers = figure.axes[0].texts
    assert sorted(int(number.get_text()) for number in numbers) == sorted(set(TRUTH))
    for one, other in combinations(numbers, 2):
        assert not one.get_window_extent().overlaps(other.get_window_extent())


def test_maps_need_the_data_once(tmp_path, folder):
    own = experiment(folder, {"a": {"gpgc-st": [0.9], "kmeans": [0.3]}})
    write_points(own)
    assert "need the feature values" in maps.draw(own).texts[0].get_text()

    X = np.random.default_rng(0).normal(TRUTH[:, None], 0.05, (len(TRUTH), 5))
    write_data(tmp_path / "data/gone.parquet", X, TRUTH)
    write_points(own)
    assert read_points(own).empty  # These are not the values that the runs had.
    own.datasets["data_digest"] = array_digest(X)
    write_points(own)
    points = read_points(own)
    centres = points.query("features == 'all'").groupby(TRUTH)[["x", "y"]]
    assert centres.std().max(axis=None) < centres.mean().diff().abs().max(axis=1).min() / 3

    shutil.rmtree(tmp_path / "data")
    write_points(own)
    pd.testing.assert_frame_equal(read_points(own), points)
    assert [axes.get_title().split("\n") for axes in maps.draw(own).axes] == [
        ["Truth", "on all 5 features"],
        ["gpgc-st, seed 0", "K = 10, ARI 0.90", "on all 5 features"],
        ["kmeans, seed 0", "K = 10, ARI 0.30", "on all 5 features"],
        ["Truth", "on the 2 features", "of gpgc-st"],
        ["gpgc-st, seed 0", "K = 10, ARI 0.90", "on its 2 features"],
    ]


@pytest.mark.parametrize(
    ("method", "axis"),
    [
        ("gpgc-aic", "Fitness"),
        ("gpkm-mt-intra", "Objective: intra"),
        ("gpkm-mt-conn", "Objective: connectedness"),
    ],
)
def test_curves_of_a_parsimony_sweep_show_the_objective_without_its_penalty(tmp_path, method, axis):
    """One individual and one generation, so the penalty cannot change which is the best."""
    search = {
        "population_size": 1,
        "generations": 1,
        "n_elites": 0,
        "tournament_size": 1,
        "n_trees": 2,
    }
    config = {
        "datasets": ["iris"],
        "methods": [method],
        "seeds": 1,
        "grid": {"parsimony": [0, 0.01]},
    }
    folder = run_study(tmp_path, config | {"method_definitions": {method: search}})[0]
    own = read_results(folder).experiment("main")
    plain, penalised = own.generations["best_fitness"]
    assert abs(penalised / plain - 1) > 0.05
    (panel,) = curves.draw(own).axes
    assert panel.get_ylabel() == axis
    assert [line.get_ydata()[-1] for line in panel.lines] == pytest.approx([plain, plain])


def test_a_parameter_that_changes_the_objective_gets_its_own_panel(tmp_path):
    write_study(tmp_path, {"a": {"gpkm-a": [0.5], "gpkm-b": [0.5], "gpkm-c": [0.5]}})
    given = [
        {"objective": "intra", "n_clusters": k, "generations": n}
        for k, n in ((3, 9), (3, 5), (8, 9))
    ]
    change(tmp_path, "runs", parameters=list(map(json.dumps, given)))
    axes = curves.draw(read_results(tmp_path).experiment("main")).axes
    assert [(panel.get_ylabel().replace("\n", " "), len(panel.lines)) for panel in axes] == [
        ("Objective: intra, n_clusters=3", 2),
        ("Objective: intra, n_clusters=8", 1),
    ]
