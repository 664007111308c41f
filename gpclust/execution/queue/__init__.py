"""A Dask cluster whose workers come from a batch queue, through dask-jobqueue."""
