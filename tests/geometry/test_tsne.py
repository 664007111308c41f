import numpy as np
import pytest
from sklearn.datasets import load_digits
from sklearn.manifold import TSNE, trustworthiness

from gpclust.analysis.embedding import make_map


@pytest.mark.slow
def test_a_map_keeps_neighbours_as_well_as_scikit_learns():
    X = load_digits().data[:500]
    ours = make_map(X, np.arange(len(X)), range(X.shape[1]), scale=False)
    theirs = TSNE(max_iter=400, random_state=0).fit_transform(X)
    assert "t-SNE" in ours.method
    assert trustworthiness(X, ours.points) > trustworthiness(X, theirs) - 0.005
