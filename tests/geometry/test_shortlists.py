import numpy as np
import pytest
from scipy.sparse import coo_array
from scipy.sparse.csgraph import connected_components
from scipy.spatial.distance import cdist

from gpclust.geometry import neighbors
from gpclust.geometry.shortlists import round_rows, search_shortlists
from gpclust.geometry.tables import build_tables
from gpclust.runtime.threads import Threads


def wide_rows(kind, n_rows=1700, width=40):
    random = np.random.default_rng(3)
    X = random.normal(size=(n_rows, width))
    blobs = X + 6 * random.normal(size=(7, width))[random.integers(7, size=n_rows)]
    return {
        "blobs": blobs,
        "float32": np.asfortranarray(blobs, np.float32),
        "flags": (X > 1).astype(float),
        "copies": X[random.integers(60, size=n_rows)],
        "near copies": X[random.integers(60, size=n_rows)] + 1e-4 * X,
        "far from the origin": X + 1e9,
        "one wild value": np.where(X.max() == X, 1e40, X),
        "huge": X * 1e140,
        "underflowing": X * 1e-162,
    }[kind]


KINDS = ["blobs", "float32", "flags", "copies", "near copies", "far from the origin"]


@pytest.mark.parametrize("kind", [*KINDS, "one wild value", "huge", "underflowing"])
def test_shortlists_and_tiles_give_the_same_bits(kind, monkeypatch):
    X = wide_rows(kind)
    queries = np.vstack([X[::5], X[::7] * 1.01, np.full(X.shape[1], 1e149)])

    def results(n_jobs):
        return [*build_tables(X, 9, n_jobs), *neighbors.nearest_rows(X, queries, 3, n_jobs)]

    monkeypatch.setattr(neighbors.RowIndex, "_shortlists_are_faster", True)
    found = results(3)
    monkeypatch.setattr(neighbors.RowIndex, "_shortlists_are_faster", False)
    for ours, expected in zip(found, results(1), strict=True):
        np.testing.assert_array_equal(ours, expected, strict=True)


def test_tiles_are_kept_for_wide_rows_that_they_can_skip():
    random = np.random.default_rng(0)
    cloud, line = random.normal(size=(3000, 200)), random.random((3000, 1)) * np.ones(200)
    assert neighbors.RowIndex(cloud)._shortlists_are_faster
    assert not neighbors.RowIndex(line)._shortlists_are_faster


def test_ordinary_rows_are_proven_from_their_shortlists():
    X = wide_rows("blobs")
    groups = np.arange(len(X), dtype=np.int32)
    with Threads(2) as threads:
        found, is_proven = search_shortlists(X, round_rows(X), groups, X, groups, 10, threads)
    assert is_proven.all()
    np.testing.assert_array_equal(found.indices, np.argsort(cdist(X, X), axis=1)[:, 1:11])


@pytest.mark.parametrize("kind", ["blobs", "copies", "flags"])
@pytest.mark.parametrize("width", [3, 40])
def test_an_inexact_tree_joins_all_rows_and_is_little_longer(kind, width):
    X = wide_rows(kind, width=width)
    tables = build_tables(X, 10, exact_tree=False)
    first, second = tables.tree_edges.T
    graph = coo_array((np.ones(len(X) - 1), (first, second)), shape=(len(X), len(X)))
    assert connected_components(graph, directed=False)[0] == 1
    np.testing.assert_allclose(tables.tree_lengths, np.linalg.norm(X[first] - X[second], axis=1))
    assert tables.tree_lengths.sum() <= 1.05 * build_tables(X, 10).tree_lengths.sum()
