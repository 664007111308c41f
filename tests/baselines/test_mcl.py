import numpy as np
import pytest
from scipy.sparse import csr_array
from sklearn.exceptions import ConvergenceWarning
from sklearn.metrics import adjusted_rand_score

from gpclust.baselines import MCL
from gpclust.baselines.mcl.flow import WIDEST_ROW, Flow, flow_clusters, settle
from gpclust.datasets import make_ellipsoids
from gpclust.runtime import memory
from gpclust.runtime.errors import InputError
from tests.baselines.debian_mcl import run_mcl, write_graph
from tests.installed import program
from tests.reference import scale


@pytest.fixture
def oracle(tmp_path):
    program("mcl")
    return lambda X, inflation: run_mcl(write_graph(scale(X), tmp_path), inflation)


def as_flow(dense):
    matrix = csr_array(dense / dense.sum(axis=1, keepdims=True), dtype=np.float32)
    return Flow(matrix.indptr.astype(np.int64), matrix.indices.astype(np.int32), matrix.data)


def one_round(dense, inflation):
    flow = settle(as_flow(dense), inflation, max_iter=1)[0]
    size = flow.starts[-1]
    return csr_array((flow.values[:size], flow.columns[:size], flow.starts), dense.shape).toarray()


@pytest.mark.parametrize(("seed", "inflation"), [(0, 2.0), (1, 2.0), (2, 1.5), (3, 4.0)])
def test_agrees_with_debians_mcl(oracle, seed, inflation):
    X, _ = make_ellipsoids(10, 8, cluster_sizes=(20, 100), random_state=seed)
    expected = oracle(X, inflation)
    assert expected.max() > 2
    assert adjusted_rand_score(expected, MCL(inflation).fit_predict(X)) == 1


@pytest.mark.slow
def test_agrees_with_debians_mcl_where_rows_are_too_wide_to_keep(oracle):
    X = np.random.default_rng(0).random((1500, 2)) * (1, 0.1)
    X = np.vstack([X, [0.5, 0.3]])  # The outlier widens the radius.
    assert adjusted_rand_score(oracle(X, 2.0), MCL().fit_predict(X)) > 0.98


@pytest.mark.parametrize(("n", "inflation"), [(5, 2.0), (32, 1.4), (33, 2.0), (150, 3.0)])
def test_a_round_is_expansion_pruning_and_inflation(n, inflation):
    rng = np.random.default_rng(n)
    graph = rng.random((n, n)) ** 3 * (rng.random((n, n)) < 0.1) + np.eye(n)
    steps = graph / graph.sum(axis=1, keepdims=True)
    expected = np.where(steps @ steps >= 1e-4, steps @ steps, 0) ** inflation
    expected /= expected.sum(axis=1, keepdims=True)
    np.testing.assert_allclose(one_round(graph, inflation), expected, rtol=1e-4)


@pytest.mark.parametrize(("decay", "kept"), [(0.998, 1100), (0.9999, WIDEST_ROW), (1, WIDEST_ROW)])
def test_a_wide_row_keeps_its_largest_entries(decay, kept):
    graph = np.eye(1600)
    graph[0, 0], graph[0, 1:] = 0, decay ** np.arange(1599)
    assert np.flatnonzero(one_round(graph, 2.0)[0]).tolist() == [*range(1, kept + 1)]


def test_a_node_between_two_clusters_joins_one_and_does_not_merge_them():
    path = np.eye(7) + np.eye(7, k=1) + np.eye(7, k=-1)
    assert flow_clusters(settle(as_flow(path), 2.0, 100)[0]).tolist() in (
        [0, 0, 0, 0, 1, 1, 1],
        [0, 0, 0, 1, 1, 1, 1],
    )
    tied = np.array([[1.0, 0, 0], [1, 0, 1], [0, 0, 1]])
    assert flow_clusters(as_flow(tied)).tolist() == [0, 0, 1]


def test_wide_data_whose_distances_exceed_one():
    rng = np.random.default_rng(0)
    y = np.repeat(np.arange(4), 25)
    model = MCL().fit(rng.normal(rng.normal(size=(4, 500))[y], 0.5))
    assert model.radius_ > 2
    assert adjusted_rand_score(y, model.labels_) > 0.95


def test_a_radius_of_ones_own_can_leave_a_row_alone():
    X = [[0.0], [0.1], [0.5], [0.6], [1.0]]
    assert MCL(radius=0.15).fit_predict(X).tolist() == [0, 0, 1, 1, 2]
    assert MCL().fit(X).radius_ == pytest.approx(0.4)


def test_stopping_early_warns():
    with pytest.warns(ConvergenceWarning, match="max_iter=1"):
        MCL(max_iter=1).fit(np.random.default_rng(0).random((50, 2)))


def test_a_graph_that_an_outlier_makes_too_dense_is_refused(monkeypatch):
    monkeypatch.setattr(memory, "memory_limit", lambda: 200e6)
    X = np.vstack([np.random.default_rng(0).random((5000, 2)), [50, 50]])
    with pytest.raises(InputError, match=r"links each needs about 0.4 GB.*smaller radius"):
        MCL().fit(X)
