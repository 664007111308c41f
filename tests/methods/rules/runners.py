"""Running each export on a table, as its user would. Each gives a list of labels."""

import ast
import re
import subprocess

import numpy as np
import openpyxl
import pandas as pd

from gpclust.methods.rules.exports.spreadsheet import column_letters
from tests.installed import program
from tests.methods.rules.databases import DuckDB, SQLite, cells


def run_python(source, frame):
    scope = {}
    exec(source, scope)
    return [scope["predict"](row) for _, row in frame.astype(object).iterrows()]


def run_sqlite(sql, frame):
    with SQLite() as database:
        return database.labels(sql, frame)


def run_duckdb(sql, frame):
    with DuckDB() as database:
        return database.labels(sql, frame)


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
_NUMBER = r"-?\d+(?:,\d{3})*(?:\.\d+)?(?:e[-+]\d+)?"
_TOKEN = re.compile(rf"{_NUMBER}|{_WORD}|<=|\S")


def run_text(text, frame):
    """Label rows of numbers and categories by the text alone, as a reader would."""
    missing = re.search(r"^Where a value to compare .* use (.*)\.$", text, re.M)
    pairs = re.findall(rf"({_NUMBER}) for ({_WORD})", missing[1]) if missing else []
    fills = {_read(name): _read(fill) for fill, name in pairs}
    pairs = re.findall(rf"^In ({_WORD}), (.*) means missing\.$", text, re.M)
    codes = {_read(name): list(map(_read, re.findall(_NUMBER, found))) for name, found in pairs}
    form = rf"^(?:Cluster )?({_NUMBER}|{_WORD}): (?:if (.*)|every row|any other row)$"
    quotient = float(re.search(r"division by 0 gives (\d)|\Z", text)[1] or "nan")

    def number(name):
        values = pd.to_numeric(frame[name].astype(object), errors="coerce").astype(float)
        return values.where(np.isfinite(values) & ~values.isin(codes.get(name, [])))

    class _Numbers(pd.Series):
        _constructor = property(lambda self: type(self))

        def __truediv__(self, other):
            return super().__truediv__(other).where(other != 0, quotient)

        def __rtruediv__(self, other):
            return super().__rtruediv__(other).where(self != 0, quotient)

    def filled(name):
        return _Numbers(number(name).fillna(fills[name]))

    def holds(tokens):
        if tokens[-1] == "missing":
            return number(_read(tokens[0])).isna() != ("not" in tokens)
        if "is" in tokens:
            values = [_read(t) for t in tokens[2:] if t not in ("not", "or", ",")]
            column = frame[_read(tokens[0])].astype(object)
            column = column.map(lambda cell: cell.strip() if isinstance(cell, str) else cell)
            return column.isin(values) != ("not" in tokens)
        if tokens[1] == "<":
            return holds([*tokens[2:-2], ">", tokens[0]]) & holds(tokens[2:])
        code = [f"cell({_read(t)!r})" if re.match(_WORD, t) else t.replace(",", "") for t in tokens]
        return eval(" ".join(code), {"cell": filled})

    found = re.findall(form, text, re.M)
    met = np.ones((len(found), len(frame)), bool)
    for rule, (_, condition) in enumerate(found):
        tokens = _TOKEN.findall(condition)
        ends = [k for k, token in enumerate([*tokens, "and"]) if token == "and" and tokens]
        for start, end in zip([-1, *ends], ends, strict=False):
            met[rule] &= np.asarray(holds(tokens[start + 1 : end]), bool)
    assert met[-1].all()
    return [_read(found[rule][0]) for rule in met.argmax(axis=0)]


def _read(token):
    try:
        return ast.literal_eval(token.replace(",", "") if re.fullmatch(_NUMBER, token) else token)
    except (ValueError, SyntaxError):
        return token
