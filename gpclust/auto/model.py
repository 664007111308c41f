"""What a fitted AdaptiveGPGC holds, and what it can do with that."""

from collections.abc import Mapping
from functools import cached_property
from typing import ClassVar, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.utils.validation import check_is_fitted

from gpclust.auto.candidates import renumbered
from gpclust.auto.families.clouds import KMEANS, centres_of, nearest_centres
from gpclust.auto.families.valleys.family import (
    VALLEYS,
    links_and_merges,
    merged_labels,
    objective_of,
)
from gpclust.auto.families.valleys.problem import weighted_terminals
from gpclust.auto.front import check_frames, made_anew
from gpclust.auto.sample import Sample, sample_of
from gpclust.auto.steering.segments import (
    STEERED,
    SavedExamples,
    SavedSegments,
    Segments,
)
from gpclust.auto.steering.steered import Steered
from gpclust.auto.training import Training
from gpclust.auto.trust.trusted import TRUST_FIELDS
from gpclust.auto.views import View
from gpclust.auto.words import MATRICES, WORDS, words_between
from gpclust.formats import fields
from gpclust.geometry.components import link_components
from gpclust.geometry.tables import CONNECTEDNESS_NEIGHBORS, build_tables
from gpclust.gp.formula import parse_formula, terminals_in
from gpclust.gp.primitives import Grammar
from gpclust.methods.base import GPClusterer
from gpclust.methods.graph.links import every_pair, similarities
from gpclust.methods.graph.replay import LinkReplay
from gpclust.metrics.quality import cluster_quality
from gpclust.models import protocol
from gpclust.models.terminals import columns_read
from gpclust.runtime.errors import InputError
from gpclust.tables.preparation import new_numbers
from gpclust.tables.wild import are_wild

_DEPTH = 4
# A column of more categories than this may be of names, which a file for sharing must not list.
_MOST_SHARED_CATEGORIES = 20
# Steered clusters are predicted by the nearest centre if that gives this share of their own rows.
_BY_CENTRES = 0.97


class _NoRowsError(InputError, AttributeError):
    """To `hasattr`, a model that was saved without its rows lacks the attribute."""


