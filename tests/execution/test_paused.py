"""Workers of a user's own cluster, which Dask pauses when they near their memory limit."""

import os
import time
from contextlib import ExitStack

import numpy as np
import pytest

from gpclust.execution.connection import attach
from gpclust.execution.errors import ClusterError
from gpclust.execution.farm import farm_scorer
from gpclust.execution.tasks import run_tasks
from tests.execution import external, toys

pytestmark = pytest.mark.slow


@pytest.fixture
def cluster(tmp_path, monkeypatch):
    """A function that starts that many workers, and gives a client."""
    monkeypatch.setenv("GPCLUST_WORKER_WAIT", "2")
    file = tmp_path / "scheduler.json"
    with external.scheduler(file), attach(file) as client, ExitStack() as stack:

        def start(n_workers):
            for _ in range(n_workers):
                stack.enter_context(external.worker(file))
            client.wait_for_workers(n_workers)
            return client

        yield start


def test_runs_move_on_from_a_paused_worker(cluster):
    client = cluster(2)
    doomed = min(client.run(os.getpid).values())
    outcomes = dict(run_tasks(client, toys.fill_memory, (doomed, 1), range(8)))
    assert sorted(outcomes) == [*range(8)]
    assert list(outcomes.values()).count(doomed) == 1


def test_a_run_ends_on_its_paused_worker_and_the_rest_stop_with_the_cause(cluster):
    client = cluster(1)
    [doomed] = client.run(os.getpid).values()
    outcomes = run_tasks(client, toys.fill_memory, (doomed, 5), range(3))
    assert next(outcomes)[1] == doomed
    with pytest.raises(ClusterError, match=r"paused .* memory limit"):
        next(outcomes)


def test_a_farm_goes_on_where_it_has_its_tables_and_a_new_one_stops(cluster):
    client, problem = cluster(1), toys.lookup()
    with farm_scorer(problem, client) as scorer:
        expected = scorer(toys.batch())
        client.run(toys.pause)
        time.sleep(1)
        with (
            pytest.raises(ClusterError, match="paused"),
            farm_scorer(toys.lookup(), client) as second,
        ):
            second(toys.batch())
        for _ in range(4):
            time.sleep(1)
            np.testing.assert_array_equal(scorer(toys.batch()), expected)
