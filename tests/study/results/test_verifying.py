"""Archives of a study, and what a verification finds in them and in a folder."""

import hashlib
import io
import json
import shutil
import sys
import zipfile
from pathlib import Path

import pyarrow.parquet as pq
import pytest

from gpclust.cli.main import main
from gpclust.runtime.digests import forget_sources
from gpclust.study.results.redacting import Redactor
from tests.analysis.studies import change
from tests.study.in_process import mixed_table, run_study, table
from tests.study.project import SMALL

IDEA = """
import numpy as np
import tabulate
from pathlib import Path

Path("imported").touch()

def make(n_rows, random_state):
    classes = np.arange(n_rows) % 3
    return np.random.default_rng(random_state).normal(2 * classes, 1, (3, n_rows)).T, classes

def near_k(X, labels, k):
    return -abs(labels.max() + 1.0 - k), np.bincount(labels).min()

def largest(X, labels, classes, power):
    return np.bincount(labels).max() ** power

class Halves:
    def __init__(self, notes):
        self.notes = notes

    def fit_predict(self, X):
        self.level_ = np.median(X[:, 0])
        return X[:, 0] > self.level_
"""
HOST = "lab-host-7"
AGREES, DIFFERS, REFUSED, INCOMPLETE = range(4)


@pytest.fixture(scope="module")
def author(tmp_path_factory):
    """A working directory with a finished study, and its archives with and without the data."""
    root, elsewhere = tmp_path_factory.mktemp("author"), tmp_path_factory.mktemp("their data")
    (root / "idea.py").write_text(IDEA)
    (elsewhere / "tables").mkdir()
    mixed_table().to_csv(elsewhere / "tables/mixed.csv", index=False)
    own_objective = {"objective": {"function": "idea.near_k", "k": 3}, "selection": "nsga2"}
    config = {
        "datasets": ["file", "made"],
        "methods": ["gp", "own", "halves", "kmeans++"],
        "scores": ["nmi", {"score": "idea.largest", "power": 2}],
        "track": ["ari", "largest"],
        "tables": ["main_score"],
        "data_folder": str(elsewhere),
        "cluster": f"tcp://{HOST}:8786",
        "dataset_definitions": {
            "file": {"path": "tables/mixed.csv", "label_column": "kind", "categories": True},
            "made": {"generator": "idea.make", "n_rows": 60},
        },
        "method_definitions": {
            "gp": SMALL,
            "own": SMALL | own_objective,
            "halves": {"method": "idea.Halves", "notes": str(root.parent / "notes/a.txt")},
        },
    }
    with pytest.MonkeyPatch.context() as patch:
        patch.chdir(root)
        patch.setattr("platform.node", lambda: HOST)
        patch.syspath_prepend(root)
        forget_sources()
        folder, _ = run_study(root, config)
        assert main(["analyze", str(folder)]) == 0
        for flags in (["--out", "bare.zip"], ["--out", "whole.zip", "--with-data"]):
            assert main(["study", "archive", "results/s", *flags]) == 0
    return root, elsewhere


@pytest.fixture
def reviewer(author, tmp_path, monkeypatch):
    """An empty working directory, and the archive with the data unpacked beside it."""
    (tmp_path / "desk").mkdir()
    monkeypatch.chdir(tmp_path / "desk")
    monkeypatch.setattr("gpclust.study.config.own_code._installed", [])
    sys.modules.pop("idea", None)
    forget_sources()
    shutil.unpack_archive(author[0] / "whole.zip", tmp_path / "s")
    (tmp_path / "s/manifest.json").unlink()  # which would give away every edit
    return tmp_path / "s"


@pytest.fixture
def verify(capsys):
    def call(results, *flags):
        capsys.readouterr()
        code = main(["study", "verify", str(results), *map(str, flags)])
        return code, "".join(capsys.readouterr())

    return call


def members(archive):
    with zipfile.ZipFile(archive) as packed:
        return {name: packed.read(name) for name in packed.namelist()}


