"""What a fit decides of each column, by path and by frame alike."""

import decimal
import io
import warnings

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from scipy import sparse

from gpclust import GPGC, AdaptiveGPGC, InputError
from gpclust.datasets import read_table
from gpclust.tables.preparation import new_numbers, prepare

N = 40
OTHER = np.random.default_rng(0).normal(50, 5, N).round(2)
AMOUNTS = np.random.default_rng(1).uniform(-900, 90_000, N).round(2)
NAN = float("nan")


def fitted(table, **parameters):
    """A model that has its preparation, the numbers that it read, and its warnings."""
    model = AdaptiveGPGC(**parameters)
    with warnings.catch_warnings(record=True) as caught:
        warnings.simplefilter("always")
        prepared = prepare(model, table)
    model.preparation_ = prepared.preparation
    return model, prepared.numbers, " ".join(str(warning.message) for warning in caught)


@pytest.fixture(params=["csv", "parquet", "pandas", "polars"])
def given(request, tmp_path):
    """A column `v` beside a column of plain numbers, in each container."""

    def make(cells, name="v"):
        frame = pd.DataFrame({name: np.resize(np.array(cells, object), N), "other": OTHER})
        frame = frame.infer_objects()
        if request.param in ("pandas", "polars"):
            return frame if request.param == "pandas" else pl.from_pandas(frame)
        path = tmp_path / f"table.{request.param}"
        getattr(frame, f"to_{request.param}")(path, index=False)
        return path

    return make


def european(text):
    return text.translate(str.maketrans(",.", ".,"))


@pytest.mark.parametrize(
    ("spell", "kind", "details"),
    [
        ("{:,.2f}".format, "number", "',' between thousands"),
        (lambda v: f"{v:,.2f}".replace(",", "'"), "number", '"\'" between thousands'),
        (lambda v: european(f"{v:,.2f}"), "number", "decimal comma; '.' between thousands"),
        ("${:,.2f}".format, "money", "in $; ',' between thousands"),
        (lambda v: f"(£{-v:.2f})" if v < 0 else f" £ {v:.2f} ", "money", "in £"),
        (lambda v: european(f"{v:.2f}\xa0€"), "money", "in €; decimal comma"),
        ("USD {:.2f}".format, "money", "in USD"),
    ],
)
def test_amounts_in_any_spelling(given, spell, kind, details):
    amounts = np.r_[-12.5, AMOUNTS[1:]]
    model, numbers, said = fitted(given(list(map(spell, amounts))))
    column = model.schema_["v"]
    assert (column.kind.name, column.details, said) == (kind, details, "")
    assert numbers[:, 0].tolist() == amounts.tolist()


@pytest.mark.parametrize(
    ("cells", "expected"),
    [
        (["25%", "12.3 %", "-0.125%"], [0.25, 0.123, -0.00125]),
        (["$1,200", "$ -", "$35"], [1200, 0, 35]),
        (["1,200", "35", "12,345"], [1200, 35, 12345]),
        (["1,23,456.50", "12.50-"], [123456.5, -12.5]),
        (["2.5", "-", "n/a"], [2.5, NAN, NAN]),
    ],
)
def test_values_of_cells(given, cells, expected):
    np.testing.assert_array_equal(fitted(given(cells))[1][: len(cells), 0], expected)


@pytest.mark.parametrize(
    ("cells", "cause"),
    [
        (["$5.50", "$7.25", "€6.00"], "'€6.00', but the column is in \\$"),
        (["5.5", "7.5", "8%"], "8%"),
    ],
)
def test_units_are_never_mixed(given, cells, cause):
    with pytest.raises(InputError, match=rf"row \d, column 'v' holds .*{cause}"):
        fitted(given(cells))


def test_a_sum_to_date_is_no_date(given):
    assert fitted(given(AMOUNTS, "sales_to_date"))[0].set_aside_ == {}
    model, _, said = fitted(given(AMOUNTS, "order_date"))
    assert model.set_aside_ == {"order_date": "named like dates"} and "keep_columns" in said
    assert fitted(given(AMOUNTS, "order_date"), keep_columns=["order_date"])[0].set_aside_ == {}


