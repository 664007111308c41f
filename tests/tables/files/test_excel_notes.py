"""What a sheet hides, or has not calculated, is told."""

import zipfile

import openpyxl
import pytest

from gpclust.datasets import read_table
from gpclust.runtime.errors import InputError

ROWS = [["x", "y"], [1.5, 7], [2.5, 3], [9.5, 4], [4.5, 1], [0.5, 8]]


@pytest.fixture
def sheet():
    sheet = openpyxl.Workbook().active
    for row in ROWS:
        sheet.append(row)
    return sheet


@pytest.fixture
def read(tmp_path, sheet):
    def save_and_read(edits=(), **options):
        sheet.parent.save(tmp_path / "plain.xlsx")
        with (
            zipfile.ZipFile(tmp_path / "plain.xlsx") as plain,
            zipfile.ZipFile(tmp_path / "a.xlsx", "w") as edited,
        ):
            for name in plain.namelist():
                content = plain.read(name).replace(b"<v></v>", b"<v />").replace(b"<v/>", b"<v />")
                for old, new in edits:
                    content = content.replace(old, new)
                edited.writestr(name, content)
        return read_table(tmp_path / "a.xlsx", from_flags=True, **options)

    return save_and_read


def test_hidden_rows(sheet, read):
    assert read().notes == []
    for number in (3, 4, 6, 40):
        sheet.row_dimensions[number].hidden = True
    table = read()
    assert len(table.X) == 5
    assert "hidden in the sheet: rows 3, 4, 6." in table.summary()
    assert "--ignore-rows 3-4,6." in table.summary()
    table = read(ignore_rows="3-4,6")
    assert (table.row_numbers.tolist(), table.notes) == ([2, 5], [])


def test_hidden_columns_and_numbers_stored_as_text(sheet, read):
    sheet.column_dimensions["B"].hidden = True
    for number, text in enumerate(["acct", "40", "77", "14", "51", "88"], 1):
        sheet.cell(number, 3, text)
    assert read().notes == [
        "Used although hidden in the sheet: 'y'.",
        "Used although stored as text: 'acct'.",
    ]


def test_a_column_of_formulas(sheet, read):
    for number in range(1, 7):
        sheet.cell(number, 3, f"=A{number}*2" if number > 1 else "twice")
    table = read()
    assert table.left_out == {"twice": "formulas with no saved value"}
    assert "'C2', 'C3'" in table.summary()
    assert "never calculated" in read([(b"<v />", b"<v>0</v>")]).summary()
    assert read([(b"<v />", b"<v>2.5</v>")]).notes == []
    table = read([(b"><f>", b' t="str"><f>')])  # Each formula gave "".
    assert (table.left_out, table.notes) == ({"twice": "empty"}, [])


def test_one_formula_without_a_value(sheet, read):
    sheet["B3"] = "=A3*2"
    with pytest.raises(InputError, match=r"row 3, column 'y' has no value.*no saved value.*'B3'"):
        read()
    assert "no saved value" in read(missing="impute").summary()
    assert read(ignore_rows=3).notes == []


def test_nothing_but_formulas(sheet, read):
    for row in sheet["A2:B6"]:
        for cell in row:
            cell.value = "=RAND()"
    with pytest.raises(InputError, match=r"no rows of data.*formulas with no saved value"):
        read()
