"""How well the ranking of columns foretells whole refits with other seeds. Needs GPCLUST_DATA."""

import os
from pathlib import Path

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.metrics import adjusted_rand_score

from benchmarks.common import sized
from gpclust import GPGC, AdaptiveGPGC, GPKMeans
from gpclust.explain import explain
from gpclust.methods.base import GPClusterer

SEARCH = {"population_size": 128, "generations": 20}
MODELS = [AdaptiveGPGC(), GPGC(**SEARCH), GPKMeans(3, **SEARCH)]
SMALL = ["wholesale", "seeds", "penguins", "vertebral", "wine"]
# Their rankings take groups of columns, and a sample of rows.
LARGE = ["har_means", "sdss"]
CASES = [(name, model) for name in SMALL for model in MODELS] + [(n, MODELS[0]) for n in LARGE]
OTHER_SEEDS = (2, 3)


def read(name: str) -> pd.DataFrame:
    frame = pd.read_csv(Path(os.environ["GPCLUST_DATA"], "real", f"{name}.csv.gz"))
    return frame.drop(columns="class").select_dtypes("number").dropna()


def ranked_changes(model: GPClusterer, frame: pd.DataFrame) -> pd.Series:
    fitted = clone(model).set_params(random_state=0).fit(frame)
    change = explain(fitted, frame).importance.set_index("feature").change
    return change.reindex(frame.columns, fill_value=0)


def refit_changes(model: GPClusterer, frame: pd.DataFrame, seed: int) -> np.ndarray:
    model = clone(model).set_params(random_state=seed)
    whole = model.fit_predict(frame)
    without = (model.fit_predict(frame.drop(columns=column)) for column in frame)
    return np.array([1 - adjusted_rand_score(whole, labels) for labels in without])


def agreement(ranked: pd.Series, refits: list[np.ndarray]) -> dict[str, float]:
    truth = pd.Series(np.mean(refits, axis=0), ranked.index)
    return {
        "spearman": ranked.corr(truth, "spearman"),
        "mean error": (ranked - truth).abs().mean(),
        "spearman between the other seeds": pd.DataFrame(refits).T.corr("spearman").iloc[0, 1],
    }


if __name__ == "__main__":
    results = {}
    for name, model in sized(CASES, CASES[1:2]):
        frame = read(name)
        refits = [refit_changes(model, frame, seed) for seed in OTHER_SEEDS]
        results[type(model).__name__, name] = agreement(ranked_changes(model, frame), refits)
    print(pd.DataFrame(results).T.sort_index().round(2).to_string())
