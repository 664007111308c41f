"""Categories without an order."""

import re
import unicodedata
from collections import Counter
from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np
import pandas as pd
import pyarrow as pa

from gpclust.tables.kinds.base import Hints, Kind, Wish
from gpclust.tables.options import ReadOptions
from gpclust.tables.raw.cells import Cells, Declared
from gpclust.tables.raw.spelling import MISSING, matches, spell, truth_values
from gpclust.tables.wording import name_some

Value = str | int | float | bool

UNSEEN = -1  # the code of a value that was rare or absent in the fit
# A category is a feature if this share of the rows have it, and two at least.
_LEAST_SHARE, _MOST_CATEGORIES = 0.002, 100
_RARE = "(a rare value)"
_TRUTH = {"true": True, "false": False}


@dataclass(frozen=True)
class Category(Kind):
    """A feature for each of `categories`, the commonest first. Any other value has none.

    In a file made for sharing, a category that the model does not read is None.
    """

    name: ClassVar[str] = "category"
    holds: ClassVar[str] = "categories"
    is_measured: ClassVar[bool] = False

    categories: tuple[Value | None, ...]

    def __post_init__(self) -> None:
        object.__setattr__(self, "categories", tuple(self.categories))
        if not self.categories or not all(isinstance(v, Value | None) for v in self.categories):
            raise ValueError("a column's categories are lacking, or are not text or numbers")

    @classmethod
    def of(cls, cells: Cells, hints: Hints) -> Self | None:
        """None also for text, such as names or remarks, most of which seldom repeats."""
        if not hints.options.categories or cells.declared in (Declared.RECORDS, Declared.DATES):
            return None
        is_value = ~cells.is_gap | cells.is_among(_words_that_are_values(cells, hints))
        counted = _values(cells).filter(is_value).value_counts()
        counts = counted.field("counts").to_numpy()
        by_key: Counter[str] = Counter()
        shown: dict[str, Value] = {}
        for place in np.argsort(-counts, kind="stable")[: 10 * _MOST_CATEGORIES]:
            value = counted.field("values")[place].as_py()
            by_key[category_key(value)] += counts[place]
            shown.setdefault(category_key(value), value)
        least = max(2, _LEAST_SHARE * counts.sum())
        ranked = sorted(by_key, key=lambda key: (-by_key[key], key))[:_MOST_CATEGORIES]
        common = [key for key in ranked if by_key[key] >= least]
        if 2 * sum(by_key[key] for key in common) <= counts.sum():
            return None
        if all(str(value).lower() in _TRUTH for value in shown.values()):
            shown = {key: _TRUTH[str(value).lower()] for key, value in shown.items()}
        return cls(tuple(shown[key] for key in common))

    def read(self, cells: Cells, options: ReadOptions) -> np.ndarray:
        encoded = _values(cells).dictionary_encode(null_encoding="encode")
        found = self._places(encoded.dictionary)[encoded.indices.to_numpy()]
        return np.where(np.isnan(found) & ~cells.is_gap, UNSEEN, found)

    def values(self, numbers: np.ndarray) -> pd.Categorical:
        """One word stands for all the rare values, of which the schema knows nothing."""
        codes = np.nan_to_num(numbers[:, 0], nan=len(self.categories)).astype(int)
        if UNSEEN not in codes:
            return pd.Categorical(np.array([*self.categories, None], object)[codes])
        return pd.Categorical(np.array([*map(str, self.categories), None, _RARE], object)[codes])

    def details(self) -> list[str]:
        return [name_some([str(value) for value in self._shown], 5)]

    def features(self, part: str) -> list[str]:
        return [f"{part}={value}" for value in self._shown]

    def encode(self, numbers: np.ndarray) -> np.ndarray:
        return (numbers[:, None] == np.arange(len(self.categories))).astype(float)

    @property
    def _shown(self) -> list[Value]:
        return [f"#{k}" if value is None else value for k, value in enumerate(self.categories, 1)]

    def _places(self, values: pa.Array) -> np.ndarray:
        """Each value's place among the categories, or NaN."""
        known = [(k, value) for k, value in enumerate(self.categories) if value is not None]
        by_key = {category_key(value): k for k, value in reversed(known)}
        keys = (category_key(value) for value in values.to_pylist())
        places = np.array([by_key.get(key, np.nan) for key in keys], float)
        if known and np.isnan(places).any():
            # Saving a table may turn 1.50 into 1.5, 01 into 1, and yes into True.
            numbers = as_numbers(Cells("", values).text)
            own = as_numbers(pa.array([str(value) for _, value in known], pa.large_string()))
            for (k, _), number in zip(known, own, strict=True):
                if (own == number).sum() == 1:
                    places[np.isnan(places) & (numbers == number)] = k
        return places


def category_key(value: Value | None) -> str:
    """So that 1, 1.0, "1", "1.0", True and "TRUE" are one category, however a table was saved."""
    if value is None:
        return ""
    if not isinstance(value, str):
        return str(int(value)) if value % 1 == 0 else str(value)
    text = unicodedata.normalize("NFC", value.strip().replace("\r\n", "\n"))
    if text.lower() in _TRUTH:
        return category_key(_TRUTH[text.lower()])
    return re.sub(r"^(-?[1-9]\d*|0)\.0$", r"\1", text)


def as_categorical(cells: Cells, kind: Category, numbers: np.ndarray) -> pd.Series:
    """The column for a frame, in which rare values are kept too."""
    codes = np.nan_to_num(numbers[:, 0], nan=UNSEEN).astype(int)
    values, is_rare = np.array([*kind.categories, None], object)[codes], numbers[:, 0] == UNSEEN
    values[is_rare] = _values(cells).filter(is_rare).to_pylist()
    return pd.Series(pd.Categorical(values))


def _values(cells: Cells) -> pa.Array:
    """Numbers and booleans stay what they are. Anything else is text."""
    type_ = cells.values.type
    if pa.types.is_boolean(type_) or pa.types.is_integer(type_):
        return cells.values
    if not cells.stores_numbers:
        return cells.text
    values = cells.spelled.values
    return pa.array(values, mask=~np.isfinite(values))


def as_numbers(texts: pa.Array) -> np.ndarray:
    """By which a category is known in another spelling, or NaN."""
    has_digit = matches(texts, r".*\d.*")  # "$ -" is 0, but is not "no"
    return np.where(has_digit, spell(texts).values, truth_values(texts))


def _words_that_are_values(cells: Cells, hints: Hints) -> tuple[str, ...]:
    """Of the words that usually mean a gap, those that are categories in this column."""
    if cells.stores_numbers:
        return ()
    words = [w for w in cells.distinct(cells.forms == MISSING).to_pylist() if w != "?"]
    words = [word for word in words if word not in cells.missing_values]
    if cells.is_categorical or hints.wish == Wish.AS_WRITTEN:
        return tuple(words)
    # As in "none, some, many", and in "NA, EU, APAC".
    others = cells.distinct(cells.is_word)
    are_codes = bool(len(others) and matches(others, "[A-Z]{2,5}").all())
    are_codes = are_codes and not matches(others, "TRUE|FALSE|YES|MALE").any()
    return tuple(w for w in words if w.lower() == "none" or (w == "NA" and are_codes))
