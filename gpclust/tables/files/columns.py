"""The part that each column plays: a feature, the labels, or something to leave out."""

import difflib
import re
from collections import defaultdict
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from gpclust.runtime.errors import InputError
from gpclust.tables.files.cells import COMMA, DATE, EMPTY, TEXT, WHOLE, matches
from gpclust.tables.files.contents import Contents, Kind, TypedColumn
from gpclust.tables.files.grid import UNSAVED, plain, quoted
from gpclust.tables.files.options import Column, ReadOptions
from gpclust.tables.kinds import Category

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
_WITH_UNIT = r"-?\p{Sc} ?-?\d[\d.,]*|-?\d[\d.,]* ?(%|\p{Sc})"
# As a program or a spreadsheet may write one, be it 17, 17.0 or 1.23457E+15.
_WHOLE_NUMBER = r"-?\d+([.,]0+)?|\d[.,]\d+[eE]\+?[1-9]\d"
_LEAST_ROWS_TO_COUNT = 5
_FEW_VALUES = 20
_LEAST_CODE = 1000

# How the reasons begin that hold only for methods that take no categories.
_WORDS = ("text,", "mostly text,", "categories,", "true or false")

EMPTY_COLUMN, NOT_ASKED_FOR = "empty", "not asked for"


@dataclass(frozen=True)
class Roles:
    """Columns by position."""

    names: list[str]
    features: dict[int, str]
    label: int | None
    ids: list[int]
    left_out: dict[int, str]  # why
    categories: dict[int, str]


def assign_roles(contents: Contents, options: ReadOptions) -> Roles:
    finder = _Finder(contents, options)
    names, label = finder.names, finder.label()
    left_out = dict.fromkeys(finder.all("ignore_columns"), "ignored")
    left_out |= dict.fromkeys(finder.all("id_columns"), "id")
    left_out |= {} if label is None else {label: "labels"}
    by_name = contents.named or all(map(finder.find, options.feature_columns))
    chosen = finder.all("feature_columns") if by_name else []
    wanted = {*chosen, *finder.all("keep_columns")}
    if clashes := wanted & left_out.keys():
        j = min(clashes)
        raise InputError(f"column {quoted(names[j])} cannot be both a feature and {left_out[j]}")
    if options.categories:  # Asked for by name, text is categories and needs no numbers.
        wanted -= (asked := {j for j in wanted if _holds_categories(contents.columns[j])})
        left_out |= dict.fromkeys(asked, "")
    for j in set(finder.present) - left_out.keys() - wanted:
        if why := why_no_feature(contents, j, first=j == finder.present[0]):
            left_out[j] = why
        elif chosen or (options.category_columns and not options.feature_columns):
            left_out[j] = NOT_ASKED_FOR
    features = {j: names[j] for j in chosen or finder.present if j not in left_out}
    if not by_name:
        features = _name_by_position(features, options)
    left_out = dict(sorted(left_out.items()))
    blank = (EMPTY_COLUMN, UNSAVED, NOT_ASKED_FOR)
    described = [j for j, why in left_out.items() if why not in blank]
    categories = _categories(finder, left_out) if options.categories else {}
    if options.category_columns is not None:
        found = {j: name for name in options.category_columns for j in finder.find(name)[:1]}
        categories = {j: name for j, name in found.items() if j not in features and j != label}
    left_out = {j: why for j, why in left_out.items() if j not in categories}
    return Roles(
        names, features, label, finder.all("id_columns") or described, left_out, categories
    )


def _categories(finder: "_Finder", left_out: dict[int, str]) -> dict[int, str]:
    """Those of the left-out columns that are categories. The others get a closer reason."""
    categories, is_limited = {}, bool(finder.options.feature_columns)
    for j, why in left_out.items():
        if not why or (why.startswith(_WORDS) and not is_limited):
            if why and (closer := why_no_categories(finder.contents.columns[j])):
                left_out[j] = closer
            else:
                categories[j] = finder.names[j]
    return categories


