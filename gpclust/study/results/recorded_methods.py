"""A run's method, from its row of runs.parquet."""

import json
from dataclasses import replace
from typing import Any

from gpclust.formats.earlier.stored_runs import parameters_as_configured
from gpclust.formats.results import Row
from gpclust.methods.registry import METHODS
from gpclust.models.method import Method
from gpclust.study.config.own_code import import_paths
from gpclust.study.config.variants import imported_method


def parameters_of(record: Row) -> dict[str, Any]:
    """Those that the config set, or for a run that does not say which, all. Nothing is imported."""
    if not record["method_definition"]:
        return json.loads(record["parameters"])
    definition = json.loads(record["method_definition"])
    return definition["parameters"] | definition["on_dataset"]


def code_needed(record: Row) -> list[str]:
    """Import paths that fitting it again would run. With none, it runs a built-in method alone."""
    if record["base_method"] not in METHODS:
        return [record["base_method"]]
    return import_paths(METHODS[record["base_method"]].with_parameters(parameters_of(record)))


def method_of(record: Row, n_generations: int) -> Method:
    method = METHODS.get(record["base_method"]) or imported_method(record["base_method"], {})
    if record["method_definition"]:
        parameters = parameters_of(record)
        method = replace(method, k_parameter=json.loads(record["method_definition"])["given_k"])
    else:
        parameters = parameters_as_configured(method, record["parameters"])
    if method.evolves and parameters.get("time_limit") and n_generations:
        # However fast this machine is, the search must stop where it did.
        parameters |= {"time_limit": None, "generations": n_generations}
    # The results have no say in where a fit runs, or in what files it writes.
    method = method.with_parameters(method.deciding(parameters))
    return replace(method, tuned_on_labels=record["tuned_on_labels"] and not method.n_examples)
