import numpy as np
import pytest
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components, minimum_spanning_tree
from scipy.spatial.distance import cdist

from gpclust.geometry.components import link_components
from gpclust.geometry.neighbors import nearest_neighbors, nearest_rows
from gpclust.geometry.tables import build_tables, default_candidates, ensure_tables
from gpclust.runtime.errors import InputError
from gpclust.tables.scaling import scale_features
from tests.samples import KINDS, awkward_data

cases = pytest.mark.parametrize(("kind", "seed"), [(k, s) for k in KINDS for s in range(6)])


@cases
def test_neighbours_match_a_full_sort_with_ties_by_row(kind, seed):
    X = awkward_data(kind, seed)
    distances = cdist(X, X)
    np.fill_diagonal(distances, np.inf)
    expected = np.argsort(distances, axis=1, kind="stable")[:, :12]
    found = nearest_neighbors(X, 12, n_jobs=1 + seed % 3)
    np.testing.assert_array_equal(found.indices, expected)
    np.testing.assert_allclose(found.distances, np.take_along_axis(distances, expected, 1), 1e-14)


@cases
def test_queries_find_their_nearest_rows(kind, seed):
    X = awkward_data(kind, seed)
    queries = np.vstack([X[::3], X[::2] + 0.125])
    expected = np.argsort(cdist(queries, X), axis=1, kind="stable")[:, :5]
    np.testing.assert_array_equal(nearest_rows(X, queries, 5).indices, expected)


@cases
@pytest.mark.parametrize("width", [1, 10])
def test_the_tree_spans_the_rows_at_the_least_length(kind, seed, width):
    X = awkward_data(kind, seed)
    distances = cdist(X, X)
    tables = build_tables(X, width)
    first, second = tables.tree_edges.T
    graph = coo_array((np.ones(len(X) - 1), (first, second)), shape=distances.shape)
    assert connected_components(graph, directed=False)[0] == 1
    np.testing.assert_allclose(tables.tree_lengths, distances[first, second], 1e-14)
    # SciPy reads a length of 0 as no edge.
    expected = minimum_spanning_tree(np.triu(distances + 1, 1)).data - 1
    np.testing.assert_allclose(np.sort(tables.tree_lengths), np.sort(expected), atol=1e-14)


def test_near_duplicates_far_from_the_origin_rank_correctly():
    X = 1e8 + np.array([[0.0], [3e-7], [1e-7], [7e-7]])
    assert nearest_neighbors(X, 3).indices[0].tolist() == [2, 1, 3]


@pytest.mark.parametrize(("offset", "unit"), [(0, 1), (3e7, 1), (0, 1e-160), (0, 1e149)])
def test_the_one_nearest_row_is_exact_where_an_expanded_square_would_not_be(offset, unit):
    X, queries = offset + unit * np.random.default_rng(0).random((2, 300, 6))
    expected = cdist(queries, X).argmin(axis=1)
    np.testing.assert_array_equal(nearest_rows(X, queries, 1).indices[:, 0], expected)


def test_candidate_count_is_the_cube_root_rounded_up():
    for root in range(3, 200):
        assert [default_candidates(root**3 + step) for step in (-1, 0, 1)] == [root, root, root + 1]
    assert [default_candidates(n) for n in (1, 2, 8, 9)] == [2, 2, 2, 3]


def test_components_ignore_direction_and_count_from_the_first_row():
    assert link_components(np.array([3, 2, 1, 0, 2, 5])).tolist() == [0, 1, 1, 0, 1, 2]


def test_scaling_maps_to_the_unit_range_and_constant_columns_to_zero():
    X = np.array([[1e-15, 7], [3e-15, 7], [2e-15, 7]])
    np.testing.assert_allclose(scale_features(X), [[0, 0], [1, 0], [0.5, 0]])


def test_tables_of_other_data_are_refused():
    X = awkward_data("uniform", 0)
    tables = build_tables(X)
    assert ensure_tables(X, 10, tables) is tables
    assert ensure_tables(X, 15, tables).indices.shape == (len(X), 15)
    for other in (2 * X, X[1:]):
        with pytest.raises(InputError, match="other data"):
            ensure_tables(other, 10, tables)


def test_values_whose_squares_overflow_are_refused():
    with pytest.raises(InputError, match="Row 1, column 0 is 1e"):
        nearest_neighbors(np.array([[0.0], [1e200], [1.0]]), 1)
