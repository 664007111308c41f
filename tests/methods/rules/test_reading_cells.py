"""An export reads a cell as the schema does, or gives its row no label."""

from datetime import date
from decimal import Decimal
from typing import NamedTuple

import numpy as np
import pandas as pd
import pytest

from gpclust.methods.rules.exports.python import to_python
from gpclust.methods.rules.exports.spreadsheet import to_spreadsheet
from gpclust.methods.rules.exports.sql import to_sql
from gpclust.methods.rules.model import Above, Among, Condition, Missing, from_day
from gpclust.runtime.errors import InputError
from gpclust.tables.kinds import Category, Date, Flag, Money, Number, Ordered, Percentage, Vector
from tests.methods.rules.models import model_of, predicted
from tests.methods.rules.runners import run_libreoffice, run_python

HEADING = "Total\n spend\xa0EUR"
GAPS = [None, "", " ", "NA", "NULL", "nan", "#DIV/0!"]
ODD = [
    "oops",
    "-",
    "1,5",
    "1,500",
    "1.500",
    "1.2.3",
    "1-2",
    "5-",
    "(5)",
    "$5",
    "$ -",
    "5%",
    "1 500",
]
ODD += ["1_0", "0x10", "1e999", "\u22125", "\t5", "5\xa0", "yes", "TRUE", "12,34,5", "0,123", "1 2"]
ODD += ["1.234,567", "2021-03-01", "3+", "1.00", "01", "a\t", "\xa0a", "a\u3000", "A", "5."]


class Case(NamedTuple):
    kind: object
    tests: list
    read: list  # text that every export must label
    typed: tuple = ()  # columns of other types, likewise
    odd: tuple = ()  # further text, which may get no label

    @property
    def model(self):
        conditions = [[Condition(test)] for test in self.tests]
        if isinstance(self.kind, Category):
            conditions.append([Condition(Among(0, (0,)), False)])
        fill = {Date: 18_700.5, Ordered: 1}.get(type(self.kind), 3)
        return model_of({HEADING: self.kind}, conditions, [fill], None, ("-99", "#DIV/0!"))

    def columns(self):
        return [column_of(cells) for cells in ([*self.read, *GAPS], *self.typed)]

    def doubtful(self):
        """Each odd cell that the schema reads, with its label."""
        found = {}
        for cell in (*ODD, *self.odd):
            try:
                found[cell] = predicted(self.model, column_of([cell, self.read[0]]))[0]
            except InputError:
                continue
        return found


def column_of(cells):
    return pd.DataFrame({HEADING: pd.Series(cells, dtype=object)})


def steps(*thresholds):
    return [Missing(0), *(Above("F0", threshold) for threshold in thresholds)]


def each(n_categories):
    return [Among(0, (code,)) for code in range(1, n_categories)]


