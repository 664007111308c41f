import os

from gpclust.execution.tasks import run_tasks
from tests.execution import toys


def test_each_item_gets_its_result_and_the_data_arrives_once_a_worker(client, bytes_sent):
    problem = toys.lookup(500_000)
    results = dict(run_tasks(client, toys.look_up, problem, range(20)))
    assert results == dict(enumerate(problem.table[:20]))
    assert max(client.run(toys.count_loads, problem.digest).values()) == 1
    # From the client to the scheduler, and from there to a worker, which passes it on.
    assert sum(bytes_sent) // problem.table.nbytes == 2
    toys.wait_until(lambda: not any(client.run(toys.holds, problem.digest).values()))


def test_a_run_that_raises_is_yielded_and_the_others_finish(client):
    problem = toys.lookup()
    results = dict(run_tasks(client, toys.look_up, problem, [1, 5000, "timeout", 2]))
    assert isinstance(results.pop(5000), IndexError)
    assert str(results.pop("timeout")) == "of the run itself"
    assert results == {1: problem.table[1], 2: problem.table[2]}


def test_as_few_runs_as_workers_still_get_one_each(client, tmp_path):
    processes = {process for _, process in run_tasks(client, toys.meet, tmp_path, "ab")}
    assert processes == set(client.run(os.getpid).values())


def test_no_items_give_no_results(client):
    assert list(run_tasks(client, toys.look_up, toys.lookup(), [])) == []


def test_stopping_early_leaves_nothing_on_the_cluster(client):
    results = run_tasks(client, toys.look_up, toys.lookup(), range(200))
    next(results)
    results.close()
    toys.wait_until(lambda: not client.cluster.scheduler.tasks)
