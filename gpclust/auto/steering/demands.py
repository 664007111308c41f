"""What a user may demand: a range of the number of clusters, a least size, and column weights."""

import math
from collections.abc import Mapping
from numbers import Integral, Real
from typing import Any, NamedTuple, Self

import numpy as np

from gpclust.runtime.errors import InputError
from gpclust.tables.preparation import Prepared
from gpclust.tables.wording import name_some, quoted

# Beyond this factor either way, one column would hide all the others in rounding.
_HEAVIEST = 1e6


class Demands(NamedTuple):
    counts: range | None  # the numbers of clusters that will do
    least_size: int | None  # in rows
    is_strict: bool  # whether to refuse a miss. A plain count or size only brings a warning.
    text: str  # as the user gave them

    @classmethod
    def of(cls, n_clusters: Any, min_size: float | None, n_rows: int) -> Self:
        given = {"n_clusters": n_clusters, "min_cluster_size": min_size}
        text = " and ".join(f"{name}={value}" for name, value in given.items() if value)
        is_range, is_share = isinstance(n_clusters, tuple | list), 0 < (min_size or 0) < 1
        counts = (
            None if n_clusters is None else _counts(n_clusters if is_range else [n_clusters] * 2)
        )
        least = min_size and math.ceil(round(min_size * n_rows, 6) if is_share else min_size)
        if (counts[0] if counts else 1 + is_share) * (least or 1) > n_rows:
            raise InputError(f"There are {n_rows:,} rows, too few for {text}.")
        return cls(counts, least or None, is_range or is_share, text)

    def require(self, labels: np.ndarray) -> None:
        if miss := self.miss(labels):
            cause = (
                "none that was found has clusters that large"
                if self.least_size
                else "too few rows differ"
            )
            raise InputError(f"No partition meets {self.text}: {cause}. {miss} at best.")

    def miss(self, labels: np.ndarray) -> str:
        """How these clusters fall short, if they do."""
        sizes = np.unique(labels, return_counts=True)[1]
        if self.counts and len(sizes) not in self.counts:
            return f"Found {len(sizes)} clusters"
        if sizes.min() < (self.least_size or 0):
            return f"The smallest cluster has {sizes.min():,} of the {len(labels):,} rows"
        return "Found one cluster" if len(sizes) == 1 and self.is_strict and not self.counts else ""


def _counts(ends: Any) -> range:
    if (
        len(ends) != 2
        or not all(isinstance(k, Integral) for k in ends)
        or not 1 <= ends[0] <= ends[1]
    ):
        raise InputError(f"n_clusters takes a number, or the least and the most, not {ends}.")
    return range(ends[0], ends[1] + 1)


def checked_weights(weights: Mapping[Any, float] | None) -> dict[str, float]:
    for column, weight in (weights or {}).items():
        is_number = isinstance(weight, Real)
        if not is_number or not (weight == 0 or 1 / _HEAVIEST <= weight <= _HEAVIEST):
            raise InputError(
                f"The weight of {quoted(str(column))} must be 0, or a number from "
                f"{1 / _HEAVIEST:f} to {_HEAVIEST:,.0f}, not {weight!r}."
            )
    return {str(column): float(weight) for column, weight in (weights or {}).items()}


def feature_weights(weights: Mapping[Any, float] | None, prepared: Prepared) -> np.ndarray:
    """Each feature has its column's weight, or NaN. An array's columns go by position."""
    preparation, schema = prepared.preparation, prepared.preparation.schema
    sources = np.array([column.name for column in schema.sources], object)[preparation.columns]
    found = np.full(len(sources), np.nan)
    for name, weight in checked_weights(weights).items():
        try:
            column = schema[f"x{name}" if name.isdecimal() and not schema.is_named else name]
        except KeyError:
            known = name_some([column.name for column in schema])
            raise InputError(
                f"There is no column {quoted(name)} to weight, only {known}."
            ) from None
        found[is_own := sources == column.name] = weight
        if weight and not is_own[prepared.varying].any():
            cause = "it is the same in every row" if column.is_used else column.reason
            raise InputError(f"{quoted(name)} has a weight, but cannot be used: {cause}.")
    if len(prepared.varying) and (found[prepared.varying] == 0).all():
        raise InputError("The weights leave out every column.")
    return found
