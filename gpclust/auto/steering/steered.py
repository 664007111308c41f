"""Teaching, edits and refits. Each ends in `_become`, which sets a partition and its names."""

import warnings
from abc import abstractmethod
from collections.abc import Iterable, Mapping
from functools import cached_property
from numbers import Integral
from typing import Self

import numpy as np
import pandas as pd
from sklearn.utils.validation import check_is_fitted

from gpclust.auto.steering.demands import Demands
from gpclust.auto.steering.questions import (
    FEWEST_TO_DOUBT,
    MOST_QUESTIONS,
    choose_questions,
    doubt_of,
)
from gpclust.auto.steering.segments import (
    EDITED,
    FOLLOWED,
    TAUGHT,
    Examples,
    Segments,
    as_name,
    default_name,
    named_rows,
)
from gpclust.auto.steering.splitting import second_part
from gpclust.auto.steering.vote import Vote
from gpclust.auto.trust.trusted import Trusted
from gpclust.runtime.errors import InputError
from gpclust.tables.wording import quoted, some_of

# A settled cluster speaks in a vote through this many of its rows.
_N_ANCHORS = 5
# An example is doubted if the others would give its row another name with this share of the vote.
_DOUBTED = 0.75
_MOST_NAMES = 200


class DoubtWarning(UserWarning):
    """An example disagrees with the others."""


