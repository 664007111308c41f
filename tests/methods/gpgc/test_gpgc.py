import json
import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from scipy.spatial.distance import cdist
from sklearn.metrics import adjusted_rand_score

from benchmarks.similarity_reuse import reuse_scores
from gpclust import GPGC
from gpclust.datasets import make_ellipsoids
from gpclust.formats.checkpoints import CheckpointError
from gpclust.geometry.tables import build_tables
from gpclust.gp.formula import parse_formula
from gpclust.gp.search import Search
from gpclust.methods.gpgc.problem import GraphProblem
from gpclust.runtime.errors import InputError
from gpclust.tables.scaling import scale_features
from tests.gp.programs import depth
from tests.reference import Reference, load_handl, scale
from tests.samples import KINDS, awkward_data

VARIANTS = [{"n_trees": 1}, {}, {"crossover": "same-index"}, {"crossover": "random-index"}]
X = awkward_data("uniform", 4, 200)


def small(**parameters):
    return GPGC(**{"population_size": 64, "generations": 8, "random_state": 0, **parameters})


def outcome(model):
    history = model.history_.drop(columns="seconds").to_dict("list")
    return model.formulas_, model.fitness_, model.labels_.tolist(), history


def interrupt_after(monkeypatch, generations, error=KeyboardInterrupt):
    advance = Search.advance

    def interrupted(search, last):
        if last and len(last.history) == generations:
            raise error
        return advance(search, last)

    monkeypatch.setattr(Search, "advance", interrupted)


def test_defaults_are_the_papers():
    paper = {"n_trees": 7, "crossover": "all-index", "n_neighbors": 10, "population_size": 1024}
    paper |= {"generations": 100, "tournament_size": 7, "n_elites": 10, "mutation_rate": 0.2}
    assert paper.items() <= GPGC().get_params().items()


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("variant", VARIANTS)
def test_the_formulas_are_the_model(kind, variant):
    data = 40 * awkward_data(kind, 5) - 3
    model, reference = small(**variant).fit(data), Reference(scale(data))
    labels = reference.cluster(model.formulas_)
    np.testing.assert_array_equal(model.labels_, labels)
    np.testing.assert_array_equal(model.predict(data), labels)
    assert model.fitness_ == pytest.approx(reference.quality(labels).fitness, rel=1e-12)
    assert model.n_clusters_ == labels.max() + 1
    assert len(model.formulas_) == variant.get("n_trees", 7)


@pytest.mark.parametrize(("n_trees", "expected"), [(1, 7), (2, 5)])
def test_the_default_depth_follows_the_tree_count(n_trees, expected):
    models = [small(n_trees=n_trees, random_state=seed).fit(X) for seed in range(6)]
    assert max(depth(parse_formula(text)) for m in models for text in m.formulas_) == expected


def test_the_winner_is_judged_in_float64(monkeypatch):
    score = GraphProblem.score

    def flatter_the_worst(problem, programs, threads):
        scores = score(problem, programs, threads)
        scores[scores[:, 0].argmin(), 0] = 1e9
        return scores

    honest = small(generations=1).fit(X)
    monkeypatch.setattr(GraphProblem, "score", flatter_the_worst)
    assert small(generations=1).fit(X).formulas_ == honest.formulas_


def test_history_has_a_row_a_generation_and_elitism_keeps_the_best():
    model = small().fit(X)
    history = model.history_
    assert history.generation.tolist() == list(range(8))
    assert history.best_fitness.is_monotonic_increasing
    assert history.best_fitness.iloc[0] < history.best_fitness.iloc[-1] == model.fitness_
    assert (history.mean_fitness < history.best_fitness).all()
    assert history.n_clusters.iloc[-1] == model.n_clusters_


def test_without_elites_the_best_of_the_whole_run_wins():
    model = small(n_elites=0, tournament_size=1).fit(X)
    assert model.fitness_ == model.history_.best_fitness.max()
    assert model.fitness_ > model.history_.best_fitness.iloc[-1]


