"""True labels, from a column or a file of their own, as integer codes."""

import unicodedata
from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from gpclust.runtime.errors import InputError
from gpclust.tables.files.cells import EMPTY, MISSING, TEXT, kinds_of
from gpclust.tables.files.contents import Contents
from gpclust.tables.files.formats import read_file
from gpclust.tables.files.grid import plain, quoted
from gpclust.tables.files.options import ReadOptions

NOISE = -1


class Labels(NamedTuple):
    codes: np.ndarray  # an index into `classes`, or NOISE
    classes: list[str]
    notes: list[str]


def read_labels_file(path: Path, n_rows: int, options: ReadOptions) -> pa.Array:
    """The one column of a file with a label for each of `n_rows` rows, and perhaps a header."""
    try:
        own = ReadOptions(delimiter=",", encoding=options.encoding, from_flags=options.from_flags)
        found = read_file(path, own)
        if isinstance(found, Contents):
            cells, width = found.columns[0].text, len(found.columns)
        else:
            cells, width = found.cells, found.n_fields.max(initial=found.width)
        if width > 1:
            raise InputError("it must have one column, with a label for each row")
        if (
            len(cells) == n_rows + 1
            and not isinstance(found, Contents)
            and _starts_with_name(cells)
        ):
            cells = cells[1:]
        if len(cells) != n_rows:
            raise InputError(f"it has {len(cells):,} labels for {n_rows:,} rows")
    except InputError as error:
        raise InputError(f"labels file {path}: {error}") from error
    return cells


def _starts_with_name(cells: pa.Array) -> bool:
    return kinds_of(cells[:1])[0] == TEXT and cells[1:].index(cells[0]).as_py() < 0


def encode_labels(cells: pa.Array, options: ReadOptions, declared: bool = False) -> Labels:
    """Number the classes in sorted order. Noise and unlabelled rows get NOISE."""
    encoded = cells.dictionary_encode()
    kinds = kinds_of(encoded.dictionary)
    # Among words or declared categories, "None" or "NA" may well be a class.
    blank = (kinds == EMPTY) | ((kinds == MISSING) & (TEXT not in kinds and not declared))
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
    n_blank = int(np.array([not name for name in spellings])[indices].sum())
    notes = [f"Rows without a label, which count as noise: {n_blank:,}."] if n_blank else []
    if noise is not None:
        notes.append(f"Rows with the noise label {quoted(noise)}: {(codes < 0).sum() - n_blank:,}.")
    return Labels(codes, classes, notes + _similar_labels_note(classes))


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
