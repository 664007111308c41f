"""How figures look and are saved: readable in grey and by the colour-blind."""

from collections import Counter
from collections.abc import Iterable, Sequence
from contextlib import AbstractContextManager
from functools import lru_cache
from pathlib import Path
from typing import Any

import matplotlib.style
from matplotlib.figure import Figure

from gpclust.runtime.files import atomic_path

Style = dict[str, Any]  # keywords for `plot`

# Okabe and Ito's palette, without its pale yellow. The three lengths share no factor, so that
# series differ in marker or dashes long after the colours repeat.
_COLOURS = ("#0072B2", "#D55E00", "#009E73", "#000000", "#CC79A7", "#E69F00", "#56B4E9")
_MARKERS = "o^sDvPX<>*h"
_DASHES = ("-", "--", "-.", ":")
N_POINT_STYLES = len(_COLOURS) * len(_MARKERS)
_SETTINGS = {
    "axes.grid": True,
    "axes.spines.right": False,
    "axes.spines.top": False,
    "axes.titlesize": "medium",
    "figure.constrained_layout.use": True,
    "font.size": 9,
    "grid.color": "0.92",
    "legend.frameon": False,
    "pdf.fonttype": 42,  # Publishers refuse the default, Type 3.
    "text.parse_math": False,  # A name with dollar signs is no formula.
}
# In inches and points. A figure is printed at the size at which it is drawn.
COLUMN_WIDTH, PAGE_WIDTH, SMALL_TEXT = 3.15, 6.45, 7
_PAPER_SETTINGS = {
    "axes.axisbelow": True,
    "axes.labelpad": 2,
    "axes.linewidth": 0.6,
    "axes.titlepad": 3,
    "figure.constrained_layout.hspace": 0,
    "figure.constrained_layout.wspace": 0,
    "font.size": SMALL_TEXT,
    "grid.linewidth": 0.5,
    "savefig.dpi": 320,
    **{f"{axis}tick.major.{size}": 2 for axis in "xy" for size in ("size", "pad")},
}


def figure_style() -> AbstractContextManager[None]:
    """Draw and save inside this; it also sets aside the user's matplotlibrc."""
    return matplotlib.style.context(["default", _SETTINGS])


def paper_style() -> AbstractContextManager[None]:
    """`figure_style` at the sizes of a printed column."""
    return matplotlib.style.context(["default", _SETTINGS, _PAPER_SETTINGS])


def series_style(index: int) -> Style:
    """It tells the series apart without the help of colour."""
    return {
        "color": _COLOURS[index % len(_COLOURS)],
        "marker": _MARKERS[index % len(_MARKERS)],
        "linestyle": _DASHES[index % len(_DASHES)],
        "linewidth": 1.3,
        "markersize": 6,
        "markeredgecolor": "white",
        "markeredgewidth": 0.4,
    }


def method_styles(
    study_methods: tuple[tuple[str, ...], ...], methods: Iterable[str], **changes: str | float
) -> dict[str, Style]:
    """Each method's `series_style`, which is the same in every figure of the study."""
    indices, sizes = _style_indices(study_methods), {"linewidth": 1, "markersize": 4.5}
    return {
        method: {**series_style(indices[method]), **sizes, "label": method, **changes}
        for method in dict.fromkeys(methods)
    }


@lru_cache(maxsize=4)
def _style_indices(study_methods: tuple[tuple[str, ...], ...]) -> dict[str, int]:
    """Each method takes a free style that is least like those of the methods drawn beside it."""
    indices: dict[str, int] = {}
    for method in dict.fromkeys(method for methods in study_methods for method in methods):
        beside = {indices[m] for ms in study_methods if method in ms for m in ms if m in indices}
        colours, markers = (Counter(i % len(kind) for i in beside) for kind in (_COLOURS, _MARKERS))
        free = set(range(len(indices) + N_POINT_STYLES)) - {*indices.values()}
        indices[method] = min(
            free, key=lambda i: (colours[i % len(_COLOURS)], markers[i % len(_MARKERS)], i)
        )
    return indices


def point_style(index: int, size: float) -> Style:
    """`series_style` for points that no line joins."""
    return {**series_style(index), "linestyle": "", "markersize": size}


def save_figure(figure: Figure, paths: Sequence[Path]) -> None:
    """The same figure gives the same bytes. It is laid out once, whatever the number of files."""
    engine = figure.get_layout_engine()
    if figure.axes and engine:
        engine.execute(figure)
    with matplotlib.rc_context({"figure.constrained_layout.use": False}):
        figure.set_layout_engine(None)
        for path in paths:
            undated = {"CreationDate": None} if path.suffix == ".pdf" else None
            with atomic_path(path) as scratch:
                figure.savefig(scratch, metadata=undated)
