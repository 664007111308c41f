"""The folder, on a disk that the nodes share, that holds a cluster's keys, address and logs."""

import json
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from distributed import Security
from filelock import FileLock, Timeout

from gpclust.execution.errors import ClusterError
from gpclust.execution.scheduler_file import FORMAT_VERSION, file_security
from gpclust.runtime.files import write_file


class ClusterFolder:
    def __init__(self, path: str | os.PathLike[str]) -> None:
        self.path = Path(path).expanduser().absolute()
        self.scheduler_file = self.path / "scheduler.json"
        self.cert = self.path / "tls-cert.pem"
        self.key = self.path / "tls-key.pem"
        self.logs = self.path / "logs"

    def create(self) -> None:
        if not self.path.is_dir():
            self.path.mkdir(mode=0o700, parents=True)
            (self.path / ".gitignore").write_text("*\n")
        self.logs.mkdir(exist_ok=True)

    @contextmanager
    def claimed(self) -> Iterator[Security]:
        """Hold the folder for one cluster, with new keys that last only as long as it does."""
        self.create()
        try:
            held = FileLock(self.path / "cluster.lock").acquire(blocking=False)
        except Timeout:
            raise ClusterError(
                f"a cluster is already running from {self.path}: use it, end it with "
                "`gpclust cluster stop`, or give another --folder"
            ) from None
        with held:
            self._clear()
            try:
                keys = Security.temporary()
                _write_private(self.cert, keys.tls_ca_file)
                _write_private(self.key, keys.tls_scheduler_key)
                yield file_security(self.cert, self.key)
            finally:
                self._clear()

    def announce(self, address: str) -> None:
        content = {
            "format_version": FORMAT_VERSION,
            "address": address,
            "gpclust_tls": {"cert": self.cert.name, "key": self.key.name},
        }
        write_file(self.scheduler_file, json.dumps(content, indent=2))

    def _clear(self) -> None:
        for path in (self.key, self.cert, self.scheduler_file):
            path.unlink(missing_ok=True)


def _write_private(path: Path, text: str) -> None:
    path.touch(mode=0o600, exist_ok=False)
    path.write_text(text)
