"""Whether clusters are better than those that can be found in structureless data."""

from typing import NamedTuple, Self

import numpy as np
import pandas as pd
from sklearn.metrics import adjusted_rand_score

from gpclust.auto.trust import splits
from gpclust.auto.trust.reference import FEW_VALUES, Reference
from gpclust.auto.trust.samples import sample_size, shuffled
from gpclust.runtime.blas import one_blas_thread
from gpclust.runtime.row_hashes import row_hashes

VERDICTS = ("clear", "weak", "none")
_REASONS = {
    "clear": "These clusters are much better separated than those found in similar data that has "
    "no groups.",
    "weak": "These clusters are more distinct than those found in similar data that has no groups, "
    "but the gaps between them are not clear.",
    "none": "Similar data that has no groups splits into clusters about as well as this does.",
}
_FEWEST_ROWS, _MOST_COLUMNS = 20, 200
_FIRST_DRAWS, _MOST_DRAWS, _DOUBT = 5, 16, 3.0
_LEAKY_ROWS = 5  # are added to every leak, so that a leak of none is not infinitely good
_LEAST_SPREADS = np.array([0.03, 0.003])
_LEAST_AGREEMENT = 0.2
# In standard deviations of the structureless tables' measures.
_WEAK, _CLEAR = 2.5, 5.0
_CLEAR_RATIO = 2.0


class Verdict(NamedTuple):
    word: str
    reason: str


class Leads(NamedTuple):
    """How much lower the clusters' leak and sum of squares are than on structureless tables."""

    ratios: np.ndarray
    deviations: np.ndarray

    @classmethod
    def of(cls, measures: np.ndarray, structureless: list[np.ndarray]) -> Self:
        logs = np.log(structureless)
        leads = logs.mean(axis=0) - np.log(measures)
        return cls(np.exp(leads), leads / np.hypot(logs.std(axis=0, ddof=1), _LEAST_SPREADS))

    def word(self, factor: float = 1.0) -> str:
        deviations = factor * self.deviations
        if deviations[0] >= _CLEAR and self.ratios[0] >= _CLEAR_RATIO:
            return "clear"
        return "weak" if deviations.max() >= _WEAK else "none"


def judge(rows: np.ndarray, labels: np.ndarray, sources: np.ndarray | None = None) -> Verdict:
    """The verdict on `labels`. Columns with the same `sources` entry are one one-hot category."""
    sample = _sample(rows)
    if len(sample) < _FEWEST_ROWS:
        return Verdict("none", "There are too few rows to tell clusters from chance.")
    if len(np.unique(labels[sample])) < 2 or not np.ptp(rows[sample], axis=0).any():
        return Verdict("none", "All or nearly all of the rows are in one cluster.")
    with one_blas_thread():
        word = _leads(rows[sample], pd.factorize(labels[sample])[0], sources).word()
    return Verdict(word, _REASONS[word])


def _leads(rows: np.ndarray, labels: np.ndarray, sources: np.ndarray | None) -> Leads:
    random = np.random.default_rng(0)
    columns = np.flatnonzero(np.ptp(rows, axis=0))
    if len(columns) > _MOST_COLUMNS:
        columns = np.sort(random.choice(columns, _MOST_COLUMNS, replace=False))
    reference = Reference(
        rows[:, columns], columns if sources is None else sources[columns], random
    )
    # Tiny clusters add little to either measure, so they must not add to the reference's task.
    shares = np.bincount(labels) / len(labels)
    count = int(np.clip(np.rint(np.exp(-shares @ np.log(shares))), 2, len(rows) // 4))
    floor = np.array([min(_LEAKY_ROWS / len(rows), 0.01), 0])
    measures = floor + _measures(reference.points, labels, count)
    drawn: list[np.ndarray] = []
    for size in (_FIRST_DRAWS, _MOST_DRAWS):
        while len(drawn) < size:
            drawn.append(floor + _best_found(reference.draw(), count, random))
        leads = Leads.of(measures, drawn)
        if leads.word(_DOUBT) == leads.word(1 / _DOUBT):
            break
    return leads


def _measures(points: np.ndarray, labels: np.ndarray, count: int) -> tuple[float, float]:
    """Labels get the polish that the reference's do, but no credit if it makes other clusters."""
    largest = np.argsort(-np.bincount(labels), kind="stable")[:count]
    squares, settled = splits.settle(points, splits.means_of(points, labels)[largest])
    if adjusted_rand_score(labels, settled) < _LEAST_AGREEMENT:
        squares = (points**2).sum()
    return splits.leak(splits.neighbors_of(points, count), labels), squares


def _best_found(points: np.ndarray, count: int, random: np.random.Generator) -> tuple[float, float]:
    neighbors = splits.neighbors_of(points, count)
    squares, compact = splits.compact_split(points, count, random)
    linked = splits.linked_split(neighbors, count)
    return min(splits.leak(neighbors, compact), splits.leak(neighbors, linked)), squares


def _sample(rows: np.ndarray) -> np.ndarray:
    """Equal rows of measurements are copies, and count once. Rows of levels are equal by chance."""
    order, size = shuffled(rows), sample_size(rows.shape[1])
    distinct = order[~pd.Index(row_hashes(rows)[order]).duplicated()][:size]
    n_values = 1 + (np.diff(np.sort(rows[distinct], axis=0), axis=0) > 0).sum(axis=0)
    are_copies = (n_values > max(FEW_VALUES, len(distinct) / 2)).sum() > 1
    return distinct if are_copies else order[:size]
