"""No signal, failed write or second command leaves a command's outputs at odds with each other."""

import itertools
import os
import shutil
import signal
import subprocess
import sys
from contextlib import contextmanager
from pathlib import Path

import pandas as pd
import pytest

from gpclust import load
from gpclust.cli import fit_folder, main
from gpclust.explain import write_report
from gpclust.runtime.file_sets import claim
from tests.analysis.studies import write_study
from tests.cli.faults import NOT_REACHED, in_child, litter, visible, with_fault
from tests.study.project import Project

_NOBODY = 65534


def states_after_kills(command, folder, stride=1):
    """What `folder` holds after `kill -9` at each step, starting each time from what it is now."""
    shutil.copytree(folder, "before")
    for step in itertools.count(0, stride):
        shutil.rmtree(folder)
        shutil.copytree("before", folder)
        code = with_fault(lambda: main(command.split()), signal.SIGKILL, step)
        assert code in (-9, NOT_REACHED)
        yield visible(folder)
        if code == NOT_REACHED:
            return


@pytest.mark.slow
def test_fit_killed_at_any_step_leaves_one_fit(gpclust, birds):
    command = "fit birds.csv --out out --method kmeans++ --jobs 1 --overwrite --n-clusters"
    assert gpclust(*command.split(), 3, "--no-report").code == 0
    new = visible("out")
    assert gpclust(*command.split(), 2).code == 0
    old = visible("out")
    states = list(states_after_kills(f"{command} 3 --no-report", "out"))
    assert all(state in (old, new) for state in states) and (states[0], states[-1]) == (old, new)


@pytest.mark.slow
def test_init_killed_at_any_step_writes_all_or_nothing_and_can_be_repeated(gpclust):
    gpclust("init", "whole")
    Path("out").mkdir()
    for state in states_after_kills("init out", "out", stride=3):
        assert state in ({}, visible("whole"))
        assert gpclust("init", "out").code == (2 if state else 0)
        assert visible("out") == visible("whole") and not litter("out")


@pytest.mark.slow
def test_analyze_killed_leaves_one_analysis(gpclust):
    def study(score):
        methods = {"cells": {"gpgc-aic": [score, 0.5]}}
        write_study(Path("out"), methods, tables=["summary"], figures=[])

    Path("out").mkdir()
    study(0.9)
    assert gpclust("analyze", "out").code == 0
    study(0.1)
    old, states = visible("out"), list(states_after_kills("analyze out", "out", stride=12))
    assert states[-1]["report.html"] != old["report.html"]
    assert all(state in (old, states[-1]) for state in states) and states.count(states[-1]) > 1


@pytest.mark.slow
def test_experiments_are_analysed_side_by_side_and_collect_can_be_killed(tmp_path, monkeypatch):
    own = {"methods": ["kmeans"], "tables": ["summary"], "figures": []}
    project = Project(tmp_path, seeds=1, experiments={"one": own, "two": own})
    project.snakemake(target=None)
    assert (project.layout.results / "report.html").exists()
    kept = {project.layout.store / name for name in (".datasets", ".scores")}
    assert set(litter(project.layout.results)) == kept

    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(sys, "path", list(sys.path))
    command, folder = "study collect results/trial", Path("results/trial")
    assert main(command.split()) == 0
    new = visible(folder)
    for table in folder.glob("*.parquet"):
        table.write_text("old")
    old, states = visible(folder), list(states_after_kills(command, folder, stride=5))
    assert all(state in (old, new) for state in states) and (states[0], states[-1]) == (old, new)


@pytest.mark.parametrize("number", [signal.SIGTERM, signal.SIGKILL])
def test_the_model_is_safe_before_the_simplifying(number, fit, gpclust, birds, monkeypatch):
    fit("birds.csv", method="kmeans++", k=2)
    Path("out/report.html").write_text("old")
    fit("birds.csv", "--out", "whole")
    with monkeypatch.context() as patch:
        patch.setattr(fit_folder, "find", lambda *_: signal.raise_signal(number))
        assert in_child(lambda: fit("birds.csv", "--overwrite").code) == -number
    assert set(visible("out")) == {"labels.csv", "model.json", "profile.csv"}
    assert load("out/model.json").formulas_ == load("whole/model.json").formulas_
    assert gpclust("predict", "out", "birds.csv").out == Path("out/labels.csv").read_text("utf-8")
    assert "exists" in fit("birds.csv").error() and not litter("out")


