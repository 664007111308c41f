import numpy as np
import pytest

from gpclust.auto.columns.modes import are_multimodal
from gpclust.auto.columns.numbers import structured_columns
from gpclust.datasets import make_gaussian
from gpclust.tables.scaling import scale_features

N = 1200


def selected(*parts):
    return np.flatnonzero(structured_columns(scale_features(np.column_stack(parts)))).tolist()


def noise(kind, X, count, rng):
    if kind == "uniform":
        return rng.random((len(X), count))
    if kind == "shuffled":
        return rng.permuted(X[:, np.arange(count) % X.shape[1]], axis=0)
    if kind == "weekday":
        return np.arange(len(X)) % 7
    if kind == "near copies":
        return rng.normal(size=(len(X), 1)) + 0.05 * rng.normal(size=(len(X), count))
    correlated = rng.normal(size=(len(X), count)) @ rng.normal(size=(count, count)) / count**0.5
    return np.exp(correlated / 2) if kind == "skewed" else correlated


@pytest.fixture
def rng():
    return np.random.default_rng(0)


@pytest.mark.parametrize(
    "kind", ["uniform", "shuffled", "weekday", "correlated", "near copies", "skewed"]
)
def test_noise_columns_are_left_out(kind, rng):
    X, _ = make_gaussian(6, 20, random_state=1)
    assert selected(X, noise(kind, X, 30, rng)) == list(range(6))


@pytest.mark.parametrize("kind", ["uniform", "weekday", "correlated"])
@pytest.mark.parametrize("shape", ["grid", "rings"])
def test_clusters_whose_columns_are_uncorrelated_are_kept(shape, kind, rng):
    angles, radii = rng.uniform(0, 2 * np.pi, N), rng.integers(1, 3, (N, 1))
    rings = radii * np.column_stack([np.cos(angles), np.sin(angles)])
    X = rng.normal(rings if shape == "rings" else rng.integers(3, size=(N, 2)), 0.1)
    assert abs(np.corrcoef(X.T)[0, 1]) < 0.1
    assert selected(X, noise(kind, X, 10, rng)) == [0, 1]


def test_a_column_that_depends_only_on_two_others_together_is_kept(rng):
    corners = rng.integers(2, size=(N, 2))
    X = rng.normal(np.column_stack([corners, corners[:, 0], corners[:, 1]]), 0.05)
    parity = rng.normal(corners.sum(axis=1) % 2, 0.5)
    assert selected(X, parity, rng.random(N)) == [0, 1, 2, 3, 4]


def test_a_few_columns_are_found_among_very_many(rng):
    X, _ = make_gaussian(4, 4, cluster_sizes=(100, 100), random_state=0)
    wide = rng.random((len(X), 600))
    wide[:, [3, 300, 301, 599]] = X
    assert selected(wide) == [3, 300, 301, 599]


def test_without_any_structure_all_stay_but_independent_codes(rng):
    assert selected(rng.normal(size=(N, 3)), rng.random(N)) == [0, 1, 2, 3]
    assert selected(rng.exponential(size=N), np.arange(N) % 7) == [0]
    assert selected(rng.integers(4, size=(N, 2))) == [0, 1]


def test_modes_are_told_from_flat_skewed_and_rounded_columns(rng):
    sides = rng.integers(2, size=N)
    flat = [rng.random(N), rng.lognormal(size=N), rng.poisson(4, N), sides]
    peaked = [rng.normal(5 * sides), np.round(rng.normal(30 * sides, 3))]
    found = are_multimodal(np.column_stack([*flat, *peaked]), rng)
    assert found.tolist() == [False] * 4 + [True] * 2


def test_the_last_row_need_not_be_any_row_s_neighbour(rng):
    X, _ = make_gaussian(3, 5, random_state=1)
    X[-1] = 2 * X.max(axis=0) - X.min(axis=0)
    assert selected(X, rng.random(len(X))) == [0, 1, 2]
