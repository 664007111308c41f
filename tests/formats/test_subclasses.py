"""A user's subclass is saved, loaded and explained as its parent is."""

import gc
import json

import numpy as np
import pytest

from gpclust import GPGC, AdaptiveGPGC, GPKMeans, InputError, load
from gpclust.explain import explain
from tests.release1.cases import rows

QUICK = {"population_size": 16, "generations": 2, "random_state": 0}
X, NEW = rows()[0], rows("new")[0]


def forget(cls):
    """As in a process that has not imported it."""
    cls.__qualname__ = "gone"
    gc.collect()


@pytest.mark.parametrize("parent", [GPGC, GPKMeans, AdaptiveGPGC])
def test_it_comes_back_as_itself_or_else_as_its_parent(parent, tmp_path):
    class Mine(parent):
        pass

    model = Mine(**QUICK).fit(X)
    model.save(path := tmp_path / "model.json")
    assert type(load(path)) is Mine
    forget(Mine)
    assert type(load(path)) is parent
    np.testing.assert_array_equal(load(path).predict(NEW), model.predict(NEW))


def test_one_that_predicts_in_its_own_way_must_be_imported(tmp_path):
    class Shifted(GPGC):
        def predict(self, X):
            return super().predict(X) + 1

    model = Shifted(**QUICK).fit(X)
    model.save(path := tmp_path / "model.json")
    np.testing.assert_array_equal(load(path).predict(NEW), model.predict(NEW))
    forget(Shifted)
    with pytest.raises(InputError, match=r"class '.*Shifted'\. Import it"):
        load(path)


def test_it_may_have_parameters_of_its_own_and_fix_its_parents(tmp_path):
    class Small(GPGC):
        def __init__(self, size, checkpoint=None):
            super().__init__(n_trees=2, checkpoint=checkpoint, **QUICK)
            self.size = size

    model = Small([3, "a"]).fit(X)
    model.save(path := tmp_path / "model.json")
    assert load(path).size == [3, "a"] and len(explain(load(path)).importance) == X.shape[1]
    forget(Small)
    assert load(path).get_params() == GPGC(n_trees=2, **QUICK).get_params()

    model = Small(np.mean, tmp_path / "search.json")
    model.time_limit = 1e-9
    model.fit(X)
    assert json.loads(model.checkpoint.read_text())["settings"]["size"] == "mean"
    with pytest.raises(InputError, match="size is a "):
        model.save(path)
