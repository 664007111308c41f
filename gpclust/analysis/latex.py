r"""Tables as a LaTeX document, and as floats to `\input` in a paper of two columns.

With booktabs and graphicx alone, a float can neither cross a page nor wrap its cells. So widths are
estimated here: long text is wrapped, and a table too large for a page becomes several floats.
"""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from math import ceil, inf
from typing import NamedTuple

from gpclust.analysis.markup import latex_text, wrapped
from gpclust.analysis.sections import Cell, Column, Section, TextColumn

_DOCUMENT = r"""\documentclass{article}
\usepackage[T1]{fontenc}
\usepackage{lmodern,booktabs,longtable}
\usepackage[paperwidth=%(width)dpt,paperheight=21cm,margin=1.5cm]{geometry}
\setlength{\parindent}{0pt}
\begin{document}
%(body)s
\end{document}
"""
# The unprinted row of widest cells lines the header up with the body in one run of LaTeX.
_LONG_TABLE = r"""\begin{longtable}[l]{%(sides)s}
%(widest)s \kill
\toprule %(header)s \midrule \endhead
\bottomrule \endfoot
%(rows)s
\end{longtable}"""
# It is scaled down where another class has narrower columns or wider letters.
_FLOAT = r"""\begin{%(kind)s}[tp]
\caption{%(caption)s}
\label{%(label)s}
\smallskip\centering\%(size)s\setlength{\tabcolsep}{%(padding).1fpt}
\sbox0{\begin{tabular}{@{}%(sides)s@{}}
\toprule %(header)s \midrule
%(rows)s
\bottomrule
\end{tabular}}%%
\ifdim\wd0>\linewidth\resizebox{\linewidth}{!}{\usebox0}\else\usebox0\fi
\par\smallskip\raggedright\scriptsize
%(notes)s
\end{%(kind)s}"""

# Lengths are in points, for the article class with two columns, and for text of 8 points.
_COLUMN, _PAGE, _HEIGHT = 229, 469, 540
_A4_WIDTH, _WIDEST_PAPER = 845, 14_000
_PADDING, _LINE, _NOTE_LINE, _CAPTION_LINE, _RULES = 5, 9.5, 8, 12, 45
_CHARACTER_WIDTHS = {  # Any other has 4.5.
    **dict.fromkeys(".,:;'!|[]ijl", 2.4),
    **dict.fromkeys(" ()-frstI_", 3.2),
    **dict.fromkeys("0123456789", 4.25),
    **dict.fromkeys("ABCDEFGHKLNOPQRSTUVXYZw+=<>&#±≥", 6.5),
    **dict.fromkeys("Mm%@", 8),
    "W": 8.8,
}
_MOST_LINES = 24  # of a cell
_MOST_REPEATED = 3  # leading columns of names, which every float of a table has
_MOST_WAITING = 6  # floats; LaTeX holds only some dozens


class _Layout(NamedTuple):
    width: int
    cell_width: int  # at which text is wrapped
    size: str = "footnotesize"

    @property
    def room(self) -> float:
        return self.width / (0.94 if self.size == "scriptsize" else 1)


# The first that fits is taken. Failing all, the last is used on some columns at a time.
_LAYOUTS = (
    *(_Layout(_COLUMN, width) for width in (170, 110)),
    *(_Layout(_PAGE, width) for width in (300, 170, 110)),
    *(_Layout(_PAGE, width, "scriptsize") for width in (110, 80)),
    _Layout(_PAGE, 100),
)


class _Box(NamedTuple):
    """A cell as LaTeX."""

    latex: str
    width: float
    n_lines: int = 1


class _Boxes(NamedTuple):
    """A column as LaTeX."""

    side: str
    heading: _Box
    cells: list[_Box]
    width: float


def to_document(sections: Sequence[Section]) -> str:
    """A whole document, on paper as wide as its widest table."""
    lines, width = [], float(_A4_WIDTH)
    for section in sections:
        lines.append(rf"\section*{{{latex_text(section.title)}}}")
        if section.rows:
            columns = [_boxes(column, inf, inf) for column in section.columns]
            # Its text has 10 points, and its columns stand further apart.
            width = max(width, 90 + sum(1.3 * column.width + 7 for column in columns))
            widest = (max(column.cells, key=lambda box: box.width).latex for column in columns)
            fields = _tabular(section, columns, range(len(section.rows)))
            lines.append(_LONG_TABLE % {**fields, "widest": " & ".join(widest)})
        lines += [latex_text(note) + r"\par" for note in section.notes]
    return _DOCUMENT % {"width": min(width, _WIDEST_PAPER), "body": "\n".join(lines)}


def to_fragment(sections: Sequence[Section], name: str) -> str:
    """The floats are labelled tab:`name`, tab:`name`-2 and so on."""
    label = "tab:" + re.sub(r"[^A-Za-z0-9_+-]", lambda c: f".{ord(c[0]):x}", name)
    lines = [r"% Needs \usepackage{booktabs,graphicx}."]
    floats = [each for section in sections if section.rows for each in _floats(section)]
    for number, fields in enumerate(floats, 1):
        lines.append(_FLOAT % {**fields, "label": label if number == 1 else f"{label}-{number}"})
        if number % _MOST_WAITING == 0:
            lines.append(r"\clearpage")
    if not floats:
        lines += [f"% {latex_text(note)}" for section in sections for note in section.notes]
    return "\n".join(lines) + "\n"


