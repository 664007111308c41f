"""Objectives that depend on more than the labels."""

import numpy as np
import pytest

from gpclust import GPGC, FormulaClusterer, GPKMeans, InputError
from gpclust.geometry.tables import build_tables
from tests import reference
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


@pytest.mark.parametrize("aggregate", ["sum", "max"])
def test_gpgc_gives_each_trees_value_for_each_candidate(aggregate):
    def objective(X, labels, outputs, tables):
        wanted = -tables.distances[:, : outputs.shape[1]]
        return -float(np.abs(outputs[..., 0] - 2 * outputs[..., 1] - wanted).mean())

    settings = QUICK | {"n_trees": 2, "n_candidates": 4, "aggregate": aggregate}
    model = GPGC(objective=objective, n_jobs=2, **settings).fit(X)
    rows, tables = model.rows_, build_tables(model.rows_, 10)
    pairs = rows[:, None], rows[tables.indices[:, :4]]
    trees = [np.broadcast_to(reference.evaluate(f, *pairs), (90, 4)) for f in model.formulas_]
    expected = objective(rows, None, np.stack(trees, axis=-1), tables)
    assert model.objective_value_ == expected == model.history_.best_fitness.max()
    np.testing.assert_array_equal(
        model.labels_, GPGC(**settings).evaluate(X, model.formulas_).labels_
    )


def test_gpgc_calls_it_for_every_individual_though_one_candidate_gives_one_partition():
    values = []

    def objective(X, labels, outputs):
        values.append(outputs.mean())
        return values[-1]

    model = GPGC(objective=objective, n_candidates=1, functions=["add"], **QUICK).fit(X)
    assert len(values) >= model.n_evaluations_ and model.objective_value_ == max(values)


def test_outputs_are_given_despite_a_default_and_never_mistaken_for_labels():
    def objective(X, labels, power=2, outputs=None, tables=None):
        return len(tables.indices) + outputs.shape[1] ** power

    assert SameLabels(objective=objective).evaluate(X, ["F0"] * 3).objective_value_ == 99
    with pytest.raises(InputError, match="must take X and labels first"):
        GPGC(objective=lambda X, outputs: outputs.std()).fit(X)
