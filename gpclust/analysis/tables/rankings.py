"""The methods across datasets, a row for each: their wins, their mean ranks, and their times."""

from functools import lru_cache

import numpy as np
import pandas as pd

from gpclust.analysis import notes
from gpclust.analysis.measures import Measure
from gpclust.analysis.results import Experiment
from gpclust.analysis.scores import CELL, shown_means
from gpclust.analysis.sections import (
    Cell,
    Column,
    Section,
    Table,
    TextColumn,
    number,
    p_cell,
    p_phrase,
)
from gpclust.analysis.statistics import ALPHA, confidence_margin, friedman
from gpclust.runtime.wording import counted

_RANK = Measure("Mean rank", 2, better=-1)
_SHORTEST_SECONDS = 1e-4  # A geometric mean cannot take 0.


def wins(experiment: Experiment) -> Table:
    """The paper's Table 9. A shared first place is a tie for each, and a win for none."""
    places, measure = experiment.ranked.standings.ranks, experiment.ranked.measure
    frame, title = experiment.method_rows(), f"Wins in {experiment.name}"
    methods = frame["method"]
    first = places.eq(places.min(axis=1), axis=0).reindex(columns=methods, fill_value=False)
    alone = first.sum(axis=1) == 1
    counts = methods.map(first[alone].sum())
    frame = frame.assign(
        n_datasets=len(places),
        wins=counts,
        ties=methods.map(first[~alone].sum()),
        datasets_won=[", ".join(places.index[first[method] & alone]) for method in methods],
    )
    if places.empty:
        return _unranked(experiment, frame, title)
    columns = [
        notes.method_column(frame),
        Column("Wins", [Cell(str(n), counts.max() == n > counts.min()) for n in counts]),
        Column("Ties", frame["ties"]),
        TextColumn("Won on", frame["datasets_won"]),
    ]
    note = (
        f"Of {counted(len(places), 'dataset')}, those on which a method has the {measure.best} "
        f"mean {measure.word}, significant or not. A tie is a shared first place."
    )
    remarks = [note, *notes.ranking_notes(experiment), notes.terms_note(experiment)]
    return Table(frame, [Section(title, columns, remarks)])


@lru_cache(maxsize=4)  # A figure and the findings use it too.
def ranks(experiment: Experiment) -> Table:
    """Mean ranks with Friedman's and Nemenyi's tests, the best first."""
    frame, title = _ranks_frame(experiment), f"Mean ranks in {experiment.name}"
    if not frame["n_datasets"].any():
        return _unranked(experiment, frame, title)
    measure, best, by_method = experiment.ranked.measure, frame.iloc[0], frame.set_index("method")
    means = shown_means(by_method["mean"], measure, by_method["n_lost"])
    is_first = frame["mean_rank"].eq(best["mean_rank"]) & frame["mean_rank"].lt(
        frame["mean_rank"].max()
    )
    places = [
        text or "not ranked" for text in map(_RANK.text, frame["mean_rank"], frame["rank_std"])
    ]
    columns = [
        notes.method_column(frame),
        Column(_RANK.heading, map(Cell, places, is_first)),
        Column(_mean_heading(measure), [means.get(name, "no score") for name in frame["method"]]),
    ]
    about = (
        f"Ranks by mean {measure.word} ({measure.direction}) on "
        f"{counted(best['n_datasets'], 'dataset')}; 1 is the best, and tied methods share their "
        "ranks."
    )
    if frame["difference"].notna().any():
        columns.append(Column("Difference", map(measure.text, frame["difference"])))
        where = " on which neither has a run without a score" if frame["n_lost"].any() else ""
        about += (
            f" Difference: a method's {measure.word} less that of {best['method']}, averaged over "
            f"datasets{where}."
        )
    if frame["difference_low"].notna().any():
        ends = frame[["difference_low", "difference_high"]].map(measure.text).to_numpy()
        columns.append(Column("95% interval", [f"{a} to {b}" if a else "" for a, b in ends]))
    tests = "Friedman's test needs two methods and two datasets."
    if pd.notna(best["friedman_p"]):
        _, *others = map(p_cell, frame["nemenyi_p"], is_behind_best(frame))
        columns.append(Column("p", ["", *others]))
        tests = (
            "± is the standard deviation. Friedman's test of any difference: "
            f"{p_phrase(best['friedman_p'])}, Kendall's W = {best['kendalls_w']:.2f}. If p is "
            f"below {ALPHA}, mean ranks more than {best['critical_difference']:.2f} apart differ "
            f"by Nemenyi's test, whose p is against {best['method']}."
        )
    gaps = notes.ranking_notes(experiment, shows_means=True)
    return Table(
        frame, [Section(title, columns, [about, tests, *gaps, notes.terms_note(experiment)])]
    )


def is_behind_best(frame: pd.DataFrame) -> pd.Series:
    """Which rows of `ranks` are significantly behind the first."""
    return (frame["nemenyi_p"] < ALPHA) & (frame["friedman_p"] < ALPHA)


