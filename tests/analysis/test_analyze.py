"""`gpclust analyze`, from Parquet files to the tables and figures."""

import re
import tarfile

import numpy as np
import pandas as pd
import pyarrow.parquet as pq
import pytest

from gpclust.analysis.catalog import FIGURE_MAKERS, TABLE_MAKERS
from gpclust.analysis.figures.curves import draw, mean_curve
from gpclust.analysis.figures.style import series_style
from gpclust.analysis.markup import markdown_text
from gpclust.analysis.outputs import FIGURES, TABLES, Outputs, experiment_files, study_files
from gpclust.analysis.results import read_results
from gpclust.cli.main import main
from tests.analysis.studies import OLD_TABLES, typeset, write_study
from tests.release1.cases import STORED

HIGH, LOW = np.linspace(0.8, 0.98, 10), np.linspace(0.3, 0.48, 10)
METHODS = {"gpgc-aic": HIGH, "gpgc-st": LOW, "kmeans++": LOW, "optics": [0.2], "ng-2nn": [0.9]}


TWO_DATASETS = {"50d20c": METHODS, "007": METHODS}
FILES = [*experiment_files("main", Outputs(tables=TABLES)), *study_files()]


def analyze(folder, scores, **settings):
    folder.mkdir(exist_ok=True)
    assert main(["analyze", str(write_study(folder, scores, **settings))]) == 0
    return folder


def table(folder, name):
    return pd.read_parquet(folder / f"tables/main/{name}.parquet")


def markdown(folder, name):
    return re.sub(" +", " ", (folder / f"tables/main/{name}.md").read_text(encoding="utf-8"))


@pytest.fixture(scope="module")
def study(tmp_path_factory):
    return analyze(tmp_path_factory.mktemp("a") / "study", TWO_DATASETS, tables=TABLES)


def test_exactly_the_declared_files_are_written(study):
    written = {path.relative_to(study).as_posix() for path in study.rglob("*.*")}
    assert written == {*FILES, *(f"{name}.parquet" for name in OLD_TABLES)}


def test_summary(study):
    summary = table(study, "summary")
    assert summary["dataset"].tolist() == ["50d20c"] * 5 + ["007"] * 5
    assert summary["method"].tolist() == list(METHODS) * 2
    first = summary.iloc[0]
    assert (first["ari_mean"], first["ari_std"]) == pytest.approx((0.89, np.std(HIGH, ddof=1)))
    text = markdown(study, "summary")
    assert "| 007 | gpgc-aic | 10 | 0.890 ± 0.061 |" in text
    assert "| ng-2nn (D) | 1 | **0.900** |" in text
    assert "| kmeans++ (K) |" in text
    assert re.search(r"optics \(D, L\) .* \| \| 0\.250 \|", text)
    assert "L: tuned on the true labels" in text


def test_significance(study):
    rows = table(study, "significance").query("dataset == '007' and measure == 'ari'")
    assert rows[["method_a", "method_b", "test", "better"]].fillna("").to_numpy().tolist() == [
        ["gpgc-aic", "gpgc-st", "dunn", "gpgc-aic"],
        ["gpgc-aic", "kmeans++", "dunn", "gpgc-aic"],
        ["gpgc-aic", "optics", "sign", "gpgc-aic"],
        ["gpgc-aic", "ng-2nn", "sign", ""],
        ["gpgc-st", "kmeans++", "dunn", ""],
    ]
    line = "| gpgc-aic | optics (D, L) | Sign | 0.690 | 1.00 | 0.002 | **0.006** | gpgc-aic |"
    assert line in markdown(study, "significance")


def test_findings_name_the_better_method_first(tmp_path):
    methods = {"gpgc-aic": LOW, "kmeans": HIGH, "optics": [0.4]}
    analyze(tmp_path, {"cells": methods}, tables=["significance"], figures=[])
    findings = markdown(tmp_path, "significance").split("##")[1]
    assert "| ARI | cells | kmeans (K) | gpgc-aic | <0.001 |" in findings.replace("\\", "")
    assert "2 of 4 tested pairs" in findings


