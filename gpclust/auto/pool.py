"""The pool: every candidate as a partition of the whole sample, and the best for each count."""

from collections.abc import Sequence

import numpy as np

from gpclust.auto import choice, constants
from gpclust.auto.candidates import Candidate, Extension, exactly, propose, renumbered
from gpclust.auto.families.valleys.family import VALLEYS, Valleys
from gpclust.auto.trial import Trial
from gpclust.auto.trust.verdict import judge


class Pool:
    """`front` has the best of the chosen `trial`'s candidates for each number of clusters."""

    def __init__(
        self, trial: Trial, trials: Sequence[Trial], valleys: Valleys, has_categories: bool
    ) -> None:
        self.training = training = trial.training()
        self._trial, self._valleys, self._counts = trial, valleys, training.sample.counts
        self._extend = Extension(trial.view.name, training.graph, trial.voters, training.n_jobs)
        self._ballots = trial.voters.places[trial.voters.ballots]
        # The evolved formula's pick saw every row, so it counts as much as the trials' together.
        self._pick = pick = valleys.pick(training.graph, None if trial.voters.are_all else _levels)
        self._picks = [other.pick for other in trials]
        self._picks += [pick._replace(labels=pick.labels[self._ballots])] * len(trials)

        trial.with_count(pick.n_clusters)
        found = propose([valleys], trial.view.name, training.graph, _levels(pick.n_clusters))
        found += [self._extend(c) for c in trial.candidates if c.family != VALLEYS]
        found = self._with_agreement(found)
        most = max(c.agreement for c in self._large_enough(found, valleys.min_size))
        self.are_natural = choice.are_natural(most, self._picks, has_categories)
        self._own = self._with_repeatability(found)
        self.front = choice.best_of_each_count(self._large_enough(self._own, valleys.min_size))
        # The other view's are kept too: what a user knows may speak for one of them.
        self._others = [self._extend(c) for t in trials if t is not trial for c in t.candidates]

    @property
    def candidates(self) -> list[Candidate]:
        return self._own + self._others

    @property
    def min_size(self) -> int:
        """The valleys', unless a far group or a number that was asked for is under it."""
        return min(self._valleys.min_size, *map(self._smallest, self.front.values()))

    def best_count(self) -> int:
        finer = 0 if self._trial.voters.are_all else self._pick.n_clusters
        return choice.best_count(self.front, self.are_natural, finer)

    def set_apart(self, far: np.ndarray, count: int) -> int:
        """Add the best of this count with the `far` groups as clusters, and return its count.

        If the other rows show no clusters, they are one.
        """
        graph, view, best = self.training.graph, self._trial.view, self.front[count]
        far, sources = far[graph.originals], view.preparation.columns[view.columns]
        if not self.are_natural:
            verdict = judge(graph.points[far == 0], best.labels[far == 0], sources)
            best = self.front[1] if verdict.word == "none" else best
        labels = renumbered(np.where(far > 0, -far, best.labels))
        best = best._replace(labels=labels, n_far_groups=len(np.unique(far[far > 0])))
        self._own.append(best)
        self.front[best.n_clusters] = best
        return best.n_clusters

    def best_among(self, counts: range, min_size: int | None) -> int:
        """The best of these counts that the front has, or else the nearest to their least."""
        allowed = {count: best for count, best in self.front.items() if count in counts}
        if not allowed:
            return self._meet(counts[0], min_size)
        return choice.best_count(allowed, self.are_natural, finer=0)

    def _meet(self, count: int, min_size: int | None) -> int:
        """Make candidates of this count if the front has none. Return the nearest that it has."""
        if count not in self.front:
            # Left to itself, the least size stays well under the mean size of the clusters.
            usual = min(self._valleys.min_size, int(self._counts.sum()) // (4 * count))
            least, view, graph = (
                min_size or max(usual, 1),
                self._trial.view.name,
                self.training.graph,
            )
            more = propose([self._valleys._replace(min_size=least)], view, graph, [count])
            more += [*map(self._extend, self._trial.with_count(count)), exactly(count, view, graph)]
            more = [candidate for candidate in more if candidate.n_clusters not in self.front]
            more = self._with_repeatability(self._with_agreement(more + self._own)[: len(more)])
            self._own += more
            for size in (min_size or 1, least):
                self.front |= choice.best_of_each_count(self._large_enough(more, size))
        return min(self.front, key=lambda other: abs(other - count))

    def _with_agreement(self, found: list[Candidate]) -> list[Candidate]:
        n_columns = len(self._trial.view.columns)
        return choice.with_agreement(found, self._ballots, self._picks, n_columns)

    def _with_repeatability(self, found: list[Candidate]) -> list[Candidate]:
        if self.are_natural:
            return found
        graph, places = self._trial.graph, self._trial.voters.places
        return [choice.with_repeatability(candidate, graph, places) for candidate in found]

    def _large_enough(self, found: list[Candidate], size: int) -> list[Candidate]:
        return [c for c in found if c.n_clusters == 1 or self._smallest(c) >= size]

    def _smallest(self, candidate: Candidate) -> int:
        return int(np.bincount(candidate.labels, self._counts).min())


def _levels(found: int) -> list[int]:
    """The numbers of clusters at which the valleys cut."""
    levels = [1]
    while levels[-1] < max(2 * found, found + constants.LEVELS_BEYOND):
        levels.append(max(levels[-1] + 1, int(levels[-1] * constants.LEVEL_STEP + 0.5)))
    return [*levels, found]
