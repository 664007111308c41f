"""Random lists of rules are run in real databases and a real spreadsheet, on awkward rows."""

import re

import numpy as np
import pandas as pd
import pytest
import sqlglot

from gpclust.gp.formula import parse_formula
from gpclust.methods.rules.exports.dialects import DIALECTS
from gpclust.methods.rules.exports.python import to_python
from gpclust.methods.rules.exports.spreadsheet import column_letters, to_spreadsheet
from gpclust.methods.rules.exports.sql import to_sql
from gpclust.methods.rules.exports.text import sentences, to_text
from gpclust.methods.rules.model import Above, Among, Condition, Missing, Rule, from_day
from gpclust.runtime.errors import InputError
from gpclust.tables.kinds import Category, Date, Flag, Money, Number, Ordered, Percentage, Vector
from tests.methods.rules.models import model_of, numbers_of, predicted
from tests.methods.rules.runners import run_libreoffice, run_python, run_sqlite, run_text

WORDS = ("a", "A", "a b", "it's", 'say "b"', "=1+1", "two\nlines", "a*", "?", ".*", "%", "é")
WORDS += ("None", "nan", "and", "back\\slash", "{0}", "$A2", "--", "x'; --")
LABELS = [WORDS, (-1, 0, 1, 2, 30), (0.5, 2.0, -1e-7), (False, True)]
KINDS = dict.fromkeys(['bill "mm"', "select", "two\nlines", "größe"], Number(largest=10))
KINDS |= {"flag": Number(largest=1), "as `text`": Number(largest=10), "=kind": Category(WORDS)}
KINDS |= {"grade": Category((0, 1, 2, 2.5)), "is it's": Category((True, False))}
FORMULAS = "div(a, b); mul(a, b); sub(a, b); add(a, mul(0.1, b)); sub(a, sub(b, c)); "
FORMULAS += "div(mul(a, b), c); mul(a, div(b, c)); div(sub(a, b), c); add(a, add(b, c)); "
FORMULAS += "sub(mul(-3, a), div(2, b)); mul(add(a, b), c); div(sub(mul(a, a), mul(b, b)), c)"


def awkward_table(rng, n_rows, huge):
    """Few values in each column, so that many rows fall on a threshold or a rounding from it."""

    def draw(values, dtype):
        return pd.Series([values[k] for k in rng.integers(len(values), size=n_rows)], dtype=dtype)

    tenths = [0, 0.1, 0.2, 0.3, 0.1 + 0.2, 0.6, -0.3, 3.1, 4.6, 9999, np.nan, np.inf, -np.inf]
    columns = [
        draw(tenths, float),
        draw(tenths + [1e150, -1e150, 1e-200] * huge, float),
        draw([0, 1, 2, 3, 7, -7, 9999, 2**31 - 1, None], "Int32"),
        draw([0, 1, 5, 2**40, -(2**62)], np.int64),
        draw([True, False, None], "boolean"),
        draw(["0", "1.5", "-2", "1e3", "9999", "", "NA", None], object),
        draw([*WORDS, "a ", "", None, "unseen", "ab"], object),
        draw([0, 1, 2, 2.5, 10, np.nan], float),
        draw([True, False, None], "boolean"),
    ]
    return pd.DataFrame(dict(zip(KINDS, columns, strict=True)))


def random_model(rng, frame, classes):
    """Each rule takes some of the rows that reach it."""
    model = model_of(KINDS, [], rng.choice([0, 0.3, -1.5, 2], len(KINDS)), classes, ("9999",))
    numbers = numbers_of(model, frame)

    def random_condition():
        form, answer = rng.choice(4, p=[0.35, 0.1, 0.25, 0.3]), bool(rng.integers(2))
        if form == 0:
            n_codes = len([*KINDS.values()][column := int(rng.integers(6, 9))].categories)
            codes = rng.permutation(n_codes)[: rng.integers(1, min(n_codes, 8))].tolist()
            return Condition(Among(column, tuple(codes)), answer)
        if form == 1:
            return Condition(Missing(int(rng.integers(6))), answer)
        text = "a" if form == 2 else str(rng.choice(FORMULAS.split("; ")))
        for letter in "abc":
            text = re.sub(rf"\b{letter}\b", f"F{rng.integers(6)}", text)
        threshold = float(rng.choice([0, 0.3, 0.6, 1, -2, 3.1, 0.09]))
        return Condition(Above(parse_formula(text), threshold), answer or form == 3)

    rules, n_rules = [], rng.integers(1, 4)
    while len(rules) < n_rules and len(numbers) > 10:
        conditions = tuple(random_condition() for _ in range(rng.integers(1, 3)))
        met = np.all([t.holds(numbers, model.fills) == answer for t, answer in conditions], axis=0)
        if 0 < met.sum() < len(numbers):
            rules.append(Rule(conditions, len(rules) % len(classes)))
            numbers = numbers[~met]
    return model._replace(rules=(*rules, Rule((), len(rules) % len(classes))))


