from pathlib import Path

import pytest

from gpclust.runtime.errors import InputError
from gpclust.study.config.study import Run, Study
from gpclust.study.planning.plan import Plan


@pytest.fixture(autouse=True)
def _files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    names = ["a.csv", "a.labels0.csv", "a.labels1.csv", "b[1].csv", "b[1].labels0.csv"]
    for path in map(Path, [*(f"d/{n}" for n in names), "x/iris.csv.gz", "x/y/iris.csv.gz"]):
        path.parent.mkdir(parents=True, exist_ok=True)
        path.touch()


def config(selection="t", others=None, **definition):
    return {
        "study": "s",
        "datasets": selection.split(),
        "methods": ["kmeans"],
        "dataset_definitions": {"t": definition, **(others or {})},
    }


def test_each_file_finds_its_own_labellings_which_are_no_datasets():
    study = Study(config(path="d/*.csv", labels_path="d/{name}.labels*"))
    assert {name: [path for _, path in d.files] for name, d in study.datasets.items()} == {
        "a": ["d/a.csv", "d/a.labels0.csv", "d/a.labels1.csv"],
        "b-1-": ["d/b[1].csv", "d/b[1].labels0.csv"],
    }
    Path("d/c.csv").touch()
    assert Study(study.config).datasets == study.datasets


@pytest.mark.parametrize(
    ("given", "names"),
    [
        (config(path="x/*.gz"), ["iris"]),
        (config(path="x/**/*.gz"), ["iris", "y-iris"]),
        (config("y-iris", path="x/**/*.gz"), ["y-iris"]),
        (config("t iris", path="x/*.gz"), ["t.iris", "iris"]),
        (
            config("t u", {"u": {"path": "x/*.gz", "scale": False}}, path="x/*.gz"),
            ["t.iris", "u.iris"],
        ),
        (config(path="d/b[1].csv"), ["t"]),
    ],
)
def test_files_get_the_shortest_names_that_tell_them_apart(given, names):
    assert list(Study(given).datasets) == names


def test_parameters_for_a_file_outrank_those_for_its_pattern():
    on_datasets = {"iris": {"n_clusters": 2}, "t": {"n_clusters": 5}}
    definitions = {"method_definitions": {"kmeans": {"on_datasets": on_datasets}}}
    study = Study(config(path="x/**/*.gz") | definitions)
    methods = [study.variant_of(Run(name, "kmeans", 0)).method for name in study.datasets]
    assert [method.parameters["n_clusters"] for method in methods] == [2, 5]


def test_a_pattern_that_matches_nothing_is_refused_with_what_is_there():
    with pytest.raises(InputError, match=r"t\.path: no file matches .*x holds iris.csv.gz, y/$"):
        Study(config(path="x/*.csv"))
    with pytest.raises(InputError, match=r"t\.labels_path: no file matches .*iris\.labels\*"):
        Study(config(path="x/*.gz", labels_path="x/{name}.labels*"))
    assert Plan(config("t wine", path="x/*.csv", optional=True)).absent == ["t"]
