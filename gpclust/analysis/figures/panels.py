"""Figures of a column's width, with small panels below a legend."""

from collections.abc import Mapping, Sequence
from math import ceil
from typing import NamedTuple

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from gpclust.analysis.figures.style import COLUMN_WIDTH, PAGE_WIDTH, Style
from gpclust.analysis.figures.text import LINE_INCHES, fitted, height, inches

MOST_PANELS = 60
_MOST_IN_LEGEND = 24
# In inches. The tallest figure leaves room for a caption on a page of LaTeX's article class.
_TALLEST, _AXIS, _HANDLE, _LOWEST_PANEL = 7.0, 0.3, 0.38, 0.6
_SHORT_TITLE, _WITH_OWN_YLABEL = 1.0, 1.5


class Panel(NamedTuple):
    title: str
    xlabel: str
    ylabel: str


def note_figure(note: str) -> Figure:
    """Stands where there is nothing to draw, since the workflow expects the file."""
    text = fitted(note, COLUMN_WIDTH - 0.2, 8)
    figure = Figure(figsize=(COLUMN_WIDTH, 0.3 + height(text)))
    figure.text(0.5, 0.5, text, ha="center", va="center")
    return figure


def add_legend(figure: Figure, series: Mapping[str, Style], title: list[str]) -> None:
    """Above the panels, under the sentences of `title`. The figure grows by its height."""
    width = figure.get_figwidth() - 0.1
    names = [fitted(name, width - _HANDLE) for name in series][:_MOST_IN_LEGEND]
    if len(names) < len(series):
        title = [*title, f"The key has the first {len(names)} of {len(series)}"]
    n_columns = max(int(width // (_HANDLE + max(map(inches, names)))), 1)
    n_rows, heading = ceil(len(names) / n_columns), fitted(". ".join(title), width, 6)
    figure.legend(
        [Line2D([], [], **style) for style in series.values()][: len(names)],
        names,
        title=heading or None,
        loc="outside upper center",
        ncols=ceil(len(names) / n_rows),
        **{"handlelength": 2.2, "handletextpad": 0.4, "columnspacing": 1, "labelspacing": 0.25},
        **{"borderpad": 0, "borderaxespad": 0.4},
    )
    rows = sum(sorted(map(height, names))[-n_rows:]) + 0.02 * n_rows
    figure.set_figheight(figure.get_figheight() + rows + height(heading) + 0.05)


def panel_figure(
    panels: Sequence[Panel], series: Mapping[str, Style], title: list[str], least_width: float = 1.0
) -> tuple[Figure, list[Axes]]:
    """Labelled, empty panels, at most MOST_PANELS. Too many for one column span both."""
    if len(panels) > MOST_PANELS:
        title = [*title, f"These are the first {MOST_PANELS} of {len(panels)} panels"]
    panels = panels[:MOST_PANELS]
    grids = [(COLUMN_WIDTH, n) for n in (1, 2, 3)] + [(PAGE_WIDTH, n) for n in range(1, 7)]
    grids = [(width, n) for width, n in grids if width / n >= min(least_width, PAGE_WIDTH)]
    # The grids whose panels are not too flat, or else the densest.
    grids = [
        (width, n)
        for width, n in grids
        if ceil(len(panels) / n) * min(0.75 * width / n, 2.4) <= _TALLEST - 1
    ] or grids[-1:]
    # Of those, the first with room for a short title and a panel's own label, or else the widest.
    needed = _AXIS + min(max(inches(panel.title) for panel in panels), _SHORT_TITLE)
    if len({panel.ylabel for panel in panels}) > 1:
        needed = max(needed, _WITH_OWN_YLABEL)
    width, n_columns = max(grids, key=lambda grid: min(grid[0] / grid[1], needed))
    n_rows = ceil(len(panels) / n_columns)
    figure = Figure(figsize=(width, 0.001))
    add_legend(figure, series, title)
    titles = [fitted(panel.title, width / n_columns - _AXIS) for panel in panels]
    rows = (titles[start : start + n_columns] for start in range(0, len(titles), n_columns))
    fixed = figure.get_figheight() + _AXIS + sum(max(map(height, r)) - LINE_INCHES for r in rows)
    each = max(min(0.6 * width / n_columns + 0.2, 2.1, (_TALLEST - fixed) / n_rows), _LOWEST_PANEL)
    figure.set_figheight(fixed + n_rows * each)
    grid, axes = figure.add_gridspec(n_rows, n_columns), []
    for place, panel in enumerate(panels):
        own = figure.add_subplot(grid[place])
        own.set_title(titles[place], y=1)  # A given place spares the search for one.
        own.yaxis.set_major_locator(MaxNLocator(5 if each > 1.3 else 3, steps=[1, 2, 2.5, 5, 10]))
        below = panels[place + n_columns :][:1]
        if not below or below[0].xlabel != panel.xlabel:
            own.set_xlabel(fitted(panel.xlabel, width / n_columns - _AXIS, 2))
        if place % n_columns == 0 or panels[place - 1].ylabel != panel.ylabel:
            own.set_ylabel(fitted(panel.ylabel, each - 0.1, 2))
        axes.append(own)
    return figure, axes
