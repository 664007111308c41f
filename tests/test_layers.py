import re
from pathlib import Path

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