def why_set_aside(contents: Contents, j: int, first: bool) -> str | None:
    """Why a column of a DataFrame is no feature for a method that takes categories."""
    why = why_no_feature(contents, j, first)
    return why_no_categories(contents.columns[j]) if why and why.startswith(_WORDS) else why


def _holds_categories(column: TypedColumn) -> bool:
    is_words = column.kind in (Kind.TEXT, Kind.CATEGORY) and TEXT in column.cell_kinds
    return is_words and Category.of(column.categories()) is not None


def why_no_categories(column: TypedColumn) -> str | None:
    """Why a column of words or codes is no feature, even for a method that takes categories."""
    words, cells = _words(column.name), column.categories()
    if _LABEL_NAME.fullmatch(words) and "category" not in words:
        return "named like labels"
    if _ID_NAME.fullmatch(words) and cells.nunique() > min(_FEW_VALUES, len(cells) / 2):
        return "named like ids"
    if Category.of(cells) is None:
        what = "ids or names" if cells.dropna().is_unique else "free text"
        return f"{what}, such as {quoted(str(cells.dropna().iloc[0]))}"
    return None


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

    def __init__(self, contents: Contents, options: ReadOptions) -> None:
        self.contents, self.options = contents, options
        columns = list(enumerate(contents.columns))
        self.present = [j for j, c in columns if c.name or (c.cell_kinds != EMPTY).any()]
        self.names = _unique([c.name or f"column_{j + 1}" for j, c in columns])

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
        # Release 1's models keep the backslashes that ARFF puts in a name.
        if found := exact.get(re.sub(r"\\(.)", r"\1", name)) if "\\" in name else None:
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
        return self.present[-1] if self.contents.label_last else None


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


def why_no_feature(contents: Contents, j: int, first: bool) -> str | None:
    column = contents.columns[j]
    is_number, is_text = column.cell_kinds >= WHOLE, column.cell_kinds == TEXT
    if not is_number.any() and not is_text.any():
        return UNSAVED if UNSAVED in column.remarks else EMPTY_COLUMN
    unnamed_index = contents.named and _ROW_NAMES.fullmatch(column.name) and (first or column.name)
    if column.kind is Kind.ROW_NAMES or unnamed_index:
        return "row names"
    if column.kind is Kind.NUMBER and is_number.sum() >= is_text.sum():
        return _why_no_measurement(column, contents.typed, first)
    if column.kind is Kind.DATE or matches(column.text.filter(is_number | is_text), DATE).all():
        return "dates or times"
    if column.kind is Kind.NESTED:
        return "lists or records"
    if column.kind is Kind.BOOLEAN and contents.typed:
        return "true or false"
    cells = column.text.filter(is_text if is_text.any() else is_number)
    if column.kind is Kind.CATEGORY and is_number.any():
        what = "categories"
    elif is_number.any():
        what = "mostly text" if is_text.any() else "text"
    else:
        what = "numbers with a unit" if matches(cells, _WITH_UNIT).all() else "text"
    return f"{what}, such as {quoted(cells[0].as_py())}"


def _why_no_measurement(column: TypedColumn, typed: bool, first: bool) -> str | None:
    """Why a column of numbers is still no feature. Spelling counts only where types are lacking."""
    words, whole = _words(column.name), _whole_numbers(column, typed)
    if _DATE_NAME.fullmatch(words) and (whole is None or not np.isin(whole, (0, 1)).all()):
        return "named like dates"
    if whole is None and _ID_NAME.fullmatch(words):
        return "named like ids"
    if whole is not None and named_like_ids(column.name) and _may_be_ids(column, whole):
        return "named like ids"
    if "time" in words.split() and COMMA not in column.cell_kinds and _are_unix_times(column):
        return "dates or times"
    if whole is None:
        return None
    if _LABEL_NAME.fullmatch(words):
        return "named like labels"
    if _are_compact_dates(whole):
        return "dates or times"
    if not typed:
        cells = column.text.filter(column.cell_kinds >= WHOLE)
        if matches(cells, r"0\d+").any():
            return "codes with leading zeros"
        if not matches(cells, r"\d+(\.0)?").all():
            return None
    # Sorting a table shuffles its row numbers, but only in front are those likelier than ranks.
    counts_up = whole.min() >= 0 and (np.diff(np.sort(whole) if first else whole) == 1).all()
    return "row numbers" if counts_up and len(whole) >= _LEAST_ROWS_TO_COUNT else None


