"""Kruskal-Wallis and then Dunn's test: the paper's Table 6."""

import pandas as pd

from gpclust.analysis.notes import gap_notes, lettered_methods, letters_note
from gpclust.analysis.permutations import AMPLE
from gpclust.analysis.results import Experiment
from gpclust.analysis.scores import CELL, FLAGS
from gpclust.analysis.sections import (
    Column,
    Section,
    Table,
    TextColumn,
    number,
    p_cell,
    typed_frame,
)
from gpclust.analysis.statistics import ALPHA, MOST_FOR_ALL_PAIRS, compare_methods

_TEST_NOTES = {
    "sign": "Sign: the runs of one method against the one score of a deterministic method.",
    "none": "None: there is nothing to test between two deterministic methods, or with a single "
    "run of a random one.",
}
_COLUMNS = {
    **dict.fromkeys(("experiment", "dataset", "measure", "method_a", "method_b"), "str"),
    **{"n_runs_a": "int64", "n_runs_b": "int64", "test": "str"},
    **dict.fromkeys(("p", "p_holm", "cliffs_delta", "mean_difference"), "float64"),
    **{"better": "str", "kruskal_methods": "int64"},
    **dict.fromkeys(("kruskal_h", "kruskal_p", "epsilon_squared"), "float64"),
}


def significance(experiment: Experiment) -> Table:
    """A row for each dataset, measure and pair of methods, with that dataset's Kruskal-Wallis."""
    names, rows = list(dict.fromkeys([experiment.ranked.name, "ari", "fitness"])), []
    for scores in (experiment.scores[name] for name in names):
        for dataset, samples in scores.samples.items():
            overall, pairs = compare_methods(samples, experiment.reference, scores.measure.better)
            shared = {"experiment": experiment.name, "dataset": dataset, "measure": scores.name}
            rows += [shared | pair._asdict() | overall._asdict() for pair in pairs]
    frame = typed_frame(rows, _COLUMNS)
    title = f"Significant differences in {experiment.name}"
    gaps = gap_notes(experiment, names, shows_means=False)
    if frame.empty:
        note = "Each dataset has results of only one method, or none of the reference."
        return Table(frame, [Section(title, [], [note, *gaps])])
    shown = frame.assign(label=[experiment.measures[name].label for name in frame["measure"]])
    sections = [_differences(experiment, shown, title, gaps), _kruskal_wallis(experiment, shown)]
    sections += [_pairs(experiment, *own) for own in frame.groupby("measure", sort=False)]
    return Table(frame, sections)


def _methods(experiment: Experiment, datasets: pd.Series, methods: pd.Series) -> list[str]:
    """A method's letters can depend on the dataset: without labels nothing is tuned on them."""
    flags = experiment.runs[[*CELL, *FLAGS]].drop_duplicates(CELL)
    return lettered_methods(pd.DataFrame({"dataset": datasets, "method": methods}).merge(flags))


def _differences(
    experiment: Experiment, frame: pd.DataFrame, title: str, gaps: list[str]
) -> Section:
    found, tested = frame.dropna(subset="better"), frame[frame["test"] != "none"]
    worse = found["method_b"].where(found["better"] == found["method_a"], found["method_a"])
    columns = [
        TextColumn("Measure", found["label"]),
        TextColumn("Dataset", found["dataset"]),
        TextColumn("Better", _methods(experiment, found["dataset"], found["better"])),
        TextColumn("Worse", _methods(experiment, found["dataset"], worse)),
        Column("p (Holm)", map(p_cell, found["p_holm"])),
        Column("Effect", [number(abs(delta), 2) for delta in found["cliffs_delta"]]),
    ]
    notes = [f"Significant at {ALPHA:.0%}: {len(found)} of {len(tested)} tested pairs."]
    if len(found):
        notes.append("The effect is the size of Cliff's delta, from 0 to 1.")
    most = tested[["n_runs_a", "n_runs_b"]].max(axis=None) if len(tested) else AMPLE
    if most < AMPLE:
        notes.append(f"With {most} seeds every test has little power: other pairs may differ too.")
    letters = letters_note(experiment.runs) if len(found) else ""
    return Section(title, columns, [*notes, *gaps, letters])


def _kruskal_wallis(experiment: Experiment, frame: pd.DataFrame) -> Section:
    tests = frame.dropna(subset="kruskal_p").drop_duplicates(["dataset", "measure"])
    columns = [
        TextColumn("Measure", tests["label"]),
        TextColumn("Dataset", tests["dataset"]),
        Column("Methods", tests["kruskal_methods"]),
        Column("H", [number(h, 2) for h in tests["kruskal_h"]]),
        Column("p", [p_cell(p, bold=p < ALPHA) for p in tests["kruskal_p"]]),
        Column("Effect", [number(effect, 2) for effect in tests["epsilon_squared"]]),
    ]
    note = (
        "Whether the methods with several runs differ at all. The effect is epsilon squared: "
        "the share of the variation in ranks that lies between methods."
        if len(tests)
        else "This test needs two methods that each have two runs or more."
    )
    return Section(f"Kruskal-Wallis tests in {experiment.name}", columns, [note])


def _pairs(experiment: Experiment, name: str, pairs: pd.DataFrame) -> Section:
    measure = experiment.measures[name]
    decimals = max(measure.decimals, 3)
    columns = [
        TextColumn("Dataset", pairs["dataset"]),
        TextColumn("A", _methods(experiment, pairs["dataset"], pairs["method_a"])),
        TextColumn("B", _methods(experiment, pairs["dataset"], pairs["method_b"])),
        TextColumn("Test", pairs["test"].str.capitalize()),
        Column("Mean A - B", [number(gap, decimals) for gap in pairs["mean_difference"]]),
        Column("Cliff's delta", [number(delta, 2) for delta in pairs["cliffs_delta"]]),
        Column("p", map(p_cell, pairs["p"])),
        Column("p (Holm)", map(p_cell, pairs["p_holm"], pairs["better"].notna())),
        TextColumn("Better", pairs["better"].fillna("")),
    ]
    notes = [
        f"The reference method is {experiment.reference}. Tests are two-sided, and Holm's "
        f"adjustment is over a dataset's pairs. Better needs an adjusted p below {ALPHA} and, for "
        f"Dunn's test, a Kruskal-Wallis p below {ALPHA}. Cliff's delta is 1 if every run of A "
        "scores higher than every run of B, and -1 if lower.",
        *(text for test, text in _TEST_NOTES.items() if (pairs["test"] == test).any()),
    ]
    if (pairs["kruskal_methods"] > MOST_FOR_ALL_PAIRS).any():
        notes.append(
            f"With more than {MOST_FOR_ALL_PAIRS} random methods, only pairs with the reference "
            "are tested."
        )
    notes += [*gap_notes(experiment, [name], shows_means=False), letters_note(experiment.runs)]
    title = f"Pairwise tests of {measure.heading} in {experiment.name} ({measure.direction})"
    return Section(title, columns, notes)
