"""ARFF, as Weka reads it. SciPy's reader refuses strings and sparse rows, and names no row."""

import csv
import re
from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple

from gpclust.runtime.errors import InputError
from gpclust.tables.files.grid import Record, grid_of_records
from gpclust.tables.files.limits import check_size
from gpclust.tables.files.text import lines_of, read_utf8, without_rows
from gpclust.tables.options import ReadOptions
from gpclust.tables.raw.cells import Cells, Declared, Origin, RawTable
from gpclust.tables.wording import name_rows, quoted

# A comment, a brace, a quoted value or a bare one. Commas and spaces alike stand between them.
_TOKEN = re.compile(r"""%.*|[{}]|'(?:\\.|[^'\\])*'?|"(?:\\.|[^"\\])*"?|[^\0- ,{}%]+""")
_SPECIAL = re.compile(r"""[%{}'"\\]""")
_ESCAPE = re.compile(r"""\\([0-3][0-7]{2}|[0-7]{1,2}|.)""")
_CONTROLS = dict(zip("abfnrtv", "\a\b\f\n\r\t\v", strict=True))
_KINDS = {
    **dict.fromkeys(("numeric", "real", "integer"), Declared.NUMBERS),
    "{": Declared.CATEGORIES,
    "string": Declared.STRINGS,
    "date": Declared.DATES,
    "relational": Declared.RECORDS,
}


class _Attribute(NamedTuple):
    name: str
    kind: Declared
    omitted: str  # the value that a sparse row leaves out


def read_arff(path: Path, options: ReadOptions) -> RawTable:
    lines = lines_of(without_rows(read_utf8(path, options), options.ignored_rows()))
    numbered = ((number, line.strip()) for number, line in enumerate(lines, 1))
    rest = ((number, line) for number, line in numbered if line and line[0] != "%")
    attributes = _read_header(rest)
    rows = list(rest)
    check_size(len(rows), len(attributes))
    weighted: list[int] = []
    grid = grid_of_records(_records(rows, attributes, weighted, options), len(attributes))
    columns = [
        Cells(name, values, kind)
        for values, (name, kind, _) in zip(grid.columns, attributes, strict=True)
    ]
    last = attributes[-1]
    has_labels_last = last.name.lower() == "class" and last.kind is Declared.CATEGORIES
    note = f"Every row counts once, despite the weight of {name_rows(weighted)}."
    notes = (note,) if weighted else ()
    return RawTable(
        columns, grid.row_numbers, Origin.TYPED_FILE, "ARFF", True, has_labels_last, notes=notes
    )


def _read_header(lines: Iterator[tuple[int, str]]) -> list[_Attribute]:
    """Read up to @data. The attributes inside a relational one are no columns."""
    attributes: list[_Attribute] = []
    depth = 0
    for number, line in lines:
        keyword, *words = _tokens(line) or [""]
        keyword = keyword.lower()
        if keyword == "@data" and attributes:
            return attributes
        if keyword == "@end":
            depth = max(depth - 1, 0)
        elif keyword == "@attribute":
            if not (words[1:] and words[1].lower().startswith(tuple(_KINDS))):
                words = line.split()[1:]  # Some programs leave a name such as fat% unquoted.
            if len(words) < 2:
                raise InputError(f"row {number} must give an attribute a name and a type")
            name, type_, first, *_ = *map(_unquoted, words), ""
            kind = next(
                (k for w, k in _KINDS.items() if type_.lower().startswith(w)), Declared.STRINGS
            )
            if not depth:
                omitted = {Declared.NUMBERS: "0", Declared.CATEGORIES: first}.get(kind, "")
                attributes.append(_Attribute(name, kind, omitted))
            depth += kind is Declared.RECORDS
    raise InputError("it is not ARFF, which has @attribute lines and then a line @data")


def _records(
    rows: list[tuple[int, str]],
    attributes: list[_Attribute],
    weighted: list[int],
    options: ReadOptions,
) -> Iterator[Record]:
    """Each row's values. The numbers of rows with a weight other than 1 go to `weighted`."""
    for number, line in rows:
        values = line.split(options.delimiter or ",")
        if len(values) != len(attributes) or _SPECIAL.search(line):
            tokens = _tokens(line)
            if len(tokens) > 3 and (tokens[-3], tokens[-1]) == ("{", "}"):
                if not re.fullmatch(r"1(\.0*)?", tokens[-2]):
                    weighted.append(number)
                del tokens[-3:]
            try:
                if tokens[:1] == ["{"]:
                    values = _sparse(tokens, attributes)
                else:
                    values = _dense(tokens, line, len(attributes), options)
            except InputError as error:
                fix = options.say_ignore_row(number)
                raise InputError(f"row {number} {error}; mend it or give {fix}") from None
        yield number, values


def _dense(tokens: list[str], line: str, width: int, options: ReadOptions) -> list[str]:
    if not tokens or (len(tokens) == width and not tokens[0].endswith((";", "|"))):
        return list(map(_unquoted, tokens))
    # Weka stops here, but other programs write empty fields, bare spaces and other delimiters.
    quote = next((token[0] for token in tokens if token[0] in "'\""), '"')
    comment = _TOKEN.findall(line)[-1]
    for text in (line.removesuffix(comment) if comment[0] == "%" else line, line):
        for mark in options.delimiter or ",\t;|":
            reader = csv.reader(
                [text], delimiter=mark, quotechar=quote, escapechar="\\", skipinitialspace=True
            )
            values = next(reader)
            if len(values) >= width and not "".join(values[width:]).strip():
                return values
    raise InputError(f"has {len(tokens)} values where {width} attributes are declared")


def _sparse(tokens: list[str], attributes: list[_Attribute]) -> list[str]:
    if tokens[-1] != "}" or len(tokens) % 2:
        raise InputError("is not a sparse row such as {0 1.5, 3 red}")
    values = [attribute.omitted for attribute in attributes]
    previous = -1
    for index, value in zip(tokens[1:-1:2], tokens[2:-1:2], strict=True):
        if not re.fullmatch("[0-9]{1,9}", index) or not previous < int(index) < len(values):
            raise InputError(
                f"has the index {quoted(index)}, but indices rise from 0 to {len(values) - 1}"
            )
        values[previous := int(index)] = _unquoted(value)
    return values


def _tokens(line: str) -> list[str]:
    return [token for token in _TOKEN.findall(line) if token[0] != "%"]


def _unquoted(token: str) -> str:
    if token[0] not in "'\"":
        return token
    return _ESCAPE.sub(_unescaped, token[1:].removesuffix(token[0]))


def _unescaped(escape: re.Match[str]) -> str:
    code = escape[1]
    return chr(int(code, 8)) if code[0] in "01234567" else _CONTROLS.get(code, code)
