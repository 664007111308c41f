"""Evolved individuals as trees: the paper's Figures 5 and 6. They grow sideways, a leaf a line."""

from typing import NamedTuple

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.layout_engine import ConstrainedLayoutEngine

from gpclust.analysis.figures.panels import note_figure
from gpclust.analysis.figures.style import PAGE_WIDTH, SMALL_TEXT
from gpclust.analysis.figures.text import fitted, run_title
from gpclust.analysis.results import Experiment
from gpclust.gp.formula import Call, Formula, parse_formula, walk
from gpclust.gp.simplify import depth_of, fold_constants
from gpclust.gp.symbols import FILLS, key_lines, symbol_of
from gpclust.runtime.wording import counted

CAPTION = (
    "The individual of each GP method's middle run, with constant parts worked out. I0F3 is scaled "
    "column 3 of a row, I1F3 of its candidate neighbour, and F3 of a row in feature construction."
)
_MOST_METHODS, _MOST_LEAVES = 12, 250  # of a figure, and of one method
# In inches, which are also the coordinates of the drawing.
_WIDTH, _LINE, _LEVEL, _LEAF, _MARGIN, _CHARACTER = PAGE_WIDTH, 0.16, 0.42, 0.7, 0.12, 0.065


class _Tree(NamedTuple):
    formula: Formula
    n_leaves: int
    width: float
    level: float  # From a call to its arguments.


def draw(experiment: Experiment) -> Figure:
    runs = experiment.typical_runs()
    runs = runs[runs["formulas"].map(len, na_action="ignore").gt(0)]
    if runs.empty:
        return note_figure("No finished run of this experiment has formulas.")
    figure = Figure(layout=ConstrainedLayoutEngine(w_pad=0, h_pad=0))
    axes = figure.add_subplot()
    y, drawn = _MARGIN, []
    for _, run in runs.head(_MOST_METHODS).iterrows():
        read = counted(len(run["features_used"]), "feature")
        title = ": ".join(run_title(experiment, run))
        title += f"; fitness {run['fitness']:.2f} on {run['dataset']}, naming {read}"
        y = _write(axes, title, y, weight="bold")
        trees = [_measured(text) for text in run["formulas"]]
        y = _draw_individual(axes, trees, y)
        drawn += [tree.formula for tree in trees]
    if len(runs) > _MOST_METHODS:
        y = _write(axes, f"These are the first {_MOST_METHODS} of {len(runs)} methods.", y)
    y = _write(axes, " ".join(key_lines(drawn)), y, color="0.3")
    axes.set(xlim=(0, _WIDTH), ylim=(y, 0))
    axes.set_axis_off()
    figure.set_size_inches(_WIDTH, y)
    return figure


def _measured(text: str) -> _Tree:
    formula = fold_constants(parse_formula(text))
    n_leaves = sum(not isinstance(node, Call) for node in walk(formula))
    symbols = [symbol_of(node) for node in walk(formula) if isinstance(node, Call)]
    level = max(_LEVEL, _CHARACTER * max(map(len, symbols), default=0) + _MARGIN)
    n_levels = depth_of(formula) - 1  # of calls
    # A deep tree's levels close up, to stay on the page.
    level = min(level, (_WIDTH - 4 * _MARGIN - _LEAF) / max(n_levels, 1))
    return _Tree(formula, n_leaves, n_levels * level + _LEAF, level)


def _write(axes: Axes, text: str, top: float, color: str = "k", weight: str = "normal") -> float:
    """Write a paragraph, and give its lower edge."""
    lines = fitted(text, _WIDTH - 1, most_lines=20).split("\n")  # with room for bold
    axes.text(_MARGIN, top, "\n".join(lines), va="top", color=color, weight=weight)
    return top + _LINE * (len(lines) + 0.5)


def _draw_individual(axes: Axes, trees: list[_Tree], top: float) -> float:
    """Each tree goes below the shortest column so far. Gives the lower edge of the longest."""
    n_columns = max(int(_WIDTH // (max(tree.width for tree in trees) + 3 * _MARGIN)), 1)
    bottoms, room = [top] * n_columns, _MOST_LEAVES
    for number, tree in enumerate(trees, 1):
        room -= tree.n_leaves
        if room < 0:
            note = f"The trees from number {number} of {len(trees)} on are too large to draw."
            return _write(axes, note, max(bottoms))
        column = bottoms.index(min(bottoms))
        x = 4 * _MARGIN + column * (_WIDTH - _MARGIN) / n_columns
        root = _draw_node(axes, tree.formula, x, bottoms[column], tree.level)[0]
        if len(trees) > 1:
            axes.text(x - 0.1, root, f"({number})", ha="right", va="center", color="0.3")
        bottoms[column] += _LINE * (tree.n_leaves + 1)
    return max(bottoms)


def _draw_node(
    axes: Axes, node: Formula, x: float, top: float, level: float
) -> tuple[float, float]:
    """Draw a subtree from `top` down. Gives the height of its root, and its lower edge."""
    if isinstance(node, Call):
        heights, bottom = [], top
        for argument in node.arguments:
            height, bottom = _draw_node(axes, argument, x + level, bottom, level)
            heights.append(height)
        y, fork = (heights[0] + heights[-1]) / 2, x + level - 0.07
        for height in heights:
            axes.plot([x, fork, fork, x + level], [y, y, height, height], color="0.45", lw=0.7)
        label, kind = symbol_of(node), "function"
    else:
        y, bottom = top + _LINE / 2, top + _LINE
        label = node if isinstance(node, str) else f"{node:.3g}"
        kind = "candidate" if label.startswith("I1F") else "row" if "F" in label else "other"
    box = {"boxstyle": "round,pad=0.2", "facecolor": FILLS[kind], "edgecolor": "0.45", "lw": 0.6}
    axes.text(x, y, label, va="center", size=SMALL_TEXT, bbox=box)
    return y, bottom
