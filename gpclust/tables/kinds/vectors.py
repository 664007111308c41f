"""Lists of numbers of one length, as embeddings are stored."""

from dataclasses import dataclass
from typing import ClassVar, Self

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc

from gpclust.tables.errors import UnreadableCell
from gpclust.tables.files.limits import LIMITS, check_size
from gpclust.tables.kinds.base import Hints, Kind
from gpclust.tables.options import ReadOptions
from gpclust.tables.raw.cells import Cells, as_floats, is_numeric
from gpclust.tables.raw.spelling import matches, spell

_WRITTEN = r"(?i)\[\s*(([-+]?[\d.]+(e[-+]?\d+)?|nan)([\s,]+|\s*\]$))+"


@dataclass(frozen=True)
class Vector(Kind):
    """A cell is a list, or text such as [0.1, 0.2]. Each item is a feature."""

    name: ClassVar[str] = "vector"
    holds: ClassVar[str] = "vectors"

    length: int

    def __post_init__(self) -> None:
        if type(self.length) is not int or not 0 < self.length <= LIMITS["columns"]:
            raise ValueError("a vector's length is out of range")

    @classmethod
    def of(cls, cells: Cells, hints: Hints) -> Self | None:
        if cells.stores_text and not cells.cell(int(cells.is_gap.argmin())).startswith("["):
            return None
        if (lists := _lists(cells)) is None or lists.null_count > len(
            lists
        ) - cells.is_word.sum() / 2:
            return None
        lengths = pc.list_value_length(lists).drop_null().unique().to_pylist()
        if len(lengths) != 1 or not lengths[0]:
            return None
        if lengths[0] > LIMITS["columns"]:
            check_size(len(cells), lengths[0])
        return cls(lengths[0])

    def read(self, cells: Cells, options: ReadOptions) -> np.ndarray:
        numbers = np.full((len(cells), self.length), np.nan)
        if (lists := _lists(cells)) is None:
            return numbers
        lengths = pc.list_value_length(lists).fill_null(0).to_numpy()
        if (is_wrong := (lengths != self.length) & (lengths > 0)).any():
            cause = f"but the column's vectors have {self.length:,} numbers"
            raise UnreadableCell(int(is_wrong.argmax()), cause)
        items = lists.flatten()
        values = as_floats(items) if is_numeric(items.type) else spell(items).values
        numbers[lengths > 0] = values.reshape(-1, self.length)
        return numbers

    def values(self, numbers: np.ndarray) -> np.ndarray:
        return pd.Series(list(numbers), dtype=object).to_numpy()

    def details(self) -> list[str]:
        return [f"{self.length:,} numbers"]

    def parts(self, column: str) -> list[str]:
        return [f"{column}[{k}]" for k in range(self.length)]


def _lists(cells: Cells) -> pa.Array | None:
    """Each cell as a list of numbers or of their texts, or null. None if the type has no lists."""
    values = cells.values
    if isinstance(values, pa.ExtensionArray):  # such as a tensor
        values = values.storage
    if isinstance(values, pa.ListArray | pa.LargeListArray | pa.FixedSizeListArray):
        return values if is_numeric(values.type.value_type) else None
    if not cells.stores_text:
        return None
    written = pc.if_else(matches(cells.text, _WRITTEN), cells.text, None)
    inside = pc.utf8_trim(pc.replace_substring(written, ",", " "), "[] \n\t")
    return pc.utf8_split_whitespace(inside)
