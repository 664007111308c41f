"""Where two results folders use one name for different things."""

import json
from collections.abc import Collection, Iterator
from itertools import product
from typing import Any

from gpclust.formats.results import ResultTables, Row, is_same, keys_of
from gpclust.study.config.scores import is_recorded
from gpclust.study.config.study import Run
from gpclust.study.results.rescoring import directions_in

_FLAGS = ("base_method", "deterministic", "given_k", "tuned_on_labels")


def conflicts(
    ours: ResultTables, theirs: ResultTables, by_dataset: Collection[str]
) -> Iterator[str]:
    """A line for each. `by_dataset` are the parameters that a config sets for single datasets."""
    yield from _of_datasets(ours, theirs)
    yield from _of_methods(ours, theirs, by_dataset)
    mine, other = (directions_in(tables["experiments"]) for tables in (ours, theirs))
    shared = sorted(mine.keys() & other.keys())
    yield from (
        f"score {name} has opposite directions" for name in shared if mine[name] != other[name]
    )
    yield from _of_runs(ours, theirs, [name for name in shared if not is_recorded(name)])


def _of_datasets(ours: ResultTables, theirs: ResultTables) -> Iterator[str]:
    known = {row["dataset"]: row for row in ours["datasets"].to_pylist()}
    for row in theirs["datasets"].to_pylist():
        own = known.get(row["dataset"], row)
        for what, column in (
            *(("features", "data_digest"), ("labels", "labels")),
            *(("labellings", "n_labellings"), ("numbers of clusters", "n_clusters")),
        ):
            if own[column] != row[column]:
                yield f"dataset {row['dataset']} has different {what}"
                break
        else:
            if len({json.loads(r["definition"]).get("scale", True) for r in (own, row)}) > 1:
                yield f"dataset {row['dataset']} has different scalings"


def _of_methods(
    ours: ResultTables, theirs: ResultTables, by_dataset: Collection[str]
) -> Iterator[str]:
    mine, other = _forms(ours), _forms(theirs)
    for method in (method for method in other if method in mine):
        pairs = product(mine[method], other[method])
        if said := next(filter(None, (_difference(*pair, by_dataset) for pair in pairs)), None):
            yield f"method {method} has {said}"


def _forms(tables: ResultTables) -> dict[str, list[Row]]:
    """Each method's row on each dataset, of a finished run if there is one."""
    columns = ["dataset", "method", "status", "parameters", "method_definition", *_FLAGS]
    rows = sorted(
        tables["runs"].select(columns).to_pylist(), key=lambda r: r["status"] == "finished"
    )
    counts = dict(keys_of(tables["datasets"], ("dataset", "n_clusters")))
    forms: dict[str, list[Row]] = {}
    for row in {(row["dataset"], row["method"]): row for row in rows}.values():
        parsed = {key: json.loads(row[key] or "{}") for key in ("parameters", "method_definition")}
        forms.setdefault(row["method"], []).append(row | parsed | {"k": counts.get(row["dataset"])})
    return forms


def _difference(one: Row, other: Row, by_dataset: Collection[str]) -> str | None:
    is_same_data = one["dataset"] == other["dataset"]
    sides: list[dict[str, Any]] = []
    for row in (one, other):
        if one["method_definition"] and other["method_definition"]:
            own = row["method_definition"]
            settings = own["parameters"] | (own["on_dataset"] if is_same_data else {})
            # A default that only one of them spells out is no difference.
            spelt = {n for side in (one, other) for n in side["method_definition"]["parameters"]}
            usual = row["parameters"] if is_same_data or not own["on_dataset"] else {}
            settings = {name: usual[name] for name in spelt & usual.keys()} | settings
        else:  # Without a definition, only the parameters that both have can be compared.
            shared = one["parameters"].keys() & other["parameters"].keys() | {"before"}
            shared -= {"random_state", *([] if is_same_data else by_dataset)}
            settings = {name: row["parameters"].get(name) for name in shared}
        sides.append({flag: row[flag] for flag in _FLAGS} | settings)
    for name in dict.fromkeys([*_FLAGS, *sorted(sides[0] | sides[1])]):
        values = [side.get(name) for side in sides]
        is_k = one["given_k"] and values == [one["k"], other["k"]]
        if values[0] != values[1] and not is_k:
            return f"{name} {json.dumps(values[0])} in one and {json.dumps(values[1])} in the other"
    return None


def _of_runs(ours: ResultTables, theirs: ResultTables, scores: list[str]) -> Iterator[str]:
    """Where labels were left behind, the usual scores tell whether two runs are the same."""
    names = [*scores, "ari", "fitness", "n_clusters"]
    mine, other = (
        dict(zip(keys_of(t["runs"]), t["runs"].select(names).to_pylist(), strict=True))
        for t in (ours, theirs)
    )
    my_labels, other_labels = (
        dict(zip(keys_of(t["labels"]), t["labels"]["labels"], strict=True)) for t in (ours, theirs)
    )
    for key in (key for key in other if key in mine):
        if key in my_labels and key in other_labels and my_labels[key] != other_labels[key]:
            yield f"{Run(*key)} has different labels"
            continue
        for name in names:
            values = mine[key][name], other[key][name]
            if None not in values and not is_same(*values):
                yield f"{Run(*key)} has a different {name}"
                break