class AdaptiveModel(Steered, GPClusterer):
    """The saved rows, sample and candidates, one of which is selected."""

    _caches = ("_training", "_members", "_centres")
    saved_fields: ClassVar[Mapping[str, fields.Field]] = {
        **fields.EVOLVED,
        "_segments": SavedSegments(),
        "labels_": fields.Indices(("rows",), into="cluster numbers", training=True),
        "examples_": SavedExamples(training=True),
        "links_": fields.Indices(("rows",), into="rows", training=True),
        "merges_": fields.Indices(("merges", "ends"), into="rows", training=True),
        "selected_features_": fields.Indices(("selected features",), into="features"),
        "view_": fields.Text(),
        "n_neighbors_": fields.Count("neighbours", within="rows"),
        "n_candidates_": fields.Count(within="neighbours"),
        "min_cluster_size_": fields.Count(within="rows"),
        "n_pieces_": fields.Count(within="rows"),
        "summary_size_": fields.Count(within="rows", least=0),
        "candidates_": fields.Frame(),
        "front_": fields.Frame(),
        "rows_": fields.ScaledRows(training=True),
        "_n_donors": fields.Count(least=0),
        "_copies_by_grid": fields.Flag(),
        "_unknown_rows": fields.Indices(("unknown cells",), into="rows", training=True),
        "_unknown_columns": fields.Indices(("unknown cells",), "selected features", training=True),
        "_cell_limits": fields.Floats(("limits", "features"), training=True),
        "_has_wild_cell": fields.Flags(("rows",), training=True),
        "_sample": fields.Parts(
            Sample,
            (
                fields.Indices(("members",), into="rows"),
                fields.Indices(("rows",), into="members"),
                fields.Floats(("members",)),
            ),
            training=True,
            derived=True,
        ),
        "_partitions": fields.Indices(
            ("candidates", "members"), into="members", training=True, derived=True
        ),
        **TRUST_FIELDS,
    }

    def predict(self, X: ArrayLike) -> np.ndarray:
        """The cluster of each row. A training row keeps its own label.

        With k-means a new row joins the nearest centre, with the valleys the candidate that the
        formula rates highest, and otherwise its nearest row.
        """
        return self._labels_of(*self._read_new(X)[:2])

    def assess(self, X: ArrayLike) -> pd.DataFrame:
        """Each row's `cluster`, `confidence` and `outlier`. A training row gets its own values."""
        rows, is_unknown, is_wild = self._read_new(X)
        labels = self._labels_of(rows, is_unknown)
        confidence, is_outlier = self._assessed(rows, is_unknown, labels, is_wild)
        index = X.index if isinstance(X, pd.DataFrame) else None
        columns = {"cluster": labels, "confidence": confidence, "outlier": is_outlier}
        return pd.DataFrame(columns, index)

    def similarity(self, A: ArrayLike, B: ArrayLike | None = None) -> np.ndarray:
        """The formula's value for each row of A with each row of B (A by default) as candidate.

        It was only evolved to rank a row's few nearest neighbours, so beyond them it may be flat
        or even rise with distance. It takes no account of the merging.
        """
        first = self._training.view.filled(*self._read_new(A)[:2])
        second = first if B is None else self._training.view.filled(*self._read_new(B)[:2])
        everyone, known = every_pair(first, second, MATRICES), self._training.graph
        points = map(self._training.view.measured, (first, second))
        words = words_between(known.points, known.neighborhoods, self.n_candidates_, *points)
        return similarities(self._parsed(), first, second, everyone, words)

    def select(self, row: int) -> Self:
        """Become the model in the row of `front_` with this index, and return self.

        Names, examples and edits are forgotten, since they were of other clusters.
        """
        self.labels_ = self.labels_for(row)
        self._segments, self.examples_ = Segments.unnamed(int(self.labels_.max()) + 1), {}
        graph, (members, places, _) = self._training.graph, self._sample
        self.front_: pd.DataFrame = self.front_.assign(selected=self.front_.index == row)
        self.formulas_, self.n_clusters_ = [self.front_.formula[row]], int(self.labels_.max()) + 1
        [formula], labels = self._parsed(), self._partitions[self.front_.candidate[row]]
        links, merges = links_and_merges(graph, formula, labels, self.min_cluster_size_)
        is_member = members[places] == np.arange(len(places))
        self.links_ = members[np.where(is_member, links[places], places)]
        self.merges_, self.n_pieces_ = members[merges], self.n_clusters_ + len(merges)
        self.features_used_ = columns_read([formula])
        self._forget_measures()
        return self

    def labels_for(self, row: int) -> np.ndarray:
        """The `labels_` that `select(row)` would give. The model stays as it is."""
        check_is_fitted(self, "front_")
        if row not in self.front_.index:
            raise InputError(f"front_ has no row {row!r}: it has 0 to {len(self.front_) - 1}.")
        return self.candidate_labels(self.front_.candidate[row])

    def candidate_labels(self, row: int) -> np.ndarray:
        """Every training row's cluster, in the row of `candidates_` with this index."""
        check_is_fitted(self, "candidates_")
        if row not in self.candidates_.index:
            last = len(self.candidates_) - 1
            raise InputError(f"candidates_ has no row {row!r}: it has 0 to {last}.")
        return renumbered(self._partitions[row][self._sample.places]).astype(np.intp)

    @property
    def family_(self) -> str:
        return STEERED if self._segments.steps else self._selected.family

    @property
    def filled_rows_(self) -> np.ndarray:
        return self._training.rows

    @cached_property
    def objective_value_(self) -> float:
        return objective_of(self._training.graph, renumbered(self.labels_[self._sample.members]))

    @cached_property
    def fitness_(self) -> float:
        rows = self._sample.members if self.summary_size_ else np.arange(len(self.rows_))
        points, graph = self.rows_[rows], self._training.graph
        is_known = graph.has_exact_tree and np.array_equal(points, graph.points)
        tables = (
            graph.tables if is_known else build_tables(points, CONNECTEDNESS_NEIGHBORS, self.n_jobs)
        )
        return cluster_quality(points, self.labels_[rows], tables=tables).fitness

    def structure(self) -> protocol.Structure:
        chosen, steps = self._selected, list[protocol.Step]([protocol.InView(self.view_)])
        if self.family_ == STEERED:
            steps.append(protocol.Steered(sorted(self._segments.steps)))
            return protocol.Structure(
                self._parsed(), True, steps, self.selected_features_, WORDS, False
            )
        if self.summary_size_:
            steps.append(protocol.Summarise(self.summary_size_))
        if chosen.family == VALLEYS:
            steps.append(protocol.LinkToCandidate(self.n_candidates_, self.n_neighbors_))
            sizes = self.n_pieces_, self.min_cluster_size_, self.n_clusters_
            steps.append(protocol.MergePieces(*sizes, self.objective_value_))
        else:
            steps.append(protocol.MadeByFamily(chosen.family))
        steps.append(protocol.Chosen(chosen.agreement, chosen.repeatability, chosen.n_far_groups))
        columns, decides = self.selected_features_, chosen.family == VALLEYS
        return protocol.Structure(self._parsed(), True, steps, columns, WORDS, decides)

    def replay(self, rows: np.ndarray) -> LinkReplay:
        if has_rows := hasattr(self, "rows_"):
            training = self._training
        else:
            is_unknown = np.zeros((len(rows), len(self.selected_features_)), bool)
            training = self._training_on(rows, is_unknown, self._sample_of(rows))

        def finish(_: np.ndarray) -> np.ndarray:
            if has_rows:
                return self.labels_
            labels = made_anew(self._selected, training, self.min_cluster_size_, self._functions())
            return renumbered(labels[training.sample.places])

        graph = training.graph
        links = graph.links(self._parsed())
        return LinkReplay(graph.rows, graph.candidates, links, graph.words, finish)

    def for_sharing(self) -> Self:
        """It names the categories that a formula reads, and those of a selected column of few."""
        columns, kept = self.preparation_.columns, dict[str, set[int]]()
        is_few = np.bincount(columns)[columns] <= _MOST_SHARED_CATEGORIES
        read = columns_read(
            [parse_formula(text, self._functions()) for text in self.front_.formula]
        )
        for j in np.union1d(self.selected_features_[is_few[self.selected_features_]], read):
            place = int(j - columns.searchsorted(columns[j]))
            kept.setdefault(self.schema_.names[columns[j]], set()).add(place)
        return self._keeping_categories(kept)

    def check_loaded(self) -> None:
        fields.require(len(self.selected_features_), "no column is selected")
        check_frames(self.candidates_, self.front_, vars(self).get("_partitions"))
        known = self._grammar(self.selected_features_.tolist()).terminals
        formulas = (parse_formula(text, self._functions()) for text in self.front_.formula)
        fields.require(terminals_in(*formulas) <= {*known}, "the front reads an unknown terminal")
        if hasattr(self, "rows_"):
            joined = merged_labels(link_components(self.links_), self.merges_)
            is_same = np.array_equal(joined, renumbered(self.labels_))
            fields.require(is_same, "the merges give other labels")
            fields.require({*self.labels_.tolist()} == {*self.names_}, "the names are of others")
        if sample := vars(self).get("_sample"):
            is_sound = len(sample.members) > self.n_neighbors_ and (sample.masses > 0).all()
            fields.require(is_sound, "the sample is too small or has a row of no mass")

    def _set_labels(self, labels: np.ndarray) -> None:
        _ = self._partitions  # Any that are made anew need the labels as they were.
        _, firsts, places = np.unique(labels, return_index=True, return_inverse=True)
        self.labels_, self.links_, self.merges_ = labels, firsts[places], self.merges_[:0]
        self.n_clusters_ = self.n_pieces_ = len(firsts)
        self._forget_measures()

    def _forget_measures(self) -> None:
        for name in ("fitness_", "objective_value_", "_centres"):
            self.__dict__.pop(name, None)
        self._forget_trust()

    def _grammar(self, columns: list[int]) -> Grammar:
        # Once a row is given length 1, no column of it has a meaning of its own to show.
        terminals = weighted_terminals([] if self.metric == "cosine" else columns)
        return Grammar(terminals, 1, int(self.max_depth or _DEPTH), self._functions())

    @property
    def _selected(self) -> pd.Series:
        """The model's row of `candidates_`, or the one that it was steered from."""
        return self.candidates_.loc[self.front_.candidate[self.front_.selected.idxmax()]]

    def _read_new(self, X: ArrayLike) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        return self._prepared_new(new_numbers(self, X, warn=True))

    def _prepared_new(self, numbers: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """Prepared rows, their gaps and wild cells in the selected columns, and who has a wild."""
        self._require_rows()
        features = self.preparation_.encode(numbers)
        rows, is_wild = self.scaling_.apply(features), are_wild(features, self._cell_limits)
        is_unknown = self.preparation_.is_gap(numbers) | is_wild
        return rows, is_unknown[:, self.selected_features_], np.asarray(is_wild.any(axis=1))

    def _labels_of(self, rows: np.ndarray, is_unknown: np.ndarray) -> np.ndarray:
        training = self._training
        equals = training.equal_rows(rows, is_unknown)
        labels, is_new = self.labels_[equals], equals < 0
        if not is_new.any():
            return labels
        rows = training.view.filled(rows[is_new], is_unknown[is_new])
        if self._centres is not None:
            centres, numbers = self._centres
            labels[is_new] = numbers[nearest_centres(centres, training.view.measured(rows))]
        elif self.summary_size_:  # As for the training rows outside the sample.
            labels[is_new] = self.labels_[training.nearest(rows)]
        else:
            labels[is_new] = self.labels_[training.linked(rows, self._parsed())]
        return labels

    @cached_property
    def _centres(self) -> tuple[np.ndarray, np.ndarray] | None:
        """Where a new row joins the nearest centre: the centres, and each one's cluster.

        Clusters that were merged keep a centre each, so that no other border moves.
        """
        if self.family_ not in (KMEANS, STEERED):
            return None
        members, _, masses = self._sample
        points, labels = self._training.points[members], self.labels_[members]
        options = [labels]
        if self.family_ == STEERED and self._selected.family == KMEANS:
            options.insert(0, self._partitions[self._selected.name])
        for pieces in options:
            centres = centres_of(points, pieces, masses)
            numbers = labels[np.unique(pieces, return_index=True)[1]]
            is_right = numbers[nearest_centres(centres, points)] == labels
            least = min(is_right[labels == number].mean() for number in np.unique(labels))
            if self.family_ == KMEANS or least >= _BY_CENTRES:
                return centres, numbers
        return None

    @cached_property
    def _training(self) -> Training:
        self._require_rows()
        is_unknown = np.zeros((len(self.rows_), len(self.selected_features_)), bool)
        is_unknown[self._unknown_rows, self._unknown_columns] = True
        return self._training_on(self.rows_, is_unknown, self._sample)

    def _training_on(self, rows: np.ndarray, is_unknown: np.ndarray, sample: Sample) -> Training:
        columns = self.selected_features_
        view = View(self.view_, self.preparation_, rows, columns, is_unknown, self._n_donors)
        sizes = self.n_neighbors_, self.n_candidates_
        return Training(view, view.training_rows(), sample, *sizes, self.n_jobs)

    def _require_rows(self) -> None:
        check_is_fitted(self, "preparation_")
        if not hasattr(self, "rows_"):
            raise _NoRowsError(
                "This model was saved with its formulas only, and this needs its training rows. "
                "Fit it again and save it whole."
            )

    # A fit sets these two, and a file holds them. Only where a file does not are they worked out.

    @cached_property
    def _sample(self) -> Sample:
        self._require_rows()
        return self._sample_of(self.rows_)

    @cached_property
    def _partitions(self) -> np.ndarray:
        arguments = self._training, self.min_cluster_size_, self._functions()
        found = np.array(
            [made_anew(row, *arguments) for _, row in self.candidates_.iterrows()], int
        )
        found[self._selected.name] = self.labels_[self._sample.members]
        return found

    def _sample_of(self, rows: np.ndarray) -> Sample:
        points = rows[:, self.selected_features_]
        return sample_of(
            points, self.summary_size_, self.n_neighbors_, self._copies_by_grid, self.n_jobs
        )
