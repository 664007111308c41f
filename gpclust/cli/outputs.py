"""What the commands share in writing their results."""

import csv
import io
import os
import re
import sys
from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from contextlib import contextmanager
from itertools import chain
from pathlib import Path
from typing import TYPE_CHECKING, Any

from gpclust.runtime.errors import InputError
from gpclust.runtime.file_sets import FileSet, claim
from gpclust.runtime.files import atomic_path
from gpclust.runtime.wording import counted

if TYPE_CHECKING:
    import numpy as np
    import pandas as pd

    from gpclust.formats.fit_table import FitTable
    from gpclust.tables.table import Table

LABELS, CONFIDENCE, MODEL = "labels.csv", "confidence.csv", "model.json"
PROFILE, TABLE, RULES, REPORT = "profile.csv", "table.parquet", "rules.json", "report.html"
QUESTIONS, COMPARISON = "questions.csv", "comparison.html"
# A fit's folder. They are replaced together, so none is left from an earlier fit.
FIT_FILES = (LABELS, CONFIDENCE, PROFILE, MODEL, TABLE, RULES, REPORT)

_STARTS_FORMULA = re.compile(r"(?![+-]?[0-9]*[.,]?[0-9]+([eE][+-]?[0-9]+)?\Z)\s*[=+\-@]")


def folder_of(given: Path) -> Path:
    """That of a fit, which may be given by its model file."""
    folder = given.parent if given.name == MODEL else given
    if not (folder / MODEL).is_file():
        raise InputError(f"{folder} is not the folder of a fit: it has no {MODEL}")
    return folder


@contextmanager
def claim_outputs(
    outputs: Sequence[Path], inputs: Iterable[str | Path | None], overwrite: bool
) -> Iterator[FileSet]:
    """Reserve files of one folder before the work starts, unless writing them would do harm."""
    sources = [Path(source) for source in inputs if source is not None and Path(source).exists()]
    for source in filter(Path.is_dir, sources):
        if Path(os.path.realpath(outputs[0].parent)).is_relative_to(source.resolve()):
            raise InputError(f"{outputs[0]} would be inside the input {source}; give another --out")
    for path in filter(os.path.exists, outputs):
        if not path.is_file():
            raise InputError(f"{path} is not an ordinary file; give another --out")
        if any(map(path.samefile, sources)):
            raise InputError(f"{path} is also an input; give another --out")
    with claim(outputs[0]) as files:
        if not overwrite and (taken := next(filter(Path.exists, outputs), None)):
            raise InputError(f"{taken} exists; give another --out, or --overwrite")
        yield files


@contextmanager
def text_output(
    path: Path | None, inputs: Iterable[str | Path | None], overwrite: bool
) -> Iterator[Callable[[str], None]]:
    """Yield a function that writes to `path` or, without one, to standard output, in UTF-8."""
    if path is None:
        yield _print
        return

    def write(text: str) -> None:
        with files.replacing([path.name]) as draft:
            write_text(draft / path.name, text)

    with claim_outputs([path], inputs, overwrite) as files:
        yield write


def write_text(path: Path, text: str) -> None:
    with atomic_path(path) as scratch:
        scratch.write_bytes(text.encode(errors="replace"))


def _print(text: str) -> None:
    try:
        sys.stdout.buffer.write(text.encode(errors="replace"))
        sys.stdout.buffer.flush()
    except BrokenPipeError:  # The likes of `head` have read enough.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
    except OSError as error:
        raise InputError(f"cannot write to standard output: {error.strerror}") from None


def labels_csv(table: "Table | FitTable", labels: "np.ndarray", names: Mapping[int, str]) -> str:
    return _beside_ids(table, _clusters(labels, names))


def confidence_csv(
    table: "Table | FitTable",
    labels: "np.ndarray",
    confidence: "np.ndarray",
    outliers: "np.ndarray",
    names: Mapping[int, str],
) -> str:
    figures = [f"{value:.6f}" for value in confidence.tolist()]
    facts = _clusters(labels, names) | {"confidence": figures, "outlier": outliers.tolist()}
    return _beside_ids(table, {"row": table.row_numbers.tolist(), **facts})


def profile_csv(profile: "pd.DataFrame") -> str:
    """With a byte-order mark, without which Excel garbles accents and currency signs."""

    def figure(cell: float | str | None) -> str | None:
        return f"{cell:.10g}" if isinstance(cell, int | float) else cell

    cells = profile.map(figure, na_action="ignore").rename(index=as_text)
    cells.columns = [f"cluster {c}" if isinstance(c, int) else as_text(c) for c in cells]
    return "\ufeff" + cells.to_csv(lineterminator="\n")


def _clusters(labels: "np.ndarray", names: Mapping[int, str]) -> dict[str, list[Any]]:
    """Each row's cluster and, if the user has named any, its name. Rules may give text."""
    clusters = [as_text(k) if isinstance(k, str) else k for k in labels.tolist()]
    named = {"name": [as_text(names.get(k, "")) for k in labels.tolist()]} if names else {}
    return {"cluster": clusters, **named}


def _beside_ids(table: "Table | FitTable", columns: dict[str, list[Any]]) -> str:
    """CSV of the id columns and these, for every input row. One not kept has only its ids."""
    headings = [as_text(name) for name in table.ids]
    cells: list[Iterable[Any]] = [map(as_text, ids.tolist()) for _, ids in table.ids.items()]
    for name, values in columns.items():
        free, rest = name, iter(values)
        while free in headings:
            free = f"input_{free}"
        headings = [*(free if heading == name else heading for heading in headings), name]
        cells.append([next(rest) if is_kept else "" for is_kept in table.kept.tolist()])
    text = io.StringIO()
    csv.writer(text, lineterminator="\n").writerows(chain([headings], zip(*cells, strict=True)))
    return text.getvalue()


@contextmanager
def numbered_as_in_file(table: "Table") -> Iterator[None]:
    """Estimators count the rows of their array from 0, which is not the file's way."""
    from gpclust.geometry.limits import RowError

    try:
        yield
    except RowError as error:
        column = error.column
        # With categories, an estimator's features are not the file's columns.
        if isinstance(column, int) and table.schema.is_measured.all():
            column = table.schema.names[column]
        raise RowError(table.row_numbers[error.row], error.cause, column) from None


def outlier_count(is_outlier: "np.ndarray") -> str:
    rows = counted(int(is_outlier.sum()), "row") if is_outlier.any() else "none"
    return f"Outliers, far from the rest of their cluster: {rows}."


def tell(message: str) -> None:
    """A word to the user, kept apart from any result on standard output."""
    print(message, file=sys.stderr)


def as_text(cell: str) -> str:
    """A spreadsheet would run a cell such as =A1; after an apostrophe it is text."""
    return f"'{cell}" if _STARTS_FORMULA.match(cell) else cell
