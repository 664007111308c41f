"""The process that local workers are forked from, so that they share one round of imports."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from multiprocessing import forkserver

from gpclust.execution.settings import WORKER_ENVIRONMENT


def start_fork_server(*modules: str) -> bool:
    """Have it import these in the background, unless it is running. False if there can be none."""
    if sys.platform != "linux":  # The system libraries of macOS do not survive a fork.
        return False
    forkserver.set_forkserver_preload(["gpclust.execution.fork_server_setup", *modules])
    try:
        with worker_environment():
            forkserver.ensure_running()
    except OSError:  # such as a TMPDIR that is too long for the name of a socket
        return False
    return True


@contextmanager
def worker_environment() -> Iterator[None]:
    """For starting a process. Dask sets variables of its own here too, which must not stay."""
    before = dict(os.environ)
    os.environ.update(WORKER_ENVIRONMENT)
    try:
        yield
    finally:
        for name in WORKER_ENVIRONMENT.keys() - before.keys():
            del os.environ[name]
        os.environ.update({name: before[name] for name in WORKER_ENVIRONMENT.keys() & before})
