"""One fit of one method. An edit to the code of this module reruns every fit."""

import inspect
import json
import sys
import time
from contextlib import suppress
from numbers import Integral
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from gpclust.execution.time_limit import limited
from gpclust.formats.stored_runs import StoredRun
from gpclust.models.method import Method
from gpclust.runtime.errors import InputError
from gpclust.study.config.controls import evolved_twin
from gpclust.study.config.schema import as_list
from gpclust.study.running.inputs import EXAMPLE_ROWS, Inputs
from gpclust.study.running.method_setup import MethodSetup, set_up
from gpclust.study.running.tracking import Tracker

if TYPE_CHECKING:
    from distributed import Client

    from gpclust.geometry.tables import NeighborTables

_WARM_UP_ROWS = 100
_WARM_UP_SECONDS = 20  # beyond a run's own limit, for imports from a slow disk
# These have columns already, or are no result.
_USUAL_ATTRIBUTES = (
    *("n_clusters_", "fitness_", "objective_value_", "n_evaluations_"),
    *("n_features_in_", "seed_"),
)
_warmed_up: set[str] = set()


class FittedRun(NamedTuple):
    setup: MethodSetup
    rows: Any  # as the estimator had them
    labels: list[int]
    seconds: float
    example_rows: list[int]
    tracker: Tracker | None


def fit(
    method: Method,
    seed: int,
    inputs: Inputs,
    tables: "NeighborTables | None" = None,
    checkpoint: Path | None = None,
    client: "Client | None" = None,
    limit: float | None = None,
    budget: int | None = None,
) -> FittedRun:
    """Only a method tuned on labels sees them, and of several labellings only the first.

    Without a `budget`, a control first fits its evolved twin to find it.
    """
    if not budget and (twin := evolved_twin(method)):
        budget = fit(twin, seed, inputs, tables, None, client, limit).setup.estimator.n_evaluations_
    y, n_clusters = inputs.y, inputs.n_clusters
    if method.uses_labels and y is None:
        raise InputError("the method is tuned on labels, and the dataset has none")
    if method.needs_k and n_clusters is None:
        raise InputError(
            "the method needs the number of clusters, and the dataset has no labels to count: "
            "give n_clusters in the definition of the dataset or of the method"
        )
    method.estimator_class()  # Importing it is no part of the time.
    told = [y.copy()] if method.tuned_on_labels and y is not None else []
    examples = _examples(y, method.n_examples, seed) if y is not None and method.n_examples else {}
    with limited(limit and limit + _WARM_UP_SECONDS):
        _warm_up(method, [inputs.X, *told])
        setup = set_up(method, seed, n_clusters, inputs.has_categories)
    estimator, rows = setup.estimator, setup.rows(inputs)
    tracker = Tracker(estimator.callback) if method.is_tracked else None
    # A subclass's constructor may take none of these.
    for_this_fit: dict[str, object] = {}
    if method.evolves:
        for_this_fit |= {"checkpoint": checkpoint, "client": client}
    if budget:
        for_this_fit |= {"max_evaluations": budget, "generations": None}
    if tracker:  # which would not hear of the generations in a checkpoint
        for_this_fit |= {"callback": tracker, "checkpoint": None}
    for name, value in for_this_fit.items():
        setattr(estimator, name, value)

    with limited(limit):
        start = time.perf_counter()
        rows = setup.through_steps(rows)
        if method.evolves:
            labels = _evolve(estimator, [rows, *told], tables, examples)
        else:
            labels = _labels(estimator, [rows, *told])
        seconds = time.perf_counter() - start
    if tracker:
        estimator.callback = tracker.callback
    return FittedRun(setup, rows, _checked(labels, len(inputs.X)), seconds, list(examples), tracker)


def _examples(y: np.ndarray, count: int, seed: int) -> dict[int, str]:
    """Rows that the seed draws, each named by its true class."""
    if count >= len(known := np.flatnonzero(y >= 0)):
        raise InputError(
            f"{count:,} examples leave none of the {len(known):,} labelled rows to score"
        )
    rows = np.sort(np.random.default_rng(seed).choice(known, count, replace=False))
    return {row: f"class {y[row]}" for row in rows.tolist()}


def findings(fitted: FittedRun, method: Method, inputs: Inputs) -> StoredRun:
    """What a fit found, as JSON data."""
    found = _findings(fitted.setup.estimator, method, fitted.example_rows)
    if fitted.setup.steps and found["formulas"]:  # which read what the steps made of them all
        found["features_used"] = list(range(inputs.X.shape[1]))
    if fitted.tracker:
        found["best_labels"] = fitted.tracker.best_labels()
    # A fit that resumed from a checkpoint began earlier.
    seconds = max([fitted.seconds, *found["history"].get("seconds", ())])
    given = fitted.setup.description
    return found | {"labels": fitted.labels, "seconds": seconds, "preparation": given}


