import numpy as np
import pandas as pd
import pytest

from gpclust.baselines.nearest import NearestCentre, NearestRow, nearest_model
from gpclust.tables.describing.drift import drift
from gpclust.tables.inputs import training_rows
from gpclust.tables.options import ReadOptions
from gpclust.tables.preparation import new_numbers


def customers(n, seed):
    rng = np.random.default_rng(seed)
    return pd.DataFrame(
        {
            "income": rng.normal(50_000, 15_000, n).round(),
            "spend": rng.lognormal(5, 1, n).round(),
            "age": np.where(rng.random(n) < 0.4, np.nan, rng.integers(18, 80, n)),
            "complaints": rng.poisson(0.1, n),
            "region": rng.choice(["north", "south", "east"], n, p=[0.5, 0.3, 0.2]),
        }
    )


def shifted(kind, old, new):
    rows = training_rows(old, ReadOptions(categories=True, missing="impute"))[0]
    model = kind().fit(rows, np.arange(len(old)) % 2)
    found = drift(model, new_numbers(model, new))
    assert sorted(found.index) == sorted(old)
    return found.change[found.shifted].to_dict()


@pytest.mark.parametrize("kind", [NearestRow, NearestCentre])
@pytest.mark.parametrize(("n_old", "n_new"), [(40, 2000), (2000, 1), (2000, 15), (300, 300)])
def test_two_samples_of_one_table_raise_no_alarm(kind, n_old, n_new):
    for seed in range(5):
        assert not shifted(kind, customers(n_old, seed), customers(n_new, 100 + seed))


@pytest.mark.parametrize("kind", [NearestRow, NearestCentre])
def test_other_units_and_a_cut_in_spending_are_named(kind):
    old, new = customers(1001, 0), customers(501, 1)
    new = new.assign(income=new.income / 1000, spend=new.spend * 0.4)
    found = shifted(kind, old, new)
    assert list(found) == ["income", "spend"]
    was = f"{old.income.median():,.0f}"
    assert found["income"] == f"median {new.income.median():.3g}, against {was}"


def test_a_models_rows_also_show_shifts_in_categories_tails_and_gaps():
    old, new = customers(1000, 0), customers(500, 1)
    new = new.assign(region="east", complaints=np.arange(500) % 5 // 3, spend=np.nan)
    assert shifted(NearestRow, old, new) == {
        "region": f"100% are east, against {(old.region == 'east').mean():.0%}",
        "complaints": f"40% are over 0, against {(old.complaints > 0).mean():.0%}",
        "spend": "100% are missing",
    }


@pytest.mark.filterwarnings("error")
def test_the_training_rows_gaps_are_not_reported_as_new():
    rows = training_rows(customers(40, 0), ReadOptions(categories=True, missing="impute"))[0]
    assert nearest_model(rows, np.arange(40), scale=True, has_centres=True).n_clusters_ == 40
