"""Views of a table: which of its features count, and how each is scaled. The seed has no say."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from gpclust.auto import constants
from gpclust.auto.columns.selection import select_features
from gpclust.auto.gaps import choose_donors, fill_gaps
from gpclust.tables.preparation import Preparation, Prepared
from gpclust.tables.scaling import Scaling, fit_scaling
from gpclust.tables.wild import are_wild, cell_limits, distinct_limits

SCALE_NAMES = {"auto": "minmax", True: "minmax", False: "unscaled"}


@dataclass(frozen=True, eq=False)
class View:
    """`rows` are the training rows as `preparation` gives them, measured in `columns`.

    `is_unknown` marks their gaps and wild cells in those columns, which `n_donors` near rows fill.
    """

    name: str
    preparation: Preparation
    rows: np.ndarray
    columns: np.ndarray
    is_unknown: np.ndarray
    n_donors: int = constants.N_DONORS

    def measured(self, rows: np.ndarray) -> np.ndarray:
        return rows if len(self.columns) == rows.shape[1] else rows[:, self.columns]

    def blanked(self, rows: np.ndarray, is_unknown: np.ndarray) -> np.ndarray:
        """The rows in the measured columns, with NaN in each cell that is to be filled."""
        points = self.measured(rows)
        return np.where(is_unknown, np.nan, points) if self._fills(is_unknown) else points

    def filled(self, rows: np.ndarray, is_unknown: np.ndarray) -> np.ndarray:
        """Prepared rows, training or new, with each unknown cell filled from the nearest rows."""
        if not self._fills(is_unknown):
            return rows
        points, rows = self.blanked(rows, is_unknown), rows.copy()
        is_sparse = is_unknown.mean(axis=1) > constants.MOST_GAPS
        for which, factor in ((~is_sparse, 1), (is_sparse, constants.MORE_DONORS)):
            points[which] = fill_gaps(points[which], self._donors, factor * self.n_donors)
        rows[:, self.columns] = np.where(np.isnan(points), rows[:, self.columns], points)
        return rows

    def training_rows(self, which: np.ndarray | slice = slice(None)) -> np.ndarray:
        return self.filled(self.rows[which], self.is_unknown[which])

    def _fills(self, is_unknown: np.ndarray) -> bool:
        return self.n_donors > 0 and bool(is_unknown.any())

    @cached_property
    def _donors(self) -> np.ndarray:
        return choose_donors(self.blanked(self.rows, self.is_unknown), constants.DONOR_SAMPLE)


class Cells:
    """What is known of a prepared table's cells before any view of it is taken.

    `weights` has a factor for each feature in every view, or NaN where the method is to decide.
    A weighted feature is always selected, unless its weight is 0.
    """

    def __init__(self, prepared: Prepared, metric: str, weights: np.ndarray | None = None) -> None:
        self.prepared, self._metric, features = prepared, metric, prepared.features
        self._weights = np.full(features.shape[1], np.nan) if weights is None else weights
        # Where only directions count no value is wild, and too few rows set no limits.
        limits = cell_limits(features[:0]) if metric == "cosine" else prepared.limits
        self.limits = distinct_limits(features) if limits is None else limits
        is_wild = are_wild(features, self.limits)
        is_gap = prepared.preparation.is_gap(prepared.numbers)
        self.has_wild_cell, self.is_unknown = np.asarray(is_wild.any(axis=1)), is_gap | is_wild
        is_end = (features == features.min(axis=0)) | (features == features.max(axis=0))
        # A flag is a column of two values, whatever they are.
        self.is_discrete = prepared.preparation.is_category | (is_end | is_gap).all(axis=0)

    def select(self, by_structure: bool, n_jobs: int | None) -> np.ndarray:
        """The features to measure in: those that carry structure, or else all that vary."""
        usable = np.array(self.prepared.varying, np.intp)
        usable = usable[~self.is_unknown.all(axis=0)[usable] & (self._weights[usable] != 0)]
        if not (by_structure and len(usable)) or self._metric == "cosine":
            return usable
        X = np.where(self.is_unknown, np.nan, self.prepared.rows)[:, usable]
        columns = self.prepared.preparation.columns[usable]
        is_kept = select_features(X, columns, self.is_discrete[usable], n_jobs)
        return usable[is_kept | (self._weights[usable] > 0)]

    def first_view(self, columns: np.ndarray, scale: bool | str) -> View:
        """The one that `scale` names. For "auto" it is min-max, without wild values."""
        scaling = self.prepared.preparation.scaling
        if self._metric != "cosine":
            return self._view(str(SCALE_NAMES.get(scale, scale)), scaling, columns, bool(scale))
        if scale == "auto":
            scaling, scale = Scaling.identity(len(scaling.span)), False
        return self._view("cosine", scaling.reshaped(normalizes_rows=True), columns, bool(scale))

    def auto_views(self, first: View, members: np.ndarray, is_far: np.ndarray) -> list[View]:
        """Min-max and the robust view, in which the `members` that are far stay far."""
        features = self.prepared.features
        if not is_far.any():
            scaling = fit_scaling(features, "robust", self.is_discrete, self.limits)
        else:
            usual = features[members[~is_far]]
            scaling = fit_scaling(usual, "robust", self.is_discrete, distinct_limits(usual))
            far = scaling.reshaped(low=-np.inf, high=np.inf).apply(features[members[is_far]])
            low = np.minimum(scaling.reshaping.low, far.min(axis=0))
            scaling = scaling.reshaped(
                low=low, high=np.maximum(scaling.reshaping.high, far.max(axis=0))
            )
        robust = self._view("robust", scaling, first.columns, is_scaled=True)
        # On [0, 1], numbers would count for little beside a category or a flag.
        return [robust] if self.is_discrete[first.columns].any() else [first, robust]

    def _view(self, name: str, scaling: Scaling, columns: np.ndarray, is_scaled: bool) -> View:
        preparation, rows = self.prepared.preparation, self.prepared.rows
        if (is_weighted := self._weights > 0).any():
            scaling, is_scaled = scaling.weighted(np.where(is_weighted, self._weights, 1.0)), True
        if scaling is not preparation.scaling:
            rows = scaling.apply(self.prepared.features)
        preparation = replace(preparation, scaling=scaling, is_scaled=is_scaled)
        return View(name, preparation, rows, columns, self.is_unknown[:, columns])
