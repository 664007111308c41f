"""What each release wrote opens whole, and the papers' methods still give its results."""

import gzip
import json
import pickle
import shutil

import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import pytest
from sklearn.base import clone
from sklearn.metrics import adjusted_rand_score

from gpclust import GPGC, AdaptiveGPGC, ClusterRules, GPKMeans, baselines, load, load_run
from gpclust.cli import main
from gpclust.explain import explain
from tests.release1.cases import RELEASE as FIRST
from tests.release2.cases import FAMILIES
from tests.release2.cases import RELEASE as SECOND
from tests.releases import predictions, run
from tests.study.project import Project

RELEASES = {"release1": FIRST, "release2": SECOND}
every_release = pytest.mark.parametrize("release", RELEASES.values(), ids=RELEASES)


def each(names_of):
    """Runs a test for each release, and each name that `names_of` gives for it."""
    found = [
        pytest.param(release, name, id=f"{key}-{name}")
        for key, release in RELEASES.items()
        for name in names_of(release)
    ]
    return pytest.mark.parametrize(("release", "name"), found)


def cases_that(is_wanted):
    return each(lambda release: [n for n, case in release.cases.items() if is_wanted(case)])


def assert_as_recorded(release, name, model, key=None):
    """A table may have gained columns."""
    recorded = release.outcomes[key or name]
    for view, found in release.outcome(name, model, recorded).items():
        if isinstance(found, dict):
            found = {column: found[column] for column in recorded[view]}
        np.testing.assert_equal(found, recorded[view], err_msg=view)


def unpickled(release, name):
    return pickle.loads((release.stored / f"pickles/{name}.pickle").read_bytes())


def loaded(release, name, ending=""):
    return load(release.stored / f"models/{name}{ending}.json", release.cases[name].functions)


@cases_that(lambda case: case.is_fixed)
def test_a_new_fit_gives_the_old_result_to_the_last_bit(release, name):
    assert_as_recorded(release, name, release.fitted(name))


@pytest.mark.slow
@pytest.mark.parametrize(("key", "name", "seed"), list(SECOND.seeded()))
def test_so_do_other_seeds(key, name, seed):
    assert_as_recorded(SECOND, name, SECOND.fitted(name, random_state=seed), key)


def test_the_default_still_finds_clusters_that_are_plain_to_see():
    old = FIRST.outcomes["gpgc-adaptive"]["labels_"]
    assert adjusted_rand_score(FIRST.fitted("gpgc-adaptive").labels_, old) == 1


@cases_that(lambda case: True)
def test_a_pickle_opens_and_works(release, name, tmp_path):
    model, case = unpickled(release, name), release.cases[name]
    assert type(model) is type(case.make())
    content = pickle.dumps(model)
    assert b"gpclust.tables" not in content
    assert_as_recorded(release, name, pickle.loads(content))
    assert_as_recorded(release, name, model)
    assert repr(clone(model)) == repr(model)
    if case.is_saved:
        model.save(tmp_path / "again.json")
        assert_as_recorded(release, name, load(tmp_path / "again.json", case.functions))


def test_a_pickle_keeps_a_users_code_and_attributes():
    model = unpickled(SECOND, "own-subclass")
    assert model.note == "first try"
    assert model.sizes_.tolist() == np.bincount(model.labels_).tolist()
    again = clone(unpickled(SECOND, "own-functions")).fit(SECOND.rows("own-functions"))
    assert_as_recorded(SECOND, "own-functions", again)


def test_unfitted_pickles_open_with_their_parameters():
    models = pickle.loads((SECOND.stored / "unfitted.pickle").read_bytes())
    assert models[1].random_state.randint(1000) == np.random.RandomState(3).randint(1000)
    models[1].random_state = None
    expected = [
        GPGC(n_trees=3, checkpoint="search.json", n_jobs=2),
        GPKMeans(5, "vector"),
        AdaptiveGPGC(metric="cosine"),
        ClusterRules(max_leaves=4),
        baselines.MOCK(max_clusters=9),
    ]
    for model, twin in zip(models, expected, strict=True):
        assert type(model) is type(twin) and not hasattr(model, "n_features_in_")
        # Release 2's rules tested sums, and may say so.
        assert model.get_params() | {"tests": None} == twin.get_params() | {"tests": None}


@cases_that(lambda case: case.is_saved)
def test_a_model_file_opens_whole(release, name):
    assert_as_recorded(release, name, loaded(release, name))


@pytest.mark.slow
@cases_that(lambda case: case.is_saved)
def test_a_model_file_is_explained_with_its_rows_and_without(release, name, tmp_path):
    whole = loaded(release, name)
    if isinstance(whole, ClusterRules):
        assert "CASE" in whole.to_sql() and whole.to_text()
        return
    decides = getattr(whole, "family_", "valleys") == "valleys"
    assert bool(explain(whole).formulas) == decides
    bare = loaded(release, name, "-formulas-only")
    assert bare.formulas_ == whole.formulas_ and bool(explain(bare).formulas) == decides
    bare.save(tmp_path / "again.json")
    assert load(tmp_path / "again.json", release.cases[name].functions).formulas_ == bare.formulas_


@each(lambda release: [n for n, case in release.cases.items() if "adaptive" in n or "front" in n])
def test_an_old_model_can_still_switch_along_its_front(release, name):
    model = loaded(release, name)
    chosen = model.front_.selected.idxmax()
    for row, n_clusters in model.front_.n_clusters[::3].items():
        assert model.select(row).n_clusters_ == n_clusters
    assert model.select(chosen).labels_.tolist() == release.outcomes[name]["labels_"]


