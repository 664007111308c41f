"""Each column's typical values in each cluster, beside those of the whole table."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
from typing import Any

import numpy as np
import pandas as pd

from gpclust.tables.describing.showing import shown
from gpclust.tables.kinds.base import Kind
from gpclust.tables.kinds.categories import Category
from gpclust.tables.kinds.dates import Date
from gpclust.tables.kinds.numbers import Money, Percentage
from gpclust.tables.kinds.ordered import Ordered
from gpclust.tables.kinds.vectors import Vector
from gpclust.tables.schema import Rows

ALL = -1  # the place of the whole table among a profile's groups
QUANTILES = {
    "5th percentile": 0.05,
    "lower quartile": 0.25,
    "median": 0.5,
    "upper quartile": 0.75,
    "95th percentile": 0.95,
}
# Up to this many different whole numbers are flags, grades or small counts.
_FEW = 7


@dataclass(frozen=True, eq=False)
class ColumnProfile:
    """`values` has each row's number. Other arrays have a row for each group."""

    name: str
    kind: Kind
    values: np.ndarray
    gaps: np.ndarray  # as shares

    def show(self, number: float) -> str:
        return shown(number, self.kind)

    def statistics(self) -> Iterator[tuple[str, Any]]:
        if self.gaps[ALL] or type(self) is ColumnProfile:
            yield "share missing", self.gaps


@dataclass(frozen=True, eq=False)
class Shares(ColumnProfile):
    """Of categories, flags and small counts. The shares and the gaps add up to 1."""

    levels: np.ndarray
    shares: np.ndarray

    def statistics(self) -> Iterator[tuple[str, Any]]:
        for level, shares in zip(self.levels, self.shares.T, strict=True):
            yield f"share: {self.show(level)}", shares
        yield from super().statistics()


@dataclass(frozen=True, eq=False)
class Amounts(ColumnProfile):
    """Gaps are left out. A group that has nothing else has NaN."""

    quantiles: np.ndarray
    means: np.ndarray
    ordered: list[np.ndarray]  # each group's values, without the gaps

    def show(self, number: float) -> str:
        return shown(number, self.kind, np.ptp(self.quantiles[ALL]))

    def statistics(self) -> Iterator[tuple[str, Any]]:
        figures = {"mean": self.means, **dict(zip(QUANTILES, self.quantiles.T, strict=True))}
        for name, values in figures.items():
            match self.kind:
                case Percentage():
                    yield f"{name} (%)", 100 * values
                case Money():
                    yield f"{name} ({self.kind.unit})", values
                case Date():
                    yield name, [None if np.isnan(days) else self.show(days) for days in values]
                case _:
                    yield name, values
        yield from super().statistics()


class Profile:
    """Its groups are the `clusters`, in that order, and then all the rows."""

    def __init__(self, tables: Sequence[Rows], labels: np.ndarray) -> None:
        """`tables` have different columns of the same rows."""
        self.clusters, places, self.sizes = np.unique(
            labels, return_inverse=True, return_counts=True
        )
        self.members = np.split(np.argsort(places, kind="stable"), self.sizes.cumsum()[:-1])
        self.by_table = [list(self._columns(table)) for table in tables]
        self.columns = list(chain(*self.by_table))

    def gaps_of(self, name: str, kind: Kind, values: np.ndarray) -> ColumnProfile:
        """All that is told of a column with no typical values."""
        gaps = [group.mean() for group in self._groups(np.isnan(values))]
        return ColumnProfile(name, kind, values, np.array(gaps))

    def to_frame(self, names: Mapping[int, str]) -> pd.DataFrame:
        """A row for each statistic of each column. A cluster goes by its name, if it has one."""
        sizes = np.append(self.sizes, self.sizes.sum())
        rows = [("(size)", "rows", sizes), ("(size)", "share of rows", sizes / sizes[ALL])]
        rows += [(c.name, name, values) for c in self.columns for name, values in c.statistics()]
        index = pd.MultiIndex.from_tuples([row[:2] for row in rows], names=["column", "statistic"])
        headings = [names.get(cluster, cluster) for cluster in self.clusters.tolist()]
        return pd.DataFrame([list(row[2]) for row in rows], index, [*headings, "all rows"])

    def _columns(self, table: Rows) -> Iterator[ColumnProfile]:
        for column, numbers in table.schema.split(table.numbers):
            kind = column.kind
            if isinstance(kind, Vector):  # Its items mean nothing one by one.
                yield self.gaps_of(column.name, kind, numbers[:, 0])
                continue
            for name, values in zip(kind.parts(column.name), numbers.T, strict=True):
                yield self._column(name, kind, values)

    def _groups(self, values: np.ndarray) -> list[np.ndarray]:
        return [*(values[rows] for rows in self.members), values]

    def _column(self, name: str, kind: Kind, values: np.ndarray) -> ColumnProfile:
        groups = self._groups(np.ascontiguousarray(values))
        known = [np.sort(group[~np.isnan(group)]) for group in groups]
        sizes = np.array([len(group) for group in groups])
        gaps = 1 - np.array([len(group) for group in known]) / sizes
        levels = known[ALL][np.diff(known[ALL], prepend=np.nan) != 0]
        if not len(levels):
            return ColumnProfile(name, kind, values, gaps)
        are_few = len(levels) <= _FEW and not (levels % 1).any() and not isinstance(kind, Date)
        if are_few or isinstance(kind, Category | Ordered):
            counts = np.diff([group.searchsorted(levels, "right") for group in known], prepend=0)
            return Shares(name, kind, values, gaps, levels, counts / sizes[:, None])
        filled = [group if len(group) else np.array([np.nan]) for group in known]
        quantiles = np.array([_quantiles(group) for group in filled])
        means = np.array([group.mean() for group in filled])
        return Amounts(name, kind, values, gaps, quantiles, means, known)


def _quantiles(ordered: np.ndarray) -> list[float]:
    """But for the median they are values that occur, and so read as the user wrote them."""
    last = len(ordered) - 1
    median = (ordered[last // 2] + ordered[(last + 1) // 2]) / 2
    return [median if q == 0.5 else ordered[round(q * last)] for q in QUANTILES.values()]
