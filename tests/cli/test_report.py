"""The report, as Chromium shows it."""

from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from selenium import webdriver
from selenium.webdriver.common.by import By

from gpclust import GPGC, AdaptiveGPGC, ClusterRules, load
from gpclust.analysis.embedding import MOST_POINTS, make_map, sample_rows
from gpclust.explain import explain, write_report
from gpclust.explain.report.alternatives import describe_change
from gpclust.explain.report.nesting import lay_out

MARKUP = ["<img src=x onerror=alert(1)>", "</svg><script>alert(2)</script>", "$\\frac{$ {{ 7*7 }}"]
OVERFLOW = "const page = document.documentElement; return page.scrollWidth - page.clientWidth"


def cells(rows):
    return [[cell.text for cell in row.find_elements(By.CSS_SELECTOR, "th, td")] for row in rows]


@pytest.mark.slow
def test_the_report_shows_the_fit(fit, birds, visit, chromium):
    fit("birds.csv", "--label-column", "kind", "--generations", 10, report=True)
    model, select = load("out/model.json"), visit("out/report.html")
    sizes = pd.Series(model.labels_).value_counts()
    assert select("h1")[0].text == f"{len(sizes)} clusters in birds.csv 29 rows"
    assert {row[0].split()[0]: row[1] for row in cells(select("#sizes tbody tr"))} == {
        str(label): f"{size / 29:.0%} {size} rows" for label, size in sizes.items()
    }
    for label, size in sizes.items():
        assert len(select(f".map [data-cluster='{label}'] circle")) == size
        name, figures, _ = cells(select(f"#cluster-{label} tbody tr"))[0]
        values = birds[name.removesuffix(" median")]
        median, _, overall = figures.replace(",", "").split()
        assert float(median) == pytest.approx(values[model.labels_ == label].median(), 5e-3)
        assert float(overall) == pytest.approx(values.median(), 5e-3)
    explanation = explain(model)
    lines = [line.text for line in select("#formulas .code code")]
    assert len(lines) > 2 and all(f"  {line}\n" in str(explanation) for line in lines)
    assert [row[0] for row in cells(select("#ranking tbody tr"))] == [
        *explanation.importance.feature
    ]
    assert len(select("#search .series")) == 3 and select("#search .best")[0].rect["width"] > 100

    assert not select("#trees svg")[0].is_displayed()
    select("#trees summary")[0].click()
    assert select("#trees svg .node")[0].is_displayed()
    chromium.execute_script("scrollTo(0, 0)")
    webdriver.ActionChains(chromium).move_to_element(select(".map circle")[0]).perform()
    opacities = [group.value_of_css_property("opacity") for group in select(".map .cluster")]
    assert opacities.count("1") == 1 < len(opacities)


@pytest.mark.slow
def test_names_ids_and_classes_stay_text_and_fit_a_phone(fit, birds, visit, chromium):
    frame = birds.drop(columns="größe").assign(ring=MARKUP[0] + birds["ring"], kind=MARKUP[1])
    frame.set_axis(["ring", MARKUP[2] + "w" * 80, MARKUP[1], "kind"], axis=1).to_csv("<i>.csv")
    assert fit("<i>.csv", "--label-column", "kind", report=True).code == 0
    select = visit("out/report.html")
    assert not select("script, h1 i, img")
    assert all(text in select("#profiles")[0].text for text in MARKUP[1:])
    assert MARKUP[1] in select(".map")[0].text
    chromium.set_window_size(500, 800)
    assert chromium.execute_script(OVERFLOW) == 0
    chromium.set_window_size(1200, 1000)


