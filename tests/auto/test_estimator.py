import json

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist
from sklearn.datasets import make_circles, make_moons
from sklearn.metrics import adjusted_rand_score

from gpclust import AdaptiveGPGC, load
from gpclust.auto.words import WORDS
from gpclust.cli.main import main
from gpclust.datasets import make_ellipsoids, make_gaussian
from gpclust.explain import explain
from gpclust.formats.documents import checksum
from gpclust.metrics import cluster_quality
from gpclust.runtime.errors import InputError
from tests.auto.plain import Plain, components
from tests.reference import load_handl, scale
from tests.samples import KINDS, awkward_data

QUICK = {"population_size": 32, "generations": 3, "random_state": 0}


@pytest.fixture(scope="module")
def data():
    """Five clusters in the columns a to c, and two columns of noise."""
    X, y = make_gaussian(3, 5, cluster_sizes=(50, 70), random_state=3)
    wide = np.hstack([X, np.random.default_rng(0).random((len(X), 2))])
    return pd.DataFrame(wide, columns=[*"abc", "junk", "more junk"]), y


@pytest.fixture
def model(data):
    return AdaptiveGPGC(**QUICK).fit(data[0])


@pytest.mark.slow
@pytest.mark.parametrize(
    "make",
    [
        lambda: make_moons(500, noise=0.06, random_state=0),
        lambda: make_circles(800, noise=0.04, factor=0.5, random_state=0),
        lambda: make_gaussian(10, 20, random_state=0),
        lambda: make_ellipsoids(50, 20, random_state=0),
    ],
    ids=["moons", "circles", "gaussian", "ellipsoids"],
)
def test_the_defaults_find_clusters_of_many_shapes(make):
    X, y = make()
    model = AdaptiveGPGC(random_state=0).fit(X)
    assert adjusted_rand_score(y, model.labels_) > 0.85
    assert len(explain(model).formulas) == (model.family_ == "valleys")
    assert model.front_.n_nodes.max() <= 25


@pytest.mark.slow
def test_noise_columns_change_nothing_on_a_published_file(published_data):
    X, y = load_handl("10d10cGaussian")
    noisy = np.hstack([X, np.random.default_rng(0).random((len(X), 10))])
    labels = AdaptiveGPGC(**QUICK).fit_predict(noisy)
    np.testing.assert_array_equal(labels, AdaptiveGPGC(**QUICK).fit_predict(X))
    assert adjusted_rand_score(y, labels) > 0.9
    blind = AdaptiveGPGC(select_features=False, **QUICK).fit(noisy)
    assert len(blind.selected_features_) == 20
    assert adjusted_rand_score(y, blind.labels_) < adjusted_rand_score(y, labels)


def test_days_are_clustered_by_rainfall_and_not_by_weekday():
    rng = np.random.default_rng(0)
    is_wet = rng.random(730) < 0.4
    rain = np.where(is_wet, rng.normal(14, 2, 730), np.abs(rng.normal(0, 1.5, 730))).round(1)
    model = AdaptiveGPGC(**QUICK).fit(np.column_stack([np.arange(730) % 7, rain]))
    assert model.selected_features_.tolist() == [1]
    assert adjusted_rand_score(is_wet, model.labels_) > 0.95


def test_every_row_of_the_front_is_a_model_that_its_formula_and_merges_give(data):
    model = AdaptiveGPGC(scale=True, **QUICK).fit(data[0])
    X = scale(data[0].to_numpy())
    plain, front = Plain(X[:, :3], model.n_neighbors_), model.front_
    assert model.selected_features_.tolist() == [0, 1, 2] and front.n_clusters.nunique() > 4
    for row in front.itertuples():
        assert model.select(row.Index) is model and model.formulas_ == [row.formula]
        assert model.front_.selected.tolist() == (front.index == row.Index).tolist()
        links = np.arange(len(X)), model.links_
        chosen = plain.links(row.formula, 4)
        crosses = model.labels_[chosen] != model.labels_
        assert row.family != "valleys" or not crosses.any()
        np.testing.assert_array_equal(model.links_[~crosses], chosen[~crosses])
        np.testing.assert_array_equal(model.labels_, components(len(X), links, model.merges_.T))
        assert model.n_clusters_ == row.n_clusters == model.labels_.max() + 1
        assert model.family_ == row.family and model.objective_value_ == row.objective_value
        assert row.objective_value == pytest.approx(plain.objective(model.labels_), abs=1e-8)
        measures = row.connectedness, row.sparsity, row.separation
        assert cluster_quality(X[:, :3], model.labels_)[:3] == pytest.approx(measures)
        assert model.fitness_ == pytest.approx(cluster_quality(X, model.labels_).fitness, rel=1e-9)
    with pytest.raises(InputError, match=f"no row 99: it has 0 to {len(front) - 1}"):
        model.select(99)


