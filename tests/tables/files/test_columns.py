"""Which columns become features, labels and ids, and what happens to gaps."""

import numpy as np
import pandas as pd
import pytest

from gpclust.datasets import read_table
from gpclust.runtime.errors import InputError

MEASURES = {"x": [0.5, 2.5, 1.5, 9.5, 4.0], "y": [3, 1, 4, 1, 5]}


def with_column(name, values, first=True):
    columns = {name: values} | MEASURES if first else MEASURES | {name: values}
    return pd.DataFrame(columns).to_csv(index=False)


@pytest.mark.parametrize(
    ("name", "values", "why"),
    [
        ("town", list("abcde"), "text"),
        ("smoker", [True, False, True, True, False], "true or false"),
        ("seen", ["2024-01-15"] * 5, "dates"),
        ("seen", ["15.01.2024"] * 5, "dates"),
        ("seen", [20240115, 20231231, 20240115, 20240301, 20240115], "dates"),
        ("Visit date", [45306.5, 45342.0, 45356.0, 45407.0, 45423.0], "named like dates"),
        ("PatientID", [17, 4, 99, 23, 4], "named like ids"),
        ("customer_id", [17.0, 4.0, 99.0, 23.0, 8.0], "named like ids"),
        ("id", [1.1, 1.2, 2.1, 2.2, 3.1], "named like ids"),
        ("user_id", ["1", "2", "x7", "1", "2"], "named like ids"),
        ("Subject", [17, 4, 99, 23, 4], "named like ids"),
        ("start_time", [1700000000, 1700000060, 1700000090, 1700003000, 1700000001], "dates"),
        ("lead", ["5", "<LOD", "<LOD", "<LOD", "7"], "mostly text"),
        ("area", ["01234", "90210", "10001", "60601", "02134"], "leading zeros"),
        ("X", [1, 2, 3, 4, 5], "row numbers"),
        ("n", [3, 0, 4, 1, 2], "row numbers"),
        ("", [10, 12, 31, 40, 55], "row names"),
        ("Unnamed: 0", [10, 12, 31, 40, 55], "row names"),
        ("class", [0, 0, 1, 1, 2], "named like labels"),
    ],
)
def test_columns_that_measure_nothing_are_left_out_and_reported(read, name, values, why):
    table = read(with_column(name, values))
    shown = name or "column_1"
    assert table.feature_names == ["x", "y"]
    assert why in table.left_out[shown]
    assert f"Left out {shown!r}: {table.left_out[shown]}" in table.summary()
    assert table.ids[shown].tolist() == list(map(str, values))


@pytest.mark.parametrize("name", ["humid", "body mass index", "reaction time", "number of rooms"])
def test_names_that_only_resemble_those_of_ids(read, name):
    assert read(with_column(name, [17, 4, 99, 23, 8])).feature_names == [name, "x", "y"]


def test_nitric_oxide_is_no_serial_number(read):
    assert "NO" in read(with_column("NO", [0.4, 1.5, 2.25, 0.1, 3])).feature_names


@pytest.mark.parametrize("delimiter", " \t,")
def test_row_names_of_write_table_in_r(read, delimiter):
    table = read('"x" "y"\n"7" 0.5 3\n"9" 2.5 1\n'.replace(" ", delimiter))
    assert (table.feature_names, table.X.tolist()) == (["x", "y"], [[0.5, 3], [2.5, 1]])


def test_the_user_has_the_last_word(read):
    text = with_column("id", [17, 4, 99, 23, 8])
    assert read(text, keep_columns=["id"]).feature_names == ["id", "x", "y"]
    assert read(text, ignore_columns=["-1"]).feature_names == ["x"]
    table = read(text, id_columns=["y"])
    assert (table.feature_names, list(table.ids)) == (["x"], ["y"])
    with pytest.raises(InputError, match="both a feature and ignored"):
        read(text, keep_columns=["x"], ignore_columns=["x"])


def test_a_doubtful_id_is_pointed_out(read):
    rows = "".join(f"{7 * i},{i % 3}.5\n" for i in range(25))
    assert "if it is an id, give --id-column person" in read("person,x\n" + rows).summary()


def test_dates_that_lost_their_format_are_pointed_out(read):
    assert "--ignore-column seen" in read("x,seen\n1.5,45306\n2.5,45342\n").summary()
    assert read("x,pay\n1.5,45306\n2.5,61000\n").notes == []


def test_features_are_matched_by_name(read):
    table = read("Y,extra,x\n1,,2\n3,9,4.5\n", feature_columns=["x", "y"])
    assert table.X.tolist() == [[2, 1], [4.5, 3]]
    assert table.left_out == {"extra": "not asked for"}
    with pytest.raises(InputError, match="no column 'hieght'; did you mean 'height'"):
        read("height,b\n1,2\n", feature_columns=["hieght"])


def test_an_absent_name_that_is_a_number_is_not_a_position(read):
    with pytest.raises(InputError, match="no column '2'"):
        read("0,1,x\n5,6,7\n", header=True, feature_columns=["0", "1", "2"])


def test_without_a_header_features_are_matched_by_position(read):
    assert read("7,2.5\n", feature_columns=["a", "b"]).feature_names == ["a", "b"]
    with pytest.raises(InputError, match="2 columns of numbers where 3 are wanted"):
        read("7,2.5\n", feature_columns=["a", "b", "c"])


