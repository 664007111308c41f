"""Lexicase selection, and NSGA-II without size."""

import numpy as np
import pytest
from scipy.spatial.distance import cdist

from gpclust import GPGC, GPKMeans, InputError
from gpclust.geometry.tables import build_tables
from gpclust.gp.plugins.lexicase import lexicase
from gpclust.methods.objectives.cases import FitnessByRow
from gpclust.methods.objectives.partitions import PartitionScorer
from tests.methods.own_code import QUICK, Largest, Strongest, blobs, tightness

X = blobs(60)


def spreads(X, labels):
    centres = np.array([X[labels == k].mean(axis=0) for k in range(labels.max() + 1)])
    return np.linalg.norm(X - centres[labels], axis=1) + 0.02 * len(centres)


def test_without_size_the_front_is_that_of_the_objectives_alone():
    def undominated(front):
        values = front[["objective_value", "objective_value_2"]].to_numpy()
        return ((values[:, None] <= values).all(axis=2).sum(axis=1) == 1).all()

    with_size = GPGC(objective=tightness, selection="nsga2", **QUICK).fit(X)
    model = GPGC(objective=tightness, selection="nsga2", size_objective=False, **QUICK).fit(X)
    assert len(model.front_) > 1 and undominated(model.front_) and not undominated(with_size.front_)
    assert model.objective_value_ == model.front_.objective_value.max()


@pytest.mark.slow
def test_lexicase_picks_specialists_and_those_within_the_slack():
    nan, rng = np.nan, np.random.default_rng(0)
    cases = np.array([[9, 0, nan], [0, 9, nan], [0, 9, nan], [5, 5, nan], [nan] * 3, [0, 5, nan]])
    cases = np.vstack([cases, [[0, 5, nan]] * 3])  # Neither case then has any slack.
    shares = np.bincount(lexicase(cases, 4000, rng), minlength=9) / 4000
    np.testing.assert_allclose(shares, [0.5, 0.25, 0.25, *[0] * 6], atol=0.03)
    assert set(lexicase(np.array([[0.0], [4], [8], [9.5], [10]]), 200, rng)) == {2, 3, 4}
    assert len(lexicase(np.full((3, 2), nan), 5, rng)) == 5


def test_a_rows_error_is_its_own_share_of_the_fitness():
    labels, distances = np.arange(60) % 3, cdist(X, X) + np.diag(np.full(60, np.inf))
    labels[5] = 0
    tables, is_fellow = build_tables(X, 10), labels[:, None] == labels
    kept = np.take_along_axis(is_fellow * np.minimum(1 / distances, 10), tables.indices, 1).sum(1)
    inside = np.where(is_fellow, distances, np.inf).min(axis=1)
    outside = np.where(is_fellow, np.inf, distances).min(axis=1)
    ratios = np.array([outside[labels == k].min() / inside[labels == k].max() for k in range(3)])
    np.testing.assert_allclose(FitnessByRow(tables, 10)(X, labels)[1], -kept * ratios[labels])


def test_too_many_rows_are_pooled_with_their_neighbours():
    line = np.random.default_rng(0).permutation(12.0 + np.arange(12))[:, None]
    line[[0, line.argmin()]] = line[[line.argmin(), 0]]
    scorer = PartitionScorer(lambda X, labels: X[:, 0], line, build_tables(line, 3), 3, n_cases=3)
    assert scorer.scores(np.arange(12) % 2)[:5].tolist() == [-17.5, 2, -13.5, -17.5, -21.5]


@pytest.mark.slow
@pytest.mark.parametrize(
    "make",
    [
        GPGC,
        Largest,
        Strongest,
        lambda **settings: GPKMeans(3, n_trees=2, **settings),
        lambda **settings: GPKMeans(3, objective="intra", n_trees=2, **settings),
        lambda **settings: GPKMeans("auto", max_clusters=5, n_trees=2, **settings),
    ],
)
def test_built_in_objectives_have_cases_and_keep_their_values(make, tmp_path):
    data, settings = blobs(150), QUICK | {"selection": "lexicase"}
    model, plain = make(**settings).fit(data), make(**QUICK).fit(data)
    means, plain_means = model.history_.mean_fitness, plain.history_.mean_fitness
    assert means[0] == pytest.approx(plain_means[0], rel=1e-4) and means[1] != plain_means[1]
    assert (means[3] > means[0]) == (model.objective != "intra")
    exact = make(**QUICK).evaluate(data, model.formulas_).objective_value_
    assert model.objective_value_ == pytest.approx(exact, rel=1e-12)
    broken = make(checkpoint=tmp_path / "search.json", n_jobs=2, **settings)
    broken.set_params(callback=lambda progress: progress.generation == 1).fit(data)
    assert broken.fit(data).history_.mean_fitness.equals(means)


@pytest.mark.slow
def test_an_objective_gives_errors_alone_or_after_its_value():
    def both(X, labels):
        return -spreads(X, labels).mean(), spreads(X, labels)

    alone, after = (
        GPGC(objective=f, selection="lexicase", **QUICK).fit(X) for f in (spreads, both)
    )
    assert alone.formulas_ == after.formulas_
    assert alone.objective_value_ == -spreads(alone.rows_, alone.labels_).mean()
    control = GPGC(objective=both, **QUICK).fit(X)
    assert control.history_.mean_fitness[0] == alone.history_.mean_fitness[0]
    assert GPGC(objective=tightness, selection="lexicase", **QUICK).fit(X).n_clusters_ > 1
    for objective, message in (
        (lambda X, labels: 1.0, "an error for each case"),
        (lambda X, labels: np.bincount(labels), "errors. It must always return as many"),
    ):
        with pytest.raises(InputError, match=message):
            GPGC(objective=objective, selection="lexicase", **QUICK).fit(X)
