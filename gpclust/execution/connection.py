"""Getting a client: of a new cluster on this machine, or of one that is already running."""

import logging
import os
import re
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import dask.config
from distributed import Client, LocalCluster

from gpclust.execution import settings
from gpclust.execution.dask_internals import silence_logging
from gpclust.execution.errors import ClusterError
from gpclust.execution.fork_server import start_fork_server, worker_environment
from gpclust.execution.monitor import ClusterMonitor
from gpclust.execution.scheduler_file import read_scheduler_file
from gpclust.runtime.errors import one_line

_CONNECT_SECONDS = 10
_ADDRESS = re.compile(r"((tcp|tls|wss?|ucxx?)://)?[^\s/\\]+:\d+|inproc://\S+")


class _AttachedClient(Client):
    def __init__(self, *args: Any, **kwargs: Any) -> None:
        try:
            super().__init__(*args, **kwargs)
        except BaseException:
            # Left to the garbage collector, closing deadlocks with the start of the next client.
            with suppress(Exception):
                self.close()
            raise

    def close(self, *args: Any, **kwargs: Any) -> Any:
        # Closing while it tries to reconnect, Dask logs a page of traceback that hides our message.
        with silence_logging(logging.CRITICAL):
            return super().close(*args, **kwargs)


@contextmanager
def cluster_client(
    n_workers: int, cluster: str | os.PathLike[str] | None = None
) -> Iterator[Client]:
    """A client of `cluster`, an address or a scheduler file, whose workers run the same code.

    Without `cluster`, it is of `n_workers` new processes.
    """
    with attach(cluster) if cluster else local_client(n_workers) as client:
        ClusterMonitor(client).workers()
        yield client


@contextmanager
def local_client(n_workers: int) -> Iterator[Client]:
    """A client of `n_workers` new one-thread processes.

    Every socket is on loopback, and TLS keeps out the machine's other users. A worker that dies
    is replaced. All of them end when this process does, however it ends.
    """
    method = "forkserver" if start_fork_server() else "spawn"
    with (
        worker_environment(),
        dask.config.set(settings.CLUSTER_SETTINGS),
        dask.config.set({"distributed.worker.multiprocessing-method": method}),
        LocalCluster(
            n_workers=n_workers,
            threads_per_worker=1,
            processes=True,
            host="127.0.0.1",
            security=True,
            dashboard_address=None,
            scheduler_kwargs={"dashboard_address": settings.LOOPBACK_HTTP},
            # Methods refuse what cannot fit; Dask would instead pause a large run for ever.
            memory_limit=0,
            preload=[settings.WORKER_SETUP],
            silence_logs=logging.CRITICAL,
        ) as cluster,
        Client(cluster, set_as_default=False, direct_to_workers=True) as client,
    ):
        yield client


def attach(cluster: str | os.PathLike[str]) -> Client:
    """A new client of the running cluster at an address, or that a scheduler file describes."""
    text = os.fspath(cluster).strip()
    is_address = _ADDRESS.fullmatch(text)
    if "://" in text and not is_address:
        raise ClusterError(f"{text} is not a scheduler's address, such as tcp://host:8786")
    address, security = (text, None) if is_address else read_scheduler_file(Path(text).expanduser())
    where = address if is_address else f"{address} (from {text})"
    try:
        return _AttachedClient(
            address, security=security, timeout=_CONNECT_SECONDS, set_as_default=False
        )
    except TypeError as error:
        raise ClusterError(
            f"the Dask scheduler at {where} needs TLS keys: give the scheduler file that "
            "`gpclust cluster` wrote, or set distributed.comm.tls in Dask's configuration"
        ) from error
    except (OSError, ValueError, RuntimeError) as error:
        cause = re.sub(r"^in <.*?>: ", "", one_line(error.__cause__ or error))
        cause = cause or f"nothing answered in {_CONNECT_SECONDS} s"
        raise ClusterError(f"cannot reach the Dask scheduler at {where}: {cause}") from error


def worker_count(client: Client) -> int:
    """How many workers there are now. A cluster that scales with the load may have none yet."""
    return len(client.nthreads())
