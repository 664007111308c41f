"""What differs between databases, beyond what sqlglot translates, and their common phrases."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from sqlglot import exp, parse_one
from sqlglot.dialects import SQLite

from gpclust.runtime.errors import InputError

Sql = exp.Expr
_NUMBER = "^[-+]?[0-9]*[.]?[0-9]+([eE][-+]?[12]?[0-9]{1,2})?$"
_MISPLACED = ("*[-+.0-9][-+]*", "*[.]*[.]*", "*[eE]*[.eE]*", "*[-+.][eE]*", "[eE]*")
_OVERFLOW = "*[eE]*[3-9]??"


class BacktickSQLite(SQLite):
    """SQLite takes a name in double quotes for text, if no column has it."""

    class Tokenizer(SQLite.Tokenizer):
        IDENTIFIERS = ["`"]  # noqa: RUF012


@dataclass(frozen=True)
class Dialect:
    """Its expressions are in its own SQL, of a column called x."""

    sqlglot: str
    is_text: str
    as_text: str = "CAST(x AS TEXT)"  # which is compared letter by letter
    as_date: str = "CAST(x AS DATE)"  # an error, NULL or another date, if there is no such day
    double: str = "DOUBLE"
    patterns: str = "regex"  # or "glob", or "like"

    def of(self, template: str, x: Sql) -> Sql:
        tree = parse_one(template, read=self.sqlglot)
        return tree.transform(lambda node: x.copy() if isinstance(node, exp.Column) else node)

    def as_double(self, x: Sql) -> Sql:
        """sqlglot would call SQLite's type REAL, which in DuckDB has fewer digits."""
        type_ = exp.DataType(this=exp.DataType.Type.USERDEFINED, kind=self.double)
        return exp.Cast(this=x.copy(), to=type_)

    def text(self, value: str) -> Sql:
        if "\0" in value:
            raise InputError(f"SQL cannot hold the NUL character in {value!r:.60}; take it out.")
        if self.sqlglot == "mysql" and re.search(r"[\\\x01-\x1f]", value):
            # What a backslash means depends on the server's mode.
            return parse_one(f"_utf8mb4 x'{value.encode().hex()}'", read="mysql")
        if self.sqlglot == "tsql" and not value.isascii():
            return exp.National(this=value)
        return exp.Literal.string(value)

    def is_in(self, x: Sql, values: Sequence[str]) -> Sql:
        return x.isin(*map(self.text, values))

    def fits(self, x: Sql, *wildcards: str) -> Sql:
        """Whether text fits any of these, in which *, ? and [...] are as in a shell.

        To DuckDB's GLOB, which the default dialect meets, a set is of bytes and has no ^.
        """
        if self.patterns == "glob":
            return exp.or_(*(exp.Glob(this=x.copy(), expression=self.text(w)) for w in wildcards))
        if self.patterns == "like":
            likes = (wildcard.replace("*", "%").replace("?", "_") for wildcard in wildcards)
            return exp.or_(*(x.like(self.text(like)) for like in likes))
        anchored = (f"^{wildcard}$".removeprefix("^*").removesuffix("*$") for wildcard in wildcards)
        return self._finds(x, "|".join(anchored).replace("?", ".").replace("*", ".*"))

    def is_number(self, x: Sql) -> Sql:
        """Whether text is a number as programs write one."""
        if self.patterns == "regex":
            return self._finds(x, _NUMBER)
        others = exp.Trim(this=x.copy(), expression=self.text("0123456789+-.eE"))
        return exp.and_(
            others.eq(""), self.fits(x, "*[0-9]"), self.fits(x, *_MISPLACED, _OVERFLOW).not_()
        )

    def _finds(self, x: Sql, regex: str) -> Sql:
        # MariaDB lacks REGEXP_LIKE, and Snowflake's must match the whole text.
        if self.sqlglot in ("mysql", "snowflake"):
            return exp.func("REGEXP_INSTR", x, self.text(regex)) > 0
        return exp.RegexpLike(this=x.copy(), expression=self.text(regex))


DIALECTS = {
    None: Dialect("sqlite", "TYPEOF(x) IN ('text', 'VARCHAR')", as_date="", patterns="glob"),
    "sqlite": Dialect(
        "sqlite", "TYPEOF(x) = 'text'", as_date="DATE(x, '+0 days')", patterns="glob"
    ),
    "duckdb": Dialect("duckdb", "TYPEOF(x) = 'VARCHAR' OR TYPEOF(x) LIKE 'ENUM%'"),
    "postgres": Dialect(
        "postgres",
        "CAST(PG_TYPEOF(x) AS TEXT) IN ('text', 'character varying', 'character')",
        double="DOUBLE PRECISION",
    ),
    "mysql": Dialect(
        "mysql",
        "CHARSET(x) <> 'binary'",
        "CONVERT(x USING utf8mb4) COLLATE utf8mb4_bin",
        "DATE_ADD(CAST(x AS DATE), INTERVAL 0 DAY)",
    ),
    "sqlserver": Dialect(
        "tsql",
        "CAST(SQL_VARIANT_PROPERTY(x, 'BaseType') AS VARCHAR(20)) LIKE '%char'",
        "CAST(x AS NVARCHAR(4000)) COLLATE Latin1_General_BIN2",
        double="FLOAT",
        patterns="like",
    ),
    "bigquery": Dialect("bigquery", "TYPEOF(x) = 'STRING'", "CAST(x AS STRING)", double="FLOAT64"),
    "snowflake": Dialect("snowflake", "TYPEOF(TO_VARIANT(x)) = 'VARCHAR'"),
}
