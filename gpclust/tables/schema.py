"""What each column of a table means. It is decided at the fit, and saved with the model."""

from collections.abc import Collection, Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import DTypeLike

from gpclust.tables.kinds.base import Kind
from gpclust.tables.kinds.categories import Category
from gpclust.tables.kinds.numbers import Number
from gpclust.tables.kinds.unused import Unused
from gpclust.tables.raw.finding import name_among
from gpclust.tables.wording import name_some, plain


@dataclass(frozen=True)
class Column:
    """One column of the table that was fitted.

    Attributes
    ----------
    name : str
        As formulas and messages have it: on one line, and unlike any other.
    heading : str
        Exactly as the file or the frame has it.
    place : int
        Its position in the file or the frame, from 0.
    kind
        Its `name`, such as "money", and how the cells are spelled, or the `categories`.
    gap_words : tuple of str
        How its gaps were written, other than as empty cells.
    """

    name: str
    heading: str
    place: int
    kind: Kind
    gap_words: tuple[str, ...] = ()
    is_asked_for: bool = False

    @property
    def is_used(self) -> bool:
        return not isinstance(self.kind, Unused)

    @property
    def reason(self) -> str:
        """Why the column is used, or why not."""
        if isinstance(self.kind, Unused):
            return self.kind.reason
        return "asked for" if self.is_asked_for else f"it holds {self.kind.holds}"

    @property
    def details(self) -> str:
        gaps = [*self.gap_words, *(f"{code:.0f}" for code in self.kind.gap_codes)]
        return "; ".join(self.kind.details() + ([f"gaps: {name_some(gaps, 5)}"] if gaps else []))


@dataclass(frozen=True, repr=False)
class Schema:
    """The columns of a fit's table. Print it, look a column up by name, or call `to_frame`.

    Attributes
    ----------
    columns : tuple of Column
    missing : {"error", "drop", "impute"}
        What becomes of a row with a gap.
    missing_values : tuple of str
        The user's own words and codes for a gap.
    file_format : dict
        The `delimiter`, `header`, `sheet`, `encoding` and `first_row` of the file, if any.
    is_named : bool
        False for an array, whose columns go by position.
    """

    columns: tuple[Column, ...]
    missing: str = "error"
    missing_values: tuple[str, ...] = ()
    file_format: Mapping[str, Any] = field(default_factory=dict)
    is_named: bool = True

    @classmethod
    def of_numbers(cls, n_columns: int) -> Self:
        """For a plain array."""
        kind = Number()
        return cls(
            tuple(Column(f"x{j}", f"x{j}", j, kind) for j in range(n_columns)), is_named=False
        )

    @cached_property
    def used(self) -> tuple[Column, ...]:
        return tuple(column for column in self.columns if column.is_used)

    @cached_property
    def sources(self) -> tuple[Column, ...]:
        """The column behind each of a row's numbers. A vector gives several, and others one."""
        return tuple(column for column in self.used for _ in column.kind.parts(""))

    @cached_property
    def names(self) -> list[str]:
        """Of each of a row's numbers."""
        return [part for column in self.used for part in column.kind.parts(column.name)]

    @cached_property
    def is_measured(self) -> np.ndarray:
        """Whether each of a row's numbers is an amount, and not a category's code."""
        return np.array([column.kind.is_measured for column in self.sources], bool)

    def split(self, numbers: np.ndarray) -> Iterator[tuple[Column, np.ndarray]]:
        """Each used column with its own part of some rows' numbers."""
        start = 0
        for column in self.used:
            stop = start + len(column.kind.parts(""))
            yield column, numbers[:, start:stop]
            start = stop

    def renamed(self, names: list[str]) -> Self:
        """With other names for all the columns, or for the used ones."""
        named = self.columns if len(names) == len(self.columns) else self.used
        new = {column.name: name for column, name in zip(named, names, strict=True)}
        return replace(self, columns=tuple(replace(c, name=new.get(c.name, c.name)) for c in self))

    def keeping_categories(self, kept: Mapping[str, Collection[int]]) -> Self:
        """For sharing: each column's categories are blanked, but for those at its `kept` places."""
        columns = []
        for column in self:
            if isinstance(column.kind, Category):
                places, values = kept.get(column.name, ()), column.kind.categories
                blanked = tuple(value if k in places else None for k, value in enumerate(values))
                column = replace(column, kind=Category(blanked))
            columns.append(column)
        return replace(self, columns=tuple(columns))

    def to_frame(self) -> pd.DataFrame:
        """A row for each column: its `heading`, `kind`, `used`, `reason` and `details`."""
        rows = [(c.heading, c.kind.name, c.is_used, c.reason, c.details) for c in self]
        index = pd.Index([column.name for column in self], name="column")
        return pd.DataFrame(rows, index, ["heading", "kind", "used", "reason", "details"])

    def __getitem__(self, name: str) -> Column:
        by_name = {column.name: column for column in self}
        by_heading = {column.heading: column for column in self}
        if name in by_heading and name not in by_name:
            return by_heading[name]
        return by_name[name_among(name, by_name)]

    def __iter__(self) -> Iterator[Column]:
        return iter(self.columns)

    def __len__(self) -> int:
        return len(self.columns)

    def __repr__(self) -> str:
        width = min(max(len(plain(column.name)) for column in self), 40)
        lines = []
        for column in self:
            remark = column.details if column.is_used else column.reason
            lines.append(f"{plain(column.name):{width}}  {column.kind.name:13}  {remark}".rstrip())
        return "\n".join(lines)


@dataclass(frozen=True, eq=False)
class Rows:
    """Rows as a schema has read them: a column for each of its `names`, NaN for a gap."""

    schema: Schema
    numbers: np.ndarray

    def __len__(self) -> int:
        return len(self.numbers)

    def __array__(self, dtype: DTypeLike | None = None, copy: bool | None = None) -> np.ndarray:
        return np.array(self.numbers, dtype, copy=copy)
