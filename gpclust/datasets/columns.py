"""The part that each column plays: a feature, the labels, or something to leave out."""

import difflib
import re
from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property

import numpy as np
import pyarrow as pa

from gpclust.datasets.cells import EMPTY, TEXT, WHOLE, matches
from gpclust.datasets.grid import plain, quoted
from gpclust.datasets.layout import Body
from gpclust.datasets.options import Column, ReadOptions
from gpclust.runtime.errors import InputError

_ROW_NAMES = re.compile(r"(Unnamed: \d+(\.\d+)?|\.\.\.1|level_0)?")
# These are matched against a name's words, in lower case and joined by spaces.
_ID_NAME = re.compile(r"id .*|(.* )?(ids?|uuid|identifier)")
# These may also name a measurement, and so count only over whole numbers.
_SERIAL_NAME = re.compile(
    r"(.* )?(no|nr|key|code|zip|zipcode|postcode|phone)|index|idx|#"
    r"|(row|case|record|sample|subject|participant|patient|customer|user|item|account|serial|phone)"
    r" ?(id|number|num)?"
)
_DATE_NAME = re.compile(r"(.* )?(date|datetime|timestamp|dob|datum)( .*)?")
_LABEL_NAME = re.compile(r"(true )?(class|label|target|cluster|category)(e?s)?")
_DATE = r"\d{1,4}[-/.]\d\d?[-/.]\d{1,4}([ T].*)?|\d\d?[- ]\pL{3,9}[- ]\d{2,4}|\d\d?:\d\d.*"
_COMPACT_DATE = r"(19|20)\d\d(0[1-9]|1[0-2])(0[1-9]|[12]\d|3[01])"
_UNIX_TIME = r"1\d{9}(\d{3})*(\.\d+)?"
_WITH_UNIT = r"-?\p{Sc} ?-?\d[\d.,]*|-?\d[\d.,]* ?(%|\p{Sc})"
# As a program or a spreadsheet may write one, be it 17, 17.0 or 1.23457E+15.
_WHOLE_NUMBER = r"-?\d+([.,]0+)?|\d[.,]\d+[eE]\+?[1-9]\d"
_LEAST_ROWS_TO_COUNT = 5

EMPTY_COLUMN, NOT_ASKED_FOR = "empty", "not asked for"


@dataclass(frozen=True)
class Roles:
    """Columns by position."""

    names: list[str]
    features: dict[int, str]
    label: int | None
    ids: list[int]
    left_out: dict[int, str]  # why


def assign_roles(body: Body, options: ReadOptions) -> Roles:
    finder = _Finder(body, options)
    names, label = finder.names, finder.label()
    left_out = dict.fromkeys(finder.all("ignore_columns"), "ignored")
    left_out |= dict.fromkeys(finder.all("id_columns"), "id")
    left_out |= {} if label is None else {label: "labels"}
    by_name = body.header is not None or all(map(finder.find, options.feature_columns))
    chosen = finder.all("feature_columns") if by_name else []
    wanted = {*chosen, *finder.all("keep_columns")}
    if clashes := wanted & left_out.keys():
        j = min(clashes)
        raise InputError(f"column {quoted(names[j])} cannot be both a feature and {left_out[j]}")
    for j in set(finder.present) - left_out.keys() - wanted:
        if why := _why_no_feature(body, j, first=j == finder.present[0]):
            left_out[j] = why
        elif chosen:
            left_out[j] = NOT_ASKED_FOR
    features = {j: names[j] for j in chosen or finder.present if j not in left_out}
    if not by_name:
        features = _name_by_position(features, options)
    left_out = dict(sorted(left_out.items()))
    described = [j for j, why in left_out.items() if why not in (EMPTY_COLUMN, NOT_ASKED_FOR)]
    return Roles(names, features, label, finder.all("id_columns") or described, left_out)


def _name_by_position(features: dict[int, str], options: ReadOptions) -> dict[int, str]:
    if len(features) != len(options.feature_columns):
        raise InputError(
            f"it has no column names to match, and {len(features)} columns of numbers where "
            f"{len(options.feature_columns)} are wanted; add a header or give "
            f"{options.say('ignore_columns')}"
        )
    return dict(zip(features, map(str, options.feature_columns), strict=True))


