import pickle
import re
import tracemalloc

import numpy as np
import pandas as pd
import pytest
from sklearn.cluster import KMeans
from sklearn.datasets import make_blobs
from sklearn.exceptions import ConvergenceWarning
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import adjusted_rand_score
from sklearn.pipeline import make_pipeline
from sklearn.utils.estimator_checks import parametrize_with_checks

from gpclust import GPKMeans
from gpclust.execution.connection import cluster_client
from gpclust.geometry.tables import build_tables
from gpclust.metrics import pairwise_f_measure
from gpclust.runtime.errors import InputError
from tests import feature_reference as reference
from tests.reference import Reference, load_handl, scale
from tests.samples import KINDS, awkward_data

VARIANTS = [
    {"representation": representation, "objective": objective}
    for representation in ("multi-tree", "vector")
    for objective in ("connectedness", "intra")
]
AUTO = [{"n_clusters": "auto"}, {"n_clusters": "auto", "representation": "vector"}]


def name_of(variant):
    return "-".join(variant.values())


def small(**parameters):
    defaults = {"n_clusters": 4, "population_size": 48, "generations": 4, "random_state": 0}
    return GPKMeans(**defaults | parameters)


def blobs(n_rows=150, n_clusters=4, seed=1):
    return make_blobs(n_rows, 6, centers=n_clusters, random_state=seed)


def assert_same_fit(first, second):
    assert first.formulas_ == second.formulas_
    assert first.objective_value_ == second.objective_value_
    np.testing.assert_array_equal(first.labels_, second.labels_)
    np.testing.assert_array_equal(first.cluster_centers_, second.cluster_centers_)
    histories = (model.history_.drop(columns="seconds") for model in (first, second))
    pd.testing.assert_frame_equal(*histories, check_exact=True)


@parametrize_with_checks(
    [
        small(population_size=24, generations=2, max_depth=4),
        small(population_size=24, generations=2, **VARIANTS[3]),
    ]
)
def test_scikit_learn_conventions(estimator, check):
    check(estimator)


@pytest.mark.parametrize("variant", VARIANTS + AUTO, ids=name_of)
@pytest.mark.parametrize("kind", KINDS)
def test_the_formulas_and_centres_are_the_model(kind, variant):
    X = awkward_data(kind, 0, 120) * 7 - 3
    model = small(**variant).fit(X)
    features = reference.construct(model.formulas_, scale(X))
    np.testing.assert_array_equal(model.transform(X), features)
    assert np.isfinite(features).all() and np.ptp(features, axis=0).all()
    nearest = reference.distances(features, model.cluster_centers_).argmin(axis=1)
    np.testing.assert_array_equal(model.labels_, nearest)
    np.testing.assert_array_equal(model.predict(X), nearest)
    assert pd.unique(nearest).tolist() == list(range(model.n_clusters_))
    expected = reference.OBJECTIVES[variant.get("objective", "distinctness")](scale(X), nearest)
    assert model.objective_value_ == pytest.approx(expected, rel=1e-9)
    assert model.history_.best_fitness.iloc[-1] == pytest.approx(expected, rel=1e-5, abs=1e-5)
    assert model.fitness_ == pytest.approx(Reference(scale(X)).quality(nearest).fitness, rel=1e-9)
    read = {int(column) for column in re.findall(r"F(\d+)", " ".join(model.formulas_))}
    assert model.features_used_.tolist() == sorted(read)


def test_the_defaults_are_the_papers():
    model = GPKMeans()
    grammar = model._grammar(np.zeros((2, 1)), [0])
    breeding = model._breeding(grammar)
    assert (grammar.n_trees, grammar.max_depth, model.generations) == (7, 8, 100)
    assert breeding[:9] == (1024, 7, 10, 0.2, "random-index", None, "tournament", 0, 0.0)
    assert breeding[9:] == (0, True, False, [], False, None)
    assert len(small().fit(blobs()[0]).formulas_) == 7


def test_the_vectors_width_evolves_up_to_its_cap():
    X = np.random.default_rng(0).random((150, 10))
    settings = {"n_clusters": 12, "population_size": 300, "generations": 15, **VARIANTS[3]}
    free, capped = (small(**settings, max_width=width).fit(X) for width in (32, 2))
    assert len(free.formulas_) > len(capped.formulas_) == 2
    assert "concat" not in "".join(free.formulas_)


