"""Gaps, restated columns, flags, far groups and wild values make no clusters and hide none."""

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score as ari

from gpclust import AdaptiveGPGC, load
from gpclust.auto.columns.restated import restated_features
from gpclust.auto.gaps import fill_gaps

CENTRES = np.array([[0, 0, 0, 0], [1, 1, 0, 1], [0, 1, 1, -1]])
y = np.arange(450) % 3
BLOBS = pd.DataFrame(np.random.default_rng(0).normal(8 * CENTRES[y] + 30), columns=[*"abcd"])


def fit(table, **parameters):
    return AdaptiveGPGC(population_size=16, generations=2, random_state=0, **parameters).fit(table)


@pytest.fixture
def rng():
    return np.random.default_rng(1)


@pytest.mark.filterwarnings("ignore:.*[Gg]aps")
@pytest.mark.parametrize("share", [0.1, 0.2])
def test_gaps_make_no_clusters(share, rng, tmp_path):
    table = BLOBS.mask(rng.random(BLOBS.shape) < share)
    fit(table[:300]).save(tmp_path / "model.json")
    model = load(tmp_path / "model.json")
    assert model.n_clusters_ == 3
    np.testing.assert_array_equal(model.predict(table[:300]), model.labels_)
    assert ari(y, model.predict(table)) > 0.9
    assert model.predict(table[300:310]).tolist() == model.predict(table)[300:310].tolist()


def test_a_gap_takes_the_median_of_the_nearest_rows_that_have_the_cell(rng):
    donors, points = rng.normal(size=(40, 3)), rng.normal(size=(20, 3))
    points[:, 2] = donors[:10, 2] = np.nan
    order = np.linalg.norm(points[:, None, :2] - donors[10:, :2], axis=2).argsort(axis=1)
    expected = np.median(donors[10:, 2][order[:, :5]], axis=1)
    np.testing.assert_array_equal(fill_gaps(points, donors, 5), np.c_[points[:, :2], expected])


@pytest.mark.filterwarnings("ignore:.*[Gg]aps")
def test_confidence_comes_only_from_the_cells_that_a_row_has():
    table = BLOBS.copy()
    table.iloc[:20] = np.nan
    table.loc[21, [*"bcd"]] = np.nan  # Two of the clusters share its value of a.
    model = fit(table)
    assert model.n_clusters_ == 3 and np.flatnonzero(model.outliers_).tolist() == [*range(20)]
    assert not model.confidence_[:20].any() and np.median(model.confidence_) > 0.95
    assert model.confidence_[21] < 0.95
    assert model.assess(table[:22]).confidence.tolist() == model.confidence_[:22].tolist()


def test_gaps_in_one_cloud_are_no_clear_clusters(rng):
    X = rng.normal(size=(400, 1)) + rng.normal(size=(400, 4))
    assert fit(np.where(rng.random(X.shape) < 0.15, np.nan, X)).verdict_ != "clear"


