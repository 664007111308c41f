from itertools import product

import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score

from gpclust.baselines import DOC, PROCLUS
from gpclust.baselines.doc.search import BoxRules, best_box
from gpclust.baselines.proclus.steps import (
    find_dimensions,
    greedy,
    mean_spreads,
    segmental_distances,
)
from gpclust.compilation.randomness import new_stream
from gpclust.datasets import make_subspace
from tests.reference import scale


def planted(n_features, seed):
    return make_subspace(n_features, 4, n_samples=600, random_state=seed, return_subspaces=True)


def feature_overlap(model, y, subspaces):
    """The mean Jaccard index of each cluster's features with those planted at its medoid."""
    found = map(set, model.cluster_features_)
    wanted = (set(np.flatnonzero(subspaces[y[row]])) for row in model.medoid_indices_)
    return np.mean([len(a & b) / len(a | b) for a, b in zip(found, wanted, strict=True)])


@pytest.mark.parametrize(("n_features", "seed"), [(10, 0), (20, 1), (70, 2)])
def test_doc_recovers_clusters_features_and_outliers(n_features, seed):
    X, y, subspaces = planted(n_features, seed)
    model = DOC(alpha=0.1, random_state=seed).fit(X)
    assert adjusted_rand_score(y, model.labels_) == 1
    assert ((model.labels_ == -1) == (y == -1)).all()
    assert feature_overlap(model, y, subspaces) == 1


def test_a_doc_cluster_is_a_box_of_enough_rows():
    X = scale(np.random.default_rng(0).normal(size=(300, 4)))
    model = DOC(0.08, alpha=0.1, random_state=0).fit(X)
    assert model.n_clusters_ > 2
    for label, features in enumerate(model.cluster_features_):
        inside = (np.abs(X - X[model.medoid_indices_[label]])[:, features] <= 0.08).all(axis=1)
        assert inside[model.labels_ == label].all() and not inside[model.labels_ == -1].any()
        assert np.sum(model.labels_ == label) >= 30


def test_doc_stops_at_max_clusters_or_finds_none():
    assert DOC(max_clusters=2, random_state=0).fit(planted(10, 0)[0]).n_clusters_ == 2
    model = DOC(0.01, alpha=0.5, random_state=0).fit(planted(10, 0)[0])
    assert (model.n_clusters_, model.cluster_features_, set(model.labels_)) == (0, [], {-1})


@pytest.mark.parametrize("seed", range(10))
def test_doc_finds_the_box_that_exhaustive_search_does(seed):
    near = np.random.default_rng(seed).random((70 + 20 * seed, 7)) < 0.6
    rules = BoxRules(least_rows=12, feature_worth=-np.log(0.45), set_size=6, n_trials=5000)

    def quality(features):
        count = near[:, list(features)].all(axis=1).sum()
        return np.log(count) + sum(features) * rules.feature_worth if count >= 12 else 0

    best = max(map(quality, product([False, True], repeat=7)))
    found, features = best_box(near, rules, 0.0, new_stream(seed))
    assert found == pytest.approx(best) == quality(features)
    assert not best_box(near, rules, found, new_stream(seed))[1].any()


@pytest.mark.parametrize("seed", range(3))
def test_proclus_recovers_clusters_features_and_outliers(seed):
    X, y, subspaces = planted(20, seed)
    model = PROCLUS(4, n_dimensions=subspaces.sum() / 4, random_state=seed).fit(X)
    assert adjusted_rand_score(y[y >= 0], model.labels_[y >= 0]) > 0.95
    assert feature_overlap(model, y, subspaces) > 0.85
    outliers = model.labels_ == -1
    assert outliers.sum() > 5 and np.mean(y[outliers] == -1) > 0.8
    assert (model.labels_[model.medoid_indices_] == np.arange(4)).all()


@pytest.mark.parametrize(
    "model", [PROCLUS(4, random_state=0), DOC(alpha=0.1, random_state=0)], ids=str
)
def test_features_are_numbered_as_given_and_never_constant(model):
    X = planted(10, 0)[0]
    plain = [features.tolist() for features in model.fit(X).cluster_features_]
    shifted = model.fit(np.insert(X, 0, 3, axis=1)).cluster_features_
    assert [(features - 1).tolist() for features in shifted] == plain


def test_proclus_finds_rare_rows_among_many_copies():
    X = np.vstack([np.zeros((2000, 2)), np.eye(2)])
    assert PROCLUS(3, random_state=0).fit(X).labels_[-3:].tolist() == [0, 1, 2]


def test_each_medoid_gets_two_features_and_the_tightest_get_the_rest():
    spreads = np.array([[0.1, 0.1, 0.1, 9, 9], [5, 4, 3, 2, 1.0]])
    assert find_dimensions(spreads, 5).astype(int).tolist() == [[1, 1, 1, 0, 0], [0, 0, 0, 1, 1]]


def test_greedy_picks_far_and_distinct_rows():
    X = np.array([[0.0], [1], [10], [10], [4]])
    assert greedy(X, np.arange(5), 9).tolist() == [0, 2, 4, 1]


@pytest.mark.parametrize("n_rows", [5, 128, 300])
def test_proclus_kernels_match_numpy(n_rows):
    rng = np.random.default_rng(n_rows)
    X, medoids = rng.random((n_rows, 9)), np.array([4, 0, 2])
    features, members = (rng.random((3, size)) < 0.5 for size in (9, n_rows))
    features[:, 1] = members[:, 1] = True
    gaps = np.abs(X - X[medoids, None])
    distances = segmental_distances(X.T.copy(), medoids, features)
    np.testing.assert_allclose(distances, gaps.mean(axis=2, where=features[:, None]))
    np.testing.assert_allclose(
        mean_spreads(X, medoids, members), gaps.mean(axis=1, where=members[..., None])
    )


def test_docs_defaults_do_not_slice_large_clusters():
    X, y = make_subspace(20, 4, n_samples=600, random_state=5)
    assert adjusted_rand_score(y, DOC(random_state=0).fit_predict(X)) == 1
