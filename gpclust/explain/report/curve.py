"""The layout of a drawing of the search, generation by generation."""

from typing import NamedTuple

import numpy as np
import pandas as pd

_MOST_STEPS = 6


class Chart(NamedTuple):
    """Places are shares of an axis. A tick has its place and its text."""

    name: str
    lines: dict[str, np.ndarray]  # (points, 2), by caption
    across: list[tuple[float, str]]
    up: list[tuple[float, str]]


def charts(history: pd.DataFrame, score_name: str) -> list[Chart]:
    history = history.set_index(history["generation"] + 1).replace([np.inf, -np.inf], np.nan)
    scores = {"best": history["best_fitness"], "population mean": history["mean_fitness"]}
    counts = {"": history["n_clusters"]}
    return [_chart(score_name, scores, 0), _chart("clusters of the best", counts, 1)]


def _chart(name: str, series: dict[str, pd.Series], least_step: float) -> Chart:
    table = pd.DataFrame(series)
    x, across = _axis(table.index.to_numpy(float), 1)
    y, up = _axis(table.to_numpy(float).T, least_step)
    lines = [np.column_stack([x, line])[~np.isnan(line)] for line in y]
    return Chart(name, dict(zip(series, lines, strict=True)), across, up)


def _axis(values: np.ndarray, least_step: float) -> tuple[np.ndarray, list[tuple[float, str]]]:
    """The places of these values, between ticks at round numbers."""
    known = values[~np.isnan(values)].tolist() or [0.0]
    low, high = min(known), max(known)
    # Values that differ only in digits which a tick does not show are drawn as level.
    least = max(high / _MOST_STEPS - low / _MOST_STEPS, 1e-5 * abs(high), least_step) or 1.0
    steps = 10.0 ** np.floor(np.log10(least)) * np.array([1, 2, 5, 10])
    step = steps[steps >= least][0]
    first = int(np.floor(low / step))
    count = max(int(np.ceil(high / step)) - first, 1)
    ticks = [(k / count, f"{(first + k) * step:.6g}") for k in range(count + 1)]
    return (values / step - first) / count, ticks