RESTATED = {
    "renamed": lambda c: {"country": c.map("c{}".format), "currency": c.map("u{}".format)},
    "grouped": lambda c: {"country": c.map("c{}".format), "zone": (c // 2).map("z{}".format)},
    "numbered": lambda c: {"month": c, "quarter": c // 3, "code": c * 7 % 11},
    "dummies": lambda c: pd.get_dummies(c, prefix="is"),
    "dummies but one": lambda c: pd.get_dummies(c, prefix="is", drop_first=True, dtype=int),
    "dummies and their source": lambda c: pd.get_dummies(c, prefix="is").assign(
        name=c.map("c{}".format)
    ),
    "units": lambda c: {"a again": BLOBS.a * 1.8 + 32, "log b": np.log(BLOBS.b)},
    "bands": lambda c: {
        "age": (age := c.index * 37 % 450),
        "band": pd.cut(age, 4, labels=[*"wxyz"]),
    },
}


@pytest.mark.parametrize("kind", RESTATED)
def test_columns_that_restate_others_count_as_one(kind, rng):
    added = pd.DataFrame(RESTATED[kind](pd.Series(rng.integers(6, size=len(y)))))
    model = fit(BLOBS.join(added))
    assert model.selected_features_.tolist() == [0, 1, 2, 3] and ari(y, model.labels_) == 1


def test_a_restated_column_is_found_among_gaps_and_a_related_one_is_not(rng):
    x = rng.normal(size=300)
    X = np.c_[x, np.exp(x), x + 0.3 * rng.normal(size=300), np.digitize(x, [-1, 0, 1])]
    X[rng.random(X.shape) < 0.1] = np.nan
    found = restated_features(X, np.arange(4), np.zeros(4, bool))
    assert found[:2].sum() == 1 and found[2:].tolist() == [False, True]


def test_one_flag_among_many_columns_makes_no_cluster(rng):
    factor = rng.normal(size=(600, 1))
    flags = factor + 2 * rng.normal(size=(600, 3)) > [0, 3.5, 4]
    model = fit(np.c_[factor + rng.normal(size=(600, 10)), flags])
    assert max(ari(flag, model.labels_) for flag in flags.T) < 0.3
    assert pd.DataFrame(flags[:, 1:]).groupby(model.labels_).mean().max(axis=None) < 0.5


@pytest.mark.parametrize("least", [0, 1], ids=["count", "rating"])
def test_a_small_count_does_not_slice_clear_clusters(least, rng):
    count = least + rng.binomial(3 + least, np.array([0.65, 0.1, 0.3])[y])
    assert ari(y, fit(BLOBS.assign(count=count)).labels_) == 1


def test_a_small_count_with_two_peaks_in_one_cluster_stays(rng):
    is_high = (y == 0) & (rng.random(len(y)) < 0.5)
    count = rng.binomial(2, 0.5, len(y)) + 7 * is_high
    assert 4 in fit(BLOBS.assign(count=count)).selected_features_


@pytest.mark.parametrize("n_large", [1, 3])
def test_small_groups_far_from_the_rest_are_clusters(n_large, rng):
    classes = np.r_[np.arange(2400) % n_large, [3] * 12, [4] * 9]
    centres = np.r_[8 * CENTRES, [[-25, 5, 20, 0], [10, -30, 0, 20]]]
    model = fit(X := rng.normal(centres[classes]))
    assert ari(classes, model.labels_) == 1 and not model.outliers_[2400:].any()
    np.testing.assert_array_equal(model.predict(X[2400:] + 0.1), model.labels_[2400:])
    assert np.bincount(fit(X, min_cluster_size=50).labels_).min() >= 50


def test_values_far_beyond_a_light_tail_are_outliers_and_move_no_cluster(rng):
    groups = np.arange(2000) % 2
    income = rng.normal(40_000 + 35_000 * groups, 9000)
    born = rng.normal(1958 + 22 * groups, 5).round()
    income[0], born[[1, 2, 3]] = 666_666, (1893, 1899, 1900)
    model = fit(np.c_[income, born, rng.normal(6 * groups), rng.normal(6 * groups)])
    assert np.flatnonzero(model.outliers_).tolist() == [0, 1, 2, 3]
    assert not model.confidence_[:4].any() and ari(groups, model.labels_) == 1


def test_a_file_for_sharing_names_no_category_of_an_unused_or_personal_column(rng, tmp_path):
    table = BLOBS.assign(
        mail=[f"p{n}@example.org" for n in rng.integers(30, size=len(y))],
        shade=rng.choice(["ochre", "teal"], len(y)),
    )
    fit(table).save(path := tmp_path / "model.json", formulas_only=True)
    assert "example.org" not in path.read_text() and "ochre" not in path.read_text()
    (model := fit(table, select_features=False)).save(path, formulas_only=True)
    n_read = sum(formula.count("F") for formula in {*model.front_.formula})
    assert path.read_text().count("example.org") <= n_read and "ochre" in path.read_text()
    assert load(path).n_clusters_ == model.n_clusters_
