"""Finding the test that best parts the classes of some rows."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gpclust.gp.expression import Formula, walk
from gpclust.gp.formula import evaluate
from gpclust.methods.rules.model import Above, Among, Test
from gpclust.methods.rules.sums.rounding import rounded_sum, rounded_threshold
from gpclust.methods.rules.sums.scoring import best_cuts, fit_sums, split_loss
from gpclust.methods.rules.sums.terms import MARGIN_WEIGHT, TermProblem, Terms, evolve_terms
from gpclust.methods.rules.table import SearchTable
from gpclust.methods.rules.thresholds import roundest
from gpclust.runtime.budgets import Budget
from gpclust.tables.kinds.dates import Date
from gpclust.tables.kinds.ordered import Ordered

_SAMPLE_ROWS = 400
_MOST_COLUMNS = 40
_FEWEST_ROWS = 20  # A sum fitted to fewer rows than this would describe only those.


class Proposal(NamedTuple):
    test: Test
    holds: np.ndarray  # for every row of the table
    cost: float  # its loss, and the charges for its length


class Splitter:
    """Proposes tests for some `rows` of a table, which have at least two `classes`."""

    def __init__(self, table: SearchTable, rows: np.ndarray, classes: np.ndarray) -> None:
        self._table, self._rows = table, rows
        self._classes = np.unique(classes, return_inverse=True)[1]
        self.charge = mention_charge(table, len(rows))
        self._sample = _sample(self._classes)
        values = table.cells[np.ix_(table.numeric, rows[self._sample])]
        loss, low, high = best_cuts(values, self._classes[self._sample]).T
        # Of equally good columns, that with the widest gap comes first.
        order = np.lexsort(((low - high) / np.ptp(values, axis=1), loss.round(6)))
        self._ranked = table.numeric[order[np.isfinite(loss[order])]]

    def plain(self) -> Proposal | None:
        """The best test of one column."""
        formulas = [f"F{column}" for column in self._ranked[:4]]
        values = self._table.cells[np.ix_(self._ranked[:4], self._rows)]
        losses = best_cuts(values, self._classes)[:, 0].round(6)
        above = self._above(formulas[losses.argmin()]) if formulas else None
        return cheapest(above, *map(self._among, self._table.categorical))

    def evolved(self, seed: int, known: list[Terms], budget: Budget) -> Proposal | None:
        """The best threshold on a sum. The search's finalists join the `known` sets of terms."""
        columns = np.array([column for column in self._ranked if self._can_add(column)])
        columns = columns[:_MOST_COLUMNS]
        if len(self._rows) < _FEWEST_ROWS or len(columns) < 2:
            return None
        cells = self._table.cells[columns]
        # A ratio means little if its divisor can be 0 or change sign.
        can_divide = (cells.min(axis=1) > 0) | (cells.max(axis=1) < 0)
        charge = self.charge * len(self._sample) / len(self._rows)
        values, classes = cells[:, self._rows[self._sample]], self._classes[self._sample]
        problem = TermProblem(columns, values, can_divide, classes, charge)
        known += evolve_terms(problem, seed, budget) if budget.left else []
        return self._weighted(known) if known else None

    def _can_add(self, column: int) -> bool:
        return not isinstance(self._table.kinds[column], Date | Ordered)

    def _values(self, formula: Formula) -> np.ndarray:
        return evaluate(formula, lambda terminal: self._table.cells[int(terminal[1:])])

    def _weighted(self, candidates: Sequence[Terms]) -> Proposal | None:
        """The best of these sets of terms, once each is weighted with care, on all the rows."""
        distinct = list(dict.fromkeys(term for terms in candidates for term in terms))
        values = np.array([self._values(term)[self._rows] for term in distinct])
        sums = np.full((len(candidates), max(map(len, candidates))), -1)
        for line, terms in zip(sums, candidates, strict=True):
            line[: len(terms)] = [distinct.index(term) for term in terms]
        losses, weights = fit_sums(values.copy(), sums, self._classes, n_steps=10)
        mentions = [sum(isinstance(n, str) for t in terms for n in walk(t)) for terms in candidates]
        costs = losses[:, 0] + MARGIN_WEIGHT * losses[:, 1]
        best = int(np.argmin(costs + self.charge * np.array(mentions)))
        width = len(terms := candidates[best])
        if not (np.isfinite(weights[best]).all() and weights[best].any()):
            return None
        chosen = values[sums[best, :width]], weights[best, :width]
        return self._above(rounded_sum(terms, *chosen, self._classes))

    def _above(self, formula: Formula) -> Proposal | None:
        taken = self._values(formula)
        cut = best_cuts((values := taken[self._rows])[None], self._classes)[0]
        if not (np.isfinite(cut).all() and np.isfinite(values).all()):
            return None
        test = Above(formula, rounded_threshold(values, self._classes, cut, taken))
        if not self._can_add(column := test.columns[0]):
            test = Above(formula, roundest(cut[1], cut[2], self._table.kinds[column])[0])
        # A formula of one column, such as 1 over it, is still no plain threshold.
        length = len(test.columns) + (0 if isinstance(formula, str) else 0.5)
        return self._proposal(test, self.charge * length)

    def _among(self, column: int) -> Proposal | None:
        """The best set of those found by ranking the categories by their share of one class."""
        codes, places = np.unique(self._table.cells[column, self._rows], return_inverse=True)
        if len(codes) < 2:
            return None
        largest = np.argsort(-np.bincount(self._classes), kind="stable")[:8]
        counts = [np.bincount(places, self._classes == label) for label in largest]
        shares = np.array(counts) / np.bincount(places)
        cuts = best_cuts(shares[:, places], self._classes)
        if not np.isfinite(cuts[best := cuts[:, 0].argmin(), 0]):
            return None
        is_listed = shares[best] > cuts[best, 1]
        # Gaps and rare values cannot be listed. Otherwise the shorter list is.
        if is_listed[0] if codes[0] < 0 else is_listed.mean() > 0.5:
            is_listed = ~is_listed
        test = Among(column, tuple(codes[is_listed].astype(int).tolist()))
        return self._proposal(test, self.charge + np.log(2) * (len(codes) - 2))

    def _proposal(self, test: Test, charges: float) -> Proposal:
        holds = self._table.holds(test)
        return Proposal(test, holds, split_loss(holds[self._rows], self._classes) + charges)


def mention_charge(table: SearchTable, n_rows: int) -> float:
    """In nats: about what the best of many columns gains by chance, and more on many rows."""
    return 1 + 0.5 * np.log(len(table.numeric) + 1) + 0.005 * n_rows


def cheapest(*proposals: Proposal | None) -> Proposal | None:
    return min(filter(None, proposals), key=lambda proposal: proposal.cost, default=None)


def _sample(classes: np.ndarray) -> np.ndarray:
    """The first rows of each class: its share of the sample, or more if it is small."""
    if len(classes) <= _SAMPLE_ROWS:
        return np.arange(len(classes))
    sizes, order = np.bincount(classes), np.argsort(classes, kind="stable")
    ranks = np.arange(len(classes)) - np.repeat(sizes.cumsum() - sizes, sizes)
    quotas = np.maximum(sizes * _SAMPLE_ROWS / len(classes), min(30, _SAMPLE_ROWS / len(sizes)))
    return order[ranks < np.repeat(quotas, sizes)]
