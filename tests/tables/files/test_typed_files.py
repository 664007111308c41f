"""The types of Parquet files, NumPy arrays and Arrow tables are believed."""

import datetime
from decimal import Decimal

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from gpclust.datasets import read_table
from gpclust.runtime.errors import InputError

X = [0.5, 2.5, 1.5, 9.5]
CODES = [3, 1, 3, 2]


@pytest.fixture
def path(tmp_path):
    return tmp_path / "data.parquet"


@pytest.mark.parametrize(
    ("values", "why", "numbers"),
    [
        (pd.Categorical(CODES), "categories", CODES),
        (pd.Categorical([1.234, 2.5, 2.5, 1.234]), "categories", [1.234, 2.5, 2.5, 1.234]),
        (pd.Categorical(list("3132")), "categories", CODES),
        (list("3132"), "text", CODES),
        ([True, False, True, True], "true or false", [1, 0, 1, 1]),
        (pd.to_timedelta(CODES, unit="D").as_unit("s"), "dates or times", CODES),
        (pd.period_range("2024-01", periods=4, freq="M")[::-1], "dates or times", None),
        ([datetime.date(2024, 1, day) for day in CODES], "dates or times", None),
        ([[1.5], [], [2, 3], None], "lists or records", None),
        ([{"a": code} for code in CODES], "lists or records", None),
        ([b"\xff", b"a", b"b", b"c"], "text", None),
    ],
)
def test_only_numbers_are_features_unless_asked_for(path, values, why, numbers):
    frame = pd.DataFrame({"v": values, "x": X})
    frame.to_parquet(path)
    table = read_table(path)
    assert table.feature_names == ["x"] and table.left_out["v"] == why
    assert read_table(path, ignore_rows=2).X[:, 0].tolist() == [0.5, 1.5, 9.5]
    if numbers:
        assert read_table(path, feature_columns=["v"]).X[:, 0].tolist() == numbers


def test_a_dictionary_needs_no_word_from_pandas(path):
    pq.write_table(pa.table({"v": pa.array(CODES).dictionary_encode(), "x": X}), path)
    assert read_table(path).left_out == {"v": "categories"}


def test_a_record_array(tmp_path):
    array = np.zeros(4, [("x", "g"), ("month", "M8[M]"), ("pair", "f8", 2), ("ok", "?")])
    array["x"] = X
    np.save(tmp_path / "a.npy", array)
    table = read_table(tmp_path / "a.npy")
    assert table.X[:, 0].tolist() == X
    assert table.feature_names == ["x", "pair[0]", "pair[1]"]
    assert list(table.left_out.values()) == ["dates or times", "true or false"]


def test_random_numbers_of_every_type_come_back_as_the_nearest_float(path):
    rng = np.random.default_rng(0)
    columns = {t: rng.normal(0, 50, 200).astype(t) for t in ("f2", "f4", "f8")}
    for t in ("i1", "u2", "i8", "u8"):
        columns[t] = rng.integers(np.iinfo(t).min, np.iinfo(t).max, 200, dtype=t)
    columns["decimal"] = [Decimal(int(n)).scaleb(-9) for n in rng.integers(-(10**18), 10**18, 200)]
    pq.write_table(pa.table(columns), path, row_group_size=70)
    assert read_table(path).X.T.tolist() == [list(map(float, c)) for c in columns.values()]


def test_a_missing_value_code_is_matched_in_the_columns_own_type(path):
    pd.DataFrame({"x": np.float32([1, -99.9, 3])}).to_parquet(path)
    assert read_table(path, missing_values=["-99.9"], missing="drop").X.tolist() == [[1], [3]]


@pytest.mark.parametrize("dtype", ["f2", "f4"])
@pytest.mark.parametrize("size", [1, -1024])
def test_a_column_that_varies_by_its_types_rounding_is_constant(tmp_path, path, dtype, size):
    steps = np.array([[0, 0], [1, 5], [3, 2], [np.nan, 1]])
    array = (size * (1 + steps * np.finfo(dtype).eps)).astype(dtype)
    np.save(tmp_path / "a.npy", array)
    pd.DataFrame(array, columns=["a", "b"]).to_parquet(path)
    for file in (tmp_path / "a.npy", path):
        table = read_table(file, missing="impute")
        assert table.X[:, 0].tolist() == [array[1, 0]] * 4
        assert table.X[:, 1].tolist() == array[:, 1].tolist()
        assert "Made constant" in table.summary()
    np.save(tmp_path / "a.npy", array[:3].astype("f8"))
    assert read_table(tmp_path / "a.npy").X.tolist() == array[:3].tolist()


def test_lists_of_one_length_are_features(path):
    pd.DataFrame({"embedding": [[1.5, 2], [3, 4.5]]}).to_parquet(path)
    table = read_table(path)
    assert table.X.tolist() == [[1.5, 2], [3, 4.5]]
    assert table.feature_names == ["embedding[0]", "embedding[1]"]


def test_the_advice_on_a_column_of_records_works(path):
    pd.DataFrame({"point": [{"a": 1.5, "b": 2}, {"a": 3, "b": 7}]}).to_parquet(path)
    with pytest.raises(InputError, match="json_normalize"):
        read_table(path)
    pd.json_normalize(pd.read_parquet(path)["point"]).to_parquet(path)
    assert read_table(path).X.tolist() == [[1.5, 2], [3, 7]]


def test_a_partitioned_folder(path):
    frame = pd.DataFrame({"site": ["007", "a/b", None, "007"], "x": X, "v": pd.Categorical(CODES)})
    frame.to_parquet(path, partition_cols=["site"])
    (path / "_SUCCESS").touch()
    part = next(path.rglob("*.parquet"))
    part.with_suffix(".tmp").write_bytes(part.read_bytes())
    table = read_table(path)
    assert table.feature_names == ["x"]
    rows = sorted(zip(table.X[:, 0], table.ids["site"], strict=True))
    assert rows == [(0.5, "007"), (1.5, ""), (2.5, "a/b"), (9.5, "007")]
    assert "Skipped as no Parquet files" in table.summary() and "_SUCCESS" not in table.summary()


def test_parts_come_in_order_and_lose_no_column(tmp_path):
    with pytest.raises(InputError, match=r"folder with no \.parquet file"):
        read_table(tmp_path)
    pd.DataFrame({"x": [7, 3]}).to_parquet(tmp_path / "part.9.parquet")
    pd.DataFrame({"x": [1.5], "y": [2.5]}).to_parquet(tmp_path / "part.10.parquet")
    table = read_table(tmp_path, missing="impute")
    assert table.X.tolist() == [[7, 2.5], [3, 2.5], [1.5, 2.5]]
    assert "Only some of the files have 'y'." in table.notes
    pd.DataFrame({"x": ["a"]}).to_parquet(tmp_path / "other.parquet")
    with pytest.raises(InputError, match="not parts of one table"):
        read_table(tmp_path)
    (tmp_path / "_delta_log").mkdir()
    with pytest.raises(InputError, match="deleted rows"):
        read_table(tmp_path)
