"""Text files as people save them give the clean file's result, or a message with the fix."""

import csv
import gzip
import io

import numpy as np
import pytest

from gpclust.runtime.errors import InputError
from gpclust.tables.files.limits import LIMITS
from gpclust.tables.reading import read_table

CLEAN = """name,größe,weight,count
Ann,1.52,1250.5,3
Bob,1.75,980.25,1200
Zoé,-0.8,1100,7
Dan,1.234,2400.75,15
"""
X = [[1.52, 1250.5, 3], [1.75, 980.25, 1200], [-0.8, 1100, 7], [1.234, 2400.75, 15]]
HEADER, BODY = CLEAN.split("\n", 1)
EUROPEAN = CLEAN.replace(",", ";").replace(".", ",")


def quote_all(text, delimiter=","):
    out = io.StringIO()
    rows = csv.reader(io.StringIO(text), delimiter=delimiter)
    csv.writer(out, quoting=csv.QUOTE_ALL).writerows(rows)
    return out.getvalue()


SAME_AS_CLEAN = {
    "clean": CLEAN,
    "semicolons": CLEAN.replace(",", ";"),
    "tabs": CLEAN.replace(",", "\t"),
    "pipes": CLEAN.replace(",", "|"),
    "spaces": CLEAN.replace(",", " "),
    "aligned": "  " + CLEAN.replace(",", "  \t ").replace("\n", " \n  "),
    "space after commas": CLEAN.replace(",", ", "),
    "decimal commas": EUROPEAN,
    "decimal commas and tabs": EUROPEAN.replace(";", "\t"),
    "decimal commas and spaces": EUROPEAN.replace(";", " "),
    "decimal commas in quotes": quote_all(EUROPEAN, ";"),
    "thousands commas": CLEAN.replace("1250.5", '"1,250.5"').replace("1200", '"1,200"'),
    "thousands points": EUROPEAN.replace("1250", "1.250").replace("1200", "1.200"),
    "thousands spaces": EUROPEAN.replace("1250", "1\u202f250").replace("1200", "1 200"),
    "other spellings": CLEAN.replace("-0.8", "\u2212.8").replace(",3\n", ",+3.\n"),
    "brackets": CLEAN.replace("-0.8", "(0.8)"),
    "full width": CLEAN.replace("1100", "\uff11\uff11\uff10\uff10"),
    "exponents": CLEAN.replace("1100", "1.1E+03"),
    "bom": "\ufeff" + CLEAN,
    "windows": CLEAN.replace("\n", "\r\n"),
    "old mac": CLEAN.replace("\n", "\r"),
    "no last line end": CLEAN.strip(),
    "blank rows": "\n" + CLEAN.replace("\n", "\n  \n") + ",,,\n,,,\n",
    "trailing delimiters": CLEAN.replace("\n", ",\n"),
    "trailing delimiters in the data": HEADER + "\n" + BODY.replace("\n", ",\n"),
    "title": "Survey of 2024, wave 2\n" + CLEAN,
    "title from a spreadsheet": "Survey,,,\n,,,\n" + CLEAN,
    "title over spaces": "Our graph_of\n" + CLEAN.replace(",", " "),
    "export details": "Exported by,Kim\nRows,4\n\n" + CLEAN,
    "group names": ",Body,Body,Visits\n" + CLEAN,
    "comments": "# Survey\n# by Ann, Bob, Zoé, Dan\n" + CLEAN,
    "sep line": "sep=;\n" + EUROPEAN,
    "footnote": CLEAN + "Source: the 2024 graph_of\n",
    "footnote from a spreadsheet": CLEAN + ",,,\nSource: graph_of,,,\n",
    "numpy header": "# " + CLEAN.replace(",", " "),
    "quoted": quote_all(CLEAN),
    "decomposed accents": CLEAN.replace("ö", "o\u0308"),
    "spaces around names": CLEAN.replace("weight", " weight\xa0"),
}


@pytest.mark.parametrize("form", SAME_AS_CLEAN)
def test_form_reads_as_the_clean_file(read, form):
    table = read(SAME_AS_CLEAN[form])
    assert table.X.tolist() == X
    assert table.feature_names == ["größe", "weight", "count"]
    assert table.ids.to_dict("list") == {"name": ["Ann", "Bob", "Zoé", "Dan"]}