def test_a_row_of_the_front_has_the_most_agreement_for_its_size(model, data):
    sizes = [np.bincount(model.candidate_labels(row)).min() for row in model.candidates_.index]
    offered = model.candidates_[np.array(sizes) >= model.min_cluster_size_]
    most = offered[offered.view == model.view_].groupby("n_clusters").agreement.max()
    assert model.front_.agreement.tolist() == most.tolist()
    assert {*range(1, 11)} <= {*most.index} and most.idxmax() == 5
    assert model.front_.n_clusters[model.front_.selected].tolist() == [5]
    assert adjusted_rand_score(data[1], model.labels_) > 0.95


def test_a_new_row_takes_the_cluster_of_its_most_similar_candidate():
    X, new = np.split(np.random.default_rng(0).random((500, 2)), [200])
    model = AdaptiveGPGC(n_clusters=8, scale=False, **QUICK).fit(X)
    formula = (
        "sub(mul(mutual, abssub(density, candidate_density)), mul(I1F0, sub(shared, distance)))"
    )
    model.candidates_["family"] = "valleys"
    model.formulas_, plain = [formula], Plain(X, model.n_neighbors_)
    expected = model.labels_[plain.links(formula, 4, new)]
    assert (expected != model.labels_[plain.links("0", 4, new)]).any()
    np.testing.assert_array_equal(model.predict(new), expected)


@pytest.mark.parametrize("word", WORDS)
def test_the_similarity_ranks_candidates_as_the_fit_and_predict_do(word):
    X, new = np.split(np.random.default_rng(0).random((160, 2)), [100])
    model = AdaptiveGPGC(scale=False, **QUICK).fit(X)
    formula, plain = f"abssub(mul({word}, 1.37), I1F0)", Plain(X, model.n_neighbors_)
    model.formulas_ = [formula]
    for rows, apart in ((None, plain.apart), (new, cdist(new, X))):
        candidates = plain.nearest(apart)[0][:, :4]
        matrix = model.similarity(X) if rows is None else model.similarity(rows, X)
        best = np.take_along_axis(matrix, candidates, axis=1).argmax(axis=1)
        chosen = candidates[np.arange(len(best)), best]
        np.testing.assert_array_equal(chosen, plain.links(formula, 4, rows))
        assert matrix.shape == apart.shape and np.isfinite(matrix).all()


@pytest.mark.parametrize("count", [1, 2, 9, 40, 200])
def test_the_number_of_clusters_can_be_given(data, count):
    assert AdaptiveGPGC(n_clusters=count, **QUICK).fit(data[0]).n_clusters_ == count


@pytest.mark.parametrize("size", [80, 200])
def test_no_cluster_is_under_the_least_size(data, size):
    model = AdaptiveGPGC(min_cluster_size=size, **QUICK).fit(data[0])
    assert model.n_clusters_ > 1 or 2 * size > len(data[0])
    for row in model.front_.index:
        assert np.bincount(model.select(row).labels_).min() >= size


def test_hints_that_cannot_be_met_are_named(data):
    with pytest.raises(InputError, match="too few for n_clusters=9 and min_cluster_size=50"):
        AdaptiveGPGC(n_clusters=9, min_cluster_size=50).fit(data[0])
    with pytest.warns(UserWarning, match="not n_clusters=7, which the number of distinct rows"):
        assert AdaptiveGPGC(n_clusters=7, **QUICK).fit(np.eye(5).repeat(9, axis=0)).n_clusters_ == 5


def test_data_with_no_valley_says_so():
    model = AdaptiveGPGC(**QUICK).fit(np.random.default_rng(0).normal(size=(1500, 2)))
    assert model.objective_value_ < 0 and "no natural clusters" in explain(model).to_text()


def test_a_wide_even_cloud_does_not_shatter():
    X = np.random.default_rng(0).random((2000, 20))
    assert AdaptiveGPGC(**QUICK).fit(X).n_clusters_ < 10


