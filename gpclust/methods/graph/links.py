"""The clustering process in float64, straight from formulas. This is what a model means."""

from collections.abc import Callable, Mapping, Sequence

import numpy as np

from gpclust.gp.formula import Formula, evaluate, terminals_in
from gpclust.models.terminals import side_and_column
from gpclust.runtime.memory import require_memory

_PAIRS_AT_A_TIME = 1 << 15


def summed(formulas: Sequence[Formula], read: Callable[[str], np.ndarray]) -> np.ndarray:
    """The formulas' sum, from first to last. The order matters: rounding can decide a link."""
    with np.errstate(all="ignore"):
        return sum((evaluate(formula, read) for formula in formulas), np.zeros(()))


def similarities(
    formulas: Sequence[Formula],
    first: np.ndarray,
    second: np.ndarray,
    candidates: np.ndarray,
    words: Mapping[str, np.ndarray] | None = None,
) -> np.ndarray:
    """The similarity of each `first[i]` to each `second[candidates[i, j]]`.

    `words` holds the terminals that are not features, with a row for each of `first`.
    """
    features = {name: read for name in terminals_in(*formulas) if (read := side_and_column(name))}
    result = np.empty(candidates.shape)
    step = max(_PAIRS_AT_A_TIME // candidates.shape[1], 1)
    for start in range(0, len(first), step):
        rows = slice(start, start + step)
        values = {
            name: second[candidates[rows], column] if side else first[rows, column, None]
            for name, (side, column) in features.items()
        }
        values.update((name, table[rows]) for name, table in (words or {}).items())
        result[rows] = summed(formulas, values.__getitem__)
    return result


def every_pair(first: np.ndarray, second: np.ndarray, n_matrices: int = 1) -> np.ndarray:
    """All of `second` as the candidates of each of `first`, if that many matrices fit in memory."""
    shape = (len(first), len(second))
    job = f"A similarity matrix of {shape[0]:,} by {shape[1]:,}"
    require_memory(8 * n_matrices * shape[0] * shape[1], job, "Pass fewer rows at a time.")
    return np.broadcast_to(np.arange(len(second)), shape)


def best_ranks(similarity: np.ndarray) -> np.ndarray:
    """Each row's most similar candidate. A tie goes to the nearer one, and NaN loses."""
    return np.where(np.isnan(similarity), -np.inf, similarity).argmax(axis=1)


def choose_links(
    formulas: Sequence[Formula],
    first: np.ndarray,
    second: np.ndarray,
    candidates: np.ndarray,
    words: Mapping[str, np.ndarray] | None = None,
) -> np.ndarray:
    """The row of `second` that each row of `first` links to."""
    return links_by(similarities(formulas, first, second, candidates, words), candidates)


def links_by(similarity: np.ndarray, candidates: np.ndarray) -> np.ndarray:
    return candidates[np.arange(len(candidates)), best_ranks(similarity)]
