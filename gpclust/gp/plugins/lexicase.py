"""Epsilon-lexicase selection (La Cava, Spector and Danai, 2016), in its semi-dynamic form.

For each parent the cases come in a new random order. Each keeps those of the remaining individuals
that are about as good at it as the best of them: within the population's median absolute deviation.
"""

import numpy as np

from gpclust.compilation.jit import kernel
from gpclust.compilation.randomness import below, new_stream


def lexicase(cases: np.ndarray, count: int, rng: np.random.Generator) -> np.ndarray:
    """The places of `count` parents. `cases` is (individuals, cases), and higher is better.

    A case that is not in use is NaN throughout, and so is an individual that failed.
    """
    is_known = ~np.isnan(cases)
    sound = np.flatnonzero(is_known.any(axis=1))
    if not len(sound):
        return rng.integers(len(cases), size=count)
    cases = cases[np.ix_(sound, is_known[sound].all(axis=0))]
    slack = np.median(np.abs(cases - np.median(cases, axis=0)), axis=0)
    # Individuals that are alike in every case stay or go together, and then draw lots.
    kinds, kind_of, sizes = np.unique(cases, axis=0, return_inverse=True, return_counts=True)
    winners = np.empty(count, np.int64)
    _choose(kinds.T.copy(), slack, new_stream(int(rng.integers(2**63))), winners)
    by_kind, starts = np.argsort(kind_of.ravel(), kind="stable"), sizes.cumsum() - sizes
    return sound[by_kind[starts[winners] + rng.integers(sizes[winners])]]


@kernel
def _choose(cases: np.ndarray, slack: np.ndarray, stream: np.ndarray, winners: np.ndarray) -> None:
    """Fill `winners` with columns of `cases`, which is (cases, individuals)."""
    order = np.arange(len(cases))
    for parent in range(len(winners)):
        pool, size = np.arange(cases.shape[1]), cases.shape[1]
        for turn in range(len(order)):
            drawn = turn + below(stream, len(order) - turn)
            order[turn], order[drawn] = order[drawn], order[turn]
            values, best, n_kept = cases[order[turn]], -np.inf, 0
            for member in pool[:size]:
                best = max(best, values[member])
            for member in pool[:size]:
                pool[n_kept] = member
                n_kept += values[member] >= best - slack[order[turn]]
            size = n_kept
            if size == 1:
                break
        winners[parent] = pool[below(stream, size)]