def test_a_dataframe_gets_a_report_with_its_columns_and_no_rows_name(birds, tmp_path):
    frame = birds.set_index("ring")[["mass", "größe"]]
    model = GPGC(population_size=8, generations=2, random_state=0).fit(frame)
    write_report(model, frame, tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text("utf-8")
    assert ">028" not in page and "<bdi>größe</bdi>" in page


def test_a_sample_shows_every_cluster():
    labels = np.r_[np.zeros(100_000, int), 1:40]
    rows = sample_rows(labels)
    assert len(set(rows)) == MOST_POINTS and set(labels[rows]) == set(labels)


def test_the_map_keeps_groups_apart_whatever_their_units():
    rng, groups = np.random.default_rng(0), np.repeat([0, 1, 2], 15)
    X = np.c_[rng.normal(np.eye(3)[groups], 0.05) * 1e-9, rng.random(45) * 1e9]
    points = make_map(X, np.arange(45), range(4)).points
    distances = np.linalg.norm(points[:, None] - points, axis=2) + 9 * np.eye(45)
    assert points.min() >= -1e-6 and points.max() <= 1 + 1e-6
    np.testing.assert_array_equal(groups[distances.argmin(axis=1)], groups)


def test_a_change_is_told_as_joins_splits_and_moves():
    old = np.repeat([0, 1, 2], [40, 30, 30])
    new = np.repeat([0, 1, 0, 2], [70, 13, 5, 12])
    expected = "Clusters 0 and 1 join. Cluster 2 splits in 2. 5% of the rows change cluster."
    assert describe_change(old, new) == expected


def test_nested_clusters_are_drawn_with_bands_that_fill_them_and_never_cross():
    fine = np.repeat([3, 0, 2, 1], [10, 20, 30, 40])
    coarse = np.repeat([1, 0], [30, 70])
    blocks, bands = lay_out([coarse, fine], coarse)
    assert [block.size for block in blocks] == [70, 30, 20, 40, 30, 10]
    assert sorted(bands, key=lambda band: band.top) == sorted(bands, key=lambda band: band.bottom)
    for block in blocks[2:]:
        (band,) = (band for band in bands if band.size == block.size)
        above = blocks[band.colour]
        assert (band.bottom, band.width) == pytest.approx((block.left, block.width))
        assert above.left <= band.top <= above.left + above.width - band.width + 1e-9


@pytest.mark.slow
def test_the_report_of_a_mixed_table_says_how_far_to_trust_it(fit, gpclust, visit, chromium):
    rng, kinds = np.random.default_rng(0), np.repeat([0, 1, 2], 40)
    frame = pd.DataFrame(rng.normal(50 + 15 * np.eye(3)[kinds]).round(2), columns=[*"abc"])
    frame.insert(0, "name", [f"{MARKUP[0]} {row}" for row in frame.index])
    frame[MARKUP[2]] = np.array([MARKUP[1], "Biscoe", "Dream"])[kinds]
    frame.loc[5, "a"] = 65000
    frame.to_csv("mixed.csv", index=False)
    told = fit("mixed.csv", method="gpgc-adaptive", report=True).err
    model, select = load("out/model.json"), visit("out/report.html")

    assert told.index(f"Verdict: {model.verdict_}.") < told.index("Found")
    order = "verdict sizes comparison profiles alternatives doubts map rules data formulas"
    assert [part.get_attribute("id") for part in select("#verdict, section")][:10] == order.split()
    assert model.verdict_reason_ in select("#reason")[0].text
    assert load("out/rules.json").n_leaves_ == len(select("#rules tbody tr"))
    for label, value in enumerate(model.stability_):
        assert f"({value:.2f})" in select(f"#cluster-{label} .stability")[0].text
    assert "is Biscoe 100%\nall: 33%" in select("#profiles")[0].text
    name, _, oddity = cells(select("#outliers tbody tr"))[0]
    assert name == frame["name"][5] and oddity.startswith("a is 65,000")
    assert len(select(".map .outlier")) == model.outliers_.sum()
    assert "Left out 'name'" in select("#data")[0].text and not select("script, img[src=x]")

    counts = [int(row[0]) for row in cells(select("#alternatives tbody tr"))]
    assert len(select(".nesting rect")) == sum(counts)
    chromium.set_window_size(500, 800)
    assert chromium.execute_script(OVERFLOW) == 0
    chromium.set_window_size(1200, 1000)
    _, command, folder, flag, k = select("#alternatives code")[0].text.split()
    assert gpclust(command, Path("out", folder), flag, k).code == 0
    assert load("out/model.json").n_clusters_ == int(k) != model.n_clusters_


@pytest.mark.slow
def test_data_without_clusters_is_reported_as_its_best_split(tmp_path):
    frame = pd.DataFrame(np.random.default_rng(0).normal(size=(150, 2)), columns=["a", "b"])
    frame["when"] = pd.date_range("2020-01-01", periods=150)
    model = AdaptiveGPGC(generations=2, population_size=8, random_state=0).fit(frame)
    write_report(model, frame, tmp_path / "report.html")
    page = (tmp_path / "report.html").read_text("utf-8")
    for text in (
        "<h1>No clusters in",
        "How the parts compare",
        "model.select(",
        "Left out &#39;when",
    ):
        assert text in page


def test_a_failed_search_for_rules_costs_only_the_rules(fit, birds, monkeypatch):
    monkeypatch.setattr(ClusterRules, "fit", lambda *_: 1 / 0)
    outcome = fit("birds.csv", method="kmeans++", report=True)
    assert outcome.code == 0 and "there are no rules" in outcome.err
    assert Path("out/report.html").exists() and not Path("out/rules.json").exists()
