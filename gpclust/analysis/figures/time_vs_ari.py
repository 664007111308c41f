"""Each method's mean score against its run time."""

from matplotlib.figure import Figure
from matplotlib.ticker import NullFormatter

from gpclust.analysis.display import marked_methods
from gpclust.analysis.figures.panels import INCHES_A_CHARACTER
from gpclust.analysis.figures.style import series_style
from gpclust.analysis.measures import SHOWN
from gpclust.analysis.results import Experiment
from gpclust.analysis.tables import time_vs_ari

CAPTION = (
    "Mean score against the time of a fit; up and left is better. The grey steps join the methods "
    "that no faster one matches."
)


def draw(experiment: Experiment) -> Figure:
    table = time_vs_ari.compute(experiment).sort_values("mean", ascending=False, kind="stable")
    names = marked_methods(table)
    width = 5.6 + INCHES_A_CHARACTER * max(map(len, names))
    figure = Figure(figsize=(width, max(3.8, 0.22 * len(names))))
    axes = figure.add_subplot(xscale="log")
    front = table[table["unbeaten"]].sort_values("seconds")
    axes.step(front["seconds"], front["mean"], where="post", color="0.7", linewidth=1)
    points = [
        axes.plot(seconds, mean, **series_style(i) | {"linestyle": "", "markersize": 10})[0]
        for i, (seconds, mean) in enumerate(zip(table["seconds"], table["mean"], strict=True))
    ]
    figure.legend(points, names, loc="outside right center")
    # The usual labels of a log axis are formulas, which the style turns off.
    axes.xaxis.set_major_formatter("{x:g}")
    narrow = table["seconds"].max() < 10 * table["seconds"].min()
    axes.xaxis.set_minor_formatter("{x:g}" if narrow else NullFormatter())
    axes.set_xlabel("Seconds for a fit (geometric mean over datasets)")
    axes.set_ylabel(f"Mean {SHOWN[experiment.measure].word}")
    return figure
