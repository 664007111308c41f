from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from gpclust import ClusterRules, load
from gpclust.cli.rules import _DIALECTS
from gpclust.methods.rules.exports.dialects import DIALECTS
from gpclust.tables.reading import read_table
from tests.methods.rules.runners import (
    run_duckdb,
    run_libreoffice,
    run_python,
    run_sqlite,
    run_text,
)


@pytest.fixture
def orders(tmp_path):
    """The group is "=big" above a size of 50, where 9999 is a gap, and else goes by the shop."""
    rng = np.random.default_rng(0)
    size = rng.permutation([*rng.integers(1, 30, 36), *rng.integers(70, 99, 18), *[9999] * 6])
    shop = rng.choice(["Jo's", "jo's"], 60)
    group = np.where((size > 50) & (size < 9999), "=big", np.where(shop == "Jo's", "a", "b"))
    frame = pd.DataFrame({"id": range(60), "group": group, "size (kg)": size, "shop": shop})
    frame.to_csv(tmp_path / "orders.csv", index=False)
    return frame


@pytest.fixture
def saved(gpclust, orders):
    flags = "--label-column", "group", "--missing-value", 9999, "--jobs", 1
    outcome = gpclust("rules", "orders.csv", *flags, "--out", "rules.json")
    assert outcome.code == 0 and "3 rules give the right label to 100.0%" in outcome.err
    return "rules.json"


def test_rules_of_a_file_run_on_its_cells_as_they_are(gpclust, orders, saved):
    for form, run in {"text": run_text, "python": run_python, "sql": run_sqlite}.items():
        assert run(gpclust("rules", saved, "--format", form).out, orders) == [*orders["group"]]
    assert gpclust("explain", saved).out == gpclust("rules", saved).out
    assert "gpclust rules" in gpclust("explain", saved, "--format", "latex").error()
    assert gpclust("predict", saved, "orders.csv", "--out", "new.csv").code == 0
    assert [*pd.read_csv("new.csv")["cluster"]] == [*orders["group"].replace("=big", "'=big")]

    formula = gpclust("rules", saved, "--format", "spreadsheet")
    assert "$C2" in formula.out and "'size (kg)' in C, 'shop' in D" in formula.err
    Path("titled.csv").write_text("Orders\n\n" + orders[["shop", "size (kg)"]].to_csv(index=False))
    moved = gpclust("rules", saved, "--format", "spreadsheet", "--columns-of", "titled.csv").out
    assert moved == formula.out.replace("$C2", "$B4").replace("$D2", "$A4")

    assert "2 rules give" in gpclust("rules", saved, "--max-leaves", 2).out
    assert "go up to 3 leaves" in gpclust("rules", saved, "--max-leaves", 9).err
    assert "is for a data file" in gpclust("rules", saved, "--label-column", "shop").error()
    assert "also an input" in gpclust("rules", saved, "--out", saved, "--overwrite").error()


def test_a_dialect_and_a_kind_of_test_can_be_asked_for(gpclust, orders, saved):
    assert {None, *_DIALECTS} == DIALECTS.keys()
    assert gpclust("rules", saved, "--dialect", "mysql").out == load(saved).to_sql("mysql") + "\n"
    assert "only to --format sql" in gpclust("rules", saved, "--fold-names").error()
    assert "--tests cannot change" in gpclust("rules", saved, "--tests", "sums").error()
    flags = "--label-column", "group", "--tests", "sums", "--out", "sums.json"
    assert gpclust("rules", "orders.csv", *flags).code == 0
    assert (load(saved).tests, load("sums.json").tests) == ("plain", "sums")


@pytest.mark.slow
def test_the_formula_labels_the_files_own_sheet(gpclust, orders, saved, tmp_path):
    formula = gpclust("rules", saved, "--format", "spreadsheet").out.strip()
    assert run_libreoffice([(orders, [formula])], tmp_path) == [[[*orders["group"]]]]


