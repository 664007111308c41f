"""Pickles of release 1 name this module."""

from gpclust.runtime.lazy import lazy_names

__getattr__ = lazy_names(
    __name__, {"NearestCentre": "baselines.nearest", "NearestRow": "baselines.nearest"}
)