@pytest.mark.slow
@pytest.mark.parametrize(
    ("methods", "labelled", "n_rows", "remark"),
    [
        ({"gpgc-aic": HIGH}, True, 0, "only one method"),
        ({"gpgc-aic": [0.9], "kmeans": [0.5]}, True, 2, "single run"),
        ({"ng-2nn": [0.9], "ng-3nn": [0.5]}, True, 2, "two deterministic methods"),
        ({"gpgc-aic": [1] * 3, "gpgc-st": [1] * 3}, True, 2, "With 3 seeds"),
        ({"gpgc-aic": HIGH, "kmeans": LOW}, False, 1, "tests of Fitness"),
    ],
)
@pytest.mark.filterwarnings("error::RuntimeWarning", "error::UserWarning")
def test_small_studies_give_every_file(study, tmp_path, methods, labelled, n_rows, remark):
    outputs = Outputs(TABLES, FIGURES)
    analyze(tmp_path, {"cells": methods}, labelled=labelled, **outputs._asdict())
    files = [*experiment_files("main", outputs, ["cells"]), *study_files()]
    assert all((tmp_path / path).stat().st_size for path in files)
    assert len(table(tmp_path, "significance")) == n_rows
    assert remark in markdown(tmp_path, "significance")
    assert ("| ARI |" in markdown(tmp_path, "summary")) == labelled
    for path in filter(lambda path: path.startswith("tables"), files):
        if path.endswith(".parquet"):
            assert pq.read_schema(tmp_path / path) == pq.read_schema(study / path), path
        else:
            assert not re.search(r"\bnan\b|<NA>", (tmp_path / path).read_text(), re.IGNORECASE)
    assert not re.search(r"[ >]nan\b", (tmp_path / "report.html").read_text())


def test_a_second_analysis_gives_the_same_bytes(study, tmp_path):
    again = analyze(tmp_path / "study", TWO_DATASETS, tables=TABLES)
    for path in FILES:
        assert (again / path).read_bytes() == (study / path).read_bytes(), path


def test_an_experiment_has_only_its_own_runs(tmp_path):
    write_study(tmp_path, {"cells": METHODS})
    members = pd.read_parquet(tmp_path / "experiments.parquet")
    few = members.query("seed < 2 and method in ('gpgc-st', 'kmeans++')")
    few = few.assign(experiment="few", is_reference=few["method"] == "kmeans++")
    pd.concat([members, few]).to_parquet(tmp_path / "experiments.parquet")
    whole, part = read_results(tmp_path).experiments.values()
    assert (len(whole.runs), len(part.runs), len(part.generations)) == (32, 4, 20)
    assert (whole.reference, part.reference) == ("gpgc-aic", "kmeans++")


def test_each_objective_has_its_own_panel(tmp_path):
    write_study(tmp_path, {"cells": METHODS | {"gpkm-mt-intra": LOW}})
    fitness, intra = draw(read_results(tmp_path).experiment("main")).axes
    assert (fitness.get_ylabel(), intra.get_ylabel()) == ("Fitness", "Objective: intra")
    assert [line.get_ydata()[-1] for line in fitness.lines] == pytest.approx([44.5, 19.5])
    assert [line.get_ydata()[-1] for line in intra.lines] == [7]


def test_a_run_that_stopped_early_keeps_its_last_fitness():
    rows = [(0, 0, 1), (0, 1, 2), (0, 2, 4), (1, 0, 9), (1, 1, 10)]
    curve = mean_curve(pd.DataFrame(rows, columns=["seed", "generation", "value"]), "generation")
    assert np.allclose(curve[["mean", "standard error"]].T, [[5, 6, 7], [4, 4, 3]])


def test_series_differ_without_colour():
    styles = map(series_style, range(44))
    assert len({(style["marker"], style["linestyle"]) for style in styles}) == 44