class _Finder:
    """Looks up the columns that options name."""

    def __init__(self, body: Body, options: ReadOptions) -> None:
        self.body, self.options = body, options
        header = body.header or [""] * body.grid.width
        filled = (body.kinds != EMPTY).any(axis=0)
        self.present = [j for j, name in enumerate(header) if name or filled[j]]
        self.names = _unique([name or f"column_{j + 1}" for j, name in enumerate(header)])

    @cached_property
    def _spellings(self) -> tuple[dict[str, list[int]], dict[str, list[int]]]:
        loose = defaultdict(list)
        for j in self.present:
            loose[self.names[j].casefold()].append(j)
        return {self.names[j]: [j] for j in self.present}, loose

    def find(self, column: Column) -> list[int]:
        """By name, else by name in any case, else by position. An int is always a position."""
        name, (exact, loose) = plain(str(column)), self._spellings
        if isinstance(column, str) and (found := exact.get(name) or loose.get(name.casefold())):
            return found
        position = int(name) if re.fullmatch(r"-?[0-9]{1,9}", name) else 0
        # Where columns are named by numbers, one that is absent must not pass for a position.
        if isinstance(column, str) and position > 0 and any(map(str.isdecimal, exact)):
            return []
        return [self.present[position - (position > 0)]] if 0 < abs(position) <= len(exact) else []

    def one(self, column: Column) -> int:
        found = self.find(column)
        if len(found) == 1:
            return found[0]
        names = [self.names[j] for j in self.present]
        close = difflib.get_close_matches(str(column), names, 1)
        hint = f"did you mean {quoted(close[0])}?" if close else f"it has {name_some(names)}"
        raise InputError(f"it has no column {quoted(str(column))}; {hint}")

    def all(self, option: str) -> list[int]:
        return list(dict.fromkeys(map(self.one, getattr(self.options, option))))

    def label(self) -> int | None:
        if self.options.label_column is not None:
            return self.one(self.options.label_column)
        return self.present[-1] if self.body.grid.label_last else None


def name_some(names: list[str], most: int = 12) -> str:
    rest = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(map(quoted, names[:most])) + rest


def _unique(names: list[str]) -> list[str]:
    """Repeats of a name become name_2, name_3, and so on."""
    taken, result = set(names), []
    repeats: dict[str, int] = defaultdict(int)
    for name in names:
        repeats[name] += 1
        while repeats[name] > 1 and f"{name}_{repeats[name]}" in taken:
            repeats[name] += 1
        result.append(name if repeats[name] == 1 else f"{name}_{repeats[name]}")
        taken.add(result[-1])
    return result


def _why_no_feature(body: Body, j: int, first: bool) -> str | None:
    kinds, name = body.kinds[:, j], body.header[j] if body.header else None
    n_numbers, n_texts = (kinds >= WHOLE).sum(), (kinds == TEXT).sum()
    if not n_numbers and not n_texts:
        return EMPTY_COLUMN
    unnamed_index = name is not None and _ROW_NAMES.fullmatch(name) and (first or name)
    if j in body.grid.index_columns or unnamed_index:
        return "row names"
    if n_texts > n_numbers or j in body.grid.text_columns:
        cells = body.grid.column(j).filter(kinds >= TEXT)
        if matches(cells, _DATE).all():
            return "dates or times"
        what = "numbers with a unit" if matches(cells, _WITH_UNIT).all() else "text"
        if n_numbers and n_texts:
            what, cells = "mostly text", body.grid.column(j).filter(kinds == TEXT)
        return f"{what}, such as {quoted(cells[0].as_py())}"
    return _why_no_measurement(body.grid.column(j).filter(kinds >= WHOLE), name or "", first)


def _why_no_measurement(numbers: pa.Array, name: str, first: bool) -> str | None:
    """Why a column of numbers is still no feature."""
    words = _words(name)
    if _DATE_NAME.fullmatch(words):
        return "named like dates"
    if _ID_NAME.fullmatch(words):
        return "named like ids"
    if "time" in words.split() and matches(numbers, _UNIX_TIME).all():
        return "dates or times"
    if not all(matches(cells, _WHOLE_NUMBER).all() for cells in (numbers[:1], numbers)):
        return None
    if _SERIAL_NAME.fullmatch(words):
        return "named like ids"
    if _LABEL_NAME.fullmatch(words):
        return "named like labels"
    if matches(numbers, _COMPACT_DATE).all():
        return "dates or times"
    if matches(numbers, r"0\d+").any():
        return "codes with leading zeros"
    if len(numbers) < _LEAST_ROWS_TO_COUNT or not matches(numbers, r"\d+(\.0)?").all():
        return None
    values = numbers.cast(pa.float64()).to_numpy()
    # Sorting a table shuffles its row numbers, but only in front are those likelier than ranks.
    return "row numbers" if (np.diff(np.sort(values) if first else values) == 1).all() else None


def _words(name: str) -> str:
    return " ".join(re.findall(r"[^\W_]+|#", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name))).lower()
