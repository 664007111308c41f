"""t-SNE maps of the true and the found clusters: the paper's Figures 7 and 8."""

from collections.abc import Collection, Iterator
from math import ceil
from typing import NamedTuple

import numpy as np
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.patheffects import withStroke
from scipy.optimize import linear_sum_assignment

from gpclust.analysis.figures.panels import MOST_PANELS, note_figure
from gpclust.analysis.figures.style import COLUMN_WIDTH, N_POINT_STYLES, PAGE_WIDTH, point_style
from gpclust.analysis.figures.text import fitted, height, run_title
from gpclust.analysis.map_points import ALL_FEATURES, features_key, read_points
from gpclust.analysis.results import Experiment
from gpclust.runtime.wording import counted

CAPTION = (
    "t-SNE maps of up to 1,500 rows, with the clusters of each method's middle run: on all "
    "features, then on just those that its formulas read. One or two features are shown as they "
    "are. A cluster takes the number, shape and colour of the true one that it matches best; "
    "grey is noise. A number is left out where there is no room for it."
)
_TITLE_INCHES = 1.45
_MOST_NUMBERED = 50  # In a dense cluster the shapes merge, and in grey only a number tells.
_DIGIT_WIDTH, _DIGIT_HEIGHT = 0.042, 0.075  # in the units of a map, which spans 0 to 1


class _Panel(NamedTuple):
    title: str
    features: str
    labels: np.ndarray


def draw(experiment: Experiment) -> Figure:
    dataset, points = experiment.datasets.index[0], read_points(experiment)
    maps = dict(list(points[points["dataset"] == dataset].groupby("features")))
    if ALL_FEATURES not in maps:
        path = experiment.datasets["path"].iloc[0]
        return note_figure(f"These maps need the feature values that the runs had, in {path}.")
    on_all, on_own = _panels(experiment, maps)
    if not on_all:
        return note_figure("These maps need the labels of a finished run, and there are none.")
    # An even number of columns keeps a method's own map beside the truth on the same features.
    spacer = [None] if on_own and len(on_all) % 2 else []
    panels = [*on_all, *spacer, *on_own][:MOST_PANELS]
    n_columns = min(len(panels), 2) if len(panels) <= 6 else 4
    n_rows, width = ceil(len(panels) / n_columns), COLUMN_WIDTH if n_columns <= 2 else PAGE_WIDTH
    heading = fitted(dataset, width - 0.1)
    each = width / n_columns + max(height(panel.title) for panel in panels if panel) + 0.05
    figure = Figure(figsize=(width, n_rows * each + height(heading) + 0.1))
    figure.suptitle(heading, fontsize="medium")
    for place, panel in enumerate(panels, 1):
        if panel:
            axes = figure.add_subplot(n_rows, n_columns, place, title=panel.title)
            _scatter(axes, maps[panel.features], panel.labels)
    return figure


def matched(labels: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """`labels`, with each cluster numbered as its true partner, and the rest after them."""
    both = (labels >= 0) & (truth >= 0)
    shared = pd.crosstab(labels[both], truth[both])
    rows, columns = linear_sum_assignment(shared.to_numpy(), maximize=True)
    overlap = shared.to_numpy()[rows, columns] > 0
    rows, columns = rows[overlap], columns[overlap]
    numbers = {-1: -1} | dict(zip(shared.index[rows], shared.columns[columns], strict=True))
    others = np.setdiff1d(labels, list(numbers))
    numbers |= {label: truth.max() + 1 + i for i, label in enumerate(others)}
    return np.array([numbers[label] for label in labels])


def _panels(experiment: Experiment, mapped: Collection[str]) -> tuple[list[_Panel], list[_Panel]]:
    """Those on all features, and those on the features that a method reads."""
    truth = experiment.datasets["labels"].iloc[0]
    everything = f"all {counted(experiment.datasets['n_features'].iloc[0], 'feature')}"
    on_all = [] if truth is None else [_Panel(f"Truth\non {everything}", ALL_FEATURES, truth)]
    on_own = []
    for _, run in experiment.with_labels(experiment.typical_runs()).iterrows():
        labels = run["labels"] if truth is None else matched(run["labels"], truth)
        title = "\n".join(fitted(line, _TITLE_INCHES) for line in run_title(experiment, run))
        key = features_key(run["features_used"])
        own = counted(len(run["features_used"]), "feature")
        on_all.append(_Panel(f"{title}\non {everything}", ALL_FEATURES, labels))
        if key not in mapped:
            continue
        if truth is not None:
            whose = fitted(f"of {run['method']}", _TITLE_INCHES)
            on_own.append(_Panel(f"Truth\non the {own}\n{whose}", key, truth))
        on_own.append(_Panel(f"{title}\non its {own}", key, labels))
    return on_all, on_own


def _scatter(axes: Axes, points: pd.DataFrame, labels: np.ndarray) -> None:
    shown = labels[points["row"]]
    for index, own in points.groupby(np.where(shown < 0, -1, shown % N_POINT_STYLES)):
        style = {**point_style(index, 2.6), "markeredgewidth": 0.1}
        if index < 0:
            style |= {"color": "0.7", "marker": "."}
        axes.plot(own["x"], own["y"], **style)
    for label, place in _number_places(points[["x", "y"]].to_numpy(), shown):
        tag = axes.annotate(str(label), place, (3, 2), textcoords="offset points", size=6)
        tag.set_path_effects([withStroke(linewidth=1.8, foreground="white")])
    axes.set(xticks=[], yticks=[], xlim=(-0.04, 1.07), ylim=(-0.04, 1.07), aspect="equal")
    axes.spines[:].set(visible=True, color="0.8")


def _number_places(
    points: np.ndarray, labels: np.ndarray
) -> Iterator[tuple[int, tuple[float, float]]]:
    """Each cluster's most central point with room for its number, from the largest cluster down.

    Two numbers that touch read as a third, so a cluster with no room goes without.
    """
    by_size = pd.Series(labels[labels >= 0]).value_counts().index
    room = (_DIGIT_WIDTH * (len(str(labels.max())) + 0.5), _DIGIT_HEIGHT)
    is_free = np.ones(len(points), bool)
    for label in by_size if len(by_size) <= _MOST_NUMBERED else ():
        is_own = labels == label
        middle, free = np.median(points[is_own], axis=0), points[is_own & is_free]
        if len(free):
            x, y = free[abs(free - middle).sum(axis=1).argmin()]
            is_free &= (abs(points - (x, y)) >= room).any(axis=1)
            yield label, (x, y)
