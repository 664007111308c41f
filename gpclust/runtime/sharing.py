"""One resource for all the threads that ask for it by the same key."""

import threading
from collections import Counter
from collections.abc import Callable, Hashable, Iterator
from contextlib import contextmanager
from typing import Generic, Protocol, TypeVar


class Closable(Protocol):
    def close(self) -> object: ...


Resource = TypeVar("Resource", bound=Closable)


class Shared(Generic[Resource]):
    """Resources that are made for their first user and closed after their last."""

    def __init__(self) -> None:
        self._resources: dict[Hashable, Resource] = {}
        self._users: Counter[Hashable] = Counter()
        self._lock = threading.Lock()

    @contextmanager
    def use(
        self, key: Hashable, make: Callable[[], Resource], linger: float = 0
    ) -> Iterator[Resource]:
        """Yield the resource of `key`. After success it stays `linger` seconds for a next user."""
        with self._lock:
            if key not in self._resources:
                self._resources[key] = make()
            self._users[key] += 1
        try:
            yield self._resources[key]
        except BaseException:
            linger = 0
            raise
        finally:
            if linger:
                timer = threading.Timer(linger, self._leave, [key])
                timer.daemon = True
                timer.start()
            else:
                self._leave(key)

    def _leave(self, key: Hashable) -> None:
        with self._lock:
            self._users[key] -= 1
            if not self._users[key]:
                del self._users[key]
                self._resources.pop(key).close()
