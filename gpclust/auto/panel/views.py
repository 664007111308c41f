"""Choosing the view of a table: its columns, and their scaling. The seed has no say."""

from dataclasses import replace
from typing import NamedTuple, Self

import numpy as np

from gpclust.auto.panel.categories import structured_features
from gpclust.auto.panel.families import Panel, Pick
from gpclust.tables.preparation import Prepared
from gpclust.tables.scaling import ReshapedScaling, Scaling, fit_scaling, is_varying

# Min-max is the easier to read, so the robust view must have this much more agreement.
_MARGIN = 0.005


class Settings(NamedTuple):
    """The estimator's parameters that bear on the view."""

    scale: bool | str
    metric: str
    select_features: bool
    n_neighbors: int | None
    n_jobs: int | None


class View(NamedTuple):
    """`picks` are the valleys' in each view that was tried, as partitions of the panel's sample."""

    columns: list[int]
    panel: Panel
    picks: list[Pick]
    trusts_valleys: bool = True
    is_min_max: bool = False

    @classmethod
    def of(
        cls, rows: np.ndarray, columns: list[int], n_neighbors: int | None, n_jobs: int | None
    ) -> Self:
        panel = Panel(rows[:, columns], n_neighbors, n_jobs)
        return cls(columns, panel, [panel.pick])

    def agreement(self) -> float:
        """That of its best partition, with no search."""
        scores, offers = self.panel.agreement(self.panel.cuts(), self.picks, self.trusts_valleys)
        return max(scores.max(), *offers.values(), 0.0)


def choose_view(prepared: Prepared, settings: Settings) -> tuple[Prepared, View]:
    """With "auto", of min-max and the robust scaling the one in which the families agree more."""
    scale, metric, select_features, n_neighbors, n_jobs = settings
    features, is_category = prepared.features, prepared.preparation.is_category
    if metric == "cosine":
        prepared = _as_directions(prepared, scale)
    elif scale is True:
        prepared = _rescaled(prepared, Scaling.of(features))
    columns = np.array(prepared.varying or [0])
    if select_features and prepared.varying and metric != "cosine":
        kinds = prepared.preparation.columns[columns], is_category[columns]
        columns = columns[structured_features(prepared.rows[:, columns], *kinds, n_jobs)]
    has_categories = bool(is_category[columns].any())

    def view_of(option: Prepared) -> View:
        view = View.of(option.rows, columns.tolist(), n_neighbors, n_jobs)
        is_min_max = option is prepared and type(option.preparation.scaling) is Scaling
        is_min_max = is_min_max and np.array_equal(option.preparation.scaling, Scaling.of(features))
        # Between categories there are always valleys.
        return view._replace(trusts_valleys=not has_categories, is_min_max=is_min_max)

    if scale != "auto" or metric == "cosine":
        return prepared, view_of(prepared)
    robust = _rescaled(prepared, fit_scaling(features, "robust", is_category))
    if has_categories:  # On [0, 1], numbers would count for little beside them.
        return robust, view_of(robust)
    if not (first := view_of(prepared)).panel.can_vote:
        return prepared, first
    second = view_of(robust)
    for ours, theirs, rows in ((first, second, robust.rows), (second, first, prepared.rows)):
        labels, clarity = theirs.panel.pick
        points = rows[np.ix_(ours.panel.members, columns)]
        ours.picks.append(Pick(theirs.panel.extend(labels, points), clarity))
    is_better = second.panel.can_vote and second.agreement() > first.agreement() + _MARGIN
    return (robust, second) if is_better else (prepared, first)


def _as_directions(prepared: Prepared, scale: bool | str) -> Prepared:
    preparation = prepared.preparation
    if scale == "auto":
        identity = Scaling.identity(preparation.n_features)
        preparation = replace(preparation, scaling=identity, is_scaled=False)
    shape = preparation.scaling.reshaping._replace(normalizes_rows=True)
    scaling = ReshapedScaling.around(preparation.scaling, shape)
    prepared = _rescaled(prepared._replace(preparation=preparation), scaling)
    return prepared._replace(varying=np.flatnonzero(is_varying(prepared.rows)).tolist())


def _rescaled(prepared: Prepared, scaling: Scaling) -> Prepared:
    preparation = replace(prepared.preparation, scaling=scaling)
    return prepared._replace(preparation=preparation, rows=scaling.apply(prepared.features))
