from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from gpclust.baselines.naive_graph import NaiveGraph
from gpclust.metrics.quality import cluster_quality
from gpclust.runtime.errors import InputError
from tests.reference import HANDL_FILES, Reference, load_handl
from tests.samples import KINDS, awkward_data

PUBLISHED = Path(__file__).parents[2] / "data" / "published" / "gpgc.csv"
LAST_DIGIT = {"connectedness": 0.1, "sparsity": 0.001, "separation": 0.001}


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("n_labels", [1, 2, 7, 60, 1000])
@pytest.mark.parametrize("seed", range(3))
def test_any_labelling_scores_as_the_plain_equations_do(kind, n_labels, seed):
    X = awkward_data(kind, seed)
    labels = np.random.default_rng(seed).integers(n_labels, size=len(X))
    np.testing.assert_allclose(cluster_quality(X, labels), Reference(X).quality(labels), 1e-12)


@pytest.mark.parametrize("labels", [[0, 1], [0, 0], [0, 0, 1], [0, 1, 2], [5, 9, 5, 9]])
def test_tiny_inputs(labels):
    X = awkward_data("uniform", 1, n_rows=len(labels))
    np.testing.assert_allclose(cluster_quality(X, labels), Reference(X).quality(np.array(labels)))


def test_one_row_scores_zero():
    assert cluster_quality([[1.0, 2.0]], [0]) == (0, 0, 0, 0)


def test_label_names_do_not_matter():
    X = awkward_data("blobs", 0)
    labels = np.arange(len(X)) % 3
    assert cluster_quality(X, np.array(["c", "a", "b"])[labels]) == cluster_quality(X, labels)


@pytest.mark.parametrize(
    ("labels", "message"), [([0, 1], "each of 3 rows"), ([0, np.nan, 1], "Row 1 has no label")]
)
def test_bad_labels_are_named(labels, message):
    with pytest.raises(InputError, match=message):
        cluster_quality(np.eye(3), labels)


@pytest.mark.parametrize("dataset", HANDL_FILES)
@pytest.mark.parametrize("n_neighbors", [2, 3])
def test_naive_graphs_give_the_published_figures(published_data, dataset, n_neighbors):
    X, _ = load_handl(dataset)
    row = pd.read_csv(PUBLISHED, index_col=[0, 1]).loc[(dataset, f"ng-{n_neighbors}nn")]
    model = NaiveGraph(n_neighbors).fit(X)
    assert model.n_clusters_ == row.n_clusters
    quality = cluster_quality(X, model.labels_)
    for measure, published in row[list(LAST_DIGIT)].dropna().items():
        assert getattr(quality, measure) == pytest.approx(published, abs=LAST_DIGIT[measure])
