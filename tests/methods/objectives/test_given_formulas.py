"""`evaluate` and `init`."""

import re

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.datasets import make_moons
from sklearn.metrics import adjusted_rand_score

from gpclust import GPGC, AdaptiveGPGC, GPKMeans, InputError, load
from gpclust.explain import explain
from gpclust.gp import Tree
from tests.methods.own_code import QUICK, Largest, Strongest, blobs, hump

X = blobs(60)
SMALL = QUICK | {"max_depth": 3, "population_size": 12}
NEAREST = "neg(add(abssub(I0F0, I1F0), abssub(I0F1, I1F1)))"


@pytest.mark.parametrize(
    "estimator",
    [
        GPGC(n_trees=3, aggregate="min", **SMALL),
        GPKMeans(3, objective="intra", n_trees="auto", **SMALL),
        Largest(**SMALL),
        Strongest(n_trees=2, **SMALL),
        pytest.param(GPGC(functions=["sub", hump], **SMALL), marks=pytest.mark.slow),
        pytest.param(GPKMeans("auto", n_trees=2, **SMALL), marks=pytest.mark.slow),
    ],
)
def test_a_models_formulas_give_that_model_and_a_search_can_go_on_from_them(estimator):
    model = clone(estimator).fit(X)
    again = estimator.evaluate(X, map(Tree.parse, model.formulas_))
    assert (again.formulas_, again.objective_value_) == (model.formulas_, model.objective_value_)
    assert (again.n_evaluations_, again.stop_reason_) == (1, "evaluated")
    assert again.population_size == 12 and not hasattr(estimator, "labels_")
    np.testing.assert_array_equal(again.predict(X + 0.1), model.predict(X + 0.1))
    later = clone(estimator).set_params(init=model.formulas_, generations=1, population_size=1)
    assert later.fit(X).objective_value_ == model.objective_value_


def test_formulas_may_be_any_number_deep_and_read_a_constant_column(tmp_path):
    data = X * [1, 0, 1]
    model = GPGC(max_depth=2).evaluate(data, [NEAREST])
    model.save(tmp_path / "model.json")
    gaps = np.abs(model.rows_[:, None, 0] - model.rows_[:, 0])
    np.testing.assert_array_equal(load(tmp_path / "model.json").similarity(data), -gaps)


def test_init_takes_the_first_places_and_is_saved_and_resumed(tmp_path):
    path, seen = tmp_path / "file.json", []
    init = [[Tree("sub", "I0F0", "I1F0"), "0.5"], ["I1F2", "I1F1"]]
    for given in (None, init):
        model = GPGC(n_trees=2, init=given, checkpoint=given and path, **SMALL)
        model.set_params(callback=lambda progress: seen.append(progress) or True).fit(X)
    plain, started = (progress.population for progress in seen)
    texts = [[str(tree) for tree in trees] for trees in init]
    assert [[str(tree) for tree in trees] for trees in started[:2]] == texts
    assert started[2:] == plain[2:]
    with pytest.raises(InputError, match="differs in its init"):
        GPGC(n_trees=2, checkpoint=path, **SMALL).fit(X)
    model.set_params(callback=None).fit(X).save(path)
    assert load(path).init == texts and load(path).fit(X).formulas_ == model.formulas_


@pytest.mark.parametrize(
    ("init", "message"),
    [
        (["I0F0", "I0F1"], "has 2 formulas, and this search's have 1"),
        ([], "has 0 formulas"),
        ("I0F7", "not a terminal of this data"),
        ("sqrt(I0F0)", "calls sqrt. Add it to functions"),
        (NEAREST, "4 levels, and max_depth allows 3"),
        ("hump(I0F0)", "hump is not built in. List yours in functions"),
        ("I0F0 % 1", "is not a formula"),
        ([None], "A formula is text"),
        ([["I0F0"]] * 13, "Raise population_size"),
    ],
)
def test_an_init_that_does_not_fit_is_refused(init, message):
    with pytest.raises(InputError, match=message):
        GPGC(n_trees=1, init=init, **SMALL).fit(X)


def test_evaluate_never_gives_another_model_than_that_of_the_formulas():
    with pytest.raises(InputError, match="give no model"):
        GPKMeans(3, objective="intra").evaluate(X, ["F0", "0.5"])
    with pytest.raises(InputError, match="of one individual"):
        GPGC().evaluate(X, [])


@pytest.mark.slow
def test_vectors_the_default_method_and_explanations_take_given_formulas():
    formulas, seen = ["F0", "add(F1, F2)", "F2"], []
    vectors = GPKMeans(3, representation="vector", **SMALL)
    assert vectors.evaluate(X, formulas).formulas_ == formulas
    default = AdaptiveGPGC(init="sub(shared, I1F2)", callback=seen.append, **QUICK).fit(X)
    assert seen[0].population[0] == [Tree("sub", "shared", "I1F2")] and default.n_clusters_ > 1
    assert "Another seed" in str(explain(GPGC(n_trees=1, init="I1F2", **SMALL).fit(X)))


@pytest.mark.slow
@pytest.mark.parametrize("estimator", [GPGC(n_trees=2, **SMALL), GPKMeans(3, n_trees=2, **SMALL)])
def test_the_formulas_that_an_explanation_prints_give_the_clusters(estimator):
    frame = pd.DataFrame(X, columns=["mass", "class", "it's (cm)"])
    model, pairs = clone(estimator).fit(frame), isinstance(estimator, GPGC)
    texts = re.findall(r"^  (?:f\d|similarity) = (?!f1)(.*)", str(explain(model, frame)), re.M)
    assert "row" in str(texts) or "candidate" in str(texts)
    trees = [Tree.parse(text, frame.columns, pairs=pairs) for text in texts]
    assert adjusted_rand_score(estimator.evaluate(frame, trees).labels_, model.labels_) == 1


@pytest.mark.slow
def test_the_default_method_takes_a_formula_in_place_of_its_search(tmp_path):
    moons, classes = make_moons(300, noise=0.05, random_state=0)
    model = AdaptiveGPGC(random_state=0).evaluate(moons, ["shared - distance"])
    assert (model.family_, model.n_evaluations_, model.stop_reason_) == ("valleys", 1, "evaluated")
    assert model.formulas_ == ["sub(shared, distance)"] and model.generations == 10
    model.save(tmp_path / "model.json")
    assert adjusted_rand_score(classes, load(tmp_path / "model.json").predict(moons)) == 1
    with pytest.raises(InputError, match="has 2 formulas"):
        model.evaluate(moons, ["shared", "distance"])
