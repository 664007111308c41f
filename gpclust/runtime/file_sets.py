"""A command's outputs: written by one process at a time, and replaced all together.

No call renames several files at once, so for an instant each output is a symbolic link through
one more link, `current`, which leads to the old files and then to the new. Whenever the process
dies, any reader sees one whole set, and the next claim puts ordinary files back. A file system
without links gets all the old files taken away before the first new one arrives.
"""

import errno
import json
import os
import shutil
import signal
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any

from gpclust.runtime.errors import InputError
from gpclust.runtime.files import atomic_path, errors_naming, write_file

_NO_LOCKS = (errno.ENOLCK, errno.ENOSYS, errno.ENOTSUP)
_ENDING_SIGNALS = [number for number in signal.Signals if number.name in ("SIGTERM", "SIGHUP")]


@contextmanager
def claim(path: Path, subject: Path | None = None) -> Iterator["FileSet"]:
    """The sole right to write `path` and the files that go with it, or an error at once.

    Messages call these files `subject`, by default `path`.
    """
    from filelock import FileLock, Timeout  # It is slow to import, and `--help` needs none.

    files = FileSet(path, subject or path)
    lock = FileLock(path.parent / f".{path.name}.lock")
    absent = [folder for folder in path.parents if not os.path.lexists(folder)]

    def release() -> None:
        with suppress(OSError):
            files.settle()
        with suppress(OSError):
            Path(lock.lock_file).unlink()  # While it is held, or it might be the next holder's.
        lock.release()
        for folder in absent:
            with suppress(OSError):
                folder.rmdir()

    with ExitStack() as stack:
        with files.explaining_errors(), errors_naming(files.subject):
            if os.path.lexists(path.parent) and not path.parent.is_dir():
                raise NotADirectoryError(errno.ENOTDIR, None)
            path.parent.mkdir(parents=True, exist_ok=True)
            try:
                lock.acquire(blocking=False)
            except Timeout:
                raise InputError(f"another gpclust command is writing to {files.subject}") from None
            except OSError as error:
                if error.errno not in _NO_LOCKS:
                    raise
            stack.enter_context(_finally(release))
            files.settle()
            files.work.mkdir()  # A lock file that was left behind proves no right to write.
            files.work.rmdir()
        yield files


class FileSet:
    """Files named by their paths within `folder`. `claim` makes one."""

    def __init__(self, path: Path, subject: Path) -> None:
        self.subject, self.folder = subject, path.parent
        self.work = self.folder / f".{path.name}.partial"
        # Under the folder's name, so that it can stand in for it.
        self._draft = self.work / "draft" / Path(os.path.realpath(self.folder)).name
        self._old, self._new, self._current = (self.work / n for n in ("old", "new", "current"))
        self._journal = self.work / "names.json"

    @contextmanager
    def replacing(self, names: Sequence[str]) -> Iterator[Path]:
        """Yield an empty folder to write `names` in. On success they replace those in `folder`.

        A name that was not written is deleted from `folder`.
        """
        with self.explaining_errors():
            self._draft.mkdir(parents=True)
            yield self._draft
            if len(names) == 1 and (self._draft / names[0]).exists():
                with errors_naming(self.folder / names[0]):
                    (self._draft / names[0]).replace(self.folder / names[0])
            else:
                self._switch(names)
            self.settle()

    def settle(self) -> None:
        """Leave ordinary files of one whole set, however far a replacement got."""
        if self._journal.exists():
            source = next(side for side in (self._current, self._new, self._old) if side.exists())
            for name in json.loads(self._journal.read_bytes()):
                path = self.folder / name
                self._spare_link(name).unlink(missing_ok=True)
                if self._awaits_file(name):
                    _move_or_delete(source / name, path)
            self._journal.unlink()
        if self.work.exists():
            shutil.rmtree(self.work)

    @contextmanager
    def explaining_errors(self) -> Iterator[None]:
        """Errors become one line about the user's own paths."""
        try:
            yield
        except (InputError, OSError) as error:
            message = str(error)
            if isinstance(error, OSError) and error.errno:
                path = Path(error.filename or self.subject)
                is_hidden = self.work.name in path.parts and self._draft not in path.parents
                message = f"cannot write to {self.subject if is_hidden else path}: {error.strerror}"
            folder = f"{self.folder / '_'}"[:-1]  # With its separator, and nothing for ".".
            raise InputError(message.replace(f"{self._draft}{os.sep}", folder)) from None

    def _switch(self, names: Sequence[str]) -> None:
        self._old.mkdir()
        try:
            self._current.symlink_to(self._old.name)
        except OSError as error:
            if error.errno in (errno.ENOSPC, errno.EDQUOT):
                raise
        has_links = self._current.is_symlink()
        names = [n for n in names if (self._draft / n).exists() or os.path.lexists(self.folder / n)]
        for name in names:
            with errors_naming(path := self.folder / name):
                path.parent.mkdir(parents=True, exist_ok=True)
                if path.exists():
                    link_or_copy(path, self._old / name)
        write_file(self._journal, json.dumps(names))
        for name in names:
            with errors_naming(path := self.folder / name):
                if has_links:
                    self._spare_link(name).symlink_to(self._link_text(name))
                    self._spare_link(name).replace(path)
                else:
                    path.unlink(missing_ok=True)
        self._draft.rename(self._new)
        if has_links:
            (self.work / "next").symlink_to(self._new.name)
            (self.work / "next").replace(self._current)

    def _awaits_file(self, name: str) -> bool:
        """Whatever anyone has done to an output since a crash is left as it is."""
        path = self.folder / name
        if path.is_symlink():
            return str(path.readlink()) == self._link_text(name)
        is_inside = path.resolve().is_relative_to(self.folder.resolve())
        return is_inside and not path.exists() and not self._current.is_symlink()

    def _spare_link(self, name: str) -> Path:
        return (self.folder / name).with_name(f".{Path(name).name}.link")

    def _link_text(self, name: str) -> str:
        """Relative, so that the folder can be moved."""
        target = self.work.resolve() / self._current.name / name
        return os.path.relpath(target, (self.folder / name).parent.resolve())


def link_or_copy(source: Path, target: Path) -> None:
    target.parent.mkdir(parents=True, exist_ok=True)
    try:
        target.hardlink_to(source.resolve())
    except OSError:
        shutil.copy2(source, target)


def _move_or_delete(source: Path, target: Path) -> None:
    try:
        source.replace(target)
    except FileNotFoundError:
        target.unlink(missing_ok=True)
    except OSError as error:
        if error.errno != errno.EXDEV:
            raise
        with atomic_path(target) as scratch:  # Its subfolder is on another disk.
            shutil.copy2(source, scratch)


@contextmanager
def _finally(tidy: Callable[[], None]) -> Iterator[None]:
    """Call `tidy` at the end, also if that is SIGTERM or SIGHUP. Libraries swallow exceptions."""

    def end(number: int, frame: Any) -> None:
        tidy()
        if callable(outer := previous[number]):
            outer(number, frame)
        signal.signal(number, signal.SIG_DFL)
        signal.raise_signal(number)
        os._exit(128 + number)  # A container's first process survives that.

    previous: dict[int, Any] = {}
    if threading.current_thread() is threading.main_thread():
        handlers = {number: signal.getsignal(number) for number in _ENDING_SIGNALS}
        previous = {n: old for n, old in handlers.items() if old not in (signal.SIG_IGN, None)}
    try:
        for number in previous:
            signal.signal(number, end)
        yield
    finally:
        for number, handler in previous.items():
            signal.signal(number, handler)
        tidy()
