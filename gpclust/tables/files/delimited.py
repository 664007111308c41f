"""Text files of delimited fields: CSV, TSV and space-separated matrices."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import chain, islice
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa

from gpclust.runtime.errors import InputError
from gpclust.tables.files.cells import TEXT, WHOLE, kinds_of
from gpclust.tables.files.grid import (
    LIMITS,
    Grid,
    Record,
    check_limits,
    check_size,
    grid_of_records,
)
from gpclust.tables.files.options import DELIMITERS, ReadOptions

_SAMPLE_LINES = 200
_SAMPLE_CHARACTERS = 500_000
_HANDL_TITLE = re.compile(r"classLast,\d+,\d+,\w+\s*")
_EXCEL_HINT = re.compile(r"sep=([,;|\t])\s*")


class _Split(NamedTuple):
    """How well a delimiter parts the first lines into numbers."""

    width: int
    number_characters: int
    text_characters: int
    n_texts: int


def read_delimited(path: Path, options: ReadOptions) -> Grid:
    written = read_lines(path, options)
    lines = blank_rows(written, options.ignored_rows())
    sample = _sample(lines)
    first = sample[0] if sample else ""
    label_last, declared = bool(_HANDL_TITLE.fullmatch(first)), _EXCEL_HINT.fullmatch(first)
    if label_last or declared:
        lines[lines.index(sample.pop(0))] = ""
    delimiter = options.delimiter or (declared[1] if declared else _find_delimiter(sample))
    if spans := [_whole_records(written, span, delimiter) for span in options.ignored_rows()]:
        lines = blank_rows(lines, spans)
        sample = _sample(lines)
    width = max(map(len, _trial_rows(sample, delimiter)), default=1)
    name = next((name for name, mark in DELIMITERS.items() if mark == delimiter), repr(delimiter))
    check_size(sum(bool(line.strip()) for line in lines), width)
    grid = grid_of_records(_records(_reader(lines, delimiter, strict=True), options), width)
    return replace(
        grid, description=f"{name}-separated text", delimiter=delimiter, label_last=label_last
    )


def read_lines(path: Path, options: ReadOptions) -> list[str]:
    compression = {".gz": "gzip", ".bz2": "bz2"}.get(path.suffix.lower())
    with path.open("rb") as file, pa.input_stream(file, compression=compression) as stream:
        data = stream.read(LIMITS["bytes"] + 1)
    check_limits(bytes=len(data), rows=max(data.count(b"\n"), data.count(b"\r")) - 1)
    try:
        lines = io.TextIOWrapper(io.BytesIO(data), options.encoding).readlines()
    except UnicodeError:
        raise InputError(
            f"it is not {options.encoding} text; save it as UTF-8 or name its encoding, such as "
            f"{options.say('encoding', 'cp1252')} or {options.say('encoding', 'utf-16')}"
        ) from None
    lines[:1] = [line.removeprefix("\ufeff") for line in lines[:1]]
    return lines


def blank_rows(lines: list[str], spans: list[range]) -> list[str]:
    """Rows to ignore are left blank, so that the others keep their numbers."""
    lines = lines.copy()
    for span in spans:
        ignored = slice(span.start - 1, span.stop - 1)
        lines[ignored] = [""] * len(lines[ignored])
    return lines


def _whole_records(lines: list[str], span: range, delimiter: str) -> range:
    """A row with a line break in quotes goes by its first line's number, and is ignored whole."""
    reader = _reader(islice(lines, span.start - 1, None), delimiter, strict=True)
    with suppress(csv.Error):
        for _ in reader:
            if reader.line_num >= len(span):
                return range(span.start, span.start + reader.line_num)
    return span


def _sample(lines: list[str]) -> list[str]:
    sample: list[str] = []
    size = 0
    for line in filter(str.strip, lines):
        if len(sample) == _SAMPLE_LINES or (size > _SAMPLE_CHARACTERS and len(sample) > 5):
            break
        # No row within the limit on columns is this long, and a trial would take all memory.
        check_limits(columns=len(line) // 100)
        sample.append(line)
        size += len(line)
    return sample


def _reader(lines: Iterable[str], delimiter: str, **dialect: Any) -> Any:
    if delimiter == " ":
        lines = (_as_spaced(line) for line in lines)
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True, **dialect)


def _as_spaced(line: str) -> str:
    """Tabs count as spaces. A comment is blank, unless it may be the header that NumPy writes."""
    line = line.replace("\t", " ").strip()
    if line.startswith("# "):
        line = "" if re.search(r" [-+.]?\d", line) else line[2:]
    return line + "\n"


def _trial_rows(sample: list[str], delimiter: str) -> list[list[str]]:
    rows: list[list[str]] = []
    with suppress(csv.Error):
        rows.extend(_reader(sample, delimiter))
    return rows


def _find_delimiter(sample: list[str]) -> str:
    """The delimiter that leaves the most text as numbers. csv.Sniffer trips on decimal commas."""
    splits = {mark: _try_split(sample, mark) for mark in "\t;|, "}
    usable = [mark for mark, split in splits.items() if split.width > 1 and split.number_characters]
    best = max(
        (m for m in usable if m != " "), key=lambda m: splits[m].number_characters, default=""
    )
    if not best:
        return next(chain(usable, (mark for mark in "\t;," if splits[mark].width > 1)), ",")
    # Spaces also stand between words, so they must do better on both counts.
    spaced, marked = splits[" "], splits[best]
    less_text = spaced.n_texts < marked.n_texts and spaced.text_characters < marked.text_characters
    return " " if " " in usable and less_text else best


def _try_split(sample: list[str], delimiter: str) -> _Split:
    rows = _trial_rows(sample, delimiter)
    rows = rows[len(rows) // 2 :]  # below any title and header
    width = max(Counter(map(len, rows)).items(), key=lambda item: item[::-1], default=(0, 0))[0]
    cells = [cell.strip() for row in rows for cell in row]
    kinds = kinds_of(pa.array(cells, pa.large_string()))
    numbers = [len(cell) for cell, kind in zip(cells, kinds, strict=True) if kind >= WHOLE]
    texts = [len(cell) for cell, kind in zip(cells, kinds, strict=True) if kind == TEXT]
    return _Split(width, sum(numbers), sum(texts), len(texts))


def _records(reader: Any, options: ReadOptions) -> Iterator[Record]:
    number = 1
    try:
        for fields in reader:
            yield number, fields
            number = reader.line_num + 1
    except csv.Error as error:
        raise InputError(
            f"row {number} has a stray quotation mark or an overlong field ({error}); "
            f"mend it or give {options.say_ignore_row(number)}"
        ) from None