def _ranks_frame(experiment: Experiment) -> pd.DataFrame:
    places, means, n_lost = experiment.ranked.standings
    tests, frame = friedman(places), experiment.method_rows()
    methods, is_cost = frame["method"], experiment.ranked.measure.better < 0
    frame = frame.assign(
        n_datasets=len(places),
        mean_rank=methods.map(places.mean()).astype(float),
        mean=methods.map(means.mean()).astype(float),
        nemenyi_p=methods.map(tests.nemenyi_p).astype(float),
        friedman_p=tests.friedman_p,
        critical_difference=tests.critical_difference,
        rank_std=methods.map(places.std()).astype(float),
        kendalls_w=tests.kendalls_w,
        n_lost=methods.map(n_lost.sum()).fillna(0).astype(int),
    ).sort_values(["mean_rank", "mean"], ascending=[True, is_cost], ignore_index=True)
    # Each method's mean less the first's, over the datasets on which neither lost a run.
    whole, first = means.where(n_lost == 0), frame["method"][0]
    gaps = whole.sub(whole.get(first, np.nan), axis=0).drop(columns=first, errors="ignore")
    mean = frame["method"].map(gaps.mean()).astype(float)
    margin = frame["method"].map(confidence_margin(gaps.std(), gaps.count())).astype(float)
    return frame.assign(
        difference=mean, difference_low=mean - margin, difference_high=mean + margin
    )


def times(experiment: Experiment) -> Table:
    """What each method's score costs in time, the fastest first."""
    frame, measure = _times_frame(experiment), experiment.ranked.measure
    title = f"Run time against {measure.word} in {experiment.name}"
    if frame["mean"].isna().all():
        return _unranked(experiment, frame, title)
    daggers, bounds = (
        np.where(frame["n_lost"], "†", ""),
        np.where(frame["seconds_at_least"], "≥", ""),
    )
    means = (daggers + frame["mean"].map(measure.text)).where(frame["mean"].notna(), "no score")
    columns = [
        TextColumn("Method", map(Cell, notes.lettered_methods(frame), frame["unbeaten"])),
        Column(_mean_heading(measure), means),
        Column("Seconds", bounds + frame["seconds"].map(number, decimals=3)),
        Column("On its slowest dataset", bounds + frame["seconds_most"].map(number, decimals=2)),
    ]
    remarks = [
        "Seconds is the geometric mean over datasets of a fit's mean wall time. GP methods are "
        "handed the neighbour tables. Bold: no faster method scores as well.",
        *notes.ranking_notes(experiment, shows_means=True),
        notes.terms_note(experiment),
    ]
    if frame["seconds_at_least"].any():
        remarks.append(
            "≥: a run that timed out counts with its limit, and one that failed with the longest "
            "time of any. For the bold, its method is slower than all that always finished."
        )
    if (experiment.runs["parallelism"] == "generations").any():
        remarks.append("Some fits shared their workers with others, so their times do not compare.")
    return Table(frame, [Section(title, columns, remarks)])


def _times_frame(experiment: Experiment) -> pd.DataFrame:
    runs, (_, means, n_lost) = experiment.runs, experiment.ranked.standings
    # Failing must not save a method time.
    seconds = runs["seconds"].mask(runs["status"] == "failed", runs["seconds"].max())
    seconds = seconds.groupby([runs[key] for key in CELL]).mean().unstack()
    seconds = seconds.reindex_like(means).dropna().clip(lower=_SHORTEST_SECONDS)
    is_stopped = runs["status"].isin(["timed_out", "failed"]) & runs["dataset"].isin(seconds.index)
    frame = experiment.method_rows()
    methods = frame["method"]
    frame = frame.assign(
        mean=methods.map(means.loc[seconds.index].mean()).astype(float),
        seconds=methods.map(np.exp(np.log(seconds).mean())).astype(float),
        seconds_most=methods.map(seconds.max()).astype(float),
        n_lost=methods.map(n_lost.loc[seconds.index].sum()).fillna(0).astype(int),
        seconds_at_least=methods.isin(runs.loc[is_stopped, "method"]),
    )
    # A method that was stopped might have taken any time, so it counts as the slowest.
    order = frame.assign(merit=experiment.ranked.measure.better * frame["mean"])
    order = order.sort_values(
        ["seconds_at_least", "seconds", "merit"], ascending=[True, True, False]
    )
    best_of_faster = order["merit"].fillna(-np.inf).cummax().shift(fill_value=-np.inf)
    frame["unbeaten"] = order["merit"] > best_of_faster
    return frame.loc[order.index].sort_values("seconds", kind="stable", ignore_index=True)


def _mean_heading(measure: Measure) -> str:
    return f"Mean {measure.word}{measure.arrow}"


def _unranked(experiment: Experiment, frame: pd.DataFrame, title: str) -> Table:
    """Where no dataset has all the methods, notes stand in for the table."""
    remarks = [notes.why_unranked(experiment.ranked), *notes.ranking_notes(experiment)]
    return Table(frame, [Section(title, [], remarks)])
