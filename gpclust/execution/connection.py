"""Getting a client: of a new cluster on this machine, or of one that is already running."""

import logging
import os
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

from distributed import Client

from gpclust.execution.dask_internals import silence_logging
from gpclust.execution.errors import ClusterError
from gpclust.execution.local import local_client
from gpclust.execution.monitor import ClusterMonitor
from gpclust.execution.scheduler_file import Contact, read_scheduler_file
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
    n_workers: int, cluster: str | os.PathLike[str] | None = None, preload: Sequence[str] = ()
) -> Iterator[Client]:
    """A client of `cluster`, an address or a scheduler file, whose workers run the same code.

    Without `cluster`, it is of `n_workers` new processes, which import the `preload` modules.
    """
    with attach(cluster) if cluster else local_client(n_workers, preload) as client:
        ClusterMonitor(client).workers()
        yield client


def attach(cluster: str | os.PathLike[str]) -> Client:
    """A new client of the running cluster at an address, or that a scheduler file describes."""
    text = os.fspath(cluster).strip()
    is_address = _ADDRESS.fullmatch(text)
    if "://" in text and not is_address:
        raise ClusterError(f"{text} is not a scheduler's address, such as tcp://host:8786")
    contact = Contact(text) if is_address else read_scheduler_file(Path(text).expanduser())
    where = contact.address if is_address else f"{contact.address} (from {text})"
    try:
        return _AttachedClient(
            contact.address,
            security=contact.security,
            timeout=_CONNECT_SECONDS,
            set_as_default=False,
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
