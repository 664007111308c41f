import gc
import os
import subprocess
import sys
import traceback
from importlib import import_module

import psutil
import pytest
from distributed import Client
from threadpoolctl import threadpool_info

from gpclust.execution import connection
from gpclust.execution.connection import cluster_client, worker_count
from gpclust.execution.errors import ClusterError
from tests.execution import external, toys
from tests.study.project import is_alive


def test_workers_are_other_processes(client):
    assert worker_count(client) == len(set(client.run(os.getpid).values()) - {os.getpid()}) == 2


def test_workers_draw_their_own_random_numbers_and_collect_garbage(client):
    assert len(set(client.run(lambda: import_module("numpy.random").random()).values())) == 2
    assert all(client.run(gc.isenabled).values())


def test_every_socket_is_on_loopback(client):
    for process in (os.getpid(), *client.run(os.getpid).values()):
        sockets = psutil.Process(process).net_connections("inet")
        assert any(socket.status == psutil.CONN_LISTEN for socket in sockets)
        assert {socket.laddr.ip for socket in sockets} == {"127.0.0.1"}


def test_a_client_without_the_keys_is_kept_out(client, monkeypatch):
    monkeypatch.setattr(connection, "_CONNECT_SECONDS", 0.5)
    address = client.scheduler.address
    with pytest.raises(ClusterError, match="needs TLS keys"):
        connection.attach(address)
    with pytest.raises(ClusterError, match="cannot reach"):
        connection.attach(address.replace("tls://", "tcp://"))


def test_a_client_that_fails_to_connect_is_closed_at_once(client, monkeypatch):
    monkeypatch.setattr(connection, "_CONNECT_SECONDS", 0.5)
    with pytest.raises(ClusterError) as failure:
        connection.attach(client.scheduler.address.replace("tls://", "tcp://"))
    frames = traceback.walk_tb(failure.value.__cause__.__traceback__)
    owners = [frame.f_locals.get("self") for frame, _ in frames]
    assert {owner.status for owner in owners if isinstance(owner, Client)} == {"closed"}


def test_workers_use_one_blas_thread_whatever_the_parent_has(monkeypatch):
    for name in ("OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"):
        monkeypatch.setenv(name, "8")
    before = dict(os.environ)
    with cluster_client(1) as client:
        client.run(lambda: import_module("scipy.linalg").__name__)
        [pools] = client.run(threadpool_info).values()
        [worker] = map(psutil.Process, client.run(os.getpid).values())
    assert {pool["num_threads"] for pool in pools} == {1}
    assert not is_alive(worker)
    assert dict(os.environ) == before


BUSY_PARENT = """
import time
from gpclust.execution.connection import cluster_client
with cluster_client(1) as client:
    task = client.submit(time.sleep, 3600)
    while not any(client.call_stack().values()):
        time.sleep(0.01)
    print(flush=True)
    input()
"""


@pytest.mark.parametrize("ending", ["kill -9", "return"])
def test_a_busy_cluster_ends_with_its_parent(ending):
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with external.running(sys.executable, "-c", BUSY_PARENT, **pipes) as parent:
        assert parent.stdout.readline()
        family = psutil.Process(parent.pid).children(recursive=True)
        assert family
        if ending == "kill -9":
            parent.kill()
        else:
            assert parent.communicate(b"\n", timeout=60) == (b"", b"")
        toys.wait_until(lambda: not any(map(is_alive, family)))
