"""The kinds of column, and how each becomes numbers. A new kind is a class here, in `KINDS`."""

from dataclasses import dataclass
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd

from gpclust.tables.scaling import is_varying

UNSEEN = -1
# A category is a feature if this share of the rows have it, and two at least.
_LEAST_SHARE, _MOST_CATEGORIES = 0.002, 100
# Text is a column of numbers with slips in it if this share of it reads as numbers.
_MOSTLY = 0.9


@dataclass(frozen=True)
class Kind:
    """What a fit learned of one column: by default, that it holds numbers to take as they are.

    The fields of a subclass are saved, so they are JSON data, checked in `__post_init__`.
    """

    name: ClassVar[str] = "number"
    # Whether cells are measurements. Other kinds treat gaps themselves, and may be absent later.
    is_measured: ClassVar[bool] = True

    @classmethod
    def of(cls, column: pd.Series) -> Self | None:
        """The kind fitted to a training column, or None if the column is of another."""
        return cls()

    def numbers(self, column: pd.Series) -> pd.Series:
        """One number for each cell, and NaN for a gap."""
        return column

    def encode(self, numbers: np.ndarray) -> np.ndarray:
        """Those numbers, with any measurement filled in, as a column for each of `names`."""
        return numbers[:, None]

    def names(self, column: str) -> list[str]:
        return [column]


@dataclass(frozen=True)
class Constant(Kind):
    """Narrow floats that vary only by their rounding, which in float64 would pass for a signal."""

    name: ClassVar[str] = "constant"
    value: float

    def __post_init__(self) -> None:
        if not np.isfinite(float(self.value)):
            raise ValueError("a constant is not finite")

    @classmethod
    def of(cls, column: pd.Series) -> Self | None:
        dtype = getattr(column.dtype, "numpy_dtype", column.dtype)
        if not (isinstance(dtype, np.dtype) and dtype.kind == "f" and dtype.itemsize < 8):
            return None
        values = column.to_numpy(np.float64, na_value=np.nan)
        return cls.of_values(values, dtype) if len(values) else None

    @classmethod
    def of_values(cls, values: np.ndarray, stored_as: np.dtype) -> Self | None:
        is_rounding = np.isfinite(values).all() and np.ptp(values) > 0
        is_rounding = is_rounding and not is_varying(values, stored_as)
        return cls(float(np.median(values))) if is_rounding else None

    def encode(self, numbers: np.ndarray) -> np.ndarray:
        return np.full((len(numbers), 1), float(self.value))


@dataclass(frozen=True)
class NumbersAsText(Kind):
    """What a stray word, such as "n/a" or a slip, makes of numbers. The word is a gap."""

    name: ClassVar[str] = "numbers as text"

    @classmethod
    def of(cls, column: pd.Series) -> Self | None:
        if not (pd.api.types.is_object_dtype(column) or isinstance(column.dtype, pd.StringDtype)):
            return None
        cells = column.dropna()
        is_flag = pd.api.types.infer_dtype(cells) == "boolean"
        return cls() if not is_flag and cls().numbers(cells).notna().mean() >= _MOSTLY else None

    def numbers(self, column: pd.Series) -> pd.Series:
        return pd.to_numeric(column.astype(object), errors="coerce").astype(float)


@dataclass(frozen=True)
class Category(Kind):
    """A feature for each of `values`, the commonest first. A gap or any other value has none."""

    name: ClassVar[str] = "category"
    is_measured: ClassVar[bool] = False
    values: tuple[str | int | float | bool, ...]

    def __post_init__(self) -> None:
        object.__setattr__(self, "values", tuple(self.values))
        if not self.values or len(set(map(category_key, self.values))) < len(self.values):
            raise ValueError("a column's categories are lacking or repeated")

    @classmethod
    def of(cls, column: pd.Series) -> Self | None:
        """None also for text, such as names or remarks, most of which seldom repeats."""
        if column.dtype.kind not in "ObUS":
            return None
        codes, found = pd.factorize(column)
        by_key: dict[str, tuple[int, Any]] = {}
        for value, count in zip(found, np.bincount(codes + 1)[1:], strict=False):
            if key := category_key(value := _plain(value)):
                by_key[key] = (by_key.get(key, (0,))[0] + int(count), value)
        total = sum(count for count, _ in by_key.values())
        ranked = sorted(by_key.values(), key=lambda entry: (-entry[0], category_key(entry[1])))
        common = [e for e in ranked[:_MOST_CATEGORIES] if e[0] >= max(2, _LEAST_SHARE * total)]
        if 2 * sum(count for count, _ in common) <= total:
            return None
        return cls(tuple(value for _, value in common))

    def numbers(self, column: pd.Series) -> pd.Series:
        places = {"": np.nan} | {
            category_key(value): place for place, value in enumerate(self.values)
        }
        codes, found = pd.factorize(column)
        numbers = [places.get(category_key(_plain(value)), UNSEEN) for value in found]
        return pd.Series(np.array([*numbers, np.nan])[codes], column.index)

    def encode(self, numbers: np.ndarray) -> np.ndarray:
        return (numbers[:, None] == np.arange(len(self.values))).astype(float)

    def names(self, column: str) -> list[str]:
        return [f"{column}={value}" for value in self.values]


@dataclass(frozen=True)
class SetAside(Kind):
    """A column, such as of ids or dates, that gives no feature."""

    name: ClassVar[str] = "set aside"
    is_measured: ClassVar[bool] = False
    reason: str

    @classmethod
    def of(cls, column: pd.Series) -> Self | None:
        if column.isna().all():
            return cls("empty")
        if column.dtype.kind in "mM":
            return cls("dates or times")
        if column.dtype.kind in "iufc":
            return None if np.isfinite(column.dropna()).any() else cls("empty")
        return cls("text that seldom repeats, as ids and free text do")

    def numbers(self, column: pd.Series) -> pd.Series:
        return pd.Series(0.0, column.index)

    def encode(self, numbers: np.ndarray) -> np.ndarray:
        return np.empty((len(numbers), 0))

    def names(self, column: str) -> list[str]:
        return []


NUMBER = Kind()
# A column is of the first kind that takes it.
KINDS: list[type[Kind]] = [Constant, NumbersAsText, Category, SetAside, Kind]


def kind_of(column: pd.Series, of_any_table: bool) -> Kind:
    """Methods that take only numbers leave any other column for scikit-learn's check to refuse."""
    options = [k for k in KINDS if of_any_table or k not in (NumbersAsText, Category, SetAside)]
    return next(kind for option in options if (kind := option.of(column)))


def _plain(value: Any) -> str | int | float | bool:
    value = value.item() if isinstance(value, np.generic) else value
    is_finite = isinstance(value, float) and np.isfinite(value)
    return value if is_finite or isinstance(value, str | int) else str(value)


def category_key(value: object) -> str:
    """So that 1, 1.0, "1" and True are one category, whichever way a table was read."""
    is_whole = isinstance(value, int | float) and value % 1 == 0
    return str(int(value)) if is_whole else str(value)  # type: ignore[call-overload]
