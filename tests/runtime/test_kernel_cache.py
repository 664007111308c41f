"""The kernel cache, in new processes that import a copy of the runtime package."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import gpclust

CALL = """
from gpclust.outer import outer
print(outer({argument}), sum(outer.stats.cache_misses.values()))
"""


@pytest.fixture
def install(tmp_path):
    package = tmp_path / "site" / "gpclust"
    ignored = shutil.ignore_patterns("__pycache__")
    shutil.copytree(Path(gpclust.__file__).parent / "runtime", package / "runtime", ignore=ignored)
    (package / "__init__.py").touch()
    write_inner(package, "x + 1")
    (package / "outer.py").write_text(
        "from gpclust.inner import inner\nfrom gpclust.runtime.jit import kernel\n"
        "@kernel\ndef outer(x):\n    return 2 * inner(x)\n"
    )
    (tmp_path / "tmp").mkdir()
    return package


def write_inner(package, body):
    (package / "inner.py").write_text(
        f"from gpclust.runtime.jit import helper\n@helper\ndef inner(x):\n    return {body}\n"
    )


def start(package, argument="1", cache="cache"):
    root = package.parents[1]
    settings = {"GPCLUST_CACHE_DIR": str(root / cache), "TMPDIR": str(root / "tmp")}
    return subprocess.Popen(
        [sys.executable, "-B", "-c", CALL.format(argument=argument)],
        cwd=package.parent,
        env=os.environ | settings,
        stdout=subprocess.PIPE,
        text=True,
    )


def result_and_compilations(process):
    return process.communicate(timeout=120)[0].split()


def test_an_edit_to_a_kernel_in_another_file_is_seen(install):
    assert result_and_compilations(start(install)) == ["4", "1"]
    assert result_and_compilations(start(install)) == ["4", "0"]
    write_inner(install, "x + 2")
    assert result_and_compilations(start(install)) == ["6", "1"]


def test_neither_the_install_nor_the_home_need_be_writable(install):
    (install.parents[1] / "file").touch()
    before = sorted(install.rglob("*"))
    assert result_and_compilations(start(install, cache="file/cache")) == ["4", "1"]
    assert result_and_compilations(start(install, cache="file/cache")) == ["4", "0"]
    assert sorted(install.rglob("*")) == before


def test_processes_that_start_together_all_leave_their_code(install):
    calls = {"1": "4", "1.5": "5.0", "1j": "(2+2j)"}
    for compilations in ("1", "0"):
        processes = [start(install, argument) for argument in calls]
        results = [result_and_compilations(process) for process in processes]
        assert results == [[value, compilations] for value in calls.values()]


def test_a_truncated_cache_file_is_replaced(install):
    start(install).communicate()
    (code,) = (install.parents[1] / "cache").rglob("*.nbc")
    code.write_bytes(code.read_bytes()[:100])
    assert result_and_compilations(start(install)) == ["4", "1"]
    assert result_and_compilations(start(install)) == ["4", "0"]