def test_a_seed_has_one_answer():
    expected = outcome(small().fit(X))
    for n_jobs in (2, 5, -1):
        assert outcome(small(n_jobs=n_jobs).fit(X)) == expected
    assert outcome(small().fit(np.asfortranarray(X), np.arange(len(X)))) == expected
    assert outcome(small().fit(X, tables=build_tables(scale_features(X), 25))) == expected
    assert outcome(small(random_state=1).fit(X)) != expected


def test_constant_columns_are_never_terminals():
    rounding = np.where(np.arange(len(X)) % 2, 0.1 + 0.2, 0.3)
    model = small().fit(np.column_stack([np.full(len(X), 7.0), X, rounding]))
    plain = small().fit(X)
    np.testing.assert_array_equal(model.features_used_, plain.features_used_ + 1)
    np.testing.assert_array_equal(model.labels_, plain.labels_)


@pytest.mark.parametrize("data", [np.ones((30, 2)), np.eye(2), np.eye(3)])
def test_data_with_nothing_to_split_is_one_cluster(data):
    model = small().fit(data)
    assert (model.n_clusters_, model.fitness_) == (1, 0)


def test_unscaled_data_is_searched_as_given():
    data = 1e6 + X
    model, reference = small(scale=False).fit(data), Reference(data)
    np.testing.assert_array_equal(model.labels_, reference.cluster(model.formulas_))
    assert model.fitness_ == model.history_.best_fitness.max()


def test_candidate_and_neighbour_counts_are_used():
    reference = Reference(scale(X))
    ranked = np.argsort(reference.distances, axis=1, kind="stable")
    reference.candidates, reference.candidate_rows = ranked[:, :20], reference.X[ranked[:, :20]]
    reference.nearest, reference.closeness = ranked[:, :3], reference.closeness[:, :3]
    model = small(n_candidates=20, n_neighbors=3).fit(X)
    np.testing.assert_array_equal(model.labels_, reference.cluster(model.formulas_))
    assert model.fitness_ == pytest.approx(reference.quality(model.labels_).fitness)


@pytest.mark.parametrize(
    "parameters",
    [{"n_trees": 0}, {"crossover": "aic"}, {"max_depth": 13}, {"mutation_rate": 2}, {"n_jobs": 0}],
)
def test_a_bad_parameter_is_named(parameters):
    with pytest.raises(ValueError, match=f"'{next(iter(parameters))}' parameter"):
        GPGC(**parameters).fit(X)


@pytest.mark.parametrize(
    ("parameters", "n_rows", "advice"),
    [
        ({"population_size": 10**9}, 10, "Lower max_depth, n_trees or population_size"),
        ({"n_candidates": 10**6}, 10**6, "neighbour counts"),
    ],
)
def test_a_job_that_cannot_fit_is_refused_with_its_size(parameters, n_rows, advice):
    with pytest.raises(InputError, match=rf"needs about [\d,.]+ GB.*{advice}"):
        GPGC(**parameters).fit(np.arange(n_rows, dtype=float)[:, None])


def test_ctrl_c_keeps_the_best_so_far(monkeypatch):
    expected, model = outcome(small(generations=3).fit(X)), small()
    interrupt_after(monkeypatch, 3)
    with pytest.raises(KeyboardInterrupt):
        model.fit(X)
    assert (model.stop_reason_, outcome(model)) == ("interrupted", expected)


@pytest.mark.parametrize("error", [KeyboardInterrupt, RuntimeError])
@pytest.mark.parametrize("seed", [0, None])
def test_a_checkpoint_resumes_to_the_same_answer(tmp_path, monkeypatch, error, seed):
    path = tmp_path / "fit.json"
    model = small(checkpoint=path, checkpoint_interval=0, random_state=seed, n_elites=0)
    with monkeypatch.context() as patch:
        interrupt_after(patch, 5, error)
        with pytest.raises(error):
            model.fit(X)
    with monkeypatch.context() as patch:
        interrupt_after(patch, 2, AssertionError("the fit started again"))
        model.fit(X)
    assert outcome(model) == outcome(small(random_state=model.seed_, n_elites=0).fit(X))
    assert not path.exists()


