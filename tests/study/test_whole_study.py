"""Every table, figure and report of a small study, through the real Snakemake and browser."""

import re
import shutil

import pandas as pd
import pytest
from selenium.webdriver.common.by import By
from selenium.webdriver.support.wait import WebDriverWait

from gpclust.analysis.outputs import FIGURES, TABLES, study_files
from gpclust.cli.main import main
from gpclust.study.config.study import Study
from tests.analysis.studies import typeset
from tests.study.project import REPOSITORY, SMALL, Project

MARKUP = "<img src=x onerror=alert(1)>$x^{ &"
pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def project(tmp_path_factory):
    """Its small experiment runs by itself first, and then the whole study."""
    project = Project(
        tmp_path_factory.mktemp("whole"),
        seeds=3,
        scores=["nmi"],
        datasets=["10d10c", "1000d10c"],
        dataset_definitions={
            "1000d10c": {"path": "absent.csv", "optional": True},
        },
        experiments={
            "small+": {"methods": ["ng-2nn"], "tables": ["summary"], "figures": []},
            "big": {
                "methods": ["ng-2nn", MARKUP, "small"],
                "tables": list(TABLES),
                "figures": list(FIGURES),
            },
        },
        method_definitions={
            "small": SMALL | {"grid": {"n_trees": [1, 2]}},
            MARKUP: {"method": "kmeans", "on_datasets": {"10d10c": {"n_clusters": 2}}},
        },
    )
    project.said = project.snakemake(target="small+")
    project.stored_at_first = project.stored()
    project.snakemake(target=None)
    return project


def files(project):
    narrowed = Study(project.config | {"datasets": ["10d10c"]})
    return [*narrowed.analysis_files("small+"), *narrowed.analysis_files("big"), *study_files()]


def test_an_experiment_is_a_target_that_runs_nothing_else(project):
    assert "Left out, as their files are not there: 1000d10c" in project.said
    assert "1 run of 1 method on 1 dataset, with results in results/trial/exper" in project.said
    assert (len(project.stored_at_first), len(project.stored())) == (1, 10)
    own = project.layout.folder("small+")
    assert pd.read_parquet(own / "runs.parquet")["method"].tolist() == ["ng-2nn"]
    assert (own / "report.html").exists()
    assert "Nothing to be done" in project.snakemake(target="small+")


def test_a_datasets_own_parameters_reach_the_fit(project):
    assert project.table().set_index("method")["n_clusters"][MARKUP].tolist() == [2, 2, 2]


def test_the_parquet_files_alone_give_the_same_analysis(project, tmp_path):
    (folder := tmp_path / "trial").mkdir()
    for path in project.layout.results.glob("*.parquet"):
        shutil.copy(path, folder)
    assert main(["analyze", str(folder)]) == 0
    for name in files(project):
        assert (folder / name).read_bytes() == (project.layout.results / name).read_bytes(), name


def test_every_column_is_in_the_manual(project):
    manual = (REPOSITORY / "docs/analysis.md").read_text()
    paths = [project.layout.results / name for name in files(project) if name.endswith(".parquet")]
    columns = {column for path in paths for column in pd.read_parquet(path)}
    stems = {re.sub(r"^published_|_(mean|std)$", "", c) for c in columns if f"`{c}`" not in manual}
    assert [stem for stem in stems if f"`{stem}`" not in manual] == []


def test_every_latex_table_compiles(project, tmp_path):
    documents = [name for name in files(project) if name.endswith(".tex")]
    assert len(documents) == 2 * (len(TABLES) + 3)  # Each is a fragment too.
    for name in documents:
        shutil.copy(project.layout.results / name, tmp_path / "table.tex")
        # An article's default fonts draw ^ with their accent.
        shown = typeset(tmp_path / "table.tex").replace(
            "\N{MODIFIER LETTER CIRCUMFLEX ACCENT}", "^"
        )
        assert "10d10c" in shown or MARKUP in shown


def test_the_report_leads_with_the_findings(project, visit, chromium, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    select = visit(shutil.copy(project.layout.results / "report.html", tmp_path))
    headings = [heading.text.split()[0] for heading in select("h2")]
    assert headings == ["Findings", "small+", "big", "The", "Provenance"]
    runs = project.table()
    assert f"{runs['ari'][0]:.3f} for ng-2nn (D)" in select("#findings li")[0].text
    assert MARKUP in select("#findings")[0].text
    widths = [image.get_property("naturalWidth") for image in select("img")]
    assert len(widths) == len(FIGURES) and min(widths) > 1000
    provenance = select("#provenance")[0].text
    assert all(
        runs[column][0] in provenance for column in ("code_digest", "data_digest", "machine")
    )
    assert chromium.execute_script("return document.documentElement.scrollWidth <= innerWidth")


def test_snakemakes_report_lists_the_figures(project, chromium):
    project.snakemake("--report", "workflow.html", target=None)
    chromium.get((project.folder / "workflow.html").as_uri())
    for text in ("big", "figures", "trees-10d10c.png"):
        path = f"//body//*[not(self::script)][normalize-space(text())='{text}']"
        WebDriverWait(chromium, 30).until(
            lambda page, p=path: page.find_element(By.XPATH, p)
        ).click()
    chromium.get_log("browser")  # Its console is Snakemake's affair, and no other test's.
