"""Files whose layout or packaging would otherwise be misread."""

import zipfile

import openpyxl
import pandas as pd
import pytest

from gpclust.datasets import read_table
from gpclust.runtime.errors import InputError

FRAME = pd.DataFrame({"x": [1.5, 9.5], "y": [7.0, 2.5]})


def workbook(path, rows, merged=()):
    book = openpyxl.Workbook()
    for row in rows:
        book.active.append(row)
    for cells in merged:
        book.active.merge_cells(cells)
    book.save(path)
    return path


def test_an_empty_row_inside_the_table_keeps_its_place(read, tmp_path):
    text = read("k,x,y\n,,\na,1.5,7\n\n,,\nb,9.5,2.5\n,,\n", label_column="k")
    rows = [["k", "x", "y"], [], ["a", 1.5, 7], [], ["b", 9.5, 2.5]]
    sheet = read_table(workbook(tmp_path / "a.xlsx", rows), label_column="k")
    for table in (text, sheet):
        assert table.kept.tolist() == [False, True, False, True]
        assert (table.X.tolist(), table.labels.tolist()) == (FRAME.to_numpy().tolist(), [0, 1])
    assert "Empty, and so in no cluster: rows 2, 5." in text.notes


def test_a_survey_has_its_names_in_two_rows(read):
    text = "id,Rank,,Age,Pets\n,Tea,Milk,Response,Response\n7,1,2,40,0\n9,2,1,51,3\n4,2,1,33,1\n"
    names = ["Rank: Tea", "Rank: Milk", "Age: Response", "Pets: Response"]
    assert read(text).feature_names == names


@pytest.mark.parametrize("ages", [("40", "51", "40"), ("40.5", "51.5", "33.5")])
def test_a_first_name_may_stand_in_the_upper_row_alone(read, ages):
    text = "Age,Rank,\n,Tea,Milk\n{},1,2\n{},2,1\n{},2,1\n".format(*ages)
    assert read(text).feature_names == ["Age", "Rank: Tea", "Rank: Milk"]


def test_a_title_does_not_name_a_column_of_row_names(read):
    text = "Source:,our lab,\n,Tea,Milk\n0,1,2\n1,2,1\n2,2,1\n"
    assert read(text).feature_names == ["Tea", "Milk"]


def test_a_row_of_units_is_refused_although_gaps_may_be_filled(read):
    with pytest.raises(InputError, match="if that row holds units, give --ignore-rows 2"):
        read("x,y\n$,-\n1.5,7\n9.5,2.5\n", missing="impute")


def test_a_table_of_words_may_have_a_title(read):
    table = read(
        "Survey,,\n\ncap,odor,ring\n" + "flat,foul,one\nbell,none,two\n" * 2, categories=True
    )
    assert list(table.frame) == ["cap", "odor", "ring"] and len(table.frame) == 4


@pytest.mark.parametrize("text", ['x,y,n\n1.5,7,"a\n9.5,2.5,b\n', 'x,y,n\n1.5,7,"a\n9.5,2.5,"b\n'])
def test_a_stray_quotation_mark_swallows_no_row(read, text):
    with pytest.raises(InputError, match="row 2 has a stray quotation mark"):
        read(text)


def test_quotes_after_a_space(read):
    table = read('x, "y", n\n1.5, "7", "a, b"\n9.5, 2.5, "c"\n')
    assert table.frame.equals(FRAME) and table.ids["n"].tolist() == ["a, b", "c"]


def test_parquet_needs_no_ending(read, tmp_path):
    (tmp_path / "table").mkdir()
    FRAME.to_parquet(tmp_path / "table/000000_0")
    for path in (tmp_path / "table/000000_0", tmp_path / "table"):
        assert read_table(path).frame.equals(FRAME)
    assert read("PAR1,PAR2\n1.5,7\n", "genes").feature_names == ["PAR1", "PAR2"]
    (tmp_path / "table/.hoodie").mkdir()
    with pytest.raises(InputError, match="Hudi"):
        read_table(tmp_path / "table")


def test_excels_escapes_and_merged_cells(tmp_path):
    rows = [["team", "mass_x000D_\n(g)", "y"], ["a", 1.5, 7], [None, 2.5, 3], ["b", 9.5, None]]
    table = read_table(workbook(tmp_path / "a.xlsx", rows, ["A2:A3", "B4:C4"]), missing="impute")
    assert table.feature_names == ["mass (g)", "y"] and table.ids["team"].tolist() == list("aab")
    assert "merged sideways, only the first has the number: 'B4:C4'" in table.summary()


def test_strict_open_xml_is_named(tmp_path):
    path = workbook(tmp_path / "a.xlsx", [["x"], [1.5], [2]])
    with zipfile.ZipFile(path) as usual, zipfile.ZipFile(tmp_path / "b.xlsx", "w") as strict:
        for name in usual.namelist():
            old, new = b"schemas.openxmlformats.org/officeDocument/2006", b"purl.oclc.org/ooxml/o"
            strict.writestr(name, usual.read(name).replace(old, new))
    with pytest.raises(InputError, match="Strict Open XML"):
        read_table(tmp_path / "b.xlsx")
