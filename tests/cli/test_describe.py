"""`--describe`, profiles, and what `predict` says of shifted columns."""

from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pytest

from gpclust import GPGC, AdaptiveGPGC, ClusterRules, InputError, load
from gpclust.explain import write_report

FIRST_SCREEN = "return document.querySelector('#sizes').getBoundingClientRect().bottom"


@pytest.fixture
def shop(tmp_path):
    rng, kinds = np.random.default_rng(0), np.repeat([0, 1, 2], [60, 40, 20])
    frame = pd.DataFrame(
        {
            "customer": [f"C{row}" for row in range(120)],
            "visits": rng.normal(np.array([10, 50, 90])[kinds], 3).round(1),
            "basket": rng.normal(np.array([80, 20, 50])[kinds], 3).round(1),
            "churn": np.where(np.arange(120) % 10 < np.array([1, 5, 8])[kinds], "Yes", "No"),
            "value": [f"€{amount:,.2f}" for amount in rng.normal(2000 + 900 * kinds, 50)],
            "=note": np.where(kinds == 1, "=A1", "secret"),
        }
    )
    frame.loc[3, "value"] = None
    frame.to_csv(tmp_path / "shop.csv", index=False)
    return frame


def amounts(shop):
    return shop.value.str.replace("[€,]", "", regex=True).astype(float)


def written_profile():
    return pd.read_csv("out/profile.csv", index_col=[0, 1])


def test_a_described_column_is_in_the_profile_and_not_in_the_fit(fit, shop):
    flags = "--describe", "churn", "--describe", "value", "--describe", "=note"
    assert "Left out 'value': only described." in fit("shop.csv", *flags, method="kmeans++").err
    model, profile = load("out/model.json"), written_profile()
    assert [*model.feature_names_in_] == ["visits", "basket"]
    assert [*profile] == ["cluster 0", "cluster 1", "cluster 2", "all rows"]
    for row, values, statistic in (
        (("churn", "share: Yes"), shop.churn == "Yes", "mean"),
        (("value", "median (€)"), amounts(shop), "median"),
        (("value", "share missing"), shop.value.isna(), "mean"),
        (("'=note", "share: =A1"), shop["=note"] == "=A1", "mean"),
        (("basket", "mean"), shop.basket, "mean"),
        (("(size)", "rows"), shop.basket, "size"),
    ):
        expected = [*values.groupby(model.labels_).agg(statistic), values.agg(statistic)]
        assert profile.loc[row].tolist() == pytest.approx(expected)
    assert Path("out/profile.csv").read_bytes().startswith(b"\xef\xbb\xbfcolumn,statistic,")


def test_what_cannot_be_described_is_refused_with_the_cause(fit, shop):
    assert "did you mean 'churn'?" in fit("shop.csv", "--describe", "chrun").error()
    names = "--describe", "customer", "--describe", "value"
    assert "cannot be described: ids or names" in fit("shop.csv", *names).error()
    both = "--describe", "visits", "--keep-column", "visits"
    assert "both a feature and only described" in fit("shop.csv", *both).error()


def test_a_gap_in_a_described_column_drops_no_row_and_a_dropped_row_is_not_described(fit, shop):
    shop.assign(visits=shop.visits.where(shop.index > 0)).to_csv("gaps.csv", index=False)
    fit("gaps.csv", "--describe", "value", "--missing", "drop", method="kmeans++")
    whole = written_profile()["all rows"]
    assert whole["(size)", "rows"] == 119
    assert whole["value", "mean (€)"] == pytest.approx(amounts(shop)[1:].mean())


def test_select_keeps_described_columns_and_an_edited_profile(fit, gpclust, shop):
    flags = "--describe", "churn", "--ordered", "churn=No,Yes", "--ignore-column", "=note"
    fit("shop.csv", *flags, method="gpgc-adaptive")
    Path("shop.csv").unlink()
    assert gpclust("select", "out", "--n-clusters", 2).code == 0
    rates = (shop.churn == "Yes").groupby(load("out/model.json").labels_).mean()
    assert written_profile().loc["churn", "share: Yes"][:2].tolist() == pytest.approx([*rates])
    assert "secret" not in Path("out/profile.csv").read_text("utf-8")
    Path("out/profile.csv").write_text("mine")
    assert "profile.csv was edited" in gpclust("select", "out", "--n-clusters", 3).error()


