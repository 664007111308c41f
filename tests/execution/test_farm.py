import gc
import threading
from concurrent.futures import ThreadPoolExecutor
from unittest import mock

import numpy as np
import pytest
from distributed import Client

from gpclust.execution.errors import ClusterError
from gpclust.execution.farm import farm_scorer
from gpclust.execution.monitor import ClusterMonitor
from tests.execution import toys


@pytest.fixture
def no_garbage_collection(client):
    """An idle process may not collect for hours, so freeing the tables must not wait for that."""
    gc.disable()
    client.run(gc.disable)
    yield
    gc.enable()
    client.run(gc.enable)


@pytest.mark.parametrize("size", [1, 2, 3, 101])
def test_scores_come_back_in_the_order_of_the_batch(client, size):
    problem, programs = toys.lookup(), toys.batch(size=size)
    with farm_scorer(problem, client) as scorer:
        toys.score_on(2, scorer, problem)
        np.testing.assert_array_equal(scorer(programs)[:, 0], problem.table[programs.values])


def test_runs_in_threads_send_the_tables_once_to_each_worker(client, bytes_sent):
    table, n_runs = toys.lookup(500_000).table, 4
    together = threading.Barrier(n_runs, timeout=60)

    def run(seed):
        problem = toys.Lookup(table, "same tables")
        with farm_scorer(problem, client) as scorer:
            if seed == 0:  # Alone, it takes both workers.
                toys.score_on(2, scorer, problem)
            together.wait()
            for generation in range(10):
                programs = toys.batch(100 * seed + generation)
                np.testing.assert_array_equal(scorer(programs)[:, 0], table[programs.values])

    with ThreadPoolExecutor(n_runs) as pool:
        list(pool.map(run, range(n_runs)))
    assert list(client.run(toys.count_loads, "same tables").values()) == [1, 1]
    assert sum(bytes_sent) // table.nbytes == 2
    assert sorted(bytes_sent)[-3] < 20_000


def test_the_next_run_finds_the_tables_and_the_last_releases_them(client, no_garbage_collection):
    problem = toys.lookup()
    for _ in range(2):
        with farm_scorer(problem, client) as scorer:
            toys.score_on(2, scorer, problem)
            assert all(client.run(toys.holds, problem.digest).values())
    assert list(client.run(toys.count_loads, problem.digest).values()) == [1, 1]
    toys.wait_until(lambda: not any(client.run(toys.holds, problem.digest).values()))


def test_problems_with_other_digests_keep_their_own_tables(client):
    first, second = toys.lookup(), toys.Lookup(-toys.lookup().table)
    for problem in (first, second, first):
        with farm_scorer(problem, client) as scorer:
            toys.score_on(2, scorer, problem)


def test_two_fits_take_a_worker_each_and_the_one_that_is_left_takes_both(client):
    problem = toys.lookup()
    with farm_scorer(problem, client) as first:
        both = toys.score_on(2, first, problem)
        with farm_scorer(problem, client) as second:
            taken = [toys.score_on(1, fit, problem) for fit in (second, first) * 2]
        assert taken[0] | taken[1] == both and taken[:2] == taken[2:]
        toys.score_on(2, first, problem)


def test_one_of_our_own_workers_is_asked_for_its_code_and_the_other_believed(client, monkeypatch):
    monkeypatch.setattr(client, "run", mock.Mock(wraps=client.run))
    assert len(ClusterMonitor(client).workers()) == 2
    assert client.run.call_count == 1


def test_workers_that_announced_their_code_must_still_be_within_reach(client, monkeypatch):
    monkeypatch.setattr(client, "run", mock.Mock(side_effect=OSError))
    monkeypatch.setenv("GPCLUST_WORKER_WAIT", "1e-9")
    with pytest.raises(ClusterError, match="out of reach"):
        ClusterMonitor(client).workers()


def test_an_error_in_scoring_reaches_the_caller_as_itself(client, no_garbage_collection):
    problem = toys.lookup()
    with pytest.raises(IndexError, match="5000"), farm_scorer(problem, client) as scorer:
        toys.score_on(2, scorer, problem)
        scorer(toys.Batch(np.array([1, 5000])))
    toys.wait_until(lambda: not any(client.run(toys.holds, problem.digest).values()))


def test_a_client_of_threads_works_and_a_closed_one_is_named(monkeypatch):
    monkeypatch.setattr("distributed.comm.inproc.get_ip", lambda: "127.0.0.1")
    problem = toys.lookup()
    with (
        Client(processes=False, n_workers=2, dashboard_address="127.0.0.1:0") as client,
        farm_scorer(problem, client) as scorer,
    ):
        toys.score_on(1, scorer, problem)
    with pytest.raises(ClusterError, match="client closed"), farm_scorer(problem, client) as scorer:
        scorer(toys.batch())


def test_anything_but_a_client_or_an_address_is_refused():
    with pytest.raises(ClusterError, match="not a int"), farm_scorer(toys.lookup(), 4):
        pass