@pytest.mark.parametrize(("objective", "sign"), [("connectedness", 1), ("intra", -1)])
def test_history_and_progress_show_the_objective_in_its_own_sign(objective, sign, capsys):
    model = small(objective=objective, generations=10, verbose=True).fit(awkward_data("uniform", 0))
    best, mean = model.history_.best_fitness, model.history_.mean_fitness
    assert (best > 0).all() and (sign * best >= sign * mean).all()
    assert (sign * best).is_monotonic_increasing and best.iloc[-1] != best.iloc[0]
    assert f"best {objective} {model.objective_value_:.5g}, K = 4" in capsys.readouterr().err


def test_new_rows_go_to_the_cluster_of_their_blob():
    X, y = blobs(300)
    model = small().fit(X[:200])
    assert adjusted_rand_score(y, [*model.labels_, *model.predict(X[200:])]) > 0.9


def test_it_is_a_step_of_a_pipeline_with_named_features():
    X, y = blobs()
    table = pd.DataFrame(X, columns=[*"abcdef"], index=np.arange(len(X)) + 100)
    pipeline = make_pipeline(small(n_trees=3), LogisticRegression(C=100, max_iter=1000))
    assert pipeline.set_output(transform="pandas").fit(table, y).score(table, y) > 0.9
    features = pipeline[0].transform(table)
    assert (
        [*features] == [*pipeline[0].get_feature_names_out()] == [f"gpkmeans{i}" for i in (0, 1, 2)]
    )
    assert features.index.equals(table.index)
    np.testing.assert_array_equal(pipeline[0].predict(table), pipeline[0].labels_)


@pytest.mark.parametrize("variant", AUTO, ids=name_of)
@pytest.mark.parametrize("n_blobs", [2, 3, 7])
def test_auto_finds_the_number_of_blobs(n_blobs, variant):
    X, y = blobs(280, n_blobs)
    model = small(population_size=256, generations=12, **variant).fit(X)
    assert model.n_clusters_ == n_blobs
    assert adjusted_rand_score(y, model.labels_) > 0.95


def test_auto_keeps_to_max_clusters_and_to_the_rows():
    X, _ = blobs(280, 7)
    assert small(n_clusters="auto", max_clusters=3).fit(X).n_clusters_ == 3
    assert small(n_clusters="auto").fit(X[:2]).n_clusters_ == 2


@pytest.mark.parametrize(("objective", "power"), [("connectedness", -1), ("intra", 1)])
def test_parsimony_gives_smaller_programs_and_is_part_of_the_objective(objective, power):
    X = awkward_data("uniform", 0, 150)
    plain, lean = (
        small(objective=objective, generations=20, parsimony=p).fit(X) for p in (0, 0.01)
    )
    n_nodes = lean.history_.n_nodes.iloc[-1]
    assert n_nodes < plain.history_.n_nodes.iloc[-1] / 2
    expected = (
        reference.OBJECTIVES[objective](scale(X), lean.labels_) * (1 + 0.01 * n_nodes) ** power
    )
    assert lean.objective_value_ == pytest.approx(expected, rel=1e-9)


@pytest.mark.parametrize("variant", VARIANTS + AUTO[:1], ids=name_of)
def test_one_seed_gives_one_answer_on_any_number_of_threads(variant):
    X = awkward_data("uniform", 0)
    first, *others = (small(n_jobs=n_jobs, **variant).fit(X) for n_jobs in (1, 2, 5))
    for other in others:
        assert_same_fit(first, other)
    assert small(random_state=1, **variant).fit(X).formulas_ != first.formulas_


@pytest.mark.slow
def test_dask_workers_give_the_same_answer():
    X = awkward_data("uniform", 0)
    local = [small(**variant).fit(X) for variant in VARIANTS + AUTO]
    for n_workers in (1, 2):
        with cluster_client(n_workers) as client:
            for variant, expected in zip(VARIANTS + AUTO, local, strict=True):
                assert_same_fit(small(client=client, **variant).fit(X), expected)


@pytest.mark.parametrize("variant", [VARIANTS[0], VARIANTS[3], AUTO[1]], ids=name_of)
def test_a_fit_resumes_to_the_same_answer(variant, tmp_path):
    X, path = awkward_data("uniform", 0), tmp_path / "search.json"
    assert small(checkpoint=path, time_limit=1e-9, **variant).fit(X).stop_reason_ == "time_limit"
    with pytest.raises(InputError, match="differs in its parsimony"):
        small(checkpoint=path, parsimony=0.1, **variant).fit(X)
    assert_same_fit(small(checkpoint=path, **variant).fit(X), small(**variant).fit(X))


