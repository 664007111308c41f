"""Refusing a job that cannot fit, before it starts."""

from contextlib import suppress
from functools import cache
from pathlib import Path

import psutil

from gpclust.runtime.errors import InputError


class NotEnoughMemory(InputError, MemoryError):
    """A shortage that was foreseen. Whatever handles a real one handles this too."""


@cache
def memory_limit() -> int:
    """The bytes that this process may use: the machine's, or less in a container or batch job."""
    limits = [psutil.virtual_memory().total]
    with suppress(OSError):
        for line in Path("/proc/self/cgroup").read_text().splitlines():
            _, controllers, group = line.split(":", 2)
            name = "memory.limit_in_bytes" if controllers else "memory.max"
            folder = Path("/sys/fs/cgroup", controllers, group.lstrip("/"))
            for ancestor in (folder, *folder.parents):
                with suppress(OSError, ValueError):
                    limits.append(int((ancestor / name).read_text()))
    return min(limits)


def require_memory(n_bytes: float, job: str, advice: str) -> None:
    """Raise an InputError, ending in `advice`, if `job` needs more memory than there is."""
    limit = memory_limit()
    if n_bytes > limit:
        raise NotEnoughMemory(
            f"{job} needs about {n_bytes / 1e9:,.1f} GB of memory, "
            f"but there are {limit / 1e9:,.1f} GB. {advice}"
        )
