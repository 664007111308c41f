"""Writing files so that a reader never sees half of one, and the folder for cached ones."""

import os
import tempfile
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path

from platformdirs import user_cache_path


@contextmanager
def atomic_path(path: str | os.PathLike[str]) -> Iterator[Path]:
    """Yield a scratch path that replaces `path` on success and is removed on failure."""
    target = Path(path)
    # Parquet readers and globs skip dot files, should a killed process leave one behind.
    scratch = target.parent / f".{uuid.uuid4().hex[:12]}.{target.name}"
    with errors_naming(target):
        if not target.parent.exists():
            target.parent.mkdir(parents=True, exist_ok=True)
        try:
            yield scratch
            with scratch.open("rb+") as written:
                os.fsync(written.fileno())
            scratch.replace(target)
        finally:
            with suppress(OSError):
                scratch.unlink()


def write_file(path: str | os.PathLike[str], content: str | bytes) -> None:
    """Whole or not at all. Text is written as UTF-8."""
    with atomic_path(path) as scratch:
        scratch.write_bytes(content.encode() if isinstance(content, str) else content)


@contextmanager
def errors_naming(path: Path) -> Iterator[None]:
    """Make the system's errors name `path`, in place of a scratch file or of nothing."""
    try:
        yield
    except OSError as error:
        if error.errno is None:
            raise
        raise OSError(error.errno, os.strerror(error.errno), str(path)) from None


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
