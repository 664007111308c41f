"""Reading one column in SQL, whether the database holds it as text or with a type."""

import re
from collections.abc import Iterator
from itertools import product

from sqlglot import exp

from gpclust.methods.rules.exports import reading
from gpclust.methods.rules.exports.arithmetic import number_text
from gpclust.methods.rules.exports.dialects import DIALECTS, Dialect, Sql
from gpclust.runtime.errors import InputError
from gpclust.tables.kinds.categories import Category
from gpclust.tables.kinds.dates import Date
from gpclust.tables.kinds.numbers import Number
from gpclust.tables.kinds.ordered import Ordered
from gpclust.tables.raw.spelling import FALSE_WORDS, TRUE_WORDS
from gpclust.tables.schema import Column, Schema
from gpclust.tables.wording import quoted

_DIGIT = "[0-9]"
# Tabs, line breaks and Unicode's other spaces, which no TRIM takes off.
_ODD_BLANK = "[^ -~\u00a1-\u1ffe\u2010-\u2027\u2030-\u205e\u3001-\U0002a6d6]"
_BLANK_CODES = [code for code in range(0x3001) if chr(code).isspace() and code != ord(" ")]
# As in 3+, 1-2, <5 and "5 or more".
_NEVER_NUMBERS = ("*[0-9][+]", "*[0-9]-[0-9]*", "[<>]*", "*[a-z][a-z][a-z]*")
# For a number with | for its thousands marks and ; at its end: a mark that parts no thousands.
_STRAYS = [f"*[|]{digits}[|;.,eE]*" for digits in ("", "?", "??")]
_STRAYS += [f"{start}[|]*" for start in ("", "[-+]", "0*", "[-+]0*", f"*{_DIGIT * 4}")]
_STRAYS += [f"*[|]{_DIGIT * 4}*"]


def constant(value: float) -> Sql:
    """Without an exponent it is an exact decimal, and a long one may miss the nearest float."""
    text = number_text(value).upper()
    return exp.Literal.number(text if len(text) < 15 or "E" in text else f"{text}E0")