def test_a_model_profiles_every_column_of_any_frame(shop, tmp_path):
    model = ClusterRules(random_state=0).fit(shop[["visits"]], np.where(shop.visits > 30, "b", "a"))
    frame = shop.assign(
        joined=pd.date_range("2024-01-01", periods=120),
        discount=[f"{row % 40}%" for row in range(120)],
        vector=[[1.0, row] for row in range(120)],
        user_id=np.arange(120) * 7,
    )
    profile = model.profile(frame)
    assert {*profile.index.unique("column")} == {"(size)", *frame}
    assert profile.loc["churn", "share: Yes"].to_dict() == {"a": 0.1, "b": 0.6, "all rows": 0.35}
    assert profile.loc["joined", "median"]["a"] == "2024-01-30"
    assert profile.loc["discount", "mean (%)"]["all rows"] == pytest.approx(19.5)
    for name in ("customer", "user_id", "vector"):
        assert [*profile.loc[name].index] == ["share missing"]
    for other in (tmp_path / "shop.csv", pl.read_csv(tmp_path / "shop.csv")):
        pd.testing.assert_frame_equal(model.profile(other), model.profile(shop))


def test_predict_names_shifted_columns_and_no_others(fit, gpclust, shop):
    fit("shop.csv", "--ignore-column", "value")
    shop[::2].to_csv("same.csv", index=False)
    assert "Shifted" not in gpclust("predict", "out", "same.csv").err
    shop.assign(basket=shop.basket * 0.4).to_csv("less.csv", index=False)
    told = gpclust("predict", "out", "less.csv").err
    assert told.count("Shifted") == 1 and "Shifted since the fit: 'basket' (median" in told


def test_write_report_describes_more_columns_of_the_frame(shop, tmp_path):
    model = GPGC(population_size=8, generations=2, random_state=0).fit(shop[["visits", "basket"]])
    write_report(model, shop, tmp_path / "report.html", describe=["value"])
    page = (tmp_path / "report.html").read_text("utf-8")
    assert f"all: €{amounts(shop).median():,.0f}" in page and "secret" not in page
    with pytest.raises(InputError, match="no column 'profit'"):
        write_report(model, shop, tmp_path / "report.html", describe=["profit"])


@pytest.mark.slow
def test_the_first_screen_says_who_each_cluster_is(fit, shop, visit, chromium):
    flags = "--describe", "churn", "--ignore-column", "=note", "--ignore-column", "value"
    fit("shop.csv", *flags, method="gpgc-adaptive", report=True)
    select = visit("out/report.html")
    rules = {rule.label: rule.text for rule in load("out/rules.json").sentences()}
    labels, texts = load("out/model.json").labels_, [row.text for row in select("#sizes tbody tr")]
    by_label = {int(text.split()[0]): text for text in texts}
    assert [*by_label] == [*rules]
    for row, words in (
        (0, ("Low visits", "50% 60 rows", "10% Yes")),
        (119, ("High visits", "17% 20 rows", "80% Yes")),
    ):
        assert all(part in by_label[labels[row]] for part in (*words, rules[labels[row]]))
    assert chromium.execute_script(FIRST_SCREEN) < 800
    assert "secret" not in chromium.page_source and "€" not in chromium.page_source


def test_given_names_reach_every_output_as_text(fit, gpclust, shop, monkeypatch):
    name = "=<i>best"
    monkeypatch.setattr(AdaptiveGPGC, "given_names", lambda _: {1: name}, raising=False)
    fit(
        "shop.csv",
        "--ignore-column",
        "value",
        "--n-clusters",
        3,
        method="gpgc-adaptive",
        report=True,
    )
    labels = pd.read_csv("out/labels.csv", keep_default_na=False)
    assert labels.name.tolist() == [f"'{name}" if k == 1 else "" for k in labels.cluster]
    assert gpclust("predict", "out", "shop.csv").out.splitlines()[0].endswith("cluster,name")
    assert [*written_profile()] == ["cluster 0", f"'{name}", "cluster 2", "all rows"]
    assert [*load("out/model.json").profile(shop)] == [0, name, 2, "all rows"]
    by_rules = load("out/rules.json").predict(shop).tolist()
    assert by_rules == [name if k == 1 else f"cluster {k}" for k in labels.cluster]
    page = Path("out/report.html").read_text("utf-8")
    assert "<bdi>=&lt;i&gt;best</bdi></a>" in page and name not in page
    assert "No short rule" not in page
