"""The best individual's scores against the evaluations spent, on which searches compare fairly."""

import pandas as pd
from matplotlib.figure import Figure

from gpclust.analysis.figures.curves import draw_curves, fitness_points
from gpclust.analysis.figures.panels import note_figure
from gpclust.analysis.results import Experiment

CAPTION = (
    "The best individual so far, against the number of distinct individuals scored. It is the best "
    "by the method's own objective. A band is one standard deviation over seeds."
)


def draw(experiment: Experiment) -> Figure:
    """Each tracked score, or else the objective."""
    history = experiment.generations.dropna(subset="evaluations")
    if history.empty:
        return note_figure("No finished run of this experiment records its evaluations.")
    notes: list[str] = []
    if experiment.tracked:
        points = pd.concat(
            history.assign(value=history[name], axis=experiment.measures[name].label)
            for name in experiment.tracked
        )
        points = points.dropna(subset="value").sort_index(kind="stable")
    else:
        points, notes = fitness_points(experiment, history)
    return draw_curves(experiment, points, "evaluations", "standard deviation", notes)
