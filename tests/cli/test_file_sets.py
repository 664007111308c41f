"""The mechanism behind every command's outputs, with a fault at each of its steps."""

import errno
import itertools
import os
import resource
import shutil
import signal
import tempfile
from pathlib import Path

import pytest

from gpclust.runtime.errors import InputError
from gpclust.runtime.file_sets import claim
from gpclust.runtime.files import atomic_path
from tests.cli.faults import FULL_DISK, NOT_REACHED, in_child, litter, visible, with_fault

MINE = {"notes.txt": b"mine"}
OLD = {"a": b"old a", "sub/b": b"old b", "stale": b"old"}
NEW = {"a": b"new a", "sub/b": b"new b", "more/added": b"new"}


def put(folder, files):
    for name, content in files.items():
        with atomic_path(folder / name) as scratch:
            scratch.write_bytes(content)


def write_new(folder):
    try:
        with claim(folder / "a") as files, files.replacing([*(OLD | NEW)]) as draft:
            put(draft, NEW)
    except InputError as error:
        return 2 if ".partial" not in str(error) and "No space left" in str(error) else 3


def settle(folder):
    with claim(folder / "a"):
        pass


def faults_at_each_step(folder, old, fault):
    for step in itertools.count():
        shutil.rmtree(folder, ignore_errors=True)
        put(folder, MINE | old)
        code = with_fault(lambda: write_new(folder), fault, step)
        if code == NOT_REACHED:
            assert step > 20 and visible(folder) == MINE | NEW and not litter(folder)
            return
        yield code


@pytest.mark.slow
@pytest.mark.parametrize(
    ("fault", "codes", "old"),
    [
        (signal.SIGKILL, {-9}, OLD),
        *(
            pytest.param(*case, marks=pytest.mark.slow)
            for case in [
                (signal.SIGKILL, {-9}, {}),
                (signal.SIGTERM, {-15}, OLD),
                (signal.SIGHUP, {-1}, OLD),
                (signal.SIGINT, {130}, OLD),
                (FULL_DISK, {0, 2}, OLD),
            ]
        ),
    ],
)
def test_a_fault_at_any_step_leaves_one_whole_set(tmp_path, fault, codes, old):
    folder, were_new = tmp_path / "out", set()
    for code in faults_at_each_step(folder, old, fault):
        found = visible(folder)
        assert code in codes and found in (MINE | old, MINE | NEW)
        assert code or found == MINE | NEW
        were_new.add(found == MINE | NEW)
        if fault != signal.SIGKILL:
            assert {path.name for path in litter(folder)} <= {".a.lock"}
        moved = folder.rename(tmp_path / "moved")
        settle(moved)
        assert visible(moved) == found and not litter(moved)
        shutil.rmtree(moved)
    assert were_new == {False, True}


@pytest.mark.slow
def test_without_links_sets_never_mix_and_the_next_claim_completes_one(tmp_path, monkeypatch):
    def refuse(*_):
        raise OSError(errno.EPERM, "Operation not permitted")

    monkeypatch.setattr(Path, "symlink_to", refuse)
    monkeypatch.setattr(Path, "hardlink_to", refuse)
    folder = tmp_path / "out"
    for _ in faults_at_each_step(folder, OLD, signal.SIGKILL):
        found = visible(folder).items()
        assert found <= (MINE | OLD).items() or found <= (MINE | NEW).items()
        settle(folder)
        assert visible(folder) in (MINE | OLD, MINE | NEW) and not litter(folder)


@pytest.mark.slow
def test_the_repair_can_be_killed_too(tmp_path):
    folder = tmp_path / "out"
    for _ in faults_at_each_step(folder, OLD, signal.SIGKILL):
        found = visible(folder)
        if (folder / "a").is_symlink():
            for step in itertools.count():
                code = with_fault(lambda: settle(folder), signal.SIGKILL, step)
                assert visible(folder) == found
                if code == NOT_REACHED:
                    break
            assert not litter(folder)


@pytest.mark.skipif(not Path("/dev/shm").is_dir(), reason="needs a second file system")
def test_a_subfolder_may_be_on_another_disk(tmp_path):
    with tempfile.TemporaryDirectory(dir="/dev/shm") as elsewhere:
        (tmp_path / "sub").symlink_to(elsewhere)
        put(tmp_path, OLD)
        assert write_new(tmp_path) is None
        assert visible(elsewhere) == {"b": b"new b"} and not litter(elsewhere)


def test_a_write_that_the_system_cuts_short_names_the_output(tmp_path):
    def write():
        resource.setrlimit(resource.RLIMIT_FSIZE, (2, 2))
        with (
            pytest.raises(InputError, match=f"^cannot write to {tmp_path}/a: File too large$"),
            claim(tmp_path / "a") as files,
            files.replacing([*NEW]) as draft,
        ):
            put(draft, NEW)

    put(tmp_path, OLD)
    assert in_child(write) == 0
    assert visible(tmp_path) == OLD and not litter(tmp_path)


def test_a_hangup_that_is_ignored_stays_ignored(tmp_path):
    def under_nohup():
        signal.signal(signal.SIGHUP, signal.SIG_IGN)
        with claim(tmp_path / "a"):
            os.kill(os.getpid(), signal.SIGHUP)

    assert in_child(under_nohup) == 0
