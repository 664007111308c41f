"""The rules as one CASE expression: first the cells that it cannot read, then each rule."""

import math
import sys
from collections.abc import Iterator

from sqlglot import Dialect as Grammar
from sqlglot import exp

from gpclust.gp.expression import Call, Formula
from gpclust.methods.rules.exports import reading, text
from gpclust.methods.rules.exports.dialects import DIALECTS, BacktickSQLite, Sql
from gpclust.methods.rules.exports.sql_cells import SqlCells, constant
from gpclust.methods.rules.model import Above, Condition, RuleModel
from gpclust.methods.rules.thresholds import first_day
from gpclust.runtime.errors import InputError
from gpclust.runtime.wording import listed
from gpclust.tables.kinds.dates import Date
from gpclust.tables.kinds.numbers import Number

_OPERATORS = {"add": exp.Add, "sub": exp.Sub, "mul": exp.Mul}


def to_sql(model: RuleModel, dialect: str | None = None, fold_names: bool = False) -> str:
    """See `ClusterRules.to_sql`."""
    if dialect not in DIALECTS:
        known = listed(name for name in DIALECTS if name)
        raise InputError(f"There is no dialect {dialect!r:.40}; there are {known}.")
    return "\n".join(_Writer(model, dialect, fold_names).lines())


class _Writer:
    def __init__(self, model: RuleModel, dialect: str | None, fold_names: bool) -> None:
        self._model, self._dialect, self._sql = model, dialect, DIALECTS[dialect]
        self._grammar = Grammar.get_or_raise(
            BacktickSQLite if dialect == "sqlite" else self._sql.sqlglot
        )
        self._columns, self._headings, self._cells = reading.columns_read(model, "SQL"), {}, {}
        for place, column in self._columns.items():
            heading = reading.heading_of(model.schema, column, ignores_case=True)
            self._sql.text(heading)  # It refuses what SQL cannot hold.
            if fold_names and heading.isidentifier():
                heading = self._grammar.normalize_identifier(exp.to_identifier(heading, False)).name
            self._headings[place] = heading
            self._cells[place] = SqlCells(
                exp.column(heading, quoted=True), model.schema, column, self._sql
            )

    def lines(self) -> Iterator[str]:
        """A line for each doubt and each condition, with a rule's sentence above it."""
        write, (*rules, last) = self._grammar.generate, self._model.rules
        if not rules:
            yield write(exp.case().when("1 = 1", self._label(last.label)))
            return
        yield "CASE\n  /* A cell that cannot be read gives no label. */"
        for place in self._columns:
            yield from (f"  WHEN {write(doubt)} THEN NULL" for doubt in self._doubts(place))
        for rule, sentence in zip(rules, text.sentences(self._model), strict=False):
            yield f"  /*{self._grammar.generator().sanitize_comment(sentence.text)}*/"
            for place, test in enumerate(map(self._condition, rule.conditions)):
                whole = exp.paren(test) if isinstance(test, exp.Or) else test
                yield f"{'   AND' if place else '  WHEN'} {write(whole)}"
            yield f"  THEN {write(self._label(rule.label))}"
        yield f"  ELSE {write(self._label(last.label))}\nEND"

    def _doubts(self, place: int) -> list[Sql]:
        conditions = [c for r in self._model.rules for c in r.conditions if place in c.test.columns]
        found = filter(None, (reading.as_match(self._model, each) for each in conditions))
        doubts = list(self._cells[place].doubts([match for match, _ in found]))
        heading, sql = self._headings[place], self._sql
        if self._dialect is None and self._cells[place].may_hold(heading):
            # SQLite lacks the column if its name is itself, also in other letter case.
            names = dict.fromkeys([heading, heading.encode().swapcase().decode()])
            tests = (
                sql.of(sql.as_text, exp.column(name, quoted=True)).eq(sql.text(name))
                for name in names
            )
            doubts.append(exp.and_(*tests))
        return doubts

    def _label(self, place: int) -> Sql:
        label = self._model.classes[place]
        return self._sql.text(label) if isinstance(label, str) else exp.convert(label)

    def _condition(self, condition: Condition) -> Sql:
        (test, answer), fills = condition, self._model.fills
        cells, kind = self._cells[place := test.columns[0]], self._columns[place].kind
        if found := reading.as_match(self._model, condition):
            return cells.matches(*found)
        if not isinstance(test, Above):
            is_gap = self._cell(place, exp.null()).is_(exp.null())
            return is_gap if answer else is_gap.not_()
        if isinstance(kind, Date):
            day = self._cell(place, self._sql.text(str(first_day(math.floor(fills[place])))))
            first = self._sql.text(str(first_day(test.threshold)))
            return day >= first if answer else day < first
        value, threshold = self._value(test.formula), constant(test.threshold)
        if not isinstance(test.formula, Call):
            return value > threshold if answer else value <= threshold
        # Above the threshold and finite, without writing the value twice.
        return exp.func("NULLIF", value, threshold).between(threshold, constant(sys.float_info.max))

    def _cell(self, place: int, fill: Sql) -> Sql:
        cells, kind = self._cells[place], self._columns[place].kind
        assert isinstance(kind, Date | Number)
        return cells.day(kind, fill) if isinstance(kind, Date) else cells.number(kind, fill)

    def _value(self, formula: Formula) -> Sql:
        if isinstance(formula, str):
            place = int(formula[1:])
            return self._cell(place, constant(self._model.fills[place]))
        if not isinstance(formula, Call):
            return constant(formula)
        a, b = (self._value(part) for part in formula.arguments)
        a, b = (exp.paren(part) if isinstance(part, exp.Binary) else part for part in (a, b))
        if formula.function != "div":
            return _OPERATORS[formula.function](this=a, expression=b)
        # In SQLite, a fill that is a whole number would make this a division of integers.
        quotient = exp.Div(this=self._sql.as_double(a), expression=b, typed=True)
        return exp.case().when(b.eq(0), constant(1)).else_(quotient)
