"""Fitness by generation: the paper's Figure 9."""

import json

import numpy as np
import pandas as pd
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

from gpclust.analysis.figures.panels import MOST_PANELS, Panel, note_figure, panel_figure
from gpclust.analysis.figures.style import method_styles
from gpclust.analysis.figures.text import seeds_phrase
from gpclust.analysis.results import Experiment
from gpclust.analysis.scores import CELL

CAPTION = "The fitness of each generation's best individual. A band is one standard error."
_MARKERS_A_CURVE = 3
# Any other parameter may change what the objective's values mean, so its curves are kept apart.
_LEAVE_THE_OBJECTIVE = {
    *("population_size", "generations", "time_limit", "random_state", "tournament_size"),
    *("n_elites", "selection", "crossover", "mutation", "mutation_rate", "callback", "parsimony"),
    *("search", "max_evaluations", "init", "aggregate", "size_objective", "max_trees"),
    *("functions", "representation", "n_trees", "max_depth", "max_width", "n_candidates", "scale"),
}


def draw(experiment: Experiment) -> Figure:
    if experiment.generations.empty:
        return note_figure("No finished run of this experiment records a fitness by generation.")
    points, notes = fitness_points(experiment, experiment.generations)
    return draw_curves(experiment, points, "generation", "standard error", notes)


def fitness_points(experiment: Experiment, history: pd.DataFrame) -> tuple[pd.DataFrame, list[str]]:
    """With an `axis` for each objective, since they share no scale, and notes for the title."""
    points = history.merge(_objectives(experiment), on=CELL)
    points["value"] = _without_parsimony(points["best_fitness"], points)
    notes = ["The penalty for size is taken out"] if points["parsimony"].any() else []
    # A panel for each objective must not push datasets off the page.
    panels = points.groupby(["dataset", "axis"])
    if panels.ngroups > MOST_PANELS and points["axis"].nunique() > 1:
        sizes = points["value"].abs().replace([0, np.inf], np.nan)
        largest = sizes.groupby(panels.ngroup()).transform("max").fillna(1)
        points = points.assign(value=points["value"] / largest, axis="Relative")
        notes.append("Each objective is divided by its largest size on the dataset")
    return points, notes


def draw_curves(
    experiment: Experiment, points: pd.DataFrame, x: str, spread: str, notes: list[str]
) -> Figure:
    """Each run's `value` against the column `x`, in a panel for each `dataset` and `axis`."""
    seeds = seeds_phrase(points.groupby(CELL)["seed"].nunique(), spread)
    title = [f"Best of each generation: {seeds}", *notes]
    planned = experiment.runs[experiment.runs["method"].isin(points["method"].unique())]
    n_gaps = (planned["status"] != "finished").sum()
    if n_gaps:
        title.append(f"Runs that did not finish ({n_gaps:,} of {len(planned):,}) are left out")
    styles = method_styles(experiment.study_methods, points["method"])
    panels = dict(list(points.groupby(["dataset", "axis"], sort=False)))
    labels = [Panel(dataset, x.capitalize(), axis) for dataset, axis in panels]
    figure, axes = panel_figure(labels, styles, title)
    for panel, rows in zip(axes, panels.values(), strict=False):
        for method, own in rows.groupby("method", sort=False):
            curve, style = mean_curve(own, x), styles[method]
            # Each method's markers start elsewhere, so that curves that coincide all stay visible.
            step = max(len(curve) // _MARKERS_A_CURVE, 1)
            start = step * list(styles).index(method) // len(styles)
            panel.plot(curve.index, curve["mean"], markevery=(start, step), **style)
            low, high = curve["mean"] - curve[spread], curve["mean"] + curve[spread]
            panel.fill_between(curve.index, low, high, color=style["color"], alpha=0.12, lw=0)
        n_ticks = 5 if len(panels) <= 2 else 3
        panel.xaxis.set_major_locator(
            MaxNLocator(n_ticks, steps=[1, 2, 5], integer=True, min_n_ticks=1)
        )
    return figure


def mean_curve(points: pd.DataFrame, x: str) -> pd.DataFrame:
    """One method's `mean` value over seeds and its spread, at each x of any seed."""
    # A generation that meets nothing new adds no evaluations.
    points = points.drop_duplicates([x, "seed"], keep="last")
    by_seed = points.pivot(index=x, columns="seed", values="value")
    # Every seed is in every mean: it starts with the last to start, and a run that stopped early
    # keeps its last value.
    by_seed = by_seed.ffill().loc[points.groupby("seed")[x].min().max() :]
    by_seed = by_seed.replace([np.inf, -np.inf], np.nan)
    spreads = {"standard error": by_seed.sem(axis=1), "standard deviation": by_seed.std(axis=1)}
    return pd.DataFrame(spreads).fillna(0).assign(mean=by_seed.mean(axis=1))


def _objectives(experiment: Experiment) -> pd.DataFrame:
    """By dataset and method: the `axis` that names what a curve measures, and its penalty."""
    runs = experiment.finished.merge(experiment.generations[CELL].drop_duplicates())
    settings = runs["parameters"].map(json.loads)
    named = settings.map(lambda own: own.get("objective"))
    runs = runs.assign(
        parsimony=settings.map(lambda own: own.get("parsimony") or 0), is_cost=named == "intra"
    )
    plain = _without_parsimony(runs["objective_value"], runs)
    is_fitness = pd.Series(np.isclose(plain, runs["fitness"], rtol=1e-6))
    axis = ("Objective: " + named.astype("str")).fillna(runs["base_method"] + " objective")
    runs["axis"] = axis.mask(is_fitness.groupby(runs["method"]).transform("all"), "Fitness")
    firsts = runs.drop_duplicates(CELL)
    for _, alike in firsts[firsts["axis"] != "Fitness"].groupby(["dataset", "axis"]):
        terms = pd.DataFrame(list(settings[alike.index]), alike.index, dtype=object).map(str)
        terms = terms.assign(data=alike["preparation"]).drop(
            columns=_LEAVE_THE_OBJECTIVE, errors="ignore"
        )
        for name in terms.columns[terms.nunique() > 1]:
            firsts.loc[alike.index, "axis"] += f", {name}=" + terms[name]
    return firsts[[*CELL, "axis", "parsimony", "is_cost"]]


def _without_parsimony(values: pd.Series, rows: pd.DataFrame) -> pd.Series:
    """Each node made a value worse by a share: nearer to 0 if it is a merit, and else further."""
    burden = 1 + rows["parsimony"] * rows["n_nodes"].fillna(0)
    return (values * burden).where((values > 0) != rows["is_cost"], values / burden)
