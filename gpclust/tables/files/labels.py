"""True labels, from a column or a file of their own, as integer codes."""

import unicodedata
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from gpclust.runtime.errors import InputError
from gpclust.tables.files.formats import read_file
from gpclust.tables.options import ReadOptions
from gpclust.tables.raw.cells import RawTable
from gpclust.tables.raw.spelling import EMPTY, MISSING, TEXT, spell, trimmed
from gpclust.tables.wording import plain, quoted

NOISE = -1


class Labels(NamedTuple):
    """Of the rows that are not empty."""

    codes: np.ndarray  # an index into `classes`, or NOISE
    classes: list[str]
    is_given: np.ndarray  # False for a row whose label is a gap
    notes: list[str]


def read_labels(table: RawTable, place: int | None, options: ReadOptions) -> Labels | None:
    """From the file of labels, or else from the table's column at `place`."""
    if options.labels_path is not None:
        path = Path(options.labels_path).expanduser()
        try:
            cells = _read_labels_file(path, table, options)
        except InputError as error:
            raise InputError(f"labels file {path}: {error}") from error
        return _encode(cells, options, is_declared=False)
    if place is not None:
        column = table.columns[place]
        cells = column.text.filter(~table.is_empty_row)
        return _encode(cells, options, column.is_categorical and not column.stores_numbers)
    if options.noise_label is not None:
        raise InputError(
            f"{options.say('noise_label')} needs {options.say('label_column')} "
            f"or {options.say('labels_path')}"
        )
    return None


def _read_labels_file(path: Path, table: RawTable, options: ReadOptions) -> pa.Array:
    """The one column of a file with a label for each row, and perhaps a header."""
    own = ReadOptions(delimiter=",", encoding=options.encoding, from_flags=options.from_flags)
    found, is_filled = read_file(path, own), ~table.is_empty_row
    if isinstance(found, RawTable):
        cells, width = found.columns[0].text, len(found.columns)
    else:
        cells, width = trimmed(found.columns[0]), found.n_fields.max(initial=found.width)
        if len(cells) - 1 in (len(table), is_filled.sum()) and _starts_with_name(cells):
            cells = cells[1:]
    if width > 1:
        raise InputError("it must have one column, with a label for each row")
    if len(cells) not in (len(table), is_filled.sum()):
        raise InputError(f"it has {len(cells):,} labels for {is_filled.sum():,} rows")
    return cells.filter(is_filled) if len(cells) == len(table) else cells


def _starts_with_name(cells: pa.Array) -> bool:
    return spell(cells[:1]).forms[0] == TEXT and cells[1:].index(cells[0]).as_py() < 0


def _encode(cells: pa.Array, options: ReadOptions, is_declared: bool) -> Labels:
    """Number the classes in sorted order. Noise and unlabelled rows get NOISE."""
    encoded = cells.dictionary_encode()
    forms = spell(encoded.dictionary).forms
    # Among words or declared categories, "None" or "NA" may well be a class.
    blank = (forms == EMPTY) | ((forms == MISSING) & (TEXT not in forms and not is_declared))
    absent = {"?", *(_spelling(str(value)) for value in options.missing_values)}
    spellings = [_spelling(text) for text in encoded.dictionary.to_pylist()]
    spellings = ["" if b or s in absent else s for s, b in zip(spellings, blank, strict=True)]
    noise = _noise_label(set(spellings) - {""}, options)
    classes = sorted(set(spellings) - {"", noise}, key=lambda text: (len(text), text))
    if len(classes) == len(cells) > 10:
        raise InputError("every row has a label of its own, so these are ids and not classes")
    code_of = {name: code for code, name in enumerate(classes)}
    indices = encoded.indices.to_numpy()
    codes = np.array([code_of.get(name, NOISE) for name in spellings], np.int64)[indices]
    is_given = np.array([bool(name) for name in spellings], bool)[indices]
    n_blank = int((~is_given).sum())
    notes = [f"Rows without a label: {n_blank:,}."] if n_blank else []
    if noise is not None:
        notes.append(f"Rows with the noise label {quoted(noise)}: {(codes < 0).sum() - n_blank:,}.")
    return Labels(codes, classes, is_given, notes + _similar_labels_note(classes))


def _spelling(text: str) -> str:
    """1, 1.0 and 1e0 are one label; 01 and 1.10 are not 1 and 1.1."""
    text = plain(text)
    try:
        whole = (
            not text.lstrip("+-").isdecimal() and abs(float(text)) < 2**53 and not float(text) % 1
        )
    except ValueError:
        return text
    return str(int(float(text))) if whole else text


def _noise_label(present: set[str], options: ReadOptions) -> str | None:
    if options.noise_label is not None:
        return _spelling(str(options.noise_label))
    # Two classes are often written -1 and 1.
    return "-1" if "-1" in present and len(present) > 2 and "-2" not in present else None


def _similar_labels_note(classes: list[str]) -> list[str]:
    seen: dict[str, str] = {}
    for name in classes:
        folded = unicodedata.normalize("NFKC", name).casefold().rstrip(".")
        if (twin := seen.setdefault(folded, name)) != name:
            return [f"The labels {quoted(twin)} and {quoted(name)} count as different classes."]
    return []
