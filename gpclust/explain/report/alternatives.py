"""The next best numbers of clusters on a model's front, and how they differ from its own."""

from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from gpclust.runtime.wording import listed

_MOST_ALTERNATIVES, _MOST_CHANGES, _MOST_NAMED = 4, 3, 6


class Level(NamedTuple):
    """The partition in a row of the front."""

    row: int
    n_clusters: int
    agreement: float
    labels: np.ndarray
    is_current: bool
    change: str


def front_rows(model: Any) -> dict[int, int]:
    """For each number of clusters, the row of the front that asking for that number gives."""
    return {int(k): int(row) for row, k in model.front_.n_clusters.drop_duplicates().items()}


def next_best(model: Any) -> list[int]:
    """Other numbers of clusters, the best first. A model that does not rate them has none."""
    if getattr(model, "family_", None) == "steered":
        return []
    if "agreement" not in getattr(model, "front_", ()) or model.front_.agreement.isna().any():
        return []
    rows, merit = front_rows(model), model.front_.agreement + model.front_.repeatability
    others = [k for k in rows if k not in (1, model.n_clusters_)]
    return sorted(others, key=lambda k: -merit[rows[k]])[:_MOST_ALTERNATIVES]


def levels(model: Any) -> list[Level]:
    """The model's own partition, and then the next best. It is empty if there is no other."""
    if not (hasattr(model, "rows_") and (counts := next_best(model))):
        return []
    rows, agreement, own = front_rows(model), model.front_.agreement, model.front_.selected.idxmax()
    found = [Level(own, model.n_clusters_, agreement[own], model.labels_, True, "")]
    for k in counts:
        labels = model.labels_for(rows[k])
        change = describe_change(model.labels_, labels)
        found.append(Level(rows[k], k, agreement[rows[k]], labels, False, change))
    return found


def describe_change(old: np.ndarray, new: np.ndarray) -> str:
    """Which old clusters join or split, going by where most of each cluster's rows are."""
    pairs = pd.DataFrame({"old": old, "new": new}).value_counts(sort=False)
    pairs = pairs.sort_values(ascending=False, kind="stable").reset_index()
    goes_to, comes_from = pairs.drop_duplicates("old"), pairs.drop_duplicates("new")
    changes = [
        f"Clusters {listed(map(str, sorted(group)))} join."
        if len(group) <= _MOST_NAMED
        else f"{len(group)} of the clusters join."
        for _, group in goes_to.groupby("new")["old"]
        if len(group) > 1
    ]
    parts = comes_from.groupby("old").size()
    changes += [f"Cluster {label} splits in {n}." for label, n in parts[parts > 1].items()]
    if len(changes) > _MOST_CHANGES:
        changes[_MOST_CHANGES - 1 :] = [f"{len(changes) - _MOST_CHANGES + 1} more join or split."]
    moved = pairs["count"].drop(goes_to.index.union(comes_from.index)).sum() / len(old)
    return " ".join(changes + [f"{moved:.0%} of the rows change cluster."] * bool(moved >= 0.01))
