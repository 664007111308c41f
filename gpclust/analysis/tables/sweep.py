"""Fitness along a parameter grid, relative to its first value: the data of the paper's Figure 4."""

import json

import pandas as pd

from gpclust.analysis.measures import Measure
from gpclust.analysis.notes import gap_notes
from gpclust.analysis.results import Experiment
from gpclust.analysis.scores import CELL, are_best, shown_cells, shown_means
from gpclust.analysis.sections import Column, Section, Table, TextColumn, typed_frame
from gpclust.runtime.wording import counted

NO_GRID = "No method in this experiment has a grid of parameters."
RELATIVE_FITNESS = Measure("Relative fitness", 3, better=1)
_OVER_WHOLE_ROWS = (
    "The last row is over the datasets that have every value, and a score for every run."
)
_SERIES = ["series", "parameter"]
_POSITION = dict.fromkeys(("experiment", *CELL, *_SERIES, "value"), "str")


def sweep(experiment: Experiment) -> Table:
    frame, sections, findings = grid_points(experiment), [], []
    if frame.empty:
        return Table(frame, [Section(f"Sweep in {experiment.name}", [], [NO_GRID])])
    for (series, parameter), points in frame.groupby(_SERIES, sort=False):
        for name in dict.fromkeys(["fitness", experiment.ranked.name, "ari"]):
            cells = cells_along(experiment, name, points)
            if len(cells):
                sections.append(_section(experiment, name, cells, f"{series} by {parameter}"))
            if name == (experiment.rank_by or "fitness"):
                findings += _best_value(experiment, name, cells, series, parameter)
    return Table(frame, sections, findings)


def grid_points(experiment: Experiment) -> pd.DataFrame:
    """A row for each dataset and grid point. A series varies its grid's first parameter alone."""
    firsts = experiment.runs.drop_duplicates(CELL)[[*CELL, "grid_point"]]
    rows = [
        {"experiment": experiment.name, "dataset": dataset, **_position(method, json.loads(point))}
        for dataset, method, point in firsts.itertuples(index=False)
        if json.loads(point)
    ]
    frame = typed_frame(rows, _POSITION)
    fitness, ari, ranked = (
        frame[CELL].merge(experiment.scores[name].cells, how="left")
        for name in ("fitness", "ari", experiment.ranked.name)
    )
    # A dataset that lacks its series' first value has nothing to be relative to.
    is_first = frame["value"] == frame.groupby(_SERIES)["value"].transform("first")
    first = fitness["mean"].where(is_first & (fitness["mean"] > 0))
    first = first.groupby([frame[key] for key in ("dataset", *_SERIES)]).transform("max")
    return frame.assign(
        n_runs=fitness["n_runs"],
        fitness_mean=fitness["mean"],
        fitness_std=fitness["std"],
        ari_mean=ari["mean"],
        relative_fitness=fitness["mean"] / first,
        relative_std=fitness["std"] / first,
        measure=experiment.ranked.name,
        mean=ranked["mean"],
        std=ranked["std"],
    )


def cells_along(experiment: Experiment, name: str, points: pd.DataFrame) -> pd.DataFrame:
    """The cells of a measure at these `grid_points`. Fitness is relative to the first value."""
    position = points[[*CELL, *_SERIES, "value", "relative_fitness", "relative_std"]]
    cells = position.merge(experiment.scores[name].cells)
    if name == "fitness":
        return cells.assign(mean=cells["relative_fitness"], std=cells["relative_std"])
    return cells


def _position(method: str, point: dict[str, object]) -> dict[str, str]:
    (parameter, value), *others = (
        (name, value if isinstance(value, str) else json.dumps(value))
        for name, value in point.items()
    )
    series = method[: method.rindex(f"({parameter}=")]
    if others:
        series += f"({', '.join(f'{name}={fixed}' for name, fixed in others)})"
    return {"method": method, "series": series, "parameter": parameter, "value": value}


def _whole_means(cells: pd.DataFrame) -> pd.DataFrame:
    """The means by dataset and value, on the datasets where no value lacks one or lost a run."""
    whole = cells.assign(mean=cells["mean"].mask(cells["n_lost"] > 0))
    grid = whole.pivot(index="dataset", columns="value", values="mean")
    return grid[cells["value"].unique()].dropna()


def _section(experiment: Experiment, name: str, cells: pd.DataFrame, along: str) -> Section:
    measure, note = experiment.measures[name], "Mean ± standard deviation over runs"
    if name == "fitness":
        measure, note = RELATIVE_FITNESS, f"{note}, over the mean at {cells['value'].iloc[0]}"
    datasets, whole = cells["dataset"].unique(), _whole_means(cells)
    shown = shown_cells(
        cells.assign(method=cells["value"], is_best=are_best(cells, measure)), measure
    )
    means = shown_means(whole.mean(), measure)
    columns: list[Column] = [TextColumn("Dataset", [*datasets, "Mean"])]
    for value in whole.columns:
        own = [shown.get((dataset, value), "") for dataset in datasets]
        columns.append(Column(value, [*own, means.get(value, "")]))
    notes = [f"{note}; {measure.direction}. Bold is a row's best.", *gap_notes(experiment, [name])]
    if len(whole) < len(datasets):
        notes.append(_OVER_WHOLE_ROWS)
    return Section(f"{measure.heading} of {along}", columns, notes, n_totals=1)


def _best_value(
    experiment: Experiment, name: str, cells: pd.DataFrame, series: str, parameter: str
) -> list[str]:
    measure, whole = experiment.measures[name], _whole_means(cells)
    if whole.empty:
        return []
    means = whole.mean()
    best, first = (measure.better * means).idxmax(), means.index[0]
    sentence = f"The {measure.word} of {series} is {measure.best} at {parameter}={best}"
    if best != first and name == "fitness":
        sentence += f", {means[best]:.2f} times that at {first}"
    elif best != first:
        sentence += f", {measure.text(means[best])} against {measure.text(means[first])} at {first}"
    return [f"{sentence}, on average over {counted(len(whole), 'dataset')}."]
