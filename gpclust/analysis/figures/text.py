"""Text that fits its place in a figure."""

from functools import cache

import pandas as pd
from matplotlib.font_manager import FontProperties
from matplotlib.textpath import text_to_path

from gpclust.analysis.figures.style import SMALL_TEXT
from gpclust.analysis.markup import wrapped
from gpclust.analysis.results import Experiment
from gpclust.analysis.scores import LOST

LINE_INCHES = 1.25 * SMALL_TEXT / 72


def inches(text: str) -> float:
    """The width of the longest line, in SMALL_TEXT."""
    return max(sum(map(_character_inches, line)) for line in text.split("\n"))


@cache
def _character_inches(character: str) -> float:
    font = FontProperties(family="DejaVu Sans", size=SMALL_TEXT)
    # Between two others, since a glyph alone is measured without its margins.
    pair, triple = (
        text_to_path.get_text_width_height_descent(text, font, ismath=False)[0]
        for text in ("||", f"|{character}|")
    )
    return (triple - pair) / 72


def fitted(text: str, width: float, most_lines: int = 3) -> str:
    """Wrapped to `width` inches. A long text loses its middle, as names often differ at the end."""
    lines = wrapped(text, width, inches)
    if len(lines) > most_lines:
        end = wrapped(text[::-1], width - inches("…"), inches)[0][::-1]
        lines = [*lines[: most_lines - 1], f"…{end}"]
    return "\n".join(lines)


def height(text: str) -> float:
    return LINE_INCHES * (1 + text.count("\n"))


def run_title(experiment: Experiment, run: pd.Series) -> tuple[str, str]:
    """Which run it is, and what it found."""
    name = "ari" if experiment.ranked.name == "fitness" else experiment.ranked.name
    measure = experiment.measures[name]
    digits = measure.decimals if measure.is_asked else 2
    score = "" if pd.isna(run[name]) else f", {measure.word} {run[name]:z.{digits}f}"
    seed = "" if run["deterministic"] else f", seed {run['seed']}"
    return f"{run['method']}{seed}", f"K = {run['n_clusters']:.0f}{score}"


def seeds_phrase(n_seeds: pd.Series, spread: str) -> str:
    """`n_seeds` has the count behind each mean."""
    least, most = n_seeds.min(), n_seeds.max()
    extent = f"up to {most}" if least < most else most
    return f"mean of {extent} seeds ± {spread}" if most > 1 else "one seed"


def gap_sentences(runs: pd.DataFrame, treatment: str) -> list[str]:
    """For a title, from a table of `outcomes`. Lost runs get the `treatment`."""
    n_lost, n_open = runs["outcome"].isin(LOST).sum(), (runs["outcome"] == "unfinished").sum()
    lost = [f"Runs that ended without a score ({n_lost:,}) {treatment}"] if n_lost else []
    return [*lost, f"Unfinished: {n_open:,} of {len(runs):,} runs"] if n_open else lost