def test_a_word_among_numbers_is_a_gap_that_is_named_in_the_fit_and_later(given):
    cells = [*map(str, AMOUNTS[:7]), "oops", *map(str, AMOUNTS[8:])]
    model, numbers, said = fitted(given(cells))
    assert np.flatnonzero(np.isnan(numbers[:, 0])).tolist() == [7]
    assert "'v'" in said and "'oops' in row" in said
    with pytest.warns(UserWarning, match="'oops' in row"):
        np.testing.assert_array_equal(new_numbers(model, given(cells)), numbers)
    with pytest.raises(InputError, match=r"row \d, column 'v' holds 'oops', not a number"):
        prepare(GPGC(), given(cells))


@pytest.mark.parametrize(
    ("cells", "categories"),
    [
        (["NA", "EU", "APAC", ""], ("APAC", "EU", "NA")),
        (["NA", "red", "blue"], ("blue", "red")),
        (["none", "some", "?"], ("none", "some")),
        (["1", "2", "3+", "1"], ("1", "2", "3+")),
        (["TRUE", "false", "true"], (True, False)),
        ([" a", "a ", "b"], ("a", "b")),
    ],
)
def test_categories(given, cells, categories):
    assert fitted(given(cells))[0].schema_["v"].kind.categories == categories


def test_a_word_that_is_taken_for_a_gap_is_named_and_can_be_kept(tmp_path):
    path = tmp_path / "a.csv"
    path.write_text("v,x\n" + "NA,1.5\nred,2.5\nblue,7\n" * 3)
    assert "'NA' counts as a gap in 'v'" in read_table(path, categories=True).summary()
    assert "NA" in read_table(path, categories=True, keep_columns="v").frame["v"].tolist()


@pytest.mark.parametrize(
    ("fit_on", "later", "codes"),
    [
        (["true", "false", "unknown", "true"], [False, True], [1, 0]),
        (pd.Categorical([1, 2, 1, 3]), ["1.0", "3"], [0, 2]),
        (pd.Categorical(["01", "02", "01", "1.50"]), [2, 1.5, 7], [1, 2, -1]),
        (["yes", "no", "yes", "yes"], [False, True], [1, 0]),
        (pd.Categorical(["NA", "Europe", "NA", "NA"]), ["NA", "n/a"], [0, NAN]),
        (["a", "b", "a", "a"], ["A", "b"], [-1, 1]),
    ],
)
def test_a_category_is_known_however_it_is_saved_later(given, fit_on, later, codes):
    column = pd.concat([pd.Series(fit_on)] * 10, ignore_index=True)
    model, *_ = fitted(pd.DataFrame({"v": column, "other": OTHER}))
    np.testing.assert_array_equal(new_numbers(model, given(later))[: len(codes), 0], codes)


def test_an_order_is_kept_wherever_it_is_declared(given, tmp_path):
    cells, order = ["L", "S", "m", "M"], ["S", "M", "L"]
    model, numbers, _ = fitted(given(cells), ordered={"V": order})
    assert numbers[:4, 0].tolist() == [2, 0, 1, 1] and model.schema_["v"].reason == "asked for"
    for levels in (order, [30, 10, 20]):
        frame = pd.DataFrame({"v": pd.Categorical.from_codes([2, 0, 1, 1], levels, ordered=True)})
        assert fitted(frame)[1].ravel().tolist() == [2, 0, 1, 1]
    frame = pd.DataFrame({"v": pd.Categorical(["L", "S", "M"], order, ordered=True)})
    frame.to_parquet(tmp_path / "a.parquet")
    for table in (
        tmp_path / "a.parquet",
        pa.table(frame),
        pl.from_pandas(frame).cast(pl.Enum(order)),
    ):
        assert fitted(table)[1].ravel().tolist() == [2, 0, 1]
    with pytest.raises(InputError, match="none of the levels"):
        fitted(given(cells), ordered={"v": ["low", "high"]})


