"""An experiment's outcome in a few plain sentences."""

import pandas as pd

from gpclust.analysis.notes import (
    TERMS,
    absence_note,
    lettered_methods,
    some_of,
    unscored_note,
    why_unranked,
)
from gpclust.analysis.results import Experiment
from gpclust.analysis.scores import Scores
from gpclust.analysis.sections import p_phrase, paragraph
from gpclust.analysis.statistics import ALPHA, mann_whitney, rounded
from gpclust.analysis.tables.rankings import is_behind_best, ranks
from gpclust.runtime.wording import counted, listed


def findings(experiment: Experiment) -> list[str]:
    table = ranks(experiment).frame.dropna(subset="mean_rank")
    scores, measure = experiment.ranked, experiment.ranked.measure
    if table.empty:
        result = [why_unranked(scores)]
    elif len(table) == 1:
        mean, (name,) = measure.text(table["mean"][0]), lettered_methods(table)
        result = [f"The mean {measure.word} is {mean} for {name}, the only method."]
    else:
        result = [
            f"{_winner(scores, table)} {_margin(scores, table)}",
            _the_rest(scores, table[2:]),
            _across_datasets(table),
            _on_each_dataset(scores, *table["method"][:2]),
        ]
    return list(filter(None, [*result, _gaps(experiment), _terms(experiment)]))


def _winner(scores: Scores, table: pd.DataFrame) -> str:
    measure, best = scores.measure, table.iloc[0]
    by = f"by {measure.word} ({measure.direction})" if measure.better < 0 else f"by {measure.word}"
    places = scores.standings.ranks
    so_far = "So far, " if (scores.runs["status"] == "unfinished").any() else ""
    where = places.index[0] if len(places) == 1 else counted(len(places), "dataset")
    leaders = list(table.loc[table["mean_rank"] == best["mean_rank"], "method"])
    if len(leaders) > 1:
        return f"{so_far}{some_of(leaders)} share first place {by} on {where}."
    if len(places) == 1:
        return f"{so_far}{best['method']} comes first {by} on {where}."
    wins, second = (places[best["method"]] == 1).sum(), table.iloc[1]
    return (
        f"{so_far}{best['method']} comes first {by}: its mean rank among {len(table)} methods is "
        f"{best['mean_rank']:.2f}, and that of {second['method']} is {second['mean_rank']:.2f}. "
        f"It wins on {wins} of {where}."
    )


def _margin(scores: Scores, table: pd.DataFrame) -> str:
    """Between the first two, and only from scores that both really have."""
    measure, (first, second) = scores.measure, table["method"][:2]
    ranked = scores.standings
    means = ranked.means.loc[~ranked.n_lost[[first, second]].any(axis=1), [first, second]]
    if means.empty:
        return (
            f"On no dataset do {first} and {second} both have every score, so there is no margin."
        )
    ours, theirs = means.mean()
    opening = "The"
    if len(means) < len(ranked.means):
        opening = f"On the {counted(len(means), 'dataset')} where both have every score, the"
    sentence = f"{opening} mean {measure.word} is {measure.text(ours)} for {first}"
    sentence += f" and {measure.text(theirs)} for {second}"
    if rounded(ours) == rounded(theirs):
        return f"{sentence}."
    ends = measure.better * -table.loc[1, ["difference_low", "difference_high"]].astype(float)
    lead = measure.better * (ours - theirs)
    low, high = map(measure.text, sorted(ends if lead > 0 else -ends))
    interval = f" (95% interval {low} to {high})" if low else ""
    whose = "" if lead > 0 else f" for {second}"
    return f"{sentence}, a lead{whose} of {measure.text(abs(lead))}{interval}."


def _across_datasets(table: pd.DataFrame) -> str:
    best, is_behind = table.iloc[0], is_behind_best(table)
    if pd.isna(best["friedman_p"]):
        return ""
    if best["friedman_p"] >= ALPHA:
        p = p_phrase(best["friedman_p"])
        return f"Over {counted(best['n_datasets'], 'dataset')}, this order could be chance ({p})."
    behind, level = list(table["method"][is_behind]), list(table["method"][~is_behind][1:])
    if not behind:
        return f"Over the datasets the methods differ, but none is clearly behind {best['method']}."
    sentence = f"Over the datasets, {best['method']} ranks significantly ahead of {some_of(behind)}"
    return sentence + (f"; its lead over {some_of(level)} could be chance." if level else ".")


def _on_each_dataset(scores: Scores, first: str, second: str) -> str:
    verdicts: dict[str, list[str]] = {"better": [], "worse": [], "level": [], "open": []}
    are_constants, seeds = True, set()
    for dataset in scores.standings.ranks.index:
        pair = scores.samples[dataset][first], scores.samples[dataset][second]
        ours, theirs = (sample.scores for sample in pair)
        outcome, verdict = mann_whitney(*pair), "open"
        is_certain = all(sample.deterministic for sample in pair)
        are_constants &= is_certain
        if len({*ours, *theirs}) == 1:
            verdict = "level"
        elif is_certain or outcome.p < ALPHA:
            is_higher = ours[0] > theirs[0] if is_certain else outcome.direction > 0
            verdict = "better" if is_higher == (scores.measure.better > 0) else "worse"
        else:
            seeds |= {len(sample.scores) for sample in pair if not sample.deterministic}
        verdicts[verdict].append(dataset)
    how = "" if are_constants else "significantly "
    words = {
        "better": f"{how}better",
        "worse": "worse" if verdicts["better"] else f"{how}worse",
        "level": "exactly level",
    }
    parts = [f"{word} on {_where(verdicts[key])}" for key, word in words.items() if verdicts[key]]
    sentences = [f"Against {second}, {first} is {listed(parts)}."] if parts else []
    if verdicts["open"]:
        subject = "the seeds were"
        if len(seeds) == 1:
            subject = "one seed was" if seeds == {1} else f"{max(seeds)} seeds were"
        names = "them" if parts else f"{first} and {second}"
        sentences.append(
            f"On {some_of(verdicts['open'])}, {subject} too few to tell {names} apart."
        )
    return " ".join(sentences)


def _where(datasets: list[str]) -> str:
    return datasets[0] if len(datasets) == 1 else counted(len(datasets), "dataset")


def _the_rest(scores: Scores, rest: pd.DataFrame) -> str:
    """A mean that lost runs weigh on is no measured score, so it is left to the tables."""
    measure = scores.measure
    names = [
        row["method"] + ("" if row["n_lost"] else f" ({measure.text(row['mean'])})")
        for row in rest.to_dict("records")
    ]
    verb = "come" if len(names) > 1 else "comes"
    return f"After those two {verb} {some_of(names)}." if names else ""


def _gaps(experiment: Experiment) -> str:
    scores = experiment.ranked
    sentences = [unscored_note(experiment, [scores.name])]
    if scores.cells["lost_share"].any():
        sentences.append("A run that ended without a score ranks below any that has one.")
    if 0 < len(scores.waiting) < scores.cells["method"].nunique():
        sentences.append(f"Nothing is known yet of {some_of(scores.waiting)}.")
    return paragraph(*sentences, absence_note(experiment))


def _terms(experiment: Experiment) -> str:
    runs, sentences = experiment.runs, []
    for flag in ("given_k", "tuned_on_labels"):
        _, advantage = TERMS[flag]
        names = list(runs.loc[runs[flag], "method"].unique())
        if 0 < len(names) < runs["method"].nunique():
            sentences.append(f"{some_of(names)} {'were' if len(names) > 1 else 'was'} {advantage}")
    return f"The terms were not equal: {'; '.join(sentences)}." if sentences else ""
