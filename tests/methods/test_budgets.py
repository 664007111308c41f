"""Budgets of evaluations, random search, and what a callback sees."""

import pickle

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone

from gpclust import GPGC, AdaptiveGPGC, GPKMeans, InputError, load
from gpclust.formats.checkpoints import CheckpointError
from gpclust.gp import known_scores
from tests.methods.own_code import QUICK, Largest, blobs

X = blobs(60)
SMALL = QUICK | {"max_depth": 3, "generations": None, "max_evaluations": 100}
ESTIMATORS = [
    GPGC(n_trees=2, **SMALL),
    GPGC(n_trees=2, selection="nsga2", **SMALL),
    GPKMeans(3, objective="intra", n_trees=2, **SMALL),
    Largest(**SMALL),
    pytest.param(AdaptiveGPGC(**SMALL), marks=pytest.mark.slow),
]


def small(**parameters):
    return GPGC(n_trees=2, **SMALL | parameters)


def history(model):
    return model.history_.drop(columns="seconds")


@pytest.mark.parametrize("estimator", ESTIMATORS)
def test_gp_and_random_search_start_alike_and_spend_just_the_budget(estimator):
    first_populations = []
    for search in ("gp", "random"):
        seen = []
        model = clone(estimator).set_params(search=search, callback=seen.append).fit(X)
        assert (model.n_evaluations_, model.stop_reason_) == (100, "max_evaluations")
        assert [progress.evaluations for progress in seen] == model.history_.evaluations.tolist()
        assert len(seen[-1].labels) == len(X)
        first_populations.append(seen[0].population)
        if not isinstance(model, AdaptiveGPGC) and model.selection != "nsga2":
            np.testing.assert_array_equal(seen[-1].labels, model.labels_)
            assert model.history_.best_fitness.iloc[-1] == pytest.approx(model.objective_value_)
    assert first_populations[0] == first_populations[1]


@pytest.mark.parametrize("most_rows", [8, 250_000])
@pytest.mark.parametrize("search", ["gp", "random"])
def test_the_count_is_of_distinct_individuals_though_scores_are_forgotten(
    monkeypatch, search, most_rows
):
    monkeypatch.setattr(known_scores, "_MOST_ROWS", most_rows)
    monkeypatch.setattr(known_scores, "_FIRST_ROOM", 1)
    met, best = set(), []

    def count(progress):
        met.update(map(tuple, progress.population))
        best.append(progress.fitness.max())
        assert progress.evaluations == len(met) and progress.best_fitness == max(best)

    assert small(search=search, callback=count, max_evaluations=200).fit(X).n_evaluations_ == 200


def test_the_objective_is_called_no_more_often_than_the_budget_allows():
    calls = []

    def objective(X, labels, outputs):
        calls.append(1)
        return outputs.std()

    model = Largest(objective=objective, **SMALL | {"max_evaluations": 7})
    model.set_params(callback=lambda progress: calls.append(0)).fit(X)
    assert calls.index(0) == 7 == model.n_evaluations_


def test_whichever_limit_comes_first_ends_the_search():
    whole = small(generations=4, max_evaluations=None).fit(X)
    with pytest.warns(UserWarning, match="ran out of generations"):
        roomy = small(generations=4, max_evaluations=1000).fit(X)
    exact = small(max_evaluations=whole.n_evaluations_).fit(X)
    assert (roomy.stop_reason_, exact.stop_reason_) == ("generations", "max_evaluations")
    assert history(whole).equals(history(roomy)) and history(whole).equals(history(exact))
    copying = small(mutation_rate=1, mutation=lambda trees, rng, grammar: trees, population_size=4)
    assert copying.fit(X).stop_reason_ == "stalled" and copying.n_evaluations_ == 4
    with pytest.raises(InputError, match="only if max_evaluations"):
        small(max_evaluations=None).fit(X)


@pytest.mark.parametrize("search", ["gp", "random"])
def test_the_count_outlives_a_checkpoint_and_a_file(tmp_path, search):
    path, settings = tmp_path / "search.json", {"search": search, "max_evaluations": 150}
    small(checkpoint=path, callback=lambda progress: progress.generation == 2, **settings).fit(X)
    with pytest.raises(CheckpointError, match="evaluations in, of 40"):
        small(checkpoint=path, search=search, max_evaluations=40).fit(X)
    model = small(checkpoint=path, n_jobs=2, **settings).fit(X)
    assert history(model).equals(history(small(**settings).fit(X))) and not path.exists()
    model.save(path)
    assert (load(path).n_evaluations_, load(path).search) == (150, search)


def test_what_a_callback_has_kept_makes_a_table_and_can_be_pickled():
    seen = []
    small(callback=seen.append).fit(X)
    assert seen[0].labels is not None and pickle.loads(pickle.dumps(seen)) == seen
    assert pd.DataFrame(seen).evaluations.iloc[-1] == 100
