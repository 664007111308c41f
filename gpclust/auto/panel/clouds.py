"""k-means and Gaussian mixtures. A fit makes hundreds on small samples, where scikit-learn's
checks would take longer than the arithmetic.
"""

import numpy as np

_STARTS, _MOST_STEPS = 3, 25
# Of the mean variance of an axis, added to each covariance so that none collapses.
_RIDGE = 1e-3
_SETTLED = 1e-3


def kmeans(points: np.ndarray, count: int, random: np.random.Generator) -> np.ndarray:
    """The best of a few runs of Lloyd's algorithm."""
    runs = [_lloyd(points, _spread_centres(points, count, random)) for _ in range(_STARTS)]
    return min(runs, key=lambda run: run[0])[1]


def _spread_centres(points: np.ndarray, count: int, random: np.random.Generator) -> np.ndarray:
    """k-means++, taking the best of a few draws for each centre."""
    norms, chosen = (points**2).sum(axis=1), [int(random.integers(len(points)))]
    nearest = ((points - points[chosen[0]]) ** 2).sum(axis=1)
    for shares in random.random((count - 1, 2 + int(np.log(count)))):
        totals = nearest.cumsum()
        drawn = totals.searchsorted(shares * totals[-1])
        squares = norms[drawn, None] - 2 * points[drawn] @ points.T + norms
        trials = np.minimum(np.maximum(squares, 0), nearest)
        best = trials.sum(axis=1).argmin()
        nearest = trials[best]
        chosen.append(drawn[best])
    return points[chosen]


def _lloyd(points: np.ndarray, centres: np.ndarray) -> tuple[float, np.ndarray]:
    labels, one_hot = np.full(len(points), -1), np.eye(len(centres))
    for _ in range(_MOST_STEPS):
        costs = (centres**2).sum(axis=1) / 2 - points @ centres.T
        before, labels = labels, costs.argmin(axis=1)
        if (before != labels).mean() <= _SETTLED:
            break
        members = one_hot[labels]
        centres = members.T @ points / np.maximum(members.sum(axis=0), 1)[:, None]
    return costs.min(axis=1).sum(), labels


def mixture(points: np.ndarray, labels: np.ndarray, is_tied: bool) -> np.ndarray:
    """The likeliest Gaussian of each point, after EM from `labels`. If tied, they share a shape."""
    n_rows, width = points.shape
    shares, before = np.eye(labels.max() + 1)[labels].T, -np.inf
    ridge = (_RIDGE * points.var(axis=0).mean() or 1.0) * np.eye(width)
    scatter = points.T @ points
    squares = None if is_tied else (points[:, :, None] * points[:, None]).reshape(n_rows, -1)
    for _ in range(_MOST_STEPS):
        sizes = shares.sum(axis=1)[:, None] + 1e-9
        means = shares @ points / sizes
        pooled = (scatter - means.T @ (sizes * means)) / n_rows + ridge
        if squares is None:
            pulls = np.linalg.solve(pooled, means.T).T
            logs = pulls @ points.T
        else:
            own = (shares @ squares).reshape(-1, width, width)
            own -= (sizes * means)[:, :, None] * means[:, None]
            # A few rows' worth of the common shape keeps a small cluster's own in bounds.
            inverses = np.linalg.inv((own + width * pooled) / (sizes[:, None] + width) + ridge)
            pulls = (inverses @ means[:, :, None])[:, :, 0]
            logs = pulls @ points.T - inverses.reshape(len(means), -1) @ squares.T / 2
            logs += np.linalg.slogdet(inverses)[1][:, None] / 2
        logs += np.log(sizes) - (pulls * means).sum(axis=1)[:, None] / 2
        before, shares = shares, np.exp(np.maximum(logs - logs.max(axis=0), -50))
        shares /= shares.sum(axis=0)
        if np.abs(shares - before).sum() < 2 * _SETTLED * n_rows:
            break
    return shares.argmax(axis=0)
