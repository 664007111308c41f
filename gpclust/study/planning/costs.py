"""Rough costs of the work, for job resources, the choice of parallelism and the time left.

A method's own cost is in its traits, Dask's is in `execution.scaling`, and every other constant is
here. None changes a result.
"""

import math
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from gpclust.datasets.catalog import BUNDLED_DATASETS
from gpclust.execution.scaling import Load, farmed_seconds, whole_runs_seconds
from gpclust.formats.stored_runs import DatasetFacts
from gpclust.gp.sizes import population_bytes, tree_nodes
from gpclust.models.method import Cost, Method
from gpclust.study.config.controls import evolved_twin
from gpclust.study.config.dataset import Dataset
from gpclust.study.planning.text_shape import text_shape
from gpclust.study.storage.facts import files_at


class Size(NamedTuple):
    n_rows: int
    n_features: int
    n_clusters: int


TYPICAL = Size(2500, 50, 10)

UNKNOWN_FIT = Cost(2.0, rows=2.0, features=0.5, bytes_a_pair=8)
SCORING = Cost(0.02, features=0.5)
PREPARING = Cost(0.2, features=0.8, clusters=0.4)
NEIGHBOR_TABLES = Cost(0.03, rows=2.0, features=0.9)

# A job holds about this much work, reckoned at the TYPICAL size.
BATCH_SECONDS = 1800
# Beyond this many workers a job, several jobs side by side waste less on start-up and stragglers.
WORKERS_A_JOB = 16
SECONDS_WORTH_A_THREAD = 5
FARMING_MARGIN = 1.2
# A dataset within all of these shares its jobs with others, if there are enough.
SMALL_ROWS, SMALL_VALUES, SMALL_SECONDS = 5000, 250_000, 300
FEWEST_IN_A_SHARD, MOST_IN_A_SHARD = 4, 100

PROCESS_MB = 400
DATA_COPIES = 6
RESULT_BYTES_A_ROW = 16
# For each row, the most that a GP method needs for one unit of a setting.
SETTING_BYTES_A_ROW = {
    "population_size": 3,
    "max_width": 12,
    "n_candidates": 48,
    "n_neighbors": 290,
}
TREE_BYTES_A_ROW = 12
# A lone tree is this deep by default, at least.
LONE_TREE_DEPTH = 7
DEFAULT_MAX_TREES = 16
# Of an evolved generation, the share that was not met before, and so counts against a budget.
NEW_SHARE = 0.8
# Random individuals have no subtrees or partitions in common.
RANDOM_SEARCH_FACTOR = 4
START_UP_MINUTES = 10  # imports from a slow disk, and compiling the kernels
TIME_MARGIN = 3
RETRY_FACTOR = 2
FILE_BYTES_A_VALUE = 10
ANALYSIS_SECONDS_A_RUN = 0.01


def size_of(facts: DatasetFacts) -> Size:
    return Size(facts.n_rows, facts.n_features, facts.n_clusters or TYPICAL.n_clusters)


