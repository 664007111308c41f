"""Programs that some tests need. Without one its tests skip, except in CI, where they fail."""

import os
import re
import shutil
import subprocess

import pytest


def program(name, folders=()):
    """`folders` are searched after the PATH."""
    path = shutil.which(name, path=os.pathsep.join([*os.get_exec_path(), *map(str, folders)]))
    if not path:
        assert not os.environ.get("CI"), f"CI must have {name}"
        pytest.skip(f"{name} is not on the PATH")
    return path


def chromium_flags(profile, window):
    """For a browser with no screen that fetches nothing of its own. `window` is width,height."""
    flags = [
        *("headless", "disable-gpu", "disable-quic", "no-first-run", "disable-sync"),
        *("disable-background-networking", "disable-component-update", "disable-dev-shm-usage"),
        *(f"user-data-dir={profile}", f"window-size={window}"),
    ]
    if os.name == "posix" and os.geteuid() == 0:  # Chromium's sandbox refuses root.
        flags.append("no-sandbox")
    return [f"--{flag}" for flag in flags]


def pdflatex(path):
    """The text of a LaTeX document, which must compile and fit its paper."""
    command = [program("pdflatex"), "-halt-on-error", "-interaction=nonstopmode", path.name]
    log = subprocess.run(command, cwd=path.parent, capture_output=True, check=False)
    assert log.returncode == 0, log.stdout[-800:]
    faults = re.findall(rb"Overfull.*|Float too large.*|.*multiply.defined.*", log.stdout)
    assert faults == [], path.name
    return subprocess.check_output([program("pdftotext"), path.with_suffix(".pdf"), "-"]).decode()
