"""A table as people read it, whatever the format, and as Markdown."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import pandas as pd
from tabulate import tabulate

from gpclust.analysis.markup import markdown_text


@dataclass(frozen=True)
class Cell:
    text: str
    bold: bool = False
    mark: str = ""  # + or -, for a significant difference
    runs: str = ""  # such as [2/3], for a mean that lacks some runs

    def __str__(self) -> str:
        """The mark comes first, which keeps the digits of a right-aligned column in line."""
        return paragraph(f"({self.mark})" if self.mark else "", self.text, self.runs)


class Column:
    """Of numbers, which are aligned to the right."""

    side = "right"

    def __init__(self, heading: str, cells: Iterable[Cell | str | int]) -> None:
        self.heading = heading
        self.cells = [cell if isinstance(cell, Cell) else Cell(str(cell)) for cell in cells]


class TextColumn(Column):
    """Of names or sentences, which are aligned to the left and may be wrapped."""

    side = "left"


class Section:
    """Rows and columns, with what a reader must know of them. Empty notes are dropped."""

    def __init__(
        self, title: str, columns: Sequence[Column], notes: Iterable[str] = (), n_totals: int = 0
    ) -> None:
        """The last `n_totals` rows sum up the others."""
        self.title, self.columns, self.n_totals = title, columns, n_totals
        self.rows = list(zip(*(column.cells for column in columns), strict=True))
        self.notes = [note for note in notes if note]


class Table(NamedTuple):
    frame: pd.DataFrame  # unrounded, for the Parquet file
    sections: Sequence[Section]
    findings: Sequence[str] = ()  # for the top of the report


def paragraph(*sentences: str) -> str:
    return " ".join(sentence for sentence in sentences if sentence)


def number(value: float, decimals: int) -> str:
    if pd.isna(value):
        return ""
    return f"{value:.2e}" if abs(value) >= 1e6 else f"{value:z.{decimals}f}"


def p_cell(p: float, bold: bool = False) -> Cell:
    return Cell("<0.001" if p < 0.001 else number(p, 3), bold)


def p_phrase(p: float) -> str:
    return "p < 0.001" if p < 0.001 else f"p = {p:.3f}"


def typed_frame(rows: Sequence[Mapping[str, object]], types: Mapping[str, str]) -> pd.DataFrame:
    """Named types keep a Parquet schema the same when a table is empty or a column all null."""
    return pd.DataFrame(rows, columns=list(types)).astype(types)


def to_markdown(sections: Sequence[Section]) -> str:
    parts = []
    for section in sections:
        parts.append(f"## {markdown_text(section.title)}")
        if section.rows:
            header = [markdown_text(column.heading) for column in section.columns]
            sides = [column.side for column in section.columns]
            rows = [list(map(_markdown_cell, row)) for row in section.rows]
            parts.append(tabulate(rows, header, "pipe", disable_numparse=True, colalign=sides))
        parts += map(markdown_text, section.notes)
    return "\n\n".join(parts) + "\n"


def _markdown_cell(cell: Cell) -> str:
    text = markdown_text(str(cell))
    return f"**{text}**" if cell.bold else text