@pytest.mark.slow
def test_an_archive_has_the_study_and_nothing_of_the_machine(author):
    root, elsewhere = author
    bare, whole = members(root / "bare.zip"), members(root / "whole.zip")
    assert {"config.json", "code/idea.py", "fronts.parquet", "report.html"} <= bare.keys()
    assert {name.rpartition("/")[0] for name in whole.keys() - bare.keys()} == {
        "data/file",
        "data/made",
    }
    manifest = json.loads(bare["manifest.json"])
    sha256 = hashlib.sha256((elsewhere / "tables/mixed.csv").read_bytes()).hexdigest()
    assert manifest["datasets"]["file"]["sha256"] == {"tables/mixed.csv": sha256}
    assert {"numpy", "python", "tabulate"} <= {own.split()[0] for own in manifest["libraries"]}

    private = (root.parent.name, root.name, elsewhere.name, HOST)
    original = (root / "results/s/report.html").read_text()
    assert elsewhere.name in original and HOST in original
    for name, content in whole.items():
        text = content.decode("latin-1")
        if name.endswith(".parquet"):
            file = pq.ParquetFile(io.BytesIO(content))
            text = repr([file.read().to_pylist(), file.metadata.metadata])
        assert [word for word in private if word in name + text] == [], name


@pytest.mark.slow
def test_every_run_of_an_archive_is_repeated_from_its_own_code(author, reviewer, verify):
    flags = ("--run-code", "--data-folder", author[1], "--sample", 99)
    code, said = verify(author[0] / "bare.zip", *flags)
    assert (code, said.count("a new fit of")) == (AGREES, 14), said
    assert "the scores of 14 runs" in said and "3 tables" in said and "Verified." in said


@pytest.mark.slow
def test_without_the_flag_no_code_runs_and_without_the_data_nothing_is_verified(
    author, reviewer, verify
):
    code, said = verify(author[0] / "bare.zip")
    assert code == INCOMPLETE and "erified" not in said and "a new fit of" not in said
    for words in ("file is not at hand", "idea.make", "idea.near_k", "idea.Halves", "idea.largest"):
        assert words in said

    # A step or an operator may be anything that can be imported, in gpclust too.
    for name, path in (("before", "pathlib:"), ("callback", "gpclust.runtime.files.write_file")):
        definition = {"parameters": {name: path}, "on_dataset": {}, "given_k": None}
        change(reviewer, "runs", method_definition=json.dumps(definition))
        code, said = verify(reviewer, "--method", "gp")
        assert f"imports {path}, which needs --run-code" in said and "a new fit of" not in said
    assert list(Path().iterdir()) == [] and "idea" not in sys.modules


@pytest.mark.slow
def test_an_archive_has_a_modules_source_as_it_is_now(author, reviewer, capsys):
    for number, source in enumerate((IDEA, IDEA.replace("** power", "* power") + "X = 1\n")):
        Path("idea.py").write_text(source)
        assert main(["study", "archive", str(reviewer), "--out", f"{number}.zip"]) == 0
        assert members(f"{number}.zip")["code/idea.py"] == source.encode()
    assert "have changed since the runs" in capsys.readouterr().out


def first(column, value):
    return {column: lambda rows: rows[column].mask(rows.index == 0, value)}


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "edit", "words"),
    [
        ("runs", first("ari", 0.123), "method gp, dataset file, seed 0: ari is stored as 0.123"),
        ("runs", first("nmi", None), "nmi is stored as None"),
        ("runs", first("largest", 1), "largest is stored as 1"),
        ("runs", first("n_evaluations", 1), "n_evaluations is stored as 1"),
        ("runs", first("status", "timed_out"), "has labels, but is not a finished run"),
        ("generations", first("ari", 0.123), "generations.parquet, in row 1, ari is stored"),
        ("datasets", first("fitness", 1), "dataset file: fitness is stored as 1"),
        ("labels", {"labels": lambda rows: rows["labels"].map(sorted)}, "gives other labels"),
        ("tables/main/main_score", first("mean", 2), "main_score.parquet: in row 1, mean"),
    ],
)
def test_an_edit_is_named(reviewer, verify, name, edit, words):
    change(reviewer, name, **edit)
    code, said = verify(reviewer, "--run-code", "--method", "gp", "--dataset", "file")
    assert code == DIFFERS and words in said, said


@pytest.mark.slow
def test_an_edited_ari_is_found_without_the_data_and_after_a_new_analysis(author, reviewer, verify):
    shutil.rmtree(reviewer / "data")
    change(reviewer, "runs", **first("ari", 0.123))
    assert "main_score.md is not what the runs give" in verify(reviewer)[1]
    assert main(["analyze", str(reviewer)]) == 0
    code, said = verify(reviewer)
    assert code == DIFFERS and "ari is stored as 0.123" in said and "main_score" not in said


