"""What each kind of change reruns, counted by the fits that really begin."""

import os
import re
import shutil

import pandas as pd
import pytest

from gpclust.datasets.generation import generate
from tests.study.project import BLOBS, REPOSITORY, Project

pytestmark = pytest.mark.slow


def voronoi(tag, **parameters):
    return {"method": "rivals.Voronoi", "tag": tag, **parameters}


def edit(path):
    path.write_text(path.read_text() + "\nEDITED = True\n")


def planned_rules(project):
    return set(re.findall(r"rule (\w+):", project.snakemake("--dry-run", target=None)))


def test_only_new_or_changed_cells_are_run(tmp_path):
    X, y = generate(**BLOBS, data_seed=1)
    cells = pd.DataFrame(X, columns=list("abcd")).assign(kind=y)
    cells.to_csv(tmp_path / "cells.csv", index=False)
    definitions = {"a": voronoi("a"), "b": voronoi("b")}
    project = Project(
        tmp_path,
        datasets=["cells"],
        dataset_definitions={
            "blobs": BLOBS,
            "cells": {"path": "cells.csv", "label_column": "kind"},
        },
        methods=["a"],
        method_definitions=definitions,
    )
    project.snakemake()
    assert project.fits() == [("a", 0), ("a", 1)]
    first = project.table()

    project.configure(
        experiments={
            "more": {"seeds": 3, "methods": ["a", "b"]},
            "elsewhere": {"seeds": [7], "datasets": ["blobs"]},
        }
    )
    assert "2 stored, 5 to do" in project.snakemake()
    assert project.fits() == [("a", 2), ("a", 7), ("b", 0), ("b", 1), ("b", 2)]
    pd.testing.assert_frame_equal(project.table().head(2), first)

    # Other data under an older date, as `cp -p` leaves it.
    cells.assign(a=cells["a"] ** 2).to_csv(tmp_path / "cells.csv", index=False)
    os.utime(tmp_path / "cells.csv", (1e9, 1e9))
    project.snakemake()
    assert project.fits() == [(tag, seed) for tag in "ab" for seed in range(3)]

    project.configure(method_definitions=definitions | {"b": voronoi("b", n_clusters=2)})
    project.gpclust("study", "forget", "results/trial", "--dataset", "cells", "--seed", "1")
    project.snakemake()
    assert project.fits() == [("a", 1), ("b", 0), ("b", 1), ("b", 2)]
    assert set(project.table().query("method == 'b'")["n_clusters"]) == {2}


def test_an_edit_reruns_only_what_depends_on_the_code(tmp_path):
    package = tmp_path / "site/gpclust"
    shutil.copytree(REPOSITORY / "gpclust", package)
    shutil.copytree(REPOSITORY / "data/published", package / "shipped/data/published")
    project = Project(
        tmp_path / "work", methods=["a", "kmeans"], method_definitions={"a": voronoi("a")}
    )
    project.snakefile = REPOSITORY / "workflow/Snakefile"
    project.environment["PYTHONPATH"] = str(package.parent)
    project.snakemake(target=None)
    before = project.table()

    def refitted():
        nonlocal before
        project.snakemake()
        after = project.table()
        methods = set(after["method"][after["finished"] != before["finished"]])
        before = after
        return methods

    edit(package / "analysis/figures/style.py")
    edit(package / "methods/registry.py")
    edit(package / "baselines/optics.py")
    assert planned_rules(project) - {"collect", "_check_runs"} == {"analyze_main", "analyze", "all"}

    edit(package / "baselines/kmeans.py")
    assert refitted() == {"kmeans"}

    edit(project.folder / "rivals.py")
    scoring = package / "study/running/scoring.py"
    scoring.write_text(scoring.read_text().replace("._asdict()", "._asdict() | {'ari': 0.25}"))
    assert refitted() == {"a"}
    assert set(before["ari"]) == {0.25}

    edit(package / "gp/breeding.py")
    for path in (project.folder / "rivals.py", package / "baselines/kmeans.py"):
        path.write_text(f'"""Reworded."""\n# A comment.\n{path.read_text()}')
    assert "Nothing to be done" in project.snakemake()


def test_an_edit_to_a_plug_ins_helper_is_announced_and_fitted(tmp_path):
    (tmp_path / "helper.py").write_text("K = 2\n")
    (tmp_path / "mine.py").write_text(
        "import helper, rivals\n"
        "class Mine(rivals.Voronoi):\n"
        "    def __init__(self, random_state=None):\n"
        "        super().__init__(helper.K, random_state=random_state)\n"
    )
    project = Project(tmp_path, methods=["m"], method_definitions={"m": {"method": "mine.Mine"}})
    project.snakemake()
    assert set(project.table()["n_clusters"]) == {2}

    (tmp_path / "helper.py").write_text("K = 10**6  # more than there are rows\n")
    assert "2 of the runs did not finish" in project.snakemake(succeeds=False)
    assert set(project.table()["n_clusters"]) == {2}

    (tmp_path / "helper.py").write_text("K = 2 + 2\n")
    assert "2 runs must be fitted again (the code or a library changed): m" in project.snakemake()
    assert set(project.table()["n_clusters"]) == {4}
