"""The candidates are data, and a model says truly what made its clusters."""

import json

import numpy as np
import pytest
from sklearn.metrics import adjusted_rand_score

from gpclust import AdaptiveGPGC, InputError, load
from gpclust.auto import constants, front
from gpclust.explain import explain, write_report
from gpclust.formats.arrays import pack, unpack
from gpclust.formats.documents import checksum
from tests.samples import KINDS, awkward_data

QUICK = {"population_size": 16, "generations": 2, "random_state": 0}
y = np.arange(180) % 3
X = np.random.default_rng(0).normal(7 * np.eye(3)[y])
CLOUD = np.random.default_rng(0).normal(size=(400, 6)) * [3, 1, 1, 1, 1, 1]
CLOUD = CLOUD @ np.linalg.qr(np.random.default_rng(1).normal(size=(6, 6)))[0]


@pytest.fixture(scope="module")
def model():
    return AdaptiveGPGC(**QUICK).fit(X)


@pytest.fixture(scope="module")
def segments():
    return AdaptiveGPGC(**QUICK).fit(CLOUD)


def test_the_pool_has_every_family_in_both_views(model):
    pool = model.candidates_
    assert len(pool.groupby(["family", "view"])) == 10 and model.view_ in {*pool.view}
    assert [model.candidate_labels(row).max() + 1 for row in pool.index] == [*pool.n_clusters]


def test_a_file_holds_every_partition_that_it_offers(model, tmp_path, monkeypatch):
    model.save(tmp_path / "model.json")
    monkeypatch.setattr(constants, "N_AXES", 1)
    monkeypatch.setattr(front, "propose", None)
    loaded = load(tmp_path / "model.json")
    for row in model.candidates_.index:
        np.testing.assert_array_equal(loaded.candidate_labels(row), model.candidate_labels(row))
    for row in model.front_.index:
        np.testing.assert_array_equal(loaded.select(row).labels_, model.labels_for(row))


def test_a_file_whose_partitions_are_not_its_candidates_is_refused(model, tmp_path):
    model.save(path := tmp_path / "model.json")
    document = json.loads(path.read_bytes())
    del document["checksum"]
    document["fitted"]["partitions"] = pack(unpack(document["fitted"]["partitions"], int)[::-1])
    path.write_text(json.dumps(document | {"checksum": checksum(document)}))
    with pytest.raises(InputError, match="not the candidates'"):
        load(path)


def test_one_cloud_is_cut_where_another_sample_would_cut_it(segments):
    other = AdaptiveGPGC(**QUICK).fit(CLOUD[:200])
    assert segments.family_ == "k-means" and segments.formulas_ == ["sub(0.0, distance)"]
    assert adjusted_rand_score(segments.labels_[200:], other.predict(CLOUD[200:])) > 0.75


@pytest.mark.slow
def test_a_formula_is_shown_only_where_it_decides(model, segments, tmp_path):
    assert model.family_ == "valleys" and "similarity =" in explain(model).to_text()
    explanation = explain(segments)
    assert explanation.formulas == [] and explanation.not_nearest is None
    assert len(explanation.importance) == 6
    write_report(segments, CLOUD, tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text()
    assert "k-means made the clusters" in explanation.to_text() and "k-means made" in page
    for text in (explanation.to_text(), explanation.to_latex(), explanation.to_svg(), page):
        assert "similarity" not in text
    with pytest.raises(InputError, match="No formula decides"):
        explanation.to_sympy()


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("count", [7, 23])
def test_the_number_asked_for_is_met_if_enough_rows_are_distinct(kind, count, recwarn):
    rows = awkward_data(kind, 2, 70)
    model = AdaptiveGPGC(n_clusters=count, select_features=False, **QUICK).fit(rows)
    assert model.n_clusters_ == min(count, len(np.unique(rows, axis=0)))
    assert bool(recwarn) == (model.n_clusters_ != count)
    np.testing.assert_array_equal(model.predict(rows), model.labels_)
