"""Excel, Parquet, ARFF and NumPy files, and the published datasets as they are."""

import numpy as np
import openpyxl
import pandas as pd
import pytest
from scipy.io import arff

from gpclust.datasets import read_table
from gpclust.datasets.catalog import PAPER_DATASETS
from gpclust.runtime.errors import InputError
from gpclust.tables.files.limits import LIMITS
from tests.reference import HANDL_FILES

FRAME = pd.DataFrame(
    {
        "name": ["Ann", "Bob", "Zoé"],
        "seen": pd.to_datetime(["2024-01-15", "2024-02-20", "2024-03-05"]),
        "größe": [1.234, 1.755, 2.125],
        "count": [3, 1200, 7],
    }
)


def assert_is_frame(table):
    assert table.feature_names == ["größe", "count"]
    assert table.X.tolist() == FRAME[["größe", "count"]].to_numpy().tolist()
    assert table.ids["name"].tolist() == ["Ann", "Bob", "Zoé"]
    assert table.left_out["seen"] == "dates or times"


@pytest.mark.parametrize("index", [False, True])
@pytest.mark.parametrize("corner", [0, 2])
def test_excel(tmp_path, index, corner):
    path = tmp_path / "data.xlsx"
    with pd.ExcelWriter(path) as writer:
        frame = FRAME.set_axis([4, 9, 30])
        frame.to_excel(writer, sheet_name="Data", index=index, startrow=corner, startcol=corner)
        if corner:
            writer.sheets["Data"]["A1"] = "Survey of 2024"
        writer.book.create_sheet("Read me", 0).append(["Collected in", 2024])
    assert_is_frame(read_table(path))


def test_excel_with_several_sheets_needs_one_named(tmp_path):
    path = tmp_path / "data.xlsx"
    with pd.ExcelWriter(path) as writer:
        FRAME[:1].to_excel(writer, sheet_name="Pilot", index=False)
        FRAME.to_excel(writer, sheet_name="Main", index=False)
    with pytest.raises(InputError, match="choose one of 'Pilot', 'Main' with `sheet`"):
        read_table(path)
    assert_is_frame(read_table(path, sheet="Main"))
    assert_is_frame(read_table(path, sheet=2))
    with pytest.raises(InputError, match="no sheet 'Other'"):
        read_table(path, sheet="Other")


def test_excel_numbers_keep_their_value_beside_text_with_decimal_commas(tmp_path):
    book = openpyxl.Workbook()
    for row in (["a", "b"], [1.234, "2,5"], [], [5.678, "#N/A"], [9.125, "3,5"]):
        book.active.append(row)
    book.save(tmp_path / "data.xlsx")
    with pytest.raises(InputError, match="row 4, column 'b' is missing"):
        read_table(tmp_path / "data.xlsx")
    for decimal in (None, "comma"):
        table = read_table(tmp_path / "data.xlsx", missing="drop", decimal=decimal)
        assert table.X.tolist() == [[1.234, 2.5], [9.125, 3.5]]


def test_excel_text_follows_the_sheets_decimal_mark(tmp_path):
    pd.DataFrame({"a": ["1.200", "15"], "b": ["2,5", "1.250,5"]}).to_excel(tmp_path / "data.xlsx")
    assert read_table(tmp_path / "data.xlsx").X.tolist() == [[1200, 2.5], [15, 1250.5]]


@pytest.mark.parametrize("index_name", [None, "person"])
def test_parquet_types_and_index(tmp_path, index_name):
    frame = FRAME.assign(ward=pd.Categorical(["1", "2", "1"]), tags=[[1], [], [2, 3]])
    frame.set_axis(pd.Index([4, 9, 30], name=index_name)).to_parquet(tmp_path / "data.parquet")
    assert_is_frame(read_table(tmp_path / "data.parquet"))


@pytest.mark.parametrize("dtype", ["f8", "f4", ">f8", "f2", "i2"])
def test_npy_values_are_exact(tmp_path, dtype):
    array = np.random.default_rng(0).normal(0, 100, (20, 3)).astype(dtype)
    np.save(tmp_path / "data.npy", np.asfortranarray(array))
    assert read_table(tmp_path / "data.npy").X.tolist() == array.tolist()


def test_rows_keep_their_order_across_batches(tmp_path):
    array = np.random.default_rng(0).random((1100, 250))
    np.save(tmp_path / "data.npy", array)
    np.savetxt(tmp_path / "data.txt", array)
    for name in ("data.npy", "data.txt"):
        assert np.array_equal(read_table(tmp_path / name).X, array)


@pytest.mark.parametrize(
    ("array", "message"),
    [
        (np.zeros((2, 2, 2)), "shape"),
        (np.zeros((0, 2)), "no data"),
        (np.array([[1, np.nan], [2, 3]]), "row 1, column 'column_2' is missing"),
        (np.array([{}], object), "Python objects"),
    ],
)
def test_unusable_npy(tmp_path, array, message):
    np.save(tmp_path / "data.npy", array)
    with pytest.raises(InputError, match=message):
        read_table(tmp_path / "data.npy")


