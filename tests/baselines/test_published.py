"""The baselines against the papers' figures, on the papers' files."""

import numpy as np
import pytest

from gpclust.baselines import DOC, HDBSCAN, MCL, MOCK, OPTICS, PROCLUS, KMeans
from gpclust.metrics import cluster_quality, pairwise_f_measure
from gpclust.metrics.noise import agreement
from gpclust.tables.reading import read_table
from tests.reference import HANDL_FILES, load_handl, printed_ari, scale

pytestmark = [pytest.mark.slow, pytest.mark.usefixtures("published_data")]


@pytest.mark.parametrize("name", [f"{m}d{k}c" for m in (50, 100) for k in (10, 20, 40)])
def test_k_means(name, published_figures):
    X, y = load_handl(name)
    runs = (
        KMeans(len(set(y)), init="random", random_state=seed).fit_predict(X) for seed in range(30)
    )
    mean = np.mean([pairwise_f_measure(y, labels) for labels in runs])
    assert mean == pytest.approx(published_figures.f_measure["kmeans", name], abs=0.04)


@pytest.mark.parametrize("name", HANDL_FILES)
def test_mcl(name, published_figures):
    X, y = load_handl(name)
    model, published = MCL().fit(X), published_figures.loc["mcl", name]
    assert model.n_clusters_ == pytest.approx(published.n_clusters, rel=0.1)
    assert printed_ari(y, model.labels_) == pytest.approx(published.ari_as_printed, abs=0.03)


@pytest.mark.parametrize("name", ["10d20cGaussian", "10d40cGaussian", "50d20c"])
def test_optics_as_elki_extracts(name, published_figures):
    X, y = load_handl(name)
    model, published = (
        OPTICS(extraction="elki").fit(X, y),
        published_figures.loc["optics-elki", name],
    )
    assert model.n_clusters_ == published.n_clusters
    assert round(printed_ari(y, model.labels_), 3) == published.ari_as_printed
    assert round(cluster_quality(X, model.labels_).connectedness, 1) == published.connectedness


def test_mock(published_figures):
    names = published_figures.ari_as_printed["mock"].dropna().index.intersection(HANDL_FILES)
    scores = [
        printed_ari(y, MOCK(random_state=0).fit_predict(X)) for X, y in map(load_handl, names)
    ]
    assert len(scores) == 12
    assert np.mean(scores) >= 0.68


def test_hdbscan():
    scores = [
        agreement(X, HDBSCAN().fit_predict(X), y).ari for X, y in map(load_handl, HANDL_FILES)
    ]
    assert np.mean(scores) == pytest.approx(0.88, abs=0.01)


@pytest.mark.parametrize("name", ["D05", "D20", "D75", "S3500"])
def test_doc_is_clearly_ahead_of_proclus(name, published_data):
    table = read_table(published_data / "opensubspace" / f"{name}.arff")
    X, y = scale(table.X), table.labels

    def mean_ari(model):
        runs = (model.set_params(random_state=seed).fit_predict(X) for seed in range(2))
        return np.mean([agreement(X, labels, y).ari for labels in runs])

    assert mean_ari(DOC()) - 0.05 > mean_ari(PROCLUS(y.max() + 1)) > 0.6
