"""Ranking the columns by fitting the model again without each.

Keeping the evolved formulas would be cheaper, but they suit the neighbours that they evolved on.
Among other neighbours they can cut elsewhere by chance, which passes for a column's effect.
"""

import math
import warnings
from collections.abc import Callable
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd
from sklearn.base import clone
from sklearn.metrics import adjusted_rand_score

from gpclust.formats.fields import require
from gpclust.tables.scaling import is_varying

# The limits count work, not time, so that a model has one ranking.
_TRIALS, _COLUMNS_IN_ALL_TRIALS = (12, 64), 24_000
_FIRST_ALONE, _FIRST_GROUPS = 12, 8
_MOST_CELLS, _SAMPLE_SIZES = 100_000, (1000, 5000)
# A model that chooses its view has every family cluster the rows in each refit.
_TRIALS_IN_A_VIEW, _CLUSTERS_IN_ALL_TRIALS, _SAMPLE_SIZE_IN_A_VIEW = (6, 14), 70, 500
# Rows times individuals, over all refits. Breeding costs about as much as scoring 250 rows.
_MOST_WORK, _BREEDING_ROWS = 5e8, 250


class Effect(NamedTuple):
    """A refit without a column, which its first feature stands for. `change` is 1 - ARI, shared
    out if a group was left out with it.
    """

    column: int
    change: float
    n_clusters: int
    group_size: int


