"""What each method scored on each dataset, and what its runs without a score count as.

A run that timed out, failed or has an undefined score is *lost*: that is the method's own result,
and worse than any score. An unfinished run is not known yet, and counts for nothing.
"""

import json
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from gpclust.analysis.measures import Measure
from gpclust.analysis.outputs import NOT_COMPUTED
from gpclust.analysis.sections import Cell
from gpclust.analysis.statistics import Sample, confidence_margin, rounded

ASKED = "scores asked"  # A column of runs, whose name no score can have.
CELL = ["dataset", "method"]
FLAGS = ("deterministic", "given_k", "tuned_on_labels")
LOST = ("timed_out", "failed", "undefined")
# The columns that count a cell's runs, by their outcome.
GAP_COUNTS = {f"n_{outcome}": outcome for outcome in (*LOST, "unfinished")}
COUNTS = {"n_runs": "finished", **GAP_COUNTS}


class Standings(NamedTuple):
    """A column for each method that can be ranked, and a row for each dataset that has them all."""

    ranks: pd.DataFrame
    means: pd.DataFrame  # in which a lost run has the worst score
    n_lost: pd.DataFrame


@dataclass(frozen=True, eq=False)
class Scores:
    """One measure of an experiment's runs. Every table and figure of a measure starts here."""

    name: str
    measure: Measure
    runs: pd.DataFrame
    datasets: pd.DataFrame

    @cached_property
    def lacking(self) -> list[str]:
        """The methods that do not record a measure that is asked for, as k-means has no size."""
        if self.measure.is_of_every_method or not self.measure.is_asked:
            return []
        finished = self.runs[self.runs["status"] == "finished"]
        counts = finished.groupby("method", sort=False)[self.name].count()
        return list(counts.index[counts == 0])

    @cached_property
    def outcomes(self) -> pd.DataFrame:
        """The runs that could have the measure, each with its `outcome` and `score`.

        A lost run is infinitely bad in `tested`, and as bad as the experiment's worst in
        `or_worst`. Both are null for an unfinished run, and on a dataset without any score.
        """
        runs, is_cost = self.runs[~self.runs["method"].isin(self.lacking)], self.measure.better < 0
        if self.measure.needs_labels:
            runs = runs[runs["dataset"].map(self.datasets["labels"].notna())]
        finished = runs["status"] == "finished"
        score = runs[self.name].where(np.isfinite(runs[self.name]) & finished)
        outcome = runs["status"].mask(finished & score.isna(), "undefined")
        if self.measure.is_asked:
            for index, run in runs[outcome == "undefined"].iterrows():
                # Of two joined studies, one may never have been asked for this score.
                default = "" if self.name in run[ASKED] else NOT_COMPUTED
                if json.loads(run["score_errors"]).get(self.name, default).startswith(NOT_COMPUTED):
                    outcome[index] = "unfinished"
        is_lost = outcome.isin(LOST) & score.notna().groupby(runs["dataset"]).transform("any")
        return runs[[*CELL, "seed", "status", "score_errors", "is_reference", *FLAGS]].assign(
            outcome=outcome,
            score=score,
            tested=score.mask(is_lost, np.inf if is_cost else -np.inf),
            or_worst=score.mask(is_lost, score.max() if is_cost else score.min()),
        )

    @cached_property
    def cells(self) -> pd.DataFrame:
        """A row for each dataset and method. `n_runs` counts the scores, which `mean` is of."""
        runs = self.outcomes
        counts = {name: runs["outcome"] == outcome for name, outcome in COUNTS.items()}
        lost = np.isinf(runs["tested"]).astype(float).where(runs["tested"].notna())
        groups = runs.assign(**counts, lost_share=lost).groupby(CELL, sort=False)
        parts = [
            groups[["is_reference", *FLAGS]].first(),
            groups[list(COUNTS)].sum(),
            groups["score"].agg(["mean", "std"]),
            groups[["or_worst", "lost_share"]].mean(),
        ]
        table = pd.concat(parts, axis=1).reset_index()
        margin = confidence_margin(table["std"], table["n_runs"])
        return table.assign(
            ci_low=table["mean"] - margin,
            ci_high=table["mean"] + margin,
            n_lost=table[[f"n_{outcome}" for outcome in LOST]].sum(axis=1),
            is_best=are_best(table, self.measure),
        )

    @cached_property
    def samples(self) -> dict[str, dict[str, Sample]]:
        """What is tested, by dataset and then method, of those that have a result."""
        samples: dict[str, dict[str, Sample]] = {}
        runs = self.outcomes.dropna(subset="tested")
        for (dataset, method), own in runs.groupby(CELL, sort=False)[["tested", "deterministic"]]:
            sample = Sample(own["tested"], own["deterministic"].all())
            samples.setdefault(dataset, {})[method] = sample
        return samples

    @cached_property
    def waiting(self) -> list[str]:
        """The methods of which nothing is known yet."""
        groups = self.cells.groupby("method", sort=False)
        is_waiting = (groups["lost_share"].count() == 0) & (groups["n_unfinished"].sum() > 0)
        return list(is_waiting.index[is_waiting])

    @cached_property
    def standings(self) -> Standings:
        """Leaves out the `waiting` methods, which would hold up every dataset."""
        left_out = {*self.waiting, *self.lacking}
        methods = [method for method in self.runs["method"].unique() if method not in left_out]
        table = self.cells.assign(rank=_ranks(self.cells, self.measure, rounded)).set_index(CELL)
        ranks, means, n_lost = (
            table[column].unstack().reindex(index=self.datasets.index, columns=methods)
            for column in ("rank", "or_worst", "n_lost")
        )
        whole = ranks.notna().all(axis=1) & (len(methods) > 1 or not self.waiting)
        has_score = table["n_runs"].groupby("method").sum().reindex(methods) > 0
        means.loc[:, ~has_score] = np.nan
        return Standings(ranks[whole], means[whole], n_lost[whole])


