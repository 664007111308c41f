"""How figures look and are saved: readable in grey and by the colour-blind."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import matplotlib.style
import pandas as pd
from matplotlib.figure import Figure

from gpclust.runtime.files import atomic_path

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
    "savefig.dpi": 200,
    "text.parse_math": False,  # A name with dollar signs is no formula.
}


@contextmanager
def figure_style() -> Iterator[None]:
    """Draw and save inside this; it also sets aside the user's matplotlibrc."""
    with matplotlib.style.context(["default", _SETTINGS]):
        yield


def series_style(index: int) -> dict[str, Any]:
    """Keywords for `plot` that tell the series apart without the help of colour."""
    return {
        "color": _COLOURS[index % len(_COLOURS)],
        "marker": _MARKERS[index % len(_MARKERS)],
        "linestyle": _DASHES[index % len(_DASHES)],
        "linewidth": 1.3,
        "markersize": 6,
        "markeredgecolor": "white",
        "markeredgewidth": 0.4,
    }


def point_style(index: int, size: float) -> dict[str, Any]:
    """`series_style` for points that no line joins."""
    return {**series_style(index), "linestyle": "", "markersize": size}


def run_title(run: pd.Series) -> str:
    seed = "" if run["deterministic"] else f", seed {run['seed']}"
    ari = "" if pd.isna(run["ari"]) else f", ARI {run['ari']:z.2f}"
    return f"{run['method']}{seed}: K = {run['n_clusters']:.0f}{ari}"


def save_figure(figure: Figure, path: Path) -> None:
    """The same figure gives the same bytes."""
    undated = {"CreationDate": None} if path.suffix == ".pdf" else None
    with atomic_path(path) as scratch:
        figure.savefig(scratch, metadata=undated)
