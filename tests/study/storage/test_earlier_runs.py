"""Which of release 2's stored runs are kept."""

import json
import sys
import tarfile

import pandas as pd
import pytest

from gpclust.runtime import digests
from gpclust.study.config.study import Run, Study
from gpclust.study.planning.progress import Progress
from gpclust.study.results.partial import write_partial
from gpclust.study.storage.layout import Layout
from gpclust.study.storage.store import PlannedRun, Store
from tests.study.in_process import contents, run_study, table
from tests.study.project import REPOSITORY
from tests.study.storage.test_store import FACTS


@pytest.fixture
def layout(tmp_path, monkeypatch):
    """The finished study, as if on the machine that ran it."""
    with tarfile.open(REPOSITORY / "tests/release2/stored/study.tar.gz") as archive:
        archive.extractall(tmp_path, filter="data")
    monkeypatch.chdir(tmp_path)
    layout = Layout("old", tmp_path)
    layout.config.write_text(json.dumps(config_of(layout) | {"parallelism": "runs"}))
    use_libraries(json.loads(table(layout.results)["libraries"][0]), monkeypatch)
    yield layout
    digests.forget_sources()


def use_libraries(versions, monkeypatch):
    installed = digests.metadata.version
    monkeypatch.setattr(digests.metadata, "version", lambda n: versions.get(n) or installed(n))
    digests.forget_sources()


def as_release_2_had_it(folder):
    runs = table(folder)
    assert runs.pop("n_evaluations").isna().all()
    return runs


def config_of(layout):
    return json.loads(layout.config.read_text())


def banner(layout):
    return Progress(Study(config_of(layout)), layout, 1).summary()


def test_only_the_default_method_is_fitted_again(layout):
    before, stored = table(layout.results), contents(layout.store)
    n_changed = (before["method"] == "adaptive").sum()
    said = banner(layout)
    assert f"{len(before) - n_changed} stored, {n_changed} to do" in said
    assert "(the method has changed since release 2): adaptive\n" in f"{said}\n"

    others = [method for method in config_of(layout)["methods"] if method != "adaptive"]
    assert run_study(layout.root, config_of(layout) | {"methods": others})[1] == 0
    kept = before[before["method"] != "adaptive"].reset_index(drop=True)
    pd.testing.assert_frame_equal(as_release_2_had_it(layout.results), kept)
    assert contents(layout.store).items() > stored.items()


def test_a_later_edit_to_gpclust_counts(layout, monkeypatch):
    config = config_of(layout) | {"methods": ["kmeans++"], "datasets": ["blobs"]}
    assert run_study(layout.root, config)[1] == 0
    with monkeypatch.context() as edit:
        edit.setattr("gpclust.study.config.variants.method_code", lambda *_: "edited")
        assert "2 runs must be fitted again (the code or a library changed)" in banner(layout)
        assert run_study(layout.root, config)[1] == 2
    assert run_study(layout.root, config)[1] == 0


@pytest.mark.parametrize(
    ("idle", "size", "is_kept"), [(1, 2, True), (5, 2, True), (1, 3, False)], ids=str
)
def test_an_edit_to_the_users_own_code_counts(layout, idle, size, is_kept, monkeypatch):
    monkeypatch.syspath_prepend(layout.root)
    (layout.root / "sizes_of_mine.py").write_text(f"K = {size}\n")
    (layout.root / "release_2_mine.py").write_text(
        "import sizes_of_mine\nfrom gpclust import GPGC\n"
        f"class Mine(GPGC): pass\ndef idle(): return {idle}\n"
    )
    # The key that release 2 gave this run, with idle 1 and size 2.
    (layout.store / "59a4291955a291270068-2ff581ca836b772ed54a.json.gz").touch()
    own = {"methods": ["m"], "method_definitions": {"m": {"method": "release_2_mine.Mine"}}}
    variant = Study(config_of(layout) | own).variants["m"]
    assert Store(layout).is_done(PlannedRun(Run("d", "m", 0), variant, FACTS)) == is_kept
    for name in ("release_2_mine", "sizes_of_mine"):
        del sys.modules[name]


def test_another_library_counts(layout, monkeypatch):
    use_libraries({"numpy": "0.1"}, monkeypatch)
    assert "\n0 stored" in banner(layout)


def test_an_unfinished_study_is_tabulated_as_it_is(layout):
    whole = table(layout.results)
    for path in layout.results.glob("*.parquet"):
        path.unlink()
    pd.testing.assert_frame_equal(as_release_2_had_it(write_partial(layout.results)), whole)