AMOUNTS = steps(1e6, 1400.0, 100.0, 4.0, 1.3, 0.0, -1.0)
STORED = [1.234, 1500.0, -99.0, None], [Decimal("1500.25"), Decimal("1.20")]
DAYS = steps(from_day(18_992), from_day(18_687))  # 2021-12-31 and 2021-03-01
ODD_DATES = "2021-02-29", "0000-00-00", "2021-02-28 23:30:00-05:00", "2021-03-01 oops", "25/13/2021"
DATES = ([date(2021, 2, 28), date(2021, 3, 1), None],)
CASES = {
    "plain": Case(
        Number(".", largest=9e6, codes=(-999,)),
        AMOUNTS,
        ["1.5", " 5 ", "-2", "1e4", "-999", "-99.0"],
        STORED,
    ),
    "thousands": Case(
        Number(".", ",", largest=9e6),
        AMOUNTS,
        ["1,500.25", "1,500", "1,234,567", "-5", "1.234"],
        STORED,
    ),
    "comma": Case(
        Number(",", ".", largest=9e6), AMOUNTS, ["1.500,25", "1,5", "1.500", "1,234", "-99"], STORED
    ),
    "spaces": Case(Money(",", " ", "€", 9e6), AMOUNTS, ["1 500,25 €", "1,5€", "-5,00 €"], STORED),
    "money": Case(
        Money(".", ",", "$", 9e6), AMOUNTS, ["$1,500.25", " $5 ", "-$2", "($1,200.00)", "7"], STORED
    ),
    "percent": Case(
        Percentage(".", "", "%", 0.9),
        steps(0.3, 0.07),
        ["7%", "7.5 %", "0.5", "30%"],
        ([0.1 + 0.2, 0.07],),
    ),
    "flag": Case(
        Flag(largest=1),
        steps(0.5),
        ["yes", "No ", "TRUE", "false", "1", "0"],
        ([True, False, None], [1, 0]),
    ),
    "words": Case(
        Category(("b", "a", "é", "a\\b", "x\ny", "NA")),
        each(6),
        ["a", " a ", "A", "b", "e\u0301", "E", "a\\b", "x\r\ny", "new"],
    ),
    "yes or no": Case(
        Category(("No", "Yes", "maybe")),
        each(3),
        ["Yes", "no", "TRUE", "0", "maybe"],
        ([True, False, None], [1, 0], [1.0, 0.0]),
    ),
    "codes": Case(
        Category(("3+", "01", "1.50", "5")),
        each(4),
        ["01", "1", "1.5", "3+", "7", "5.0", "1-2"],
        ([1, 5, 3], [Decimal("1.00"), Decimal("1.50")]),
    ),
    "rival codes": Case(
        Category(("x", "01", "1")), each(3), ["01", "1", "1.0", "001", "x"], ([1, 2],)
    ),
    "ordered": Case(
        Ordered(("low", "Élevé", "Very high", "5")),
        steps(2.0, 1.0, 0.5),
        ["low", "LOW ", "Élevé", "very HIGH", "5"],
        ([5],),
        ("ÉLEVÉ", "very  high"),
    ),
    "iso dates": Case(
        Date(),
        DAYS,
        ["2021-02-28", "2021-03-01", " 2022-01-01"],
        DATES,
        (*ODD_DATES, "2021-02-28 23:59:59"),
    ),
    "own dates": Case(
        Date("%d/%m/%Y"),
        DAYS,
        ["28/02/2021", "1/3/2021", "31/12/2021", "2021-01-03"],
        DATES,
        (*ODD_DATES, "30/02/2021", "1/3/21"),
    ),
}
EACH_CASE = pytest.mark.parametrize("case", CASES.values(), ids=CASES)


@EACH_CASE
def test_python_reads_a_cell_as_the_schema_does(case):
    source = to_python(case.model)
    for column in case.columns():
        assert run_python(source, column) == predicted(case.model, column)
    wrong = []
    for cell, label in case.doubtful().items():
        try:
            wrong += [cell] if run_python(source, column_of([cell])) != [label] else []
        except ValueError:
            continue
    assert wrong == []


@pytest.mark.slow
@EACH_CASE
def test_sql_reads_a_cell_as_the_schema_does(database, case):
    takes_default = database.dialect in ("sqlite", "duckdb") and not isinstance(case.kind, Date)
    doubtful, wrong = case.doubtful(), []
    for dialect in [database.dialect, None] if takes_default else [database.dialect]:
        sql = to_sql(case.model, dialect)
        for column in case.columns():
            assert database.labels(sql, column) == predicted(case.model, column), (dialect, column)
        database.load(column_of(list(doubtful)))
        for n, (cell, label) in enumerate(doubtful.items()):
            try:
                is_right = database.select(sql, f"n = {n}") in ([label], [None])
            except database.Error:
                continue
            wrong += [] if is_right else [(dialect, cell)]
    assert wrong == []


@pytest.mark.slow
def test_a_formula_reads_a_cell_as_the_schema_does(tmp_path):
    sheets, allowed = [], []
    for name, case in CASES.items():
        cells, formula = [], to_spreadsheet(case.model)
        for column in case.columns():
            cells += column[HEADING].tolist()
            pairs = zip(column[HEADING], predicted(case.model, column), strict=True)
            allowed += [(name, cell, [label]) for cell, label in pairs]
        doubtful = case.doubtful()
        allowed += [(name, cell, [label, "#N/A"]) for cell, label in doubtful.items()]
        sheets.append((column_of([*cells, *doubtful]), [formula]))
    found = [label for [labels] in run_libreoffice(sheets, tmp_path) for label in labels]
    pairs = zip(allowed, found, strict=True)
    wrong = [(*about, label) for about, label in pairs if label not in about[2]]
    assert not wrong, str(wrong)


def test_python_reads_an_item_of_a_vector():
    model = model_of({"x": Vector(2)}, [[Condition(Missing(1))], [Condition(Above("F1", 1.0))]])
    for cells in (
        ["[0, 2]", "[5 0]", "[1, nan]", "", None],
        [np.array([0, 2.0]), np.array([5.0, 0]), None],
    ):
        frame = pd.DataFrame({"x": pd.Series(cells, dtype=object)})
        assert run_python(to_python(model), frame) == predicted(model, frame)
