"""Sixteen worker processes give the serial result, at both levels of parallelism."""

import os
from contextlib import nullcontext
from unittest import mock

import pandas as pd
import pytest

from gpclust.execution.connection import cluster_client
from gpclust.execution.farm import farm_scorer
from gpclust.study.config.study import Study
from gpclust.study.running.collect import collect
from gpclust.study.running.job import Job, Placement
from gpclust.study.running.preparing import prepare_dataset, prepare_neighbors
from gpclust.study.storage.layout import Layout
from tests.execution import toys
from tests.study.in_process import run_study, table
from tests.study.project import ANSWERS, BLOBS, SMALL

pytestmark = pytest.mark.slow

N_WORKERS = 16
SEARCH = {"population_size": 100, "generations": 12}
CONFIG = {
    "study": "s",
    "seeds": N_WORKERS,
    "datasets": ["blobs"],
    "dataset_definitions": {"blobs": BLOBS},
    "methods": ["graph", "features"],
    "method_definitions": {
        "graph": SMALL | SEARCH,
        "features": {"method": "gpkm-mt-conn", "max_depth": 4} | SEARCH,
    },
}


def answers(results):
    curves = table(results, "generations").drop(columns="seconds")
    runs, labels = table(results), table(results, "labels")["labels"].map(list)
    return runs[ANSWERS].assign(formulas=runs["formulas"].map(list), labels=labels), curves


def count_scoring():
    """On a worker: whether it has scored anything since the last call."""
    from gpclust.runtime.threads import Threads

    share = vars(Threads).get("uncounted", Threads.share)

    def counted(*arguments, **options):
        os.environ["HAS_SCORED"] = "yes"
        return share(*arguments, **options)

    Threads.uncounted, Threads.share = share, counted
    return os.environ.pop("HAS_SCORED", None)


@pytest.fixture(scope="module")
def serial(tmp_path_factory):
    return answers(run_study(tmp_path_factory.mktemp("serial"), CONFIG)[0])


@pytest.fixture(scope="module")
def client():
    with cluster_client(N_WORKERS) as client:
        yield client


@pytest.mark.parametrize(("kind", "n_used"), [(toys.SlowLookup, N_WORKERS), (toys.Lookup, 4)])
def test_slow_generations_take_every_worker_and_quick_ones_only_a_few(client, kind, n_used):
    problem = kind(toys.lookup().table)

    def workers_used(scorer):
        return len(set(scorer(toys.batch(size=1024))[:, 1]))

    def first_generation_takes_all():
        with farm_scorer(problem, client) as scorer:
            return workers_used(scorer) == N_WORKERS

    toys.wait_until(first_generation_takes_all)
    with farm_scorer(problem, client) as scorer:
        assert min(workers_used(scorer) for _ in range(10)) == n_used


@pytest.mark.parametrize("level", ["runs", "generations"])
def test_sixteen_workers_give_the_serial_result(tmp_path, serial, client, level):
    study, layout = Study(CONFIG | {"parallelism": level}), Layout("s", tmp_path)
    prepare_dataset(study.datasets["blobs"], layout)
    prepare_neighbors("blobs", layout, 1)
    assert len(client.run(count_scoring)) == N_WORKERS
    with mock.patch("gpclust.execution.connection.cluster_client", lambda *_: nullcontext(client)):
        Job(study, layout, ["blobs"], 1).run(Placement(N_WORKERS))
    collect(study, layout)

    took_part = list(client.run(count_scoring).values()).count("yes")
    # Whole runs go to whichever worker is free.
    assert took_part == N_WORKERS if level == "generations" else took_part > N_WORKERS // 2
    assert set(table(layout.results)["parallelism"]) == {level}
    for ours, theirs in zip(answers(layout.results), serial, strict=True):
        pd.testing.assert_frame_equal(ours, theirs, check_exact=True)
