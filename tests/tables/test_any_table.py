"""AdaptiveGPGC takes a table as it is."""

import io

import numpy as np
import pandas as pd
import polars as pl
import pytest

from gpclust import GPGC, AdaptiveGPGC, InputError, load
from gpclust.cli import main
from gpclust.datasets import read_table
from gpclust.tables.preparation import new_rows, prepare

QUICK = {"population_size": 16, "generations": 2, "random_state": 0}
FLAGS = ["--population-size", "16", "--generations", "2", "--no-report", "--jobs", "1"]
FEATURES = ["length", "island=Dream", "island=Biscoe", "member=True", "member=False", "mass"]


@pytest.fixture
def frame():
    rng, kinds = np.random.default_rng(0), np.repeat([0, 1], [24, 16])
    frame = pd.DataFrame(
        {
            "ring": [f"R{n:03}" for n in range(40)],
            "length": rng.normal(20 * kinds + 30).round(2),
            "island": np.array(["Dream", "Biscoe"])[kinds],
            "seen": pd.date_range("2024-01-01", periods=40),
            "member": kinds == 0,
            "remark": [f"looked at it {n % 35} times" for n in range(40)],
            "mass": rng.normal(50 * kinds + 400, 3).round(1),
            "class": np.array(["tern", "gull"])[kinds],
        }
    )
    frame.loc[3, "mass"], frame.loc[5, "island"] = np.nan, None
    return frame


def saved(frame, path):
    frame.to_csv(path, index=False) if path.suffix == ".csv" else frame.to_parquet(path)
    return path


@pytest.mark.parametrize("form", ["pandas", "objects", "categories", "polars", ".csv", ".parquet"])
def test_every_form_of_a_table_gives_the_same_rows(form, frame, tmp_path):
    table = {
        "pandas": lambda: frame,
        "objects": lambda: frame.astype(object),
        "categories": lambda: frame.astype({"island": "category", "member": "boolean"}),
        "polars": lambda: pl.from_pandas(frame),
    }.get(form, lambda: saved(frame, tmp_path / f"birds{form}"))()
    model = AdaptiveGPGC()
    prepared = prepare(model, table)
    assert prepared.preparation.feature_names() == FEATURES
    expected = [frame.length, frame.island == "Dream", frame.island == "Biscoe", frame.member]
    expected += [~frame.member, frame.mass.fillna(frame.mass.median())]
    np.testing.assert_array_equal(prepared.features, np.column_stack(expected))


def test_a_model_says_what_it_set_aside_and_needs_none_of_it(frame, tmp_path):
    AdaptiveGPGC(**QUICK).fit(frame).save(tmp_path / "model.json")
    model = load(tmp_path / "model.json")
    reasons = model.set_aside_
    assert reasons == {
        "ring": "ids or names",
        "seen": "dates or times",
        "remark": "free text",
        "class": "named like labels",
    }
    with pytest.warns(UserWarning, match="gaps"):
        for table in (frame, frame.drop(columns=list(reasons)), saved(frame, tmp_path / "b.csv")):
            np.testing.assert_array_equal(model.predict(table), model.labels_)


def test_an_unseen_category_and_a_gap_are_as_in_the_fit_with_a_notice(frame):
    model = AdaptiveGPGC(**QUICK).fit(frame)
    new = frame.loc[[0, 0]].assign(island=["Atlantis", None], mass=[np.inf, frame.mass.median()])
    with pytest.warns(UserWarning) as notices:
        np.testing.assert_array_equal(*new_rows(model, new))
    assert [str(notice.message).rpartition(" in ")[2] for notice in notices] == [
        *("'mass' (1 row).", "'island' (1 row).", "'island' (1 row).")
    ]
    with pytest.raises(ValueError, match="mass"):
        model.predict(frame.drop(columns="mass"))


def test_numbers_with_a_slip_stay_numbers_and_numbered_ids_do_not(frame):
    slipped = frame[["length"]].astype(str).assign(customer_id=np.arange(40) * 7 + 1000)
    slipped.loc[2, "length"] = "3o.1"
    with pytest.warns(UserWarning) as notices:
        features = prepare(AdaptiveGPGC(), slipped).features
    ids, slip = (str(notice.message) for notice in notices)
    assert "Set aside 'customer_id': named like ids" in ids and "'3o.1' in row 2" in slip
    others = frame.length.drop(2)
    np.testing.assert_array_equal(features.ravel(), np.insert(others, 2, others.median()))


def test_nothing_to_use_gets_one_line_and_other_methods_still_take_only_numbers(frame):
    with pytest.raises(InputError, match=r"no column is left.*'ring': ids or names;"):
        AdaptiveGPGC().fit(frame[["ring", "seen"]])
    with pytest.raises(ValueError, match="Dream"):
        GPGC().fit(frame[["length", "island"]].dropna())


def test_the_readers_defaults_leave_categories_out(frame, tmp_path):
    path = saved(frame.replace({"island": {"Dream": "biscoe"}}), tmp_path / "birds.csv")
    assert list(read_table(path, missing="impute").frame) == ["length", "mass"]
    table = read_table(path, missing="drop", categories=True, feature_columns=["mass", "island"])
    assert table.frame.shape == (39, 2)
    assert "'biscoe' and 'Biscoe' are two categories" in table.summary()


@pytest.mark.parametrize("numbers", [["length", "mass"], []])
def test_the_commands_use_categories_and_do_without_them(numbers, frame, tmp_path, capsys):
    def predicted(table):
        assert main(["predict", out, str(saved(table, tmp_path / "new.csv"))]) == 0
        printed = capsys.readouterr()
        return pd.read_csv(io.StringIO(printed.out))["cluster"].tolist(), printed.err

    frame, out = frame[["ring", "island", "member", *numbers]], str(tmp_path / "out")
    assert main(["fit", str(saved(frame, tmp_path / "birds.csv")), "--out", out, *FLAGS]) == 0
    assert "Categories: 'island', 'member'." in capsys.readouterr().err
    labels = pd.read_csv(tmp_path / "out/labels.csv")
    assert list(labels) == ["ring", "island", "member", "cluster"]
    assert predicted(frame.iloc[:, ::-1].assign(other=1.5))[0] == labels["cluster"].tolist()
    clusters, notes = predicted(frame.drop(columns="island"))
    assert len(clusters) == 40 and "none of the categories in 'island' (40 rows)" in notes
