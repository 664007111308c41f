"""Drawing the sample, and trying each view of it: the families' partitions of a few voters."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from gpclust.auto import choice, constants
from gpclust.auto.candidates import CLOUDS, FAMILIES, Candidate, Voters, counts_to_try, propose
from gpclust.auto.families.valleys.family import VALLEYS, Pick, Valleys
from gpclust.auto.neighbors import NeighborGraph
from gpclust.auto.sample import Copies, Sample, neighborhood_size, uniform_rows
from gpclust.auto.training import Training
from gpclust.auto.views import View
from gpclust.gp.formula import parse_formula


class Settings(NamedTuple):
    """The estimator's parameters that bear on the stages."""

    scale: bool | str
    n_clusters: range | None
    min_cluster_size: int | None
    n_neighbors: int | None
    n_candidates: int
    max_samples: int | None
    n_jobs: int | None


class Drawn(NamedTuple):
    """The sample, and the sizes that follow from it."""

    sample: Sample
    n_neighbors: int
    min_size: int  # of a cluster, in rows of the table
    summary_size: int  # the rows that were drawn, or 0 if all were


def draw_sample(view: View, settings: Settings) -> Drawn:
    """Rows of mostly gaps, and those beyond `max_samples`, have no place in it yet."""
    n_rows, size = len(view.rows), settings.max_samples
    if size and len(view.columns) > constants.FULL_SAMPLE_COLUMNS:
        fewer = size * constants.FULL_SAMPLE_COLUMNS // len(view.columns)
        size = max(fewer, min(size, constants.LEAST_WIDE_SAMPLE))
    known = np.flatnonzero(view.is_unknown.mean(axis=1) <= constants.MOST_GAPS)
    if len(known) < max(n_rows / 4, 2):  # Rows of mostly gaps are then all that there is to go by.
        known = np.arange(n_rows)
    points = view.blanked(view.rows, view.is_unknown)
    drawn = known[uniform_rows(points if len(known) == n_rows else points[known], size)]
    copies = Copies.of(view.measured(view.training_rows(drawn)))
    n_neighbors = neighborhood_size(len(copies.points), settings.n_neighbors)
    least = n_neighbors // 2 if settings.n_neighbors else copies.least_size()
    least = max(min(least * len(known) // len(drawn), n_rows // 4), 1)
    sample = copies.sample(n_neighbors, settings.n_jobs).among(drawn, n_rows)
    summary_size = len(drawn) if len(drawn) < len(known) else 0
    return Drawn(sample, n_neighbors, settings.min_cluster_size or least, summary_size)


class Trial:
    """The voters in one view: their neighbours, and each family's partitions of them."""

    def __init__(self, view: View, drawn: Drawn, voters: Voters, settings: Settings) -> None:
        self.view, self.voters, self.drawn, self._n_jobs = view, voters, drawn, settings.n_jobs
        sample, size = drawn.sample, drawn.n_neighbors
        masses, counts = sample.masses, sample.counts[voters.places]
        self.min_size = max(int(drawn.min_size * counts.sum() // len(view.rows)), 1)
        if not voters.are_all:
            size = min(size, neighborhood_size(len(counts), settings.n_neighbors))
            masses, self.min_size = voters.masses, max(self.min_size, size // 2)
        rows = view.training_rows(sample.members[voters.places])
        self.graph = NeighborGraph(
            rows, view.columns, masses, counts, size, settings.n_candidates, settings.n_jobs
        )
        valleys = Valleys(parse_formula(constants.FIRST_FORMULA), self.min_size)
        pick, self._n_distinct = valleys.pick(self.graph), len(np.unique(self.graph.originals))
        self.pick = Pick(pick.labels[voters.ballots], pick.clarity)
        self.can_vote = self._n_distinct >= constants.FEWEST_VOTERS
        self._counts = counts_to_try(pick.n_clusters, self._n_distinct)
        families = (valleys, *FAMILIES) if self.can_vote else (valleys,)
        self.candidates = propose(families, view.name, self.graph, self._counts)

    def rate(self, picks: Sequence[Pick]) -> float:
        """Give the candidates their agreement, and return the highest."""
        ballots, n_columns = self.voters.ballots, len(self.view.columns)
        self.candidates = choice.with_agreement(self.candidates, ballots, picks, n_columns)
        return max(candidate.agreement for candidate in self.candidates)

    def with_count(self, count: int) -> list[Candidate]:
        """The candidates of this many clusters, but the valleys'. A new count is tried."""
        if self.can_vote and count not in self._counts and 2 <= count <= self._n_distinct // 2:
            self._counts.append(count)
            self.candidates += propose(CLOUDS, self.view.name, self.graph, [count])
        return [c for c in self.candidates if c.n_clusters == count and c.family != VALLEYS]

    def training(self) -> Training:
        """The whole table in this view. If all the sample votes, its neighbours are at hand."""
        view, rows = self.view, self.view.training_rows()
        sample = self.drawn.sample.placing_all(view.measured(rows), self._n_jobs)
        sizes = self.drawn.n_neighbors, self.graph.n_candidates
        training = Training(view, rows, sample, *sizes, self._n_jobs)
        if self.voters.are_all and np.array_equal(sample.counts, self.graph.counts):
            training.graph = self.graph
        return training


def best_trial(trials: Sequence[Trial], has_categories: bool) -> Trial:
    """Of min-max and the robust view, the one with more agreement.

    With no natural clusters that would be chance, and the robust one gives all columns a say.
    """
    if len(trials) == 1:
        return trials[0]
    (min_max, robust), picks = trials, [trial.pick for trial in trials]
    first, second = min_max.rate(picks), robust.rate(picks)
    is_chance = not choice.are_natural(max(first, second), picks, has_categories)
    is_better = is_chance or second > first + constants.TIE
    return robust if robust.can_vote and is_better else min_max
