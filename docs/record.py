"""The manual's tables, figures and verdicts, from the results that the repository ships.

    python -m docs.record

A file in docs/tables or docs/images that is named like `crossover-ranks.md` is a copy of that
experiment's table or figure. To add one, make an empty file of its name.
"""

import re
from collections.abc import Iterator
from pathlib import Path

from PIL import Image

from docs import verdicts
from gpclust.cli.main import main

DOCS = Path(__file__).parent
SHIPPED = DOCS.parent / "results" / "replication"
PAGE = DOCS / "replication.md"


def copies(results: Path, own: str, theirs: str) -> Iterator[tuple[Path, Path]]:
    """Each of the manual's files of one kind, with its source among the analysed `results`."""
    for copy in sorted((DOCS / own).iterdir()):
        experiment, _, name = copy.name.partition("-")
        folder = results / theirs / ("" if experiment == "replication" else experiment)
        if name:
            yield copy, folder / name


def as_page(table: Path) -> str:
    """The site takes a page's title from its first heading."""
    return table.read_text("utf-8").replace("## ", "# ", 1)


def with_verdicts(page: str, results: Path) -> str:
    table = verdicts.table(str(results)) + "\n"
    return re.sub(r"^\| Claim \| Effect .*\n(\|.*\n)*", lambda _: table, page, flags=re.MULTILINE)


def record() -> None:
    if code := main(["analyze", str(SHIPPED)]):
        raise SystemExit(code)
    for copy, table in copies(SHIPPED, "tables", "tables"):
        copy.write_text(as_page(table), "utf-8")
    for copy, figure in copies(SHIPPED, "images", "figures"):
        # With a palette, a figure takes under half the room in the repository.
        Image.open(figure).convert("RGB").quantize(method=Image.Quantize.MAXCOVERAGE).save(copy)
    PAGE.write_text(with_verdicts(PAGE.read_text("utf-8"), SHIPPED), "utf-8")


if __name__ == "__main__":
    record()