def test_repeated_names_are_told_apart(read):
    assert read("a,a,a_2\n1,5,2\n").feature_names == ["a", "a_3", "a_2"]


GAPS = "Title\nname,x,y\nA,1,10\n\nB,{},20\nC,3,30\nD,8,50\n"


@pytest.mark.parametrize(
    ("cell", "what"),
    [
        ("", "empty"),
        ("NA", "missing"),
        ("#DIV/0!", "missing"),
        ("-inf", "infinite"),
        ("1e999", "infinite"),
    ],
)
def test_a_gap_names_its_row_and_column(read, cell, what):
    with pytest.raises(InputError, match=f"row 5, column 'x' is {what}.*--missing drop"):
        read(GAPS.format(cell))


def test_drop_keeps_track_of_the_rows(read):
    table = read(GAPS.format("NaN"), missing="drop", label_column="name")
    assert table.X.tolist() == [[1, 10], [3, 30], [8, 50]]
    assert table.kept.tolist() == [True, False, True, True]
    assert (table.labels.tolist(), len(table.ids)) == ([0, 2, 3], 4)
    assert "Dropped for missing or infinite values: row 5." in table.summary()


@pytest.mark.parametrize(("cell", "own"), [("inf", []), ("-999.0", [-999]), ("n.d.", ["n.d."])])
def test_impute_takes_the_median(read, cell, own):
    table = read(GAPS.format(cell), missing="impute", missing_values=own)
    assert table.X[:, 0].tolist() == [1, 3, 3, 8]
    assert np.argwhere(table.imputed).tolist() == [[1, 0]]


@pytest.mark.parametrize(
    ("values", "options", "codes"),
    [
        (["b", "a", " b", "None", "a"], {}, [1, 0, 1, 2, 0]),
        (["é", "e\u0301", "a", "a", ""], {}, [1, 1, 0, 0, -1]),
        (["10", "2", "2.0", "NA", "-1"], {}, [1, 0, 0, -1, -1]),
        ([1, -1, 1, -1, 1], {}, [0, 1, 0, 1, 0]),
        ([0.0, 1.0, 2.0, 0.0, -1.0], {"noise_label": 0}, [-1, 0, 1, -1, 2]),
    ],
)
def test_labels(read, values, options, codes):
    table = read(with_column("kind", values, first=False), label_column="kind", **options)
    assert table.labels.tolist() == codes
    assert table.feature_names == ["x", "y"]


@pytest.mark.parametrize("twin", ["Oak", "oak.", "\uff4fak"])
def test_labels_that_nearly_agree_are_pointed_out(read, twin):
    table = read(with_column("kind", ["oak", twin, "ash", "oak", "ash"]), label_column=1)
    assert len(table.classes) == 3 and "count as different classes" in table.summary()


@pytest.mark.parametrize("header", ["", "kind\n"])
def test_labels_in_a_file_of_their_own(read, tmp_path, header):
    path, text = tmp_path / "labels.txt", pd.DataFrame(MEASURES).to_csv(index=False)
    path.write_text(header + "Type 1\nType 2\nType 1\nother\nType 2\n")
    assert read(text, labels_path=path, noise_label="other").labels.tolist() == [0, 1, 0, -1, 1]
    path.write_text(header + "1\n2\n1\n2\n1\n2\n")
    with pytest.raises(InputError, match=r"labels\.txt: it has \d labels for 5 rows"):
        read(text, labels_path=path)


@pytest.mark.parametrize("ending", ["csv", "parquet"])
def test_a_column_of_few_values_is_no_id(tmp_path, ending):
    rng = np.random.default_rng(0)
    flags = ("exang_no", "has_id", "has_phone", "up_to_date")
    kept = {name: rng.integers(2, size=80) for name in flags}
    kept |= {"key": rng.integers(12, size=80), "NO": rng.permutation(900)[:80]}
    kept |= {"no": rng.poisson(200, 80)}
    ids = {"order_no": rng.integers(500, size=80), "zip": rng.choice([10001, 90210], 80)}
    ids |= {"No.": rng.permutation(900)[:80], "subject": np.arange(80) // 2}
    frame, path = pd.DataFrame(kept | ids), tmp_path / f"data.{ending}"
    getattr(frame, f"to_{ending}")(path, index=False)
    table = read_table(path)
    assert table.feature_names == list(kept)
    assert table.left_out == dict.fromkeys(ids, "named like ids")
    assert "flags or counts: 'exang_no', 'has_id'" in table.summary()


def test_the_advice_on_true_and_false_works(read):
    text = "a,b\nTrue,no\nFALSE,yes\ntrue,\n"
    with pytest.raises(InputError, match="true and false as 1 and 0, give --keep-column a"):
        read(text)
    table = read(text, keep_columns=["a", "b"], missing="drop")
    assert table.X.tolist() == [[1, 0], [0, 1]]


@pytest.mark.parametrize("options", [{}, {"keep_columns": ["cap"]}])
def test_the_advice_on_a_table_of_text_works(read, options):
    frame = pd.DataFrame({"cap": ["flat", "bell", "flat"], "odor": ["foul", "foul", "anise"]})
    with pytest.raises(InputError, match=r"get_dummies\(\.\.\., dtype=int\)") as caught:
        read(frame.to_csv(index=False), **options)
    assert "--delimiter" not in str(caught.value) and "units" not in str(caught.value)
    assert read(pd.get_dummies(frame, dtype=int).to_csv(index=False)).X.shape == (3, 4)