def _whole_numbers(column: TypedColumn, typed: bool) -> np.ndarray | None:
    """The column's numbers, unless one of them is not whole."""
    is_number = column.cell_kinds >= WHOLE
    if not typed:
        cells = column.text.filter(is_number)
        if not all(matches(some, _WHOLE_NUMBER).all() for some in (cells[:1], cells)):
            return None
    elif COMMA in column.cell_kinds:
        return None
    numbers = column.numbers("," if COMMA in column.cell_kinds else ".")[is_number]
    return numbers if np.isfinite(numbers).all() and (numbers % 1 == 0).all() else None


def named_like_ids(name: str) -> bool:
    return any(pattern.fullmatch(_words(name)) for pattern in (_ID_NAME, _SERIAL_NAME))


def _may_be_ids(column: TypedColumn, numbers: np.ndarray) -> bool:
    """A few small numbers, repeated, are flags, grades or counts."""
    name, values = column.name, np.unique(numbers)
    if TEXT in column.cell_kinds:
        return True
    if name == "NO":  # nitric oxide
        return bool((np.diff(numbers) > 0).all())
    if _words(name) in ("no", "nr"):  # As a bare name, these number the rows or count something.
        return len(values) == len(numbers)
    few = len(values) <= min(_FEW_VALUES, max(len(numbers) // 2, 2)) < len(numbers)
    return not few or np.abs(values).max() >= _LEAST_CODE


def _are_unix_times(column: TypedColumn) -> bool:
    """From 2001 to 2033, in seconds or in a thousandth, millionth or billionth of one."""
    numbers = column.numbers()[column.cell_kinds >= WHOLE, None] / [1e9, 1e12, 1e15, 1e18]
    return bool(((numbers >= 1) & (numbers < 2)).any(axis=1).all())


def _are_compact_dates(numbers: np.ndarray) -> bool:
    """Such as 20240115."""
    parts = ((numbers // 10_000, 1900, 2099), (numbers // 100 % 100, 1, 12), (numbers % 100, 1, 31))
    return all(low <= part.min() and part.max() <= high for part, low, high in parts)


def how_to_use(column: TypedColumn, name: str, options: ReadOptions) -> str:
    """What would make a feature of a column that is none."""
    keep, kinds = options.say("keep_columns", name), column.cell_kinds
    if column.kind is Kind.BOOLEAN:
        return f"to use true and false as 1 and 0, give {keep}, and likewise for each such column"
    if column.kind is Kind.NESTED:
        return (
            "give each item a column of its own, as numpy.save('a.npy', numpy.stack(lists)) does "
            "for lists of one length, and pandas.json_normalize for records"
        )
    if TEXT not in kinds:
        return f"to use its numbers all the same, give {keep}"
    if column.kind is Kind.DATE:
        return "write dates as numbers, such as the days since the first"
    cells = column.text.filter(kinds == TEXT)
    if matches(cells, _WITH_UNIT).all():
        return "write the numbers without their unit"
    if (kinds >= WHOLE).any():
        word = options.say("missing_values", cells[0].as_py()[:40])
        return f"if the text stands for no value, give {word}"
    return "write each category as a column of 0 and 1, as pandas.get_dummies(..., dtype=int) does"


def _words(name: str) -> str:
    return " ".join(re.findall(r"[^\W_]+|#", re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name))).lower()
