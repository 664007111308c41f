"""The commands read every file through the fit's schema, and share only what a model uses."""

import io
import re
import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

from gpclust import ClusterRules, load
from gpclust.explain import write_report

ADAPTIVE = {"method": "gpgc-adaptive"}
FEATURES = ["bill (mm)", "mass", "größe"]


def clusters(text):
    return pd.read_csv(io.StringIO(text), skip_blank_lines=False)["cluster"]


@pytest.mark.parametrize(
    ("text", "flags"),
    [
        ("a\tb\n2.500\t3.100\n2.600\t3.200\n40.100\t19.000\n41.000\t19.500\n", "--decimal comma"),
        ("450,620,530\n10,11,12\n11,10,10\n90,91,93\n92,90,90\n", "--header"),
        ("10,20,30\n11,18,33\n90,91,13\n92,90,10\n", "--no-header"),
    ],
)
def test_predict_reads_the_fits_own_file_as_the_fit_did(text, flags, fit, gpclust):
    Path("a.csv").write_text(text)
    assert fit("a.csv", *flags.split(), method="kmeans++", k=2).code == 0
    assert gpclust("predict", "out", "a.csv").out == "cluster\n0\n0\n1\n1\n"


def test_outputs_line_up_with_a_file_that_has_empty_rows(fit, gpclust, birds):
    birds[FEATURES].mask(np.isin(birds.index, [0, 7])[:, None].repeat(3, 1)).to_csv(
        "a.csv", index=False
    )
    fit("a.csv", **ADAPTIVE)
    assert gpclust("select", "out", "--n-clusters", 2).code == 0
    written = [Path("out", name).read_text() for name in ("labels.csv", "confidence.csv")]
    for text in (*written, gpclust("predict", "out", "a.csv").out):
        assert len(found := clusters(text)) == 29 and np.flatnonzero(found.isna()).tolist() == [
            0,
            7,
        ]


def test_the_advice_on_survey_answers_works(fit, birds):
    answers = ["No, not at all rude", "Yes, somewhat rude", "Yes, very rude"]
    birds.assign(kind=np.repeat(answers, [15, 9, 5])).to_csv("a.csv", index=False)
    order = re.search(r"--ordered '(.*)'", fit("a.csv", **ADAPTIVE).err)[1]
    assert "Ordered categories" in fit("a.csv", "--ordered", order, "--overwrite", **ADAPTIVE).err
    assert load("out/model.json").schema_["kind"].kind.levels == tuple(answers)


def test_select_keeps_an_edited_confidence_file(fit, gpclust, birds):
    fit("birds.csv", **ADAPTIVE)
    pd.read_csv("out/confidence.csv").assign(review="done").to_csv(
        "out/confidence.csv", index=False
    )
    assert "confidence.csv was edited" in gpclust("select", "out", "--n-clusters", 2).error()
    assert gpclust("select", "out", "--n-clusters", 2, "--overwrite").code == 0


def test_a_rules_file_names_only_the_categories_that_it_reads(tmp_path):
    rng = np.random.default_rng(0)
    plan, labels = rng.choice(["gold", "silver", "bronze"], 240), np.arange(240) % 2
    frame = pd.DataFrame(
        {"owner": [f"person {k}" for k in rng.permutation(240) // 4], "plan": plan}
    )
    frame["x"] = labels + rng.normal(0, 0.1, 240)
    rules = ClusterRules(random_state=0).fit(frame, labels)
    rules.save(tmp_path / "rules.json")
    assert not re.search("person|gold|silver", (tmp_path / "rules.json").read_text())
    assert load(tmp_path / "rules.json").predict(frame).tolist() == labels.tolist()


def test_a_report_takes_a_frame_with_more_columns_than_the_fits(fit, birds, tmp_path):
    fit("birds.csv")
    write_report(load("out/model.json"), birds.assign(extra="SECRET"), "page.html")
    assert "größe" in (page := Path("page.html").read_text("utf-8")) and "SECRET" not in page


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "flags", "options"),
    [
        ("facebook_posts", [], {}),
        ("flying_etiquette", [], {}),
        ("marketing_campaign", [], {"sep": ";"}),
        ("star_wars_survey", ["--encoding", "cp1252"], {"encoding": "cp1252", "header": [0, 1]}),
        ("credit_card_usage", [], {}),
        ("personality", [], {}),
        ("telco", [], {}),
    ],
)
def test_a_business_table_gets_the_same_labels_by_path_and_as_a_frame(
    name, flags, options, fit, gpclust, published_data
):
    path = published_data / "business" / f"{name}.csv.gz"
    assert fit(path, *flags, **ADAPTIVE).code == 0
    written = Path("out/labels.csv").read_text("utf-8")
    assert gpclust("predict", "out", path).out == written
    with warnings.catch_warnings(action="ignore"):
        predicted = load("out/model.json").predict(pd.read_csv(path, **options))
    assert predicted.tolist() == clusters(written).tolist()
