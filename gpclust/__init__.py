"""Clustering with genetic programming."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from gpclust.methods.adaptive.estimator import AdaptiveGPGC
    from gpclust.methods.gpgc import GPGC
    from gpclust.methods.gpkmeans import GPKMeans
    from gpclust.methods.saving.model_file import load

__version__ = "0.1.0"
__all__ = ["GPGC", "AdaptiveGPGC", "GPKMeans", "load"]

# Imported on first use, so that the command line and the workflow start quickly.
_HOMES = {
    "AdaptiveGPGC": "gpclust.methods.adaptive.estimator",
    "GPGC": "gpclust.methods.gpgc",
    "GPKMeans": "gpclust.methods.gpkmeans",
    "load": "gpclust.methods.saving.model_file",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'gpclust' has no attribute {name!r}")
    return getattr(import_module(_HOMES[name]), name)


def __dir__() -> list[str]:
    return sorted({*globals(), *_HOMES})
