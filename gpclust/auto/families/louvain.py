"""Communities of a neighbour graph, by the Louvain method."""

from collections.abc import Sequence

import numpy as np

from gpclust.auto.graph import Graph
from gpclust.compilation.jit import kernel

_MOST_SWEEPS = 10


def communities(graph: Graph, resolutions: Sequence[float]) -> list[np.ndarray]:
    """A partition for each resolution, from the highest down. Each starts from the one before."""
    labels, found = np.arange(len(graph.starts) - 1), []
    for resolution in resolutions:
        # Whole communities move first, and then single rows.
        count = len(labels) + 1
        while (now := labels.max() + 1) < count:
            count, labels = now, _moved(graph, labels, np.arange(now), resolution)[labels]
        labels = _moved(graph, np.arange(len(labels)), labels, resolution)
        found.append(labels)
    return found


def _moved(graph: Graph, groups: np.ndarray, start: np.ndarray, resolution: float) -> np.ndarray:
    labels, order = start.astype(np.int64), np.argsort(groups, kind="stable")
    bounds = np.r_[0, np.bincount(groups).cumsum()]
    degrees = np.bincount(groups, np.add.reduceat(graph.weights, graph.starts[:-1]))
    totals = np.bincount(labels, degrees, len(labels))
    scratch = np.zeros(len(labels)), np.empty(len(labels), np.int64)
    edges = graph.starts, groups[graph.others], graph.weights
    _move(*edges, order, bounds, degrees, totals, resolution / degrees.sum(), *scratch, labels)
    return np.unique(labels, return_inverse=True)[1]


@kernel
def _move(
    starts: np.ndarray,
    others: np.ndarray,
    weights: np.ndarray,
    order: np.ndarray,
    bounds: np.ndarray,
    degrees: np.ndarray,
    totals: np.ndarray,
    charge: float,
    pulls: np.ndarray,
    touched: np.ndarray,
    labels: np.ndarray,
) -> None:
    """Move each group of rows to the community that raises the modularity most, in `labels`.

    Group g has the rows `order[bounds[g]:bounds[g + 1]]`, and `others` names groups. `totals` sums
    each community's degrees. `pulls` starts and ends as zeros.
    """
    for _ in range(_MOST_SWEEPS):
        n_moves = 0
        for group in range(len(labels)):
            count, own = 0, labels[group]
            for place in range(bounds[group], bounds[group + 1]):
                for edge in range(starts[order[place]], starts[order[place] + 1]):
                    if others[edge] != group and weights[edge] > 0:
                        label = labels[others[edge]]
                        if pulls[label] == 0:
                            touched[count] = label
                            count += 1
                        pulls[label] += weights[edge]
            totals[own] -= degrees[group]
            best, most = own, pulls[own] - charge * degrees[group] * totals[own]
            for place in range(count):
                label = touched[place]
                gain = pulls[label] - charge * degrees[group] * totals[label]
                if gain > most:
                    best, most = label, gain
                pulls[label] = 0.0
            totals[best] += degrees[group]
            labels[group] = best
            n_moves += best != own
        if n_moves == 0:
            break
