"""The baselines that scikit-learn implements."""

import os
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from scipy.spatial.distance import cdist
from sklearn import cluster
from sklearn.metrics import adjusted_rand_score

from gpclust.baselines import HDBSCAN, OPTICS, optics
from gpclust.datasets import make_ellipsoids
from gpclust.metrics import score_labelling
from gpclust.runtime.errors import InputError
from tests.reference import scale


@pytest.fixture(scope="module")
def data():
    X, y = make_ellipsoids(5, 5, cluster_sizes=(20, 50), random_state=0)
    return scale(X), y


def test_optics_keeps_the_xi_with_the_best_ari(data):
    X, y = data
    plain = cluster.OPTICS(min_samples=10, metric="precomputed")
    runs = {xi: plain.set_params(xi=xi).fit_predict(cdist(X, X)) for xi in optics.PAPER_XI}
    scores = {xi: score_labelling(X, labels, y).ari for xi, labels in runs.items()}
    model = OPTICS()
    labels = model.fit_predict(X, y)
    assert model.xi_ == max(scores, key=scores.get) != 0.05
    assert adjusted_rand_score(labels, runs[model.xi_]) == 1
    assert adjusted_rand_score(model.fit_predict(X), runs[0.05]) == 1
    assert model.xi_ == 0.05


def test_optics_needs_no_distance_table_for_many_rows(data, monkeypatch):
    expected = OPTICS().fit_predict(*data)
    monkeypatch.setattr(optics, "_MOST_ROWS_TABULATED", 10)
    monkeypatch.delattr(optics, "pdist")
    assert (OPTICS().fit_predict(*data) == expected).all()


def test_optics_can_extract_what_elki_does(data):
    """The file's first lines say how ELKI's labels were recorded."""
    for xi, *expected in np.loadtxt(Path(__file__).with_name("elki_labels.txt")):
        labels = OPTICS(xi=xi, extraction="elki").fit_predict(data[0])
        assert adjusted_rand_score(labels, np.array(expected, int)) == 1
        assert labels.min() == 0 < labels.max()


@pytest.mark.parametrize("min_samples", [5, 0.2])
def test_elkis_extraction_takes_repeated_rows(min_samples):
    X = np.repeat([[0.0, 0.0], [1.0, 1.0]], 12, axis=0)
    labels = OPTICS(min_samples, extraction="elki").fit_predict(X)
    assert labels.tolist() == [0] * 12 + [1] * 11 + [0]  # ELKI, too, leaves the last row out.


def test_optics_refuses_labels_of_another_length(data):
    with pytest.raises(InputError, match="a label for each"):
        OPTICS().fit(data[0], data[1][1:])


def test_hdbscan_is_scikit_learns_on_scaled_features(data):
    X, _ = data
    expected = cluster.HDBSCAN(copy=True).fit_predict(X)
    labels = HDBSCAN().fit_predict(X * (1, 2, 4, 8, 1024))
    assert adjusted_rand_score(labels, expected) == 1
    assert ((labels == -1) == (expected == -1)).all()


@pytest.mark.slow
def test_k_means_is_the_same_on_any_thread_count():
    script = """
import numpy as np
from gpclust.baselines import KMeans
model = KMeans(20, random_state=0).fit(np.random.default_rng(0).random((12_000, 5)))
print(model.objective_value_.hex(), model.labels_.tolist())
"""
    outputs = {
        subprocess.check_output(
            [sys.executable, "-c", script], env=os.environ | {"OMP_NUM_THREADS": n}
        )
        for n in ("1", "5")
    }
    assert len(outputs) == 1
