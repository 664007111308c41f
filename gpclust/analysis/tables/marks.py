"""Means with a mark for each significant difference from the reference method."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import pandas as pd

from gpclust.analysis.results import Experiment
from gpclust.analysis.scores import COUNTS, FLAGS, GAP_COUNTS
from gpclust.analysis.sections import paragraph, typed_frame
from gpclust.analysis.statistics import (
    ALPHA,
    Outcome,
    Sample,
    cliffs_delta,
    mann_whitney,
    student_t,
)

_MARKS = {1: "+", -1: "-", 0: ""}
_COLUMNS = {
    **dict.fromkeys(("experiment", "dataset", "method", "measure"), "str"),
    **dict.fromkeys(("is_reference", *FLAGS), "bool"),
    **{"n_runs": "int64", "mean": "float64", "test": "str"},
    **{"p": "float64", "cliffs_delta": "float64", "mark": "str"},
    **dict.fromkeys(("std", "ci_low", "ci_high"), "float64"),
    "is_best": "bool",
    **dict.fromkeys(("direction", *GAP_COUNTS), "int64"),
}


class PairTest(NamedTuple):
    name: str
    run: Callable[[Sample, Sample], Outcome]


class Tally(NamedTuple):
    better: int
    worse: int
    tested: int


MANN_WHITNEY = PairTest("Mann-Whitney test", mann_whitney)
STUDENT = PairTest("Student's t-test", student_t)


def marked_means(
    experiment: Experiment, names: Sequence[str], test: PairTest = MANN_WHITNEY
) -> pd.DataFrame:
    """A row for each dataset, method and measure that it could have."""
    rows = [row for name in names for row in _rows(experiment, name, test)]
    rows.sort(key=lambda row: experiment.datasets.index.get_loc(row["dataset"]))
    return typed_frame(rows, _COLUMNS)


@lru_cache(maxsize=32)  # Several tables show the same tests.
def _rows(experiment: Experiment, name: str, test: PairTest) -> list[dict[str, object]]:
    scores, better = experiment.scores[name], experiment.measures[name].better
    rows = scores.cells.to_dict("records")
    for row in rows:
        samples = scores.samples.get(row["dataset"], {}) if better else {}
        own, reference = samples.get(row["method"]), samples.get(experiment.reference)
        outcome, delta = Outcome(), np.nan
        if own and reference and not row["is_reference"]:
            outcome, delta = test.run(own, reference), cliffs_delta(own, reference)
        mark = _MARKS[better * outcome.direction] if outcome.p < ALPHA else ""
        row.update(experiment=experiment.name, measure=name, direction=better)
        row.update(test=outcome.test, p=outcome.p, cliffs_delta=delta, mark=mark)
    return rows


def tally(rows: pd.DataFrame) -> Tally:
    marks = rows["mark"]
    return Tally((marks == "+").sum(), (marks == "-").sum(), (rows["test"] != "none").sum())


def marks_note(experiment: Experiment, test: PairTest = MANN_WHITNEY) -> str:
    return (
        "Mean ± standard deviation over runs, with a dataset's best in bold. + is significantly "
        f"better than {experiment.reference}, and - is worse, by a two-sided {test.name} at "
        f"{ALPHA:.0%} with no adjustment for the number of tests."
    )


def untested_note(table: pd.DataFrame) -> str:
    rivals = table[~table["is_reference"] & (table["direction"] != 0)]
    if rivals.empty:
        return "There is only one method, so there is nothing to test."
    notes = []
    if rivals["cliffs_delta"].isna().any():
        notes.append("Nothing is tested where a method or the reference has no result.")
    if (table["test"] == "sign").any():
        notes.append("A deterministic method's one score meets the other's runs in a sign test.")
    if (rivals.dropna(subset="cliffs_delta")["test"] == "none").any():
        notes.append("Nothing is tested between two deterministic methods, or with a single seed.")
    if table.loc[~table["deterministic"], list(COUNTS)].sum(axis=1).between(2, 5).any():
        notes.append("A mark takes about 4 seeds a method, or 6 against a deterministic one.")
    return paragraph(*notes)