class SqlCells:
    """Its expressions hold for the rows for which none of `doubts` does."""

    def __init__(self, name: Sql, schema: Schema, column: Column, dialect: Dialect) -> None:
        self._name, self._schema, self._column, self._sql = name, schema, column, dialect
        self.text = dialect.of(dialect.as_text, name)
        self._trimmed = exp.Trim(this=self.text.copy())
        self._lowered = exp.Lower(this=self._trimmed.copy())
        self._has_digit = dialect.fits(self.text, f"*{_DIGIT}*")
        self._gaps = reading.gap_words(schema, column)

    def number(self, kind: Number, fill: Sql) -> Sql:
        amounts, sql = reading.amounts(self._schema, kind), self._sql
        value = sql.as_double(self._typed(amounts))
        if not amounts.is_plain:
            is_text = sql.of(sql.is_text, self._name)
            value = exp.case().when(is_text, sql.as_double(self._plain(amounts))).else_(value)
        for code in amounts.codes:
            value = exp.Nullif(this=value, expression=constant(code))
        case = self._unless_gap(fill).when(self._has_digit, value)
        if amounts.has_truth:
            case = case.when(sql.is_in(self._lowered, TRUE_WORDS), constant(1))
            case = case.when(sql.is_in(self._lowered, FALSE_WORDS), constant(0))
        if isinstance(fill, exp.Null):
            return case
        return exp.func("COALESCE", case, fill) if amounts.codes else case.else_(fill)

    def day(self, kind: Date, fill: Sql) -> Sql:
        """As text, such as 2024-01-31, which sorts as the days do."""
        if not self._sql.as_date:
            raise InputError(
                f"Databases differ on dates, as in {quoted(self._column.name)}; give a dialect."
            )
        iso = f"{_DIGIT * 4}-{_DIGIT * 2}-{_DIGIT * 2}"
        is_iso = self._sql.fits(self._trimmed, iso, f"{iso}[ T][0-2][0-9]:[0-5][0-9]*")
        case = self._unless_gap(fill).when(is_iso, self._part(1, 10))
        if layout := reading.date_layout(self._column, kind):
            order, mark = layout
            for day, month in product((2, 1), repeat=2):
                widths, parts, start = {"Y": 4, "m": month, "d": day}, {}, 1
                for part in order:
                    parts[part] = self._part(start, widths[part])
                    start += widths[part] + 1
                wildcard = f"[{mark}]".join(_DIGIT * widths[part] for part in order)
                dashes = [self._sql.text("-" if width == 2 else "-0") for width in (month, day)]
                joined = self._joined(parts["Y"], dashes[0], parts["m"], dashes[1], parts["d"])
                case = case.when(self._sql.fits(self._trimmed, wildcard), joined)
        return case if isinstance(fill, exp.Null) else case.else_(fill)

    def matches(self, match: reading.Match, is_wanted: bool = True) -> Sql:
        tests = [self._sql.is_in(self._trimmed, match.texts)] if match.texts else []
        if match.words:
            tests.append(self._sql.is_in(self._lowered, match.words))
        if match.numbers:
            value = self._sql.as_double(self._trimmed)
            number = (
                exp.case().when(self._sql.is_number(self._trimmed), value).else_(constant(1e300))
            )
            tests.append(number.isin(*map(constant, match.numbers)))
        found = exp.or_(*tests)
        return found if is_wanted else self._name.is_(exp.null()).or_(found.not_())

    def doubts(self, matches: list[reading.Match]) -> Iterator[Sql]:
        """Tests for a cell that the schema may read otherwise. `matches` are those of the rules."""
        kind, sql = self._column.kind, self._sql
        is_no_gap = sql.is_in(self._lowered, self._gaps).not_()
        if isinstance(kind, Number):
            yield from self._doubts_of_numbers(reading.amounts(self._schema, kind))
        elif isinstance(kind, Ordered):
            yield is_no_gap.and_(self.matches(reading.match_of(kind)).not_())
        elif isinstance(kind, Date):
            day = self.day(kind, exp.null())
            again = sql.of(sql.as_text, sql.of(sql.as_date, day))
            yield is_no_gap.and_(exp.or_(again.is_(exp.null()), again.neq(day)))
            is_in_utc = sql.fits(self._trimmed, "*[+]00", "*[+]00:00")
            yield sql.fits(self._trimmed, "*:*[A-Ya-z +-]*").and_(is_in_utc.not_())
        elif isinstance(kind, Category):
            yield from self._doubts_of_categories(kind, matches)

    def may_hold(self, text: str) -> bool:
        """Whether this text might get past the doubts, as a cell."""
        words = [*self._gaps, *TRUE_WORDS, *FALSE_WORDS]
        is_word = text.strip().lower() in words
        is_amount = reading.has_digit(text) and not re.search("[a-z]{3}", text)
        return is_word or is_amount or not isinstance(self._column.kind, Number)

    def _doubts_of_numbers(self, amounts: reading.Amounts) -> Iterator[Sql]:
        sql = self._sql
        truth = [*TRUE_WORDS, *FALSE_WORDS] if amounts.has_truth else []
        is_no_word = sql.is_in(self._lowered, [*self._gaps, *truth]).not_()
        if amounts.is_plain and sql.sqlglot == "sqlite":
            # SQLite takes other text for 0, but finds it unequal. DuckDB would read 1_0.
            value = sql.as_double(self._name)
            is_huge = exp.Abs(this=value) > constant(1e300)
            yield exp.case().when(
                is_no_word, exp.or_(value.neq(self._name), is_huge, sql.fits(self.text, "*_*"))
            )
        elif amounts.is_plain:
            yield is_no_word.and_(sql.is_number(self._trimmed).not_())
        else:
            is_other: Sql = sql.is_number(self._plain(amounts)).not_()
            if amounts.thousands:
                marks = [(mark, "|") for mark in amounts.thousands]
                ended = self._joined(
                    self._replaced(self._without_unit(amounts), marks), sql.text(";")
                )
                is_other = exp.or_(
                    is_other, sql.fits(ended, *_STRAYS, f"*[{amounts.decimal}]*[|]*")
                )
            yield exp.and_(sql.of(sql.is_text, self._name), is_no_word, is_other)

    def _doubts_of_categories(self, kind: Category, matches: list[reading.Match]) -> Iterator[Sql]:
        sql, known = self._sql, reading.match_of(kind)
        if sql is DIALECTS[None]:
            ends = self._trimmed, exp.func("SUBSTRING", self._trimmed, constant(-1))
            yield exp.or_(*(exp.func("UNICODE", end).isin(*_BLANK_CODES) for end in ends))
        else:
            yield sql.fits(self._trimmed, f"{_ODD_BLANK}*", f"*{_ODD_BLANK}")
        if any(reading.loose_numbers(kind, match)[0] for match in matches):
            doubt = self._has_digit
            if any(match.numbers for match in matches):
                is_clear = sql.is_number(self._trimmed).or_(
                    sql.fits(self._trimmed, *_NEVER_NUMBERS)
                )
                doubt = doubt.and_(is_clear.not_())
            others = [
                text.lower() for text in (*known.texts, *self._gaps) if reading.has_digit(text)
            ]
            exempt = list(dict.fromkeys([*others, "0", "1", "0.0", "1.0"]))
            yield doubt.and_(sql.is_in(self._lowered, exempt).not_())

    def _unless_gap(self, fill: Sql) -> exp.Case:
        """A start that sets aside the gaps that have digits, such as #DIV/0!."""
        words = [word for word in self._gaps if reading.has_digit(word)]
        return exp.case().when(self._sql.is_in(self._lowered, words), fill) if words else exp.case()

    def _typed(self, amounts: reading.Amounts) -> Sql:
        """Many databases refuse to cast a column of booleans to numbers."""
        casts_booleans = self._sql.sqlglot in ("sqlite", "duckdb", "mysql", "tsql")
        return self.text if amounts.has_truth and not casts_booleans else self._name

    def _without_unit(self, amounts: reading.Amounts) -> Sql:
        return exp.Trim(this=self._replaced(self.text, amounts.replacements))

    def _plain(self, amounts: reading.Amounts) -> Sql:
        return self._replaced(self._without_unit(amounts), amounts.marks)

    def _replaced(self, text: Sql, pairs: list[tuple[str, str]]) -> Sql:
        for pair in pairs:
            text = exp.func("REPLACE", text, *map(self._sql.text, pair))
        return text.copy()

    def _part(self, start: int, length: int) -> Sql:
        return exp.func("SUBSTRING", self._trimmed, constant(start), constant(length))

    def _joined(self, *parts: Sql) -> Sql:
        return exp.Concat(expressions=[part.copy() for part in parts])
