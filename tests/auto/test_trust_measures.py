import numpy as np
import pytest
from sklearn.cluster import KMeans
from sklearn.datasets import make_blobs, make_circles
from sklearn.metrics import roc_auc_score
from threadpoolctl import threadpool_limits

from gpclust.auto.trust.confidence import Members
from gpclust.auto.trust.stability import stability
from gpclust.auto.trust.verdict import judge
from gpclust.tables.wild import are_wild, cell_limits
from tests.auto.structureless import KINDS


@pytest.fixture
def rng():
    return np.random.default_rng(0)


def kmeans(X, count=2):
    return KMeans(count, n_init=3, random_state=0).fit_predict(X)


@pytest.mark.parametrize("kind", ["uniform", "correlated log-normal", "correlated Likert"])
def test_the_best_split_of_one_cloud_gets_no_credit(kind, rng):
    X = KINDS[kind](rng, 120, 5)
    assert judge(X, kmeans(X)).word == "none"


@pytest.mark.slow
def test_independent_categories_are_no_clusters(rng):
    first, second = rng.integers(3, size=(2, 150))
    X = np.c_[np.eye(3)[first], np.eye(3)[second], rng.normal(size=150)]
    assert judge(X, first, np.array([0, 0, 0, 1, 1, 1, 2])).word == "none"


@pytest.mark.slow
def test_copies_of_rows_are_no_clusters(rng):
    X = rng.normal(size=(60, 3)).repeat(12, axis=0)
    assert judge(X, kmeans(X, 8)).word == "none"


@pytest.mark.slow
def test_the_verdict_is_on_the_labels_as_well_as_the_rows(rng):
    X, rings = make_circles(400, noise=0.04, factor=0.4, random_state=0)
    assert judge(X, rings).word == "clear"
    assert judge(X, rng.permutation(rings)).word == "none"


@pytest.mark.slow
def test_a_gap_in_one_skewed_column_is_clear(rng):
    groups = np.arange(200) % 2
    X = np.c_[rng.normal(10 * groups), rng.lognormal(size=200)]
    assert judge(X, groups).word == "clear"


@pytest.mark.slow
def test_overlapping_clouds_are_weak(rng):
    groups = np.arange(600) % 2
    X = rng.normal(size=(600, 6)) + 1.1 * groups[:, None]
    assert judge(X, kmeans(X)).word == "weak"


@pytest.mark.parametrize(("n", "words"), [(8, "too few rows"), (40, "one cluster")])
def test_a_verdict_says_why_it_had_nothing_to_compare(n, words, rng):
    verdict = judge(rng.normal(size=(n, 2)), np.zeros(n, int))
    assert verdict.word == "none"
    assert words in verdict.reason


def test_the_halves_of_a_round_cloud_are_unstable_beside_a_true_cluster(rng):
    X = np.r_[rng.normal(size=(200, 4)), rng.normal(12, size=(100, 4))]
    *halves, whole = stability(X, np.r_[X[:200, 0] > 0, np.full(100, 2)])
    assert max(halves) < 0.7
    assert whole > 0.95


@pytest.mark.slow
def test_rings_are_stable():
    X, rings = make_circles(1000, noise=0.04, factor=0.4, random_state=0)
    assert stability(X, rings).min() > 0.95


def test_wrongly_clustered_rows_have_less_confidence():
    X, classes = make_blobs(400, centers=[[0, 0], [3, 0]], random_state=0)
    labels = (X[:, 0] > 1.5).astype(int)
    confidence, is_far = Members(X, labels).assess(X, labels)
    assert roc_auc_score(labels == classes, confidence) > 0.8
    assert is_far.mean() < 0.01


def test_a_row_between_clusters_is_far_although_no_cell_is_wild():
    X, labels = make_blobs(200, centers=[[0, 0], [20, 20]], random_state=0)
    X[0] = 0, 20
    assert np.flatnonzero(Members(X, labels).assess(X, labels)[1]).tolist() == [0]
    assert not are_wild(X, cell_limits(X)).any(axis=1).any()


@pytest.mark.parametrize("kind", ["normal", "log-normal", "heavy-tailed", "Likert"])
@pytest.mark.parametrize("shape", [(60, 2), (60, 2000), (3000, 10)])
@pytest.mark.parametrize("columns", [[0, 0], [0, 1]])
def test_cells_at_100_times_the_maximum_are_wild_and_few_others(kind, shape, columns, rng):
    X = KINDS[kind](rng, *shape)
    X[[3, 7], columns] = 100 * X[:, columns].max(axis=0)
    is_wild = are_wild(X, cell_limits(X)).any(axis=1)
    assert is_wild[[3, 7]].all()
    assert is_wild.mean() < 0.15


def test_wild_cells_in_constant_and_sparse_columns():
    X = np.c_[np.full(50, 9.0), np.zeros(50), np.zeros(50)]
    X[0, 0], X[[1, 2], 1], X[3, 2] = 900, (2, 200), 5
    assert np.flatnonzero(are_wild(X, cell_limits(X)).any(axis=1)).tolist() == [0, 2]


@pytest.mark.slow
def test_samples_ignore_the_order_of_rows_the_numbers_of_clusters_and_threads(rng):
    X = rng.normal(size=(2500, 40))
    labels, order = (X[:, 0] > 0).astype(int), rng.permutation(2500)
    with threadpool_limits(1):
        stable, (confidence, _) = stability(X, labels), Members(X, labels).assess(X, labels)
    X, labels = X[order], 1 - labels[order]
    with threadpool_limits(2):
        assert np.array_equal(stability(X, labels), stable[::-1])
        assert np.array_equal(
            Members(X, labels).assess(X[:7], labels[:7])[0], confidence[order[:7]]
        )