@pytest.mark.parametrize(
    "scale",
    [
        ["Strongly disagree", "Disagree", "Neither agree nor disagree", "Agree", "Strongly agree"],
        ["Never", "Rarely", "Sometimes", "Often", "Always"],
        ["Very dissatisfied", "Somewhat dissatisfied", "Somewhat satisfied", "Very satisfied"],
        ["No, not at all rude", "Yes, somewhat rude", "Yes, very rude"],
    ],
)
def test_survey_answers_get_a_notice_with_their_order(given, scale):
    assert f"ordered={ {'v': scale}!r}" in fitted(given(sorted(scale)))[2]
    assert fitted(given(["north", "south", "very east"]))[2] == ""


@pytest.mark.parametrize(
    "cells",
    [
        ["1970-01-02", "1970-02-13"],
        ["02/01/1970", "13/02/1970"],
        ["1/2/1970 00:00", "2/13/1970 00:00"],
        ["2 Jan 1970", "13 Feb 1970"],
        ["1970-01-02T01:00:00+01:00", "1970-02-13T00:00:00Z"],
        list(pd.to_datetime(["1970-01-02", "1970-02-13"])),
    ],
)
def test_a_kept_date_is_a_number_of_days(given, cells):
    assert fitted(given(cells))[0].set_aside_ == {"v": "dates or times"}
    model, numbers, _ = fitted(given(cells), keep_columns=["v"])
    assert numbers[:2, 0].tolist() == [1, 43]
    # By itself, the first might have its month in front.
    assert new_numbers(model, given(cells[:1]))[0, 0] == 1
    assert new_numbers(model, given(["1970-01-11"]))[0, 0] == 10
    assert new_numbers(model, given([25_579]))[0, 0] == 10


def test_a_date_whose_day_may_be_its_month_needs_a_word(tmp_path):
    (path := tmp_path / "a.csv").write_text("v,x\n02/01/1970,1.5\n03/01/1970,7\n")
    with pytest.raises(InputError, match=r"'02/01/1970'.*day-first"):
        read_table(path, keep_columns="v")
    assert read_table(path, keep_columns="v", dates="day-first").X[:, 0].tolist() == [1, 2]
    assert read_table(path, keep_columns="v", dates="month-first").X[:, 0].tolist() == [31, 59]


def test_vectors_are_features_in_any_container(tmp_path):
    vectors = np.random.default_rng(0).normal(size=(N, 3)).round(4)
    frame = pd.DataFrame({"n": OTHER, "v": list(vectors)})
    model, numbers, _ = fitted(frame)
    assert model.schema_.names == ["n", "v[0]", "v[1]", "v[2]"]
    np.testing.assert_array_equal(numbers[:, 1:], vectors)
    frame.to_csv(tmp_path / "numpy.csv")
    frame.assign(v=vectors.tolist()).to_csv(tmp_path / "lists.csv")
    arrays = pl.DataFrame({"v": vectors, "n": OTHER})
    for table in (tmp_path / "numpy.csv", tmp_path / "lists.csv", arrays):
        np.testing.assert_array_equal(new_numbers(model, table), numbers)
    with pytest.raises(InputError, match=r"row 0, column 'v'.*vectors have 3 numbers"):
        new_numbers(model, frame.assign(v=list(vectors[:, :2])))
    assert fitted(frame, metric="cosine")[0].schema_.names == ["v[0]", "v[1]", "v[2]"]


@pytest.mark.parametrize(
    ("values", "code", "is_gap"),
    [
        (OTHER, -999, True),
        (OTHER, 9999, True),
        (np.abs(AMOUNTS), -999, True),
        (np.arange(N) % 5 + 1, 99, True),
        (OTHER, 99, False),
        (np.resize([19, 49, 199], N), 999, False),
    ],
)
def test_a_code_for_a_gap_is_found_and_named(given, values, code, is_gap):
    cells = np.r_[code, code, values[2:]]
    model, numbers, said = fitted(given(cells))
    assert np.isnan(numbers[:, 0]).sum() == 2 * is_gap and (f"{code} lies far" in said) == is_gap
    assert np.isnan(new_numbers(model, numbers[2:3] * [0, 1] + [code, 0])[0, 0]) == is_gap
    assert not np.isnan(fitted(given(cells), keep_columns=["v"])[1]).any()


