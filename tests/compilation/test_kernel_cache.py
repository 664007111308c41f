"""The kernel cache, in new processes that import a copy of the packages that it needs."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import gpclust

CALL = """
{before}
from gpclust.outer import outer
{after}
print(outer({argument}), sum(outer.stats.cache_misses.values()))
"""


@pytest.fixture
def install(tmp_path):
    package = tmp_path / "site" / "gpclust"
    ignored = shutil.ignore_patterns("__pycache__")
    for folder in ("compilation", "runtime"):
        shutil.copytree(Path(gpclust.__file__).parent / folder, package / folder, ignore=ignored)
    (package / "__init__.py").touch()
    write_inner(package, "x + 1")
    (package / "outer.py").write_text(
        "from gpclust.inner import inner\nfrom gpclust.compilation.jit import kernel\n"
        "@kernel\ndef outer(x):\n    return 2 * inner(x)\n"
    )
    (tmp_path / "tmp").mkdir()
    return package


def write_inner(package, body):
    (package / "inner.py").write_text(
        f"from gpclust.compilation.jit import helper\n@helper\ndef inner(x):\n    return {body}\n"
    )


def start(package, argument="1", cache="cache", before="", after="", **variables):
    root = package.parents[1]
    settings = {"GPCLUST_CACHE_DIR": str(root / cache), "TMPDIR": str(root / "tmp")}
    return subprocess.Popen(
        [sys.executable, "-B", "-c", CALL.format(argument=argument, before=before, after=after)],
        cwd=package.parent,
        env=os.environ | settings | variables,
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


@pytest.mark.slow
def test_processes_that_start_together_all_leave_their_code(install):
    calls = {"1": "4", "1.5": "5.0", "1j": "(2+2j)"}
    for compilations in ("1", "0"):
        processes = [start(install, argument) for argument in calls]
        results = [result_and_compilations(process) for process in processes]
        assert results == [[value, compilations] for value in calls.values()]


def cached_files(package):
    return sorted((package.parents[1] / "cache").glob("gpclust.*/*"))


def test_a_damaged_file_is_replaced(install):
    start(install).communicate()
    (file,) = cached_files(install)
    content = file.read_bytes()
    machine_code = content.index(b"ELF") + 100 if b"ELF" in content else len(content) // 2
    file.write_bytes(content[:machine_code] + bytes(64) + content[machine_code + 64 :])
    assert result_and_compilations(start(install)) == ["4", "1"]
    assert result_and_compilations(start(install)) == ["4", "0"]


@pytest.mark.slow
def test_a_truncated_file_or_one_under_another_name_is_not_loaded(install):
    start(install, "1.5").communicate()
    (of_floats,) = cached_files(install)
    start(install).communicate()
    (of_integers,) = set(cached_files(install)) - {of_floats}
    for content in (of_integers.read_bytes()[:100], of_floats.read_bytes()):
        of_integers.write_bytes(content)
        assert result_and_compilations(start(install)) == ["4", "1"]


@pytest.mark.slow
def test_a_failed_write_after_an_upgrade_leaves_nothing_to_misread(install):
    upgrade = "import numba\nnumba.__version__ += '.post1'"
    # Room for an index, but not for machine code.
    quota = "import resource\nresource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000))"
    start(install).communicate()
    before = cached_files(install)
    failed = start(install, "1.5", before=upgrade, after=quota)
    assert result_and_compilations(failed) == ["5.0", "1"]
    assert cached_files(install) == before
    assert result_and_compilations(start(install, "1.5", before=upgrade)) == ["5.0", "1"]


@pytest.mark.slow
def test_each_processor_and_version_has_a_file_of_its_own(install):
    others = [
        {"NUMBA_CPU_NAME": "generic"},
        {"NUMBA_CPU_FEATURES": ""},
        {"before": "import numba, llvmlite\nllvmlite.__version__ += '.post1'"},
    ]
    for other in ({}, *others):
        assert result_and_compilations(start(install, **other)) == ["4", "1"]
    assert len(cached_files(install)) == 4


@pytest.mark.slow
def test_a_copy_of_the_source_shares_the_cache(install):
    start(install).communicate()
    copy = install.parents[1] / "elsewhere" / "gpclust"
    shutil.copytree(install, copy, copy_function=shutil.copyfile)
    assert result_and_compilations(start(copy)) == ["4", "0"]


@pytest.mark.slow
def test_code_imported_before_an_edit_is_not_saved_as_the_new_code(install):
    edit = "import pathlib\nfile = pathlib.Path('gpclust/inner.py')\n"
    edit += "file.write_text(file.read_text().replace('x + 1', 'x + 2'))"
    assert result_and_compilations(start(install, after=edit)) == ["4", "1"]
    assert result_and_compilations(start(install)) == ["6", "1"]


@pytest.mark.slow
def test_only_a_process_that_has_to_compile_is_told_so(install):
    listen = (
        "from gpclust.compilation.numba_internals import before_compiling\n"
        "told = []\n"
        "with before_compiling(lambda: told.append(1)): outer(1)\n"
    )
    process = start(install, after=f"{listen}print(len(told))")
    assert result_and_compilations(process) == ["1", "4", "1"]
    process = start(install, after=f"{listen}print(len(told))")
    assert result_and_compilations(process) == ["0", "4", "0"]
