"""What a reader must know beside a table: its gaps, and on what terms each method ran.

A note is empty where there is nothing to say.
"""

from collections.abc import Sequence
from functools import lru_cache

import pandas as pd

from gpclust.analysis.measures import LOWER_IS_BETTER
from gpclust.analysis.results import Experiment
from gpclust.analysis.scores import GAP_COUNTS, Scores
from gpclust.analysis.sections import TextColumn, paragraph
from gpclust.runtime.wording import counted, listed

LOST_IN_MEANS = "†: in this mean, a run without a score counts as the experiment's worst score."
# Each flag's letter and meaning.
TERMS = {
    "deterministic": ("D", "deterministic, so run once"),
    "given_k": ("K", "given the number of clusters"),
    "tuned_on_labels": ("L", "tuned on the true labels"),
}
_LOST = "A run that timed out, failed or has an undefined score is worse than any score"
_ONE_HOT = "one-hot, "
_MOST_NAMED = 5


def some_of(names: Sequence[str]) -> str:
    """A list short enough for a sentence."""
    more = len(names) - _MOST_NAMED
    return listed([*names[:_MOST_NAMED], f"{more:,} more"] if more > 1 else names)


def lettered_methods(rows: pd.DataFrame) -> list[str]:
    """Each row's method, with a letter for each way in which it is not like the others."""
    names = []
    for row in rows[["method", *TERMS]].to_dict("records"):
        letters = ", ".join(letter for flag, (letter, _) in TERMS.items() if row[flag])
        names.append(f"{row['method']} ({letters})" if letters else row["method"])
    return names


def method_column(rows: pd.DataFrame) -> TextColumn:
    return TextColumn("Method", lettered_methods(rows))


def letters_note(rows: pd.DataFrame) -> str:
    """The key to the letters of these rows' methods."""
    return paragraph(
        *(f"{key}: {text}." for flag, (key, text) in TERMS.items() if rows[flag].any())
    )


@lru_cache(maxsize=4)  # Most tables have this note.
def terms_note(experiment: Experiment) -> str:
    """The key to the letters, and what data each method was given."""
    runs = experiment.runs[["dataset", "method", "preparation"]].drop_duplicates()
    runs = runs[runs["preparation"] != ""]
    methods_given: dict[str, list[str]] = {}
    for method, own in runs.groupby("method", sort=False)["preparation"]:
        texts = own.str.removeprefix(_ONE_HOT).unique()
        given = " or ".join(texts) if len(texts) <= 2 else f"one of {len(texts)} preparations"
        given += ", by dataset" if len(texts) > 1 else ""
        methods_given.setdefault(given, []).append(method)
    n_methods = experiment.runs["method"].nunique()
    parts = [
        f"{given} ({'every method' if len(methods) == n_methods else some_of(methods)})"
        for given, methods in methods_given.items()
    ]
    if len(parts) > 2 * _MOST_NAMED:
        parts[2 * _MOST_NAMED :] = ["the summary has the rest"]
    sentences = [letters_note(experiment.runs), f"Data given: {'; '.join(parts)}." if parts else ""]
    # Whether there are categories is the dataset's doing, so that is said once.
    is_encoded = runs["preparation"].str.startswith(_ONE_HOT)
    if is_encoded.any():
        with_categories = runs["dataset"].isin(runs.loc[is_encoded, "dataset"])
        others = list(runs.loc[with_categories & ~is_encoded, "method"].unique())
        unless = f", except for {some_of(others)}" if others else ""
        sentences.append(f"Categories are one-hot{unless}.")
    return paragraph(*sentences)


def scores_note(experiment: Experiment, names: Sequence[str]) -> str:
    measures, sentences = [experiment.measures[name] for name in names], []
    if len(measures) > 1:
        any_lower = any(measure.better < 0 for measure in measures)
        unless = f", but lower where marked {LOWER_IS_BETTER}" if any_lower else ""
        sentences.append(f"Higher scores are better{unless}.")
    several = list(experiment.datasets.query("n_labellings > 1").index)
    if several and any(measure.needs_labels for measure in measures):
        sentences.append(f"On {some_of(several)} a run's score is its best over the labellings.")
    return paragraph(*sentences)


def gap_notes(experiment: Experiment, names: Sequence[str], shows_means: bool = True) -> list[str]:
    """For a table of these measures on each dataset."""
    cells = pd.concat([experiment.scores[name].cells for name in names])
    sentences = [unscored_note(experiment, names)]
    if cells["lost_share"].any():
        sentences.append(f"{_LOST}, in tests and in choosing the best.")
    if shows_means and cells.loc[cells["n_runs"] > 0, list(GAP_COUNTS)].any(axis=None):
        sentences.append("[2/3] marks a mean of 2 runs of 3.")
    return [absence_note(experiment), paragraph(*sentences)]


