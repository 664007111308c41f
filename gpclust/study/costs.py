"""Rough costs of the work, for job resources, the choice of parallelism and the time left.

Every constant of these estimates is here. None of them changes a result.
"""

import heapq
import math
from collections.abc import Sequence
from typing import NamedTuple

from gpclust.study.dataset import Dataset
from gpclust.study.fingerprints import file_stamp
from gpclust.study.method import Method


class Size(NamedTuple):
    n_rows: int
    n_features: int
    n_clusters: int


class Cost(NamedTuple):
    """Core-seconds at the TYPICAL size, the power of each dimension, and memory beyond the data."""

    seconds: float
    rows: float = 1.0
    features: float = 0.0
    clusters: float = 0.0
    bytes_a_row: float = 2e3
    bytes_a_pair: float = 0.0
    # A GP method's defaults, at which `seconds` holds.
    population_size: int = 1024
    generations: int = 100


TYPICAL = Size(2500, 50, 10)

# By the name of the estimator's class.
FITS = {
    "GPGC": Cost(3.3, rows=1.33, bytes_a_row=1e4),
    "AdaptiveGPGC": Cost(
        0.5, rows=1.3, features=0.5, bytes_a_row=1e4, population_size=64, generations=10
    ),
    "GPKMeans": Cost(12.0, rows=1.2, features=0.2, clusters=0.6, bytes_a_row=4e4),
    "KMeans": Cost(0.03, features=0.8, clusters=0.8),
    "NaiveGraph": Cost(0.05, rows=1.8, features=0.7),
    "OPTICS": Cost(1.3, rows=1.7, features=0.2, bytes_a_row=1.2e5),
    "HDBSCAN": Cost(0.15, rows=2.0, features=0.7),
    "MCL": Cost(0.5, rows=1.3, bytes_a_row=1e5),
    "MOCK": Cost(7.0, rows=1.2, features=0.5, bytes_a_row=2e4),
    "PROCLUS": Cost(0.15, features=0.8, clusters=1.5),
    "DOC": Cost(1.0, features=0.7),
}
UNKNOWN_FIT = Cost(2.0, rows=2.0, features=0.5, bytes_a_pair=8)
SCORING = Cost(0.02, features=0.5)
PREPARING = Cost(0.2, features=0.8, clusters=0.4)
NEIGHBOR_TABLES = Cost(0.03, rows=2.0, features=0.9)

# A job holds about this much work, reckoned at the TYPICAL size.
BATCH_SECONDS = 1800
# Beyond this many workers a job, several jobs side by side waste less on start-up and stragglers.
WORKERS_A_JOB = 16
SECONDS_WORTH_A_THREAD = 5

ROUND_TRIP_SECONDS = 0.006
# Of a farmed fit: the share that stays in the client, and the work that splitting adds.
SERIAL_SHARE, SPLIT_PENALTY = 0.1, 1.15

PROCESS_MB = 400
DATA_COPIES = 6
RESULT_BYTES_A_ROW = 16
START_UP_MINUTES = 10  # imports from a slow disk, and compiling the kernels
TIME_MARGIN = 3
RETRY_FACTOR = 2
FILE_BYTES_A_VALUE = 10
ANALYSIS_SECONDS_A_RUN = 0.01


def guess_size(dataset: Dataset) -> Size:
    """The size of a dataset that has not been generated or read yet."""
    definition = dataset.definition
    n_clusters = definition.get("n_clusters", TYPICAL.n_clusters)
    if not dataset.generated:
        n_bytes, _ = file_stamp(definition["path"]) or (0, 0)
        n_rows = n_bytes // (FILE_BYTES_A_VALUE * TYPICAL.n_features)
        return Size(max(n_rows, 1), TYPICAL.n_features, n_clusters)
    least, most = definition.get("cluster_sizes", (50, 500) if n_clusters < 20 else (10, 100))
    n_rows = definition.get("n_samples", n_clusters * (least + most) // 2)
    return Size(n_rows, definition["n_features"], n_clusters)


def seconds(cost: Cost, size: Size) -> float:
    powers = (cost.rows, cost.features, cost.clusters)
    terms = zip(size, TYPICAL, powers, strict=True)
    return cost.seconds * math.prod((ours / typical) ** power for ours, typical, power in terms)


def megabytes(cost: Cost, size: Size) -> float:
    a_row = DATA_COPIES * 8 * size.n_features + cost.bytes_a_row + cost.bytes_a_pair * size.n_rows
    return PROCESS_MB + size.n_rows * a_row / 1e6


def fit_cost(method: Method) -> Cost:
    return FITS.get(method.import_path.rpartition(".")[2], UNKNOWN_FIT)


def run_seconds(method: Method, size: Size) -> float:
    cost = fit_cost(method)
    fit = seconds(cost, size)
    if method.evolves:
        fit *= _setting(method, "population_size") / cost.population_size
        fit *= _setting(method, "generations") / cost.generations
    return fit + seconds(SCORING, size)


def makespan(durations: Sequence[float], n_workers: int) -> float:
    """How long the workers take if each free one starts the longest task left."""
    loads = [0.0] * n_workers
    for duration in sorted(durations, reverse=True):
        heapq.heapreplace(loads, loads[0] + duration)
    return max(loads)


def fits_in_flight(n_workers: int) -> int:
    """While one farmed fit breeds or waits on the wire, the others keep the workers busy."""
    return min(n_workers + 1, 8)


def faster_level(methods: Sequence[Method], size: Size, n_workers: int) -> str:
    """Whether one run of each of `methods` ends sooner as "runs" or by farming "generations"."""
    whole = [run_seconds(method, size) for method in methods if not method.evolves]
    fits = [run_seconds(method, size) for method in methods if method.evolves]
    if not fits or n_workers < 2:
        return "runs"
    trips = sum(_setting(method, "generations") for method in methods if method.evolves)
    waiting = trips * ROUND_TRIP_SECONDS + sum(fits) * SERIAL_SHARE
    farmed = sum(fits) * (1 - SERIAL_SHARE) * SPLIT_PENALTY / n_workers
    farmed += waiting / min(len(fits), fits_in_flight(n_workers)) + makespan(whole, n_workers)
    return "generations" if farmed < makespan(whole + fits, n_workers) else "runs"


def minutes_to_ask(expected_seconds: float, attempt: int) -> int:
    minutes = START_UP_MINUTES + TIME_MARGIN * expected_seconds / 60
    return math.ceil(minutes) * RETRY_FACTOR ** (attempt - 1)


def megabytes_to_ask(expected: float, attempt: int) -> int:
    """Includes the Snakemake process that starts a cluster job."""
    return math.ceil((PROCESS_MB + expected) / 100) * 100 * RETRY_FACTOR ** (attempt - 1)


def _setting(method: Method, name: str) -> float:
    """A bad value is for the estimator to refuse."""
    value = method.parameters.get(name)
    return value if isinstance(value, int) and value > 0 else getattr(fit_cost(method), name)
