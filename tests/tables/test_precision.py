"""A column is constant by the precision of its own type."""

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from sklearn.base import clone

from gpclust import GPGC
from gpclust.baselines.nearest import nearest_model
from gpclust.tables.preparation import prepare
from tests.everyday import ESTIMATORS, everyday_table

STEPS = np.array([-1, 0, 1])
COLUMNS = {
    "single": np.float32(1 + 1e-7 * STEPS),
    "double": 1 + 1e-7 * STEPS,
    "wider single": np.float32(1 + 1e-5 * STEPS),
    "tiny single": np.float32(1e-30 * STEPS),
    "whole": 10**9 + STEPS,
}


@pytest.mark.parametrize(
    "make",
    [
        pd.DataFrame,
        lambda columns: pd.DataFrame(columns).astype({"single": "Float32"}),
        lambda columns: pd.DataFrame(columns).astype({"single": "float32[pyarrow]"}),
        pl.DataFrame,
        pa.table,
    ],
    ids=["pandas", "nullable", "pandas on arrow", "polars", "arrow"],
)
def test_each_column_of_a_table_has_its_own_precision(make):
    assert prepare(GPGC(), make(COLUMNS)).varying == [1, 2, 3, 4]


@pytest.mark.parametrize("dtype", ["f2", "f4", ">f4", "f8"])
def test_an_array_has_that_of_its_type(dtype):
    X = (1 + np.finfo(dtype).eps * np.outer(STEPS, [1, 8])).astype(dtype)
    assert prepare(GPGC(), X).varying == prepare(GPGC(), list(X)).varying == [1]


@pytest.mark.filterwarnings("ignore:Found . clusters")
@pytest.mark.parametrize("name", ESTIMATORS)
@pytest.mark.parametrize(("dtype", "scale"), [("f4", True), ("f2", False)])
def test_rounding_in_a_column_changes_no_estimator_s_clusters(name, dtype, scale):
    flat = pd.DataFrame(everyday_table("likert", 0, (60, 3))).assign(total=1.0).rename(columns=str)
    steps = np.random.default_rng(0).integers(2, size=60)
    noisy = flat.assign(total=(1 + np.finfo(dtype).eps * steps).astype(dtype))
    model = clone(ESTIMATORS[name]).set_params(scale=scale)
    np.testing.assert_array_equal(model.fit_predict(noisy), model.fit_predict(flat))


def test_nor_does_it_change_the_nearest_row():
    X = np.float32([[0, 1], [0.6, 1 + 1e-7], [1, 1]])
    model = nearest_model(X, np.arange(3), scale=True, has_centres=False)
    assert model.predict([[0.6, 1]]).tolist() == [1]