def ranking_notes(experiment: Experiment, shows_means: bool = False) -> list[str]:
    """For a table that ranks the methods over datasets."""
    cells, waiting = experiment.ranked.cells, experiment.ranked.waiting
    sentences = [unscored_note(experiment, [experiment.ranked.name])]
    if cells["lost_share"].any():
        behind = "its method ranks behind all that have a smaller share of such runs"
        sentences += [f"{_LOST}: on that dataset {behind}.", LOST_IN_MEANS if shows_means else ""]
    if waiting:
        sentences.append(f"With no result yet, and so not ranked: {some_of(waiting)}.")
    if cells.loc[~cells["method"].isin(waiting), "lost_share"].isna().any():
        sentences.append(
            "A dataset counts once it has a score, and a result of every ranked method."
        )
    absence = absence_note(experiment)
    if absence:
        absence += " Only the datasets that have every method count here."
    return [absence, paragraph(*sentences)]


def why_absent(scores: Scores) -> str:
    """Of a measure that no run could have."""
    subject = "The methods have" if scores.lacking else "Data without labels has"
    return f"{subject} no {scores.measure.word}"


def why_unranked(scores: Scores) -> str:
    if scores.outcomes.empty:
        return f"{why_absent(scores)}, so the methods cannot be ranked."
    return "No dataset has a score for every method, so the methods cannot be ranked."


@lru_cache(maxsize=4)
def absence_note(experiment: Experiment) -> str:
    """Which methods were never to run on which datasets."""
    parts = []
    for method, own in experiment.runs.groupby("method", sort=False)["dataset"]:
        lacking = experiment.datasets.index.difference(own, sort=False)
        if len(lacking) > _MOST_NAMED:
            parts.append(f"{method} on {counted(len(lacking), 'dataset')}")
        elif len(lacking):
            parts.append(f"{method} on {listed(lacking)}")
    if len(parts) > _MOST_NAMED:
        parts[_MOST_NAMED:] = [f"and {len(parts) - _MOST_NAMED} more with gaps"]
    return f"There are no runs of {'; '.join(parts)}." if parts else ""


def unscored_note(experiment: Experiment, names: Sequence[str]) -> str:
    """How many runs lack one of these measures, why, and whose they are."""
    alike: dict[str, list[str]] = {}
    for scores in (experiment.scores[name] for name in names):
        if scores.lacking:
            text = f"not recorded for {some_of(scores.lacking)}"
            alike.setdefault(text, []).append(scores.measure.word)
        finished = scores.outcomes[scores.outcomes["status"] == "finished"]
        for outcome, phrase in (("undefined", "undefined"), ("unfinished", "not yet computed")):
            own = finished[finished["outcome"] == outcome]
            if len(own):
                text = f"{phrase} for {counted(len(own), 'run')} ({_whose(own)})"
                alike.setdefault(text, []).append(scores.measure.word)
    sentences = [
        f"The {listed(words)} {'are' if len(words) > 1 else 'is'} {text}."
        for text, words in alike.items()
    ]
    return paragraph(status_note(experiment.runs), *sentences)


def status_note(runs: pd.DataFrame) -> str:
    """How many runs did not finish, why, and whose they are."""
    parts = []
    for status in ("timed_out", "failed", "unfinished"):
        own, phrase = runs[runs["status"] == status], status.replace("_", " ")
        if status == "unfinished":
            phrase = "is unfinished" if len(own) == 1 else "are unfinished"
        elif status == "timed_out" and own["seconds"].nunique() == 1:
            phrase += f" after {own['seconds'].max():g} s"
        if len(own):
            parts.append(f"{len(own):,} {phrase} ({_whose(own)})")
    return f"Of {counted(len(runs), 'run')}, {listed(parts)}." if parts else ""


def _whose(runs: pd.DataFrame) -> str:
    counts = runs["method"].value_counts(sort=False).sort_values(ascending=False, kind="stable")
    if len(counts) == 1:
        return f"{counts.index[0]} on {some_of(list(runs['dataset'].unique()))}"
    parts = [f"{count:,} of {method}" for method, count in counts.items()]
    if len(parts) > _MOST_NAMED + 1:
        parts[_MOST_NAMED:] = [f"{counts.iloc[_MOST_NAMED:].sum():,} of other methods"]
    return listed(parts)
