"""Views of a table: which of its features count, and how each is scaled. The seed has no say."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from gpclust.auto import constants
from gpclust.auto.columns.selection import select_features
from gpclust.auto.gaps import choose_donors, fill_gaps
from gpclust.runtime.row_hashes import distinct_rows
from gpclust.tables.preparation import Preparation, Prepared
from gpclust.tables.scaling import ReshapedScaling, Scaling, fit_scaling
from gpclust.tables.wild import are_wild, cell_limits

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
    """What is known of a prepared table's cells before any view of it is taken."""

    def __init__(self, prepared: Prepared, metric: str) -> None:
        self.prepared, features = prepared, prepared.features
        # Where only directions count no value is wild, and too few rows set no limits.
        distinct = features[:0] if metric == "cosine" else features[distinct_rows(features)[0]]
        self.limits = cell_limits(distinct)
        is_wild = are_wild(features, self.limits)
        is_gap = prepared.preparation.is_gap(prepared.numbers)
        self.has_wild_cell, self.is_unknown = is_wild.any(axis=1), is_gap | is_wild
        is_end = (features == features.min(axis=0)) | (features == features.max(axis=0))
        # A flag is a column of two values, whatever they are.
        self.is_discrete = prepared.preparation.is_category | (is_end | is_gap).all(axis=0)

    def select(self, n_jobs: int | None) -> np.ndarray:
        """The features that carry structure."""
        prepared, varying = self.prepared, np.array(self.prepared.varying, np.intp)
        varying = varying[~self.is_unknown[:, varying].all(axis=0)]
        if not len(varying):
            return varying
        X = np.where(self.is_unknown, np.nan, prepared.rows)[:, varying]
        columns = prepared.preparation.columns[varying]
        return varying[select_features(X, columns, self.is_discrete[varying], n_jobs)]

    def first_view(self, columns: np.ndarray, scale: bool | str, metric: str) -> View:
        """The one that `scale` names. For "auto" it is min-max, without wild values."""
        preparation = self.prepared.preparation
        if metric != "cosine":
            name = str(SCALE_NAMES.get(scale, scale))
            return View(name, preparation, self.prepared.rows, columns, self.is_unknown[:, columns])
        if scale == "auto":
            identity = Scaling.identity(preparation.n_features)
            preparation = replace(preparation, scaling=identity, is_scaled=False)
        shape = preparation.scaling.reshaping._replace(normalizes_rows=True)
        scaling = ReshapedScaling.around(preparation.scaling, shape)
        return self._view("cosine", replace(preparation, scaling=scaling), columns)

    def auto_views(self, first: View, members: np.ndarray, is_far: np.ndarray) -> list[View]:
        """Min-max and the robust view, in which the `members` that are far stay far."""
        features = self.prepared.features
        usual = features[members[~is_far]] if is_far.any() else features
        scaling = fit_scaling(usual, "robust", self.is_discrete)
        if is_far.any():
            shape = scaling.reshaping
            far = (shape.bend(features[members[is_far]]) - scaling.minimum) / scaling.span
            low, high = (
                np.minimum(shape.low, far.min(axis=0)),
                np.maximum(shape.high, far.max(axis=0)),
            )
            scaling = ReshapedScaling.around(scaling, shape._replace(low=low, high=high))
        robust = self._view("robust", replace(first.preparation, scaling=scaling), first.columns)
        # On [0, 1], numbers would count for little beside a category or a flag.
        return [robust] if self.is_discrete[first.columns].any() else [first, robust]

    def _view(self, name: str, preparation: Preparation, columns: np.ndarray) -> View:
        rows = preparation.scaling.apply(self.prepared.features)
        return View(name, preparation, rows, columns, self.is_unknown[:, columns])
