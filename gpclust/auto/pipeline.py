"""The default method from end to end. `find_clusters` calls the stages in order."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from gpclust.auto import choice, constants
from gpclust.auto.families.valleys.family import VALLEYS, Pick, Valleys
from gpclust.auto.far_groups import far_groups
from gpclust.auto.neighbors import NeighborGraph
from gpclust.auto.pool import (
    FAMILIES,
    Candidate,
    Extension,
    Voters,
    counts_to_try,
    exactly,
    propose,
    renumbered,
)
from gpclust.auto.sample import Copies, Sample, neighborhood_size, uniform_rows
from gpclust.auto.training import Training
from gpclust.auto.trust.verdict import judge
from gpclust.auto.views import Cells, View
from gpclust.gp.formula import Formula, format_formula, parse_formula

# Evolves a link formula for these rows of a view, whose clusters have at least this size.
Search = Callable[[View, NeighborGraph, int], Formula]


class Settings(NamedTuple):
    """The estimator's parameters that bear on the stages."""

    scale: bool | str
    metric: str
    n_clusters: int | None
    min_cluster_size: int | None
    n_neighbors: int | None
    n_candidates: int
    max_samples: int | None
    n_jobs: int | None


class Outcome(NamedTuple):
    """Each candidate is a partition of the sample. `front` has one for each number of clusters."""

    training: Training
    candidates: list[Candidate]
    front: dict[int, Candidate]
    n_clusters: int
    min_size: int
    summary_size: int


