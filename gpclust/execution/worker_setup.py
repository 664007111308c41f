"""Dask preloads this module in each worker process that gpclust starts."""

import os
import signal
from contextlib import suppress

import numpy as np
import psutil
from distributed import Worker

from gpclust.execution.dask_internals import announce_code
from gpclust.execution.fingerprint import fingerprint


def dask_setup(worker: Worker) -> None:
    # Ctrl-C reaches every process of the terminal; the client decides what it means.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    np.random.seed()  # Forked workers would all draw the same numbers.
    announce_code(worker, fingerprint())


def dask_teardown(worker: Worker) -> None:
    # Processes that a method left would keep the job's output open, and so the job alive.
    for child in psutil.Process().children(recursive=True):
        with suppress(psutil.Error):
            child.kill()
    # A worker holds nothing that matters, and a tidy exit would wait for the run in progress.
    os._exit(0)
