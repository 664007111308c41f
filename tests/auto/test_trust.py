import copy
import json
import pickle
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from sklearn.datasets import make_blobs
from sklearn.exceptions import NotFittedError

from gpclust import AdaptiveGPGC, InputError, load
from tests.auto.structureless import structureless
from tests.reference import load_handl

ATTRIBUTES = ["verdict_", "verdict_reason_", "stability_", "confidence_", "outliers_"]
STORED = Path(__file__).parents[1] / "release1/stored"


def fit(X, **parameters):
    return AdaptiveGPGC(random_state=0, generations=2, **parameters).fit(X)


def assert_same_trust(first, second):
    for name in ATTRIBUTES:
        assert np.array_equal(getattr(first, name), getattr(second, name)), name


@pytest.fixture(scope="module")
def table():
    X, _ = make_blobs(120, centers=[[0, 0, 0], [12, 12, 0], [0, 12, 12]], random_state=0)
    rng = np.random.default_rng(0)
    frame = pd.DataFrame(X, index=range(500, 620), columns=list("abc"))
    frame = frame.assign(noise=rng.random(120))
    frame.loc[505, "noise"] = 100.0
    return frame


@pytest.fixture(scope="module")
def model(table):
    return fit(table)


def test_separate_clusters_are_trusted_but_for_the_row_with_a_wild_cell(model):
    assert model.verdict_ == "clear"
    assert model.stability_.shape == (3,)
    assert model.stability_.min() > 0.9
    assert np.flatnonzero(model.outliers_).tolist() == [5]
    assert np.flatnonzero(model.confidence_ < 0.5).tolist() == [5]


def test_assess_gives_training_rows_their_own_values(model, table):
    own = {"cluster": model.labels_, "confidence": model.confidence_, "outlier": model.outliers_}
    assert model.assess(table[3:9]).equals(pd.DataFrame(own, table.index)[3:9])


def test_assess_finds_a_wild_cell_in_a_new_row(model, table):
    assert model.assess(table[:2].assign(noise=[0.5, 100])).outlier.tolist() == [False, True]


@pytest.mark.slow
def test_it_follows_select_and_a_new_fit(model, table):
    other = copy.deepcopy(model)
    assert len(other.stability_) == 3
    other.select(other.front_.index[other.front_.n_clusters == 2][0])
    assert_same_trust(other, fit(table, n_clusters=2))
    assert other.fit(np.random.default_rng(0).random((50, 2))).verdict_ == "none"
    assert len(other.confidence_) == 50


def test_files_hold_it_and_formulas_only_files_nothing_of_single_rows(model, table, tmp_path):
    model.save(path := tmp_path / "model.json")
    loaded = load(path)
    assert {*ATTRIBUTES} <= {*vars(loaded)}
    assert_same_trust(loaded, model)
    assert loaded.assess(table).equals(model.assess(table))
    model.save(path, formulas_only=True)
    saved = json.loads(path.read_text("utf-8"))["fitted"]
    assert not {"confidence", "outliers", "cell_limits", "has_wild_cell"} & {*saved}
    assert load(path).verdict_ == "clear"
    with pytest.raises(InputError, match="formulas only"):
        _ = load(path).confidence_


def test_models_of_release_1_work_it_out(tmp_path):
    from_file = load(STORED / "models/gpgc-adaptive.json")
    assert_same_trust(
        from_file, pickle.loads((STORED / "pickles/gpgc-adaptive.pickle").read_bytes())
    )
    load(STORED / "models/gpgc-adaptive-formulas-only.json").save(tmp_path / "again.json")
    assert not hasattr(load(tmp_path / "again.json"), "verdict_")


def test_a_fit_leaves_the_work_until_it_is_asked_for():
    with pytest.raises(NotFittedError):
        _ = AdaptiveGPGC().verdict_
    assert not {*ATTRIBUTES} & {*vars(fit(np.eye(4)))}


@pytest.mark.parametrize("X", [np.eye(2), np.ones((30, 2)), np.arange(30.0)[:, None] % 2])
def test_degenerate_tables_get_values(X):
    model = fit(X)
    assert model.verdict_ == "none"
    values = np.r_[model.confidence_, model.stability_]
    assert ((values >= 0) & (values <= 1)).all()
    assert not model.outliers_.any()


@pytest.mark.slow
def test_structureless_tables_are_never_clear_and_mostly_none():
    words = Counter(fit(X).verdict_ for _, X in structureless(7, [(60, 2), (80, 30), (250, 5)]))
    assert words["clear"] == 0
    assert words["none"] >= 0.85 * words.total()


@pytest.mark.slow
def test_long_ellipsoids_are_clear(published_data):
    assert fit(load_handl("50d10c")[0]).verdict_ == "clear"
