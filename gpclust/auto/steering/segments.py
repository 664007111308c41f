"""The numbers and names of a model's clusters, and the rows that a user has named."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass
from numbers import Integral
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from gpclust.formats.fields import Count, Field, Sizes, Text, require, require_shape
from gpclust.runtime.errors import InputError
from gpclust.tables.wording import name_some, plain, quoted

STEERED = "steered"  # the family of a partition that one of these steps has changed
TAUGHT, EDITED, FOLLOWED = STEPS = "taught", "edited", "followed"
# A row's position and its name, or a name or a gap for every row.
Examples = Mapping[Any, object] | Iterable[Any]
_MOST_NUMBERS = 10**7


def default_name(number: int) -> str:
    return f"cluster {number}"


class Segments(NamedTuple):
    names: dict[int, str]  # of every cluster, in order of number
    n_numbers: int  # No number under this is given out again.
    settled: frozenset[int] = frozenset()  # the clusters that a user has accepted as they are
    steps: frozenset[str] = frozenset()  # which of STEPS have changed the partition

    @classmethod
    def unnamed(cls, count: int) -> Self:
        return cls({number: default_name(number) for number in range(count)}, count)

    def is_named(self, number: int) -> bool:
        return self.names[number] != default_name(number)

    def number_of(self, cluster: int | str) -> int:
        """That of a cluster which is given by its number or its name."""
        for number, name in self.names.items():
            if cluster in (number, name):
                return number
        known = name_some([f"{number} ({name})" for number, name in self.names.items()])
        raise InputError(f"There is no cluster {quoted(str(cluster))}. There are {known}.")


def as_name(value: object) -> str:
    """One line of text. A column of whole numbers with gaps holds them as floats."""
    if isinstance(value, float | np.floating) and float(value).is_integer():
        value = int(value)
    if not pd.api.types.is_scalar(value) and value is not None:
        raise InputError(f"A name is text or a number, not a {type(value).__name__}.")
    return "" if pd.isna(value) else plain(str(value))


def named_rows(examples: Examples, n_rows: int) -> dict[int, str]:
    """Each named row's position and name. An empty name is no answer."""
    if not isinstance(examples, Mapping):
        is_column = isinstance(examples, Iterable) and not isinstance(examples, str)
        if not is_column or len(column := list(examples)) != n_rows:
            raise InputError(
                'Examples are positions and names, as {12: "loyal"}, or a column with a name or '
                f"a gap for each of the {n_rows:,} rows."
            )
        examples = dict(enumerate(column))
    for row in examples:
        if not isinstance(row, Integral) or not 0 <= int(row) < n_rows:
            raise InputError(f"{row!r} is no row's position: they go from 0 to {n_rows - 1}.")
    return {int(row): name for row, value in examples.items() if (name := as_name(value))}


@dataclass(frozen=True)
class SavedSegments(Field):
    """It joins the size called "clusters" to that called "cluster numbers"."""

    def encode(self, value: Segments, model: Any) -> Any:
        sets = {"settled": sorted(value.settled), "steps": sorted(value.steps)}
        return super().encode(value._asdict() | sets, model)

    def decode(self, data: Any, model: Any, sizes: Sizes) -> Segments:
        n_numbers = Count("cluster numbers").decode(data["n_numbers"], model, sizes)
        names = {int(k): Text().decode(name, model, sizes) for k, name in data["names"].items()}
        require_shape((len(names),), ("clusters",), sizes)
        require(0 <= min(names) <= max(names) < n_numbers <= _MOST_NUMBERS, "it is out of range")
        settled, steps = frozenset(data["settled"]), frozenset(data["steps"])
        require(settled <= {*names} and steps <= {*STEPS}, "it has an unknown cluster or step")
        return Segments(dict(sorted(names.items())), n_numbers, settled, steps)


@dataclass(frozen=True)
class SavedExamples(Field):
    def decode(self, data: Any, model: Any, sizes: Sizes) -> dict[int, str]:
        examples = {int(row): Text().decode(name, model, sizes) for row, name in data.items()}
        require(all(0 <= row < sizes["rows"] for row in examples), "it is out of range")
        return examples