class Steered(Trusted):
    """What a user can do with the clusters of a fitted model. None of it needs a new search."""

    candidates_: pd.DataFrame
    examples_: dict[int, str]
    _segments: Segments

    @cached_property
    @abstractmethod
    def _partitions(self) -> np.ndarray:
        """(candidates, members of the sample)"""

    @abstractmethod
    def _demands(self, n_rows: int) -> Demands: ...

    @abstractmethod
    def _set_labels(self, labels: np.ndarray) -> None:
        """Take a partition that need be no candidate's."""

    @property
    def names_(self) -> dict[int, str]:
        return dict(self._segments.names)

    def given_names(self) -> dict[int, str]:
        """The part of `names_` that a user gave."""
        return {k: name for k, name in self.names_.items() if self._segments.is_named(k)}

    @property
    def doubts_(self) -> pd.DataFrame:
        doubts = {}
        if self.examples_:
            vote, names = self._vote(self.examples_)
            codes = names.get_indexer(pd.Index(self.examples_.values()))
            # The only example of a name always surprises the others. It counts if it stays alone.
            sizes = np.bincount(self.labels_)[self.labels_[list(self.examples_)]]
            counts = (np.bincount(codes)[codes] > 1) | (sizes == 1)
            votes = zip(self.examples_, codes, vote.by_the_others(), counts, strict=True)
            for row, code, shares, does_count in votes:
                if does_count and shares.argmax() != code and shares.max() >= _DOUBTED:
                    doubts[row] = names[code], names[shares.argmax()]
        return pd.DataFrame(
            list(doubts.values()), pd.Index(doubts, int, name="row"), ["name", "likelier"]
        )

    def questions(self, count: int = 5) -> np.ndarray:
        """The positions of the rows most worth naming, none of which has been named.

        Five at a time do better than twenty at once, since the answers guide the next questions.
        """
        if not isinstance(count, Integral) or not 1 <= count <= MOST_QUESTIONS:
            raise InputError(f"Ask for 1 to {MOST_QUESTIONS:,} questions, not {count!r}.")
        training, random = self._training, np.random.default_rng(0)
        members, places, _ = training.sample
        named = random.permutation(np.unique(places[list(self.examples_)]))
        free = pd.unique(random.permutation(np.sort(places[~np.isin(places, named)])))
        named = named[:MOST_QUESTIONS]
        pool = np.r_[named, free[:MOST_QUESTIONS]]
        doubt, examples = np.ones(len(pool)), self._anchors(self.names_) | self.examples_
        if len(examples) >= FEWEST_TO_DOUBT and len(set(examples.values())) > 1:
            doubt = doubt_of(self._vote(examples)[0].shares(training.rows[members])[pool])
        points, partitions = training.points[members[pool]], self._partitions[:, pool]
        return members[pool[choose_questions(points, partitions, doubt, len(named), count)]]

    def teach(self, examples: Examples) -> Self:
        """Add named rows, as `{position: name}`, and let the candidates vote on all the others.

        A named row ends in the cluster of its name, and a later answer replaces an earlier one.
        A cluster with no named row stays as it is. An answer that disagrees with the rest brings
        a warning, and is listed in `doubts_`.
        """
        n_rows = len(self._training.rows)
        if not (new := named_rows(examples, n_rows)):
            return self
        return self._learn(dict(sorted((self.examples_ | new).items())))

    def _learn(self, examples: dict[int, str]) -> Self:
        training, segments = self._training, self._segments
        demands, n_names = self._demands(len(self.labels_)), len(set(examples.values()))
        if n_names > (
            most := min(demands.counts[-1] if demands.counts else _MOST_NAMES, _MOST_NAMES)
        ):
            limit = f"{demands.text} allows" if most < _MOST_NAMES else "there can be"
            raise InputError(f"The examples have {n_names:,} names, and {limit} {most} at most.")
        names, kept = self._standing(examples)
        vote, voted = self._vote(self._anchors(names) | examples)
        members, places, _ = training.sample
        codes = vote.shares(training.rows[members]).argmax(axis=1)[places]

        # The result is in names first: those of the vote, and then those of the kept clusters.
        result = voted.append(pd.Index(names[k] for k in kept)).unique()
        for number in kept:
            codes[self.labels_ == number] = result.get_loc(names[number])
        rows, own = list(examples), result.get_indexer(pd.Index(examples.values()))
        of_copies = np.full(len(members), -1)
        of_copies[places[rows]] = own
        codes = np.where(of_copies[places] < 0, codes, of_copies[places])
        codes[rows] = own
        numbers = self._numbers_for(result, codes, names)
        self.examples_ = examples
        self._become(
            numbers[codes],
            dict(zip(numbers.tolist(), result, strict=True)),
            TAUGHT,
            segments.settled & {*names},
        )

        if miss := demands.miss(self.labels_):
            warnings.warn(f"{miss}: the examples outrank {demands.text}.", stacklevel=3)
        if len(doubts := self.doubts_):
            rows_ = [
                f"{row} ({name}, likelier {other})" for row, name, other in doubts.itertuples()
            ]
            message = f"These named rows disagree with the rest: {some_of(rows_)}. See doubts_."
            warnings.warn(message, DoubtWarning, stacklevel=3)
        return self

    def rename(self, names: Mapping[int | str, object]) -> Self:
        """Give clusters, by number or name, new names. An empty name takes a cluster's away."""
        check_is_fitted(self, "n_clusters_")
        segments, new = self._segments, self.names_
        for cluster, name in names.items():
            number = segments.number_of(cluster)
            new[number] = as_name(name) or default_name(number)
        if (shown := pd.Index(new.values())).has_duplicates:
            twice = quoted(shown[shown.duplicated()][0])
            raise InputError(f"Two clusters would be called {twice}. To join them, merge them.")
        # A cluster that has examples goes on learning from them.
        taught = {*vars(self).get("examples_", {}).values()}
        changed = {k for k, name in segments.names.items() if name != new[k] and name not in taught}
        self._segments = segments._replace(names=new, settled=segments.settled | changed)
        if taught:
            self.examples_ = {row: new[self.labels_[row]] for row in self.examples_}
        return self

    def merge(self, clusters: Iterable[int | str]) -> Self:
        """Join clusters, given by number or name. The result has the lowest of their numbers, and
        the first name that a user gave to one. The other numbers stay unused.
        """
        _, segments = self._training, self._segments
        given = [clusters] if isinstance(clusters, int | str) else clusters
        numbers = list(dict.fromkeys(map(segments.number_of, given)))
        if len(numbers) < 2:
            raise InputError("To merge takes two clusters or more.")
        kept, names = min(numbers), self.names_
        names[kept] = names[next(filter(segments.is_named, numbers), kept)]
        labels = np.where(np.isin(self.labels_, numbers), kept, self.labels_)
        self.examples_ = {row: names[labels[row]] for row in self.examples_}
        return self._become(labels, names, EDITED, segments.settled | {kept})

    def split(self, cluster: int | str) -> Self:
        """Cut a cluster, given by number or name, in two. The larger part keeps its number and
        name. The other gets a new number, and any examples in it are forgotten.
        """
        training, segments = self._training, self._segments
        (members, places, _), number = training.sample, segments.number_of(cluster)
        least = self._demands(len(places)).least_size or 1
        inside = np.unique(places[self.labels_ == number])
        best_first = np.argsort(-self.candidates_.agreement.to_numpy(), kind="stable")
        points, counts = training.points[members], training.sample.counts
        second = second_part(points, self._partitions[best_first], counts, inside, least)
        if second is None:
            cause = (
                f"no split leaves {least:,} rows in each part"
                if least > 1
                else "its rows are equal"
            )
            raise InputError(f"{quoted(segments.names[number])} cannot be split: {cause}.")
        is_moved = (self.labels_ == number) & np.isin(places, inside[second])
        self.examples_ = {row: name for row, name in self.examples_.items() if not is_moved[row]}
        labels = np.where(is_moved, segments.n_numbers, self.labels_)
        settled = segments.settled | {number, segments.n_numbers}
        return self._become(labels, segments.names, EDITED, settled)

    def _become(
        self, labels: np.ndarray, names: Mapping[int, str], step: str, settled: Iterable[int]
    ) -> Self:
        """`labels` are cluster numbers. A number that `names` lacks is called by itself."""
        numbers, earlier = np.unique(labels).tolist(), self._segments
        self._segments = Segments(
            {number: names.get(number, default_name(number)) for number in numbers},
            max(earlier.n_numbers, numbers[-1] + 1),
            frozenset(settled).intersection(numbers),
            earlier.steps | {step},
        )
        self._set_labels(labels.astype(np.intp))
        return self

    def _renumber(self) -> None:
        """From 0, as after any fit. Nobody has seen the numbers yet."""
        given, (labels, earlier) = self.given_names(), pd.factorize(self.labels_)
        names = {k: given.get(old, default_name(k)) for k, old in enumerate(earlier.tolist())}
        self._segments = self._segments._replace(names=names, n_numbers=len(names))
        self._set_labels(labels)

    def _succeed(self, earlier: Segments, labels: np.ndarray) -> None:
        """Take over an earlier model's segments, and say which have come or gone."""
        self._segments = earlier
        self._become(labels, earlier.names, FOLLOWED, np.unique(labels).tolist())
        for number in sorted(earlier.names.keys() - self.names_):
            name = quoted(earlier.names[number])
            warnings.warn(f"{name} has gone, and its number, {number}, stays unused.", stacklevel=4)
        for number in sorted(self.names_.keys() - earlier.names):
            warnings.warn(f"A new segment has appeared: cluster {number}.", stacklevel=4)
        demands = self._demands(len(labels))
        if miss := demands.miss(labels):
            warnings.warn(f"{miss}: the earlier segments outrank {demands.text}.", stacklevel=4)

    def _standing(self, examples: dict[int, str]) -> tuple[dict[int, str], list[int]]:
        """The names that outlast a vote on these examples, and the clusters that it spares."""
        segments, names, kept = self._segments, dict[int, str](), []
        for number, name in segments.names.items():
            inside = {given for row, given in examples.items() if self.labels_[row] == number}
            is_settled, is_named = number in segments.settled, segments.is_named(number)
            new = inside - {*segments.names.values(), *names.values()}
            if is_settled and not is_named and len(inside) == len(new) == 1:
                [name] = new  # Naming one of its rows names it.
            if not inside or (is_settled and inside == {name}):
                kept.append(number)
            if (
                number in kept
                or name in examples.values()
                or (is_settled and (is_named or not new))
            ):
                names[number] = name
        return names, kept

    def _anchors(self, names: Mapping[int, str]) -> dict[int, str]:
        """A few rows of each settled cluster, as if they had been named."""
        random, anchors = np.random.default_rng(0), dict[int, str]()
        for number in sorted(self._segments.settled & {*names}):
            rows = random.permutation(np.flatnonzero(self.labels_ == number))[:_N_ANCHORS]
            anchors |= dict.fromkeys(rows.tolist(), names[number])
        return anchors

    def _vote(self, examples: dict[int, str]) -> tuple[Vote, pd.Index]:
        """The vote, and the name of each of its codes. Settled clusters are a candidate too."""
        members, places, _ = self._training.sample
        partitions, agreements = self._partitions, self.candidates_.agreement.to_numpy(float)
        if self._segments.settled:
            partitions = np.vstack([partitions, self._cluster_places[members]])
            agreements = np.r_[agreements, 1.0]
        codes, names = pd.Index(examples.values()).factorize()
        return Vote(partitions, agreements, places[list(examples)], codes), names

    def _numbers_for(
        self, result: pd.Index, codes: np.ndarray, names: dict[int, str]
    ) -> np.ndarray:
        """A name keeps its number. A new one takes that of the cluster that it replaces most."""
        known, unused = {name: number for number, name in names.items()}, self._segments.n_numbers
        numbers = np.array([known.get(name, -1) for name in result])
        for code, number in pd.DataFrame({"new": codes, "old": self.labels_}).value_counts().index:
            if numbers[code] < 0 and number not in numbers:
                numbers[code] = number
        numbers[numbers < 0] = unused + np.arange((numbers < 0).sum())
        return numbers