@pytest.mark.parametrize(
    ("labels", "expected"),
    [
        (["a"] * 30, "Every row has the same label"),
        ([""] * 10 + ["1"] * 10 + ["2"] * 10, "2 rules give the right label to 100.0%"),
        ([-1] * 10 + [0] * 10 + [1] * 10, "Cluster -1: "),
        ([0] * 15 + [1] * 14 + [2], "Cluster 2: if x > 200"),
        ([f"r{k}" for k in range(30)], "ids and not classes"),
        ([""] * 30, "two labelled rows"),
    ],
)
def test_odd_labels_get_rules_or_a_cause(gpclust, labels, expected):
    x = np.arange(30) / 10 + 100 * pd.factorize(np.array(labels))[0]
    pd.DataFrame({"x": x, "group": labels}).to_csv("odd.csv", index=False)
    outcome = gpclust("rules", "odd.csv", "--label-column", "group", "--jobs", 1)
    assert expected in (outcome.error() if outcome.code else outcome.out)


def test_a_source_without_labels_or_rows_says_what_to_give(gpclust, fit, birds):
    assert "give --label-column" in gpclust("rules", "birds.csv").error()
    assert "no such file" in gpclust("rules", "absent").error()
    assert fit("birds.csv", method="kmeans++").code == 0
    Path("out/rules.json").unlink(missing_ok=True)
    assert "--label-column cluster" in gpclust("rules", "out").error()


@pytest.mark.slow
@pytest.mark.parametrize("method", ["gpgc-adaptive", "gpgc-aic"])
def test_a_fits_folder_gives_rules_for_its_clusters(gpclust, fit, birds, method):
    assert fit("birds.csv", "--label-column", "kind", method=method).code == 0
    clusters = pd.read_csv("out/labels.csv")["cluster"].tolist()
    Path("out/rules.json").unlink(missing_ok=True)
    size = "--max-leaves", len(set(clusters))
    assert gpclust("rules", "out", *size, "--out", "out/mine.sql", "--jobs", 1).code == 0
    assert run_duckdb(Path("out/mine.sql").read_text("utf-8"), birds) == clusters
    formula = gpclust("rules", "out", "--format", "spreadsheet").out
    assert (
        formula
        == gpclust("rules", "out", "--format", "spreadsheet", "--columns-of", "birds.csv").out
    )

    ClusterRules(random_state=0).fit(birds[["mass"]], birds["kind"]).save("out/rules.json")
    assert gpclust("rules", "out").out == load("out/rules.json").to_text()
    assert "Cluster 0" in gpclust("rules", "out", "--seed", 1, "--jobs", 1).out


@pytest.mark.slow
def test_exports_of_rules_for_real_tables_label_as_predict_does(published_data, tmp_path):
    sheets, expected = [], []
    for name in ("penguins", "heart_cleveland", "crabs"):
        path = published_data / "real" / f"{name}.csv.gz"
        table = read_table(path, label_column="class", categories=True, missing="impute")
        frame = pd.read_csv(path)[list(table.frame)]
        rules = ClusterRules(max_leaves=6, random_state=0).fit(table.frame, table.labels)
        labels = rules.predict(frame).tolist()
        assert run_text(rules.to_text(), frame) == run_python(rules.to_python(), frame) == labels
        assert run_sqlite(rules.to_sql(), frame) == run_duckdb(rules.to_sql(), frame) == labels
        sheets.append((frame, [rules.to_spreadsheet()]))
        expected.append([labels])
    assert run_libreoffice(sheets, tmp_path) == expected


def test_line_breaks_in_a_name_and_in_a_flag_add_no_row_to_a_sheet(gpclust):
    Path("data.csv").write_text('"size\nband",kind\n' + "low,a\nhigh,b\n" * 20)
    flags = "--label-column", "kind", "--ordered", "size band=low,\nhigh", "--jobs", 1
    said = gpclust("rules", "data.csv", *flags, "--format", "spreadsheet")
    assert "in row 2 " in said.err and "$A2" in said.out