@pytest.mark.parametrize("kind", KINDS)
def test_given_tables_change_nothing(kind):
    X = awkward_data(kind, 0)
    assert_same_fit(small().fit(X, tables=build_tables(scale(X), 15)), small().fit(X))


def test_the_model_holds_no_training_rows():
    X = np.random.default_rng(0).random((2000, 40))
    assert len(pickle.dumps(small(objective="intra").fit(X))) < X.nbytes / 10


def test_more_clusters_than_rows_are_refused():
    X = blobs(6)[0]
    with pytest.raises(InputError, match=r"n_clusters=7 is more than the data's 6 rows\. Lower"):
        small(n_clusters=7).fit(X)
    assert small(n_clusters=6).fit(X).labels_.tolist() == list(range(6))
    assert not small(n_clusters=1).fit(X).labels_.any()


@pytest.mark.parametrize("variant", VARIANTS + AUTO, ids=name_of)
def test_identical_rows_give_one_cluster_and_a_warning(variant):
    with pytest.warns(ConvergenceWarning, match="too few distinct rows: 1 for"):
        model = small(**variant).fit(np.ones((20, 3)))
    assert model.n_clusters_ == 1 and np.isfinite(model.objective_value_)
    assert model.predict([[1.0, 5.0, 0.0]]).tolist() == [0]


def test_fewer_distinct_rows_than_clusters_give_a_cluster_each():
    X = np.tile([[0.0, 1], [1, 0], [3, 3]], (10, 1))
    with pytest.warns(ConvergenceWarning, match="too few distinct rows: 3 for 4 clusters"):
        assert small().fit(X).labels_.tolist() == [0, 1, 2] * 10


def test_a_search_with_no_usable_individual_says_so_and_runs_plain_kmeans():
    X, y = blobs()
    with pytest.warns(ConvergenceWarning, match="plain k-means.*Raise population_size"):
        model = small(n_trees=32, population_size=1, generations=1).fit(X)
    assert model.formulas_ == [f"F{column}" for column in range(6)]
    assert adjusted_rand_score(y, model.labels_) == 1


@pytest.mark.parametrize("variant", VARIANTS, ids=name_of)
@pytest.mark.parametrize("factor", [1e-100, 1e-15, 1e30, 1e100])
def test_unscaled_data_of_any_size_never_crashes(factor, variant):
    X = blobs()[0] * factor
    model = small(scale=False, **variant).fit(X)
    assert model.n_clusters_ == 4 and np.isfinite(model.transform(X)).all()
    expected = reference.OBJECTIVES[variant["objective"]](X, model.labels_)
    assert model.objective_value_ == pytest.approx(expected, rel=1e-9, abs=0)
    # The search's closeness is a float32, so it cannot be below 1e-38.
    assert model.history_.best_fitness.iloc[-1] == pytest.approx(expected, rel=1e-5, abs=1e-38)


def test_constant_columns_are_never_read():
    X = np.insert(blobs()[0], [0, 3], 5.0, axis=1)
    model = small().fit(X)
    assert not {0, 4} & set(model.features_used_)
    np.testing.assert_array_equal(model.labels_, small().fit(blobs()[0]).labels_)


def test_a_new_row_that_overflows_is_named():
    X = blobs()[0]
    model = small().fit(X)
    for method in (model.predict, model.transform):
        with pytest.raises(InputError, match=r"Row 1 makes constructed feature \d overflow"):
            method([X[0], X[1] * 1e300])


@pytest.mark.slow
def test_connectedness_on_25_000_rows_keeps_no_table_of_pairs():
    X, y = blobs(25_000, 10)
    tracemalloc.start()
    try:
        model = small(n_clusters=10, generations=2).fit(X)
        peak = tracemalloc.get_traced_memory()[1]
    finally:
        tracemalloc.stop()
    assert peak < len(X) ** 2 / 2
    assert model.history_.best_fitness.iloc[-1] == pytest.approx(model.objective_value_, rel=1e-4)
    assert adjusted_rand_score(y, model.labels_) > 0.5


@pytest.mark.slow
@pytest.mark.parametrize("variant", VARIANTS, ids=name_of)
def test_a_short_search_beats_plain_kmeans_on_50d20c(variant, published_data):
    X, y = load_handl("50d20c")
    plain = (KMeans(20, init="random", n_init=1, random_state=seed) for seed in range(10))
    evolved = (GPKMeans(20, generations=10, random_state=seed, **variant) for seed in range(3))
    before, after = (
        np.mean([pairwise_f_measure(y, model.fit_predict(X)) for model in models])
        for models in (plain, evolved)
    )
    assert after >= before + 0.04
