"""Results folders with chosen scores."""

import json
import subprocess

import numpy as np
import pandas as pd

DETERMINISTIC = ("ng-2nn", "ng-3nn", "optics")


TRUTH = np.repeat(np.arange(4), 50)


def write_study(folder, scores, labelled=True, experiment="main", sizes=None, **outputs):
    """`scores` maps dataset to method to each seed's ARI. The first method is the reference.

    `sizes` maps a dataset to its rows and features, and `outputs` are the tables and figures.
    """
    runs = pd.DataFrame(
        [
            _run(dataset, method, seed, ari)
            for dataset, methods in scores.items()
            for method, values in methods.items()
            for seed, ari in enumerate(values)
        ]
    )
    if not labelled:
        runs[["ari", "f_measure"]] = float("nan")
    key = ["dataset", "method", "seed"]
    steps = runs[runs["base_method"].str.startswith("gp")].merge(
        pd.DataFrame({"generation": range(10)}), how="cross"
    )
    tables = {
        "runs": runs,
        "experiments": runs[key].assign(
            experiment=experiment,
            is_reference=runs["method"] == runs["method"][0],
            **{kind: [list(names)] * len(runs) for kind, names in outputs.items()},
        ),
        "generations": steps[[*key, "generation"]].assign(
            best_fitness=steps["objective_value"] * (steps["generation"] + 1) / 10
        ),
        "datasets": pd.DataFrame(
            [_dataset(name, labelled, *(sizes or {}).get(name, (200, 5))) for name in scores]
        ),
        "labels": runs[key].assign(labels=[TRUTH] * len(runs)),
    }
    for name, table in tables.items():
        table.to_parquet(folder / f"{name}.parquet", index=False)
    return folder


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
    evolves, is_swept = "gp" in method, method.startswith("gp(n_trees=")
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
        "grid_point": json.dumps({"n_trees": int(method[-2])} if is_swept else {}),
        "formulas": ["add(I0F0, max(I1F3, 0.5))"] if evolves else [],
        **dict.fromkeys(("parallelism", "code_digest", "version", "machine", "platform"), "runs"),
        "libraries": '{"numpy": "2"}',
        "finished": pd.Timestamp("2026-01-01", tz="UTC"),
    }


def typeset(path):
    """The text of a LaTeX document, which must compile and fit its paper."""
    command = ["pdflatex", "-halt-on-error", "-interaction=nonstopmode", path.name]
    log = subprocess.run(command, cwd=path.parent, capture_output=True, check=False)
    assert log.returncode == 0, log.stdout[-800:]
    assert b"Overfull" not in log.stdout, path.name
    return subprocess.check_output(["pdftotext", path.with_suffix(".pdf"), "-"]).decode()