def test_gzip_and_capital_endings(read):
    assert read(gzip.compress(EUROPEAN.encode()), "DATA.CSV.GZ").X.tolist() == X


@pytest.mark.parametrize("title", ["", "Survey\n", "Survey,,,\n", "Rows,4\n\n", "sep=,\n"])
def test_no_header(read, title):
    table = read(title + BODY)
    assert table.X.tolist() == X
    assert table.feature_names == ["column_2", "column_3", "column_4"]
    assert "no header" in table.summary()


def test_first_row_with_gaps_is_not_taken_for_a_title(read):
    table = read("Eve,,,4\n" + BODY, missing="drop")
    assert table.kept.tolist() == [False, True, True, True, True]


@pytest.mark.parametrize(
    ("text", "names"),
    [
        ("0,1,2\n0.5,3.5,1.5\n2.5,0.25,7.5\n", ["0", "1", "2"]),
        (",2019,2020\nA,0.5,3.5\nB,2.5,0.25\n", ["2019", "2020"]),
        ("age,2019,2020\n31,0.5,3.5\n45,2.5,0.25\n", ["age", "2019", "2020"]),
    ],
)
def test_column_names_that_are_numbers(read, text, names):
    table = read(text)
    assert (table.feature_names, len(table.X)) == (names, 2)


def test_one_column(read):
    assert read("x\n1.5\n-2\n").X.tolist() == [[1.5], [-2]]


AMBIGUOUS = [
    ("a;b\n1,234;5\n2,500;6\n", r"row 2, column 'a'.*--decimal comma", {"decimal": "comma"}, 1.234),
    ("a;b\n1.234;5\n2.500;6\n", "--decimal point", {"decimal": "point"}, 1.234),
    ("a;b\n1.234;5\n2.500;6\n", "--decimal comma", {"decimal": "comma"}, 1234),
    ("x\n1,5\n2,25\n", "row 1 has 1 field.*--delimiter", {"delimiter": ";"}, 1.5),
    ("land,2019,2020\nA,0.5,3\nB,2.5,1\n", "row 1 may be data.*--header", {"header": True}, 0.5),
    ("10,20,30\n4,1,9\n7,7,2\n", "--no-header", {"header": False}, 10),
    (HEADER + "\n,m,kg,n\n" + BODY, "row 2.*units.*--ignore-rows 2", {"ignore_rows": 2}, 1.52),
    (HEADER + "\n-,-,-,-\n" + BODY, "row 2.*units.*--ignore-rows 2", {"ignore_rows": 2}, 1.52),
    ("0,1\n0.5,0.88\n1,0.54\n", "row 1 may be data", {"header": False}, 0),
    ("Our data\nx y\n1.5 2\n3 7\n", "column names, --ignore-rows 1", {"ignore_rows": 1}, 1.5),
    ("Results, final\n1.5,2,9\n4,5,1\n", "row 1 has 2 fields", {"ignore_rows": 1}, 1.5),
    ("dose,0.5\n2,3\n4,5\n", "column names, give --header", {"header": True}, 2),
    (CLEAN + CLEAN, "row 6.*--ignore-rows 6", {"ignore_rows": "6"}, 1.52),
    (CLEAN + "Total,1,2,3\n", "row 6 looks like the totals", {"ignore_rows": "6"}, 1.52),
    (CLEAN + ",3.704,5731.5,1225\n", "--ignore-rows 6", {"ignore_rows": "6-9"}, 1.52),
    (CLEAN + "Mean,0.93,1433,306\n", "totals or means", {"ignore_rows": 6}, 1.52),
    (CLEAN.encode("cp1252"), "not utf-8.*--encoding cp1252", {"encoding": "cp1252"}, 1.52),
    (CLEAN.encode("utf-16"), "--encoding utf-16", {"encoding": "utf-16"}, 1.52),
]


