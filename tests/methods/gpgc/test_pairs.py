"""`aggregate`, and new methods on evolved similarities."""

import pickle

import numpy as np
import pytest
import sympy
from sklearn.base import clone

from gpclust import GPGC, InputError, PairClusterer, load
from gpclust.explain import explain
from gpclust.geometry.components import link_components
from gpclust.geometry.neighbors import nearest_neighbors
from gpclust.gp.simplify import depth_of
from gpclust.methods.gpgc.aggregates import aggregated, joining_depth
from tests import reference
from tests.methods.own_code import QUICK, Strongest, blobs

X = blobs(60)
SMALL = QUICK | {"n_trees": 3, "max_depth": 3, "n_candidates": 4, "scale": False}
WAYS = {"sum": np.sum, "mean": np.mean, "max": np.max, "min": np.min, "product": np.prod}


class BestLink(PairClusterer):
    def cluster(self, similarities, seed):
        rows = np.arange(len(self.rows_))
        return link_components(self.candidates_[rows, similarities.argmax(axis=1)])


@pytest.mark.parametrize("aggregate", WAYS)
def test_the_search_the_model_and_a_pair_clusterer_combine_the_trees_alike(aggregate):
    model = GPGC(aggregate=aggregate, **SMALL).fit(X)
    trees = [
        reference.evaluate(text, X[:, None], X) + np.zeros((60, 60)) for text in model.formulas_
    ]
    expected = WAYS[aggregate](trees, axis=0)
    np.testing.assert_array_equal(model.similarity(X), expected)
    candidates = nearest_neighbors(X, 4).indices
    best = np.take_along_axis(expected, candidates, axis=1).argmax(axis=1)
    np.testing.assert_array_equal(model.links_, candidates[np.arange(60), best])
    # This one scores from each tree's outputs, and not by GPGC's kernels.
    short = SMALL | {"generations": 2}
    own = BestLink(aggregate=aggregate, **short).fit(X)
    np.testing.assert_allclose(own.history_.mean_fitness, model.history_.mean_fitness[:2], 1e-12)
    np.testing.assert_array_equal(own.candidates_, candidates)


def test_a_pair_clusterer_is_saved_and_predicts(tmp_path):
    model = Strongest(share=0.7, aggregate="max", **SMALL).fit(X)
    similarities = np.take_along_axis(model.similarity(X), model.candidates_, axis=1)
    np.testing.assert_array_equal(model.cluster(similarities, 0), model.labels_)
    model.save(tmp_path / "model.json")
    for twin in (load(tmp_path / "model.json"), pickle.loads(pickle.dumps(model))):
        assert twin.get_params() == model.get_params()
        np.testing.assert_array_equal(twin.candidates_, model.candidates_)
        np.testing.assert_array_equal(twin.predict(X), model.labels_)
        np.testing.assert_array_equal(twin.predict(X + 0.2), model.predict(X + 0.2))


@pytest.mark.slow
@pytest.mark.parametrize("method", [GPGC, Strongest])
def test_an_explanations_formula_gives_the_clusters(method):
    model = method(aggregate="max", **SMALL).fit(X)
    explanation = explain(model, feature_names=["a", "b", "c"])
    assert ("links" in str(explanation)) == (method is GPGC)
    again = method(**SMALL).evaluate(X, explanation.formulas)
    np.testing.assert_array_equal(again.labels_, model.labels_)
    assert isinstance(explanation.to_sympy(), sympy.Expr)


@pytest.mark.parametrize("aggregate", WAYS)
def test_the_levels_that_join_the_trees_are_counted_without_building_them(aggregate):
    for count in range(1, 18):
        built = aggregated(["F0"] * count, aggregate)
        assert joining_depth(count, aggregate) == depth_of(built[0]) - 1
    with pytest.raises(InputError, match="n_trees"):
        GPGC(n_trees=10**9, aggregate=aggregate).fit(X)


def test_faults_in_a_pair_clusterer_or_an_aggregate_are_named():
    class Short(PairClusterer):
        def cluster(self, similarities): ...

    with pytest.raises(InputError, match=r"must take \(self, similarities, seed\)"):
        Short().fit(X)
    with pytest.raises(InputError, match="takes 3 of a formula's 12 levels"):
        GPGC(aggregate="max", max_depth=10).fit(X)


@pytest.mark.parametrize("method", [GPGC, Strongest])
def test_a_replay_is_the_same_from_the_fits_candidates_and_from_a_file(method, tmp_path):
    data = X.round()  # It has many ties.
    model = method(**SMALL | {"generations": 1}).fit(data)
    model.save(tmp_path / "model.json", formulas_only=True)
    own, anew = model.replay(data), load(tmp_path / "model.json").replay(data)
    np.testing.assert_array_equal([own.labels(), anew.labels()], [model.labels_] * 2)
    if method is GPGC:
        np.testing.assert_array_equal(own.link_ranks(), anew.link_ranks())


@pytest.mark.slow
def test_a_pair_clusterer_resumes_from_a_checkpoint_of_its_own_settings(tmp_path):
    settings = SMALL | {"share": 0.7, "aggregate": "max", "init": ["I1F0", "I1F1", "0.5"]}
    whole, path = Strongest(**settings).fit(X), tmp_path / "search.json"
    broken = Strongest(checkpoint=path, time_limit=1e-9, **settings).fit(X)
    for name, value in (("share", 0.6), ("aggregate", "min"), ("search", "random")):
        with pytest.raises(InputError, match=f"differs in its {name}"):
            clone(broken).set_params(**{name: value}).fit(X)
    resumed = clone(broken).set_params(time_limit=None).fit(X)
    assert (resumed.formulas_, resumed.n_evaluations_) == (whole.formulas_, whole.n_evaluations_)
