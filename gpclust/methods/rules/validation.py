"""Rules of each size, and how far they agree with the labels of rows that they never saw."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from gpclust.methods.rules.model import Rules
from gpclust.methods.rules.plain import search as plain
from gpclust.methods.rules.sums import growing as sums
from gpclust.methods.rules.table import SearchTable
from gpclust.runtime.budgets import Budget
from gpclust.runtime.threads import Threads

_PARTS = 3
# From this many rows on, some can be spared for good, and the rules are grown only once.
_AMPLE_ROWS = 1500
_MOST_GROWING_ROWS, _MOST_HELD_ROWS = 8000, 30_000


class Method(NamedTuple):
    search: Callable[[SearchTable, np.ndarray, int, int, Budget], dict[int, Rules]]
    most_rules: Callable[[int], int]  # for this many classes, unless the user says
    least_gain: float  # in agreement, for which more rules are worth reading


METHODS = {
    "plain": Method(plain.search, lambda n: min(n + 2, 64), 0.02),
    "sums": Method(sums.search, lambda n: min(2 * n + 2, max(16, n + 2), 32), 0.005),
}


class Front(NamedTuple):
    lists: list[Rules]  # smallest first
    agreements: np.ndarray
    chosen: int
    agreement: float  # of the choice, on rows that had no say in it


def validated_front(
    method: Method,
    table: SearchTable,
    classes: np.ndarray,
    max_leaves: int | None,
    seed: int,
    n_jobs: int | None,
    budget: Budget,
) -> Front:
    """`classes` has -1 for a row to leave out. Rules that only serve to validate have budgets of
    their own, as large as this.
    """
    random = np.random.default_rng(seed)
    growing, parts = _divide(classes, random)
    growing = [random.permutation(rows) for rows in growing]
    most_rules = max_leaves or method.most_rules(int(classes.max()) + 1)
    grown: list[dict[int, Rules]] = [{} for _ in growing]
    budgets = [budget, *(Budget(budget.most, budget.is_random) for _ in growing[1:])]

    def work(job: int, _: int) -> None:
        rows = growing[job]
        with np.errstate(all="ignore"):
            grown[job] = method.search(
                table.take(rows), classes[rows], most_rules, seed + job, budgets[job]
            )

    with Threads(n_jobs) as threads:
        threads.share(work, len(growing), step=1)
    final, judged = grown[0], grown[1:] or grown * len(parts)
    sizes, lists = list(final), list(final.values())
    pairs = zip(judged, parts, strict=True)
    hits = np.array([_hits(found, sizes, table.take(rows), classes[rows]) for found, rows in pairs])
    counts = np.array([len(rows) for rows in parts])

    fits = _hits(final, sizes, table.take(growing[0]), classes[growing[0]])

    def choose(voters: np.ndarray) -> int:
        if max_leaves:
            return len(lists) - 1
        return _choose(
            lists, fits, hits[voters].sum(axis=0), counts[voters].sum(), method.least_gain
        )

    places = np.arange(len(parts))
    fair_hits = sum(hits[place, choose(places != place)] for place in places)
    total = counts.sum()
    return Front(lists, hits.sum(axis=0) / total, choose(places), float(fair_hits / total))


def _divide(
    classes: np.ndarray, random: np.random.Generator
) -> tuple[list[np.ndarray], list[np.ndarray]]:
    """The rows of the final rules, then of any grown without one part each; and those parts."""
    shuffled = random.permutation(np.flatnonzero(classes >= 0))
    rows = shuffled[np.argsort(classes[shuffled], kind="stable")]
    n_parts = min(_PARTS, len(rows))
    if len(rows) < _AMPLE_ROWS:
        parts = [rows[first::n_parts] for first in range(n_parts)]
        return [rows, *(rows[~np.isin(rows, part)] for part in parts)], parts
    kept = _spaced(len(rows), min(2 * len(rows) // 3, _MOST_GROWING_ROWS))
    rest = np.delete(rows, kept)
    held = rest[_spaced(len(rest), min(len(rest), _MOST_HELD_ROWS))]
    return [rows[kept]], [held[first::n_parts] for first in range(n_parts)]


def _spaced(total: int, count: int) -> np.ndarray:
    return np.arange(count) * total // count


def _hits(
    lists: dict[int, Rules], sizes: list[int], table: SearchTable, classes: np.ndarray
) -> list[int]:
    """For each size, the rows that the longest list within it gets right."""
    longest = [lists[max(size for size in lists if size <= most)] for most in sizes]
    return [table.count_right(rules, classes) for rules in longest]


def _choose(
    lists: list[Rules], fits: list[int], hits: np.ndarray, n_rows: int, least_gain: float
) -> int:
    """Of the lists about as good as the best, the shortest that has rules for most classes.

    `fits` counts the rows that each gets right of those it was grown on, and `hits` of `n_rows`
    others. A last rule that puts one row right is dropped, unless it is its class's first.
    """
    best = hits.max() / n_rows
    slack = max(np.sqrt(best * (1 - best) / n_rows), least_gain)
    n_classes = [len({rule.label for rule in rules}) for rules in lists]
    row = max(np.flatnonzero(hits / n_rows >= best - slack).tolist(), key=n_classes.__getitem__)
    floor = fits[row] - 1
    return next(r for r in range(row + 1) if fits[r] >= floor and n_classes[r] >= n_classes[row])
