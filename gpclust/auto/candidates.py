"""The candidates: partitions of the sample, each with the family and view that made it."""

from collections.abc import Iterable, Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from gpclust.auto import constants
from gpclust.auto.families.base import Family
from gpclust.auto.families.clouds import KMEANS, KMeans, Mixture, centres_of, nearest_centres
from gpclust.auto.families.communities import Communities
from gpclust.auto.neighbors import NeighborGraph
from gpclust.geometry.neighbors import nearest_rows
from gpclust.gp.formula import format_formula

# The families but the valleys, which are made once they have a formula.
CLOUDS: tuple[Family, ...] = (KMeans(), Mixture(is_tied=True), Mixture(is_tied=False))
FAMILIES = (*CLOUDS, Communities())


class Candidate(NamedTuple):
    family: str
    view: str
    labels: np.ndarray  # from 0, with none unused
    formula: str
    n_far_groups: int = 0  # that were set apart after the family had made it
    agreement: float = 0.0
    repeatability: float = 0.0  # of k-means, and only measured if no clusters are natural

    @property
    def n_clusters(self) -> int:
        return int(self.labels.max()) + 1

    @property
    def merit(self) -> float:
        return self.agreement + self.repeatability


def propose(
    families: Iterable[Family], view: str, rows: NeighborGraph, counts: Sequence[int]
) -> list[Candidate]:
    return [
        Candidate(family.name, view, renumbered(labels), format_formula(family.formula))
        for family in families
        for labels in family.propose(rows, counts)
    ]


def renumbered(labels: np.ndarray) -> np.ndarray:
    """From 0, in order of first row."""
    return pd.factorize(labels)[0].astype(np.int32)


def counts_to_try(suggested: int, n_distinct: int) -> list[int]:
    most, counts = min(np.clip(2 * suggested, *constants.COUNT_LIMITS), n_distinct**0.5), [2]
    while (last := counts[-1]) < most:
        counts.append(
            last + 1 if last < constants.EVERY_COUNT else round(last * constants.COUNT_STEP)
        )
    return sorted({*counts, int(np.clip(suggested, 2, max(n_distinct // 2, 2)))})


class Voters:
    """The members of the sample on which partitions are made and compared."""

    def __init__(self, masses: np.ndarray, is_left_out: np.ndarray) -> None:
        drawn = np.flatnonzero(~is_left_out)
        drawn = drawn.repeat(np.rint(masses[drawn] / masses.min()).astype(int))
        drawn = np.random.default_rng(0).permutation(drawn)[: constants.N_VOTERS]
        # `ballots` has each of `places` as often as it was drawn.
        self.places, self.ballots, times = np.unique(drawn, False, True, True)
        self.masses, self.are_all = times / times.mean(), len(self.places) == len(masses)


class Extension:
    """Carries partitions of the voters over to the whole sample."""

    def __init__(
        self, view: str, sample: NeighborGraph, voters: Voters, n_jobs: int | None
    ) -> None:
        self._view = view
        self._sample, self._voters, self._n_jobs = sample, voters, n_jobs
        self._places = voters.places
        self._others = np.setdiff1d(np.arange(len(sample.points)), voters.places)

    def __call__(self, candidate: Candidate) -> Candidate:
        """A row that is no voter joins the nearest centre of k-means, or else the cluster that has
        most of its nearest voters.
        """
        labels = np.empty(len(self._sample.points), np.int32)
        labels[self._places] = candidate.labels
        if len(self._others) and candidate.family == KMEANS and candidate.view == self._view:
            points = self._sample.points
            centres = centres_of(points[self._places], candidate.labels, self._voters.masses)
            labels[self._others] = nearest_centres(centres, points[self._others])
        elif len(self._others):
            near = candidate.labels[self._nearest]
            labels[self._others], is_split = near[0], (near != near[0]).any(axis=0)
            near = near[:, is_split]
            commonest = (near[:, None] == near).sum(axis=0).argmax(axis=0)
            labels[self._others[is_split]] = near[commonest, np.arange(len(commonest))]
        return candidate._replace(labels=renumbered(labels[self._sample.originals]))

    @cached_property
    def _nearest(self) -> np.ndarray:
        points, size = self._sample.points, min(constants.N_NEAREST_VOTERS, len(self._places))
        found = nearest_rows(points[self._places], points[self._others], size, self._n_jobs)
        return np.ascontiguousarray(found.indices.T)


def exactly(count: int, view: str, rows: NeighborGraph) -> Candidate:
    """k-means on every row, with as many clusters as the distinct rows allow, up to `count`."""
    distinct = np.unique(rows.originals)
    [found] = propose([KMeans()], view, rows, [min(count, len(distinct))])
    labels = found.labels[distinct]
    spare = np.flatnonzero(pd.Index(labels).duplicated())[: count - found.n_clusters]
    labels[spare] = found.n_clusters + np.arange(len(spare))
    return found._replace(labels=renumbered(labels[distinct.searchsorted(rows.originals)]))