ARFF = """% A comment, with 'one quote
@RELATION graph_of
@ATTRIBUTE name string
@ATTRIBUTE seen DATE "yyyy-MM-dd"
@ATTRIBUTE 'größe' REAL
@ATTRIBUTE count\tinteger
@ATTRIBUTE ward {1,2}
@ATTRIBUTE Class{a, 'b, c'}

@DATA
Ann,2024-01-15,1.234,3,1,a
% another
'Bob', 2024-02-20, 1.755, 1200, 2, 'b, c'
Zoé,2024-03-05,2.125,7,1,a
"""


def test_arff(read):
    table = read(ARFF, "data.arff")
    assert_is_frame(table)
    assert (table.labels.tolist(), table.classes) == ([0, 1, 0], ["a", "b, c"])
    with pytest.raises(InputError, match="row 14, column 'größe' is missing"):
        read(ARFF.replace("2.125", "?"), "data.arff")


@pytest.mark.parametrize("name", ["a.xlsx", "a.parquet", "a.npy", "a.arff", "a.csv.gz", "a.xls"])
def test_a_file_that_is_not_what_its_name_says(read, name):
    with pytest.raises(InputError, match=r"it is damaged|not ARFF|cannot be read"):
        read("x,y\n1,2\n", name)


@pytest.mark.parametrize("name", ["a.xlsx", "a.parquet", "a.npy", "a.arff"])
def test_an_empty_file(read, name):
    with pytest.raises(InputError, match="holds no data"):
        read("", name)


def test_no_file(tmp_path):
    with pytest.raises(InputError, match=r"absent\.csv: there is no such file"):
        read_table(tmp_path / "absent.csv")


@pytest.mark.parametrize("ending", ["xlsx", "parquet", "npy"])
def test_limits_hold_in_every_format(tmp_path, monkeypatch, ending):
    FRAME.to_excel(tmp_path / "data.xlsx")
    FRAME.to_parquet(tmp_path / "data.parquet")
    np.save(tmp_path / "data.npy", np.ones((3, 4)))
    monkeypatch.setitem(LIMITS, "cells", 11)
    with pytest.raises(InputError, match="more than 11 cells"):
        read_table(tmp_path / f"data.{ending}")


def test_the_format_of_handl_and_knowles(read):
    table = read("classLast,3,2,space\n0.5 1 2 0\n1.5 -3 1e-05 1\n", "a.dat")
    assert (table.X.tolist(), table.labels.tolist()) == ([[0.5, 1, 2], [1.5, -3, 1e-5]], [0, 1])


@pytest.mark.parametrize("name", HANDL_FILES)
def test_authors_files(published_data, name):
    path = published_data / "handl" / HANDL_FILES[name]
    table, expected = read_table(path), np.loadtxt(path, skiprows=1)
    assert np.array_equal(table.X, expected[:, :-1])
    assert np.array_equal(table.labels, expected[:, -1])
    assert (table.X.shape[1], len(table.classes)) == PAPER_DATASETS[name][1:]


def test_suite_files(published_data):
    paths = sorted((published_data / "suite").glob("*.data.gz"))
    assert paths
    for path in paths:
        labels_path = path.with_name(path.name.replace(".data.", ".labels0."))
        table = read_table(path, labels_path=labels_path, noise_label=0)
        assert np.array_equal(table.X, np.loadtxt(path)), path.name
        assert np.array_equal(table.labels, np.loadtxt(labels_path) - 1), path.name


@pytest.mark.parametrize("name", ["D05", "D75", "S1500"])
def test_opensubspace_files(published_data, name):
    path = published_data / "opensubspace" / f"{name}.arff"
    table, expected = read_table(path), pd.DataFrame(arff.loadarff(path)[0])
    assert np.array_equal(table.X, expected.iloc[:, :-1])
    labels = np.array([*table.classes, "-1"])[table.labels]
    assert labels.tolist() == expected["class"].str.decode("ascii").tolist()


@pytest.mark.slow
def test_real_tables_keep_every_numeric_column(published_data):
    paths = sorted((published_data / "real").glob("*.csv.gz"))
    assert paths
    for path in paths:
        frame = pd.read_csv(path, engine="pyarrow")
        numbers = frame.drop(columns="class").select_dtypes("number")
        if numbers.empty:
            with pytest.raises(InputError, match="no column is left"):
                read_table(path, missing="impute")
            continue
        table = read_table(path, missing="impute")
        assert table.feature_names == list(numbers), path.name
        assert np.array_equal(table.X, numbers.fillna(numbers.median())), path.name