def find_clusters(cells: Cells, columns: np.ndarray, settings: Settings, search: Search) -> Outcome:
    # The sample: each distinct row once. The voters are a few of them, and none of a far group.
    first = cells.first_view(columns, settings.scale, settings.metric)
    sample, n_neighbors, min_size, summary_size = _draw_sample(first, settings)
    least_far = max(settings.min_cluster_size or 0, constants.LEAST_FAR_GROUP)
    numbers = columns[~cells.is_discrete[columns]]
    far = far_groups(first.training_rows(sample.members)[:, numbers], least_far)
    voters = Voters(sample.masses, is_left_out=far > 0)

    # In each view the families propose partitions. The view in which they agree most is kept.
    is_auto = settings.scale == "auto" and settings.metric != "cosine"
    views = cells.auto_views(first, sample.members, far > 0) if is_auto else [first]
    trials = [_Trial(view, sample, voters, n_neighbors, min_size, settings) for view in views]
    picks = [trial.pick for trial in trials]
    has_categories = len(numbers) < len(columns)
    trial = _best_trial(trials, picks, has_categories)
    view, rows = trial.view, trial.view.training_rows()
    sample = sample.placing_all(view.measured(rows), settings.n_jobs)
    training = Training(view, rows, sample, n_neighbors, trial.graph.n_candidates, settings.n_jobs)
    if voters.are_all and np.array_equal(sample.counts, trial.graph.counts):
        training.graph = trial.graph
    extend = Extension(view.name, training.graph, voters, settings.n_jobs)

    # A link formula evolves in that view, and its valleys cut the whole sample.
    valleys = Valleys(search(view, trial.graph, trial.min_size), min_size)
    own_pick, ballots = valleys.pick(training.graph), voters.places[voters.ballots]
    picks += [own_pick._replace(labels=own_pick.labels[ballots])] * len(trials)
    trial.add_counts([own_pick.n_clusters])
    pool = _cuts(valleys, training, _levels(own_pick.n_clusters))
    pool += [extend(c) for c in trial.candidates if c.family != VALLEYS]

    # The choice: by agreement, and where no clusters are natural, by how well they repeat.
    pool = choice.with_agreement(pool, ballots, picks, len(view.columns))
    most = max(c.agreement for c in _large_enough(pool, sample, min_size))
    are_natural = choice.are_natural(most, picks, has_categories)
    if not are_natural:
        pool = [choice.with_repeatability(c, trial.graph, voters.places) for c in pool]
    front = choice.best_of_each_count(_large_enough(pool, sample, min_size))
    count = choice.best_count(front, are_natural, finer=0 if voters.are_all else own_pick.n_clusters)

    # Far groups are clusters of their own. The other rows may then be just one.
    if far.any():
        if not are_natural and _are_one_cluster(training, front[count], far == 0):
            count = 1
        pool.append(_setting_apart(front[count], far[training.graph.originals]))
        front[count := pool[-1].n_clusters] = pool[-1]

    # A number of clusters that was asked for, and that no candidate has, is made for the purpose.
    if (asked := settings.n_clusters) and asked not in front:
        least = settings.min_cluster_size or max(min(min_size, len(rows) // (4 * asked)), 1)
        more = _cuts(valleys._replace(min_size=least), training, [asked])
        more += [*map(extend, trial.add_counts([asked])), exactly(asked, view.name, training.graph)]
        more = choice.with_agreement(more + pool, ballots, picks, len(view.columns))[: len(more)]
        pool += more
        for size in (settings.min_cluster_size or 1, least):
            front |= choice.best_of_each_count(
                [c for c in _large_enough(more, sample, size) if c.n_clusters not in range(asked)]
            )
    if asked:
        count = min(front, key=lambda count: abs(count - asked))

    # The other views' candidates are kept too: what a user knows may speak for one of them.
    pool += [extend(c) for other in trials if other is not trial for c in other.candidates]
    counts = sample.counts
    smallest = min(np.bincount(c.labels, counts).min() for c in front.values())
    front = dict(sorted(front.items()))
    return Outcome(training, pool, front, count, int(min(min_size, smallest)), summary_size)


def _draw_sample(view: View, settings: Settings) -> tuple[Sample, int, int, int]:
    """The sample, the size of a neighbourhood, the least size of a cluster, and the number of rows
    that were drawn, or 0 if all were.
    """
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
    return sample, n_neighbors, settings.min_cluster_size or least, summary_size


class _Trial:
    """The voters in one view: their neighbours, and each family's partitions of them."""

    def __init__(
        self,
        view: View,
        sample: Sample,
        voters: Voters,
        n_neighbors: int,
        min_size: int,
        settings: Settings,
    ) -> None:
        self.view, self._ballots, counts = view, voters.ballots, sample.counts[voters.places]
        self.min_size = max(int(min_size * counts.sum() // len(view.rows)), 1)
        masses = sample.masses if voters.are_all else voters.masses
        if not voters.are_all:
            n_neighbors = min(n_neighbors, neighborhood_size(len(counts), settings.n_neighbors))
            self.min_size = max(self.min_size, n_neighbors // 2)
        rows = view.training_rows(sample.members[voters.places])
        self.graph = NeighborGraph(
            rows, view.columns, masses, counts, n_neighbors, settings.n_candidates, settings.n_jobs
        )
        valleys = Valleys(parse_formula(constants.FIRST_FORMULA), self.min_size)
        pick, self._n_distinct = valleys.pick(self.graph), len(np.unique(self.graph.originals))
        self.pick = Pick(pick.labels[voters.ballots], pick.clarity)
        self._counts = counts_to_try(pick.n_clusters, self._n_distinct)
        families = FAMILIES if self._n_distinct >= constants.FEWEST_VOTERS else ()
        self.candidates = propose(families, view.name, self.graph, self._counts)
        self.candidates += [
            cut._replace(formula=constants.FIRST_FORMULA)
            for cut in propose([valleys], view.name, self.graph, self._counts)
        ]

    def rate(self, picks: Sequence[Pick]) -> float:
        """Give the candidates their agreement, and return the highest. Few voters give 0."""
        n_columns = len(self.view.columns)
        self.candidates = choice.with_agreement(self.candidates, self._ballots, picks, n_columns)
        if self._n_distinct < constants.FEWEST_VOTERS:
            return 0.0
        return max(candidate.agreement for candidate in self.candidates)

    def add_counts(self, counts: Sequence[int]) -> list[Candidate]:
        """Have the families try these numbers of clusters, and return all that have them."""
        new = [k for k in counts if k not in self._counts and 2 <= k <= self._n_distinct // 2]
        if new and self._n_distinct >= constants.FEWEST_VOTERS:
            self._counts += new
            found = propose(FAMILIES, self.view.name, self.graph, new)
            self.candidates += [c for c in found if c.family != "communities"]
        return [c for c in self.candidates if c.n_clusters in counts and c.family != VALLEYS]


def _best_trial(trials: list[_Trial], picks: list[Pick], has_categories: bool) -> _Trial:
    """The one with most agreement. With no natural clusters that would be chance, and the last,
    the robust view, gives every column the same say.
    """
    if len(trials) == 1:
        return trials[0]
    first, last = (trial.rate(picks) for trial in trials)
    is_chance = last > 0 and not choice.are_natural(max(first, last), picks, has_categories)
    return trials[-1] if is_chance or last > first + constants.TIE else trials[0]


def _levels(found: int) -> list[int]:
    """The numbers of clusters at which the valleys cut: each up to 30, then in steps of 5%."""
    levels = [1]
    while levels[-1] < max(2 * found, found + 10):
        levels.append(max(levels[-1] + 1, int(levels[-1] * 1.05 + 0.5)))
    return [*levels, found]


def _cuts(valleys: Valleys, training: Training, counts: Sequence[int]) -> list[Candidate]:
    cuts = propose([valleys], training.view.name, training.graph, counts)
    return [cut._replace(formula=format_formula(valleys.formula)) for cut in cuts]


def _large_enough(pool: Sequence[Candidate], sample: Sample, size: int) -> list[Candidate]:
    counts = sample.counts
    return [c for c in pool if c.n_clusters == 1 or np.bincount(c.labels, counts).min() >= size]


def _are_one_cluster(training: Training, best: Candidate, is_near: np.ndarray) -> bool:
    view = training.view
    sources = view.preparation.columns[view.columns]
    return judge(training.graph.points[is_near], best.labels[is_near], sources).word == "none"


def _setting_apart(candidate: Candidate, far: np.ndarray) -> Candidate:
    labels = renumbered(np.where(far > 0, -far, candidate.labels))
    return candidate._replace(labels=labels, n_far_groups=len(np.unique(far[far > 0])))
