import numpy as np
import pandas as pd
import pytest
from sklearn.exceptions import NotFittedError

from gpclust import GPGC, GPKMeans, load
from gpclust.baselines import NaiveGraph
from gpclust.explain import explain
from tests import reference
from tests.samples import KINDS, awkward_data


def with_formulas(X, *formulas):
    model = GPGC(population_size=2, generations=1, random_state=0).fit(X)
    model.formulas_ = list(formulas)
    model.labels_ = reference.Reference(reference.scale(X)).cluster(formulas)
    model.n_clusters_ = int(model.labels_.max()) + 1
    return model


@pytest.mark.parametrize("kind", KINDS)
def test_simplified_formulas_give_the_partition_by_the_oracle(kind, monkeypatch):
    monkeypatch.setattr("gpclust.methods.graph.replay._PAIRS_IN_A_BLOCK", 200)
    monkeypatch.setattr("gpclust.methods.graph.replay._MOST_KNOWN_PAIRS", 100_000)
    X = awkward_data(kind, 4, n_rows=100)
    model = GPGC(population_size=30, generations=4, random_state=0).fit(X)
    formulas = explain(model).formulas
    assert len("".join(formulas)) < len("".join(model.formulas_))
    labels = reference.Reference(reference.scale(X)).cluster(formulas)
    np.testing.assert_array_equal(labels, model.labels_)


def test_a_constructed_feature_that_moves_no_row_is_simplified_away():
    rng, side = np.random.default_rng(0), np.repeat([0, 1], 50)
    X = np.c_[rng.random(100), side + rng.normal(0, 0.02, 100), rng.random(100)]
    model = GPKMeans(2, n_trees=1, population_size=8, generations=1, random_state=0).fit(X)
    model.formulas_ = ["add(mul(F0, 0.1), F1)", "mul(F2, 1e-9)"]
    model.cluster_centers_ = pd.DataFrame(model.transform(X)).groupby(side).mean().to_numpy()
    explanation = explain(model, X)
    assert explanation.formulas == ["add(mul(F0, 0.1), F1)", "0.0"]
    assert explanation.mean_rank is None and explain(model).importance is None


def test_neighbour_ranks_on_a_line():
    # Each row has two candidates and takes the one further right: ranks 2, 2, 1, 1, 1.
    explanation = explain(with_formulas(np.array([[0.0], [1], [3], [7], [15]]), "I1F0"))
    assert (explanation.not_nearest, explanation.mean_rank) == pytest.approx((0.4, 1.4))
    assert "40.0% of the rows link to a neighbour that is not their nearest" in str(explanation)


def test_an_equally_near_neighbour_counts_as_the_nearest():
    # Only the first row passes over a nearer neighbour.
    explanation = explain(with_formulas(np.arange(5.0)[:, None], "I1F0"))
    assert (explanation.not_nearest, explanation.mean_rank) == pytest.approx((0.2, 1.2))


def test_a_model_without_rows_is_explained_as_far_as_can_be(tmp_path):
    X = awkward_data("uniform", 1)
    model = with_formulas(X, "mul(I1F0, add(0.25, 0.5))", "I0F0")
    model.save(tmp_path / "model.json", formulas_only=True)
    bare = load(tmp_path / "model.json")
    explanation = explain(bare)
    assert explanation.formulas == ["mul(I1F0, 0.75)", "I0F0"]
    assert explanation.importance is None and explanation.mean_rank is None
    assert "takes the training rows" in str(explanation)
    assert str(explain(bare, X)) == str(explain(model))
    with pytest.raises(ValueError, match="not the rows that the model was fitted on"):
        explain(bare, X[::-1])


def test_what_cannot_be_explained_is_refused():
    X = np.random.default_rng(0).random((20, 2))
    with pytest.raises(NotFittedError):
        explain(GPGC())
    with pytest.raises(ValueError, match="NaiveGraph has no evolved formulas"):
        explain(NaiveGraph().fit(X))
    for names in (["a"], ["a", "a"], "ab"):
        with pytest.raises(ValueError, match="2 feature names"):
            explain(with_formulas(X, "I1F0"), feature_names=names)
