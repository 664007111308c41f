"""The pages on clustering one's own data run as written, and print what they show."""

import io
import re
import shlex
from pathlib import Path

import pandas as pd
import pytest
from sklearn.metrics import adjusted_rand_score

DOCS = Path(__file__).resolve().parents[2] / "docs"


@pytest.mark.slow
@pytest.mark.parametrize("page", ["example.md", "own-data.md", "explanations.md"])
def test_the_page_runs_as_written(page, gpclust, capsys):
    text = (DOCS / page).read_text("utf-8")
    blocks = re.findall(r"^```(python|console)\n(.*?)^```", text, re.MULTILINE | re.DOTALL)
    assert blocks
    names = {}
    for language, block in blocks:
        if language == "python":
            exec(block, names)
            capsys.readouterr()
            continue
        for command, shown in re.findall(
            r"^\$ gpclust (.*)\n((?:(?!\$ ).*\n)*)", block, re.MULTILINE
        ):
            outcome = gpclust(*shlex.split(command))
            pattern = r"(.*\n)*".join(map(re.escape, re.split(r"(?m)^ *\.\.\.\n", shown)))
            assert outcome.code == 0
            assert re.fullmatch(pattern, outcome.err + outcome.out), outcome.err + outcome.out
        if "shop.sql" in block:
            by_rules = pd.read_csv(
                io.StringIO(gpclust("predict", "shop/rules.json", "new.csv").out)
            )
    if page == "example.md":
        assert names["found"].cluster.tolist() == by_rules.cluster.tolist()
        assert adjusted_rand_score(names["kind"][1200:], by_rules.cluster) > 0.95
