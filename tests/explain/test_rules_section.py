import html
import itertools
import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from gpclust.explain.report.rules import rules_section
from gpclust.explain.report.rules_figures import sides_of, tree_boxes
from gpclust.methods.rules.tree import Above, Among, Leaf, RuleTree, Split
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
    assert markup.count("<svg") == 3 and "<b>" not in markup and "<u>a" not in markup
    assert run_sqlite(
        html.unescape(re.search("<pre><code>(.*)</code>", markup, re.S)[1]), frame
    ) == [*labels]

    coded_rows = replace(rows, schema=replace(rows.schema, missing_values=("999",)))
    rules, markup = rules_section(coded_rows, labels, 0, 1)
    coded = frame[20:].assign(**{"<b>x": 999})
    assert run_sqlite(rules.to_sql(), coded) == [*rules.predict(coded)] == [*labels[20:]]
    assert "missing, 999 or infinite" in markup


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


def test_a_plot_puts_each_row_on_the_side_of_its_answer():
    root = Split(Above("F0", 2.0), Leaf(0), Split(Among(1, ("a",), (0,)), Leaf(1), Leaf(2)))
    numbers = np.array([[2.0001, 0], [np.nan, 0], [2, 0], [1, 1], [-50, np.nan]])
    first, second = sides_of(root, np.array([3.0, 0]), numbers, np.array([0, 0, 1, 2, 2]))
    assert [lane[:3] for lane in first.lanes] == [(0, 0, 2), (2, 2, 0), (1, 1, 0)]
    assert [lane[:3] for lane in second.lanes] == [(1, 0, 1), (2, 2, 0)]
    for plot in (first, second):
        for lane in plot.lanes:
            assert {left + width / 2 > plot.cut for left, width, _ in lane.bars} == {lane.n_yes > 0}
    boxes = tree_boxes(RuleTree(root, (0, 1, 2), ("long name " * 12, "kind"), np.zeros(2)))
    assert [box.number for box in boxes] == [1, 0, 2, 0, 0] and len(boxes[0].lines) == 2
    assert all(a.y + a.height / 2 < b.y - b.height / 2 for a, b in itertools.pairwise(boxes))