def test_a_checkpoint_that_does_not_belong_is_refused_and_kept(tmp_path):
    path = tmp_path / "fit.json"
    assert small(checkpoint=path, time_limit=1e-9).fit(X).stop_reason_ == "time_limit"
    text = path.read_text()
    for data, parameters, name in (
        (X[1:], {}, "data"),
        (X, {"n_trees": 3}, "n_trees"),
        (X, {"random_state": 1}, "seed"),
    ):
        with pytest.raises(CheckpointError, match=f"differs in its {name}"):
            small(checkpoint=path, **parameters).fit(data)
    for content, message in (
        (text[:500], "damaged"),
        (json.dumps(json.loads(text) | {"population": [["I0F0"]]}), "damaged"),
        (json.dumps(json.loads(text) | {"format_version": 3}), "newer gpclust"),
        ("[]", "not a gpclust checkpoint"),
    ):
        path.write_text(content)
        with pytest.raises(CheckpointError, match=message):
            small(checkpoint=path).fit(X)
        assert path.read_text() == content


def test_a_checkpoint_of_format_1_resumes(tmp_path):
    path = shutil.copy(Path(__file__).parent / "checkpoint-format-1.json", tmp_path)
    data = np.arange(120.0).reshape(40, 3) ** 2 % 17
    stored = json.loads(Path(path).read_text())["history"]
    model = small(population_size=8, n_trees=2, n_elites=1, checkpoint=path).fit(data)
    assert model.history_.seconds[:3].tolist() == [record["seconds"] for record in stored]
    unbroken = small(population_size=8, n_trees=2, n_elites=1).fit(data)
    # The file has no count of evaluations, so all of its individuals count.
    counts = model.history_.pop("evaluations")
    assert counts[:3].tolist() == [8, 16, 24]
    assert (counts >= unbroken.history_.pop("evaluations")).all()
    assert outcome(model) == outcome(unbroken)


@pytest.mark.slow
def test_an_evolved_similarity_serves_another_algorithm_only_among_near_rows():
    """On other draws than those of the figures in docs/gpgc.md."""
    evolved, plain = [], []
    for seed in range(5, 8):
        data, truth = make_ellipsoids(10, 10, cluster_sizes=(40, 80), random_state=seed)
        data = scale(data)
        evolved.append(
            reuse_scores(GPGC(random_state=seed).fit(data).similarity(data), data, truth)
        )
        plain.append(reuse_scores(-cdist(data, data), data, truth))
    gain = (pd.DataFrame(evolved) - pd.DataFrame(plain)).mean()
    assert abs(gain["spectral, 4 best candidates"]) < 0.1
    assert gain["spectral, 10 best of all rows"] < -0.1
    assert gain["average linkage"] < -0.1


@pytest.mark.slow
def test_full_runs_come_near_the_published_results(published_data):
    scores = []
    for dataset, published in (("10d20c", 49.11), ("50d20c", 36.78), ("100d20c", 32.00)):
        data, truth = load_handl(dataset)
        models = [GPGC(random_state=seed).fit(data) for seed in range(10)]
        reference = Reference(data)
        for model in models:
            np.testing.assert_array_equal(model.labels_, reference.cluster(model.formulas_))
            assert model.fitness_ == pytest.approx(reference.quality(model.labels_).fitness, 1e-9)
        fitness = np.mean([model.fitness_ for model in models])
        scores += [adjusted_rand_score(truth, model.labels_) for model in models]
        print(f"{dataset}: fitness {fitness:.2f} of {published}, ARI {np.mean(scores[-10:]):.3f}")
        assert fitness >= 0.9 * published
    assert np.mean(scores) >= 0.76