def test_markdown_shows_names_as_they_are():
    assert markdown_text("a|<b> *c* _d_ n_trees\n[e]") == r"a\|\<b\> \*c\* \_d\_ n_trees \[e\]"


@pytest.mark.slow
@pytest.mark.filterwarnings("ignore:Glyph")
def test_latex_compiles_and_shows_names_as_they_are(tmp_path):
    names = [r"[1]\input{x}$\frac$_%&#^~gp", "*a--b<<c>>größe(n_trees=3,x='y')"]
    latin = ["".join(map(chr, range(start, start + 32))) for start in range(0, 0x1A0, 32)]
    methods = dict.fromkeys([*names, *latin, "中"], HIGH[:2])
    tables = [name for name in TABLES if name != "sweep"]
    scores, settings = {"[a]": methods, "*b": methods}, {"tables": tables, "figures": []}
    analyze(tmp_path, scores, experiment="a_b", asked={"nmi": 1}, **settings)
    for name in tables:
        shown = typeset(tmp_path / f"tables/a_b/{name}.tex")
        assert all(text in shown for text in [*names, "[U+4E2D]"]), name


@pytest.fixture
def old(tmp_path):
    with tarfile.open(STORED / "study.tar.gz") as archive:
        archive.extractall(tmp_path, filter="data")
    return tmp_path / "results/old"


def test_the_report_can_be_made_again_over_release_1s_tables(old):
    assert main(["analyze", str(old), "--report-only"]) == 0
    assert "first" in (old / "report.html").read_text().split("</section>")[0]


def test_release_1s_results_keep_their_numbers_and_gain_new_outputs(old):
    before = {path: pd.read_parquet(path) for path in old.glob("tables/**/*.parquet")}
    assert main(["analyze", str(old), "--also", "main_score", "box_plots", "summary"]) == 0
    assert len(before) == 8
    for path, whole in before.items():
        # Release 1 took these from large-sample approximations, which two seeds do not allow.
        was = whole.drop(columns=whole.filter(regex="^p$|^p_holm$|_p$|^critical_").columns)
        pd.testing.assert_frame_equal(pd.read_parquet(path)[was.columns], was, obj=path.name)
    assert "| blobs | 0.892 ± 0.079 |" in markdown(old, "main_score")
    page = (old / "report.html").read_text("utf-8")
    assert [page.count(name) for name in ("main/summary.parquet", "main/box_plots.png")] == [1, 1]


def test_the_report_sets_a_mark_after_its_number(study):
    assert "0.390 ± 0.061<sup>\N{MINUS SIGN}</sup>" in (study / "report.html").read_text("utf-8")


def damage(folder):
    (folder / "runs.parquet").write_text("half a file")


def from_the_future(folder):
    runs = pq.read_table(folder / "runs.parquet")
    pq.write_table(runs.replace_schema_metadata({"gpclust_format": "2"}), folder / "runs.parquet")


def edit(change):
    return lambda f: change(pd.read_parquet(f / "runs.parquet")).to_parquet(f / "runs.parquet")


@pytest.mark.parametrize(
    ("spoil", "flags", "message"),
    [
        (lambda folder: None, ["--experiment", "mian"], "no experiment 'mian'; choose from main"),
        (lambda folder: (folder / "runs.parquet").unlink(), [], "finished study"),
        (damage, [], "is damaged"),
        (from_the_future, [], "upgrade gpclust"),
        (edit(lambda runs: runs[1:]), [], "31 runs for the 32"),
        (edit(lambda runs: runs.drop(columns="ari")), [], "no column 'ari'"),
    ],
)
def test_a_bad_folder_gets_one_line(tmp_path, capsys, spoil, flags, message):
    spoil(write_study(tmp_path, {"cells": METHODS}))
    assert main(["analyze", str(tmp_path), *flags]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert message in line


def test_each_named_table_and_figure_has_a_maker():
    assert (set(TABLE_MAKERS), set(FIGURE_MAKERS)) == (set(TABLES), set(FIGURES))
