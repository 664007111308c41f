"""A study's means beside the two papers', for the runs that were made on the papers' terms."""

import numpy as np
import pandas as pd

from gpclust.analysis.measures import ABBREVIATIONS, QUALITY, RECORDED, Measure
from gpclust.analysis.notes import letters_note, method_column, some_of, status_note
from gpclust.analysis.results import Results
from gpclust.analysis.scores import CELL, FLAGS
from gpclust.analysis.sections import Column, Section, Table, TextColumn
from gpclust.analysis.tables.paper_terms import departures
from gpclust.analysis.tables.printed_ari import ari_as_printed, true_pairs
from gpclust.runtime.shipped import shipped_files
from gpclust.runtime.wording import counted

_TITLE = "Against the published figures"
_PAPERS = ("gp-kmeans.csv", "gpgc.csv")
_PUBLISHED = ("ari_as_printed", "f_measure", "n_clusters", *QUALITY)
_MEASURES = RECORDED | {"ari_as_printed": Measure("As printed", 3)}
_OVERFLOW = (
    "ARI is the true index. What the GPGC paper prints under that name overflows a 32-bit integer, "
    "and comes out near the F-measure; As printed is our runs under the same arithmetic, and is "
    "the column to compare with the paper's."
)


def published(results: Results) -> Table:
    """A row for each dataset and method that has a published figure."""
    theirs = pd.concat(pd.read_csv(shipped_files() / "data/published" / name) for name in _PAPERS)
    theirs = theirs.set_index(CELL)[list(_PUBLISHED)].astype(float)
    named = results.runs.merge(theirs.index.to_frame(index=False)).dropna(subset="ari")
    named = named[named["dataset"].isin(results.datasets["labels"].dropna().index)]
    named["departure"] = departures(named, results.datasets)
    ours = _our_means(named[named["departure"] == ""], results.datasets)
    frame = ours.join(theirs.add_prefix("published_")).reset_index()

    notes = [_left_out_note(named[named["departure"] != ""])]
    if frame.empty:
        note = "No run has both a labelled dataset and a method that the papers have figures for."
        return Table(frame, [Section(_TITLE, [], notes if len(named) else [note])])
    gaps = status_note(results.runs.merge(frame[CELL]))
    if gaps:
        notes += [gaps, "The means are of the finished runs alone."]
    graph = frame[frame["published_f_measure"].isna()]
    features = frame[frame["published_f_measure"].notna()]
    sections = [
        _by_method(graph.dropna(subset="published_ari_as_printed"), notes),
        _side_by_side("The GPGC paper", graph, ["ari_as_printed", "fitness", "n_clusters"], notes),
        _side_by_side("The GPGC paper's quality measures", graph, list(QUALITY[1:]), notes),
        _side_by_side("The paper on feature construction", features, ["f_measure"], notes),
    ]
    return Table(frame, [section for section in sections if section.rows], _findings(frame))


def _our_means(runs: pd.DataFrame, datasets: pd.DataFrame) -> pd.DataFrame:
    pairs = {name: true_pairs(datasets["labels"][name]) for name in set(runs["dataset"])}
    scores = runs[["ari", "f_measure", "dataset"]].itertuples(index=False)
    printed = np.array([ari_as_printed(ari, f, *pairs[name]) for ari, f, name in scores], float)
    return (
        runs.assign(ari_as_printed=printed)
        .groupby(CELL, sort=False)
        .agg(
            **{name: (name, "first") for name in ("data_source", *FLAGS)},
            n_runs=("seed", "size"),
            **{name: (name, "mean") for name in ("ari", *_PUBLISHED)},
        )
    )


def _left_out_note(runs: pd.DataFrame) -> str:
    parts = [
        f"{method} on {some_of(list(own.unique()))} ({departure})"
        for (method, departure), own in runs.groupby(["method", "departure"], sort=False)["dataset"]
    ]
    return f"Left out, as not on the papers' terms: {some_of(parts)}." if parts else ""


def _findings(frame: pd.DataFrame) -> list[str]:
    """Generated data is another draw, so only the authors' files can confirm a figure."""
    rows = frame[frame["data_source"] == "file"].dropna(subset="published_ari_as_printed")
    if rows.empty:
        return []
    gaps = (rows["ari_as_printed"] - rows["published_ari_as_printed"]).abs()
    return [
        f"Under the GPGC paper's own arithmetic, {(gaps <= 0.05).sum()} of its "
        f"{counted(len(rows), 'ARI figure')} for these runs are met within 0.05. The median gap is "
        f"{gaps.median():.3f}."
    ]


def _by_method(rows: pd.DataFrame, notes: list[str]) -> Section:
    shares = rows["fitness"] / rows["published_fitness"]
    groups, text = rows.assign(share=shares).groupby("method", sort=False), RECORDED["ari"].text
    percents = ["" if pd.isna(share) else f"{share:.0%}" for share in groups["share"].mean()]
    columns = [
        method_column(rows.drop_duplicates("method")),
        Column("Datasets", groups.size()),
        Column("ARI", map(text, groups["ari"].mean())),
        Column("As printed", map(text, groups["ari_as_printed"].mean())),
        Column("Paper", map(text, groups["published_ari_as_printed"].mean())),
        Column("Fitness, of the paper's", percents),
    ]
    about = "Means over the datasets on which a method has a published ARI."
    return Section(_TITLE, columns, [about, _OVERFLOW, *_caveats(rows), *notes])


def _side_by_side(title: str, rows: pd.DataFrame, names: list[str], notes: list[str]) -> Section:
    rows = rows.dropna(subset=[f"published_{name}" for name in names], how="all")
    columns = [
        TextColumn("Dataset", rows["dataset"]),
        method_column(rows),
        Column("Runs", rows["n_runs"]),
    ]
    about = ["A blank is a figure that the paper lacks, or that was illegible in our copy."]
    if "ari_as_printed" in names:
        columns.append(Column("ARI", map(RECORDED["ari"].text, rows["ari"])))
        about.append(_OVERFLOW)
    if "sparsity" in names:
        about.append(ABBREVIATIONS)
    for name in names:
        heading, text = _MEASURES[name].heading, _MEASURES[name].text
        columns.append(Column(heading, map(text, rows[name])))
        columns.append(Column(f"{heading}, paper", map(text, rows[f"published_{name}"])))
    return Section(title, columns, [*about, *_caveats(rows), *notes])


def _caveats(rows: pd.DataFrame) -> list[str]:
    notes = [letters_note(rows)]
    if (rows["data_source"] == "generated").any():
        notes.append(
            "Generated data has the shape of the authors' file of that name but is another draw, "
            "so its figures can differ widely."
        )
    return notes
