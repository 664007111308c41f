"""Categories whose order is declared."""

from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np
import pandas as pd

from gpclust.runtime.errors import InputError
from gpclust.tables.kinds.base import Hints, Kind, Wish
from gpclust.tables.kinds.categories import category_key
from gpclust.tables.options import ReadOptions
from gpclust.tables.raw.cells import Cells
from gpclust.tables.wording import name_some, plain, quoted, some_of


@dataclass(frozen=True)
class Ordered(Kind):
    """A cell's number is its place among `levels`, from 0. Letter case does not count."""

    name: ClassVar[str] = "ordered"
    holds: ClassVar[str] = "ordered categories"

    levels: tuple[str, ...]

    def __post_init__(self) -> None:
        object.__setattr__(self, "levels", tuple(map(str, self.levels)))
        if not self.levels or len(set(map(category_key, self.levels))) < len(self.levels):
            raise InputError(f"an order needs different levels, not [{name_some(self.levels)}]")

    @classmethod
    def of(cls, cells: Cells, hints: Hints) -> Self | None:
        if not hints.levels:
            are_numbers = hints.wish >= Wish.NUMBERS and cells.is_mostly_numbers
            return cls(cells.levels) if cells.levels and not are_numbers else None
        kind = cls(hints.levels)
        if np.isnan(kind.read(cells, hints.options)).all():
            raise InputError(
                f"column {quoted(cells.name)} has none of the levels {name_some(kind.levels)}; "
                f"it has {name_some(cells.distinct(~cells.is_gap)[:100].to_pylist())}"
            )
        return kind

    def read(self, cells: Cells, options: ReadOptions) -> np.ndarray:
        exact = {category_key(level): k for k, level in enumerate(self.levels)}
        loose = {plain(key).casefold(): k for key, k in exact.items()}
        encoded = cells.text.dictionary_encode()
        keys = map(category_key, encoded.dictionary.to_pylist())
        places = [exact.get(key, loose.get(plain(key).casefold(), np.nan)) for key in keys]
        return np.array(places, float)[encoded.indices.to_numpy()]

    def values(self, numbers: np.ndarray) -> pd.Categorical:
        codes = np.nan_to_num(numbers[:, 0], nan=-1).astype(int)
        return pd.Categorical.from_codes(codes, list(self.levels), ordered=True)

    def details(self) -> list[str]:
        return [some_of([f"{quoted(level)} is {k}" for k, level in enumerate(self.levels)], 7)]
