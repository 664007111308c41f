"""Scalings, the cosine metric, categories, and the families that vote."""

import numpy as np
import pandas as pd
import pytest
import sympy
from sklearn.metrics import adjusted_rand_score

from gpclust import GPGC, AdaptiveGPGC, load
from gpclust.auto.agreement import pairwise_ari
from gpclust.auto.families.clouds import mixture
from gpclust.auto.views import Cells
from gpclust.explain import explain
from gpclust.geometry.kmeans.runs import kmeans
from gpclust.tables.preparation import prepare
from gpclust.tables.scaling import Scaling, fit_scaling

QUICK = {"population_size": 16, "generations": 2, "random_state": 0}
y = np.arange(150) % 3
X = np.random.default_rng(0).normal(8 * np.eye(3)[y] + 20)
NUMBERS = np.zeros(3, bool)


def test_pairwise_ari_is_scikit_learns():
    partitions = [np.random.default_rng(k).integers(k, size=150) for k in (2, 5, 40)] + [y]
    expected = [[adjusted_rand_score(a, b) for b in partitions] for a in partitions]
    np.testing.assert_allclose(pairwise_ari(partitions, partitions), expected, atol=1e-12)
    np.testing.assert_allclose(pairwise_ari(partitions[:2], partitions), expected[:2], atol=1e-12)


@pytest.mark.parametrize("is_tied", [True, False])
def test_a_mixture_mends_the_border_between_long_clouds(is_tied):
    random, sides = np.random.default_rng(0), np.arange(400) % 2
    points = random.normal(sides[:, None] * [4, 3], [2, 0.4])
    start = kmeans(points, 2, random)
    assert adjusted_rand_score(sides, start) < 0.9
    assert adjusted_rand_score(sides, mixture(points, start, is_tied)) > 0.98


def test_the_scales_are_what_they_say():
    standard = fit_scaling(X, "standard", NUMBERS).apply(X)
    np.testing.assert_allclose(standard, (X - X.mean(axis=0)) / X.std(axis=0), atol=1e-12)
    for scale in ("minmax", "auto"):
        np.testing.assert_array_equal(
            fit_scaling(X, scale, NUMBERS).apply(X), Scaling.of(X).apply(X)
        )


def test_typos_and_random_categories_change_no_other_row():
    frame = pd.DataFrame(X, columns=[*"abc"])
    frame.loc[[0, 1], "a"] = 100 * X.max()
    frame["colour"] = np.random.default_rng(1).choice([*"rgb"], len(X))
    model = AdaptiveGPGC(**QUICK).fit(frame)
    assert model.selected_features_.tolist() == [0, 1, 2]
    assert adjusted_rand_score(y[2:], model.labels_[2:]) == 1


def test_categories_that_go_together_are_clusters_and_are_ranked_as_columns():
    random = np.random.default_rng(0)
    answers = np.where(random.random((150, 6)) < 0.9, y[:, None], random.integers(3, size=(150, 6)))
    frame = pd.DataFrame(np.array([*"xyz"])[answers], columns=[*"abcdef"])
    model = AdaptiveGPGC(**QUICK).fit(frame)
    assert adjusted_rand_score(y, model.labels_) > 0.9
    assert sorted(explain(model).importance.feature) == [*"abcdef"]


def test_skewed_columns_get_the_robust_view_which_is_saved(tmp_path):
    skewed = np.exp(np.random.default_rng(0).normal(6 * y[:, None], 0.8, (150, 3)))
    model = AdaptiveGPGC(**QUICK).fit(skewed)
    assert model.scaling_.reshaping.unit.all() and adjusted_rand_score(y, model.labels_) == 1
    model.save(tmp_path / "model.json")
    loaded = load(tmp_path / "model.json")
    np.testing.assert_array_equal(loaded.scaling_.apply(skewed), model.rows_)
    for row in model.front_.index[model.front_.family != "valleys"][:2]:
        np.testing.assert_array_equal(loaded.labels_for(row), model.labels_for(row))


def test_a_bent_column_is_exported_in_the_users_units():
    skewed = np.exp(X[:40, :1] / 2) ** 2
    model = GPGC(scale="robust", n_trees=1, **QUICK).fit(skewed)
    model.formulas_ = ["abssub(I0F0, I1F0)"]
    explanation = explain(model)
    expression = explanation.to_sympy()
    values = sympy.lambdify(sorted(expression.free_symbols, key=str), expression)(skewed, skewed.T)
    np.testing.assert_allclose(values, model.similarity(skewed), atol=1e-6)
    assert "asinh(value / " in explanation.to_text()


def test_with_the_cosine_metric_only_directions_count(tmp_path):
    lengths = np.exp(np.random.default_rng(0).normal(0, 2, (150, 1)))
    AdaptiveGPGC(metric="cosine", **QUICK).fit((X - 20) * lengths).save(tmp_path / "model.json")
    model = load(tmp_path / "model.json")
    assert adjusted_rand_score(y, model.labels_) == 1
    np.testing.assert_array_equal(model.predict(1000 * (X - 20)), model.labels_)


def test_a_weighted_feature_is_selected_and_stretched_in_every_view():
    table = np.c_[X, np.random.default_rng(1).lognormal(size=len(X))]
    prepared, members = prepare(AdaptiveGPGC(), table), np.arange(len(X))
    plain = Cells(prepared, "euclidean")
    weighted = Cells(prepared, "euclidean", np.array([np.nan, 0, np.nan, 3]))
    assert plain.select(True, 1).tolist() == [0, 1, 2]
    columns = weighted.select(True, 1)
    assert columns.tolist() == [0, 2, 3]
    views = (
        c.auto_views(c.first_view(columns, "auto"), members, members < 0) for c in (plain, weighted)
    )
    for before, after in zip(*views, strict=True):
        np.testing.assert_allclose(after.rows, before.rows * [1, 1, 1, 3])
