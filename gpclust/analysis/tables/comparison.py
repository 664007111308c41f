"""Each method against the reference, with Mann-Whitney marks: the paper's Tables 4, 5, 7 and 8."""

import pandas as pd

from gpclust.analysis import notes
from gpclust.analysis.measures import ABBREVIATIONS
from gpclust.analysis.results import Experiment
from gpclust.analysis.scores import CELL, shown_cells
from gpclust.analysis.sections import Column, Section, Table, TextColumn, number, paragraph
from gpclust.analysis.tables.marks import marked_means, marks_note, tally, untested_note

_MEASURES = ("fitness", "n_clusters", "connectedness", "sparsity", "separation", "ari")


def comparison(experiment: Experiment) -> Table:
    wanted = dict.fromkeys([*_MEASURES, *experiment.asked, experiment.ranked.name])
    frame = marked_means(experiment, list(wanted))
    return Table(frame, [*_tallies(experiment, frame), _means(experiment, frame)])


def _means(experiment: Experiment, frame: pd.DataFrame) -> Section:
    lines, names = frame.drop_duplicates(CELL), list(frame["measure"].unique())
    keys = pd.MultiIndex.from_frame(lines[CELL])
    columns: list[Column] = [TextColumn("Dataset", lines["dataset"]), notes.method_column(lines)]
    effect = ""
    for name, rows in frame.groupby("measure", sort=False):
        measure = experiment.measures[name]
        cells = shown_cells(rows, measure)
        columns.append(Column(measure.label, [cells.get(key, "") for key in keys]))
        if name == experiment.ranked.name:
            deltas = rows.set_index(CELL)["cliffs_delta"].reindex(keys)
            columns.append(Column("Cliff's delta", [number(delta, 2) for delta in deltas]))
            effect = (
                f"Cliff's delta is 1 if every run has a higher {measure.word} than every run of "
                f"{experiment.reference}, and -1 if a lower."
            )
    untested = "" if experiment.measures["n_clusters"].better else "K is not tested."
    remarks = [
        paragraph(marks_note(experiment), untested, effect),
        notes.scores_note(experiment, names),
        ABBREVIATIONS,
        *notes.gap_notes(experiment, names),
        notes.terms_note(experiment),
        untested_note(frame),
    ]
    return Section(f"Against {experiment.reference} in {experiment.name}", columns, remarks)


def _tallies(experiment: Experiment, frame: pd.DataFrame) -> list[Section]:
    tested = frame[frame["measure"].isin(experiment.judging) & (frame["test"] != "none")]
    if tested.empty:
        return []
    methods = tested.drop_duplicates("method")
    columns: list[Column] = [notes.method_column(methods)]
    for name, rows in tested.groupby("measure", sort=False):
        heading = experiment.measures[name].heading
        counts = [tally(rows[rows["method"] == method]) for method in methods["method"]]
        columns.append(Column(f"{heading} better", [f"{n.better} of {n.tested}" for n in counts]))
        columns.append(Column(f"{heading} worse", [f"{n.worse} of {n.tested}" for n in counts]))
    note = f"The datasets on which each method differs significantly from {experiment.reference}."
    title = f"Marks against {experiment.reference} in {experiment.name}"
    return [Section(title, columns, [note, notes.letters_note(methods)])]