@pytest.mark.parametrize(("text", "message", "fix", "first_value"), AMBIGUOUS)
def test_ambiguity_names_the_flag_that_settles_it(read, text, message, fix, first_value):
    with pytest.raises(InputError, match=message):
        read(text)
    assert read(text, **fix).X[0, 0] == first_value


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("", "no data"),
        ("\n,,\n", "no data"),
        ("a,b\n", "no rows of data"),
        ("a,b\nx,y\nz,w\n", "no column is left.*'a': text"),
        (CLEAN.replace("Bob,", ""), "row 3 has 3 fields where the table has 4"),
        (CLEAN.replace("Bob", "Bob, Jr"), "row 3 has 5 fields where the table has 4"),
        (CLEAN.replace(".", ","), "fields where the table has"),
        ("a,b\n1,5,2,5\n3,5,4,5\n", "row 1 has 2 fields where the table has 4"),
        (CLEAN.replace("Bob", '"Bob'), "row 3 has a stray quotation mark"),
        (CLEAN.replace("1.75", "about 2"), "row 3, column 'größe' holds 'about 2', not a number"),
        ("1.5,oops\n2,3\n4,5\n7,1\n", "row 1, column 'column_2' holds 'oops'"),
        (",x,y\nA,low,bad\nB,2,3\nC,4,5\nD,7,1\n", "row 2, column 'x' holds 'low'"),
        (EUROPEAN.replace("1,75", "1.75"), "row 3, column 'größe' holds '1.75'.*one mark"),
    ],
)
def test_faults_are_named_in_one_line(read, text, message):
    with pytest.raises(InputError, match=rf"data\.csv: .*{message}") as caught:
        read(text)
    assert "\n" not in str(caught.value)


def test_messages_name_config_keys_outside_the_command_line(tmp_path):
    (tmp_path / "gap.csv").write_text("a,b\n1,\n2,3\n")
    with pytest.raises(InputError, match="`missing: 'drop'`"):
        read_table(tmp_path / "gap.csv")


@pytest.mark.parametrize(
    "option",
    [
        {"missing": "zero"},
        {"decimal": ";"},
        {"delimiter": "ab"},
        {"ignore_rows": "3-1"},
        {"encoding": "hex"},
    ],
)
def test_bad_options(read, option):
    with pytest.raises(InputError, match="--" + next(iter(option)).replace("_", "-")):
        read(CLEAN, **option)


@pytest.mark.parametrize(
    ("unit", "size"), [("bytes", 3000), ("rows", 500), ("columns", 3), ("cells", 1500)]
)
def test_limits_hold_after_decompression(read, monkeypatch, unit, size):
    packed = gzip.compress(b"1,5,2\n" * 500)
    monkeypatch.setitem(LIMITS, unit, size)
    assert read(packed, "data.csv.gz").X.shape == (500, 3)
    monkeypatch.setitem(LIMITS, unit, size - 2)
    with pytest.raises(InputError, match=f"more than {size - 2:,} {unit}"):
        read(packed, "data.csv.gz")


@pytest.mark.parametrize("seed", range(60))
def test_random_tables_come_back_to_the_last_bit(read, seed):
    rng = np.random.default_rng(seed)
    shape = rng.integers(3, 30), rng.integers(2, 7)
    values = rng.normal(size=shape) * 10.0 ** rng.integers(-20, 20, shape[1])
    delimiter, mark = [(",", "."), (";", "."), (";", ","), ("\t", ","), (" ", "."), (",", ",")][
        seed % 6
    ]
    names = [f'v{j} "é", {j};' for j in range(shape[1])]
    rows = [
        [f"Plot {i}; a,b", *(repr(v).replace(".", mark) for v in row)]
        for i, row in enumerate(values.tolist())
    ]
    out = io.StringIO("A title\n\n" * rng.integers(2))
    out.seek(0, io.SEEK_END)
    csv.writer(out, delimiter=delimiter).writerows([["site", *names], *rows])
    table = read(out.getvalue())
    assert table.feature_names == names
    assert table.X.tolist() == values.tolist()


@pytest.mark.slow
def test_damaged_text_gives_finite_numbers_or_an_input_error(read):
    rng = np.random.default_rng(0)
    pieces = [*',;\t "\n\n.-e0#\0', "NA", "inf", "x", "1e999", ""]
    outcomes = []
    for _ in range(300):
        characters = list(CLEAN[rng.integers(2) * rng.integers(60) :][: rng.integers(1, 150)])
        for _ in range(rng.integers(4)):
            characters[rng.integers(len(characters))] = rng.choice(pieces)
        try:
            table = read("".join(characters))
        except InputError as error:
            assert "it is damaged" not in str(error)
            outcomes.append(False)
        else:
            assert table.X.size and np.isfinite(table.X).all()
            outcomes.append(True)
    assert 30 < sum(outcomes) < 270
