"""Dask preloads this module in each worker process that gpclust starts."""

import os
import signal

from distributed import Worker

from gpclust.execution.fingerprint import fingerprint


def dask_setup(worker: Worker) -> None:
    # Ctrl-C reaches every process of the terminal; the client decides what it means.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    fingerprint()


def dask_teardown(worker: Worker) -> None:
    # A worker holds nothing that matters, and a tidy exit would wait for the run in progress.
    os._exit(0)
