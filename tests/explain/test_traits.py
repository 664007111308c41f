import numpy as np
import pandas as pd
import pytest

from gpclust.explain.report.clusters import compared_traits, describe_clusters
from gpclust.explain.report.nesting import lay_out
from gpclust.explain.report.traits import cluster_marks
from gpclust.tables.describing.profiles import ALL, Profile
from gpclust.tables.describing.showing import shown
from gpclust.tables.inputs import training_rows
from gpclust.tables.kinds.dates import Date
from gpclust.tables.kinds.numbers import Money, Number, Percentage
from gpclust.tables.options import ReadOptions


def profile(frame, labels, **options):
    options = ReadOptions(categories=True, missing="impute", **options)
    return Profile([training_rows(pd.DataFrame(frame), options)[0]], np.asarray(labels))


def clusters(frame, labels, names=None, **options):
    found = describe_clusters(profile(frame, labels, **options), [], names or {}, None, [])
    return {cluster.label: cluster for cluster in found}


def said(cluster):
    return [(t.column.name, t.value, t.text(cluster.group), t.text(ALL)) for t in cluster.traits]


def test_a_small_count_is_told_as_a_share_though_its_range_is_that_of_the_others():
    teens = np.repeat([0, 1, 2, 0, 1], [6, 88, 6, 90, 10])
    found = clusters({"teens": teens}, np.repeat([0, 1], 100))
    assert said(found[0]) == [("teens", "1 or more", "94%", "52%")]
    assert [found[0].name, found[1].name] == ["Has teens", "No teens"]


def test_a_tight_cluster_amid_the_others_is_told_by_its_range():
    rng, labels = np.random.default_rng(0), np.repeat([0, 1], [60, 240])
    X = rng.uniform(0, 100, (300, 3))
    X[:60, 1] = rng.uniform(48, 52, 60)
    found = profile(frame := pd.DataFrame(X, columns=[*"abc"]), labels)
    [[mark, *_]] = cluster_marks(found, found.columns, [0])
    assert (mark.low, mark.high) == tuple(np.sort(X[:60, 1])[[3, -4]])
    assert mark.contrast == pytest.approx(0.9 - mark.holds(np.arange(60, 300)).mean())
    assert clusters(frame, labels)[0].name == f"B near {np.median(X[:60, 1]):.3g}"


def test_categories_and_gaps_are_traits():
    frame = {
        "town": [*"aaaaaabbbb", *"aa", None, *"c" * 17],
        "income": [np.nan] * 6 + [0.5, 5, 9, 18] + [np.nan, *np.arange(19) + 0.5],
        "only here": [np.nan] * 10 + [5.0] * 20,
    }
    assert said(clusters(frame, np.repeat([0, 1], [10, 20]))[0])[:3] == [
        ("only here", "missing", "100%", "33%"),
        ("town", "a or b", "100%", "40%"),
        ("income", "missing", "60%", "23%"),
    ]


def test_a_name_skips_columns_that_restate_its_first_trait():
    online, old = np.repeat([1, 0], 40), np.tile(np.repeat([1, 0], 20), 2)
    frame = {
        "web_shop": np.where(online, "Yes", "No"),
        "app": np.where(online, "used", "no web shop"),
        "age": 30 + 40 * old + np.arange(80) % 20,
    }
    found = clusters(frame, np.repeat([0, 2, 5, 9], 20), {5: "Regulars"})
    assert {label: cluster.name for label, cluster in found.items()} == {
        0: "Web shop · high age",
        2: "Web shop · low age",
        5: "Regulars",
        9: "No web shop · low age",
    }
    assert [row[0] for row in said(found[0])] == ["web_shop", "age"]


def test_the_comparison_has_one_row_for_a_scale_in_its_own_words():
    frame = {"size": np.repeat(["S", "M", "L"], [20, 10, 10]), "fee": ["$5.50"] * 20 + ["$9"] * 20}
    frame["fee"][:3] = ["$5.25", "$5.75", "$1,200"]
    found = clusters(frame, np.repeat([0, 1], 20), ordered={"size": ["S", "M", "L"]})
    rows = compared_traits([*found.values()], [])
    assert [(t.column.name, t.value, t.text(0), t.text(1)) for t in rows] == [
        ("size", "M or more", "0%", "100%"),
        ("fee", "median", "$5.50", "$9"),
    ]
    assert all(row.lean(0) < 0 <= row.lean(1) for row in rows)


def test_clusters_whose_numbers_have_holes_are_drawn_under_them():
    labels = np.repeat([1, 4], [3, 7])
    blocks, _ = lay_out([labels, np.repeat([0, 1, 2], [3, 3, 4])], labels)
    assert [(block.label, block.size) for block in blocks[:2]] == [(1, 3), (4, 7)]


@pytest.mark.parametrize(
    ("number", "kind", "width", "text"),
    [
        (-1234.5678, Money(unit="$"), 5000, "-$1,235"),
        (12.5, Money(unit="EUR"), 50, "12.50 EUR"),
        (0.1234, Percentage(), 0.5, "12.3%"),
        (1970, Number(), 40, "1970"),
        (1970, Number(), 4000, "1,970"),
        (1000.00123, Number(), 0.01, "1,000.0012"),
        (19723.5, Date(), 300, "2024-01-01"),
        (2.5, Date(is_duration=True), 9, "2.5 days"),
    ],
)
def test_a_value_is_shown_in_its_columns_units(number, kind, width, text):
    assert shown(number, kind, width) == text
