"""Starting a queue cluster in the background, asking after it and stopping it."""

import os
import sys
import time
import traceback
from pathlib import Path
from typing import NoReturn, TextIO

from gpclust.execution.connection import attach, worker_count
from gpclust.execution.errors import ClusterError
from gpclust.execution.queue.folder import ClusterFolder
from gpclust.execution.queue.options import QueueOptions
from gpclust.execution.queue.serving import serve
from gpclust.execution.settings import QUEUE_STATE
from gpclust.runtime.errors import one_line

_READY = "ready"
_STOP_SECONDS = 120


def start(options: QueueOptions, folder: ClusterFolder, idle_timeout: float) -> None:
    """Return once a cluster that outlives this process and its terminal takes clients."""
    reading, writing = os.pipe()
    if os.fork() == 0:
        os.close(reading)
        _serve_detached(options, folder, idle_timeout, os.fdopen(writing, "w"))
    os.close(writing)
    with os.fdopen(reading) as pipe:
        report = pipe.read()
    if report != _READY:
        raise ClusterError(report or "the cluster's process died as it started")


def describe(folder: ClusterFolder) -> str:
    with attach(folder.scheduler_file) as client:
        state = client.get_metadata(QUEUE_STATE)["state"]
        busy = sum(map(bool, client.processing().values()))
        return f"{client.scheduler.address}: {worker_count(client)} workers, {busy} busy; {state}"


def stop(folder: ClusterFolder) -> None:
    """Return once every job has been cancelled. It works from any host that sees the folder."""
    attach(folder.scheduler_file).shutdown()
    deadline = time.monotonic() + _STOP_SECONDS
    while folder.scheduler_file.exists():
        if time.monotonic() > deadline:
            raise ClusterError(f"the cluster is still cancelling its jobs: see {folder.logs}")
        time.sleep(0.1)


def _serve_detached(
    options: QueueOptions, folder: ClusterFolder, idle_timeout: float, pipe: TextIO
) -> NoReturn:
    def detach() -> None:
        with (folder.logs / "scheduler.log").open("a") as log, Path(os.devnull).open() as nothing:
            for stream, file in enumerate((nothing, log, log)):
                os.dup2(file.fileno(), stream)
        with pipe:
            pipe.write(_READY)

    try:
        os.setsid()
        serve(options, folder, idle_timeout, detach)
    except Exception as error:
        if pipe.closed:
            traceback.print_exc()
        else:
            with pipe:
                pipe.write(one_line(error))
    finally:
        sys.stderr.flush()
        os._exit(0)
