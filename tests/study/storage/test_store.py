import gzip
from dataclasses import replace

import numpy as np
import pytest

from gpclust.cli.main import main
from gpclust.formats.stored_runs import DamagedFile, DatasetFacts
from gpclust.geometry.tables import build_tables
from gpclust.runtime.errors import InputError
from gpclust.study.config.study import Run, Study
from gpclust.study.storage.layout import Layout
from gpclust.study.storage.prepared import read_data, read_neighbors, write_data, write_neighbors
from gpclust.study.storage.store import PlannedRun, Store
from tests.study.in_process import by_run, mixed_table, run_study, table

FACTS = DatasetFacts(
    **{"source_digest": "", "data_digest": "x", "labels_digest": "y", "n_clusters": 3},
    **{"n_rows": 30, "n_features": 1, "n_labellings": 1, "feature_names": [], "dropped_rows": []},
)


def planned(method="kmeans", facts=FACTS):
    study = Study({"study": "s", "datasets": ["10d10c"], "methods": [method]})
    return PlannedRun(Run("10d10c", method, 0), study.variants[method], facts)


@pytest.mark.parametrize(
    ("change", "redone"),
    [
        ({"data_digest": "other"}, {"gpgc-aic", "kmeans", "optics"}),
        ({"labels_digest": "other"}, {"optics"}),
        ({"n_clusters": 4}, {"kmeans"}),
    ],
)
def test_a_change_of_data_reaches_just_the_methods_that_see_it(change, redone):
    methods = ["gpgc-aic", "kmeans", "optics"]
    assert redone == {
        m for m in methods if planned(m).key != planned(m, replace(FACTS, **change)).key
    }


def test_no_cut_or_flipped_byte_gives_a_wrong_record(tmp_path, capsys):
    layout, run, labels = Layout("s", tmp_path), planned(), list(range(30))
    Store(layout).put(run, {"labels": labels})
    (path,), store = layout.store.glob("*.gz"), Store(layout)
    whole = path.read_bytes()
    for i in range(len(whole)):
        path.write_bytes(whole[:i])
        assert store.get(run)["status"] == "unfinished"
        assert f"{path} is damaged" in capsys.readouterr().err
        path.write_bytes(whole[:i] + bytes([whole[i] ^ 16]) + whole[i + 1 :])
        assert store.get(run).get("labels") in (None, labels)


def test_a_newer_record_is_refused_and_kept(tmp_path):
    layout, run = Layout("s", tmp_path), planned()
    layout.store.mkdir(parents=True)
    (layout.store / f"{run.key}.json.gz").write_bytes(gzip.compress(b'{"format": 2}'))
    with pytest.raises(InputError, match=r"format 2.*upgrade"):
        Store(layout).get(run)
    assert Store(layout).keys() == {run.key}


def test_scores_count_only_for_the_labels_that_they_were_made_from(tmp_path):
    layout, run = Layout("s", tmp_path), planned()
    Store(layout).put(run, {"labels": [0, 1], "scores": {"ari": 1}})
    assert Store(layout).get(run)["scores"] == {"ari": 1}
    Store(layout).put(planned(facts=replace(FACTS, labels_digest="z")), {"labels": [0, 0]})
    assert "scores" not in Store(layout).get(run)


def test_datasets_with_the_same_rows_share_a_fit_and_keep_their_own_scores(tmp_path):
    mixed_table().dropna().to_csv(tmp_path / "t.csv", index=False)
    own = {name: {"path": "t.csv", "label_column": name} for name in ("kind", "coarse")}
    config = {"datasets": list(own), "dataset_definitions": own, "methods": ["ng-3nn"]}
    for n_fits in (1, 0):
        folder, done = run_study(tmp_path, config)
        runs = table(folder)
        assert (done, runs["run_key"].nunique(), runs["ari"].nunique()) == (n_fits, 1, 2)


@pytest.mark.parametrize("n_rows", [1, 2, 3, 50])
def test_prepared_files_give_back_the_same_arrays(tmp_path, n_rows):
    X, y = np.random.default_rng(n_rows).normal(size=(n_rows, 12)), np.arange(n_rows) - 1
    tables = build_tables(X)
    write_data(tmp_path / "data", X, y)
    write_neighbors(tmp_path / "tables", tables)
    read = (*read_data(tmp_path / "data"), *read_neighbors(tmp_path / "tables"))
    for ours, theirs in zip(read, (X, y, *tables), strict=True):
        np.testing.assert_array_equal(ours, theirs, strict=True)
        assert ours.flags.c_contiguous


def test_truncated_data_is_named(tmp_path):
    path = tmp_path / "data.parquet"
    write_data(path, np.eye(3), None)
    path.write_bytes(path.read_bytes()[:-9])
    with pytest.raises(DamagedFile, match=r"data\.parquet is damaged.*delete it"):
        read_data(path)


def test_forgetting_deletes_the_chosen_runs_and_what_was_made_from_them(tmp_path, capsys):
    folder = run_study(tmp_path, {"datasets": ["iris"], "methods": ["kmeans", "kmeans++"]})[0]
    layout, keys = Layout("s", tmp_path), by_run(folder)["run_key"]["iris"]
    (layout.store / "outdated.json.gz").touch()

    def forget(*flags):
        return main(["study", "forget", str(layout.results), *flags])

    assert [forget(), forget("--method", "kmean"), forget("--seed", "9")] == [2, 2, 2]
    assert "did you mean 'kmeans'" in capsys.readouterr().err
    assert len(Store(layout).keys()) == 5
    assert forget("--method", "kmeans", "--seed", "0") == 0
    assert set(keys) - Store(layout).keys() == {keys["kmeans", 0]}
    assert not list(folder.glob("*.parquet"))
    assert forget("--all") == 0
    assert not Store(layout).keys() and not list(layout.store.glob(".scores/*"))


def test_a_config_without_the_newer_keys_names_its_fits_as_it_did():
    definitions = {"raw": {"method": "sklearn.cluster.Birch", "scale": False, "given_k": True}}
    config = {"study": "s", "datasets": ["10d10c"], "methods": ["gpgc-aic", "raw"], "seeds": 1}
    study = Study(config | {"method_definitions": definitions})
    keys = [PlannedRun(run, study.variant_of(run), FACTS).key for run in study.runs["10d10c"]]
    assert [key[:20] for key in keys] == ["fd2283ce8204df828b8f", "3adc861c917cc828dec7"]
