"""How the schema reads a column's cells, in terms that every language can follow.

An export reads the spellings that are described here. To any other that the schema might read,
it gives no label.
"""

import re
import unicodedata
from collections.abc import Collection, Iterable
from typing import NamedTuple

import numpy as np
import pyarrow as pa

from gpclust.methods.rules.model import Above, Among, Condition, RuleModel
from gpclust.runtime.errors import InputError
from gpclust.tables.kinds.base import Kind
from gpclust.tables.kinds.categories import Category, as_numbers, category_key
from gpclust.tables.kinds.dates import Date
from gpclust.tables.kinds.numbers import Number
from gpclust.tables.kinds.ordered import Ordered
from gpclust.tables.kinds.vectors import Vector
from gpclust.tables.raw.spelling import FALSE_WORDS, PERCENT, TRUE_WORDS, numbers_among
from gpclust.tables.schema import Column, Schema
from gpclust.tables.wording import plain, quoted

# As files write a gap, and as databases print what is no finite number.
_GAP_WORDS = ("", "?", "na", "n/a", "null", "nan", "inf", "-inf", "infinity", "-infinity")


class Amounts(NamedTuple):
    """How numbers are spelled in a column of text."""

    codes: list[float]  # that stand for a gap
    unit: str
    decimal: str
    thousands: str  # each mark that may part them
    has_truth: bool  # whether true and false are 1 and 0

    @property
    def is_plain(self) -> bool:
        return not self.unit and not self.thousands and self.decimal == "."

    @property
    def replacements(self) -> list[tuple[str, str]]:
        """They take the unit off. Accounts write a negative amount in brackets."""
        if self.unit == PERCENT:
            return [(" %", "%"), ("%", "e-2")]
        return [(self.unit, ""), ("(", "-"), (")", "")] if self.unit else []

    @property
    def marks(self) -> list[tuple[str, str]]:
        """The replacements that then leave a plain number."""
        point = [(",", ".")] if self.decimal == "," else []
        return [*((mark, "") for mark in self.thousands), *point]


class Match(NamedTuple):
    """The cells, without their padding, that stand for some categories."""

    texts: list[str]
    words: list[str]  # in lower case, for cells in any
    numbers: list[float]


def gap_words(schema: Schema, column: Column) -> list[str]:
    """In lower case. Those that are numbers are among the `codes` of its amounts."""
    own = [word for word in (*column.gap_words, *schema.missing_values) if not is_number(word)]
    return _distinct(word.lower() for word in (*_GAP_WORDS, *own))


def gap_codes(schema: Schema, kind: Kind) -> list[float]:
    if not isinstance(kind, Number):
        return []
    return sorted({*kind.gap_codes, *numbers_among(schema.missing_values).tolist()})


def amounts(schema: Schema, kind: Number) -> Amounts:
    codes = np.array(gap_codes(schema, kind))
    with np.errstate(over="ignore"):  # A float32 holds a code such as -99.9 only roughly.
        codes = np.unique(np.append(codes, codes.astype(np.float32)))
    usual = "." if kind.decimal == "," else "," if kind.unit else ""
    thousands = "" if kind.unit == PERCENT else "".join(_distinct(kind.thousands + usual))
    has_truth = kind.largest is None or kind.largest <= 1
    finite = codes[np.isfinite(codes)].tolist()
    return Amounts(finite, kind.unit, kind.decimal or ".", thousands, has_truth)


def match_of(kind: Category | Ordered, places: Iterable[int] | None = None) -> Match:
    """For the categories or levels at these places, or for all that are known."""
    values = kind.levels if isinstance(kind, Ordered) else kind.categories
    keys = [category_key(value) for value in values]
    if places is None:
        places = [place for place, value in enumerate(values) if value is not None]
    folded = [plain(key).casefold() for key in keys]
    own = _numbers_of(kind)
    texts, words, numbers = [], [], []
    for place in places:
        key, number = keys[place], float(own[place])
        spellings = [key, unicodedata.normalize("NFD", key), key.replace("\n", "\r\n")]
        spellings += [f"{key}.0"] if re.fullmatch(r"-?[1-9]\d*|0", key) else []
        words += {"1": ["true"], "0": ["false"]}.get(key, [])
        if isinstance(kind, Ordered) and folded.count(folded[place]) == 1:
            # SQLite lowers only the letters of ASCII.
            words += [w for s in spellings for w in (s.lower(), s.encode().lower().decode())]
        elif (own == number).sum() != 1:
            texts += spellings
        elif has_digit(str(values[place])):
            words += {1.0: TRUE_WORDS, 0.0: FALSE_WORDS}.get(number, ())
            texts += [] if is_number(key) else spellings
            numbers.append(number)
        else:
            words += [*TRUE_WORDS, "1", "1.0"] if number else [*FALSE_WORDS, "0", "0.0"]
    return Match(_distinct(texts), _distinct(words), numbers)


