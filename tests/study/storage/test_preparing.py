import os
import subprocess
import sys

import numpy as np
import pandas as pd
import pytest

from gpclust.datasets.catalog import BUNDLED_DATASETS
from gpclust.runtime.errors import InputError
from gpclust.study.config.study import Study
from gpclust.study.planning.plan import Plan
from gpclust.study.running.preparing import prepare_dataset
from gpclust.study.storage.facts import DATA, current_facts
from gpclust.study.storage.layout import Layout
from gpclust.study.storage.prepared import read_data


def config(**definition):
    definitions = {"dataset_definitions": {"d": definition}}
    return {"study": "s", "datasets": ["d"], "methods": ["kmeans"], **definitions}


def prepared(folder, **definition):
    dataset, layout = Study(config(**definition)).datasets["d"], Layout("s", folder)
    assert current_facts(dataset, layout) is None
    prepare_dataset(dataset, layout)
    return *read_data(layout.prepared / "d" / DATA), current_facts(dataset, layout)


def test_the_authors_files_are_named_as_they_are(tmp_path, published_data):
    path = published_data / "handl/10d20cE.andrew"
    X, y, facts = prepared(tmp_path, path=str(path))
    np.testing.assert_array_equal(X, np.loadtxt(path, skiprows=1)[:, :-1])
    assert facts.n_clusters == len(set(y)) == 20


def test_reading_options_apply_and_the_user_is_told(tmp_path, capsys):
    (tmp_path / "d.csv").write_text("name,a,b,kind\nw,1,2,x\nv,3,,x\nu,5,6,y\nt,7,9,junk\n")
    options = {"label_column": "kind", "noise_label": "junk", "missing": "drop"}
    X, y, facts = prepared(tmp_path, path="d.csv", **options)
    assert (X.tolist(), y.tolist()) == ([[1, 2], [5, 6], [7, 9]], [0, 1, -1])
    assert [facts.n_clusters, facts.feature_names, facts.dropped_rows] == [
        2,
        ["a", "b"],
        [1],
    ]
    assert "Left out 'name'" in capsys.readouterr().err


def test_a_missing_file_is_named_before_any_job(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(InputError, match=r"dataset_definitions\.d\.path: there is no file .*lost"):
        Plan(config(path="lost.csv")).locate("results/s/runs.parquet")


def test_planning_needs_only_what_snakemake_brings():
    modules = "invocation, plan, progress, resources"
    code = f"import sys; from gpclust.study.planning import {modules}; print(*sys.modules)"
    loaded = subprocess.check_output([sys.executable, "-c", code], text=True).split()
    assert not {"numpy", "pandas", "pyarrow", "distributed"} & set(loaded)


def test_a_parquet_folder_is_prepared_again_when_a_part_changes(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "parts").mkdir()
    for name in "ab":
        pd.DataFrame({"x": [0.5, 1.5], "y": [2.5, 0.25]}).to_parquet(
            tmp_path / f"parts/{name}.parquet"
        )
    assert prepared(tmp_path, path="parts")[0].shape == (4, 2)
    pd.DataFrame({"x": [9.5], "y": [1.5]}).to_parquet(tmp_path / "parts/b.parquet")
    assert prepared(tmp_path, path="parts")[0].shape == (3, 2)
    Plan(config(path="parts")).locate(str(tmp_path / "results/s/runs.parquet"))


def test_a_file_counts_by_its_bytes_and_not_by_its_size_and_date(tmp_path):
    dataset, path = Study(config(path="d.csv")).datasets["d"], tmp_path / "d.csv"
    for first in (1.5, 9.5):
        path.write_text(f"a,b\n{first},2.5\n3.5,0.5\n")
        os.utime(path, (1e9, 1e9))
        assert prepared(tmp_path, path="d.csv")[0][0, 0] == first
    path.touch()
    assert current_facts(dataset, Layout("s", tmp_path))


def test_categories_are_used_if_asked_for_or_if_there_is_nothing_else(tmp_path, capsys):
    (tmp_path / "d.csv").write_text("a,b\n1.5,x\n2.5,y\n4.5,x\n0.5,y\n")
    assert prepared(tmp_path, path="d.csv")[2].feature_names == ["a"]
    assert "give `categories: true`" in capsys.readouterr().err
    X, _, facts = prepared(tmp_path, path="d.csv", categories=True)
    assert (facts.feature_names, X[1].tolist()) == (["a", "b=x", "b=y"], [2.5, 0, 1])
    assert prepared(tmp_path, path="d.csv", ignore_columns=["a"])[0].shape == (4, 2)


@pytest.mark.parametrize("name", BUNDLED_DATASETS)
def test_a_bundled_set_has_the_shape_that_planning_expects(name, tmp_path):
    X, y, _ = prepared(tmp_path, bundled=name)
    assert (*X.shape, len(set(y))) == BUNDLED_DATASETS[name]
