"""Release 1's results, given new scores and loaded."""

import json
import shutil

import numpy as np
import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score, normalized_mutual_info_score

from gpclust.cli.main import main
from gpclust.study.loading import load_run
from tests.study.in_process import OWN, by_run, contents, run_study, table


def score(folder, *arguments):
    return main(["study", "score", str(folder), *arguments])


def test_new_scores_leave_all_else_as_it_was(old_study):
    before, stored = table(old_study), contents(old_study / "store")
    assert score(old_study, "nmi", "--lower", f"{OWN}.n_wrong", "--rank-by", "silhouette") == 0
    after = table(old_study)
    pd.testing.assert_frame_equal(after[before.columns], before)
    assert contents(old_study / "store") == stored
    assert after[["nmi", "n_wrong"]].notna().all(axis=None)
    assert after["silhouette"].notna().tolist() == (after["n_clusters"] > 1).tolist()

    truth = table(old_study, "datasets").set_index("dataset")["labels"]["file"]
    labels = by_run(old_study, "labels")["labels"]["file", "gpgc", 1]
    assert by_run(old_study)["nmi"]["file", "gpgc", 1] == normalized_mutual_info_score(
        truth, labels
    )
    assert score(old_study, "--rank-by", "n_wrong") == 0
    last = table(old_study, "experiments").iloc[-1]
    assert [list(last["scores"]), list(last["score_directions"]), last["rank_by"]] == [
        *(["nmi", "n_wrong", "silhouette"], [1, -1, 1], "n_wrong")
    ]


def test_a_wrong_name_changes_nothing(old_study, capsys):
    before = contents(old_study)
    assert [score(old_study, "nmi", "silhuette"), score(old_study, "--rank-by", "nmj")] == [2, 2]
    said = capsys.readouterr().err
    assert "did you mean 'silhouette'" in said and "did you mean 'nmi'" in said
    assert contents(old_study) == before


def test_without_its_data_a_folder_gets_what_the_labels_give(old_study):
    shutil.rmtree(old_study.parents[1] / "data")
    (old_study.parents[1] / "training.csv").write_text("a,kind\n1.5,x\n2.5,y\n")
    assert score(old_study, "accuracy", "silhouette") == 0
    generated, lost = (by_run(old_study).loc[name, "kmeans++", 0] for name in ("blobs", "file"))
    assert min(generated["silhouette"], lost["accuracy"]) > 0
    assert "not at hand" in json.loads(lost["score_errors"])["silhouette"]


@pytest.mark.parametrize("method", ["gpgc", "gpkm", "kmeans++", "hdbscan", "birch"])
def test_release_1s_runs_load(old_study, method):
    labels = by_run(old_study, "labels")["labels"]["file", method, 0]
    assert load_run(old_study, "file", method, 0).labels_.tolist() == labels.tolist()


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_rows_that_were_examples_count_in_no_score(tmp_path):
    X, classes = np.random.default_rng(0).random((60, 2)), np.arange(60) % 3
    pd.DataFrame(X, columns=["a", "b"]).assign(kind=classes).to_csv(tmp_path / "d.csv", index=False)
    config = {"datasets": ["d"], "methods": ["m"], "seeds": 1}
    config["dataset_definitions"] = {"d": {"path": str(tmp_path / "d.csv"), "label_column": "kind"}}
    config["method_definitions"] = {"m": {"method": "gpgc-adaptive", "examples": 20}}
    folder, _ = run_study(tmp_path, config)
    assert score(folder, "nmi") == 0
    run, model = table(folder).iloc[0], load_run(folder, "d", "m", 0)
    others = [np.delete(side, list(model.examples_)) for side in (classes, model.labels_)]
    assert run.tuned_on_labels and len(others[0]) == 40
    assert run.ari == pytest.approx(adjusted_rand_score(*others))
    assert run.nmi == pytest.approx(normalized_mutual_info_score(*others))
