"""Each method's scores over its seeds, on each dataset."""

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.cbook import boxplot_stats
from matplotlib.collections import LineCollection, PolyCollection
from matplotlib.colors import to_rgba
from matplotlib.figure import Figure

from gpclust.analysis.figures.panels import Panel, note_figure, panel_figure
from gpclust.analysis.figures.style import Style, method_styles
from gpclust.analysis.notes import lettered_methods, why_unranked
from gpclust.analysis.results import Experiment

CAPTION = (
    "Scores over seeds. The marker is the median, and the box spans the quartiles. Whiskers reach "
    "the last run within 1.5 boxes of it, and dots are the runs beyond. A number below a box "
    "counts the runs that have no score."
)
_MOST_METHODS = 24
_HALF_BOX = 0.36


def draw(experiment: Experiment) -> Figure:
    runs, measure = experiment.ranked.outcomes, experiment.ranked.measure
    if runs.empty:
        return note_figure(why_unranked(experiment.ranked))
    firsts, n_seeds = runs.drop_duplicates("method"), runs["seed"].nunique()
    subject = f"{measure.heading} over {n_seeds} seeds" if n_seeds > 1 else "One seed"
    title = [f"{subject} ({measure.direction})" if measure.better < 0 else subject]
    if runs["score"].isna().any():
        title.append("A number counts runs without a score")
    if len(firsts) > _MOST_METHODS:
        title.append(f"These are the first {_MOST_METHODS} of {len(firsts)} methods")
    firsts = firsts.head(_MOST_METHODS)
    styles = method_styles(experiment.study_methods, firsts["method"], linestyle="")
    datasets = dict(list(runs.groupby("dataset", sort=False)))
    panels = [Panel(name, "", measure.label) for name in datasets]
    series = dict(zip(lettered_methods(firsts), styles.values(), strict=True))
    figure, axes = panel_figure(panels, series, title, 0.35 + 0.11 * len(styles))
    for panel, own in zip(axes, datasets.values(), strict=False):
        _draw_panel(panel, own, styles)
    return figure


def _draw_panel(panel: Axes, runs: pd.DataFrame, styles: dict[str, Style]) -> None:
    """`Axes.boxplot` makes seven artists of a box, which is slow for some hundreds."""
    boxes, whiskers, colours = [], [], []
    methods, scores = runs["method"].to_numpy(), runs["score"].to_numpy()
    for x, (method, style) in enumerate(styles.items()):
        own, colour = scores[methods == method], style["color"]
        n_gaps = np.isnan(own).sum()
        if n_gaps:
            along = ("data", "axes fraction")
            below = panel.annotate(str(n_gaps), (x, 0), (0, -2), along, "offset points")
            below.set(ha="center", va="top", color=colour)
        if n_gaps == len(own):
            continue
        (box,) = boxplot_stats(own[~np.isnan(own)])
        left, right, low, high = x - _HALF_BOX, x + _HALF_BOX, box["q1"], box["q3"]
        boxes.append([(left, low), (right, low), (right, high), (left, high)])
        whiskers += [[(x, box["whislo"]), (x, low)], [(x, high), (x, box["whishi"])]]
        colours.append(colour)
        panel.plot(x, box["med"], **style)
        if len(box["fliers"]):
            panel.plot([x] * len(box["fliers"]), box["fliers"], ".", color=colour, markersize=2)
    fills = [to_rgba(colour, 0.2) for colour in colours]
    panel.add_collection(PolyCollection(boxes, facecolors=fills, edgecolors=colours, lw=0.6))
    panel.add_collection(LineCollection(whiskers, colors=np.repeat(colours, 2).tolist(), lw=0.7))
    panel.margins(y=0.1)
    panel.set(xlim=(-0.6, len(styles) - 0.4), xticks=[])
    if not boxes:
        panel.set_yticks([])
        panel.text(0.5, 0.5, "no scores", ha="center", va="center", transform=panel.transAxes)
