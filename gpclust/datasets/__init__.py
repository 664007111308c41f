"""Generators of test data, and the reader of data files."""

from importlib import import_module
from typing import Any

# Imported on first use, so that the command line and the workflow start without NumPy or pandas.
_HOMES = {
    "make_ellipsoids": "ellipsoids",
    "make_gaussian": "gaussian",
    "make_subspace": "subspace",
    "read_table": "reading",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(import_module(f"{__name__}.{_HOMES[name]}"), name)
