"""`GPKMeans(n_trees="auto")`."""

import numpy as np
import pytest

from gpclust import GPKMeans, load
from tests.methods.own_code import QUICK, blobs, regrow

X = blobs(60)
AUTO = QUICK | {"n_trees": "auto", "max_trees": 6, "max_depth": 3}


@pytest.mark.parametrize("wanted", [1, 6])
def test_the_number_of_trees_moves_to_what_the_objective_wants(wanted):
    def objective(X, labels, outputs):
        return -abs(outputs.shape[1] - wanted)

    start = {"init": [["F0", "F1", "F2"]] * 31, "generations": 12, "mutation_rate": 0}
    model = GPKMeans(2, objective=objective, **AUTO | start).fit(X)
    assert model.history_.best_fitness[0] == -abs(3 - wanted)
    assert model.n_trees_ == wanted == model.transform(X).shape[1]


@pytest.mark.parametrize(
    "operators",
    [
        {},
        {"crossover": "all-index", "selection": "nsga2"},
        {"crossover": lambda a, b, rng, grammar: ([*a, *b][:6], b[:1]), "mutation": regrow},
    ],
)
def test_individuals_of_any_length_are_bred_counted_resumed_and_saved(operators, tmp_path):
    path, seen, settings = tmp_path / "file.json", [], AUTO | operators | {"objective": "intra"}
    model = GPKMeans(3, callback=seen.append, **settings).fit(X)
    assert {len(trees) for trees in seen[0].population} == {1, 2, 3, 4, 5, 6}
    for progress in seen:
        best = progress.population[progress.fitness.argmin()]
        assert progress.n_nodes == sum(tree.size for tree in best)
        assert "absent" not in str(progress.population)
    broken = GPKMeans(3, checkpoint=path, time_limit=1e-9, **settings).fit(X)
    assert broken.set_params(time_limit=None).fit(X).formulas_ == model.formulas_
    assert broken.n_evaluations_ == model.n_evaluations_
    model.save(path)
    np.testing.assert_array_equal(load(path).predict(X), model.labels_)