@pytest.mark.parametrize("family", FAMILIES)
def test_each_family_sets_the_labels_of_a_stored_model(family):
    front = pd.DataFrame(SECOND.outcomes[f"adaptive-{family.replace(' ', '-')}"]["front_"])
    assert front.family[front.selected].tolist() == [family]


@each(lambda release: release.checkpointed)
def test_a_checkpoint_resumes(release, name, tmp_path):
    path = release.stored / f"checkpoints/{name}.json"
    [first] = json.loads(path.read_text())["history"]
    model = release.fitted(name, checkpoint=shutil.copy(path, tmp_path))
    assert model.history_.seconds[0] == first["seconds"] and len(model.history_) == 6
    if release.cases[name].is_fixed:
        assert_as_recorded(release, name, model)


def assert_predicts_as_recorded(release, name, folder, scratch):
    old, fit = release.stored / "fits" / name, release.command_fits[name]
    for file, source in predictions(folder):
        run(
            "predict",
            *source,
            release.stored / fit.tables[1],
            *fit.reading,
            "--out",
            scratch / file,
        )
        assert (scratch / file).read_text() == (old / file).read_text()


@each(lambda release: release.command_fits)
def test_a_fit_folder_predicts_as_it_did(release, name, tmp_path):
    assert_predicts_as_recorded(release, name, release.stored / "fits" / name, tmp_path)


@pytest.mark.parametrize("name", SECOND.command_fits)
def test_a_fit_folder_gives_its_own_file_its_labels_with_no_flags(name, tmp_path):
    folder, data = SECOND.stored / "fits" / name, SECOND.command_fits[name].tables[0]
    run("predict", folder, SECOND.stored / data, "--out", tmp_path / "labels.csv")
    found, old = (
        pd.read_csv(each / "labels.csv", skip_blank_lines=False) for each in (tmp_path, folder)
    )
    pd.testing.assert_series_equal(found["cluster"], old["cluster"])


@each(lambda release: [name for name, fit in release.command_fits.items() if fit.is_fixed])
def test_the_commands_give_what_they_did(release, name, tmp_path):
    fit, out = release.command_fits[name], tmp_path / "fit"
    data = release.stored / fit.tables[0]
    run("fit", data, *fit.flags, *fit.reading, "--no-report", "--out", out)
    old = release.stored / "fits" / name / "labels.csv"
    assert (out / "labels.csv").read_text() == old.read_text()
    assert_predicts_as_recorded(release, name, out, tmp_path)


@pytest.mark.slow
@pytest.mark.parametrize("name", ["mixed", "columns", "european"])
def test_a_fit_folder_is_explained_and_switched(name, tmp_path, capsys):
    folder = shutil.copytree(SECOND.stored / "fits" / name, tmp_path / "fit")
    before = pd.read_csv(folder / "labels.csv")
    assert main(["explain", str(folder)]) == 0 and capsys.readouterr().out
    assert main(["rules", str(folder), "--format", "sql"]) == 0
    assert "CASE" in capsys.readouterr().out
    run("select", folder, "--n-clusters", 2)
    after = pd.read_csv(folder / "labels.csv")
    assert after.pop("cluster").nunique() == 2 and after.equals(before.drop(columns="cluster"))


def columns_in(results):
    """The columns of every Parquet file of a results folder, with their types."""
    return {
        (path.relative_to(results).as_posix(), column.name, str(column.type))
        for path in results.rglob("*.parquet")
        for column in pq.read_schema(path)
    }


@every_release
def test_a_results_folder_is_analysed_into_the_same_columns(release, tmp_path):
    old = columns_in(results := release.unpack_study(tmp_path))
    shutil.rmtree(results / "tables")
    assert main(["analyze", str(results)]) == 0
    assert len(old) > 100 and sorted(old - columns_in(results)) == []


@pytest.mark.parametrize("method", ["gpgc", "gpkm", "kmeans++"])
def test_a_stored_run_is_fitted_again_to_its_labels(method, tmp_path):
    results = SECOND.unpack_study(tmp_path)
    labels = pd.read_parquet(results / "labels.parquet").set_index(["dataset", "method", "seed"])
    for dataset in ("blobs", "file", "mixed"):
        model = load_run(results, dataset, method, 1)
        assert model.labels_.tolist() == labels["labels"][dataset, method, 1].tolist()


@pytest.mark.slow
@every_release
def test_a_study_run_again_keeps_its_store_and_gives_the_same_results(release, tmp_path):
    project = Project(tmp_path)
    columns = columns_in(results := release.unpack_study(tmp_path))
    stored = {path: gzip.decompress(path.read_bytes()) for path in results.glob("store/*.gz")}
    before = {name: pd.read_parquet(results / f"{name}.parquet") for name in ("runs", "labels")}

    project.snakemake("--forceall", target="results/old/runs.parquet")

    assert len(stored) == len(before["runs"])
    assert {path: gzip.decompress(path.read_bytes()) for path in stored} == stored
    assert sorted(columns - columns_in(results)) == []
    fixed = before["runs"].method != "adaptive"
    runs, labels = (pd.read_parquet(results / f"{name}.parquet")[fixed] for name in before)
    for column in ("dataset", "method", "seed", "n_clusters", "fitness", "ari"):
        assert runs[column].tolist() == before["runs"][column][fixed].tolist()
    assert all(map(np.array_equal, labels["labels"], before["labels"]["labels"][fixed]))
