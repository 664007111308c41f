"""The researcher's tutorial and docs/extending.md run as written, and their promises hold."""

import importlib
import os
import re
import shutil
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.datasets import make_blobs
from sklearn.metrics import adjusted_rand_score, silhouette_score

from gpclust import load, load_run
from gpclust.cli.main import main
from tests.manual import blocks, commands

PAGE, SEQUEL = "docs/variant.md", "docs/extending.md"
QUICK = {"population_size": 64, "generations": 10, "random_state": 0}


@pytest.fixture
def scripts(tmp_path, monkeypatch):
    """Writes the pages' files into the working directory, and gives their other Python blocks."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    others = {PAGE: [], SEQUEL: []}
    kinds = [(page, language) for page in (PAGE, SEQUEL) for language in ("python", "yaml")]
    for page, language in (*kinds, (PAGE, "latex")):
        for block in blocks(page, language):
            if named := re.match(r"[#%] (\w+\.\w+)\n", block):
                Path(named[1]).write_text(block, "utf-8")
            else:
                others[page].append(block)
    yield others
    for name in ("mine", "per_cluster"):
        sys.modules.pop(name, None)


def test_it_imports_only_public_names():
    code = "".join(blocks(PAGE, "python") + blocks(SEQUEL, "python"))
    found = re.findall(r"from (gpclust\S*) import (.*)", code)
    assert found
    for module, names in found:
        assert set(names.split(", ")) <= set(importlib.import_module(module).__all__)


def test_the_tutorials_variant_is_fitted_and_saved(scripts):
    exec("".join(scripts[PAGE]), names := {})
    model = names["model"]
    assert "hump" in str(model.formulas_) and 0.3 < model.objective_value_ < 1
    np.testing.assert_array_equal(names["again"].predict(names["X"]), model.labels_)


@pytest.mark.slow
def test_each_extension_does_what_it_shows(scripts, capsys):
    exec("".join(scripts[SEQUEL]), names := {})
    page = SimpleNamespace(**names)
    assert page.model.objective_value_ == silhouette_score(page.model.rows_, page.model.labels_)
    assert page.evolved.n_evaluations_ == page.control.n_evaluations_ == 200
    assert page.by_hand.formulas_ == ["sub(0.0, abssub(I0F2, I1F2))"]
    assert page.continued.fitness_ >= page.evolved.fitness_
    assert "hump" in str(page.humped.formulas_)
    assert len(page.traded.front_) > 1 and page.traded.front_.selected[0]
    assert page.stopped.stop_reason_ == "callback"
    for model in (page.smooth, page.by_cases, page.bred, page.paired):
        assert model.history_.mean_fitness.iloc[-1] > model.history_.mean_fitness[0]
    assert "formula with the largest output" in " ".join(capsys.readouterr().out.split())


def test_the_new_method_finds_clusters_and_labels_new_rows_from_its_file(scripts):
    centres = [[0, 0, 0], [8, 0, 0], [0, 8, 0], [8, 8, 8]]
    X, y = make_blobs(400, centers=centres, random_state=0)
    method = importlib.import_module("per_cluster").TreePerCluster(n_trees=4, **QUICK)
    model = clone(method).set_params(population_size=256).fit(X[:200])
    assert adjusted_rand_score(y[:200], model.labels_) > 0.95
    model.save("model.json")
    assert adjusted_rand_score(y[200:], load("model.json").predict(X[200:])) > 0.9


def snakemake(arguments, succeeds=True):
    environment = {name: value for name, value in os.environ.items() if name != "GPCLUST_CLUSTER"}
    command = [sys.executable, "-m", "snakemake", *arguments]
    done = subprocess.run(command, env=environment, capture_output=True, text=True, timeout=900)
    assert (done.returncode == 0) == succeeds, done.stdout + done.stderr
    return done.stdout + done.stderr


def edit(name, old, new):
    text = Path(name).read_text("utf-8")
    assert old in text
    Path(name).write_text(text.replace(old, new), "utf-8")


@pytest.mark.slow
def test_the_study_ends_in_a_verified_archive_and_an_edit_reruns_only_its_own_runs(
    scripts, tmp_path_factory
):
    (init, archive, verify), (arguments,) = commands(PAGE, "gpclust"), commands(PAGE, "snakemake")
    assert main(init) == 0
    assert "0 stored, 40 to do" in snakemake(arguments)
    table = Path("results/mine/tables/main/significance.md").read_text("utf-8")
    assert all(name in table for name in ("gpgc-aic", "humped", "modular", "random"))
    (latex,) = commands(PAGE, "pdflatex")
    subprocess.run(["pdflatex", "-halt-on-error", *latex], check=True, capture_output=True)
    paper = subprocess.check_output(["pdftotext", "paper.pdf", "-"], text=True)
    assert all(word in paper for word in ("humped", "modular", "Kruskal", "Figure 1"))
    before = pd.read_parquet("results/mine/runs.parquet").set_index(["dataset", "method", "seed"])
    for method in ("humped", "modular"):
        model = load_run("results/mine", "wine", method, 1)
        assert model.formulas_ == list(before.formulas["wine", method, 1])
    assert "hump(" in str(before.formulas.xs("humped", level="method").map(list).sum())
    assert set(before.n_evaluations) == {500}
    assert pd.read_parquet("results/mine/generations.parquet").ari.notna().all()

    # The reviewer has the archive and nothing else.
    assert main(archive) == 0
    desk = tmp_path_factory.mktemp("reviewer")
    shutil.move("mine.zip", desk)
    said = subprocess.check_output(
        [sys.executable, "-m", "gpclust.cli", *verify], cwd=desk, text=True
    )
    assert "the scores of 40 runs" in said and said.count("a new fit") == 5 and "Verified" in said

    # One idea is changed and the other broken, in the one file. The new method joins them.
    arguments.append("more.yaml")
    edit("mine.py", "(1 + a * a)", "(2 + a * a)")
    edit("mine.py", "@numba.njit(nogil=True)\n", "")
    edit("mine.py", "kept = 0", "kept = 1 // 0")
    output = snakemake(arguments, succeeds=False)
    assert "20 stored, 30 to do" in output
    assert "kept = 1 // 0" in output and "ZeroDivisionError" in output
    assert len(load_run("results/mine", "wine", "per-cluster", 1).formulas_) == 3

    # The runs that finished beside the failures are kept, as are those from before the edit.
    edit("mine.py", "kept = 1 // 0", "kept = 0")
    edit("mine.py", "def modularity", "@numba.njit(nogil=True)\ndef modularity")
    assert "50 stored, 0 to do" in snakemake(["--dry-run", *arguments])
    edit("per_cluster.py", "argmax", "argmin")
    assert re.search(r"10 runs must be .*: per-cluster\n", snakemake(["--dry-run", *arguments]))
