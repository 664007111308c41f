"""What every kind of column does."""

from abc import ABC, abstractmethod
from dataclasses import dataclass
from enum import IntEnum
from typing import ClassVar, NamedTuple, Self

import numpy as np
from numpy.typing import ArrayLike

from gpclust.tables.options import ReadOptions
from gpclust.tables.raw.cells import Cells


class Wish(IntEnum):
    """How much the user has said of a column. Each level includes those before it."""

    NOTHING = 0
    USED = 1  # whatever its name suggests
    NUMBERS = 2  # even if it is stored as categories, or as true and false
    AS_WRITTEN = 3  # no word or number in it is guessed to mean a gap


class Hints(NamedTuple):
    """What a fit knows of a column, beside its cells."""

    options: ReadOptions
    wish: Wish = Wish.NOTHING
    is_first: bool = False
    has_name: bool = True
    decimal: str | None = None  # the mark that the user or the table's cells have shown
    levels: tuple[str, ...] = ()  # the order that the user has declared
    finds_codes: bool = False  # whether to look for numbers, such as -999, that mean a gap


@dataclass(frozen=True)
class Kind(ABC):
    """What a fit learned of one column. Its fields are saved, so they are JSON data.

    A column gives one number for each of its `parts`, and each of those gives `features`.
    """

    name: ClassVar[str]
    holds: ClassVar[str]  # as in "it holds ..."
    # Whether its numbers are amounts. Otherwise they are codes, and a gap is never filled in.
    is_measured: ClassVar[bool] = True

    @classmethod
    @abstractmethod
    def of(cls, cells: Cells, hints: Hints) -> Self | None:
        """The kind fitted to a training column, or None if the column is of another."""

    @abstractmethod
    def read(self, cells: Cells, options: ReadOptions) -> np.ndarray:
        """Each cell's number or numbers, from that cell alone. NaN if it has none."""

    def values(self, numbers: np.ndarray) -> ArrayLike:
        """A frame's column, which `read` turns into these numbers again."""
        return numbers[:, 0]

    def details(self) -> list[str]:
        """How the cells are spelled, in a few words each."""
        return []

    @property
    def gap_codes(self) -> tuple[float, ...]:
        """Numbers that stand for a gap in this column."""
        return ()

    def parts(self, column: str) -> list[str]:
        return [column]

    def features(self, part: str) -> list[str]:
        return [part]

    def encode(self, numbers: np.ndarray) -> np.ndarray:
        """One part's numbers, with any gap in amounts filled, as a column for each feature."""
        return numbers[:, None]

    def __str__(self) -> str:
        return self.name
