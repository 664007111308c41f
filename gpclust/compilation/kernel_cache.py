"""A disk cache for compiled kernels that cannot go stale, and that processes can share.

Numba's own cache watches only the file that defines a kernel, needs a writable folder at import,
and numbers its files in an index, which a failed write leaves pointing at other code. Here a
file's name says all that its code depends on.
"""

import hashlib
import platform
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import llvmlite
import numba
import numpy as np

from gpclust.compilation.numba_internals import set_cache
from gpclust.runtime.digests import DIGEST_LENGTH, code_digest
from gpclust.runtime.files import cache_root, write_file

# Change the number whenever a file's layout changes.
_SUFFIX = ".kernel1"
_SETTINGS = ("OPT", "BOUNDSCHECK", "LOOP_VECTORIZE", "SLP_VECTORIZE", "DEBUGINFO_DEFAULT")
_CHECKSUM_BYTES = hashlib.sha256().digest_size


def keep_on_disk(dispatcher: Any) -> Any:
    """Give the cache to a kernel at the top level of a gpclust module: only those have a digest."""
    function = dispatcher.py_func
    if function.__module__.startswith("gpclust.") and function.__qualname__.isidentifier():
        set_cache(dispatcher, _KernelFiles(function))
    return dispatcher


def keep_built_on_disk(compiled: Any, function: Callable[..., Any]) -> None:
    """Give the cache to a function that gpclust has built, whose name is a digest of its parts."""
    set_cache(compiled, _KernelFiles(function))


class _KernelFiles:
    """A file for each of a kernel's signatures. A failure only costs a compilation."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._name, module = function.__name__, function.__module__
        # Taken at import: by the first call, the source may no longer be what was imported.
        self._folder = f"{module}-{code_digest(module, without=frozenset({__name__}))}"

    def read(self, signature: Any, target: tuple[str, ...]) -> bytes | None:
        with suppress(OSError):
            path = self._path(signature, *target)
            content = path.read_bytes()
            checksum, pickled = content[:_CHECKSUM_BYTES], content[_CHECKSUM_BYTES:]
            if checksum == _checksum(path, pickled):
                return pickled
        return None

    def write(self, signature: Any, target: tuple[str, ...], pickled: bytes) -> None:
        with suppress(OSError):
            path = self._path(signature, *target)
            write_file(path, _checksum(path, pickled) + pickled)

    def _path(self, signature: Any, system: str, cpu: str, features: str) -> Path:
        root = cache_root()
        if root is None:
            raise FileNotFoundError("no folder can hold the cache")
        settings = [getattr(numba.config, name, None) for name in _SETTINGS]
        # Too long to spell out in a name.
        rest = f"{signature} {system} {features} {settings} {np.__version__}"
        words = (
            self._name,
            f"numba{numba.__version__}",
            f"llvmlite{llvmlite.__version__}",
            f"python{platform.python_version()}",
            cpu,
            hashlib.sha256(rest.encode()).hexdigest()[:DIGEST_LENGTH],
        )
        return root / self._folder / ("-".join(words) + _SUFFIX)


def _checksum(path: Path, pickled: bytes) -> bytes:
    """Damaged machine code would still load, and so would a file under another's name."""
    return hashlib.sha256(f"{path.parent.name}/{path.name}".encode() + pickled).digest()
