"""Small datasets share their jobs, and keep all that jobs of their own would give."""

import re

import pandas as pd
import pytest

from gpclust.datasets.generation import generate
from tests.study.project import BLOBS, SMALL, Project

pytestmark = pytest.mark.slow


def write_table(folder, number):
    X, y = generate(**BLOBS, data_seed=number)
    table = pd.DataFrame(X, columns=list("abcd")).assign(kind=y)
    table.head(60 + number).to_csv(folder / f"t{number}.csv", index=False)


def project_of(folder, count, **changes):
    settings = {
        "datasets": ["tables"],
        "dataset_definitions": {"tables": {"path": "t*.csv", "label_column": "kind"}},
        "methods": ["mine"],
        "method_definitions": {"mine": {"method": "rivals.Voronoi"}, "small": SMALL},
    }
    project = Project(folder, **settings | changes)
    for number in range(count):
        write_table(folder, number)
    return project


def rules_in(said):
    return re.findall(r"rule (\w+):", said)


def test_failures_are_contained_and_only_the_rest_is_redone(tmp_path):
    project = project_of(tmp_path, 5)
    (tmp_path / "t3.csv").write_text("a,b\n1,2\n3,4\n")
    said = project.snakemake(succeeds=False)
    assert "mend t3, or add --keep-going" in said and project.fits() == []

    (tmp_path / "raise-61-1").touch()
    ending = project.snakemake("--keep-going", succeeds=False).rpartition("no tables were")[2]
    assert "3 of the runs did not finish" in ending
    assert "dataset t1, seed 1: ZeroDivisionError" in ending
    assert re.search(r"dataset t3, seed 0: .*kind", ending)
    assert len(project.fits()) == 8 and len(project.stored()) == 7

    (tmp_path / "raise-61-1").unlink()
    write_table(tmp_path, 3)
    write_table(tmp_path, 5)
    said = project.snakemake()
    assert rules_in(said) == ["dataset", "neighbor_tables", "run", "_check_runs", "collect"]
    assert len(project.fits()) == 5 and len(project.table()) == 12
    assert "Nothing to be done" in project.snakemake()


def test_the_results_are_those_of_a_job_for_each_dataset(tmp_path):
    settings = {"methods": ["small"], "parallelism": "generations"}
    project = project_of(tmp_path, 4, **settings)
    project.snakemake()
    together = project.answers()
    assert together["dataset"].nunique() == 4

    for rule in ("run", "_run_small1_1"):
        flags = ("--set-resources", f"{rule}:mem_mb=64000", "_prepare_small1:mem_mb=7000")
        said = project.snakemake("--dry-run", "--forceall", *flags)
        assert rules_in(said)[:3] == ["_prepare_small1", "neighbor_tables", rule]
        assert re.findall("resources:.*mem_mb=(7000|64000)", said) == ["7000", "64000"]

    project.gpclust("study", "forget", "results/trial", "--dataset", "t2")
    project.configure(datasets=["t2"], parallelism="runs")
    assert "run" in rules_in(project.snakemake())
    alone = together.query("dataset == 't2'").reset_index(drop=True)
    pd.testing.assert_frame_equal(project.answers(), alone, check_exact=True)