@pytest.mark.slow
def test_a_dropped_seed_and_a_changed_member_are_found(author, reviewer, verify):
    for name in ("runs", "labels", "generations", "experiments"):
        rows = table(reviewer, name).query("not (method == 'gp' and seed == 1)")
        rows.to_parquet(reviewer / f"{name}.parquet")
    (reviewer / "manifest.json").write_bytes(members(author[0] / "whole.zip")["manifest.json"])
    code, said = verify(reviewer, "--sample", 0)
    assert code == DIFFERS and "experiment main lacks seed 1 of gp on file" in said
    assert "runs.parquet has changed since the archive was made" in said


@pytest.mark.slow
def test_the_parquet_files_without_labels_are_analysed_and_sampled(author, reviewer, verify):
    shipped = Path("results/shipped")
    shipped.mkdir(parents=True)
    for name in ("runs", "generations", "experiments", "datasets"):
        shutil.copy(reviewer / f"{name}.parquet", shipped)
    assert main(["analyze", str(shipped)]) == 0
    name = "tables/main/main_score.md"
    assert (shipped / name).read_text() == (author[0] / "results/s" / name).read_text()

    flags = ("--data-folder", author[1] / "tables", "--dataset", "file", "--method", "gp")
    flags += ("--run-code",)
    shutil.copy(author[0] / "idea.py", ".")
    code, said = verify(shipped, *flags)
    assert code == INCOMPLETE and "the scores of 2 runs: labels.parquet does not" in said
    code, said = verify(shipped, *flags, "--sample-only")
    assert code == AGREES and "Verified" not in said
    change(shipped, "runs", **first("ari", 0.123))
    assert "ari is stored as 0.123" in verify(shipped, *flags, "--sample-only")[1]

    assert main(["study", "score", str(shipped), "ami"]) == 0
    assert table(shipped)["score_errors"].str.contains("not computed").all()


@pytest.mark.slow
def test_release_1s_results_verify(old_study, verify):
    assert "another version" in verify(old_study, "--sample", 0)[1]
    assert main(["analyze", str(old_study), "--experiment", "main"]) == 0
    for path in old_study.glob("tables/*.*"):
        path.unlink()
    code, said = verify(old_study, "--run-code")
    assert code == AGREES and said.count("a new fit of") == 5, said


@pytest.mark.parametrize("name", ["../out.txt", "a/../../out.txt", "..\\out.txt", "{}/out.txt"])
def test_a_member_that_leads_out_of_the_folder_is_refused(tmp_path, monkeypatch, verify, name):
    monkeypatch.setattr("tempfile.tempdir", str(tmp_path))
    with zipfile.ZipFile(tmp_path / "a.zip", "w") as packed:
        packed.writestr("manifest.json", "{}")
        packed.writestr(name.format(tmp_path), "text")
    code, said = verify(tmp_path / "a.zip")
    assert code == REFUSED and "outside its folder" in said
    assert list(tmp_path.iterdir()) == [tmp_path / "a.zip"]


def test_what_is_no_archive_is_refused_and_not_replaced(tmp_path, verify):
    (path := tmp_path / "notes.zip").write_text("mine")
    assert "not a whole zip file" in verify(path)[1]
    assert main(["study", "archive", str(tmp_path), "--out", str(path)]) == REFUSED
    assert path.read_text() == "mine"


@pytest.mark.parametrize(
    ("text", "shared"),
    [
        ("/srv/sets/handl/a.dat", "handl/a.dat"),
        ("/old/srv/sets/handl/a.dat", "a.dat"),
        ("/mnt/jo smith/a b.csv", "a b.csv"),
        ("~/private/a.csv", "a.csv"),
        ("../../jo/a.csv", "a.csv"),
        ("C:\\Users\\jo\\a.csv", "a.csv"),
        (
            "OSError: no '/mnt/jo/a.csv' (in /mnt/jo/b.py, line 3)",
            "OSError: no 'a.csv' (in b.py, line 3)",
        ),
        ("m(file=/mnt/jo/a.csv, k=2)", "m(file=a.csv, k=2)"),
        *((text, text) for text in ("data/a/b.csv", "N/A", "/", "mass /kg", "a / b / c", "1/2/3")),
    ],
)
def test_paths_lose_what_is_the_machines(text, shared):
    assert Redactor([Path("/srv/sets")], []).text(text) == shared
