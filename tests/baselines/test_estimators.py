"""What every baseline owes its user."""

import numpy as np
import pytest
from sklearn.base import clone
from sklearn.datasets import make_blobs
from sklearn.metrics import adjusted_rand_score, homogeneity_score
from sklearn.utils.estimator_checks import check_estimator

from gpclust.baselines import DOC, HDBSCAN, MCL, MOCK, OPTICS, PROCLUS, KMeans
from gpclust.metrics import score_labelling
from gpclust.metrics.noise import attach_noise
from gpclust.runtime import memory
from gpclust.runtime.errors import InputError
from tests.samples import KINDS, awkward_data

QUICK = [
    KMeans(3, random_state=1),
    OPTICS(),
    HDBSCAN(),
    MCL(),
    # The published selection rule splits clusters that share no neighbours, as plain blobs do.
    MOCK(3, generations=10, n_controls=1, anchored=True, random_state=0),
    PROCLUS(3, max_no_improvement=10, random_state=0),
    DOC(0.2, alpha=0.1, beta=0.45, max_trials=100, random_state=0),
]
every_baseline = pytest.mark.parametrize("model", QUICK, ids=lambda model: type(model).__name__)

pytestmark = pytest.mark.filterwarnings(
    "error::RuntimeWarning", "ignore:Number of distinct clusters"
)


def fit(model, X, **parameters):
    model = clone(model).set_params(**parameters).fit(X)
    assert model.labels_.shape == (len(X),)
    assert set(model.labels_) - {-1} == set(range(model.n_clusters_))
    return model.labels_


def assert_recovers(model, X, y, **parameters):
    labels = attach_noise(X, fit(model, X, **parameters))
    if isinstance(model, MCL):  # The paper's graph is thin at a blob's rim, and mcl splits it too.
        assert homogeneity_score(y, labels) == pytest.approx(1) and labels.max() < 7
    else:
        assert adjusted_rand_score(y, labels) == 1


def three_blobs():
    return make_blobs(90, centers=np.eye(3) * 10, cluster_std=0.3, random_state=0)


@pytest.mark.slow
@every_baseline
def test_scikit_learn_checks(model):
    check_estimator(model, on_skip=None)


@every_baseline
def test_finds_plain_clusters_and_leaves_the_input_alone(model):
    X, y = three_blobs()
    X.flags.writeable = False
    assert_recovers(model, X, y)


@every_baseline
@pytest.mark.parametrize("kind", KINDS)
def test_awkward_data_gives_finite_scores(model, kind):
    for seed in range(3):
        X = awkward_data(kind, seed)
        assert np.isfinite(score_labelling(X, fit(model, X))[:6]).all()


@every_baseline
def test_more_copies_than_neighbours(model):
    y = np.tile([0, 1, 2], 40)
    assert fit(model, np.eye(3)[y]).tolist() == y.tolist()


@every_baseline
def test_identical_rows_are_not_split(model):
    assert len(set(fit(model, np.full((40, 3), 7.0)))) == 1


@every_baseline
@pytest.mark.parametrize("factor", [1e-15, 1e15])
def test_units_and_constant_columns_do_not_matter(model, factor):
    X, _ = three_blobs()
    assert (fit(model, np.insert(X, 1, 5, axis=1) * factor) == fit(model, X)).all()


@every_baseline
def test_a_nearly_constant_column_is_harmless(model):
    X, y = three_blobs()
    column = np.ones(len(X))
    column[0] += 1e-15
    X = np.column_stack([np.tile(X, 2), column])
    # To PROCLUS it is every cluster's tightest feature, so it uses up one of theirs.
    room = {"n_dimensions": 6} if isinstance(model, PROCLUS) else {}
    assert score_labelling(X, fit(model, X, **room), y).ari > 0.9


@every_baseline
def test_tiny_unscaled_values(model):
    X, y = three_blobs()
    width = {"width": 2e-17} if isinstance(model, DOC) else {}
    assert_recovers(model, X * 1e-17, y, scale=False, **width)


@every_baseline
def test_unscaled_values_too_large_to_square_are_refused(model):
    with pytest.raises(InputError, match="distances need finite values"):
        fit(model, three_blobs()[0] * 1e200, scale=False)


@every_baseline
def test_one_row_is_refused(model):
    with pytest.raises(ValueError, match="1 sample"):
        fit(model, [[1.0, 2.0]])


@pytest.mark.parametrize("n_rows", [2, 3])
def test_two_or_three_rows(n_rows):
    X = np.eye(n_rows)
    assert fit(MCL(), X).tolist() == [0] * n_rows
    assert fit(MOCK(generations=5, random_state=0), X).tolist() == [0] * n_rows
    assert fit(KMeans(n_rows), X).tolist() == fit(PROCLUS(n_rows), X).tolist() == [*range(n_rows)]
    assert (fit(DOC(random_state=0), X) >= 0).sum() == (2 if n_rows == 3 else 0)


@pytest.mark.parametrize(
    ("model", "parameter"),
    [
        (KMeans(4), "n_clusters=4"),
        (PROCLUS(4), "n_clusters=4"),
        (OPTICS(), "min_samples=10"),
        (HDBSCAN(), "min_cluster_size=5"),
        (HDBSCAN(2, min_samples=4), "min_samples=4"),
    ],
)
def test_too_few_rows_name_the_parameter(model, parameter):
    with pytest.raises(InputError, match=f"{parameter} needs at least .* the data has 3"):
        model.fit(np.eye(3))


@pytest.mark.parametrize(
    ("kind", "name", "value"),
    [
        (KMeans, "n_clusters", 0),
        (KMeans, "init", "best"),
        (OPTICS, "xi", 1),
        (OPTICS, "xi", []),
        (OPTICS, "xi", [0.1, "0.2"]),
        (HDBSCAN, "min_cluster_size", 1),
        (MCL, "inflation", 1),
        (MCL, "inflation", np.nan),
        (MCL, "radius", -1),
        (MOCK, "max_clusters", 2.5),
        (MOCK, "n_neighbors", 256),
        (MOCK, "n_controls", 0),
        (PROCLUS, "n_dimensions", 1),
        (PROCLUS, "n_dimensions", 4),
        (DOC, "alpha", 0),
        (DOC, "beta", 0.5),
        (DOC, "width", 0),
        (DOC, "scale", "no"),
    ],
)
def test_a_bad_parameter_is_named(kind, name, value):
    with pytest.raises(ValueError, match=name):
        kind(**{name: value}).fit(three_blobs()[0])


@pytest.mark.parametrize("model", [MCL(), MOCK(), PROCLUS(), DOC()], ids=str)
def test_what_cannot_fit_in_memory_is_refused(model, monkeypatch):
    monkeypatch.setattr(memory, "memory_limit", lambda: 10**6)
    with pytest.raises(InputError, match=f"{type(model).__name__} .*100,000 rows needs about"):
        model.fit(np.random.default_rng(0).random((100_000, 2)))


@pytest.mark.parametrize("model", [m for m in QUICK if hasattr(m, "random_state")], ids=str)
def test_the_seed_decides_the_result(model):
    X = np.random.default_rng(0).random((200, 4))
    first, again, *others = (fit(model, X, random_state=seed) for seed in (0, 0, 1, 2))
    assert (first == again).all()
    assert min(adjusted_rand_score(first, other) for other in others) < 1
