"""What Dask adds: starting and stopping a local cluster, and one generation's round trip.

Run `python -m benchmarks.round_trip`. The batches are those of a real GPGC run, but the workers
do no scoring, so all that is timed is overhead. Plain Dask tasks are timed beside the farm.
"""

import pickle
import statistics
import time
from typing import Any
from unittest.mock import patch

import numpy as np
from distributed import Client

from gpclust.execution.connection import cluster_client
from gpclust.execution.farm import farm_scorer
from gpclust.execution.problem import Programs

N_WORKERS = 2


class NoWork:
    digest = "no work"

    def score(self, programs: Programs, threads: Any = None) -> np.ndarray:
        return np.zeros((len(programs), 5))


def batches_of_a_run() -> list[Programs]:
    # Imported here, since each worker imports this module as it starts.
    from benchmarks.common import gpgc
    from gpclust.datasets import make_ellipsoids
    from gpclust.methods.gpgc.problem import GraphProblem

    with patch.object(GraphProblem, "score", autospec=True, side_effect=GraphProblem.score) as spy:
        gpgc().fit(make_ellipsoids(50, 20, random_state=0)[0])
    return [call.args[1] for call in spy.call_args_list]


def score_as_tasks(client: Client, programs: Programs) -> None:
    parts = zip(programs.split(N_WORKERS), client.cluster.scheduler_info["workers"], strict=False)
    score = NoWork().score
    client.gather([client.submit(score, part, workers=[w], pure=False) for (_, part), w in parts])


def main() -> None:
    from benchmarks.common import timed

    batches = batches_of_a_run()
    sizes = [sum(len(pickle.dumps(part)) for _, part in b.split(N_WORKERS)) for b in batches]
    print(f"programs sent in a generation: {statistics.median(sizes) / 1e3:.0f} kB (median)")
    started = time.perf_counter()
    with cluster_client(N_WORKERS) as client, farm_scorer(NoWork(), client) as farm:
        print(f"start of {N_WORKERS} workers: {time.perf_counter() - started:.2f} s")
        for batch in batches:
            farm(batch)
        pairs = [(timed(farm, b)[1], timed(score_as_tasks, client, b)[1]) for b in batches]
        started = time.perf_counter()
    print(f"stop: {time.perf_counter() - started:.2f} s")
    farmed, as_tasks = np.median(pairs, axis=0) * 1e3
    print(f"round trip: {farmed:.1f} ms; as tasks {as_tasks:.1f} ms, {as_tasks / farmed:.1f}x")


if __name__ == "__main__":
    main()
