"""Tables and figures as they go into an article of two columns."""

import re
from itertools import combinations

import numpy as np
import pytest
from matplotlib.text import Text

from gpclust.analysis.catalog import FIGURE_MAKERS
from gpclust.analysis.figures import box_plots, critical_difference
from gpclust.analysis.figures.panels import Panel, panel_figure
from gpclust.analysis.figures.style import paper_style
from gpclust.analysis.latex import to_fragment
from gpclust.analysis.outputs import DEFAULT_OUTPUTS, TABLES
from gpclust.analysis.results import read_results
from gpclust.analysis.sections import Cell, Column, Section, TextColumn
from gpclust.cli.main import main
from tests.analysis.studies import ARTICLE, change, experiment, join, made, typeset, write_study
from tests.study.project import REPOSITORY

# Of LaTeX's article class, in inches.
COLUMN, PAGE, HEIGHT = 229.5 / 72.27, 469 / 72.27, 550 / 72.27
METHODS = ["gpgc-adaptive", "kmeans++", "reduced", "optics", "ng-2nn", "gpgc-aic"]
AWKWARD = [
    r"[1]\input{x}$\frac$_%&#^~gp",
    '*a--b<<c>>|"größe"(n_trees=3,x=4)',
    "W" * 70,
    "gp(n_trees=10, max_depth=8, objective=my_package.objectives.balanced_fitness)",
    "þą«中文",
]


def scores_of(methods, datasets, n_seeds=2):
    """With a time-out in a whole cell, and in part of one."""
    rng = np.random.default_rng(0)
    scores = {
        dataset: {
            m: list(rng.uniform(-0.1, 1, 1 if m in METHODS[3:5] else n_seeds)) for m in methods
        }
        for dataset in datasets
    }
    scores[datasets[0]][methods[-1]] = ["timed_out"] * n_seeds
    scores[datasets[-1]][methods[1]][0] = "timed_out"
    return scores


def article(folder, scores, **settings):
    """Every fragment in one article, which fails if a table had to be scaled down to fit."""
    write_study(folder, scores, tables=TABLES, figures=[], **settings)
    assert main(["analyze", str(folder)]) == 0
    paths = sorted(folder.glob("tables/**/*-fragment.tex"))
    assert len(paths) == len(TABLES) + 2
    inputs = "\n".join(rf"\input{{{path.relative_to(folder)}}}" for path in paths)
    (folder / "paper.tex").write_text(ARTICLE % (r"\let\resizebox\undefined", inputs))
    return typeset(folder / "paper.tex")


@pytest.mark.slow
def test_a_long_study_compiles_with_its_main_table_on_one_page(tmp_path):
    datasets = ["flow_mouse_lymphocytes", *(f"table{i}" for i in range(36))]
    asked = {"nmi": 1, "davies_bouldin": -1}
    shown = article(tmp_path, scores_of(METHODS, datasets, 6), asked=asked, rank_by="nmi")
    (page,) = [page for page in shown.split("\f") if ": NMI in main (higher is better)" in page]
    assert all(name in page for name in [*datasets[1:], "Mean rank", "timed out"])


@pytest.mark.slow
def test_a_wide_study_compiles_and_loses_no_method(tmp_path):
    methods = [f"gp{number}x" for number in range(25)]
    shown = article(tmp_path, scores_of(methods, ["a", "b"]))
    parts = [page for page in shown.split("\f") if ": ARI in main (higher is better) (part" in page]
    assert all(method in "".join(parts) for method in methods)


def test_awkward_names_compile_and_stay_text(tmp_path):
    asked = {"my_own_very_long_name_for_a_score": -1}
    shown = article(tmp_path, scores_of(AWKWARD, [AWKWARD[0], "W" * 60]), asked=asked)
    shown = re.sub(r"\s", "", shown)
    assert all(part in shown for part in [r"[1]\input{x}", "%&#", "*a--b<<c>>|", "[U+4E2D]"])


def test_a_table_is_scaled_to_a_narrower_column(tmp_path):
    section = Section(
        "T",
        [TextColumn("Method", ["a" * 30, "b"]), Column("ARI", [Cell("0.9", bold=True), "-0.1"])],
    )
    fragment = to_fragment([section], "my study-ranks")
    assert r"\textbf{0.9}" in fragment and "$-$0.1" in fragment
    assert r"\begin{table}" in fragment and r"\label{tab:my.20study-ranks}" in fragment
    narrow = ARTICLE % (r"\setlength{\textwidth}{260pt}", fragment)
    (tmp_path / "narrow.tex").write_text(narrow)
    assert "a" * 30 in typeset(tmp_path / "narrow.tex")


def test_the_manuals_article_compiles(tmp_path):
    manual = (REPOSITORY / "docs/analysis.md").read_text("utf-8")
    (source,) = re.findall(r"```latex\n(.*?)```", manual, re.DOTALL)
    outputs = {"tables": ["main_score"], "figures": ["critical_difference"]}
    write_study(tmp_path, scores_of(METHODS, ["a", "b"]), **outputs)
    assert main(["analyze", str(tmp_path), "--experiment", "main"]) == 0
    (tmp_path / "paper.tex").write_text(source)
    assert "CD =" in typeset(tmp_path / "paper.tex")
    (label,) = re.findall(r"\\ref(\{.*?\})", source)
    assert rf"\newlabel{label}" in (tmp_path / "paper.aux").read_text()


def drawn(kind, experiment):
    with paper_style():
        figure = FIGURE_MAKERS[kind].draw(experiment)
        figure.draw_without_rendering()
    return figure


