"""Writing files so that a reader never sees half of one."""

import os
import uuid
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path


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
