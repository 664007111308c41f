"""What a study says before it starts."""

import json
import re
import shutil
import tarfile

import pytest

from gpclust.cli.main import main
from gpclust.formats.stored_runs import read_json, write_json
from gpclust.study.config.study import Study
from gpclust.study.planning.progress import Progress
from gpclust.study.results.forgetting import forget
from gpclust.study.running.preparing import prepare_dataset
from gpclust.study.storage.facts import FACTS, prepared_facts
from gpclust.study.storage.layout import Layout
from gpclust.study.storage.sources import load_dataset
from gpclust.study.storage.store import Store, planned_runs
from tests.study.project import BLOBS, REPOSITORY

CONFIG = {"study": "s", "seeds": 3, "datasets": ["d"], "methods": ["kmeans", "doc"]}


def put(layout, key):
    write_json(layout.store / f"{key}.json.gz", {})


def banner(study, layout):
    return Progress(study, layout, 1).summary()


@pytest.mark.parametrize("definition", [BLOBS, {"path": "d.csv", "n_clusters": 2}])
def test_a_store_that_came_without_its_data_is_counted(definition, tmp_path):
    (tmp_path / "d.csv").write_text("a,b\n1.5,2.5\n3.5,1.5\n0.5,0.5\n")
    study, layout = (
        Study(CONFIG | {"dataset_definitions": {"d": definition}}),
        Layout("s", tmp_path),
    )
    facts = load_dataset(study.datasets["d"], layout)[0].facts
    keys = [planned.key for planned in planned_runs(study, study.runs["d"], facts)]
    for key in [*keys[:4], keys[4].partition("_")[0] + "_older"]:
        put(layout, key)

    said = banner(study, layout)
    assert "4 stored, 2 to do" in said
    assert "1 run must be fitted again (the code or a library changed): doc" in said
    assert not (tmp_path / "data").exists()
    for key in keys[4:]:
        put(layout, key)
    assert banner(study, layout).endswith("6 stored, 0 to do")


def test_a_copied_store_knows_its_generated_data(tmp_path, monkeypatch):
    study = Study(CONFIG | {"dataset_definitions": {"d": BLOBS}})
    first, second = Layout("s", tmp_path / "first"), Layout("s", tmp_path / "second")
    prepare_dataset(study.datasets["d"], first)
    put(first, planned_runs(study, study.runs["d"], prepared_facts(first, "d"))[0].key)
    shutil.copytree(first.store, second.store)
    monkeypatch.delattr("gpclust.study.storage.sources.load_dataset")
    assert "1 stored, 5 to do" in banner(study, second)


@pytest.mark.parametrize("definition", [{"path": "bad.csv"}, BLOBS | {"n_features": 10**7}])
def test_a_dataset_that_cannot_be_read_in_passing_is_named(definition, tmp_path):
    (tmp_path / "bad.csv").touch()
    study, layout = (
        Study(CONFIG | {"dataset_definitions": {"d": definition}}),
        Layout("s", tmp_path),
    )
    assert "Not read" not in banner(study, layout)
    put(layout, "some_run")
    assert "Not read yet, so more runs may prove to be stored: d" in banner(study, layout)


def test_release_1s_runs_are_announced_and_can_be_forgotten(tmp_path, monkeypatch):
    with tarfile.open(REPOSITORY / "tests/release1/stored/study.tar.gz") as archive:
        archive.extractall(tmp_path, filter="data")
    (config,) = tmp_path.rglob("results/*/config.json")
    layout = Layout.of_results(config.parent)
    monkeypatch.chdir(layout.root)
    study = Study(json.loads(config.read_text()))
    stored, n_runs = Store(layout).keys(), len(study.experiments_of)

    said = banner(study, layout)
    assert f"0 stored, {n_runs} to do" in said
    assert f"{n_runs} runs must be fitted again (made by release 1)" in said
    assert Store(layout).keys() == stored
    for dataset in study.datasets.values():
        prepare_dataset(dataset, layout)
        path = layout.prepared / dataset.name / FACTS
        write_json(path, read_json(path) | {"source_digest": "release 1's"})
    shutil.rmtree(layout.stored_facts("any").parent)
    monkeypatch.setattr("gpclust.study.planning.progress._MOST_VALUES", 0)
    assert banner(study, layout).splitlines()[2] == said.splitlines()[2]
    assert forget(study, layout, datasets=list(study.datasets)) == len(stored)


def test_every_link_in_a_new_study_folder_resolves(tmp_path):
    assert main(["init", str(tmp_path)]) == 0
    pages = list(tmp_path.rglob("*.md"))
    assert pages
    for page in pages:
        for target in re.findall(r"\]\((?!https?:)([^)#\s]+)", page.read_text()):
            assert (page.parent / target).exists(), f"{page.name} links to {target}"
