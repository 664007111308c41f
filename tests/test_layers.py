import re
from collections import Counter
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]


def test_packages_import_only_from_those_below_them_in_the_architecture_page():
    page = (ROOT / "docs" / "architecture.md").read_text(encoding="utf-8")
    layers = re.findall(r"^\| `(\w+)` \|", page, re.MULTILINE)
    assert set(layers) == {path.parent.name for path in ROOT.glob("gpclust/*/__init__.py")}
    upward = [
        f"{path.relative_to(ROOT)} imports {imported}"
        for rank, layer in enumerate(layers)
        for path in (ROOT / "gpclust" / layer).rglob("*.py")
        for imported in re.findall(r"(?:from|import) gpclust\.(\w+)", path.read_text("utf-8"))
        if imported in layers[:rank]
    ]
    assert upward == []


@pytest.mark.parametrize(
    ("private", "home"),
    [
        (r"sklearn[\w.]*\._|from sklearn.* import _", "runtime/sklearn_internals.py"),
        (
            r"(from|import) distributed\.|client\.(loop|rpc|scheduler\.(?!address))",
            "execution/dask_internals.py",
        ),
        (r"dask_jobqueue", "execution/queue/jobs.py"),
        (r"(from|import) openpyxl|\._get_source", "tables/files/excel.py"),
    ],
)
def test_one_module_uses_each_librarys_private_api(private, home):
    package = ROOT / "gpclust"
    users = [path for path in package.rglob("*.py") if re.search(private, path.read_text("utf-8"))]
    assert users == [package / home]


def test_no_folder_has_more_than_18_modules():
    sizes = Counter(path.parent for path in ROOT.glob("gpclust/**/[!_]*.py"))
    assert {folder: size for folder, size in sizes.items() if size > 18} == {}


def test_a_studys_packages_import_one_way():
    layers = ["results", "running", "planning", "storage", "config"]
    assert set(layers) == {path.parent.name for path in ROOT.glob("gpclust/study/*/__init__.py")}
    upward = [
        f"{path.relative_to(ROOT)} imports {imported}"
        for rank, layer in enumerate(layers)
        for path in (ROOT / "gpclust/study" / layer).rglob("*.py")
        for imported in re.findall(
            r"(?:from|import) gpclust\.study\.(\w+)", path.read_text("utf-8")
        )
        if imported in layers[:rank]
    ]
    assert upward == []
