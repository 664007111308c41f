"""The file of questions that a person fills in, and the names that come back in it."""

import re
import warnings
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

from gpclust.auto.steering.segments import as_name
from gpclust.auto.steering.steered import DoubtWarning
from gpclust.cli.changing import open_fit
from gpclust.cli.fit_folder import Fit, argument
from gpclust.cli.outputs import FIT_FILES, MODEL, as_text, tell, text_output
from gpclust.formats.fit_table import FitTable
from gpclust.runtime.errors import InputError
from gpclust.runtime.row_hashes import row_hashes
from gpclust.runtime.wording import counted
from gpclust.tables.files.formats import read_columns
from gpclust.tables.kinds.numbers import Percentage
from gpclust.tables.options import ReadOptions
from gpclust.tables.raw.finding import Finder
from gpclust.tables.reading import naming
from gpclust.tables.schema import Rows
from gpclust.tables.table import frame_of
from gpclust.tables.wording import quoted

_ROW, _ANSWER, _CHECK = "row", "answer", "check"
# As a spreadsheet may write 1234: also 1,234 or 1.234 or 1234.00.
_ROW_NUMBER = re.compile(r"(\d{1,9}|\d{1,3}(?:\W\d{3}){1,2})(?:[.,]0{1,2})?")
_MOST_DOUBTS = 10


def ask(folder: Path, count: int, path: Path, overwrite: bool) -> None:
    fit = open_fit(folder, tell)
    if path.is_file() and not overwrite and not _was_taught(path, fit):
        raise InputError(
            f"{path} holds what this fit was not taught; teach it, or give --overwrite"
        )
    if not len(rows := fit.model.questions(count)):
        raise InputError("every row has been named")
    with text_output(path, [folder / name for name in FIT_FILES], overwrite=True) as write:
        write(_questions_csv(fit.table, rows))
    tell(
        f"Wrote {counted(len(rows), 'row')} to {path}. Type each one's group under {_ANSWER!r}, "
        f"and skip any that you do not know.\n"
        f"Then: gpclust teach {argument(folder)} {argument(path)}"
    )


def _was_taught(path: Path, fit: Fit) -> bool:
    try:
        answers, examples = read_answers(path, fit), fit.model.examples_
    except InputError:
        return False
    # An edit since then may have renamed its rows, or forgotten some.
    is_older = path.stat().st_mtime_ns <= (fit.folder / MODEL).stat().st_mtime_ns
    return answers.items() <= examples.items() or (is_older and bool(answers.keys() & examples))


def _questions_csv(table: FitTable, rows: np.ndarray) -> str:
    """With a byte-order mark, without which Excel garbles accents."""
    ids = table.ids[table.kept].iloc[rows].reset_index(drop=True)
    values = frame_of(Rows(table.schema, table.numbers[rows]))
    for name in (c.name for c in table.schema.used if isinstance(c.kind, Percentage)):
        values[name] = values[name].map(lambda share: f"{100 * share:g}%", na_action="ignore")
    shown = [c.name for c in table.schema.used if len(c.kind.parts("")) == 1 and c.name not in ids]
    frame = pd.concat([ids, values[shown]], axis=1).astype(object)
    frame = frame.map(lambda cell: as_text(cell) if isinstance(cell, str) else cell)
    frame.columns = [
        f"input_{name}" if name.casefold() in (_ROW, _ANSWER, _CHECK) else as_text(name)
        for name in frame
    ]
    own = pd.DataFrame({_ROW: table.row_numbers[rows], _ANSWER: ""})
    frame = pd.concat([own, frame], axis=1).assign(**{_CHECK: _checks(table, rows)})
    return "\ufeff" + frame.to_csv(index=False, lineterminator="\n")


def _checks(table: FitTable, rows: np.ndarray) -> list[str]:
    """A word made from each row's values, by which answers about other data are told apart."""
    return [f"k{code % 16**6:06x}" for code in row_hashes(table.numbers[rows]).tolist()]


def read_answers(path: Path, fit: Fit, **options: Any) -> dict[int, str]:
    """Each answered row's position and name. Names that differ only in case are one."""
    positions = {number: place for place, number in enumerate(fit.table.row_numbers.tolist())}
    spellings = {name.casefold(): name for name in fit.model.names_.values()}
    answers: dict[int, str] = {}
    with naming(path):
        raw = read_columns(path, ReadOptions(from_flags=True, **options), (_ROW, _ANSWER))
        finder = Finder(raw)
        rows, names = (raw.columns[finder.one(c)].text.to_pylist() for c in (_ROW, _ANSWER))
        checks = [raw.columns[j].text.to_pylist() for j in finder.by_name(_CHECK)]
        for i, (row, name) in enumerate(zip(rows, map(as_name, names), strict=True)):
            if not name:
                continue
            digits = _ROW_NUMBER.fullmatch(row)
            place = positions.get(int(re.sub(r"\D", "", digits[1]))) if digits else None
            if place is None:
                raise InputError(f"{quoted(name)} is for {quoted(row)}, which is no row of the fit")
            if checks and checks[0][i].lower() not in ("", *_checks(fit.table, np.array([place]))):
                raise InputError(f"its row {row} is not this fit's: it was asked of other data")
            if name not in fit.model.names_.values():
                name = spellings.setdefault(name.casefold(), name)
            if answers.setdefault(place, name) != name:
                raise InputError(f"row {row} is both {quoted(answers[place])} and {quoted(name)}")
    return answers


def teach(fit: Fit, answers: dict[int, str]) -> None:
    if not answers:
        raise InputError(f"no row has a name under {_ANSWER!r}; type some in, and save the file")
    before = fit.model.labels_
    with warnings.catch_warnings(record=True) as notices:
        warnings.simplefilter("always", UserWarning)
        warnings.simplefilter("ignore", DoubtWarning)
        fit.model.teach(answers)
    moved = counted(int((fit.model.labels_ != before).sum()), "row")
    fit.say(f"Took {counted(len(answers), 'answer')}, and {moved} changed cluster.")
    for notice in notices:
        fit.say(f"Note: {notice.message}")
    say_doubts(fit)


def say_doubts(fit: Fit) -> None:
    """Rows go by their numbers in the file, where the model's own warning has positions."""
    for row, name, likelier in fit.model.doubts_.head(_MOST_DOUBTS).itertuples():
        fit.say(
            f"Check row {fit.table.row_numbers[row]}: it is named {quoted(name)}, but the other "
            f"answers make it {quoted(likelier)}."
        )
