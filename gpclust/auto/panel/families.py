"""Several families' partitions of a sample of the rows, and how far each agrees with the rest."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import NamedTuple, Self

import numpy as np
from scipy.stats import entropy

from gpclust.auto.axes import one_blas_thread, principal_coordinates
from gpclust.auto.copies import Copies
from gpclust.auto.merging import Stop
from gpclust.auto.neighborhoods import neighborhood_size
from gpclust.auto.panel.agreement import pairwise_ari
from gpclust.auto.panel.clouds import kmeans, mixture
from gpclust.auto.panel.communities import communities
from gpclust.auto.row_graph import RowGraph
from gpclust.auto.summary import summary_rows
from gpclust.geometry.neighbors import nearest_rows
from gpclust.geometry.tiles import Neighbors
from gpclust.gp.formula import parse_formula

VALLEYS = "valleys"
# The families whose partitions a model may take. k-means only votes.
FAMILIES = {
    "tied mixture": "a mixture of Gaussians of one shape",
    "mixture": "a mixture of Gaussians",
    "communities": "the communities of the neighbour graph",
}
_KMEANS = "k-means"
_FEWEST_ROWS, _MOST_ROWS = 50, 2000
_AXES, _AXES_FOR_OWN_SHAPES = 20, 8
_RESOLUTIONS = 4 * 0.7 ** np.arange(14)
# Numbers of clusters go up by ones, then by a fifth, to the first limit or twice the valleys' pick.
_EVERY_COUNT, _COUNT_STEP, _COUNT_LIMITS = 12, 1.2, (15, 60)
# Before the search, a row links to a near candidate that shares many neighbours.
_FORMULA, _CANDIDATES = "sub(shared, distance)", 4
# The say of the valleys' picks, where the families have 1. Density is well measured in few
# columns, so a clear pick gets the second number too, over the square of the columns.
_VALLEY_SAY, _SAY_IN_FEW_COLUMNS = 0.3, 6.0
_VOTERS = 5


class Pick(NamedTuple):
    """Where merging stops at valleys. `clarity` is the share of its entropy that it keeps."""

    labels: np.ndarray
    clarity: float

    @classmethod
    def of(cls, labels: np.ndarray, objective: float) -> Self:
        most = entropy(np.bincount(labels))
        return cls(labels, float(np.clip(objective / most, 0, 1)) if most else 0.0)


class Panel:
    """The points decide each partition, whatever their order and the seed, so none is saved.

    Partitions are of `members`, a sample of the rows.
    """

    def __init__(self, points: np.ndarray, n_neighbors: int | None, n_jobs: int | None) -> None:
        self._n_neighbors, self._n_jobs = n_neighbors, n_jobs
        copies = Copies.of(points[summary := summary_rows(points)])
        members, _, masses = copies.sample(self._size(copies), n_jobs)
        members = summary[members].repeat(np.rint(masses / masses.min()).astype(int))
        self.members = np.random.default_rng(0).permutation(members)[:_MOST_ROWS]
        self.points, self.sees_all = points[self.members], len(members) <= _MOST_ROWS
        self._copies = Copies.of(self.points)
        self.can_vote = len(self._copies.points) >= _FEWEST_ROWS
        self._clouds: dict[int, dict[str, np.ndarray]] = {}
        self._nearest: tuple[np.ndarray, Neighbors] | None = None  # for the latest `extend`

    @cached_property
    def pick(self) -> Pick:
        stop = Stop(self._copies.least_size(), 2, True)
        objective = self._graph.merge(self._links, stop).objective
        return Pick.of(self._graph.labels(self._links, stop), objective)

    @cached_property
    def counts(self) -> list[int]:
        """The numbers of clusters that every family tries."""
        found, counts = int(self.pick.labels.max()) + 1, [2]
        most = min(np.clip(2 * found, *_COUNT_LIMITS), len(self._copies.points) ** 0.5)
        while counts[-1] < most:
            last = counts[-1]
            counts.append(last + 1 if last < _EVERY_COUNT else round(last * _COUNT_STEP))
        return sorted({*counts, found})

    def cuts(self) -> list[np.ndarray]:
        """The merges at each of `counts`, with no search."""
        stops = (Stop(self._copies.least_size(), count, False) for count in self.counts)
        return [self._graph.labels(self._links, stop) for stop in stops]

    def add_counts(self, counts: Iterable[int]) -> None:
        """Have k-means and the mixtures try these numbers of clusters too."""
        for count in sorted({*counts} - {*self._clouds}):
            if self.can_vote and 2 <= count <= len(self._copies.points) // 2:
                self._clouds[count] = self._fit_clouds(count)

    def agreement(
        self, cuts: Sequence[np.ndarray], picks: Sequence[Pick], trusts_valleys: bool
    ) -> tuple[np.ndarray, dict[tuple[str, int], float]]:
        """That of each cut of the merges, and of each partition of FAMILIES, by family and count.

        It is a mean of a partition's best ARI with each other family, and of its ARI with `picks`.
        """
        if not self.can_vote:
            return pairwise_ari(cuts, [picks[-1].labels])[:, 0], {}
        self.add_counts(self.counts)
        offers = {
            (family, count): labels
            for count, found in sorted(self._clouds.items())
            for family, labels in found.items()
            if len(np.unique(labels)) == count
        } | {("communities", count): labels for count, labels in self._communities.items()}
        partitions = [*cuts, *offers.values()]
        families = np.array([VALLEYS] * len(cuts) + [family for family, _ in offers])
        aris, voters = pairwise_ari(partitions, partitions), np.unique(families)
        best = np.array([aris[:, families == voter].max(axis=1) for voter in voters])
        votes = (best * (families != voters[:, None])).sum(axis=0) / max(len(voters) - 1, 1)
        clarity = np.array([pick.clarity for pick in picks])
        says = _VALLEY_SAY + _SAY_IN_FEW_COLUMNS * clarity / self.points.shape[1] ** 2
        says *= trusts_valleys / len(picks)
        backing = (pairwise_ari(partitions, [pick.labels for pick in picks]) * says).sum(axis=1)
        scores = (votes + backing) / (1 + says.sum())
        others = zip(offers, scores[len(cuts) :].tolist(), strict=True)
        return scores[: len(cuts)], {key: score for key, score in others if key[0] in FAMILIES}

    def labels(self, family: str, count: int, points: np.ndarray) -> np.ndarray:
        """One of FAMILIES' partitions, carried over to `points`."""
        if family == "communities":
            return self.extend(self._communities[count], points)
        return self.extend((self._clouds.get(count) or self._fit_clouds(count))[family], points)

    def extend(self, labels: np.ndarray, points: np.ndarray) -> np.ndarray:
        """A member keeps its label. Another row takes the commonest among its nearest members."""
        if self._nearest is None or self._nearest[0] is not points:
            size = min(_VOTERS, len(self.points))
            self._nearest = points, nearest_rows(self.points, points, size, self._n_jobs)
        indices, distances = self._nearest[1]
        near = labels[indices]
        commonest = (near[:, :, None] == near[:, None]).sum(axis=2).argmax(axis=1)
        return near[np.arange(len(near)), np.where(distances[:, 0] > 0, commonest, 0)]

    def _size(self, copies: Copies) -> int:
        count = len(copies.points)
        return max(min(int(self._n_neighbors or neighborhood_size(count)), count - 1), 1)

    @cached_property
    def _graph(self) -> RowGraph:
        size, columns = self._size(self._copies), np.arange(self.points.shape[1])
        sample, candidates = self._copies.sample(size, self._n_jobs), min(_CANDIDATES, size)
        return RowGraph(self.points, sample, columns, size, candidates, n_jobs=self._n_jobs)

    @cached_property
    def _links(self) -> np.ndarray:
        return self._graph.links([parse_formula(_FORMULA)])

    @cached_property
    def _communities(self) -> dict[int, np.ndarray]:
        found, places = communities(self._graph.graph, _RESOLUTIONS), self._graph.sample.places
        return {int(labels.max()) + 1: labels[places] for labels in found if labels.any()}

    @cached_property
    def _axes(self) -> np.ndarray:
        axes = principal_coordinates(self.points / np.ptp(self.points, axis=0).max(), _AXES)
        # Equal rows must stay equal, whatever the rounding.
        return axes[self._copies.firsts[self._copies.groups]]

    def _fit_clouds(self, count: int) -> dict[str, np.ndarray]:
        with one_blas_thread():
            start = kmeans(self._axes, count, np.random.default_rng(count))
            return {
                _KMEANS: start,
                "tied mixture": mixture(self._axes, start, is_tied=True),
                "mixture": mixture(self._axes[:, :_AXES_FOR_OWN_SHAPES], start, is_tied=False),
            }
