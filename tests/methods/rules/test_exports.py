"""Exports are run, in real databases and a real spreadsheet, and compared with the tree."""

import re

import numpy as np
import pandas as pd
import pytest

from gpclust.gp.formula import parse_formula
from gpclust.methods.rules.exports.python import to_python
from gpclust.methods.rules.exports.spreadsheet import column_letters, to_spreadsheet
from gpclust.methods.rules.exports.sql import to_sql
from gpclust.methods.rules.exports.text import to_text
from gpclust.methods.rules.tree import Above, Among, Leaf, RuleTree, Split
from gpclust.runtime.errors import InputError
from gpclust.tables.kinds import Category, Number
from gpclust.tables.options import ReadOptions
from gpclust.tables.raw.containers import raw_frame
from tests.methods.rules.runners import (
    run_duckdb,
    run_libreoffice,
    run_python,
    run_sqlite,
    run_text,
)

WORDS = ("a", "A", "a ", "it's", 'say "b"', "=1+1", "two\nlines", "a*", "?", ".*", "%", "1", "01")
WORDS += ("1.0", "1e3", "TRUE", "None", "nan", "é", "and", "back\\slash", "{0}", "$A2", "--")
LABELS = [WORDS, (-1, 0, 1, 2, 30), (0.5, 2.0, -1e-7), (False, True)]
CATEGORIES = {"=kind": WORDS, "grade": (0, 1, 2, 2.5), "is it's": (True, False)}
CODES = [9999.0]
FORMULAS = "a; a; div(a, b); mul(a, b); sub(a, b); add(a, mul(0.1, b)); sub(a, sub(b, c)); "
FORMULAS += "div(mul(a, b), c); mul(a, div(b, c)); div(sub(a, b), c); add(a, add(b, c)); "
FORMULAS += "sub(mul(-3, a), div(2, b)); mul(add(a, b), c); div(sub(mul(a, a), mul(b, b)), c)"


def awkward_table(rng, n_rows, huge):
    """Few values in each column, so that many rows fall on a threshold or a rounding from it."""

    def draw(values, dtype):
        return pd.Series([values[k] for k in rng.integers(len(values), size=n_rows)], dtype=dtype)

    tenths = [0, 0.1, 0.2, 0.3, 0.1 + 0.2, 0.6, -0.3, 3.1, 4.6, 9999, np.nan, np.inf, -np.inf]
    return pd.DataFrame(
        {
            'bill "mm"': draw(tenths, float),
            "select": draw(tenths + [1e200, -1e200, 1e-200] * huge, float),
            "two\nlines": draw([0, 1, 2, 3, 7, -7, 9999, 2**31 - 1, None], "Int32"),
            "größe": draw([0, 1, 5, 2**40, -(2**62)], np.int64),
            "flag": draw([True, False, None], "boolean"),
            "as text": draw(["0", "1.5", "-2", "1e3", "9999", "", "NA", None], object),
            "=kind": draw([*WORDS, "", None, "unseen", "ab"], object),
            "grade": draw([0, 1, 2, 2.5, 10, np.nan], float),
            "is it's": draw([True, False, None], "boolean"),
        }
    )


def numbers_of(frame):
    columns = [
        (Category(CATEGORIES[name]) if name in CATEGORIES else Number()).read(cells, ReadOptions())
        for name, cells in zip(frame, raw_frame(frame).columns, strict=True)
    ]
    numbers = np.column_stack(columns)
    return np.where(np.isin(numbers, CODES), np.nan, numbers)


def random_tree(rng, frame, classes):
    """Each test divides the rows that reach it."""
    numbers, names = numbers_of(frame), tuple(frame)
    fills = rng.choice([0, 0.3, -1.5, 2], len(names))

    def random_test(rows):
        if rng.random() < 0.35:
            values = CATEGORIES[name := list(CATEGORIES)[rng.choice(3, p=[0.6, 0.2, 0.2])]]
            codes = rng.permutation(len(values))[: rng.integers(1, len(values))].tolist()
            return Among(names.index(name), tuple(values[k] for k in codes), tuple(codes))
        text = str(rng.choice(FORMULAS.split("; ")))
        for letter in "abc":
            text = re.sub(rf"\b{letter}\b", f"F{rng.integers(6)}", text)
        test = Above(parse_formula(text), 0.0)
        value = np.nan_to_num(rng.choice(test.values(rows, fills)), posinf=0, neginf=0)
        return test._replace(threshold=float(f"{value:.12g}"))

    def grow(rows, depth):
        for _ in range(5 * (depth > 0)):
            test = random_test(rows)
            if 0 < (yes := test.holds(rows, fills)).sum() < len(rows):
                return Split(test, grow(rows[yes], depth - 1), grow(rows[~yes], depth - 1))
        return Leaf(int(rng.integers(len(classes))))

    return RuleTree(grow(numbers, rng.integers(1, 5)), classes, names, fills)


