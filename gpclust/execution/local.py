"""A cluster of worker processes on this machine."""

import logging
import os
from collections.abc import Iterator, Sequence
from contextlib import contextmanager

import dask.config
from distributed import Client, LocalCluster

from gpclust.execution.settings import CLUSTER_SETTINGS, LOOPBACK_HTTP, ONE_THREAD


@contextmanager
def local_client(n_workers: int, preload: Sequence[str] = ()) -> Iterator[Client]:
    """A client of `n_workers` new one-thread processes, which import `preload` as they start.

    Every socket is on loopback, and TLS keeps out the machine's other users. A worker that dies
    is replaced. All of them end when this process does, however it ends.
    """
    with (
        _environment_restored(),
        dask.config.set({**CLUSTER_SETTINGS, "distributed.nanny.pre-spawn-environ": ONE_THREAD}),
        LocalCluster(
            n_workers=n_workers,
            threads_per_worker=1,
            processes=True,
            host="127.0.0.1",
            security=True,
            dashboard_address=None,
            scheduler_kwargs={"dashboard_address": LOOPBACK_HTTP},
            # Methods refuse what cannot fit; Dask would instead pause a large run for ever.
            memory_limit=0,
            preload=["gpclust.execution.worker_setup", *preload],
            silence_logs=logging.CRITICAL,
        ) as cluster,
        Client(cluster, set_as_default=False, direct_to_workers=True) as client,
    ):
        yield client


@contextmanager
def _environment_restored() -> Iterator[None]:
    """Dask passes variables to a new worker by setting them in this process."""
    before = {name: os.environ.get(name) for name in (*ONE_THREAD, "PYTHONHASHSEED")}
    try:
        yield
    finally:
        for name, value in before.items():
            if value is None:
                os.environ.pop(name, None)
            else:
                os.environ[name] = value
