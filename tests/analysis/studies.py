"""Results folders with chosen scores."""

import pandas as pd

DETERMINISTIC = ("ng-2nn", "ng-3nn", "optics")


def write_study(folder, scores, labelled=True, experiment="main"):
    """`scores` maps dataset to method to each seed's ARI. The first method is the reference."""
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
            experiment=experiment, is_reference=runs["method"] == runs["method"][0]
        ),
        "generations": steps[[*key, "generation"]].assign(
            best_fitness=steps["objective_value"] * (steps["generation"] + 1) / 10
        ),
        "datasets": pd.DataFrame({"dataset": list(scores), "n_rows": 200}),
    }
    for name, table in tables.items():
        table.to_parquet(folder / f"{name}.parquet", index=False)
    return folder


def _run(dataset, method, seed, ari):
    evolves = "gp" in method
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
    }