def random_cases(n_trees, huge=True):
    """A table, and trees with the labels that they give it."""
    rng = np.random.default_rng(n_trees)
    frame = awkward_table(rng, 120, huge)
    trees = [random_tree(rng, frame, LABELS[k % len(LABELS)]) for k in range(n_trees)]
    trees.append(trees[0]._replace(root=Leaf(5)))
    return frame, [(t, [t.classes[k] for k in t.predict(numbers_of(frame))]) for t in trees]


@pytest.mark.parametrize("n_trees", [4, pytest.param(40, marks=pytest.mark.slow)])
@pytest.mark.parametrize(
    ("export", "run"),
    [
        (to_python, run_python),
        (to_sql, run_sqlite),
        (to_sql, run_duckdb),
        (lambda tree, codes: to_text(tree, codes, ""), run_text),
    ],
    ids=["python", "sqlite", "duckdb", "text"],
)
def test_an_export_labels_awkward_rows_as_the_tree_does(export, run, n_trees):
    frame, cases = random_cases(n_trees, huge=run is not run_text)
    for tree, labels in cases:
        assert run(export(tree, CODES), frame) == labels, tree


@pytest.mark.slow
def test_formulas_label_awkward_rows_as_the_tree_does(tmp_path):
    frame, cases = random_cases(30)
    formulas = [to_spreadsheet(tree, CODES) for tree, _ in cases]
    assert not any(character in "".join(formulas) for character in "\n\t")
    steps = pd.DataFrame({"x": np.arange(62.0)})
    deepest = to_spreadsheet(staircase(59))
    found, [counted] = run_libreoffice([(frame, formulas), (steps, [deepest])], tmp_path)
    for labels, (tree, expected) in zip(found, cases, strict=True):
        assert labels == expected, tree
    assert counted == np.minimum(steps["x"], 59).tolist()


def staircase(n_steps, name="x"):
    """Each test is on the yes side of the one before."""
    node = Leaf(n_steps)
    for step in reversed(range(n_steps)):
        node = Split(Above("F0", step + 0.5), node, Leaf(step))
    return RuleTree(node, tuple(range(n_steps + 1)), (name,), np.zeros(1))


def test_a_deep_tree_is_within_what_python_and_sqlite_can_nest():
    tree, frame = staircase(120), pd.DataFrame({"x": range(121)})
    assert run_python(to_python(tree), frame) == run_sqlite(to_sql(tree), frame) == [*range(121)]


def test_sql_reads_a_csv_file_that_sqlite_imported_as_text():
    root = Split(Among(1, (True,), (0,)), Leaf(2), Split(Above("F0", 9.0), Leaf(1), Leaf(0)))
    tree = RuleTree(root, (0, 1, 2), ("x", "flag"), np.array([20.0, 0]))
    frame = pd.DataFrame({"x": ["10", "8", "", "NA", "1"], "flag": [*["false"] * 4, "true"]})
    assert run_sqlite(to_sql(tree), frame, "TEXT") == [1, 0, 1, 1, 2]


@pytest.mark.parametrize(
    ("export", "tree", "message"),
    [
        (to_spreadsheet, staircase(61), "is nested 65 deep, and a spreadsheet allows 64"),
        (to_spreadsheet, staircase(130), "characters, and a spreadsheet allows 8,192"),
        (to_spreadsheet, staircase(1)._replace(classes=("a" * 256, "b")), "has 256 characters"),
        (lambda tree: to_spreadsheet(tree, places=[16_384]), staircase(1), "column 16,385, 'x'"),
        (to_sql, staircase(1)._replace(names=("x", "X")), "only in letter case"),
        (to_sql, staircase(1, ""), "name is empty"),
        (to_sql, staircase(1, "a\0"), "NUL"),
    ],
)
def test_what_a_language_cannot_hold_is_refused(export, tree, message):
    with pytest.raises(InputError, match=message):
        export(tree)


def test_columns_are_lettered_as_in_a_sheet():
    assert list(map(column_letters, [0, 25, 26, 702, 16_383])) == ["A", "Z", "AA", "AAA", "XFD"]


def test_text_merges_the_conditions_on_one_column():
    islands = Split(Among(1, ("Dream",), (1,)), Leaf(1, 30, 0.6, 0.999), Leaf(2))
    inner = Split(Among(1, ("Biscoe", "Dream"), (0, 1)), islands, Leaf(0))
    root = Split(Above("F0", 1.0), Split(Above("F0", 2.5), Leaf(0), inner), Leaf(0))
    text = to_text(RuleTree(root, (0, 1, 2, 3), ("bill mm", "island"), np.array([2, 0])), [9], "")
    assert "Cluster 0: if 'bill mm' > 2.5\n" in text
    assert "Cluster 0: if 1 < 'bill mm' <= 2.5 and island is not in (Biscoe, Dream)\n" in text
    assert "and island is Dream\n    30 rows, coverage 60%, precision >99%\n" in text
    assert "Cluster 2: if 1 < 'bill mm' <= 2.5 and island is Biscoe\n" in text
    assert "missing, 9 or infinite, use 2 for 'bill mm'." in text
    assert "No rule gives the label 3." in text
