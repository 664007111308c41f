"""How the clusters that gpclust starts differ from Dask's defaults."""

# Dask always opens an HTTP port, and by default on every interface.
LOOPBACK_HTTP = "127.0.0.1:0"

# Snakemake sets these to a job's threads, which with as many workers would give threads squared.
ONE_THREAD = dict.fromkeys(
    (
        "OMP_NUM_THREADS",
        "OPENBLAS_NUM_THREADS",
        "GOTO_NUM_THREADS",
        "MKL_NUM_THREADS",
        "BLIS_NUM_THREADS",
        "VECLIB_MAXIMUM_THREADS",
    ),
    "1",
)

CLUSTER_SETTINGS = {
    # The HTTP ports take no keys, so they serve nothing.
    "distributed.scheduler.http.routes": [],
    "distributed.worker.http.routes": [],
    # A run is long: it should wait for the first free worker, not in the queue of a busy one.
    "distributed.scheduler.worker-saturation": 1.0,
    "distributed.scheduler.work-stealing-interval": "100ms",
    # Monitors that only a dashboard would show, and that take the GIL many times a second.
    "distributed.worker.profile.enabled": False,
    "distributed.admin.tick.interval": "500ms",
    "distributed.admin.system-monitor.gil.enabled": False,
    "distributed.admin.system-monitor.disk": False,
}
