"""Calls that can be stopped at a time limit, whatever they are doing.

Nothing can interrupt compiled code in its own process. So `call_stoppably` makes the call in a
second process, and kills that when a `limited` block within the call outlasts its time. The
process is kept for the next call, with its imports and kernels.
"""

import ctypes
import os
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from multiprocessing.connection import Connection, Pipe
from typing import Any

import psutil

from gpclust.runtime.sharing import Shared

_LINGER_SECONDS = 30
_POLL_SECONDS = 0.5
_PR_SET_PDEATHSIG = 1
_START = (
    "import sys; sys.path[:] = sys.argv[2:]; "
    "from gpclust.execution.time_limit import serve; serve(int(sys.argv[1]))"
)

_processes: "Shared[_Process]" = Shared()
_caller: Connection | None = None  # set in the second process


class TimedOut(Exception):
    pass


class ProcessDied(Exception):
    """Its argument is the exit status, or a signal's number negated."""


def call_stoppably(function: Callable[..., Any], *arguments: Any) -> Any:
    """`function(*arguments)`, which must return its errors. Raises TimedOut or ProcessDied."""
    with _processes.use(threading.get_ident(), _Process, _LINGER_SECONDS) as process:
        return process.call(function, arguments)


@contextmanager
def limited(seconds: float | None) -> Iterator[None]:
    """Within `call_stoppably`, give this block so many seconds. Numba's compiling is free."""
    if seconds is None or _caller is None:
        yield
        return
    from numba.core import event

    clock = _Clock(_caller, seconds)

    class Compiling(event.Listener):
        def on_start(self, _: Any) -> None:
            clock.pause()

        def on_end(self, _: Any) -> None:
            clock.resume()

    clock.resume()
    try:
        with event.install_listener("numba:compiler_lock", Compiling()):
            yield
    finally:
        clock.pause()


def serve(descriptor: int) -> None:
    """The second process's whole life."""
    global _caller
    _caller = Connection(descriptor)
    os.set_inheritable(descriptor, False)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    if sys.platform == "linux":  # A thread that watched the parent could be starved of the GIL.
        ctypes.CDLL(None).prctl(_PR_SET_PDEATHSIG, signal.SIGKILL)
    with suppress(EOFError, ConnectionError):
        while True:
            function, arguments = _caller.recv()
            outcome = function(*arguments)
            sys.stdout.flush()
            _caller.send(("done", outcome))


class _Clock:
    """Tells the caller how long to wait, or None while it is paused, as it is at first."""

    def __init__(self, caller: Connection, seconds: float) -> None:
        self._caller, self._left, self._since = caller, seconds, 0.0
        self._pauses, self._lock, self._pid = 1, threading.Lock(), os.getpid()

    def pause(self) -> None:
        with self._lock:
            self._pauses += 1
            if self._pauses == 1:
                self._left -= time.monotonic() - self._since
                self._tell(None if self._left > 0 else 0)

    def resume(self) -> None:
        with self._lock:
            self._pauses -= 1
            if not self._pauses:
                self._since = time.monotonic()
                self._tell(self._left)

    def _tell(self, seconds: float | None) -> None:
        if os.getpid() == self._pid:  # and not a fork that the method made
            self._caller.send(("wait", seconds))


class _Process:
    """Started when it is needed, and again after it was killed."""

    def __init__(self) -> None:
        self._child: subprocess.Popen[bytes] | None = None

    def call(self, function: Callable[..., Any], arguments: tuple[Any, ...]) -> Any:
        if self._child is None or self._child.poll() is not None:
            self._start()
        assert self._child
        try:
            self._connection.send((function, arguments))
            return self._outcome(self._child)
        except (EOFError, ConnectionError):
            status = self._child.wait()
            self.close()
            raise ProcessDied(status) from None
        except BaseException:
            self.close()
            raise

    def close(self) -> None:
        if child := self._child:
            self._child = None
            family: list[psutil.Process] = []
            with suppress(psutil.Error):
                family = psutil.Process(child.pid).children(True) if child.poll() is None else []
            for process in (child, *family):
                with suppress(psutil.Error):
                    process.kill()
            child.wait()
            self._connection.close()

    def _start(self) -> None:
        self.close()
        self._connection, theirs = Pipe()
        with theirs:
            command = [sys.executable, "-c", _START, str(theirs.fileno()), *map(str, sys.path)]
            self._child = subprocess.Popen(
                command, stdin=subprocess.DEVNULL, pass_fds=[theirs.fileno()]
            )

    def _outcome(self, child: "subprocess.Popen[bytes]") -> Any:
        deadline = float("inf")
        while True:
            if self._connection.poll(max(min(deadline - time.monotonic(), _POLL_SECONDS), 0)):
                kind, value = self._connection.recv()
                if kind == "done":
                    return value
                if value is not None and value <= 0:
                    raise TimedOut
                deadline = time.monotonic() + (float("inf") if value is None else value)
            elif time.monotonic() >= deadline:
                raise TimedOut
            elif child.poll() is not None:  # Its own children may hold the pipe open.
                raise EOFError
