"""Each method's mean scores on each dataset, what it was given, and its runs without a score."""

import json

import numpy as np
import pandas as pd

from gpclust.analysis import notes
from gpclust.analysis.results import Experiment
from gpclust.analysis.scores import CELL, COUNTS, FLAGS, shown_cells
from gpclust.analysis.sections import Cell, Column, Section, Table, TextColumn, paragraph
from gpclust.runtime.wording import counted

_STATUS_COUNTS = {name: status for name, status in COUNTS.items() if status != "undefined"}
_LONGEST_CAUSE = 200
_LACKS_THE_SCORE = "status == 'finished' and outcome != 'finished'"


def summary(experiment: Experiment) -> Table:
    """A row for each dataset and method, with the mean and deviation of every measure."""
    runs = experiment.runs
    values = runs[list(experiment.measures)].replace([np.inf, -np.inf], np.nan)
    values.loc[runs["status"] != "finished", values.columns != "seconds"] = np.nan
    counts = pd.DataFrame({name: runs["status"] == own for name, own in _STATUS_COUNTS.items()})
    keys, groups = [runs[key] for key in CELL], runs.groupby(CELL, sort=False)
    moments = values.groupby(keys, sort=False).agg(["mean", "std"])
    moments.columns = moments.columns.map("_".join)
    parts = [
        groups[["data_source", "is_reference", *FLAGS]].first(),
        counts.groupby(keys, sort=False).sum(),
        moments,
        groups["preparation"].max(),
    ]
    frame = pd.concat(parts, axis=1).reset_index()
    frame.insert(0, "experiment", experiment.name)
    return Table(frame, [_means(experiment, frame), *_data_given(frame), *_gaps(experiment)])


def _means(experiment: Experiment, frame: pd.DataFrame) -> Section:
    counts = zip(frame["n_runs"], frame[list(_STATUS_COUNTS)].sum(axis=1), strict=True)
    columns = [
        TextColumn("Dataset", frame["dataset"]),
        notes.method_column(frame),
        Column("Runs", [n if n == planned else f"{n} of {planned}" for n, planned in counts]),
    ]
    explanations = []
    for name, measure in experiment.measures.items():
        cells = _cells(experiment, name, frame)
        if any(cells):
            columns.append(Column(measure.label, cells))
            explanations.append(measure.explanation)
    remarks = [
        "Means over runs; ± is the standard deviation. Bold is a dataset's best mean, "
        "significant or not.",
        notes.scores_note(experiment, list(experiment.measures)),
        *notes.gap_notes(experiment, experiment.judging),
        notes.terms_note(experiment),
        paragraph(*explanations),
    ]
    if frame["n_timed_out"].any():
        remarks.append("≥: in Seconds, a run that timed out counts with its limit.")
    generated = frame.loc[frame["data_source"] == "generated", "dataset"].unique()
    if len(generated):
        remarks.append(f"Generated for this study: {_datasets(list(generated), frame)}.")
    if experiment.datasets["labels"].isna().any():
        remarks.append("Data without labels has no ARI or F-measure.")
    return Section(f"Summary of {experiment.name}", columns, remarks)


def _cells(experiment: Experiment, name: str, frame: pd.DataFrame) -> list[Cell | str]:
    """Those of one measure. Only a score has its deviation and its best shown."""
    measure, means = experiment.measures[name], frame[f"{name}_mean"]
    if name in experiment.judging:
        cells = shown_cells(experiment.scores[name].cells, measure)
        return [cells.get(key, "") for key in pd.MultiIndex.from_frame(frame[CELL])]
    if name == "noise_share" and not means.any():
        return []
    at_least = frame["n_timed_out"].gt(0) & means.notna() & (name == "seconds")
    return list(np.where(at_least, "≥", "") + means.map(measure.text))


def _data_given(frame: pd.DataFrame) -> list[Section]:
    by_method = frame.iloc[np.argsort(pd.factorize(frame["method"])[0], kind="stable")]
    groups = by_method[by_method["preparation"] != ""].groupby(
        ["method", "preparation"], sort=False
    )
    firsts = groups.head(1)
    columns = [
        notes.method_column(firsts),
        TextColumn("Data given", firsts["preparation"]),
        TextColumn("On", [_datasets(list(own), frame) for _, own in groups["dataset"]]),
    ]
    return [Section("What each method was given", columns)] if len(firsts) else []


def _datasets(names: list[str], frame: pd.DataFrame) -> str:
    return "every dataset" if len(names) == frame["dataset"].nunique() else notes.some_of(names)


def _gaps(experiment: Experiment) -> list[Section]:
    runs, gaps = experiment.runs, []
    for index, run in runs[runs["status"] != "finished"].iterrows():
        cause = json.loads(run["details"]).get("cause") if run["status"] == "failed" else None
        why = f"failed: {cause:.{_LONGEST_CAUSE}}" if cause else run["status"].replace("_", " ")
        gaps.append((index, run["dataset"], run["method"], why))
    for scores in (experiment.scores[name] for name in experiment.judging):
        for index, run in scores.outcomes.query(_LACKS_THE_SCORE).iterrows():
            default = "undefined" if run["outcome"] == "undefined" else "not computed"
            why = json.loads(run["score_errors"]).get(scores.name, default)
            gaps.append((index, run["dataset"], run["method"], f"{scores.measure.word}: {why}"))
    found = pd.DataFrame(gaps, columns=["run", *CELL, "why"]).sort_values("run", kind="stable")
    counts = found.groupby([*CELL, "why"], sort=False, as_index=False).size()
    columns = [
        TextColumn("Dataset", counts["dataset"]),
        TextColumn("Method", counts["method"]),
        Column("Runs", counts["size"]),
        TextColumn("Why", counts["why"]),
    ]
    note = f"A score is missing for {found['run'].nunique():,} of {counted(len(runs), 'run')}."
    return [Section(f"Gaps in {experiment.name}", columns, [note])] if gaps else []
