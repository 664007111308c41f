"""Results folders with chosen scores."""

import json
import re

import numpy as np
import pandas as pd

from gpclust.analysis.catalog import STUDY_TABLE_MAKERS, TABLE_MAKERS
from gpclust.analysis.results import read_results
from gpclust.analysis.sections import to_markdown
from tests.installed import pdflatex

OLD_TABLES = ("runs", "generations", "labels", "experiments", "datasets")
DETERMINISTIC = ("ng-2nn", "ng-3nn", "optics")
KNOWN_BEFORE_A_RUN = [
    *("dataset", "data_source", "method", "seed", "deterministic", "given_k", "tuned_on_labels"),
    *("base_method", "parameters", "grid_point", "details", "status", "preparation"),
]
UNUSED_COLUMNS = {
    "runs": ["base_dataset", "replicate", "run_key", "data_digest"],
    "generations": ["mean_fitness", "n_clusters", "seconds"],
    "datasets": ["base_dataset", "replicate", "feature_names", "dropped_rows", "labels_digest"],
}
TIME_LIMIT = 600
ARTICLE = r"""\documentclass[twocolumn]{article}
\usepackage{booktabs,graphicx}%s
\begin{document}
A paper.
%s
\end{document}
"""
TRUTH = np.repeat(np.arange(4), 50)


def write_study(
    folder,
    scores,
    labelled=True,
    experiment="main",
    sizes=None,
    asked=None,
    rank_by=None,
    **outputs,
):
    """`scores` maps dataset to method to each seed's ARI. The first method is the reference.

    In place of an ARI may stand a status, or "undefined" for a run that lacks the `asked` scores.
    These map a name to its direction, and are the ARI, or 2 less it if lower is better.
    `sizes` maps a dataset to its rows and features, and `outputs` are the tables and figures.
    Without `asked` or a status, the files have only release 1's columns.
    """
    runs = pd.DataFrame(
        [
            _run(dataset, method, seed, 0.5 if isinstance(ari, str) else ari)
            | {"outcome": ari if isinstance(ari, str) else "finished"}
            for dataset, methods in scores.items()
            for method, values in methods.items()
            for seed, ari in enumerate(values)
        ]
    )
    outcome, key = runs.pop("outcome"), ["dataset", "method", "seed"]
    members = runs[key].assign(
        experiment=experiment,
        is_reference=runs["method"] == runs["method"][0],
        **{kind: [list(names)] * len(runs) for kind, names in outputs.items()},
    )
    if asked is not None or (outcome != "finished").any():
        asked = asked or {}
        runs = _with_outcomes(runs, outcome, asked)
        members["scores"] = [list(asked)] * len(runs)
        members["score_directions"] = [list(asked.values())] * len(runs)
    if rank_by:
        members["rank_by"] = rank_by
    if not labelled:
        runs[runs.columns.intersection(["ari", "f_measure", "nmi"])] = float("nan")
    finished = runs[outcome.isin(["finished", "undefined"])]
    steps = finished[finished["base_method"].str.startswith("gp")].merge(
        pd.DataFrame({"generation": range(10)}), how="cross"
    )
    tables = {
        "runs": runs,
        "experiments": members,
        "generations": steps[[*key, "generation"]].assign(
            best_fitness=steps["objective_value"] * (steps["generation"] + 1) / 10, n_nodes=5
        ),
        "datasets": pd.DataFrame(
            [_dataset(name, labelled, *(sizes or {}).get(name, (200, 5))) for name in scores]
        ),
        "labels": finished[key].assign(labels=[TRUTH] * len(finished)),
    }
    for name, table in tables.items():
        unused = dict.fromkeys(UNUSED_COLUMNS.get(name, ()))
        table.assign(**unused).to_parquet(folder / f"{name}.parquet", index=False)
    return folder


def experiment(folder, scores, **settings):
    return read_results(write_study(folder, scores, **settings)).experiment("main")


def change(folder, table, **columns):
    path = folder / f"{table}.parquet"
    pd.read_parquet(path).assign(**columns).to_parquet(path)


def made(name, subject):
    """The table of an experiment, or of a study's results."""
    return (TABLE_MAKERS | STUDY_TABLE_MAKERS)[name](subject)


