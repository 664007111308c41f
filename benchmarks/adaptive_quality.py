"""Every figure of docs/adaptive.md and docs/trust.md but those of large tables.

GPCLUST_DATA=FOLDER python -m benchmarks.adaptive_quality [PART ...]
"""

import warnings
from collections.abc import Iterable, Iterator
from itertools import islice
from typing import Any

import numpy as np
import pandas as pd
from sklearn.metrics import adjusted_rand_score, roc_auc_score

from benchmarks import adaptive_data as data
from benchmarks.adaptive_data import Case
from benchmarks.common import cpu_timed, run_parts, sized
from gpclust import AdaptiveGPGC
from tests.auto.structureless import structureless

_MOST_CASES, _MOST_ROWS, _HALVINGS = sized((None, 1500, 3), (1, 200, 1))


def ari(case: Case, labels: np.ndarray) -> float:
    """With the reference that suits the labels best, over the rows that it labels."""
    return max(adjusted_rand_score(y[y >= 0], labels[y >= 0]) for y in case.references)


def fit(X: Any, **parameters: Any) -> AdaptiveGPGC:
    return AdaptiveGPGC(random_state=0, n_jobs=1, **parameters).fit(X)


def show(title: str, cases: Iterable[Case], **parameters: Any) -> None:
    rows = []
    for case in islice(cases, _MOST_CASES):
        model, seconds = cpu_timed(lambda X: fit(X, **parameters), case.X)
        rows.append(
            {
                "name": case.name,
                "part": "held back" if case.held_back else "tuning",
                "family": model.family_,
                "clusters": model.n_clusters_,
                "ari": ari(case, model.labels_),
                "best_on_front": max(ari(case, model.labels_for(i)) for i in model.front_.index),
                "seconds": seconds,
            }
        )
    table = pd.DataFrame(rows)
    parts = pd.concat([table, table.assign(part="all")]).groupby("part")
    means = parts.agg({"ari": "mean", "best_on_front": "mean", "seconds": "sum"})
    print(title, table.round(3).to_string(), means.round(3), sep="\n", flush=True)


def capped() -> Iterator[Case]:
    """The real tables, with at most 1,500 rows of each."""
    for name, frame, [classes], held_back in data.real():
        if len(frame) > _MOST_ROWS:
            frame = frame.sample(_MOST_ROWS, random_state=0)
        yield Case(name, frame.reset_index(drop=True), [classes[frame.index]], held_back)


def real() -> None:
    show("Real tables", data.real())


def spoiled() -> None:
    show("Capped", capped())
    for spoil in (data.blanked, data.restated):
        show(spoil.__name__, (case._replace(X=spoil(case.X)) for case in capped()))


def shapes() -> None:
    for group in (data.handl, data.suite, data.noise):
        show(group.__name__, group())


def embeddings() -> None:
    show("Embeddings", data.embeddings(), metric="cosine")


def repeatability() -> None:
    """Fit each half of a table, and compare the two models on all its rows."""
    random, scores = np.random.default_rng(0), []
    for name, frame in islice(data.business(), _MOST_CASES):
        for _ in range(_HALVINGS):
            models = [fit(frame.iloc[h]) for h in np.array_split(random.permutation(len(frame)), 2)]
            scores.append(adjusted_rand_score(*(model.predict(frame) for model in models)))
            found = (f"{model.n_clusters_} by {model.family_}" for model in models)
            print(name, *found, f"{scores[-1]:.2f}", sep=", ", flush=True)
    print(f"Mean ARI between halves: {np.mean(scores):.3f}")


def trust() -> None:
    models = [fit(X) for _, X in islice(structureless(1), _MOST_CASES)]
    print("Structureless:", pd.Series([model.verdict_ for model in models]).value_counts())
    print(f"Their outliers: {np.mean([model.outliers_.mean() for model in models]):.2%}")
    rows = []
    for case in islice((case for case in capped() if case.held_back), _MOST_CASES):
        model, [classes] = fit(case.X), case.references
        labels, confidence = model.labels_[classes >= 0], model.confidence_[classes >= 0]
        classes = classes[classes >= 0]
        # A row is rightly clustered if its class is the commonest in its cluster.
        is_right = pd.crosstab(labels, classes).idxmax(axis=1)[labels].to_numpy() == classes
        auc = np.nan if is_right.all() else roc_auc_score(is_right, confidence)
        score, outliers = ari(case, model.labels_), model.outliers_.mean()
        rows.append((case.name, model.verdict_, score, auc, outliers))
    table = pd.DataFrame(rows, columns=["name", "verdict", "ari", "auc", "outliers"])
    print(table.round(3).to_string(), table.describe().round(3), sep="\n")


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    fit(np.random.default_rng(0).random((700, 40)))  # It compiles on first use.
    run_parts(__doc__, real, spoiled, shapes, embeddings, repeatability, trust)
