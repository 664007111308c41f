"""Relative fitness along a parameter grid: the paper's Figure 4."""

from math import ceil

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from numpy.polynomial import Polynomial

from gpclust.analysis.figures.panels import Panel, note_figure, panel_figure
from gpclust.analysis.figures.style import Style, method_styles
from gpclust.analysis.figures.text import fitted, gap_sentences, inches, seeds_phrase
from gpclust.analysis.results import Experiment
from gpclust.analysis.tables.sweep import NO_GRID, RELATIVE_FITNESS, grid_points

CAPTION = (
    "The mean at each value of the grid. Fitness is relative to the first (the dotted line). A "
    "grey curve is a fitted parabola."
)
_LEAST_FOR_A_TREND = 5


def draw(experiment: Experiment) -> Figure:
    table = grid_points(experiment)
    if table.empty:
        return note_figure(NO_GRID)
    scores = experiment.scores[experiment.rank_by or "fitness"]
    is_relative = scores.name == "fitness"
    label = (RELATIVE_FITNESS if is_relative else scores.measure).label
    if is_relative:
        table = table.assign(mean=table["relative_fitness"], std=table["relative_std"])
    # A series looks like the study's method of that name, or else like its first point.
    known = {method for methods in experiment.study_methods for method in methods}
    firsts = table.groupby("series", sort=False)["method"].first()
    likes = firsts.mask(firsts.index.isin(known), firsts.index)
    styles = likes.map(method_styles(experiment.study_methods, likes).get).to_dict()
    panels = list(table.groupby(["dataset", "parameter"], sort=False))
    runs = scores.outcomes[scores.outcomes["method"].isin(table["method"])]
    seeds = seeds_phrase(table["n_runs"], "standard deviation")
    title = [seeds.capitalize(), *gap_sentences(runs, "are left out")]
    labels = [Panel(dataset, parameter, label) for (dataset, parameter), _ in panels]
    figure, axes = panel_figure(labels, styles, title)
    n_columns = sum(panel.get_position().y0 == axes[0].get_position().y0 for panel in axes)
    for panel, ((_, parameter), rows) in zip(axes, panels, strict=False):
        values = table.loc[table["parameter"] == parameter, "value"].unique().tolist()
        if is_relative:
            panel.axhline(1, color="0.3", linestyle=":", linewidth=1)
        _draw_panel(panel, rows, styles, values)
        _label_values(panel, values, figure.get_figwidth() / n_columns - 0.45)
    return figure


def _draw_panel(
    panel: Axes, rows: pd.DataFrame, styles: dict[str, Style], values: list[str]
) -> None:
    """Values are evenly spaced in the grid's order, as they need not be numbers."""
    for name, own in rows.groupby("series", sort=False):
        own = own.sort_values("value", key=lambda column: column.map(values.index))
        places = own["value"].map(values.index)
        panel.errorbar(places, own["mean"], own["std"].fillna(0), elinewidth=0.7, **styles[name])
        if len(styles) == 1 and _has_trend(own):
            trend = Polynomial.fit(places, own["mean"], 2)
            panel.plot(*trend.linspace(), color="0.75", linewidth=2, zorder=1)


def _label_values(panel: Axes, values: list[str], width: float) -> None:
    """As many as fit side by side in `width` inches."""
    labels = [fitted(value, max(width / len(values) - 0.05, 0.4), 2) for value in values]
    step = ceil(len(values) * (max(map(inches, labels)) + 0.04) / width)
    panel.set_xticks(np.arange(len(values))[::step], labels[::step])


def _has_trend(rows: pd.DataFrame) -> bool:
    numbers = pd.to_numeric(rows["value"], errors="coerce")
    is_ordered = numbers.is_monotonic_increasing or numbers.is_monotonic_decreasing
    return len(rows) >= _LEAST_FOR_A_TREND and is_ordered and rows["mean"].notna().all()
