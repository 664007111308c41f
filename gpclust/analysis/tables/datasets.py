"""The study's datasets: the paper's Tables 1 and 2."""

import json

import pandas as pd

from gpclust.analysis.measures import ABBREVIATIONS, QUALITY, RECORDED
from gpclust.analysis.results import Results
from gpclust.analysis.sections import Column, Section, Table, TextColumn

_COUNTS = {
    "n_features": "Features",
    "n_rows": "Rows",
    "n_clusters": "K",
    "n_noise": "Noise rows",
    "n_labellings": "Labellings",
}
_TYPES = {
    "generator": "str",
    **dict.fromkeys(_COUNTS, "Int64"),
    **dict.fromkeys(QUALITY, "float64"),
}


def datasets(results: Results) -> Table:
    frame = results.datasets.reset_index()
    frame["generator"] = [json.loads(text).get("generator") for text in frame["definition"]]
    frame = frame[["dataset", "data_source", *_TYPES, "data_digest"]].astype(_TYPES)
    origins = frame["data_source"].map({"bundled": "scikit-learn"}).fillna("a file")
    columns: list[Column] = [
        TextColumn("Dataset", frame["dataset"]),
        TextColumn("From", frame["generator"].fillna(origins)),
    ]
    for name, heading in _COUNTS.items():
        if (frame[name] > (1 if name == "n_labellings" else 0)).any():
            columns.append(Column(heading, ["" if pd.isna(n) else f"{n:,}" for n in frame[name]]))
    notes = []
    if frame["fitness"].notna().any():
        columns += [Column(RECORDED[q].heading, map(RECORDED[q].text, frame[q])) for q in QUALITY]
        notes.append(f"The last four columns measure the true partition. {ABBREVIATIONS}")
    if frame["fitness"].isna().any():
        notes.append("Data without labels has no true partition to measure.")
    return Table(frame, [Section("Datasets", columns, notes)])
