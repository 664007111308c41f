"""Generators of test data, and the public `read_table`."""

from gpclust.runtime.lazy import lazy_names

_HOMES = {
    "make_ellipsoids": "datasets.ellipsoids",
    "make_gaussian": "datasets.gaussian",
    "make_subspace": "datasets.subspace",
    "read_table": "tables.reading",
}
__all__ = list(_HOMES)
__getattr__ = lazy_names(__name__, _HOMES)
