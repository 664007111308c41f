"""ARFF as Weka reads it, and the looser forms that other programs write."""

import re

import numpy as np
import pytest

from gpclust.runtime.errors import InputError

HEADER = """@relation r % a remark
@attribute x numeric% another
@attribute 'owner\\'s age' real
@attribute class {town,'far off'}
@data % the rows
"""


@pytest.mark.parametrize(
    "rows",
    [
        "1.5,0,town % a note, with 'a quote\n2,7,'far off'\n",
        "1.5,0,'town'\n2,7,\"far off\"\n",
        "1.5 0 town\n2\t7,  'far off',\n",
        "'1.5',0,town,{1}\n2,7,'far\\40off' {2.5}\n",
        "{0 1.5}\n{0 2, 1 7, 2 'far off'}, {3}\n",
        "1.5,0,town\n2,7,far off % no quotes\n",
        "1.5; 0; town\n2;7;far off\n",
    ],
)
def test_ways_to_write_the_same_rows(read, rows):
    table = read(HEADER + rows, "a.arff")
    assert (table.feature_names, table.X.tolist()) == (["x", "owner's age"], [[1.5, 0], [2, 7]])
    assert [table.classes[code] for code in table.labels] == ["town", "far off"]


def test_weights_are_pointed_out(read):
    table = read(HEADER + "1,2,town,{1}\n3,4,town,{5}\n", "a.arff")
    assert "Every row counts once, despite the weight of row 7." in table.notes


def test_declared_types_are_believed(read):
    text = """@relation r
@attribute bag relational
  @attribute inner numeric
@end bag
@attribute ward {1,2}
@attribute year date yyyy
@attribute serial string
@attribute fat% integer
@attribute class {none,1}
@data
"1\\n2",1,2020,17,007,none
"3",2,2021,18,012,1
"""
    table = read(text, "a.arff")
    assert (table.feature_names, table.X.tolist()) == (["fat%"], [[7], [12]])
    assert list(table.left_out) == ["bag", "ward", "year", "serial", "class"]
    assert (table.classes, table.labels.tolist()) == (["1", "none"], [1, 0])


def test_a_name_is_found_with_its_backslashes_too(read):
    text = "@relation r\n@attribute 'fat\\%' real\n@data\n1.5\n"
    assert read(text, "a.arff", feature_columns=["fat\\%"]).X.tolist() == [[1.5]]


@pytest.mark.parametrize("row", ["1,2", "1,2,town,4", "{3 1}", "{1 2, 0 1}", "{0 1", "{x 1}"])
def test_a_faulty_row_is_named(read, row):
    text = f"{HEADER}1,2,town\n{row}\n"
    with pytest.raises(InputError, match=r"row 7 .*--ignore-rows 7"):
        read(text, "a.arff")
    assert read(text, "a.arff", ignore_rows=7).X.tolist() == [[1, 2]]


def random_arff(rng):
    """A file in a random mixture of ARFF's forms, with its names, numbers and classes."""

    def written(text):
        quote = rng.choice(["'", '"'])
        if text.isalnum() and rng.integers(2):
            return text
        return quote + re.sub(rf"[\\{quote}]", r"\\\g<0>", text) + quote

    def word(i):
        return "w" + "".join(rng.choice(list("ab'\"%,{}\\;?"), rng.integers(4))) + str(i)

    names, classes = list(map(word, range(3))), list(map(word, range(3)))
    X, y = rng.normal(size=(8, 3)) * rng.integers(2, size=(8, 3)), rng.integers(3, size=8)
    lines = ["@RELATION r", *(f"@attribute {written(name)} numeric" for name in names)]
    lines += [f"@attribute class {{{','.join(map(written, classes))}}}", "@Data"]
    for row, code in zip(X.tolist(), y, strict=True):
        values = [*map(repr, row), written(classes[code])]
        line = rng.choice([",", ", ", "\t", " "]).join(values)
        if rng.integers(2):
            line = "{" + ",".join(f"{j} {values[j]}" for j in np.flatnonzero([*row, code])) + "}"
        lines.append(line + rng.choice(["", ",{2}"]))
    text = "".join(line + rng.choice(["\n", "\n\n", " % it's {1,\n"]) for line in lines)
    return text, names, X, [classes[code] for code in y]


def test_random_files_come_back_to_the_last_bit(read):
    rng = np.random.default_rng(0)
    for _ in range(20):
        text, names, X, classes = random_arff(rng)
        table = read(text, "a.arff")
        assert (table.feature_names, table.X.tolist()) == (names, X.tolist()), text
        assert [table.classes[code] for code in table.labels] == classes, text


def test_damaged_files_give_finite_numbers_or_a_named_fault(read):
    rng, n_read = np.random.default_rng(0), 0
    for _ in range(40):
        characters = list(random_arff(rng)[0])
        characters[rng.integers(len(characters))] = rng.choice([*"{}'\"%,\\\n ?", ""])
        try:
            assert np.isfinite(read("".join(characters), "a.arff").X).all()
            n_read += 1
        except InputError as error:
            assert "it is damaged" not in str(error) and "\n" not in str(error)
    assert 4 < n_read < 36
