"""A score with a row for each dataset and a column for each method, as papers print it."""

from collections.abc import Mapping

import pandas as pd

from gpclust.analysis import notes
from gpclust.analysis.measures import Measure
from gpclust.analysis.results import Experiment
from gpclust.analysis.scores import GAP_COUNTS, shown_cells, shown_means
from gpclust.analysis.sections import Cell, Column, Section, Table, TextColumn, number, paragraph
from gpclust.analysis.tables import marks
from gpclust.runtime.wording import counted


def main_score(experiment: Experiment) -> Table:
    """The score that the methods are ranked by."""
    return _grids(experiment, [experiment.ranked.name], marks.MANN_WHITNEY)


def other_scores(experiment: Experiment) -> Table:
    """The ARI, and each other score that the config asks for."""
    ranked = experiment.ranked.name
    names = [name for name in dict.fromkeys(["ari", *experiment.asked]) if name != ranked]
    table = _grids(experiment, names, marks.MANN_WHITNEY)
    if table.frame.empty and set(experiment.asked) <= {ranked}:
        note = "None was asked for. Adding scores to the config fits nothing again."
        return Table(table.frame, [Section(f"Other scores in {experiment.name}", [], [note])])
    return table


def f_measure(experiment: Experiment) -> Table:
    """F-measures with t-test marks: Table 1 of the paper on feature construction."""
    table = _grids(experiment, ["f_measure"], marks.STUDENT)
    has_gaps = table.frame[list(GAP_COUNTS)].any(axis=1)
    whole = table.frame[~has_gaps]
    reference = whole[whole["is_reference"]].set_index("dataset")["mean"]
    rivals = whole[~whole["is_reference"] & whole["dataset"].isin(reference.index)]
    if rivals.empty:
        return table
    higher = (rivals["mean"] > rivals["dataset"].map(reference)).sum()
    which = " in which both have every score" if has_gaps.any() else ""
    finding = (
        f"Another method has a higher mean F-measure than {experiment.reference} in {higher} of "
        f"{counted(len(rivals), 'comparison')}{which}."
    )
    better, worse, tested = marks.tally(rivals)
    if tested:
        finding += f" It is significantly better in {better}, and worse in {worse}."
    return table._replace(findings=[finding])


def _grids(experiment: Experiment, names: list[str], test: marks.PairTest) -> Table:
    frame = marks.marked_means(experiment, names, test)
    return Table(frame, [_grid(experiment, n, frame[frame["measure"] == n], test) for n in names])


def _grid(experiment: Experiment, name: str, rows: pd.DataFrame, test: marks.PairTest) -> Section:
    measure = experiment.measures[name]
    title = f"{measure.heading} in {experiment.name} ({measure.direction})"
    if rows.empty:
        return Section(title, [], [f"{notes.why_absent(experiment.scores[name])}."])
    datasets, firsts = rows["dataset"].unique(), rows.drop_duplicates("method")
    cells, (totals, totals_note) = shown_cells(rows, measure), _totals(experiment, name, rows)
    columns: list[Column] = [TextColumn("Dataset", [*datasets, *totals])]
    for method, heading in zip(firsts["method"], notes.lettered_methods(firsts), strict=True):
        own = [cells.get((dataset, method), "no runs") for dataset in datasets]
        columns.append(Column(heading, own + [row.get(method, "") for row in totals.values()]))
    remarks = [
        paragraph(marks.marks_note(experiment, test), marks.untested_note(rows), totals_note),
        notes.scores_note(experiment, [name]),
        *notes.gap_notes(experiment, [name]),
        notes.terms_note(experiment),
    ]
    return Section(title, columns, remarks, len(totals))


def _totals(
    experiment: Experiment, name: str, rows: pd.DataFrame
) -> tuple[dict[str, Mapping[str, Cell | str]], str]:
    """The last rows, by their name and the method, and the note that explains them."""
    ranks, means, n_lost = experiment.scores[name].standings
    totals: dict[str, Mapping[str, Cell | str]] = {}
    sentences = []
    if len(ranks) > 1:
        totals["Mean"] = shown_means(means.mean(), experiment.measures[name], n_lost.sum())
        if len(ranks) < rows["dataset"].nunique():
            sentences.append(f"Mean and rank are over {counted(len(ranks), 'dataset')}.")
        if (n_lost.any() & means.notna().any()).any():
            sentences.append(notes.LOST_IN_MEANS)
    if min(ranks.shape) > 1:
        totals["Mean rank"] = shown_means(ranks.mean(), Measure("Rank", 2, better=-1))
    tested = rows[rows["test"] != "none"].groupby("method")
    if len(tested):
        totals["Better / worse"] = {m: "{} / {}".format(*marks.tally(own)) for m, own in tested}
    deltas = rows.groupby("method")["cliffs_delta"].mean().dropna()
    if len(deltas):
        totals["Cliff's delta"] = {method: number(delta, 2) for method, delta in deltas.items()}
        sentences.append(
            "Cliff's delta, averaged over datasets, is 1 if every run scores higher than every run "
            f"of {experiment.reference}, and -1 if lower."
        )
    return totals, paragraph(*sentences)
