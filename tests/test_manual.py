import re
from importlib import import_module
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[1]


def read(page):
    return (ROOT / page).read_text(encoding="utf-8")


def test_the_public_names_are_those_that_the_manual_lists():
    rows = re.findall(r"^\| `(gpclust[.\w]*)` \|(.*?)\|", read("docs/api.md"), re.MULTILINE)
    assert len(rows) == 5
    for name, listed in rows:
        module = import_module(name)
        assert set(re.findall(r"`(\w+)`", listed)) == set(module.__all__)
        assert all(callable(getattr(module, public)) for public in module.__all__)


@pytest.mark.parametrize("page", ["README.md", "docs/gpgc.md"])
def test_the_example_clusters_its_rows(page):
    (code,) = re.findall(r"```python\n(.*?)```", read(page), re.DOTALL)
    names = {}
    exec(code, names)
    assert 1 < names["model"].n_clusters_ < len(names["X"]) / 10


def test_links_between_pages_lead_somewhere():
    pages = [ROOT / "README.md", ROOT / "config/README.md", *ROOT.glob("docs/*.md")]
    broken = [
        (page.name, target)
        for page in pages
        for target in re.findall(r"\]\((?!http|#)([^)#\s]+)", read(page))
        if not (page.parent / target).exists()
    ]
    assert broken == []