def guess_size(dataset: Dataset) -> Size:
    """The size of a dataset that has not been generated or read yet."""
    definition = dataset.definition
    n_clusters = definition.get("n_clusters", TYPICAL.n_clusters)
    if "bundled" in definition:
        return Size(*BUNDLED_DATASETS[definition["bundled"]])
    if not dataset.generated:
        path = Path(definition["path"]).absolute()
        n_bytes = sum(file.stat().st_size for file in files_at(path))
        if shape := text_shape(path, n_bytes):
            return Size(*shape, n_clusters)
        n_rows = n_bytes // (FILE_BYTES_A_VALUE * TYPICAL.n_features)
        return Size(max(n_rows, 1), TYPICAL.n_features, n_clusters)
    least, most = definition.get("cluster_sizes", (50, 500) if n_clusters < 20 else (10, 100))
    n_rows = definition.get("n_samples", n_clusters * (least + most) // 2)
    return Size(n_rows, definition.get("n_features", TYPICAL.n_features), n_clusters)


def seconds(cost: Cost, size: Size) -> float:
    powers = (cost.rows, cost.features, cost.clusters)
    terms = zip(size, TYPICAL, powers, strict=True)
    return cost.seconds * math.prod((ours / typical) ** power for ours, typical, power in terms)


def megabytes(cost: Cost, size: Size) -> float:
    a_row = cost.bytes_a_row + cost.bytes_a_pair * size.n_rows
    return PROCESS_MB + data_megabytes(size) + size.n_rows * a_row / 1e6


def data_megabytes(size: Size) -> float:
    return DATA_COPIES * 8 * size.n_rows * size.n_features / 1e6


def fit_cost(method: Method) -> Cost:
    if not method.traits:
        return UNKNOWN_FIT
    cost = method.traits.cost
    for name, value, changes in method.traits.cost_changes:
        if method.parameters.get(name) == value:
            cost = cost._replace(**changes)
    return cost


def run_megabytes(method: Method, size: Size) -> float:
    search = 0.0
    if method.evolves:
        a_row = sum(each * _setting(method, name) for name, each in SETTING_BYTES_A_ROW.items())
        n_trees, depth = _program_shape(method)
        programs = population_bytes(_setting(method, "population_size"), n_trees, depth)
        search = programs + (a_row + TREE_BYTES_A_ROW * n_trees) * size.n_rows
    return megabytes(fit_cost(method), size) + search / 1e6


def fit_seconds(method: Method, size: Size) -> float:
    cost = fit_cost(method)
    if not method.evolves:
        return (cost.start_seconds + seconds(cost, size)) * _lengthening(method)
    n_trees, depth = _program_shape(method)
    programs = n_trees * tree_nodes(depth) / (cost.n_trees * tree_nodes(cost.max_depth))
    fit = cost.start_seconds + seconds(cost, size) * max(programs, cost.least_share)
    if method.parameters.get("search") == "random":
        fit *= RANDOM_SEARCH_FACTOR
    individuals = _setting(method, "population_size") * generations(method)
    return fit * individuals / (cost.population_size * cost.generations)


def generations(method: Method) -> int:
    """How many a GP method breeds, before their number or its budget ends the search."""
    most, size = _setting(method, "generations"), _setting(method, "population_size")
    if twin := evolved_twin(method):
        return math.ceil(generations(twin) * NEW_SHARE)
    if not (budget := _setting(method, "max_evaluations")):
        return most
    is_random = method.parameters.get("search") == "random"
    paid_for = math.ceil(budget / (size if is_random else size * NEW_SHARE))
    return paid_for if method.parameters.get("generations", most) is None else min(paid_for, most)


def run_seconds(method: Method, size: Size, limit: float | None = None) -> float:
    return min(fit_seconds(method, size), limit or math.inf) + seconds(SCORING, size)


def fits_in_flight(n_workers: int) -> int:
    """While one farmed fit breeds or waits on the wire, the others keep the workers busy."""
    return min(n_workers + 1, 8)


def farmed_fit_seconds(method: Method, size: Size, n_workers: int, n_fits: int = 1) -> float:
    """A GP run whose generations are farmed, as one of `n_fits` like it in one job."""
    whole, count = fit_seconds(method, size), generations(method)
    unfarmed = whole * fit_cost(method).unfarmed_share
    load = Load((whole - unfarmed) / count, _setting(method, "population_size"))
    in_client = unfarmed + seconds(SCORING, size)
    return count * farmed_seconds(load, n_workers, n_fits) + n_fits * in_client


def level_seconds(runs: Sequence[tuple[Method, Size]], n_workers: int) -> dict[str, float]:
    """One job's time if its runs go to workers whole, and if its GP fits are farmed."""
    others = [run_seconds(method, size) for method, size in runs if not method.evolves]
    fits = [(method, size) for method, size in runs if method.evolves]
    fits.sort(key=lambda fit: -run_seconds(*fit))
    farmed, at_once = whole_runs_seconds(others, n_workers), fits_in_flight(n_workers)
    for first in range(0, len(fits), at_once):
        farmed += farmed_fit_seconds(*fits[first], n_workers, min(at_once, len(fits) - first))
    whole = whole_runs_seconds([run_seconds(*run) for run in runs], n_workers)
    return {"runs": whole, "generations": farmed}


def faster_level(runs: Sequence[tuple[Method, Size]], n_workers: int) -> str:
    """Whole runs cannot wait on a busy client, so farming must promise a clear gain."""
    times = level_seconds(runs, n_workers)
    return "generations" if times["generations"] * FARMING_MARGIN < times["runs"] else "runs"


def farms(parallelism: str, runs: Sequence[tuple[Method, Size]], n_workers: int) -> bool:
    """Whether the workers get these runs' GP fits a generation at a time."""
    level = faster_level(runs, n_workers) if parallelism == "auto" else parallelism
    return level == "generations" and any(method.evolves for method, _ in runs)


def minutes_to_ask(expected_seconds: float, attempt: int) -> int:
    minutes = START_UP_MINUTES + TIME_MARGIN * expected_seconds / 60
    return math.ceil(minutes) * RETRY_FACTOR ** (attempt - 1)


def megabytes_to_ask(expected: float, attempt: int) -> int:
    """Includes the Snakemake process that starts a cluster job."""
    return math.ceil((PROCESS_MB + expected) / 100) * 100 * RETRY_FACTOR ** (attempt - 1)


def _lengthening(method: Method) -> float:
    """Each setting lengthens one part of a fit, so they add up, and lowering one saves little."""
    usual = method.traits.cost_grows_with if method.traits else {}
    return 1 + sum(max(_setting(method, name) / value - 1, 0) for name, value in usual.items())


def _program_shape(method: Method) -> tuple[int, int]:
    n_trees, depth = _setting(method, "n_trees"), _setting(method, "max_depth")
    if method.parameters.get("n_trees") == "auto":
        n_trees = _setting(method, "max_trees") or DEFAULT_MAX_TREES
    if n_trees == 1 < fit_cost(method).n_trees and not method.parameters.get("max_depth"):
        depth = max(depth, LONE_TREE_DEPTH)
    return n_trees, min(max(depth, 2), 64)


def _setting(method: Method, name: str) -> int:
    """A bad value is for the estimator to refuse."""
    value = method.parameters.get(name)
    return value if isinstance(value, int) and value > 0 else getattr(fit_cost(method), name, 0)
