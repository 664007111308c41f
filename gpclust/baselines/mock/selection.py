"""MOCK's choice of one solution: the one that stands out most from fronts of structureless data."""

import numpy as np

from gpclust.baselines.base import extent
from gpclust.baselines.mock.objectives import CONNECTIVITY, DEVIATION, N_CLUSTERS
from gpclust.tables.scaling import Scaling

# On wide data, most axes of the box are too short to matter but would take most of the time.
_NEGLIGIBLE_VARIANCE = 1e-4


def control_sides(X: np.ndarray) -> np.ndarray:
    """The sides of the box that control data fills: X's eigenvalues, over the largest."""
    eigenvalues = np.linalg.svdvals((X - X.mean(axis=0)) / extent(X)) ** 2
    if not eigenvalues[0]:
        return np.ones(1)
    # Rounding keeps the last bits, which vary with the BLAS, out of the search.
    sides = (eigenvalues / eigenvalues[0]).round(6)
    variance_from_here = np.cumsum(sides[::-1] ** 2)[::-1]
    return sides[variance_from_here > _NEGLIGIBLE_VARIANCE * variance_from_here[0]]


def attainment_scores(
    front: np.ndarray, controls: list[np.ndarray], anchor: float | None = None
) -> np.ndarray:
    """How far each solution lies ahead of the nearest control front's staircase.

    A solution with more clusters than some front reaches is not compared, and scores NaN.
    `anchor` is the deviation that scales to 1; by default, the front's largest.
    """
    counts = [scores[:, N_CLUSTERS] for scores in (front, *controls)]
    most_clusters = max(min(map(np.max, counts)), *map(np.min, counts))  # No front is left empty.
    compared = front[:, N_CLUSTERS] <= most_clusters
    corners = np.vstack([_normalise(c[c[:, N_CLUSTERS] <= most_clusters]) for c in controls])
    # A staircase bounds all that its corners dominate, so a solution behind it is at distance 0.
    leads = np.maximum(corners - _normalise(front[compared], anchor)[:, None], 0)
    scores = np.full(len(front), np.nan)
    scores[compared] = np.linalg.norm(leads, axis=2).min(axis=1)
    return scores


def _normalise(scores: np.ndarray, anchor: float | None = None) -> np.ndarray:
    points = scores[:, [DEVIATION, CONNECTIVITY]]
    spanned = points if anchor is None else np.vstack([points, (anchor, 0)])
    return np.sqrt(Scaling.of(spanned).apply(points))
