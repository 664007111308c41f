"""Neither copies of rows nor their order hide clusters or change them."""

import json

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import load_wine
from sklearn.metrics import adjusted_rand_score

from gpclust import AdaptiveGPGC, load
from gpclust.geometry.tables import build_tables
from gpclust.tables.preparation import prepare
from tests.everyday import KINDS, everyday_table
from tests.release1.cases import STORED

QUICK = {"population_size": 32, "generations": 3, "random_state": 0}

rng, y = np.random.default_rng(0), np.arange(300) % 3
X = rng.normal(np.array([[0, 0, 0, 0], [1, 1, 0, 1], [0, 1, 1, -1]])[y] * 10 + 20)
NOISY = np.c_[X, rng.random((300, 10))]
# The blobs, the rows that follow them, and the number of clusters if it is plain.
COPIES = {
    "far away": (X, np.zeros((2700, 4)), 4),
    "between": (X, np.tile(X.mean(axis=0), (900, 1)), 4),
    "in a blob": (X, X[:1].repeat(2700, axis=0), 3),
    "many in the blobs": (X, X[:30].repeat(50, axis=0), 3),
    "many anywhere": (X, rng.uniform(0, 40, (30, 4)).repeat(50, axis=0), None),
    "a whole blob": (X, X[y == 0].repeat(20, axis=0), 3),
    "rounded": (X[:, :2].round(), np.zeros((2700, 2)), 4),
    "with noise columns": (NOISY, np.zeros((5000, 14)), 4),
    "near, with noise columns": (NOISY, rng.normal(0, 1e-9, (900, 14)), None),
    "near every row": (X, rng.normal(X.repeat(9, axis=0), 1e-9), 3),
}


def assert_same_partition(first, second):
    np.testing.assert_array_equal(pd.factorize(first)[0], pd.factorize(second)[0])


@pytest.mark.parametrize("case", COPIES)
def test_copies_hide_no_cluster(case):
    blobs, copies, n_clusters = COPIES[case]
    rows = np.r_[blobs, copies]
    model = AdaptiveGPGC(**QUICK).fit(rows)
    assert adjusted_rand_score(y, model.labels_[:300]) == 1
    assert n_clusters in (None, model.n_clusters_)
    np.testing.assert_array_equal(model.predict(rows), model.labels_)


def test_repeating_the_whole_table_changes_nothing():
    wine = load_wine().data
    once, often = (AdaptiveGPGC(**QUICK).fit(np.tile(wine, (n, 1))) for n in (1, 12))
    np.testing.assert_array_equal(often.labels_, np.tile(once.labels_, 12))


def test_copies_of_rounded_values_show_the_density():
    sides = np.arange(3000) % 2
    values = np.random.default_rng(0).normal(5 * sides[:, None] * [1, 0], 1)
    grid = np.indices((34, 19)).reshape(2, -1).T - 9  # Every value occurs, so only counts differ.
    labels = AdaptiveGPGC(**QUICK).fit_predict(np.r_[(3 * values).round(), grid])
    assert adjusted_rand_score(sides, labels[:3000]) > 0.9


def test_far_outliers_do_not_make_near_copies_of_the_other_rows():
    outliers = np.random.default_rng(0).uniform(1e8, 1e9, (80, 4))
    labels = AdaptiveGPGC(**QUICK).fit_predict(np.r_[X, outliers])
    assert adjusted_rand_score(y, labels[:300]) == 1


def test_the_least_size_counts_every_copy():
    rows = np.r_[X, X[y < 2].repeat(2, axis=0), X[y == 2].repeat(3, axis=0)]
    labels = AdaptiveGPGC(min_cluster_size=250, **QUICK).fit_predict(rows)
    assert np.bincount(labels).tolist() == [300, 300, 400]


@pytest.mark.slow
@pytest.mark.parametrize(
    "make",
    [
        pytest.param(lambda: load_wine().data, id="wine"),
        *(pytest.param(lambda k=kind: everyday_table(k, 0, (150, 5)), id=kind) for kind in KINDS),
        pytest.param(lambda: np.concatenate(COPIES["near every row"][:2]), id="near-copies"),
        pytest.param(
            lambda: everyday_table("counts", 1, (4500, 20)), id="subsampled", marks=pytest.mark.slow
        ),
    ],
)
def test_the_order_of_rows_changes_nothing(make, tmp_path):
    rows = make()
    order = np.random.default_rng(11).permutation(len(rows))
    first = AdaptiveGPGC(**QUICK).fit(rows)
    tables = build_tables(prepare(AdaptiveGPGC(scale=True), rows[order]).rows, 30)
    AdaptiveGPGC(**QUICK).fit(rows[order], tables=tables).save(tmp_path / "model.json")
    second = load(tmp_path / "model.json")
    pd.testing.assert_frame_equal(first.front_, second.front_, check_exact=True)
    assert_same_partition(first.labels_[order], second.labels_)
    halfway = (rows[:100] * 1.0 + rows[50:150]) / 2  # On a grid, these tie between rows.
    for model in (first, second):
        model.select(model.front_.index[-1])
    assert_same_partition(
        np.r_[first.labels_[order], first.predict(halfway)],
        np.r_[second.labels_, second.predict(halfway)],
    )


def test_a_model_of_release_1_still_measures_among_all_its_rows_in_their_order(tmp_path):
    load(STORED / "models/gpgc-adaptive.json").save(tmp_path / "model.json")
    model = load(tmp_path / "model.json")
    np.testing.assert_array_equal(model._training.graph.rows, model.rows_)


@pytest.mark.parametrize("n_distinct", [45, 300])
def test_repeats_that_differ_by_rounding_give_the_result_of_exact_repeats(n_distinct):
    rows = X[:n_distinct]
    rounded = [rows, rows.astype(np.float32), *(rows.round(places) for places in (3, 4, 5, 6))]
    exact = AdaptiveGPGC(**QUICK).fit(np.tile(rows, (len(rounded), 1)))
    model = AdaptiveGPGC(**QUICK).fit(np.concatenate(rounded))
    assert model.n_neighbors_ == exact.n_neighbors_ and model.n_clusters_ == 3
    np.testing.assert_array_equal(model.labels_, exact.labels_)


def test_a_checkpoint_resumes_although_other_columns_were_selected_for_it(tmp_path):
    path = tmp_path / "search.json"
    model = AdaptiveGPGC(checkpoint=path, time_limit=1e-9, **QUICK).fit(NOISY)
    assert 9 not in model.selected_features_
    content = json.loads(path.read_bytes())
    content["population"][0] = ["I1F9"]
    path.write_text(json.dumps(content))
    assert 9 in model.set_params(time_limit=None).fit(NOISY).selected_features_
    assert len(model.history_) == 3 and not path.exists()
