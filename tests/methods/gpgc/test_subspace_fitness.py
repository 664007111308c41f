"""GPGC with `objective="subspace"`."""

import pickle

import numpy as np
import pytest

from gpclust import GPGC, load
from gpclust.datasets import make_subspace
from gpclust.methods.objectives.subspace import N_BINS, DescriptionSaved
from gpclust.methods.registry import METHODS
from gpclust.metrics import score_labelling
from tests.methods.own_code import QUICK, Strongest
from tests.reference import scale

X, CLASSES = make_subspace(6, 3, n_samples=120, noise=0, random_state=0)


def saved_by_coding_each_value(X, labels):
    """A cluster's own histogram starts with half a count in each bin, and learns row by row."""
    saved = np.log(np.bincount(labels)[labels] / len(X)).sum()
    for column in np.minimum(scale(X) * N_BINS, N_BINS - 1).astype(int).T:
        shared = np.bincount(column, minlength=N_BINS) + 0.5
        for cluster in set(labels):
            own, gain = np.full(N_BINS, 0.5), 0.0
            for value in column[labels == cluster]:
                gain += np.log(own[value] / own.sum()) - np.log(shared[value] / shared.sum())
                own[value] += 1
            saved += max(gain, 0) - np.log(2)
    return saved / len(X)


def saved(X, labels):
    return DescriptionSaved(X)(X, labels)


def test_it_is_the_length_saved_and_is_highest_for_the_planted_clusters():
    rows = np.arange(len(X))
    wrong = [2 * CLASSES + rows % 2, np.minimum(CLASSES, 1), rows % 3, 0 * rows, rows]
    for labels in [CLASSES, *wrong]:
        assert saved(X, labels) == pytest.approx(saved_by_coding_each_value(X, labels))
    assert saved(X, CLASSES) > max(saved(X, labels) for labels in wrong)


def test_units_and_constant_columns_change_nothing():
    other = np.c_[1000 * X - 70, np.full(len(X), 3.0)]
    assert saved(other, CLASSES) == pytest.approx(saved(X, CLASSES))


def test_a_fit_maximises_it_and_opens_again(tmp_path):
    model = GPGC(objective="subspace", **QUICK).fit(X)
    assert model.objective_value_ == pytest.approx(saved_by_coding_each_value(X, model.labels_))
    model.save(tmp_path / "model.json")
    for opened in (load(tmp_path / "model.json"), pickle.loads(pickle.dumps(model))):
        assert opened.objective == "subspace"
        assert np.array_equal(opened.predict(X + 0.01), model.predict(X + 0.01))
        assert opened.set_params(n_jobs=2).fit(X).formulas_ == model.formulas_


@pytest.mark.parametrize(
    ("model", "message"),
    [
        (GPGC(objective="subspace", selection="lexicase"), "no cases"),
        (GPGC(objective="subspaces"), "'subspace'"),
        (Strongest(objective="subspace"), "callable"),
    ],
)
def test_what_it_cannot_do_is_refused(model, message):
    with pytest.raises(ValueError, match=message):
        model.fit(X)


@pytest.mark.slow
def test_it_beats_the_papers_fitness_on_subspace_clusters():
    X, classes = make_subspace(15, 8, n_samples=1200, random_state=7)
    budget = {"population_size": 50, "generations": None, "max_evaluations": 500}

    def mean_ari(name):
        fits = (METHODS[name].with_parameters(budget).build(seed).fit(X) for seed in range(3))
        return np.mean([score_labelling(X, fit.labels_, classes).ari for fit in fits])

    assert mean_ari("gpgc-subspace") > mean_ari("gpgc-aic") + 0.1
