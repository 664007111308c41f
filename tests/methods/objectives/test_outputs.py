"""Objectives that depend on more than the labels."""

import numpy as np
import pytest

from gpclust import GPGC, FormulaClusterer, GPKMeans, InputError
from tests.methods.own_code import QUICK, blobs

X = blobs(90)


def nearness(outputs):
    return -float(np.abs(outputs[:, 0] - 2 * outputs[:, 1] - 0.3).mean())


class SameLabels(FormulaClusterer):
    def cluster(self, outputs, seed):
        return np.arange(len(outputs)) % 2


class AsksForOutputs(SameLabels):
    def default_objective(self, X, labels, outputs):
        return nearness(outputs)


class KeepsOutputs(SameLabels):
    def cluster(self, outputs, seed):
        self.latest = outputs
        return super().cluster(outputs, seed)

    def default_objective(self, X, labels, tables):
        return nearness(self.latest)


def by_name(X, labels, *, outputs, tables):
    assert len(tables.indices) == len(outputs) == len(labels)
    return nearness(outputs)


@pytest.mark.parametrize("n_jobs", [1, 3])
def test_individuals_that_share_a_partition_are_each_scored(n_jobs):
    settings = QUICK | {"n_jobs": n_jobs}
    models = AsksForOutputs(**settings), KeepsOutputs(**settings), SameLabels(**settings)
    models[2].set_params(objective=by_name)
    for model in models:
        history = model.fit(X).history_
        assert model.objective_value_ == nearness(model.outputs(X)) == history.best_fitness.max()
        assert history.mean_fitness[0] < history.best_fitness[0]
        assert model.formulas_ == models[0].formulas_


def test_gpkmeans_gives_its_features_in_the_order_of_the_rows():
    def objective(X, labels, outputs):
        return -float(np.abs(outputs - X[:, :2]).mean())

    model = GPKMeans(3, n_trees=2, max_depth=3, objective=objective, **QUICK).fit(X)
    expected = objective(model.scaling_.apply(X), None, model.transform(X))
    assert model.objective_value_ == expected == model.history_.best_fitness.max()


def test_gpgc_has_no_outputs_to_give():
    with pytest.raises(InputError, match="no outputs"):
        GPGC(objective=by_name, **QUICK).fit(X)