def as_match(model: RuleModel, condition: Condition) -> tuple[Match, bool] | None:
    """A condition on categories or levels: some cells, and whether a row must have one of them."""
    test, answer = condition
    kind = model.schema.sources[column := test.columns[0]].kind
    if isinstance(kind, Category) and isinstance(test, Among):
        return match_of(kind, test.codes), answer
    if not isinstance(kind, Ordered):
        return None
    if not isinstance(test, Above):
        return match_of(kind), not answer
    gap_says = bool(model.fills[column] > test.threshold)
    unlike_a_gap = [k for k in range(len(kind.levels)) if (k > test.threshold) != gap_says]
    return match_of(kind, unlike_a_gap), answer != gap_says


def loose_numbers(kind: Kind, match: Match) -> tuple[list[float], list[str]]:
    """The numbers that a match has in any spelling, and the other categories that have digits."""
    if not isinstance(kind, Category):
        return [], []
    truths = [number for number, word in ((1.0, "yes"), (0.0, "no")) if word in match.words]
    numbers = sorted({*match.numbers, *truths})
    others = [text for text in match_of(kind).texts if has_digit(text) and text not in match.texts]
    return numbers, others if numbers else []


def rival_categories(kind: Kind, places: Collection[int]) -> list[int]:
    """Those that are the same number as one at these places, as 01 is 1, and must be told apart."""
    own = _numbers_of(kind)
    return np.flatnonzero(np.isin(own, own[list(places)])).tolist()


def date_layout(column: Column, kind: Date) -> tuple[str, str] | None:
    """The order of a date's parts, such as "dmY", and the mark between them. None for ISO's."""
    if kind == Date():
        return None
    if kind.is_duration:
        raise InputError(
            f"No export reads durations, as in {quoted(column.name)}; give it as a number."
        )
    if found := re.fullmatch(r"%([dmY])([-/.])%([dm])\2%([dY])", kind.format):
        return found[1] + found[3] + found[4], found[2]
    raise InputError(
        f"No export reads dates written as {kind.format}, as those of {quoted(column.name)} are; "
        "write them as 2024-01-31, and find the rules again."
    )


def columns_read(model: RuleModel, language: str) -> dict[int, Column]:
    """By the number that the rules have for each. Only Python can read the items of a vector."""
    columns = {place: model.schema.sources[place] for place in model.columns}
    for column in columns.values():
        if isinstance(column.kind, Vector):
            raise InputError(
                f"The rules read an item of the vectors in {quoted(column.name)}, which "
                f"{language} cannot; export Python, or give each item a column."
            )
        if not isinstance(column.kind, Number | Date | Category | Ordered):
            raise InputError(
                f"{quoted(column.name)} holds {column.kind.holds}, which {language} cannot read."
            )
    return columns


def heading_of(schema: Schema, column: Column, ignores_case: bool = False) -> str:
    """The table's own name for a column, unless that would find no column, or another."""
    if not schema.is_named:
        return column.name
    if not column.heading:
        raise InputError(f"An export cannot read {quoted(column.name)}, as its name is empty.")
    fold = str.lower if ignores_case else str
    if [fold(other.heading) for other in schema].count(fold(column.heading)) > 1:
        raise InputError(
            f"An export cannot tell the column {quoted(column.heading)} from another whose name is "
            "the same, or differs only in letter case; rename one."
        )
    return column.heading


def has_digit(text: str) -> bool:
    return bool(re.search("[0-9]", text))


def is_number(text: str) -> bool:
    """As programs write one."""
    return bool(len(numbers_among([text])))


def _numbers_of(kind: Kind) -> np.ndarray:
    """Each category's number, by which the schema knows it in another spelling, or NaN."""
    if not isinstance(kind, Category):
        return np.full(len(kind.levels) if isinstance(kind, Ordered) else 0, np.nan)
    texts = ["" if value is None else str(value) for value in kind.categories]
    return as_numbers(pa.array(texts, pa.large_string()))


def _distinct(texts: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(texts))
