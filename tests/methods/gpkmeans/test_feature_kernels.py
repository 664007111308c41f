import numpy as np
import pytest
from sklearn.cluster import KMeans

from gpclust.compilation.simd_layout import GROUP
from gpclust.geometry.kmeans.lloyd import MAX_ROUNDS, converge, new_lloyd
from gpclust.geometry.kmeans.tiles import TILE, round_up
from gpclust.geometry.tables import build_tables
from gpclust.gp.formula import parse_formula
from gpclust.gp.population import Population
from gpclust.gp.primitives import Grammar
from gpclust.methods.gpkmeans import block_table, objectives
from gpclust.methods.gpkmeans.cluster_counts import cluster_counts
from gpclust.methods.gpkmeans.clustering import Partitions
from gpclust.methods.gpkmeans.problem import FeatureProblem, FeatureSettings
from gpclust.models.terminals import row_terminals
from gpclust.runtime.threads import Threads
from tests import feature_reference as reference
from tests.gp.programs import bred_population
from tests.samples import KINDS, awkward_data


def lloyd(X, starts, tolerance=0.0):
    padding = ((0, 0), (0, -X.shape[1] % GROUP))
    points, centres = np.pad(X, padding).astype(np.float32), np.pad(starts, padding)
    centres = centres.astype(np.float32)
    state = new_lloyd(len(X), round_up(X.shape[1], GROUP), len(starts))
    rounds = converge(state, points, centres, X.shape[1], tolerance)
    return state.labels[: len(X)], centres[:, : X.shape[1]], rounds


def problem_of(X, objective="intra", n_clusters=3, width=2):
    return FeatureProblem(
        X,
        [*range(X.shape[1])],
        build_tables(X),
        FeatureSettings(objective, n_clusters, False, width, False, 0),
    )


def programs_of(*individuals):
    return Population.of([[*map(parse_formula, trees)] for trees in individuals], ("F0", "F1"))


@pytest.mark.parametrize("n_clusters", [1, 2, 7, 17, 70])
@pytest.mark.parametrize("n_dims", [1, 2, 7, 8, 19])
def test_kmeans_agrees_with_scikit_learn_from_the_same_centres(n_dims, n_clusters):
    rng = np.random.default_rng([n_dims, n_clusters])
    n_rows = int(rng.integers(500, 900))
    # Rows in runs of one blob, as the problem orders them, so that the bounds do skip centres.
    blobs = rng.random((12, n_dims))[np.sort(rng.integers(12, size=n_rows))]
    X = rng.normal(blobs, 0.05).astype(np.float32).astype(float)
    # scikit-learn moves a centre that has lost its points, where here the individual fails.
    draws = (X[rng.choice(n_rows, n_clusters, replace=False)] for _ in range(20))
    starts = next(starts for starts in draws if len(set(lloyd(X, starts)[0])) == n_clusters)
    expected = KMeans(n_clusters, init=starts, max_iter=MAX_ROUNDS, tol=0, algorithm="lloyd").fit(X)
    labels, centres, _ = lloyd(X, starts)
    np.testing.assert_array_equal(labels, expected.labels_)
    np.testing.assert_allclose(centres, expected.cluster_centers_, atol=1e-6)


def test_kmeans_stops_once_no_centre_moves_further_than_the_tolerance():
    X = np.sort(np.random.default_rng(0).random((2000, 2)), axis=0).astype(np.float32).astype(float)
    centres, expected_rounds, shift = X[:5], 0, np.inf
    while shift > 0.01:
        moved = reference.centroids(X, reference.distances(X, centres).argmin(axis=1))
        shift, centres = np.linalg.norm(moved - centres, axis=1).max(), moved
        expected_rounds += 1
    labels, found, rounds = lloyd(X, X[:5], 0.01)
    assert rounds == expected_rounds < lloyd(X, X[:5])[2]
    np.testing.assert_allclose(found, centres, atol=1e-6)
    np.testing.assert_array_equal(labels, reference.distances(X, centres).argmin(axis=1))


def test_kmeans_stops_after_a_hundred_rounds():
    X = np.arange(3000.0)[:, None] ** 1.01
    X = X.astype(np.float32).astype(float)
    labels, centres, rounds = lloyd(X, X[:30])
    assert rounds == 100
    np.testing.assert_array_equal(labels, reference.distances(X, centres).argmin(axis=1))


