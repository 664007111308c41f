"""Mean ranks on a line, with bars that join the methods that cannot be told apart."""

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from gpclust.analysis.figures.panels import note_figure
from gpclust.analysis.figures.style import COLUMN_WIDTH, method_styles
from gpclust.analysis.figures.text import fitted, gap_sentences, height
from gpclust.analysis.notes import lettered_methods, why_unranked
from gpclust.analysis.results import Experiment
from gpclust.analysis.statistics import ALPHA
from gpclust.analysis.tables.rankings import ranks
from gpclust.runtime.wording import counted

CAPTION = (
    "Mean rank across datasets; further left is better. CD is the critical distance, by which "
    "mean ranks must differ in Nemenyi's test. A thick bar joins methods that Friedman's and "
    "Nemenyi's tests cannot tell apart."
)
_MOST_METHODS = 40
# In inches, which are also the vertical coordinates, downwards from the axis.
_NAME_WIDTH, _BAR_STEP, _RULER = 1.4, 0.07, -0.26


def draw(experiment: Experiment) -> Figure:
    if not 1 < experiment.runs["method"].nunique() <= _MOST_METHODS:
        return note_figure(f"This diagram needs from 2 to {_MOST_METHODS} methods.")
    table = ranks(experiment).frame.dropna(subset="mean_rank")
    if table.empty:
        return note_figure(why_unranked(experiment.ranked))
    places, distance = table["mean_rank"].to_numpy(), table["critical_difference"][0]
    # Nemenyi's test is made only after Friedman's finds a difference.
    groups = _alike(places, distance if table["friedman_p"][0] < ALPHA else np.inf)
    names = [fitted(name, _NAME_WIDTH, 2) for name in lettered_methods(table)]
    steps = np.array([height(name) + 0.04 for name in names])
    rows = _BAR_STEP * (len(groups) + 0.5) + steps.cumsum() - steps / 2
    top, bottom = -0.18 if np.isnan(distance) else _RULER - 0.16, rows[-1] + steps[-1] / 2
    title = fitted(_title(experiment, table), COLUMN_WIDTH - 0.1, 5)
    figure = Figure(figsize=(COLUMN_WIDTH, bottom - top + height(title) + 0.15))
    figure.suptitle(title, fontsize="medium")
    axes = figure.add_subplot()
    start, end = 1 - 0.04 * (len(table) - 1), len(table)
    styles = method_styles(experiment.study_methods, table["method"], linestyle="", markersize=6)
    for style, place, row in zip(styles.values(), places, rows, strict=True):
        axes.plot([place, place, start], [0, row, row], color=style["color"], linewidth=0.7)
        axes.plot(place, row, clip_on=False, **style)
    for number, group in enumerate(groups, 1):
        level = [number * _BAR_STEP] * len(group)
        axes.plot(group, level, color="0.15", linewidth=3.1, solid_capstyle="round")
    if not np.isnan(distance):
        axes.plot([1, 1 + distance], [_RULER] * 2, "k|-", label="CD", linewidth=0.9, markersize=5)
        axes.text(1, _RULER - 0.05, f"CD = {distance:.2f}", va="bottom")
        end = max(end, 1 + distance)
    axes.set(xlim=(start, end + 1 - start), ylim=(bottom, top))
    axes.set_yticks(rows, [f"{n}  {place:.2f}" for n, place in zip(names, places, strict=True)])
    axes.tick_params(left=False, bottom=False, labelbottom=False, top=True, labeltop=True)
    axes.xaxis.set_major_locator(MaxNLocator(8, integer=True))
    axes.spines[["left", "bottom"]].set_visible(False)
    axes.spines["top"].set(visible=True, position=("data", 0))
    axes.grid(False)
    return figure


def _alike(places: np.ndarray, distance: float) -> list[np.ndarray]:
    """The longest runs of sorted `places` that lie within `distance`, if they have two or more."""
    ends = np.searchsorted(places, places + distance + 1e-9)  # A gap can equal it.
    return [
        places[start:end]
        for start, end in enumerate(ends)
        if end > start + 1 and (start == 0 or end > ends[start - 1])
    ]


def _title(experiment: Experiment, table: pd.DataFrame) -> str:
    word, p = experiment.ranked.measure.word, table["friedman_p"][0]
    title = f"Mean rank by {word} on {counted(table['n_datasets'][0], 'dataset')}"
    if not p < ALPHA:
        title += ": no significant difference" if p >= ALPHA else ": too few to test"
    return ". ".join([title, *gap_sentences(experiment.ranked.outcomes, "rank last")])
