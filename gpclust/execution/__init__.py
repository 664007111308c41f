"""Where scoring runs: here, on threads, or on Dask workers."""