def plain_lloyd(X, centres):
    """For small whole numbers, whose sums are exact. Distances are rounded as in float32."""
    labels = None
    for _ in range(MAX_ROUNDS + 1):
        squares = np.zeros((len(X), len(centres)), np.float32)
        for gaps in (X[:, None].astype(np.float32) - centres.astype(np.float32)).T:
            squares = (squares + gaps.T.astype(np.longdouble) ** 2).astype(np.float32)
        before, labels = labels, squares.argmin(axis=1)
        if np.array_equal(before, labels):
            break
        members = (X[labels == label] for label in range(len(centres)))
        pairs = zip(members, centres, strict=True)
        centres = np.array([rows.mean(axis=0) if len(rows) else old for rows, old in pairs])
    return labels


@pytest.mark.parametrize("shift", [0, 300, 10**6])
@pytest.mark.parametrize(("n_dims", "n_clusters"), [(1, 3), (2, 9), (7, 10), (7, 33), (11, 16)])
def test_kmeans_settles_ties_and_near_ties_as_distances_do(n_dims, n_clusters, shift):
    # A grid has exact ties, and far from the origin dot products lose the digits that decide.
    rng = np.random.default_rng([n_dims, n_clusters])
    X = rng.integers(6, size=(int(rng.integers(130, 300)), n_dims)) + float(shift)
    X[-1] += 4000
    starts = X[:n_clusters]
    np.testing.assert_array_equal(lloyd(X, starts)[0], plain_lloyd(X, starts))


def random_partitions(n_rows, seed):
    """Labels from long runs to pure noise, and a failed individual."""
    rng = np.random.default_rng(seed)
    counts = np.array([2, 3, 5, 0, 9, 18])
    labels = np.full((len(counts), round_up(n_rows, TILE)), -1, np.int32)
    for row, count, noise in zip(labels, counts, [0, 0.1, 1, 0, 0.3, 0.6], strict=True):
        runs = np.sort(rng.integers(count or 10**6, size=n_rows))
        row[:n_rows] = np.where(rng.random(n_rows) < noise, rng.permutation(runs), runs)
        row[rng.choice(n_rows, count, replace=False)] = np.arange(count)
    return Partitions(labels, counts)


def assert_measures_agree(X, name, partitions):
    problem, objective = problem_of(X), objectives.OBJECTIVES[name]
    measured = objective.prepare(problem.data)(partitions)
    for labels, count, value in zip(*partitions, measured, strict=True):
        if count:
            expected = reference.OBJECTIVES[name](X, labels[np.argsort(problem.order)])
            assert objective.exact(problem.data, labels[: len(X)]) == pytest.approx(expected, 1e-9)
            assert value == pytest.approx(expected, rel=1e-5)


@pytest.mark.parametrize("name", ["intra", "connectedness"])
@pytest.mark.parametrize("kind", KINDS)
def test_objectives_agree_with_plain_numpy(kind, name):
    for seed in range(4):
        X = awkward_data(kind, seed)
        assert_measures_agree(X, name, random_partitions(len(X), seed))


@pytest.mark.parametrize("name", ["intra", "connectedness"])
@pytest.mark.parametrize(("factor", "shift"), [(1, 0), (1e-15, 0), (1e12, 0), (1, 1e6)])
def test_objectives_agree_on_wide_data_in_any_units(factor, shift, name):
    X = np.random.default_rng(0).random((130, 37)) * factor + shift
    assert_measures_agree(X, name, random_partitions(len(X), 0))


@pytest.mark.parametrize("name", ["intra", "connectedness", "distinctness"])
def test_a_partition_is_measured_alike_in_any_company(name):
    X = awkward_data("blobs", 0, 177)
    measure = objectives.OBJECTIVES[name].prepare(problem_of(X).data)
    labels, counts = random_partitions(len(X), 1)
    alone = np.array([measure(Partitions(labels[[i]], counts[[i]]))[0] for i in range(len(counts))])
    for size in range(2, 12):
        picks = np.random.default_rng(size).integers(len(counts), size=size)
        assert measure(Partitions(labels[picks], counts[picks])).tolist() == alone[picks].tolist()


@pytest.mark.parametrize("most_blocks", [1, 7, 70, 512])
@pytest.mark.parametrize("kind", KINDS)
def test_connectedness_without_a_table_of_pairs_is_the_same(kind, most_blocks, monkeypatch):
    monkeypatch.setattr(objectives, "PAIR_TABLE_ROWS", 0)
    monkeypatch.setattr(block_table, "MOST_BLOCKS", most_blocks)
    for seed, n_rows in enumerate([64, 257, 411]):
        partitions = random_partitions(n_rows, seed)
        assert_measures_agree(awkward_data(kind, seed, n_rows), "connectedness", partitions)