@pytest.mark.parametrize(
    ("X", "expected"),
    [
        (np.ones((40, 3)), [0] * 40),
        (np.eye(2), [0, 0]),
        (np.array([[0.0], [1], [9], [10]]), [0, 0, 1, 1]),
        (np.repeat([[0.0, 0], [1, 1], [0, 2]], 50, axis=0), np.repeat([0, 1, 2], 50)),
    ],
    ids=["all equal", "two rows", "four rows", "three points"],
)
def test_degenerate_data(X, expected, tmp_path):
    model = AdaptiveGPGC(**QUICK).fit(X)
    np.testing.assert_array_equal(model.labels_, expected)
    model.save(tmp_path / "model.json")
    np.testing.assert_array_equal(load(tmp_path / "model.json").predict(X), expected)
    assert "Distances are measured" in explain(model).to_text()


@pytest.mark.parametrize("kind", KINDS)
def test_threads_and_resuming_change_nothing(kind, tmp_path):
    X, checkpoint = awkward_data(kind, 5), tmp_path / "search.json"
    expected = AdaptiveGPGC(**QUICK).fit(X)
    AdaptiveGPGC(checkpoint=checkpoint, time_limit=1e-9, **QUICK).fit(X)
    assert checkpoint.exists()
    for options in ({"n_jobs": 3}, {"checkpoint": checkpoint}):
        other = AdaptiveGPGC(**options, **QUICK).fit(X)
        pd.testing.assert_frame_equal(other.front_, expected.front_, check_exact=True)
        np.testing.assert_array_equal(other.history_.mean_fitness, expected.history_.mean_fitness)
        np.testing.assert_array_equal(other.merges_, expected.merges_)


def test_a_loaded_model_can_switch_rows_unless_it_has_only_formulas(model, tmp_path):
    path = tmp_path / "model.json"
    model.save(path)
    pd.testing.assert_frame_equal(load(path).front_, model.front_)
    np.testing.assert_array_equal(load(path).select(2).labels_, model.select(2).labels_)
    model.save(path, formulas_only=True)
    assert "3 of the 5 columns: a, b, c" in explain(load(path)).to_text().replace("\n", " ")
    with pytest.raises(InputError, match="formulas only"):
        load(path).select(0)


def test_a_file_whose_merges_do_not_give_its_labels_is_refused(model, tmp_path):
    path = tmp_path / "model.json"
    model.save(path)
    document = json.loads(path.read_bytes())
    del document["checksum"]
    document["fitted"]["merges"] = [[0, 1]]
    path.write_text(json.dumps(document | {"checksum": checksum(document)}))
    with pytest.raises(InputError, match="the merges give other labels"):
        load(path)


def test_the_explanation_ranks_the_selected_columns():
    rng = np.random.default_rng(0)
    sides = rng.integers(2, size=300)
    frame = pd.DataFrame({"signal": rng.normal(9 * sides), "other": rng.normal(size=300)})
    model = AdaptiveGPGC(select_features=False, **QUICK).fit(frame)
    change = explain(model).importance.set_index("feature").change
    assert change["signal"] > 0.9 and change["other"] < 0.1


def test_the_command_line_fits_and_reports_the_selected_columns(data, tmp_path):
    data[0].to_csv(tmp_path / "data.csv", index=False)
    flags = ["--out", str(tmp_path), "--method", "gpgc-adaptive"]
    assert not main(["fit", str(tmp_path / "data.csv"), *flags])
    assert adjusted_rand_score(data[1], pd.read_csv(tmp_path / "labels.csv").cluster) > 0.95
    assert "structure: junk, more junk" in (tmp_path / "report.html").read_text()


def assert_counts_agree_with_the_front(X, **options):
    model = AdaptiveGPGC(**options).fit(X)
    firsts = model.front_.drop_duplicates("n_clusters")
    assert firsts.selected.any() and len(firsts) > 4
    for row, count in firsts.n_clusters.items():
        given = AdaptiveGPGC(n_clusters=count, **options).fit(X)
        np.testing.assert_array_equal(given.labels_, model.select(row).labels_)
        pd.testing.assert_frame_equal(given.front_, model.front_)


def test_giving_a_number_of_clusters_is_selecting_it_from_the_front():
    assert_counts_agree_with_the_front(awkward_data("uniform", 1, 150), **QUICK)


@pytest.mark.slow
def test_so_it_is_on_penguins(published_data):
    frame = pd.read_csv(published_data / "real/penguins.csv.gz").select_dtypes("number").dropna()
    assert_counts_agree_with_the_front(frame, random_state=0)
