"""Faults in real processes. Each study ends with the answers of an undisturbed one."""

import json
import re
import shlex
import shutil
import signal
import subprocess
import sys

import pandas as pd
import pytest

from gpclust.datasets.generation import generate
from gpclust.formats.stored_runs import read_json
from gpclust.methods.gpgc.estimator import GPGC
from tests.study.project import BLOBS, SMALL, Project, is_alive, wait_until

pytestmark = pytest.mark.slow

CONFIG = {
    "seeds": 4,
    "methods": ["mine"],
    "method_definitions": {"mine": {"method": "rivals.Voronoi"}},
}
RUN = ("study", "run", "results/trial", "blobs", "1")


@pytest.fixture(scope="module")
def undisturbed(tmp_path_factory):
    project = Project(tmp_path_factory.mktemp("undisturbed"), **CONFIG)
    project.snakemake()
    project.fits()
    return project


@pytest.fixture
def finished(undisturbed, tmp_path):
    shutil.copytree(undisturbed.folder, tmp_path / "work")
    return Project(tmp_path / "work", **CONFIG)


@pytest.fixture
def prepared(finished):
    """A study that has its data and no runs."""
    for name in ("store", "jobs"):
        shutil.rmtree(finished.layout.results / name)
    for table in finished.layout.results.glob("*.parquet"):
        table.unlink()
    return finished


def assert_same(project, undisturbed):
    pd.testing.assert_frame_equal(project.answers(), undisturbed.answers(), check_exact=True)


@pytest.mark.parametrize("how", ["kill -9", "Ctrl-C"])
def test_a_stopped_study_leaves_no_process_and_redoes_only_the_rest(how, prepared, undisturbed):
    (prepared.folder / "hold-3").touch()
    with prepared.started() as snakemake:
        progress = r"3 of 4 runs done, 1 to do, about \d+ \w+ left"
        wait_until(lambda: re.search(progress, prepared.terminal()))
        family = snakemake.children(recursive=True)
        assert len(family) >= 4
        if how == "kill -9":
            snakemake.kill()
        else:
            for process in (snakemake, *family):
                process.send_signal(signal.SIGINT)
        wait_until(lambda: not any(map(is_alive, [snakemake, *family])), 60)
    (prepared.folder / "hold-3").unlink()
    prepared.fits()

    if how == "kill -9":
        prepared.snakemake("--unlock")
        prepared.snakemake("--rerun-incomplete")
    else:
        prepared.snakemake()
    assert prepared.fits() == [("plain", 3)]
    assert_same(prepared, undisturbed)


def test_a_long_fit_resumes_from_its_checkpoint(prepared):
    long = SMALL | {"generations": 300, "checkpoint_interval": 0}
    prepared.configure(seeds=1, methods=["long"], method_definitions={"long": long})

    def saved_history():
        paths = list(prepared.layout.checkpoints.glob("[!.]*.json"))
        return json.loads(paths[0].read_text())["history"] if paths else []

    with prepared.started():
        wait_until(lambda: len(saved_history()) >= 3)
    earlier = [generation["seconds"] for generation in saved_history()]
    assert 3 <= len(earlier) < 300

    prepared.gpclust(*RUN)
    prepared.gpclust("study", "collect", "results/trial")
    curve = prepared.table("generations")
    # Generations that were done again would have other timings.
    assert curve["seconds"].tolist()[: len(earlier)] == earlier
    del long["method"]
    in_one_go = GPGC(random_state=0, **long).fit(generate(**BLOBS)[0])
    assert curve["mean_fitness"].tolist() == in_one_go.history_["mean_fitness"].tolist()
    assert prepared.answers()["formulas"].item() == in_one_go.formulas_
    assert not saved_history()


def test_a_run_that_kills_its_workers_fails_alone(prepared):
    (prepared.folder / "crash-1").touch()
    said = prepared.gpclust(*RUN, "--workers", "2", "--fail-for-memory", succeeds=False)
    assert "run failed: method mine, dataset blobs, seed 1: it killed every worker" in said
    assert len(prepared.stored()) == 3


def test_a_run_that_raises_is_named_and_holds_up_only_the_tables(tmp_path, undisturbed):
    others = {"blobs": BLOBS, "other": BLOBS | {"n_clusters": 2}}
    project = Project(tmp_path, **CONFIG, datasets=list(others), dataset_definitions=others)
    fault = tmp_path / f"raise-{len(generate(**BLOBS)[0])}-2"
    fault.touch()
    said = project.snakemake(succeeds=False, target=None)
    blame = "method mine, dataset blobs, seed 2: ZeroDivisionError: no luck today"
    assert "no tables were built, because 1 of the runs did not finish" in said
    ending = said.rpartition("Error in rule")[2]
    assert blame in ending and "gpclust analyze results/trial --partial" in ending
    log = project.layout.log("blobs/run-1").read_text()
    assert blame in log
    assert "rivals.py" in log
    assert len(project.stored()) == 7
    assert not list(project.layout.results.rglob("*.parquet"))

    fault.unlink()
    project.fits()
    project.snakemake()
    assert project.fits() == [("plain", 2)]
    pd.testing.assert_frame_equal(project.answers().head(4), undisturbed.answers())


def test_a_truncated_store_file_is_named_and_redone(finished, undisturbed):
    path = finished.stored()[0]
    path.write_bytes(path.read_bytes()[:40])
    assert f"{path.name} is damaged, so its run is redone" in finished.snakemake("-R", "run")
    assert len(finished.fits()) == 1
    assert_same(finished, undisturbed)


def test_the_store_decides_what_is_done_whatever_snakemake_remembers(finished, undisturbed):
    finished.snakemake()
    finished.stored()[0].unlink()
    (finished.layout.prepared / "blobs/neighbors.parquet").unlink()
    assert "3 stored, 1 to do" in finished.snakemake("--rerun-triggers", "mtime")
    assert len(finished.fits()) == 1
    assert_same(finished, undisturbed)


def test_a_full_disk_loses_nothing_and_leaves_no_half_file(prepared, undisturbed):
    private = ["unshare", "--map-root-user", "--mount", "sh", "-c"]
    if not shutil.which("unshare") or subprocess.run([*private, "true"]).returncode:
        pytest.skip("a small private file system needs Linux mount namespaces")
    prepared.layout.store.mkdir()
    # The store has room for two runs, each of two one-page files.
    # Its content is copied out before it vanishes.
    script = (
        "mount -t tmpfs -o nr_blocks=4 none results/trial/store && "
        f"{shlex.join([sys.executable, '-m', 'gpclust.cli', *RUN])}; "
        "code=$?; cp -a results/trial/store kept; exit $code"
    )
    said = prepared.call([*private, script], succeeds=False)
    assert re.search(r"cannot write results/trial/store/.*: No space left on device", said)
    assert "Traceback" not in said
    kept = [path for path in (prepared.folder / "kept").rglob("*") if path.is_file()]
    assert len(kept) == 4 and all(map(read_json, kept))

    (prepared.folder / "kept").replace(prepared.layout.store)
    prepared.fits()
    prepared.snakemake()
    assert len(prepared.fits()) == 2
    assert_same(prepared, undisturbed)