def _labels(estimator: Any, arguments: list[np.ndarray], **options: Any) -> Any:
    """The `fit_predict` that scikit-learn's clusterers inherit takes y, and does not pass it on."""
    fit_predict = getattr(estimator, "fit_predict", None)
    if fit_predict and getattr(fit_predict, "__qualname__", "") != "ClusterMixin.fit_predict":
        return fit_predict(*arguments, **{k: v for k, v in options.items() if k == "examples"})
    estimator.fit(*arguments, **options)
    return estimator.labels_


def _evolve(
    estimator: Any,
    arguments: list[np.ndarray],
    tables: "NeighborTables | None",
    examples: dict[int, str],
) -> Any:
    from gpclust.formats.checkpoints import CheckpointError

    # The tables are those of the min-max rows, and a subclass's `fit` may not take them.
    takes_tables = "tables" in inspect.signature(estimator.fit).parameters
    options: dict[str, Any] = {"examples": examples} if examples else {}
    if takes_tables and estimator.scale in (True, "minmax"):
        options["tables"] = tables
    try:
        return _labels(estimator, arguments, **options)
    except CheckpointError:
        print(
            f"gpclust: {estimator.checkpoint} is damaged, so its run starts over", file=sys.stderr
        )
        estimator.checkpoint.unlink()
        return _labels(estimator, arguments, **options)


def _warm_up(method: Method, arguments: list[np.ndarray]) -> None:
    """Load or compile the method's kernels, so that the first run's time does not include it."""
    # Parameters such as a representation choose among kernels.
    kind = repr((method.import_path, method.parameters))
    if method.warm_up is None or kind in _warmed_up:
        return
    few_rows = [array[:_WARM_UP_ROWS].copy() for array in arguments]
    # The real fit reports bad parameters, and may suit its data where these few rows do not.
    with suppress(Exception):
        estimator = set_up(method, 0, 2, False).estimator
        vars(estimator).update(method.warm_up)  # which a subclass's constructor may not take
        if method.evolves and "callback" in method.parameters:
            estimator.callback = None  # It should hear only of real runs.
        estimator.fit(*few_rows)
        _warmed_up.add(kind)


def _checked(labels: Any, n_rows: int) -> list[int]:
    labels = np.asarray(labels)
    if labels.shape != (n_rows,) or labels.dtype.kind not in "biuf" or (labels % 1 != 0).any():
        raise InputError(
            f"the method must give a whole-number label to each of the {n_rows:,} rows, "
            f"but gave {labels.dtype} values of shape {labels.shape}"
        )
    if labels.max() > np.iinfo(np.int32).max:
        labels = np.where(labels < 0, -1, np.unique(labels, return_inverse=True)[1])
    return np.maximum(labels.astype(np.int64), -1).tolist()


def _findings(estimator: Any, method: Method, example_rows: list[int]) -> StoredRun:
    settings = estimator.get_params(deep=False) if hasattr(estimator, "get_params") else {}
    objective = getattr(estimator, "objective_value_", getattr(estimator, "inertia_", None))
    # A subclass's own `fit` need not set all that its parent's does.
    details = [name for name in method.details if hasattr(estimator, f"{name}_")]
    named = {EXAMPLE_ROWS: example_rows} if example_rows else {}
    findings: StoredRun = {
        "parameters": _json(method.deciding({**settings, **method.parameters})),
        "details": _json({name: getattr(estimator, f"{name}_") for name in details} | named),
        "objective_value": None if objective is None else float(objective),
        "own_results": _own_results(estimator),
        "front": _front(estimator),
    }
    if isinstance(n_evaluations := getattr(estimator, "n_evaluations_", None), Integral):
        findings["n_evaluations"] = int(n_evaluations)
    if not (method.evolves and hasattr(estimator, "history_")):
        return findings | {"formulas": [], "features_used": [], "history": {}}
    return findings | {
        "formulas": list(estimator.formulas_),
        "features_used": [int(column) for column in estimator.features_used_],
        "history": estimator.history_.to_dict("list"),
    }


def _own_results(estimator: object) -> dict[str, float]:
    """The fitted attributes, by scikit-learn's rule of names, that are single numbers."""
    return {
        name: float(value)
        for name, value in getattr(estimator, "__dict__", {}).items()
        if name.endswith("_") and not name.startswith("_") and name not in _USUAL_ATTRIBUTES
        if isinstance(value, int | float | np.integer | np.floating | np.bool_)
    }


def _front(estimator: object) -> list[dict[str, Any]]:
    """The rows of its `front_`, with their numbers, flags and formulas."""
    import pandas as pd

    front = getattr(estimator, "front_", None)
    if not isinstance(front, pd.DataFrame):
        return []
    kept = front.select_dtypes(["number", "bool"]).astype(float).rename(columns=str)
    kept["row"] = range(len(front))
    if "selected" in kept:
        kept["selected"] = kept["selected"] > 0
    if "formulas" in front:
        kept["formulas"] = [list(map(str, as_list(own))) for own in front["formulas"]]
    return kept.astype(object).where(kept.notna(), None).to_dict("records")


def _json(values: dict[str, Any]) -> str:
    def plain(value: Any) -> Any:
        return (
            value.tolist()
            if hasattr(value, "tolist")
            else getattr(value, "__name__", None) or repr(value)
        )

    return json.dumps(values, sort_keys=True, default=plain)