def random_cases(n_models, huge=False):
    """A table, and models with the labels that they give it."""
    rng = np.random.default_rng(n_models)
    frame = awkward_table(rng, 120, huge)
    with np.errstate(all="ignore"):
        models = [random_model(rng, frame, LABELS[k % len(LABELS)]) for k in range(n_models)]
        models.append(models[0]._replace(rules=(Rule((), 5),)))
        return frame, [(model, predicted(model, frame)) for model in models]


SIZES = pytest.mark.parametrize("n_models", [4, pytest.param(40, marks=pytest.mark.slow)])


@SIZES
def test_python_and_text_label_awkward_rows_as_the_rules_do(n_models):
    frame, cases = random_cases(n_models, huge=True)
    for model, labels in cases:
        assert run_python(to_python(model), frame) == labels, model.rules
    frame, cases = random_cases(n_models)
    for model, labels in cases:
        assert run_text(to_text(model, ""), frame) == labels, model.rules


@SIZES
def test_sql_labels_awkward_rows_as_the_rules_do(database, n_models):
    is_embedded = database.dialect in ("sqlite", "duckdb")  # Servers raise an error at an overflow.
    frame, cases = random_cases(n_models, huge=is_embedded)
    database.load(frame)
    for model, labels in cases:
        for dialect in [database.dialect, None] if is_embedded else [database.dialect]:
            assert database.select(to_sql(model, dialect)) == labels, (dialect, model.rules)


@pytest.mark.slow
def test_formulas_label_awkward_rows_as_the_rules_do(tmp_path):
    frame, cases = random_cases(30, huge=True)
    formulas = [to_spreadsheet(model) for model, _ in cases]
    assert not any(character in "".join(formulas) for character in "\n\t")
    steps = pd.DataFrame({"x": np.arange(42.0)})
    deepest = to_spreadsheet(staircase(40))
    found, [counted] = run_libreoffice([(frame, formulas), (steps, [deepest])], tmp_path)
    for labels, (model, expected) in zip(found, cases, strict=True):
        assert labels == expected, model.rules
    assert counted == np.minimum(steps["x"], 40).tolist()


@pytest.mark.parametrize("dialect", ["sqlserver", "bigquery", "snowflake"])
def test_sql_for_a_database_that_is_not_at_hand_parses_and_names_its_columns(dialect):
    for model, _ in random_cases(4)[1]:
        sql = to_sql(model, dialect)
        tree = sqlglot.parse_one(f"SELECT {sql} FROM t", read=DIALECTS[dialect].sqlglot)
        names = {column.name for column in tree.find_all(sqlglot.exp.Column)}
        assert names == {[*KINDS][column] for column in model.columns}
        assert "IS NOT TRUE" not in sql and "GLOB" not in sql


def staircase(n_steps, **kinds):
    rules = [[Condition(Above("F0", step + 0.5), False)] for step in range(n_steps)]
    return model_of(kinds or {"x": Number(largest=9)}, rules)


def test_a_long_list_is_within_what_python_and_sqlite_can_nest():
    model, frame = staircase(120), pd.DataFrame({"x": range(121)})
    assert run_python(to_python(model), frame) == run_sqlite(to_sql(model), frame) == [*range(121)]


def test_the_usual_sql_has_a_line_for_each_condition():
    rules = [[Condition(Above("F0", 52000.0)), Condition(Among(1, (0, 1)))]]
    model = model_of({"pay": Number(largest=9e4), "area": Category(("north", "east"))}, rules)
    assert to_sql(model, "postgres").splitlines()[4:] == [
        "  /* pay > 52,000 and area is north or east */",
        """  WHEN CASE WHEN CAST("pay" AS TEXT) ~ '[0-9]' """
        """THEN CAST("pay" AS DOUBLE PRECISION) ELSE 0 END > 52000""",
        """   AND TRIM(CAST("area" AS TEXT)) IN ('north', 'east')""",
        "  THEN 0",
        "  ELSE 1",
        "END",
    ]


def test_a_name_or_a_category_cannot_end_a_comment(database):
    words = ("*/ 7 /*", "/*!", "**//", "/*/", "a")
    model = model_of({"x */ y": Category(words)}, [[Condition(Among(0, (k,)))] for k in range(4)])
    frame = pd.DataFrame({"x */ y": words})
    assert database.labels(to_sql(model, database.dialect), frame) == [0, 1, 2, 3, 4]


