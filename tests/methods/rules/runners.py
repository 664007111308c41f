"""Running each export on a table, as its user would. Each gives a list of labels."""

import ast
import re
import sqlite3
import subprocess
from contextlib import closing

import duckdb
import numpy as np
import openpyxl
import pandas as pd
import pyarrow as pa

from gpclust.methods.rules.exports.spreadsheet import column_letters
from tests.installed import program


def cells(frame):
    """Rows of plain Python values, with None for a gap."""
    plain = frame.astype(object).where(frame.notna(), None).to_numpy().tolist()
    return [[v.item() if isinstance(v, np.generic) else v for v in row] for row in plain]


def run_python(source, frame):
    scope = {}
    exec(source, scope)
    return [scope["predict"](row) for _, row in frame.astype(object).iterrows()]


def run_sqlite(sql, frame, column_type=""):
    names = ", ".join('"' + name.replace('"', '""') + f'" {column_type}' for name in frame)
    with closing(sqlite3.connect(":memory:")) as database:
        database.execute(f"CREATE TABLE t ({names})")
        database.executemany(
            f"INSERT INTO t VALUES ({','.join('?' * frame.shape[1])})", cells(frame)
        )
        return [label for (label,) in database.execute(f"SELECT {sql} FROM t")]


def run_duckdb(sql, frame):
    """NaN in a column of floats stays NaN, and any other gap is NULL."""
    columns = {
        name: pa.array(column.to_numpy()) if column.dtype == np.float64 else pa.array(column)
        for name, column in frame.items()
    }
    with duckdb.connect(config={"threads": 1}) as database:
        database.register("t", pa.table(columns))
        return [label for (label,) in database.execute(f"SELECT {sql} FROM t").fetchall()]


def run_libreoffice(cases, folder):
    """Each case is a table and its formulas for row 2, and gives each formula's labels."""
    soffice = program("soffice")
    book = openpyxl.Workbook()
    for frame, formulas in cases:
        sheet = book.create_sheet()
        for row, values in enumerate([list(frame), *cells(frame)], 1):
            for column, value in enumerate(values, 1):
                _put(sheet.cell(row, column), value)
            for column, formula in enumerate(formulas * (row > 1), len(values) + 1):
                sheet[f"{column_letters(column - 1)}{row}"] = _filled_down(formula, row)
    book.save(folder / "in.xlsx")
    profile = f"-env:UserInstallation={(folder / 'profile').as_uri()}"
    command = [soffice, profile, "--headless", "--convert-to", "xlsx", "--outdir", "out", "in.xlsx"]
    subprocess.run(command, cwd=folder, check=True, capture_output=True, timeout=600)
    sheets = openpyxl.load_workbook(folder / "out/in.xlsx", data_only=True).worksheets[1:]
    return [
        list(map(list, sheet.iter_cols(min_col=frame.shape[1] + 1, min_row=2, values_only=True)))
        for (frame, _), sheet in zip(cases, sheets, strict=True)
    ]


def _put(cell, value):
    if isinstance(value, float):  # openpyxl would keep only 16 digits.
        cell.value, cell.data_type = repr(value), "n" if np.isfinite(value) else "s"
    else:
        cell.value = value
        if isinstance(value, str):
            cell.data_type = "s"


def _filled_down(formula, row):
    return re.sub(r'"[^"]*"|(\$[A-Z]+)2', lambda m: f"{m[1]}{row}" if m[1] else m[0], formula)


_WORD = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|[^\W\d][\w.]*"""
_NUMBER = r"-?\d[\d.]*(?:e[-+]\d+)?"
_TOKEN = re.compile(rf"{_NUMBER}|{_WORD}|<=|\S")


def run_text(text, frame):
    """Label rows by the text alone, as a reader would. Exactly one rule must hold."""
    missing = re.search(r"^Where a number is missing(.*?) or infinite, use (.*)\.$", text, re.M)
    codes = [float(code) for code in re.findall(_NUMBER, missing[1])] if missing else []
    pairs = re.findall(rf"({_NUMBER}) for ({_WORD})", missing[2]) if missing else []
    fills = {_read(name): float(fill) for fill, name in pairs}
    found = re.findall(rf"^(?:Cluster )?({_NUMBER}|{_WORD}): (?:if (.*)|every row)$", text, re.M)
    quotient = float(re.search(r"division by 0 gives (\d)|\Z", text)[1] or "nan")

    def number(name):
        values = pd.to_numeric(frame[name].astype(object), errors="coerce").astype(float)
        return _Numbers(values.where(np.isfinite(values) & ~values.isin(codes), fills[name]))

    class _Numbers(pd.Series):
        _constructor = property(lambda self: type(self))

        def __truediv__(self, other):
            return super().__truediv__(other).where(other != 0, quotient)

        def __rtruediv__(self, other):
            return super().__rtruediv__(other).where(self != 0, quotient)

    def holds(tokens):
        if "is" in tokens:
            values = [_read(t) for t in tokens[2:] if t not in ("not", "in", "(", ",", ")")]
            return frame[_read(tokens[0])].astype(object).isin(values) != ("not" in tokens)
        if tokens[1] == "<":
            return holds([*tokens[2:-2], ">", tokens[0]]) & holds(tokens[2:])
        code = [f"number({_read(t)!r})" if re.match(_WORD, t) else t for t in tokens]
        return eval(" ".join(code), {"number": number})

    met = np.ones((len(found), len(frame)), bool)
    for rule, (_, condition) in enumerate(found):
        tokens = _TOKEN.findall(condition)
        ends = [k for k, token in enumerate([*tokens, "and"]) if token == "and" and tokens]
        for start, end in zip([-1, *ends], ends, strict=False):
            met[rule] &= np.asarray(holds(tokens[start + 1 : end]), bool)
    assert (met.sum(axis=0) == 1).all()
    return [_read(found[rule][0]) for rule in met.argmax(axis=0)]


def _read(token):
    try:
        return ast.literal_eval(token)
    except (ValueError, SyntaxError):
        return token
