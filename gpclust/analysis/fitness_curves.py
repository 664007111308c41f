"""The figure of fitness by generation."""

import json
import textwrap
from math import ceil

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.ticker import MaxNLocator

from gpclust.analysis.results import Experiment
from gpclust.analysis.style import series_style

MOST_PANELS = 60
_PANEL_INCHES = (3.1, 2.4)
_LEAST_WIDTH_INCHES = 6.2
_INCHES_A_CHARACTER = 0.075
_MARKERS_A_CURVE = 5


def mean_curve(generations: pd.DataFrame) -> pd.DataFrame:
    """One method's `mean` best fitness over seeds and its standard `error`, by generation."""
    by_seed = generations.pivot(index="generation", columns="seed", values="best_fitness")
    # A run that stopped early keeps its last value; dropping it would move the mean.
    by_seed = by_seed.ffill().replace([np.inf, -np.inf], np.nan)
    return pd.DataFrame({"mean": by_seed.mean(axis=1), "error": by_seed.sem(axis=1).fillna(0)})


def draw_fitness_curves(experiment: Experiment) -> Figure:
    """A panel for each dataset and objective, since different objectives share no scale."""
    if experiment.generations.empty:
        figure = Figure(figsize=(_LEAST_WIDTH_INCHES, 1))
        note = "No method in this experiment records a fitness by generation."
        figure.text(0.5, 0.5, note, ha="center", va="center")
        return figure
    generations = experiment.generations.merge(_objectives(experiment), on="method")
    methods = generations["method"].unique().tolist()
    panels = list(generations.groupby(["dataset", "objective"], sort=False))
    figure, axes = _frame(min(len(panels), MOST_PANELS), methods)
    for panel, ((dataset, objective), rows) in zip(axes, panels, strict=False):
        for method, own in rows.groupby("method", sort=False):
            _draw_curve(panel, mean_curve(own), methods.index(method), len(methods))
        panel.set(title=textwrap.fill(dataset, 36), xlabel="Generation")
        panel.set_ylabel(textwrap.fill(objective, 28))
        panel.xaxis.set_major_locator(MaxNLocator(5, steps=[1, 2, 5], integer=True, min_n_ticks=1))
    figure.suptitle(_caption(generations, len(panels)), fontsize="medium")
    return figure


def _objectives(experiment: Experiment) -> pd.DataFrame:
    """What each evolving method's curve measures."""
    runs = experiment.runs[
        experiment.runs["method"].isin(experiment.generations["method"].unique())
    ]
    rows = []
    for method, own in runs.groupby("method", sort=False):
        if np.allclose(own["objective_value"], own["fitness"], rtol=1e-6):
            name = "Fitness"
        elif objective := json.loads(own["parameters"].iloc[0]).get("objective"):
            name = f"Objective: {objective}"
        else:
            name = f"Objective of {own['base_method'].iloc[0]}"
        rows.append((method, name))
    return pd.DataFrame(rows, columns=["method", "objective"])


def _frame(n_panels: int, methods: list[str]) -> tuple[Figure, list[Axes]]:
    """Empty panels above a legend."""
    n_columns = 2 if n_panels == 4 else min(n_panels, 3 if n_panels <= 9 else 4)
    n_rows = ceil(n_panels / n_columns)
    entry_width = 0.8 + _INCHES_A_CHARACTER * max(map(len, methods))
    width = max(n_columns * _PANEL_INCHES[0], _LEAST_WIDTH_INCHES, entry_width)
    legend_columns = int(width // entry_width)
    height = max(n_rows * _PANEL_INCHES[1], 3) + 0.4 + 0.2 * ceil(len(methods) / legend_columns)
    figure = Figure(figsize=(width, height))
    handles = [Line2D([], [], **series_style(i)) for i in range(len(methods))]
    figure.legend(
        handles, methods, loc="outside lower center", ncols=legend_columns, handlelength=3.5
    )
    return figure, [figure.add_subplot(n_rows, n_columns, i + 1) for i in range(n_panels)]


def _draw_curve(panel: Axes, curve: pd.DataFrame, index: int, n_methods: int) -> None:
    style = series_style(index)
    # Each method's markers start elsewhere, so that curves that coincide all stay visible.
    step = max(len(curve) // _MARKERS_A_CURVE, 1)
    panel.plot(curve.index, curve["mean"], markevery=(step * index // n_methods, step), **style)
    low, high = curve["mean"] - curve["error"], curve["mean"] + curve["error"]
    panel.fill_between(curve.index, low, high, color=style["color"], alpha=0.12, linewidth=0)


def _caption(generations: pd.DataFrame, n_panels: int) -> str:
    n_seeds = generations["seed"].nunique()
    caption = "Best individual of each generation: "
    caption += f"mean of {n_seeds} seeds ± standard error" if n_seeds > 1 else "one seed"
    if n_panels > MOST_PANELS:
        caption += f" (the first {MOST_PANELS} of {n_panels} panels)"
    return caption
