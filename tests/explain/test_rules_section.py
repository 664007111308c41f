import html
import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from gpclust.explain.report.rules import rules_section
from gpclust.tables.inputs import training_rows
from gpclust.tables.options import ReadOptions
from tests.methods.rules.runners import run_sqlite


def read(frame):
    return training_rows(frame, ReadOptions(categories=True, missing="impute"))[0]


def test_the_section_shows_rules_whose_sql_gives_their_labels():
    labels = np.repeat([-1, 0, 1], 20)
    frame = pd.DataFrame({"<b>x": (labels < 0) * 9 + np.arange(60) % 7 / 7})
    frame["kind"] = np.where(labels == 1, "<u>a", np.tile(["b", "c"], 30))
    rules, markup = rules_section(rows := read(frame), labels, 0, 1)
    assert "3 rules give the right label to 100.0%" in markup and "Noise" in markup
    assert "&lt;b&gt;x" in markup and "<b>" not in markup and "<u>a" not in markup
    assert run_sqlite(
        html.unescape(re.search("<pre><code>(.*)</code>", markup, re.S)[1]), frame
    ) == [*labels]

    coded_rows = replace(rows, schema=replace(rows.schema, missing_values=("999",)))
    rules, markup = rules_section(coded_rows, labels, 0, 1)
    coded = frame[20:].assign(**{"<b>x": 999})
    assert run_sqlite(rules.to_sql(), coded) == [*rules.predict(coded)] == [*labels[20:]]
    assert "999 means missing" in markup


@pytest.mark.parametrize(
    ("labels", "why"), [([0] * 6, "in one group"), ([0, 1, 2, 3, 4, 4], "only one row")]
)
def test_without_rules_the_section_says_why(labels, why):
    rules, markup = rules_section(read(pd.DataFrame({"x": np.arange(6) ** 2})), labels, 0, 1)
    assert rules is None and why in markup


def test_labels_that_no_rules_describe_get_a_warning():
    rng = np.random.default_rng(0)
    _, markup = rules_section(
        read(pd.DataFrame({"x": rng.random(60)})), rng.integers(2, size=60), 0, 1
    )
    assert '<p class="warning">No rules this short' in markup