def rows_of(section):
    return [tuple(map(str, row)) for row in section.rows]


def text(name, subject):
    """A table as Markdown, without padding or escapes."""
    markdown = to_markdown(made(name, subject).sections)
    return re.sub(" +", " ", markdown).replace("\\", "")


def join(folder, *studies):
    """Each study is the keywords of `write_study`."""
    parts = [folder / f"part{i}" for i in range(len(studies))]
    for part, study in zip(parts, studies, strict=True):
        part.mkdir()
        write_study(part, **study)
    for name in OLD_TABLES:
        frames = [pd.read_parquet(part / f"{name}.parquet") for part in parts]
        pd.concat(frames).to_parquet(folder / f"{name}.parquet")
    return folder


def _with_outcomes(runs, outcome, asked):
    is_undefined, evolves = outcome == "undefined", runs["formulas"].map(len) > 0
    for name, direction in asked.items():
        runs[name] = (runs["ari"] if direction > 0 else 2 - runs["ari"]).mask(is_undefined)
    runs = runs.assign(
        status=outcome.mask(is_undefined, "finished"),
        score_errors=np.where(is_undefined, json.dumps(dict.fromkeys(asked, "one cluster")), "{}"),
        n_nodes=(20 + 2 * runs["seed"]).where(evolves).astype("Int64"),
        n_nodes_simplified=(5 + runs["seed"]).where(evolves).astype("Int64"),
        preparation=np.where(runs["method"] == "reduced", "raw, PCA(n_components=2)", "min-max"),
    )
    for column in runs.columns.difference(KNOWN_BEFORE_A_RUN):
        runs[column] = runs[column].where(runs["status"] == "finished", None)
    return runs.assign(seconds=runs["seconds"].mask(runs["status"] == "timed_out", TIME_LIMIT))


def _dataset(name, labelled, n_rows, n_features):
    truth = {"n_clusters": 4, "n_noise": 0, "labels": TRUTH, "fitness": 40.0}
    truth |= {"connectedness": 80.0, "sparsity": 0.2, "separation": 0.1}
    return {
        "dataset": name,
        "data_source": "generated",
        "n_rows": n_rows,
        "n_features": n_features,
        **(truth if labelled else dict.fromkeys(truth)),
        "definition": '{"generator": "gaussian"}',
        "data_digest": "0",
        "path": "data/gone.parquet",
    }


def _run(dataset, method, seed, ari):
    evolves, is_swept = "gp" in method, re.fullmatch(r"gp\(n_trees=\d\)", method)
    return {
        "dataset": dataset,
        "data_source": "generated",
        "method": method,
        "seed": seed,
        "n_clusters": 10 + seed,
        "fitness": 50.0 * ari,
        "connectedness": 80.0,
        "sparsity": 0.2,
        "separation": 0.1,
        "objective_value": 7.0 if method.startswith("gpkm") else 50.0 * ari,
        "ari": float(ari),
        "f_measure": float(ari),
        "seconds": 1.5,
        "features_used": [0, 3] if evolves else [],
        "n_noise": 50 if method == "optics" else 0,
        "deterministic": method in DETERMINISTIC,
        "given_k": method.startswith(("kmeans", "gpkm")),
        "tuned_on_labels": method == "optics",
        "base_method": "gpgc-aic" if evolves else method,
        "parameters": '{"objective": "intra"}' if method.startswith("gpkm") else "{}",
        "details": "{}",
        "grid_point": json.dumps({"n_trees": int(method[-2])} if is_swept else {}),
        "formulas": ["add(I0F0, max(I1F3, 0.5))"] if evolves else [],
        **dict.fromkeys(("parallelism", "code_digest", "version", "machine", "platform"), "runs"),
        "libraries": '{"numpy": "2"}',
        "finished": pd.Timestamp("2026-01-01", tz="UTC"),
    }


def typeset(path):
    """As `pdflatex`, but a fragment is put into an article of two columns first."""
    source = path.read_text(encoding="utf-8")
    if r"\documentclass" not in source:
        path = path.with_name("article.tex")
        path.write_text(ARTICLE % ("", source), encoding="utf-8")
    return pdflatex(path)
