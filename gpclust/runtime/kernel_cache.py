"""A disk cache for compiled kernels that cannot go stale, and that processes can share.

Numba's own cache watches only the file that defines a kernel, needs a writable folder at import,
and updates its index without a lock. Here each folder is named by the digest of a module and all
that it imports, nothing touches the disk before a kernel's first call, and saving takes a lock.
"""

import os
import pickle
import tempfile
from collections.abc import Callable
from contextlib import suppress
from functools import cache, cached_property
from pathlib import Path
from typing import Any

from filelock import FileLock
from numba.core import caching
from platformdirs import user_cache_path

from gpclust.runtime.digests import code_digest

_LOCK_WAIT_SECONDS = 30


@cache
def cache_root() -> Path | None:
    """The first usable of GPCLUST_CACHE_DIR, the user's cache folder and a temporary folder."""
    user = os.getuid() if hasattr(os, "getuid") else 0
    preferred = Path(os.environ.get("GPCLUST_CACHE_DIR") or user_cache_path("gpclust"))
    for folder in (preferred, Path(tempfile.gettempdir(), f"gpclust-kernels-{user}")):
        with suppress(OSError):
            folder.mkdir(mode=0o700, parents=True, exist_ok=True)
            # The cache holds machine code, so a folder that another user made is not trusted.
            if folder.lstat().st_uid == user and os.access(folder, os.W_OK):
                return folder
    return None


class _DigestLocator(caching.UserProvidedCacheLocator):
    def __init__(self, function: Callable[..., Any], source: str) -> None:
        super().__init__(function, source)
        module = function.__module__
        self._cache_path = f"{cache_root()}/{module}-{code_digest(module)}"

    @classmethod
    def from_function(cls, function: Callable[..., Any], source: str) -> "_DigestLocator":
        return cls(function, source)


class _DigestCacheImpl(caching.CompileResultCacheImpl):
    _locator_classes: Any = (_DigestLocator,)


class _DigestCache(caching.FunctionCache):
    _impl_class = _DigestCacheImpl


class KernelCache(caching.NullCache):
    """What a Numba dispatcher loads from and saves to. A failure only costs a compilation."""

    def __init__(self, function: Callable[..., Any]) -> None:
        self._function = function

    @cached_property
    def _disk(self) -> Any:
        ours = self._function.__module__.startswith("gpclust.")
        return _DigestCache(self._function) if ours and cache_root() else None

    def load_overload(self, signature: Any, context: Any) -> Any:
        if self._disk is None:
            return None
        try:
            return self._disk.load_overload(signature, context)
        except (OSError, EOFError, pickle.UnpicklingError):
            with suppress(OSError):
                self._disk.flush()
            return None

    def save_overload(self, signature: Any, compiled: Any) -> None:
        if self._disk is None:
            return
        with suppress(OSError), FileLock(f"{self._disk.cache_path}/lock", _LOCK_WAIT_SECONDS):
            self._disk.save_overload(signature, compiled)
