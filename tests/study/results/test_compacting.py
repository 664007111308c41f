"""Results that are committed: merged an experiment at a time, and used without the data."""

import shutil
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from gpclust.cli.main import main
from gpclust.study.opening import open_study
from gpclust.study.running.collect import collect
from tests.analysis.studies import change
from tests.study.in_process import by_run, contents, run_study, table
from tests.study.project import SMALL

pytestmark = pytest.mark.slow
HOST = "lab-host-7"
EXPERIMENTS = {
    "curves": {"methods": ["gp"], "datasets": ["wide"], "figures": ["fitness_by_generation"]},
    "pictures": {"methods": ["gp", "kmeans"], "figures": ["maps", "trees"], "track": ["ari"]},
}


def add(source, target):
    return main(["study", "merge", str(source), str(target), "--compact"])


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    """The data's folder, and the results of each experiment from a working directory of its own."""
    data = tmp_path_factory.mktemp("their data")
    (data / "sets").mkdir()
    kind = np.arange(24) % 3
    for name, n_features in (("wide", 5), ("flat", 2)):
        X = np.random.default_rng(0).normal(kind, 1, (n_features, len(kind))).T
        pd.DataFrame(X).add_prefix("x").assign(kind=kind).to_csv(
            data / f"sets/{name}.csv", index=False
        )
    definitions = {n: {"path": f"sets/{n}.csv", "label_column": "kind"} for n in ("wide", "flat")}
    config = {
        "seeds": 3,
        "datasets": list(definitions),
        "tables": ["main_score", "other_scores"],  # not of times, which differ between the days
        "data_folder": str(data),
        "dataset_definitions": definitions,
        "method_definitions": {"gp": SMALL},
    }
    folders = {}
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("platform.node", lambda: HOST)
        for name, own in EXPERIMENTS.items():
            root = tmp_path_factory.mktemp("author")
            results, _ = run_study(root, config | {"experiments": {name: own}}, collects=False)
            collect(*open_study(results), name)
            folders[name] = results / "experiments" / name
            assert main(["analyze", str(folders[name])]) == 0
    return data, folders


@pytest.fixture
def shipped(study, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for folder in study[1].values():
        assert add(folder, "results/shipped") == 0
    return Path("results/shipped")


def test_they_have_every_run_and_nothing_of_the_machine_or_the_rows(study, shipped):
    data, folders = study
    columns = ["ari", "fitness", "formulas", "parameters"]
    pd.testing.assert_frame_equal(
        by_run(shipped)[columns].sort_index(), by_run(folders["pictures"])[columns].sort_index()
    )
    kept = table(shipped, "generations").dropna(axis=1, how="all")
    whole = table(folders["pictures"], "generations").drop(columns=["mean_fitness", "seconds"])
    pd.testing.assert_frame_equal(kept, whole)
    assert len(table(shipped, "labels")) == 4  # a middle run of each method on each dataset

    for path in shipped.iterdir():
        text = repr(pd.read_parquet(path).to_dict())
        assert [word for word in (data.parent.name, "their data", HOST) if word in text] == []
    assert set(table(folders["pictures"], "maps-pictures")["dataset"]) == {"wide", "flat"}
    assert set(table(shipped, "maps-pictures")["dataset"]) == {"wide"}

    before = contents(shipped)
    assert add(folders["pictures"], shipped) == 0 and contents(shipped) == before


def test_one_command_makes_the_same_tables_and_figures_without_the_data(study, shipped):
    before = contents(shipped)
    assert main(["analyze", str(shipped)]) == 0
    assert contents(shipped).items() > before.items()
    for name, folder in study[1].items():
        made = [*folder.glob(f"tables/{name}/*.md"), *folder.glob("figures/*/*.png")]
        assert len(made) > 1
        for path in made:
            is_same = path.read_bytes() == (shipped / path.relative_to(folder)).read_bytes()
            assert is_same == (path.name != "maps-flat.png"), path


def test_a_sample_is_fitted_again_from_the_data_folder(study, shipped, capsys):
    verify = ["study", "verify", str(shipped), "--sample-only", "--sample", "12"]
    assert main(verify) == 3 and "wide is not at hand" in capsys.readouterr().out
    verify += ["--data-folder", str(study[0])]
    assert main(verify) == 0 and capsys.readouterr().out.count("a new fit of") == 12
    change(shipped, "generations", evaluations=lambda rows: rows["evaluations"] + 1)
    assert main(verify) == 1 and "evaluations is stored as" in capsys.readouterr().out


def test_a_run_that_comes_out_otherwise_on_a_later_day_is_refused(study, tmp_path, capsys):
    later = shutil.copytree(study[1]["pictures"], tmp_path / "later")
    change(later, "runs", fitness=lambda rows: rows["fitness"] + 1)
    assert add(study[1]["curves"], tmp_path / "shipped") == 0
    before = contents(tmp_path / "shipped")
    assert add(later, tmp_path / "shipped") == 2
    assert "seed 0 has a different fitness" in capsys.readouterr().err
    assert contents(tmp_path / "shipped") == before
    assert add(later, study[1]["curves"].parent.parent) == 2
    assert "has no store" in capsys.readouterr().err
