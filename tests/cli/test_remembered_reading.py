"""A model remembers how its file was read."""

import io

import numpy as np
import pandas as pd
import pytest

from gpclust import InputError, load
from gpclust.tables.preparation import new_numbers

FEATURES = ["bill (mm)", "mass", "größe"]


def clusters(outcome):
    assert outcome.code == 0, outcome.err
    return pd.read_csv(io.StringIO(outcome.out))["cluster"].tolist()


@pytest.fixture
def rows(birds, gpclust):
    """A row of the largest kind, with a code for its mass and then with the median."""
    rows = birds.loc[[0, 0], FEATURES].assign(mass=[9999, birds["mass"].median()])
    rows.to_csv("new.csv", index=False)
    return rows


@pytest.mark.parametrize("method", ["gpgc-adaptive", "gpkm-mt-intra", "kmeans++", "hdbscan"])
def test_a_code_and_a_gap_are_filled_as_in_the_fit(method, fit, gpclust, rows):
    fit(
        "birds.csv",
        "--missing-value",
        9999,
        "--missing",
        "impute",
        "--id-column",
        "kind",
        method=method,
    )
    predicted = gpclust("predict", "out", "new.csv")
    coded, filled = clusters(predicted)
    assert coded == filled and "gaps in 'mass' (1 row)." in predicted.err
    model = load("out/model.json")
    for gap in (9999, np.nan, np.inf):
        prepared = model.preparation_.apply(new_numbers(model, rows.replace(9999, gap).to_numpy()))
        np.testing.assert_array_equal(*prepared)
        with pytest.warns(UserWarning, match="gaps in 'mass'"):
            assert model.predict(rows.replace(9999, gap)).tolist() == [filled, filled]


def test_a_code_is_never_taken_for_a_value(fit, gpclust, rows):
    fit("birds.csv", "--missing-value", 9999)
    assert "row 2, column 'mass' is missing" in gpclust("predict", "out", "new.csv").error()
    assert len(set(clusters(gpclust("predict", "out", "new.csv", "--missing", "impute")))) == 1
    with pytest.raises(InputError, match=r"row 0, column 'mass' is missing..'9999'"):
        load("out/model.json").predict(rows)


def test_rows_are_dropped_as_in_the_fit_and_more_codes_may_be_given(fit, gpclust, rows):
    fit("birds.csv", "--missing-value", 9999, "--missing-value", "lost", "--missing", "drop")
    with open("new.csv", "a") as file:  # noqa: PTH123
        file.write("20,lost,1\n20,-1,1\n")
    outcome = gpclust("predict", "out", "new.csv", "--missing-value=-1")
    assert "Dropped for missing or infinite values: rows 2, 4, 5." in outcome.err


def test_the_format_is_the_fits_where_the_file_does_not_settle_it(fit, gpclust, birds):
    birds.to_csv("latin.csv", index=False, sep=";", decimal=",", encoding="latin-1")
    fit("latin.csv", "--encoding", "latin-1", "--decimal", "comma")
    expected = pd.read_csv("out/labels.csv")["cluster"].tolist()
    outcome = gpclust("predict", "out", "latin.csv")
    assert clusters(outcome) == expected and "fit's --encoding latin-1" in outcome.err
    assert clusters(gpclust("predict", "out", "birds.csv")) == expected