class Ranking(NamedTuple):
    """Changes are from a refit on all the columns, which is `drift` from the model itself."""

    effects: list[Effect]  # the largest first
    noise: float  # the change that another seed makes
    drift: float
    sample_size: int | None
    settings: dict[str, int]  # the parameters in which the refits differ from the fit

    @classmethod
    def of(cls, model: Any, rows: np.ndarray, labels: np.ndarray) -> Self:
        """`rows` are the scaled training rows, and `labels` the model's clusters of them."""
        sample = _sample(model, *rows.shape)
        is_sample, share = len(sample) < len(rows), len(sample) / len(rows)
        is_weighted = bool(getattr(model, "weights", None))
        is_scaled = model.preparation_.is_scaled and not is_weighted
        # What scaling took for constant must not be stretched when it is scaled again.
        rows, labels = rows[sample] * (np.ptp(rows, axis=0) > 0.5 * is_scaled), labels[sample]
        owners, n_features = _first_features(model), rows.shape[1]
        n_trials = int(np.clip(_COLUMNS_IN_ALL_TRIALS // n_features, *_TRIALS))
        # A sample keeps the scaling of all the rows, and only min-max can be done twice.
        fixed: dict[str, Any] = {"scale": model.scale in (True, "minmax") and not is_sample}
        used = np.arange(n_features)
        if hasattr(model, "selected_features_"):
            most = int(np.clip(_CLUSTERS_IN_ALL_TRIALS // model.n_clusters_, *_TRIALS_IN_A_VIEW))
            fixed["metric"], n_trials = "euclidean", min(n_trials, most)
            if is_weighted:  # The rows have their weights already.
                fixed |= {"weights": None, "scale": False}
            # Selecting again is slow among many columns, and would take categories for numbers.
            if is_weighted or n_features > n_trials or model.preparation_.is_category.any():
                fixed["select_features"], used = False, model.selected_features_
        order = pd.unique(owners[used[_by_separation(rows[:, used], labels)]])
        idle, rows, owners = np.setdiff1d(owners, order).tolist(), rows[:, used], owners[used]
        n_trials = min(n_trials, len(order))
        settings = _shorter_search(model, len(rows), n_trials + 2)
        # A refit gets a plain size and count, since it would refuse to miss a share or a range.
        if (least := getattr(model, "min_cluster_size", None)) and (is_sample or least < 1):
            settings["min_cluster_size"] = max(int(least * (len(rows) if least < 1 else share)), 1)
        if isinstance(getattr(model, "n_clusters", None), tuple | list):
            settings["n_clusters"] = model.n_clusters_

        def refit(X: np.ndarray, **changes: int) -> np.ndarray:
            return _refit(model, X, **(fixed | settings | changes))

        whole, k = refit(rows), len(np.unique(labels))
        if hasattr(model, "select") and whole.max() + 1 != k:
            # The user may have chosen another number of clusters from the front.
            chosen = refit(rows, n_clusters=k)
            if _change(labels, chosen) < _change(labels, whole):
                whole, settings["n_clusters"] = chosen, k
        noise = _change(whole, refit(rows, random_state=model.seed_ ^ 1))

        def trial(group: np.ndarray) -> list[Effect]:
            found = refit(rows[:, ~np.isin(owners, group)])
            change, count = _change(whole, found) / len(group), int(found.max()) + 1
            return [Effect(column, change, count, len(group)) for column in group.tolist()]

        effects = _try_columns(order, trial, noise, n_trials)
        effects += [Effect(column, 0.0, int(whole.max()) + 1, 1) for column in idle]
        effects.sort(key=lambda effect: -effect.change)
        size = len(sample) if is_sample else None
        return cls(effects, noise, _change(labels, whole), size, settings)

    @classmethod
    def from_json(cls, data: list[Any], model: Any) -> Self:
        rows, noise, drift, size, settings = data
        effects = [Effect(int(j), float(change), int(k), int(n)) for j, change, k, n in rows]
        columns = sorted(effect.column for effect in effects)
        require(columns == sorted({*_first_features(model)}), "the ranking is of other columns")
        settings = {name: int(value) for name, value in dict(settings).items()}
        require(settings.keys() <= vars(model).keys(), "a parameter is unknown")
        return cls(effects, float(noise), float(drift), size and int(size), settings)


def _first_features(model: Any) -> np.ndarray:
    """Each feature itself, or for a category the first of its column's."""
    columns, is_category = model.preparation_.columns, model.preparation_.is_category
    return np.where(is_category, columns.searchsorted(columns), np.arange(len(columns)))


def _try_columns(
    order: np.ndarray, trial: Callable[[np.ndarray], list[Effect]], noise: float, n_trials: int
) -> list[Effect]:
    """Each alone if they are few. Otherwise the later go in groups, halved while they matter."""
    n_alone = n_trials if len(order) == n_trials else min(_FIRST_ALONE, n_trials // 2)
    n_groups = min(_FIRST_GROUPS, n_trials // 2 or 1)
    groups = [*order[:n_alone, None], *np.array_split(order[n_alone:], n_groups)]
    results = [trial(group) for group in groups if len(group)]
    for _ in range((n_trials - len(results)) // 2):
        changes = [len(group) * group[0].change * (len(group) > 1) for group in results]
        place = int(np.argmax(changes))
        if changes[place] <= noise:
            break
        halves = np.array_split([effect.column for effect in results[place]], 2)
        results[place : place + 1] = map(trial, halves)
    return [effect for group in results for effect in group]


def _by_separation(rows: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """The columns, by the share of their variance that lies between clusters. It breaks ties."""
    centred = rows - rows.mean(axis=0)
    between = sum(len(part := centred[labels == k]) * part.mean(axis=0) ** 2 for k in set(labels))
    total = (centred**2).sum(axis=0)
    return np.argsort(-between / np.where(total > 0, total, 1), kind="stable")


def _sample(model: Any, n_rows: int, n_columns: int) -> np.ndarray:
    size = np.clip(_MOST_CELLS // n_columns, *_SAMPLE_SIZES)
    if hasattr(model, "selected_features_"):
        size = min(size, _SAMPLE_SIZE_IN_A_VIEW)
    if hasattr(model, "n_clusters"):  # A number that is asked for needs rows to fill it.
        size = max(size, 10 * model.n_clusters_)
    return np.sort(np.random.default_rng(0).permutation(n_rows)[:size])


def _shorter_search(model: Any, n_rows: int, n_refits: int) -> dict[str, int]:
    """The population and generations that the limit on work allows, if not the model's."""
    allowed = _MOST_WORK / (max(n_rows, _BREEDING_ROWS) * n_refits)
    done = {"population_size": model.population_size, "generations": len(model.history_)}
    share = min(math.sqrt(allowed / math.prod(done.values())), 1)
    shorter = {name: math.ceil(share * value) for name, value in done.items()}
    return {name: value for name, value in shorter.items() if value != getattr(model, name)}


def _refit(model: Any, X: np.ndarray, **changes: Any) -> np.ndarray:
    if not is_varying(X).any():
        return np.zeros(len(X), np.intp)
    here = {"client": None, "checkpoint": None, "time_limit": None, "verbose": 0, "init": None}
    twin = clone(model)  # A subclass may not take these as parameters, but still has them.
    vars(twin).update(here | {"random_state": model.seed_} | changes)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # Fewer clusters than were asked for is a finding.
        return twin.fit(X).labels_


def _change(first: np.ndarray, second: np.ndarray) -> float:
    return 1 - float(adjusted_rand_score(first, second))
