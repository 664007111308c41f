import json
import shutil

import pandas as pd
import pyarrow as pa
import pyarrow.parquet as pq
import pytest

from gpclust.cli.main import main
from gpclust.formats.stored_runs import read_json, write_json
from gpclust.study.loading import load_run
from tests.study.in_process import OWN, by_run, contents, run_study, table
from tests.study.project import BLOBS

CONFIG = {"datasets": ["iris"], "methods": ["kmeans", "ng-2nn"], "tables": ["summary"]}


def merge(source, target):
    return main(["study", "merge", str(source), str(target)])


@pytest.fixture
def ours(tmp_path):
    return run_study(tmp_path / "ours", CONFIG)[0]


def test_two_halves_make_the_whole_study(ours, tmp_path):
    whole = CONFIG | {"seeds": 3, "datasets": ["iris", "wine"]}
    halves = {"main": {"seeds": [1, 2], "datasets": ["iris"]}, "more": {"datasets": ["wine"]}}
    theirs = run_study(tmp_path / "theirs", whole | {"experiments": halves, "scores": "nmi"})[0]
    before, stored = contents(tmp_path / "theirs"), contents(ours / "store")
    assert merge(theirs, ours) == 0
    assert contents(tmp_path / "theirs") == before
    assert contents(ours / "store").items() > stored.items()
    merged, runs = contents(ours), table(ours)
    assert merge(theirs, ours) == 0
    assert contents(ours) == merged

    assert runs["nmi"].isna().tolist() == [True] + [False] * 7
    assert "gpclust study score" in json.loads(runs["score_errors"][0])["nmi"]
    assert main(["analyze", str(ours)]) == 0
    assert load_run(ours, "wine", "kmeans", 2).n_clusters_ == 3

    labels = table(ours, "labels")
    assert run_study(tmp_path / "ours", whole | {"scores": "nmi"})[1] == 0
    pd.testing.assert_frame_equal(table(ours, "labels"), labels)
    pd.testing.assert_frame_equal(table(ours)[runs.columns][1:], runs[1:])


@pytest.mark.parametrize(
    ("change", "words"),
    [
        ({"dataset_definitions": {"iris": BLOBS}}, "dataset iris has different features"),
        ({"dataset_definitions": {"iris": {"bundled": "iris", "scale": False}}}, "scalings"),
        ({"method_definitions": {"kmeans": {"max_iter": 1}}, "seeds": [5]}, "max_iter 100 in one"),
        ({"method_definitions": {"kmeans": {"max_iter": 1}}, "datasets": ["wine"]}, "max_iter"),
        ({"method_definitions": {"kmeans": {"method": "doc"}}, "seeds": [5]}, "base_method"),
        (
            {
                "method_definitions": {"kmeans": {"before": "sklearn.decomposition.PCA"}},
                "seeds": [5],
            },
            "method kmeans has before null in one",
        ),
    ],
)
def test_one_name_for_two_things_is_refused(change, words, ours, tmp_path, capsys):
    theirs = run_study(tmp_path / "theirs", CONFIG | change)[0]
    before = contents(tmp_path)
    assert merge(theirs, ours) == 2
    assert words in capsys.readouterr().err
    assert contents(tmp_path) == before


def test_runs_with_other_labels_are_refused_in_the_tables_or_the_store(ours, tmp_path, capsys):
    theirs = shutil.copytree(ours, tmp_path / "theirs")
    before, labels = contents(ours), pq.read_table(ours / "labels.parquet")
    pq.write_table(
        labels.set_column(3, "labels", labels["labels"].take(pa.array([2, 1, 2]))),
        theirs / "labels.parquet",
    )
    assert merge(theirs, ours) == 2
    assert "method kmeans, dataset iris, seed 0 has different labels" in capsys.readouterr().err
    (theirs / "runs.parquet").unlink()
    path = min(theirs.glob("store/*.gz"))
    write_json(path, read_json(path) | {"labels": [0] * 150})
    assert [merge(theirs, ours), merge(ours, ours), merge(tmp_path / "nowhere", ours)] == [2, 2, 2]
    assert f"{path.name} has different labels" in capsys.readouterr().err
    assert contents(ours) == before


def test_one_name_for_two_scores_is_refused(tmp_path, capsys):
    first, second = (
        run_study(tmp_path / f, CONFIG | {"scores": [{"score": f"{OWN}.{f}", "name": "mine"}]})[0]
        for f in ("purity", "n_wrong")
    )
    assert merge(first, second) == 2
    assert "has a different mine" in capsys.readouterr().err


def test_an_unfinished_study_gives_its_store(ours, tmp_path):
    theirs = run_study(tmp_path / "theirs", CONFIG | {"seeds": [2]}, collects=False)[0]
    assert merge(theirs, ours) == 0
    assert run_study(tmp_path / "ours", CONFIG | {"seeds": 3})[1] == 0


def test_release_1s_folder_merges_with_todays_either_way(old_study, tmp_path):
    config = json.loads((old_study / "config.json").read_text())
    config |= {"datasets": ["blobs", "wine"], "methods": ["gpgc", "birch"], "seeds": [1, 2]}
    new, old = run_study(tmp_path / "new", config)[0], by_run(old_study)
    both = tmp_path / "both"
    assert [merge(new, both), merge(old_study, both), merge(new, old_study)] == [0, 0, 0]
    for folder in (both, old_study):
        runs = by_run(folder)
        assert len(runs) == len(old) + 4
        assert runs["ari"][old.index].equals(old["ari"])
        assert set(runs["status"]) == {"finished"}
    assert load_run(both, "file", "gpgc", 1).formulas_ == list(old["formulas"]["file", "gpgc", 1])
