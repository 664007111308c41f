"""Every estimator on tables as people have them."""

import pytest

from tests.everyday import ESTIMATORS, KINDS, check_fit, everyday_table

pytestmark = pytest.mark.filterwarnings(
    "error::RuntimeWarning", "ignore:Number of distinct clusters", "ignore:Found . clusters"
)
every_estimator = pytest.mark.parametrize("name", ESTIMATORS)


@pytest.mark.slow
@every_estimator
@pytest.mark.parametrize("seed", [0, *(pytest.param(s, marks=pytest.mark.slow) for s in (1, 2, 3))])
def test_a_table_gets_clusters_that_predict_and_a_saved_model_repeat(name, seed, tmp_path):
    for kind in KINDS:
        X = everyday_table(kind, seed)
        assert check_fit(ESTIMATORS[name], X, tmp_path / "model.json") is None, kind


@pytest.mark.slow
@every_estimator
@pytest.mark.parametrize("shape", [(2, 3), (5, 1), (12, 40), (60, 1)], ids=str)
def test_a_table_of_an_odd_shape_gets_clusters_or_a_cause(name, shape, tmp_path):
    for kind in KINDS:
        check_fit(ESTIMATORS[name], everyday_table(kind, 0, shape), tmp_path / "model.json")