def labels_of(figure):
    """All text but the numbers along the axes."""
    texts = [*figure.texts]
    for legend in figure.legends:
        texts += [legend.get_title(), *legend.get_texts()]
    for axes in figure.axes:
        texts += [axes.title, axes.xaxis.label, axes.yaxis.label, *axes.texts]
    return [text for text in texts if text.get_text()]


@pytest.mark.filterwarnings("error::UserWarning", "ignore:Glyph")
@pytest.mark.parametrize(
    ("methods", "n_datasets", "width"),
    [
        (AWKWARD, 2, COLUMN),
        pytest.param(METHODS, 9, COLUMN, marks=pytest.mark.slow),
        pytest.param(METHODS, 37, PAGE, marks=pytest.mark.slow),
    ],
)
def test_figures_fit_and_their_text_is_legible(tmp_path, methods, n_datasets, width):
    datasets = ["flow_mouse_lymphocytes", *(f"table{i}" for i in range(1, n_datasets))]
    own = experiment(tmp_path, scores_of(methods, datasets))
    for kind in DEFAULT_OUTPUTS.figures:
        figure = drawn(kind, own)
        has_panels = kind in ("box_plots", "fitness_by_generation")
        assert figure.get_figwidth() <= (width if has_panels else COLUMN), kind
        assert figure.get_figheight() <= HEIGHT - 0.3, kind
        assert min(text.get_size() for text in figure.findobj(Text) if text.get_text()) >= 7
        boxes = {text: text.get_window_extent() for text in labels_of(figure)}
        page = figure.bbox.padded(1)
        assert [t for t, b in boxes.items() if page.count_contains(b.corners()) < 4] == [], kind
        assert [(a, b) for a, b in combinations(boxes, 2) if boxes[a].overlaps(boxes[b])] == []


@pytest.mark.parametrize("n_datasets", [6, 9])
def test_panels_that_each_name_their_objective_have_room_for_it(tmp_path, n_datasets):
    write_study(tmp_path, {f"d{i}": {"gpkm-a": [0.5], "gpkm-b": [0.5]} for i in range(n_datasets)})
    change(tmp_path, "runs", parameters=['{"objective": "connectedness"}', "{}"] * n_datasets)
    change(tmp_path, "generations", generation=lambda rows: rows["generation"] * 11)
    figure = drawn("fitness_by_generation", read_results(tmp_path).experiment("main"))
    assert len(figure.axes) == 2 * n_datasets
    assert figure.axes[0].get_ylabel().split() == ["Objective:", "connectedness"]
    for axes in figure.axes:
        boxes = [number.get_window_extent().padded(1) for number in axes.get_xticklabels()]
        assert not any(one.overlaps(other) for one, other in combinations(boxes, 2))


@pytest.mark.slow
def test_two_objectives_on_many_datasets_share_panels_that_fit_a_page(tmp_path):
    scores = {f"table{i}": {"gpgc-aic": [0.4, 0.8], "gpkm-mt": [0.5, 0.5]} for i in range(60)}
    figure = drawn("fitness_by_generation", experiment(tmp_path, scores))
    assert [axes.get_title() for axes in figure.axes] == list(scores)
    assert [line.get_ydata()[-1] for line in figure.axes[0].lines] == pytest.approx([0.75, 1])
    assert figure.get_figheight() <= HEIGHT - 0.3


def test_a_method_looks_the_same_in_every_figure_and_experiment(tmp_path):
    first = {f"gp{i}": [i / 10, 0.9 - i / 20] for i in range(8)}
    second = {"gp-new": [0.5, 0.6], **{name: first[name] for name in ("gp5", "gp1")}}
    studies = [
        {"scores": {"a": s}, "experiment": name} for name, s in (("p", first), ("q", second))
    ]
    looks = {}
    for own in read_results(join(tmp_path, *studies)).experiments.values():
        for kind in (*DEFAULT_OUTPUTS.figures, "ari_by_size"):
            axes = FIGURE_MAKERS[kind].draw(own).axes[0]
            lines = {line.get_label(): line for line in axes.lines}
            lines |= {bars.get_label(): bars.lines[0] for bars in axes.containers}
            for method in own.runs["method"]:
                look = lines[method].get_color(), lines[method].get_marker()
                assert looks.setdefault(method, look) == look, (kind, method)
    assert len(set(looks.values())) == 9
    assert len({looks[method][0] for method in second}) == 3


def test_a_box_spans_the_quartiles(tmp_path):
    own = experiment(tmp_path, {"a": {"x": [0.5, 0.6, 0.7, 0.8, 0.0]}})
    (axes,) = box_plots.draw(own).axes
    boxes, whiskers = axes.collections
    assert set(boxes.get_paths()[0].vertices[:, 1]) == {0.5, 0.7}
    assert [segment[:, 1].tolist() for segment in whiskers.get_segments()] == [
        [0.5, 0.5],
        [0.7, 0.8],
    ]
    assert [list(line.get_ydata()) for line in axes.lines] == [[0.6], [0.0]]


def test_the_critical_distance_is_drawn_to_scale(tmp_path):
    row = {"x": [0.9], "y": [0.5], "z": [0.1], "w": [0.2]}
    own = experiment(tmp_path, {f"d{i}": row for i in range(14)})
    (axes,) = critical_difference.draw(own).axes
    (ruler,) = [line for line in axes.lines if line.get_label() == "CD"]
    assert np.ptp(ruler.get_xdata()) == pytest.approx(
        made("ranks", own).frame["critical_difference"][0]
    )
    assert [text.get_text() for text in axes.texts] == ["CD = 1.25"]


def test_a_short_title_is_not_broken_to_keep_a_figure_in_one_column():
    with paper_style():
        _, axes = panel_figure([Panel("10d10cGaussian", "x", "y")] * 13, {"a": {}}, ["Title"])
    assert {own.get_title() for own in axes} == {"10d10cGaussian"}
