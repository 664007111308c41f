"""AdaptiveGPGC as docs/adaptive.md defines it, with dense matrices and no cleverness."""

from itertools import combinations

import numpy as np
from scipy.sparse.csgraph import connected_components
from scipy.spatial.distance import cdist

from gpclust.geometry.tables import build_tables
from gpclust.gp.formula import evaluate, parse_formula


class Plain:
    """For scaled rows that are all different, in at most 16 columns."""

    def __init__(self, X, k):
        self.X, self.k, n = X, k, len(X)
        self.apart = cdist(X, X) + np.diag(np.full(n, np.inf))
        self.near, self.distances = self.nearest(self.apart)
        self.reach = self.distances.mean(axis=1)
        weights = np.zeros((n, n))
        np.put_along_axis(weights, self.near, self.shared(self.near) ** 2, axis=1)
        weights *= n / weights.sum()
        fluxes = weights / np.minimum.outer(self.reach, self.reach)
        for a, b in build_tables(X).tree_edges:
            weights[a, b] += 1e-9
            fluxes[a, b] += 1e-9 / max(self.apart[a, b], self.reach.min())
        self.weights, self.fluxes = weights + weights.T, fluxes + fluxes.T

    def nearest(self, apart):
        near = np.argsort(apart, axis=1, kind="stable")[:, : self.k]
        return near, np.take_along_axis(apart, near, axis=1)

    def shared(self, near):
        counts = [[len({*row} & {j, *self.near[j]}) for j in row] for row in near]
        return np.array(counts) / self.k

    def links(self, formula, n_candidates, new=None):
        rows = self.X if new is None else new
        near, distances = self.nearest(self.apart if new is None else cdist(new, self.X))
        candidates, lengths = near[:, :n_candidates], distances[:, :n_candidates]
        values = {
            "density": (self.reach > distances.mean(axis=1)[:, None, None]).mean(axis=2),
            "candidate_density": (self.reach > self.reach[candidates, None]).mean(axis=2),
            "distance": lengths / lengths[:, -1:],
            "shared": self.shared(near)[:, :n_candidates],
            "mutual": (self.distances[candidates] >= lengths[..., None]).mean(axis=2),
        }
        for j in range(self.X.shape[1]):
            values |= {f"I0F{j}": rows[:, j, None], f"I1F{j}": self.X[candidates, j]}
        similarity = evaluate(parse_formula(formula), values.get) + np.zeros(candidates.shape)
        return candidates[np.arange(len(rows)), similarity.argmax(axis=1)]

    def boundaries(self, labels):
        """For each pair of clusters that touch: the pair, its sizes, flux and cost."""
        names = np.unique(labels)
        members = (labels[:, None] == names).astype(float)
        weights, fluxes = (members.T @ matrix @ members for matrix in (self.weights, self.fluxes))
        sizes = members.sum(axis=0)
        centroids = members.T @ self.X / sizes[:, None]
        for a, b in combinations(range(len(names)), 2):
            if weights[a, b]:
                gap = np.linalg.norm(centroids[a] - centroids[b])
                span = max(gap * fluxes[a, b] / weights[a, b], 1)
                balance = 2 * np.sqrt(sizes[a] * sizes[b]) / len(labels)
                cost = weights[a, b] * span * max(span / 6, 1) / (0.085 * (1 + 0.7 * balance**3))
                yield names[[a, b]], sizes[[a, b]], fluxes[a, b], cost

    def objective(self, labels):
        entropy = _entropy(np.unique(labels, return_counts=True)[1])
        gain = entropy - sum(cost for *_, cost in self.boundaries(labels)) / len(labels)
        return gain if gain >= 0 else gain / entropy

    def merge(self, labels, min_size, n_clusters, at_valleys):
        labels = labels.copy()
        while len({*labels}) > 1:
            ranked = []
            for pair, sizes, flux, cost in self.boundaries(labels):
                saddle = cost / (sizes.sum() * _entropy(sizes))
                tier = 2 if sizes.min() < min_size else int(saddle >= 1)
                ranked.append((tier, flux / sizes.prod() if tier else saddle, *pair))
            tier, _, a, b = max(ranked)
            if tier < 2 and (len({*labels}) <= n_clusters or (at_valleys and tier == 0)):
                break
            labels[labels == b] = a
        return labels


def components(n_rows, *pairs):
    joined = np.zeros((n_rows, n_rows))
    for first, second in pairs:
        joined[first, second] = 1
    return connected_components(joined, directed=False)[1]


def _entropy(sizes):
    shares = sizes / sizes.sum()
    return -(shares * np.log(shares)).sum()
