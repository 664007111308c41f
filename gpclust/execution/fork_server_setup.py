"""The fork server's first import. No other process may import this."""

import atexit
import gc
import os
import signal

signal.signal(signal.SIGINT, signal.SIG_IGN)
# Imports leave little garbage, and a worker that searched them for it would copy their pages.
gc.disable()
os.register_at_fork(before=gc.freeze, after_in_child=gc.enable)
# Its job is not over until it has ended, and it has nothing to tidy.
atexit.register(os._exit, 0)

import gpclust.execution.worker_setup  # noqa: E402, F401