def _floats(section: Section) -> Iterator[dict[str, str | float]]:
    """The fields of _FLOAT, for each part of the table."""
    for layout in _LAYOUTS:
        columns = [_boxes(column, layout.cell_width) for column in section.columns]
        if sum(column.width for column in columns) <= layout.room:
            break
    caption = ceil(1.3 * (_width(section.title) + 120) / layout.width) * _CAPTION_LINE
    notes = sum(ceil(_width(note) / (layout.width - 20)) for note in section.notes) * _NOTE_LINE
    parts = [
        (group, rows)
        for group in _column_groups(columns, layout.room)
        for rows in _row_groups(group, _HEIGHT - _RULES - caption - notes)
    ]
    for number, (group, rows) in enumerate(parts, 1):
        part = f" (part {number} of {len(parts)})" if len(parts) > 1 else ""
        spare = (layout.room - sum(column.width for column in group)) / len(group)
        yield {
            **_tabular(section, group, rows),
            "kind": "table" if layout.width == _COLUMN else "table*",
            "caption": _prose(section.title + part),
            "size": layout.size,
            "padding": (_PADDING + min(max(0.8 * spare, 0), 7)) / 2,
            "notes": "\n".join(_prose(note) + r"\par" for note in section.notes),
        }


def _tabular(section: Section, columns: list[_Boxes], rows: Sequence[int]) -> dict[str, str]:
    lines: list[str] = []
    for row in rows:
        if lines and row == len(section.rows) - section.n_totals:
            lines.append(r"\midrule")
        lines.append(" & ".join(column.cells[row].latex for column in columns) + r" \\")
    return {
        "sides": "".join(column.side for column in columns),
        "header": " & ".join(column.heading.latex for column in columns) + r" \\",
        "rows": "\n".join(lines),
    }


def _boxes(column: Column, cell_width: float, heading_width: float = 62) -> _Boxes:
    """A heading is wrapped at `heading_width`, or at the width of its cells if that is more."""
    side, has_marks = column.side[0], any(cell.mark for cell in column.cells)
    if isinstance(column, TextColumn):
        cells = [_text_box(cell, cell_width, side, "t") for cell in column.cells]
    else:
        cells = [_number_box(cell, has_marks) for cell in column.cells]
    width = max(cell.width for cell in cells)
    heading = _text_box(Cell(column.heading), max(width, heading_width), side, "b")
    return _Boxes(side, heading, cells, max(width, heading.width) + _PADDING)


@lru_cache(maxsize=4096)  # Names repeat, and several layouts are tried.
def _text_box(cell: Cell, width: float, side: str, anchor: str) -> _Box:
    lines = wrapped(cell.text, width, _width)
    if len(lines) > _MOST_LINES:
        lines[_MOST_LINES - 1 :] = ["..."]
    latex = r"\\".join(map(latex_text, lines))
    if len(lines) > 1:
        latex = rf"\begin{{tabular}}[{anchor}]{{@{{}}{side}@{{}}}}{latex}\end{{tabular}}"
    return _in_weight_of(cell, _Box(latex, max(map(_width, lines)), len(lines)))


@lru_cache(maxsize=4096)
def _number_box(cell: Cell, has_marks: bool) -> _Box:
    """Its mark and its count of runs become superscripts."""
    latex = re.sub(r"(?<![\w}])\{-\}(?=\d)", "$-$", latex_text(cell.text))
    latex = latex.replace(r" $\pm$ ", r"\,$\pm$\,")
    width = _width(cell.text) + 3.5 * (cell.text.count("-") - cell.text.count("±"))
    if has_marks:  # In front, it would read as a sign. Unmarked cells keep its room.
        sign = f"$^{{{cell.mark}}}$" if cell.mark else ""
        latex, width = rf"{latex}\makebox[6pt][l]{{{sign}}}", width + 6
    if cell.runs:
        latex, width = f"$^{{{cell.runs}}}${latex}", width + 3 * len(cell.runs)
    return _in_weight_of(cell, _Box(latex, width))


def _in_weight_of(cell: Cell, box: _Box) -> _Box:
    return _Box(rf"\textbf{{{box.latex}}}", 1.15 * box.width, box.n_lines) if cell.bold else box


@lru_cache(maxsize=4096)
def _width(text: str) -> float:
    if len(text) != 1:
        return sum(map(_width, text))
    return _CHARACTER_WIDTHS.get(text, 40 if "U+" in latex_text(text) else 4.5)


def _prose(text: str) -> str:
    """A long name may break anywhere."""
    words = (wrapped(word, 60, _width) if _width(word) > 120 else [word] for word in text.split())
    return " ".join(r"\hspace{0pt}".join(map(latex_text, parts)) for parts in words)


def _column_groups(columns: list[_Boxes], room: float) -> list[list[_Boxes]]:
    sides = "".join(column.side for column in columns)
    n_names = min(len(sides) - len(sides.lstrip("l")), _MOST_REPEATED, len(sides) - 1)
    names, rest = columns[:n_names], columns[n_names:]
    groups = _even_groups([c.width for c in rest], room - sum(name.width for name in names))
    return [[*names, *(rest[index] for index in group)] for group in groups]


def _row_groups(columns: list[_Boxes], room: float) -> list[list[int]]:
    rows = zip(*([column.heading, *column.cells] for column in columns), strict=True)
    heading, *heights = (_LINE * max(box.n_lines for box in row) for row in rows)
    return _even_groups(heights, room - heading)


def _even_groups(sizes: list[float], room: float) -> list[list[int]]:
    """Indices in order, in as few groups as fit the room, and those about equally full."""
    choices = (_full_groups(sizes, room * twentieths / 20) for twentieths in range(10, 21))
    return min(choices, key=len)


def _full_groups(sizes: list[float], room: float) -> list[list[int]]:
    groups: list[list[int]] = []
    used = inf
    for index, size in enumerate(sizes):
        if used + size > room:
            groups.append([])
            used = 0
        groups[-1].append(index)
        used += size
    return groups