@pytest.mark.parametrize("kind", ["uniform", "blobs"])
def test_the_measure_for_auto_agrees_with_plain_numpy(kind):
    X = np.vstack([awkward_data(kind, 1, 150), [[9.0]] * np.ones_like(awkward_data(kind, 1, 1))])
    rows, partitions = problem_of(X).data.rows, random_partitions(len(X), 0)
    for labels, count in zip(*partitions, strict=True):
        if count:
            labels[: len(X)] = KMeans(count, random_state=0).fit_predict(rows)
    assert np.bincount(partitions.labels[2, : len(X)]).min() == 1
    assert (
        objectives.OBJECTIVES["distinctness"].exact(
            problem_of(X).data, partitions.labels[2, : len(X)]
        )
        > 0.1
    )
    assert_measures_agree(X, "distinctness", partitions)


@pytest.mark.parametrize(
    "formula",
    [
        "0.5",
        "sub(F0, F0)",
        "div(add(F0, 0.1), add(0.1, F0))",
        "mul(F1, 1e200)",
        "mul(mul(F1, 1e200), 1e200)",
        "sub(mul(mul(F1, 1e200), 1e200), mul(mul(F0, 1e200), 1e200))",
        "ifpos(sub(F1, 0.9), sub(mul(1e200, 1e200), mul(1e200, 1e200)), F1)",
    ],
)
@pytest.mark.parametrize("objective", ["intra", "connectedness", "distinctness"])
def test_a_constant_or_overflowing_feature_has_the_worst_score(objective, formula):
    problem = problem_of(np.random.default_rng(0).random((100, 2)), objective)
    scores = problem.score(programs_of(["F0", formula], ["F0", "mul(F1, 1e100)"]), Threads())
    assert scores[0].tolist() == [-np.inf, 0]
    assert np.isfinite(scores[1, 0]) and scores[1, 1] == 3
    assert problem.score(programs_of(["F0", formula]), Threads()).tolist() == [[-np.inf, 0]]


def test_too_few_distinct_points_have_the_worst_score_and_just_enough_do_not():
    X = np.random.default_rng(0).random((300, 2))
    X[0] = 2
    halves, rare = "ifpos(sub(F0, 0.5), 1.0, 0.0)", "ifpos(sub(F1, 1.0), 1.0, 0.0)"
    scores = problem_of(X).score(programs_of([halves, halves], [halves, rare]), Threads())
    assert scores[:, 1].tolist() == [0, 3]


def test_a_cluster_that_empties_has_the_worst_score():
    # From the starts 0, 1 and 18, the middle centre goes to 5 and loses both 1 and 9.
    X = np.repeat([[0.0], [1], [9], [10], [10.1], [10.2], [18]], 2, axis=1)
    assert set(lloyd(X, X[[0, 1, 6]])[0]) == {0, 2}
    programs = programs_of(*([f"add(F0, {shift}.0)", "F1"] for shift in range(300)))
    problem = problem_of(X)
    partitions, scores = problem.cluster(programs)[0], problem.score(programs, Threads())
    emptied = np.array([len(set(labels[: len(X)])) < 3 for labels in partitions.labels])
    assert emptied.any()
    np.testing.assert_array_equal(scores[:, 0] == -np.inf, emptied)


@pytest.mark.parametrize("objective", ["intra", "connectedness", "distinctness"])
def test_a_score_does_not_depend_on_the_rest_of_the_batch(objective):
    X = awkward_data("blobs", 0, 200)
    programs = bred_population(Grammar(row_terminals(range(X.shape[1])), 2, 5), 150, seed=0)
    problem = problem_of(X, objective, n_clusters=5)
    together = problem.score(programs, Threads())
    alone = [problem.score(programs.take([i]), Threads())[0] for i in range(0, 150, 3)]
    assert np.isfinite(together[:, 0]).sum() > 50
    np.testing.assert_array_equal(together[::3], alone)


def test_children_inherit_roughly_their_number_of_clusters():
    def counts(constant):
        trees = ([f"add(F0, {constant})", f"mul(F1, {k / 200})"] for k in range(200))
        return set(cluster_counts(programs_of(*trees), 50).tolist())

    assert counts(0.0) == {2}
    assert counts(0.5) == set(range(7, 14))
    assert min(counts(0.999)) > 35 and max(counts(0.999)) == 50
    assert cluster_counts(programs_of(["F0", "F1"]), 2).tolist() == [2]
