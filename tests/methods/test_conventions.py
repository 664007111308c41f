"""Every GP estimator behaves as scikit-learn's users expect."""

import copy
import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.impute import SimpleImputer
from sklearn.model_selection import GridSearchCV
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

from gpclust import GPGC, AdaptiveGPGC, GPKMeans, load
from tests import reference
from tests.samples import KINDS, awkward_data

QUICK = {"population_size": 24, "generations": 3, "random_state": 0}
ESTIMATORS = [GPGC(**QUICK), AdaptiveGPGC(**QUICK), GPKMeans(3, n_trees=2, **QUICK)]


@pytest.fixture(params=ESTIMATORS, ids=lambda estimator: type(estimator).__name__)
def estimator(request):
    return clone(request.param)


@pytest.fixture(scope="module")
def frame():
    rng = np.random.default_rng(0)
    values = rng.normal(10 * np.eye(3)[np.repeat([0, 1, 2], 25)] + 50)
    return pd.DataFrame(values, columns=["a", "b", "c"], index=rng.permutation(75) + 100)


@parametrize_with_checks([GPGC(population_size=64, generations=8), AdaptiveGPGC(**QUICK)])
def test_scikit_learns_checks(estimator, check):
    check(estimator)


def test_dataframes_are_matched_by_their_column_names(estimator, frame):
    labels = estimator.fit(frame).labels_
    assert estimator.feature_names_in_.tolist() == ["a", "b", "c"]
    assert estimator.predict(frame[["c", "a", "b"]].assign(d=1)).tolist() == labels.tolist()
    with pytest.raises(ValueError, match="no column 'c'"):
        estimator.predict(frame.rename(columns={"c": "d"}))
    mixed = frame.assign(a=frame["a"].round().astype("Int64"), b=frame["b"] > 55)
    expected = clone(estimator).fit(mixed.to_numpy(float))
    assert estimator.fit(mixed).formulas_ == expected.formulas_


def test_it_ends_a_pipeline_and_can_be_tuned(estimator, frame):
    gappy = frame.mask(np.arange(frame.size).reshape(frame.shape) == 4)
    pipeline = make_pipeline(SimpleImputer().set_output(transform="pandas"), estimator)
    labels = pipeline.fit_predict(gappy)
    np.testing.assert_array_equal(pipeline.predict(gappy), labels)
    assert list(pipeline[-1].feature_names_in_) == ["a", "b", "c"]
    grid = GridSearchCV(estimator, {"generations": [1, 2]}, scoring="adjusted_rand_score", cv=2)
    assert np.isfinite(grid.fit(frame, np.repeat([0, 1, 2], 25)).best_score_)


def test_pickled_and_saved_models_predict_alike(estimator, frame, tmp_path):
    estimator.fit(frame).save(tmp_path / "model.json")
    new = frame + np.random.default_rng(1).normal(0, 4, frame.shape)
    for twin in (pickle.loads(pickle.dumps(estimator)), load(tmp_path / "model.json")):
        assert twin.get_params() == estimator.get_params()
        # Indexes of the rows are not stored, but built again at the first prediction.
        assert vars(twin).keys() == vars(estimator).keys() - {*estimator._caches}
        np.testing.assert_array_equal(twin.labels_, estimator.labels_)
        np.testing.assert_array_equal(twin.predict(new), estimator.predict(new))


@pytest.mark.parametrize("kind", KINDS)
def test_a_training_row_is_predicted_its_own_label(estimator, kind):
    X = awkward_data(kind, 0)
    labels = estimator.fit(X).labels_
    np.testing.assert_array_equal(estimator.predict(X[::-1]), labels[::-1])


def test_a_new_row_takes_the_cluster_of_its_most_similar_candidate():
    X, new = np.split(np.random.default_rng(0).uniform(-5, 5, (400, 3)), [200])
    model = GPGC(**QUICK).fit(X)
    rows, queries = (reference.scale(X), (new - X.min(axis=0)) / np.ptp(X, axis=0))
    candidates = np.linalg.norm(queries[:, None] - rows, axis=2).argsort(axis=1)[:, :6]
    everyone = sum(reference.evaluate(f, queries[:, None], rows) for f in model.formulas_)
    np.testing.assert_array_equal(model.similarity(new, X), np.broadcast_to(everyone, (200, 200)))
    best = np.take_along_axis(model.similarity(new, X), candidates, 1).argmax(axis=1)
    expected = model.labels_[candidates[np.arange(200), best]]
    assert (expected != model.labels_[candidates[:, 0]]).any()
    np.testing.assert_array_equal(model.predict(new), expected)


@pytest.fixture(scope="module")
def client():
    from gpclust.execution.connection import cluster_client

    with cluster_client(1) as client:
        yield client


@pytest.mark.slow
def test_a_live_client_is_shared_by_clones_and_left_out_of_copies(
    estimator, frame, client, tmp_path
):
    expected = clone(estimator).fit(frame)
    twin = clone(make_pipeline(estimator.set_params(client=client)))[-1]
    assert twin is not estimator and twin.client is client is estimator.client
    assert twin.fit(frame).formulas_ == expected.formulas_
    twin.save(tmp_path / "model.json")
    for other in (
        pickle.loads(pickle.dumps(twin)),
        copy.deepcopy(twin),
        load(tmp_path / "model.json"),
    ):
        assert other.client is None and twin.client is client
        np.testing.assert_array_equal(other.predict(frame), expected.labels_)
