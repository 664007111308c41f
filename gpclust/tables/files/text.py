"""A text file's bytes, and the delimiter that parts its fields."""

import csv
import io
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, NamedTuple

import pyarrow as pa
import pyarrow.compute as pc

from gpclust.runtime.errors import InputError
from gpclust.tables.files.limits import LIMITS, check_limits
from gpclust.tables.options import ReadOptions
from gpclust.tables.raw.spelling import TEXT, WHOLE, spell

_SAMPLE_LINES = 200
_SAMPLE_CHARACTERS = 500_000


class _Split(NamedTuple):
    """How well a delimiter parts the first lines into numbers."""

    width: int
    number_characters: int
    text_characters: int
    n_texts: int


def read_utf8(path: Path, options: ReadOptions) -> bytes:
    """The file's text, with each line ended by one line feed."""
    compression = {".gz": "gzip", ".bz2": "bz2"}.get(path.suffix.lower())
    with path.open("rb") as file, pa.input_stream(file, compression=compression) as stream:
        data = stream.read(LIMITS["bytes"] + 1)
    check_limits(bytes=len(data))
    try:
        data = data.decode(options.encoding).removeprefix("\ufeff").encode()
    except UnicodeError:
        raise InputError(
            f"it is not {options.encoding} text; save it as UTF-8 or name its encoding, such as "
            f"{options.say('encoding', 'cp1252')} or {options.say('encoding', 'utf-16')}"
        ) from None
    if b"\r" in data:
        data = data.replace(b"\r\n", b"\n").replace(b"\r", b"\n")
    check_limits(rows=data.count(b"\n") - 1)
    return data if data.endswith(b"\n") else data + b"\n"


def lines_of(data: bytes) -> Iterator[str]:
    return map(bytes.decode, io.BytesIO(data))


def without_rows(data: bytes, spans: list[range]) -> bytes:
    """Rows to ignore are left blank, so that the others keep their numbers."""
    if not spans:
        return data
    lines = data.splitlines(keepends=True)
    for span in spans:
        ignored = slice(span.start - 1, span.stop - 1)
        lines[ignored] = [b"\n"] * len(lines[ignored])
    return b"".join(lines)


def with_single_spaces(data: bytes) -> bytes:
    """Tabs count as spaces. A comment is blank, unless it may be the header that NumPy writes."""
    text = pa.array([data], pa.large_binary())
    for pattern, replacement in ((r"[ \t]{2,}|\t", " "), (r"(?m)^ | $", "")):
        text = pc.replace_substring_regex(text, pattern, replacement)
    data = text[0].as_py()
    return re.sub(rb"(?m)^#(.*? [-+.]?\d.*| )", b"", data) if b"# " in data else data


def csv_reader(lines: Iterable[str], delimiter: str, strict: bool = True) -> Any:
    return csv.reader(lines, delimiter=delimiter, skipinitialspace=True, strict=strict)


def first_lines(data: bytes) -> list[str]:
    """Of those that are not blank."""
    sample: list[str] = []
    size = 0
    for line in filter(str.strip, lines_of(data)):
        if len(sample) == _SAMPLE_LINES or (size > _SAMPLE_CHARACTERS and len(sample) > 5):
            break
        # No row within the limit on columns is this long, and a trial would take all memory.
        check_limits(columns=len(line) // 100)
        sample.append(line)
        size += len(line)
    return sample


def trial_rows(sample: list[str], delimiter: str) -> list[list[str]]:
    if delimiter == " ":
        sample = list(lines_of(with_single_spaces("".join(sample).encode())))
    rows: list[list[str]] = []
    with suppress(csv.Error):
        rows.extend(csv_reader(sample, delimiter, strict=False))
    return rows


def usual_width(rows: list[list[str]]) -> int:
    """Of the lower half of the rows, which is below any title and header."""
    counts = Counter(map(len, rows[len(rows) // 2 :]))
    return max(counts, key=lambda width: (counts[width], width), default=0)


def find_delimiter(sample: list[str]) -> str:
    """The delimiter that leaves the most text as numbers. csv.Sniffer trips on decimal commas."""
    splits = {mark: _try_split(sample, mark) for mark in "\t;|, "}
    usable = [mark for mark, split in splits.items() if split.width > 1 and split.number_characters]
    marks = [mark for mark in usable if mark != " "]
    if not marks:
        parting = [mark for mark in "\t;|," if splits[mark].width > 1]
        marks = parting[:1]
    if not marks:
        return " " if usable else ","
    best = max(marks, key=lambda mark: splits[mark].number_characters)
    # Spaces also stand between words, so they must do better on both counts.
    spaced, marked = splits[" "], splits[best]
    less_text = spaced.n_texts < marked.n_texts and spaced.text_characters < marked.text_characters
    return " " if " " in usable and less_text else best


def _try_split(sample: list[str], delimiter: str) -> _Split:
    rows = trial_rows(sample, delimiter)
    cells = [cell.strip() for row in rows[len(rows) // 2 :] for cell in row]
    forms = spell(pa.array(cells, pa.large_string())).forms
    numbers = [len(cell) for cell, form in zip(cells, forms, strict=True) if form >= WHOLE]
    texts = [len(cell) for cell, form in zip(cells, forms, strict=True) if form == TEXT]
    return _Split(usual_width(rows), sum(numbers), sum(texts), len(texts))
