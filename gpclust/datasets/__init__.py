"""Generators of test data, and the reader of data files."""

from gpclust.runtime.lazy import lazy_names

_HOMES = {
    "make_ellipsoids": "ellipsoids",
    "make_gaussian": "gaussian",
    "make_subspace": "subspace",
    "read_table": "reading",
}
__all__ = list(_HOMES)
__getattr__ = lazy_names(__name__, _HOMES)