@pytest.mark.parametrize("heading", ["mass", "2020", "NA", "kind"])
def test_a_column_that_the_database_lacks_gives_no_label(database, heading):
    test = Among(0, (0,)) if heading == "kind" else Above("F0", 1.0)
    kind = Category(("a", "kind")) if heading == "kind" else Number(largest=9)
    model = model_of({heading: kind}, [[Condition(test)]])
    with pytest.raises(database.Error):
        database.labels(to_sql(model, database.dialect), pd.DataFrame({"other": [1]}))
    assert run_sqlite(to_sql(model), pd.DataFrame({"other": [1]})) == [None]
    if heading == "kind":
        assert run_sqlite(to_sql(model), pd.DataFrame({"kind": ["a", "kind"]})) == [0, 1]


def test_names_that_were_created_without_quotes_are_found(database):
    database.cursor.execute("DROP TABLE IF EXISTS t")
    database.cursor.execute("CREATE TABLE t AS SELECT 0 AS n, 3 AS YearBorn")
    sql = to_sql(staircase(1, YearBorn=Number()), database.dialect, fold_names=True)
    assert database.select(sql) == [1]


@pytest.mark.parametrize(
    ("export", "model", "message"),
    [
        (
            to_spreadsheet,
            model_of({"x": Category(("a",))}, [[Condition(Among(0, (0,)))]] * 64),
            "nested 69 deep, and a spreadsheet allows 64",
        ),
        (to_spreadsheet, staircase(130), "characters, and a spreadsheet allows 8,192"),
        (to_spreadsheet, staircase(1)._replace(classes=("a" * 256, "b")), "has 256 characters"),
        (lambda model: to_spreadsheet(model, places=[16_384]), staircase(1), "column 16,385, 'x'"),
        (to_spreadsheet, staircase(1, x=Vector(1)), "item of the vectors in 'x'"),
        (to_sql, staircase(1, x=Vector(1)), "item of the vectors in 'x'"),
        (to_sql, staircase(1, x=Date()), "give a dialect"),
        (to_python, staircase(1, x=Date("%d %b %Y")), "dates written as %d %b %Y"),
        (to_sql, staircase(1, x=Number(), X=Number()), "only in letter case"),
        (to_sql, staircase(1, **{"": Number()}), "name is empty"),
        (to_sql, staircase(1, **{"a\0": Number()}), "NUL"),
        (lambda model: to_sql(model, "oracle"), staircase(1), "there are sqlite, duckdb"),
    ],
)
def test_what_a_language_cannot_hold_is_refused(export, model, message):
    with pytest.raises(InputError, match=message):
        export(model)


def test_columns_are_lettered_as_in_a_sheet():
    assert list(map(column_letters, [0, 25, 26, 702, 16_383])) == ["A", "Z", "AA", "AAA", "XFD"]


@pytest.mark.parametrize(
    ("kind", "test", "yes", "no"),
    [
        (Number(), Above("F0", 52000.0), "> 52,000", "<= 52,000"),
        (Number(), Above("F0", 1975.0), "> 1975", "<= 1975"),
        (Number(), Missing(0), "is missing", "is not missing"),
        (Money(unit="$"), Above("F0", -1200.5), "> -$1,200.5", "<= -$1,200.5"),
        (Money(unit="EUR"), Above("F0", 1200.0), "> 1,200 EUR", "<= 1,200 EUR"),
        (Percentage(unit="%"), Above("F0", 0.07), "> 7%", "<= 7%"),
        (Flag(true="yes", false="no"), Above("F0", 0.0), "is yes", "is no"),
        (
            Category(("a", "b c", "d")),
            Among(0, (0, 1, 2)),
            "is a, 'b c' or d",
            "is not a, 'b c' or d",
        ),
        (Ordered(("S", "M", "L", "XL")), Above("F0", 1.0), "is at least L", "is at most M"),
        (Ordered(("S", "M")), Above("F0", 0.5), "is M", "is S"),
        (Date(), Above("F0", from_day(31)), "is on or after 1970-02-01", "is before 1970-02-01"),
    ],
)
def test_a_condition_is_in_its_columns_own_words(kind, test, yes, no):
    model = model_of({"x": kind}, [[Condition(test)], [Condition(test, False)]])
    assert [rule.text for rule in sentences(model)] == [f"x {yes}", f"x {no}", "any other row"]


def test_text_joins_two_bounds_and_says_how_to_read_odd_rows():
    conditions = [
        Condition(Above("F0", 2.5), False),
        Condition(Among(1, (0,))),
        Condition(Above("F0", 1.0)),
    ]
    model = model_of(
        {"bill mm": Number(), "island": Category(("Dream",))}, [], [2, 0], (0, 1, 3), ("9",)
    )
    text = to_text(
        model._replace(rules=(Rule(tuple(conditions), 1, 30, 0.6, 0.999), Rule((), 0))), ""
    )
    assert "Cluster 1: if 1 < 'bill mm' <= 2.5 and island is Dream\n" in text
    assert "    30 rows, coverage 60%, precision >99%\nCluster 0: any other row\n" in text
    assert "use 2 for 'bill mm'.\nIn 'bill mm', 9 means missing." in text
    assert "No rule gives the label 3." in text
