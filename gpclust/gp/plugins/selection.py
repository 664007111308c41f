"""Selection beyond tournaments on one fitness: several objectives, NSGA-II, and a user's own.

Objectives are (individuals, objectives), where higher is better and -inf marks one that failed.
"""

from collections.abc import Callable
from typing import Any

import numpy as np

from gpclust.compilation.jit import kernel
from gpclust.runtime.errors import InputError

SELECTIONS = ("tournament", "nsga2", "lexicase")


def objectives_in(scores: np.ndarray, n_further: int) -> np.ndarray:
    """The fitness, and those of the last `n_further` scores that are in use."""
    further = scores[:, scores.shape[1] - n_further :]
    objectives = np.column_stack([scores[:, 0], further[:, ~np.isnan(further).all(axis=0)]])
    objectives[scores[:, 0] == -np.inf] = -np.inf
    return objectives


def with_parsimony(fitness: np.ndarray, parsimony: float, n_nodes: np.ndarray | int) -> np.ndarray:
    """The fitness made worse by a share for each node, whatever its sign."""
    burden = 1 + parsimony * n_nodes
    return np.where(fitness > 0, fitness / burden, fitness * burden)


def merit_in_order(objectives: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """One number that compares as the objectives do, each settling the ties of those before it.

    Of those that failed the smaller is better, as it has fewer parts that can fail.
    """
    keys = np.column_stack([objectives, -sizes * (objectives[:, 0] == -np.inf)])
    order = np.lexsort(keys.T[::-1])
    merit = np.zeros(len(keys))
    merit[order[1:]] = (keys[order[1:]] != keys[order[:-1]]).any(axis=1).cumsum()
    return merit


def pareto_ranks(objectives: np.ndarray, sizes: np.ndarray, by_size: bool = True) -> np.ndarray:
    """Each individual's front, from 0, with fewer nodes as one more objective if `by_size`.

    Populations are full of copies, which would crowd out all else. So an individual that repeats
    an earlier one's values comes after every front, and one that failed after those.
    """
    points = np.column_stack([objectives, -sizes]) if by_size else objectives
    order = np.lexsort(-points.T[::-1])
    ranks = np.empty(len(order), np.int64)
    ranks[order] = _fronts(np.ascontiguousarray(points[order]))
    return np.where(objectives[:, 0] == -np.inf, 2 * len(ranks) + sizes, ranks)


def crowded_order(objectives: np.ndarray, sizes: np.ndarray, by_size: bool = True) -> np.ndarray:
    """NSGA-II's order, the best first: by front, and then by the room around each in its front."""
    ranks, room = pareto_ranks(objectives, sizes, by_size), np.zeros(len(sizes))
    points = np.column_stack([objectives, sizes]) if by_size else objectives
    for values in np.nan_to_num(points.T, neginf=0.0):
        order = np.lexsort((values, ranks))
        ordered, is_new = values[order], np.diff(ranks[order]) != 0
        starts, ends = np.append(True, is_new), np.append(is_new, True)
        spans = (ordered[ends] - ordered[starts])[starts.cumsum() - 1]
        gaps = (np.roll(ordered, -1) - np.roll(ordered, 1)) / np.where(spans > 0, spans, np.inf)
        room[order] += np.where(starts | ends, np.inf, gaps)
    return np.lexsort((-objectives[:, 0], -room, ranks))


def chosen_by(
    selection: Callable[..., Any],
    objectives: np.ndarray,
    sizes: np.ndarray,
    count: int,
    rng: np.random.Generator,
) -> np.ndarray:
    """The parents that a user's function picks, checked, since the kernel trusts them."""
    answer = selection(objectives, sizes, count, rng)
    chosen = np.asarray(answer)
    is_shaped = chosen.shape == (count,) and chosen.dtype.kind in "iu"
    if not (is_shaped and 0 <= chosen.min() <= chosen.max() < len(sizes)):
        raise InputError(
            f"selection must return {count} whole numbers from 0 to {len(sizes) - 1}, "
            f"not {' '.join(repr(answer).split()):.60}."
        )
    return chosen


@kernel
def _fronts(points: np.ndarray) -> np.ndarray:
    """The front of each of `points`, which are in descending order; plus their count for a repeat.

    No point is beaten by a later one, so each joins the first front in which none beats it.
    """
    count, width = points.shape
    ranks = np.empty(count, np.int64)
    # Each front is a linked list: its latest point, and for each point the one before it.
    latest, earlier = np.empty_like(ranks), np.empty_like(ranks)
    n_fronts = 0
    for point in range(count):
        is_repeat = point > 0
        for place in range(width):
            is_repeat = is_repeat and points[point, place] == points[point - 1, place]
        if is_repeat:
            ranks[point] = count + ranks[point - 1] % count
            continue
        front, rival = 0, latest[0] if n_fronts else -1
        while rival >= 0:
            is_beaten = True
            for place in range(1, width):
                is_beaten &= points[rival, place] >= points[point, place]
            if is_beaten:
                front += 1
                rival = latest[front] if front < n_fronts else -1
            else:
                rival = earlier[rival]
        earlier[point] = latest[front] if front < n_fronts else -1
        ranks[point], latest[front], n_fronts = front, point, max(n_fronts, front + 1)
    return ranks