def are_best(cells: pd.DataFrame, measure: Measure) -> pd.Series:
    """Which lead their dataset, to the digits shown. If all tie, none does."""
    ranks = _ranks(cells, measure, lambda mean: float(measure.text(mean)))
    rivals = ranks.groupby(cells["dataset"])
    is_ahead = (ranks == rivals.transform("min")) & (ranks < rivals.transform("max"))
    return is_ahead & (measure.better != 0)


def _ranks(cells: pd.DataFrame, measure: Measure, rounding: Callable[[float], float]) -> pd.Series:
    """Within a dataset: by the share of lost runs, and then by the mean of the others."""
    datasets, means = cells["dataset"], cells["mean"].map(rounding, na_action="ignore")
    by_mean = (-measure.better * means.astype(float)).groupby(datasets).rank(na_option="bottom")
    by_loss = cells["lost_share"].groupby(datasets).rank(method="dense")
    return (by_loss * len(cells) + by_mean).groupby(datasets).rank()


def shown_cells(cells: pd.DataFrame, measure: Measure) -> dict[tuple[str, str], Cell]:
    """By dataset and method: the mean and deviation, or else why there is no score."""
    shown = {}
    for cell in cells.to_dict("records"):
        gaps = {gap.replace("_", " "): cell[name] for name, gap in GAP_COUNTS.items() if cell[name]}
        n_runs, n_planned = cell["n_runs"], cell["n_runs"] + sum(gaps.values())
        why = ", ".join(f"{n} {gap}" if len(gaps) > 1 else gap for gap, n in gaps.items())
        shown[cell["dataset"], cell["method"]] = Cell(
            measure.text(cell["mean"], cell["std"]) if n_runs else why,
            cell["is_best"],
            cell.get("mark", ""),
            f"[{n_runs}/{n_planned}]" if 0 < n_runs < n_planned else "",
        )
    return shown


def shown_means(
    means: pd.Series, measure: Measure, n_lost: pd.Series | None = None
) -> dict[str, Cell]:
    """Each method's mean over datasets, with † if lost runs weigh on it, and the best in bold."""
    merits = measure.better * means.dropna().map(lambda mean: float(measure.text(mean)))
    shown = {}
    for method, merit in merits.items():
        dagger = "†" if n_lost is not None and n_lost[method] else ""
        is_best = merits.max() == merit > merits.min()
        shown[method] = Cell(dagger + measure.text(means[method]), is_best)
    return shown