CONTAINERS = {
    "sparse frame": lambda frame: frame.astype(pd.SparseDtype(float, 0)),
    "sparse matrix": sparse.csr_array,
    "objects": lambda frame: frame.to_numpy(object),
    "text": lambda frame: frame.to_numpy().astype(str),
    "lists": lambda frame: frame.to_numpy().tolist(),
    "masked": lambda frame: np.ma.array(frame),
    "records": lambda frame: frame.to_records(index=False),
    "lazy": lambda frame: pl.from_pandas(frame).lazy(),
    "int128": lambda frame: pl.from_pandas(frame).cast({"a": pl.Int128}),
    "arrow": pa.table,
    "decimals": lambda frame: frame.map(lambda v: decimal.Decimal(str(v))),
    "arrow decimals": lambda frame: frame.astype(pd.ArrowDtype(pa.decimal128(9, 2))),
}


@pytest.mark.parametrize("container", CONTAINERS)
@pytest.mark.parametrize("estimator", [AdaptiveGPGC, GPGC])
def test_every_container_gives_the_same_numbers(container, estimator):
    frame = pd.DataFrame({"a": np.arange(N) % 7 * 3.0, "b": OTHER})
    table, model = CONTAINERS[container](frame), estimator()
    np.testing.assert_array_equal(prepare(model, table).features, frame)
    model.preparation_ = prepare(model, frame).preparation
    np.testing.assert_array_equal(new_numbers(model, table), frame)


def test_narrow_floats_are_the_same_once_saved_as_text():
    frame = pd.DataFrame({"a": np.float32(AMOUNTS / 7), "b": OTHER})
    model, numbers, _ = fitted(frame)
    saved = pd.read_csv(io.StringIO(frame.to_csv()), dtype=str)
    np.testing.assert_array_equal(new_numbers(model, saved), numbers)


@pytest.mark.parametrize("names", [["Total spend", "b"], [450, 620], [1, 0], [0, 1]])
def test_columns_are_matched_by_name_whatever_its_type(names):
    frame = pd.DataFrame(np.c_[AMOUNTS, OTHER], columns=names)
    model, numbers, _ = fitted(frame)
    np.testing.assert_array_equal(new_numbers(model, frame.iloc[:, ::-1]), numbers)
    retyped = frame.rename(columns=lambda name: str(name).upper().replace(" ", "_"))
    np.testing.assert_array_equal(new_numbers(model, retyped.iloc[:, ::-1]), numbers)


def test_a_percentage_is_not_mistaken_for_a_hundred_times_itself():
    model, *_ = fitted(pd.DataFrame({"v": np.resize(["25%", "80%"], N)}))
    assert new_numbers(model, pd.DataFrame({"v": [0.25]})).item() == 0.25
    with pytest.raises(InputError, match="holds '25', but the column holds percentages"):
        new_numbers(model, pd.DataFrame({"v": [25]}))


def test_a_new_cell_in_doubt_is_read_as_in_the_fit_or_refused(tmp_path):
    def read(text):
        (path := tmp_path / "new.tsv").write_text("a\tb\n" + text)
        return new_numbers(model, path)[:, 0].tolist()

    (path := tmp_path / "fit.tsv").write_text("a\tb\n1.200,50\t1\n7,25\t3\n")
    model, *_ = fitted(path)
    assert read("1.234\t1\n") == [1234] and read("1.5\t1\n") == [1.5]
    for text in ("1.234\t1\n1.5\t1\n", "1.234\t1.5\n"):
        with pytest.raises(InputError, match=r"row 2, column 'a' holds '1.234'.*decimal"):
            read(text)


def test_the_schema_shows_itself(tmp_path):
    path = tmp_path / "a.csv"
    path.write_text('id,"Total\nspend",plan\n7,$1.50,a\n9,n/a,a\n4,$2.25,a\n')
    schema = fitted(path)[0].schema_
    assert schema.to_frame().reset_index().to_numpy().tolist() == [
        ["id", "id", "unused", False, "named like ids", ""],
        [
            "Total spend",
            "Total\nspend",
            "money",
            True,
            "it holds amounts of money",
            "in $; gaps: 'n/a'",
        ],
        ["plan", "plan", "category", True, "it holds categories", "'a'"],
    ]
    assert "Total spend  money          in $; gaps: 'n/a'" in repr(schema)
