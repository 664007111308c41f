"""What clients and clusters agree on, and how our clusters differ from Dask's defaults."""

from typing import TypedDict


class QueueState(TypedDict, total=False):
    """Why a cluster has no workers, as its clients are told."""

    wait: float  # The seconds to wait for one.
    state: str
    fault: str | None  # Why none will come.


# Where, in the scheduler's metadata, a queue cluster keeps its QueueState.
QUEUE_STATE = "gpclust-queue"

# The most workers that score one problem's generations.
# Beyond this a part of the paper's population has under 16 individuals, and is mostly overhead.
MAX_ACTORS = 64

WORKER_SETUP = "gpclust.execution.worker_setup"

# Dask always opens an HTTP port, and by default on every interface.
LOOPBACK_HTTP = "127.0.0.1:0"

WORKER_ENVIRONMENT = {
    # Snakemake sets these to a job's threads, which with as many workers gives threads squared.
    "OMP_NUM_THREADS": "1",
    "OPENBLAS_NUM_THREADS": "1",
    "GOTO_NUM_THREADS": "1",
    "MKL_NUM_THREADS": "1",
    "BLIS_NUM_THREADS": "1",
    "VECLIB_MAXIMUM_THREADS": "1",
    "PYTHONHASHSEED": "6640",  # as Dask has it, which is too late for a fork server
    # Dask has glibc give back freed memory at once, so each generation would fault it in again.
    # These are the limits that glibc reaches when left alone.
    "MALLOC_MMAP_THRESHOLD_": str(32 * 2**20),
    "MALLOC_TRIM_THRESHOLD_": str(64 * 2**20),
}

CLUSTER_SETTINGS = {
    # The HTTP ports take no keys, so they serve nothing.
    "distributed.scheduler.http.routes": [],
    "distributed.worker.http.routes": [],
    # A run is long: it should wait for the first free worker, not in the queue of a busy one.
    "distributed.scheduler.worker-saturation": 1.0,
    "distributed.scheduler.work-stealing-interval": "100ms",
    # A run that holds the GIL stops heartbeats. A dead worker or host still drops its connection.
    "distributed.scheduler.worker-ttl": None,
    # Else a worker that is restarting 15 s after an earlier death is taken away for good.
    "distributed.deploy.lost-worker-timeout": "365d",
    # Monitors that only a dashboard would show, and that take the GIL many times a second.
    "distributed.worker.profile.enabled": False,
    "distributed.admin.tick.interval": "500ms",
    "distributed.admin.system-monitor.interval": "5s",
    "distributed.admin.system-monitor.gil.enabled": False,
    "distributed.admin.system-monitor.disk": False,
}