@contextmanager
def waiting_fit(*flags):
    """A real `gpclust fit` that stops for good as it comes to read its data."""
    script = (
        "import sys, gpclust.cli as cli, gpclust.cli.fitting as fitting\n"
        "fitting.read_table = lambda *_, **__: (print(flush=True), sys.stdin.read())\n"
        "cli.main(sys.argv[1:])"
    )
    command = [sys.executable, "-c", script, "fit", "birds.csv", *flags]
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        try:
            assert process.stdout.readline()
            yield
        finally:
            process.kill()


@pytest.mark.slow
def test_a_second_fit_is_refused_until_the_first_is_killed(fit, birds, tmp_path):
    with waiting_fit("--out", str(tmp_path / "out")):
        for flags in ([], ["--overwrite"]):
            outcome = fit("birds.csv", *flags)
            assert outcome.err == (
                "gpclust: error: another gpclust command is writing to out/labels.csv\n"
            )
    assert fit("birds.csv").code == 0 and not litter("out")


WRITERS = {
    "fit birds.csv --method kmeans --n-clusters 2 --overwrite --out there": "there/labels.csv",
    "predict out birds.csv --overwrite --out there/new.csv": "there/new.csv",
    "explain out --overwrite --out there/why.txt": "there/why.txt",
    "generate gaussian --overwrite --out there/x.parquet": "there/x.parquet",
    "init there": "there/Snakefile",
}


@pytest.mark.parametrize(("command", "path"), WRITERS.items())
def test_outputs_in_use_are_refused(command, path, gpclust):
    with claim(Path(path)):
        assert gpclust(*command.split()).error().endswith(f"command is writing to {path}")
    assert not Path("there").exists()


def test_only_analyses_of_the_same_files_exclude_each_other(gpclust):
    write_study(Path(), {"cells": {"gpgc-aic": [0.9]}}, tables=["summary"], figures=[])
    with claim(Path("experiment-main")):
        for flags in ([], ["--experiment", "main"], ["--report-only"]):
            assert "another gpclust command" in gpclust("analyze", ".", *flags).error()
    with claim(Path("experiment-other")):
        assert gpclust("analyze", ".", "--experiment", "main").code == 0


def unprivileged(action):
    def act():
        if os.getuid() == 0:
            os.setuid(_NOBODY)
        action()

    Path().chmod(0o755)
    Path("there").mkdir(0o555)
    return in_child(act)


@pytest.mark.parametrize(("command", "path"), WRITERS.items())
def test_a_read_only_folder_is_found_at_once_and_named(command, path, gpclust):
    def run():
        assert gpclust(*command.split()).error().endswith(f"write to {path}: Permission denied")

    gpclust(*command.replace("there", "/dev/null").split())  # imports what the other user may not
    assert unprivileged(run) == 0


def test_a_failed_write_from_python_names_the_path(fit, birds):
    fit("birds.csv")
    model = load("out/model.json")
    for write in (model.save, lambda to: write_report(model, birds[model.feature_names_in_], to)):
        with pytest.raises(NotADirectoryError, match=r"Not a directory: 'birds.csv/mine'$"):
            write("birds.csv/mine")
    with pytest.raises(IsADirectoryError, match=r"Is a directory: 'out'$"):
        model.save("out")


def test_fit_writes_into_the_current_folder_beside_other_files(fit, birds):
    for k in (2, 3):
        assert fit("birds.csv", "--out", ".", "--overwrite", method="kmeans++", k=k).code == 0
    assert set(visible(".")) == {
        "birds.csv",
        "labels.csv",
        "model.json",
        "profile.csv",
    } and not litter(".")
    assert pd.read_csv("labels.csv")["cluster"].nunique() == 3


def test_no_output_goes_into_a_folder_of_data(fit, gpclust):
    Path("parts").mkdir()
    assert "inside the input parts" in fit("parts", "--out", "parts").error()
    command = ["predict", "out", "parts", "--out", "parts/a=1/0.parquet", "--overwrite"]
    assert "inside the input parts" in gpclust(*command).error()


def test_a_folder_of_parquet_files_is_data(fit, gpclust, birds):
    birds.to_parquet("parts", partition_cols=["kind"])
    assert fit("parts/", method="kmeans++", report=True).code == 0
    assert "3 clusters in parts" in Path("out/report.html").read_text("utf-8")
    for _ in range(2):
        assert gpclust("predict", "out", "parts", "--out", "new.csv", "--overwrite").code == 0
    assert Path("new.csv").read_bytes() == Path("out/labels.csv").read_bytes()
