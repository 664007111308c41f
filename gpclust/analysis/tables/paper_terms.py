"""Whether a run was made on a paper's terms. A config may give a paper's name to anything."""

import json

import numpy as np
import pandas as pd

from gpclust.datasets.catalog import PAPER_DATASETS
from gpclust.methods.registry import METHODS
from gpclust.runtime.shipped import shipped_files

_PREPARATIONS = ("min-max", "")  # The second is one that was not recorded.


def departures(runs: pd.DataFrame, datasets: pd.DataFrame) -> pd.Series:
    """How each run differs from the paper's of its dataset and method; empty if it does not."""
    files = pd.read_csv(shipped_files() / "data/published/datasets.csv", index_col="dataset")
    found = pd.Series("", runs.index, "str")
    for (name, method), own in runs.groupby(["dataset", "method"]):
        dataset, run = datasets.loc[name], own.iloc[0]
        if not _is_papers_data(name, dataset, files):
            found[own.index] = "other data"
        elif run["preparation"] not in _PREPARATIONS:
            found[own.index] = "another preparation"
        elif run["base_method"] != method:
            found[own.index] = "another method"
        else:
            found[own.index] = _changed_parameters(run, int(dataset["n_clusters"]))
    return found


def _is_papers_data(name: str, dataset: pd.Series, files: pd.DataFrame) -> bool:
    """The authors' file, or a draw of the same shape from the same generator."""
    shape = PAPER_DATASETS[name]
    if (dataset["n_features"], dataset["n_clusters"]) != (shape.n_features, shape.n_clusters):
        return False
    if dataset["data_source"] == "generated":
        definition = json.loads(dataset["definition"])
        return {
            key: definition[key] for key in definition.keys() - {"data_seed"}
        } == shape._asdict()
    # Unlike a checksum, these do not depend on the file's format or on the order of its rows.
    known = files.loc[name].dropna()
    return np.allclose(dataset[known.index].astype(float), known, rtol=1e-4)


def _changed_parameters(run: pd.Series, n_clusters: int) -> str:
    """The built-in method of a paper's id has that paper's settings."""
    built_in = METHODS[run["method"]].build(0, n_clusters)
    usual = json.loads(json.dumps(built_in.get_params(deep=False)))  # as a run records them
    free = {"random_state", "scale"}  # The preparation says what the scale came to.
    if run["method"] == "mock" and usual["max_clusters"] < n_clusters:
        free.add("max_clusters")  # It must be raised to reach the truth at all.
    changed = [
        f"{name}={value}"
        for name, value in json.loads(run["parameters"]).items()
        if name not in free and (name not in usual or value != usual[name])
    ]
    return ", ".join(changed)
