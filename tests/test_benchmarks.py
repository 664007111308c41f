"""The benchmarks are those that the manual cites, and they run."""

import os
import re
import subprocess
import sys
from importlib import import_module
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]
SOURCES = {path.stem: path.read_text("utf-8") for path in ROOT.glob("benchmarks/*.py")}
COMMANDS = {name for name, source in SOURCES.items() if '__name__ == "__main__"' in source}


def test_the_manual_cites_every_benchmark_and_no_other():
    manual = "".join(path.read_text("utf-8") for path in ROOT.glob("docs/*.md"))
    assert set(re.findall(r"-m\s+benchmarks\.(\w+)", manual)) == COMMANDS


def test_make_bench_names_only_benchmarks():
    (names,) = re.findall(r"BENCHMARKS \?= (.*?)\n\n", (ROOT / "Makefile").read_text(), re.DOTALL)
    assert set(re.findall(r"\w+", names)) <= COMMANDS


@pytest.mark.slow
@pytest.mark.parametrize("name", sorted(SOURCES))
def test_a_benchmark_imports(name):
    assert import_module(f"benchmarks.{name}").__doc__


@pytest.mark.slow
@pytest.mark.parametrize("command", ["gpgc_speed", "parallel threads generations", "scaling"])
def test_a_benchmark_that_reaches_into_private_code_runs(command):
    name, *parts = command.split()
    environment = os.environ | {"GPCLUST_BENCH_TINY": "1"}
    arguments = [sys.executable, "-m", f"benchmarks.{name}", *parts]
    shown = subprocess.check_output(arguments, cwd=ROOT, env=environment, text=True)
    assert re.search(r"\dx", shown) and "nan" not in shown
