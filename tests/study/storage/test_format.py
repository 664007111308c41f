"""A results folder of format 1 stays readable, and the manual's examples work.

format1/ is what `snakemake --configfile format1/config.json` wrote. Never regenerate it.
"""

import re
import shutil
from pathlib import Path

import pyarrow.parquet as pq
import pytest
import yaml

from gpclust.analysis.outputs import experiment_files
from gpclust.cli.main import main
from gpclust.formats import results_columns as schemas
from gpclust.formats.results import RESULT_TABLES
from gpclust.methods.registry import METHODS
from gpclust.study.config.study import Study
from tests.study.project import REPOSITORY

FORMAT_1 = Path(__file__).with_name("format1")


def examples(page, language):
    text = (REPOSITORY / page).read_text()
    found = re.findall(rf"```{language}\n(.*?)```", text, re.DOTALL)
    assert found
    return found


@pytest.fixture
def results(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    return Path(shutil.copytree(FORMAT_1, "results/quick"))


@pytest.mark.parametrize("table", RESULT_TABLES)
def test_columns_are_kept_and_documented(table):
    new = getattr(schemas, table.upper())
    if table != "fronts":  # which that folder is too old for
        old = pq.read_schema(FORMAT_1 / f"{table}.parquet")
        assert old.metadata[b"gpclust_format"] == b"1"
        assert [field for field in old if field.type != new.field(field.name).type] == []
    manual = (REPOSITORY / "docs/results.md").read_text()
    assert [name for name in new.names if f"`{name}`" not in manual] == []


def test_an_old_folder_is_analysed_and_its_config_accepted(results):
    assert main(["analyze", str(results)]) == 0
    assert all((results / name).stat().st_size for name in experiment_files("main"))
    study = Study(yaml.safe_load((results / "config.json").read_text()))
    assert sum(map(len, study.runs.values())) == pq.read_metadata(results / "runs.parquet").num_rows


def test_the_recipes_run(results, capsys):
    for code in examples("docs/results.md", "python"):
        exec(code, {})
    assert "'population_size': 40" in capsys.readouterr().out


@pytest.mark.parametrize("text", examples("config/README.md", "yaml"))
def test_the_example_configs_are_valid(text):
    study = Study(yaml.safe_load(text))
    for variant in study.variants.values():
        variant.check_parameters()
    assert all(study.runs.values())


def test_every_method_is_listed():
    manual = (REPOSITORY / "config/README.md").read_text()
    assert [name for name in METHODS if f"`{name}`" not in manual] == []
