import numpy as np
import pytest

from gpclust.metrics.noise import attach_noise
from gpclust.metrics.scores import score_labelling
from gpclust.runtime.errors import InputError
from tests.reference import Reference

X = np.array([[0.0], [0.1], [0.2], [0.45], [0.8], [0.9], [1.0]])
TRUTH = np.array([0, 0, 0, 0, 1, 1, 1])


def test_noise_joins_the_nearest_clustered_row_not_other_noise():
    labels = np.array([7, -1, -1, -1, -2, -1, 3])
    assert attach_noise(X, labels).tolist() == [7, 7, 7, 7, 3, 3, 3]
    assert labels[1] == -1


def test_every_metric_sees_the_attached_labels():
    scores = score_labelling(X, [0, 0, -1, -1, -1, 1, 1], TRUTH)
    assert (scores.n_clusters, scores.n_noise, scores.ari, scores.f_measure) == (2, 3, 1, 1)
    assert scores[2:6] == pytest.approx(Reference(X).quality(TRUTH))


def test_all_noise_is_one_cluster():
    scores = score_labelling(X, np.full(7, -1), TRUTH)
    assert (scores.n_clusters, scores.n_noise, scores.fitness, scores.ari) == (1, 7, 0, 0)


def test_true_noise_is_left_out_of_agreement_but_not_of_quality():
    labels = [0, 0, 0, 2, 1, 1, 1]
    scores = score_labelling(X, labels, [0, 0, 0, -1, 1, 1, -1])
    assert (scores.ari, scores.f_measure) == (1, 1)
    assert score_labelling(X, labels) == scores._replace(ari=None, f_measure=None)


def test_text_labels():
    assert score_labelling(X, list("aaaabbb"), list("xxxxyyy")).ari == 1


@pytest.mark.parametrize(
    ("labels", "truth", "message"),
    [
        (TRUTH[:3], TRUTH, "each of 7 rows"),
        (TRUTH, TRUTH[:3], "each of 7 rows"),
        (TRUTH, np.full(7, -1), "every row as noise"),
    ],
)
def test_unusable_labels_are_refused(labels, truth, message):
    with pytest.raises(InputError, match=message):
        score_labelling(X, labels, truth)
