"""Each method's mean score against its run time."""

from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator

from gpclust.analysis.figures.panels import add_legend, note_figure
from gpclust.analysis.figures.style import COLUMN_WIDTH, method_styles
from gpclust.analysis.figures.text import fitted, gap_sentences
from gpclust.analysis.notes import lettered_methods, some_of, why_unranked
from gpclust.analysis.results import Experiment
from gpclust.analysis.tables.rankings import times

_MOST_METHODS = 24
CAPTION = (
    "Mean score against the time of a fit. The grey steps join the methods that no faster one "
    f"matches. An arrow marks a time that is a lower bound. At most the {_MOST_METHODS} best are "
    "shown."
)


def draw(experiment: Experiment) -> Figure:
    measure, table = experiment.ranked.measure, times(experiment).frame
    absent = list(table.loc[table["mean"].isna(), "method"])
    table = table.sort_values("mean", ascending=measure.better < 0, kind="stable")
    table = table.dropna(subset="mean").head(_MOST_METHODS)
    if table.empty:
        return note_figure(why_unranked(experiment.ranked))
    figure = Figure(figsize=(COLUMN_WIDTH, 2))
    axes = figure.add_subplot(xscale="log")
    front = table[table["unbeaten"] & ~table["seconds_at_least"]].sort_values("seconds")
    axes.step(front["seconds"], front["mean"], where="post", color="0.7", linewidth=1)
    styles = method_styles(experiment.study_methods, table["method"], linestyle="", markersize=7)
    for _, row in table.iterrows():
        point, style = (row["seconds"], row["mean"]), styles[row["method"]]
        axes.plot(*point, **style)
        if row["seconds_at_least"]:
            axes.annotate(
                "→", point, (4, 0), "data", "offset points", va="center", c=style["color"]
            )
    title = gap_sentences(experiment.ranked.outcomes, "count as the worst score")
    title += [f"No score: {some_of(absent)}"] if absent else []
    add_legend(figure, dict(zip(lettered_methods(table), styles.values(), strict=True)), title)
    least, most = table["seconds"].min() / 2, table["seconds"].max() * 2
    axes.set_xlim(least, most)
    ticks = (1,) if most > 100 * least else (1, 2, 5)
    axes.xaxis.set_major_locator(LogLocator(subs=ticks, numticks=6))
    # The usual labels of a log axis are formulas, which the style turns off.
    axes.xaxis.set_major_formatter("{x:g}")
    axes.minorticks_off()
    axes.margins(y=0.08)
    axes.set_xlabel("Seconds for a fit (geometric mean over datasets)")
    axes.set_ylabel(fitted(f"Mean {measure.word}{measure.arrow}", 1.6, 2))
    return figure
