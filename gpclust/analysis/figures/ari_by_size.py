"""The ARI, or the ranking score, as datasets grow wider or longer: the paper's Figure 10."""

import pandas as pd
from matplotlib.figure import Figure

from gpclust.analysis.figures.panels import Panel, note_figure, panel_figure
from gpclust.analysis.figures.style import method_styles
from gpclust.analysis.figures.text import gap_sentences, seeds_phrase
from gpclust.analysis.notes import lettered_methods, why_absent
from gpclust.analysis.results import Experiment

CAPTION = (
    "The score against the number of features, on datasets with about the same number of rows, and "
    "the other way round. Datasets of one size are pooled."
)
_NAMES = {"n_features": "features", "n_rows": "rows"}
_ABOUT_THE_SAME = 0.05


def draw(experiment: Experiment) -> Figure:
    scores = experiment.scores[experiment.rank_by or "ari"]
    word, label, planned = scores.measure.word, scores.measure.label, scores.outcomes
    if planned.empty:
        return note_figure(f"{why_absent(scores)}.")
    runs = planned.dropna(subset="or_worst").join(experiment.datasets[list(_NAMES)], on="dataset")
    runs = runs[runs["score"].notna().groupby(runs["method"]).transform("any")]
    if runs.empty:
        return note_figure(f"No run has its {word} yet.")
    firsts = runs.drop_duplicates("method")
    styles = method_styles(experiment.study_methods, firsts["method"])
    seeds = seeds_phrase(runs.groupby(["dataset", "method"]).size(), "standard deviation")
    title = [seeds.capitalize(), *gap_sentences(planned, "count as the worst score")]
    chosen, panels = {}, []
    for varied, held in zip(_NAMES, reversed(_NAMES), strict=True):
        chosen[varied] = _longest_series(runs, varied, held)
        least, most = chosen[varied][held].agg(["min", "max"])
        extent = f"{least:,}" if least == most else f"{least:,} to {most:,}"
        panels.append(Panel(f"{extent} {_NAMES[held]}", _NAMES[varied].capitalize(), label))
    series = dict(zip(lettered_methods(firsts), styles.values(), strict=True))
    figure, axes = panel_figure(panels, series, title)
    axes[1].sharey(axes[0])
    for panel, (varied, rows) in zip(axes, chosen.items(), strict=True):
        for method, own in rows.groupby("method", sort=False):
            line = own.groupby(varied)["or_worst"].agg(["mean", "std"]).fillna(0)
            panel.errorbar(line.index, line["mean"], line["std"], elinewidth=0.7, **styles[method])
    return figure


def _longest_series(runs: pd.DataFrame, varied: str, held: str) -> pd.DataFrame:
    """The runs at whichever size of `held` has the most sizes of `varied`, or else all runs."""
    near = (runs[(runs[held] / size - 1).abs() <= _ABOUT_THE_SAME] for size in runs[held].unique())
    longest = max(near, key=lambda chosen: chosen[varied].nunique())
    return longest if longest[varied].nunique() > 1 else runs
