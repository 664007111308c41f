"""How far to trust a fitted model, worked out when it is first asked for."""

from abc import ABC, abstractmethod
from collections.abc import Mapping
from functools import cached_property

import numpy as np

from gpclust.auto.training import Training
from gpclust.auto.trust.confidence import Members
from gpclust.auto.trust.stability import stability
from gpclust.auto.trust.verdict import VERDICTS, judge
from gpclust.formats import fields

TRUST_FIELDS: Mapping[str, fields.Field] = {
    "verdict_": fields.Text(among=VERDICTS, derived=True),
    "verdict_reason_": fields.Text(derived=True),
    "stability_": fields.Floats(("clusters",), derived=True),
    "confidence_": fields.Floats(("rows",), derived=True, training=True),
    "outliers_": fields.Flags(("rows",), derived=True, training=True),
}


class Trusted(ABC):
    """The attributes of TRUST_FIELDS. They are forgotten whenever the labels change."""

    n_jobs: int | None
    labels_: np.ndarray
    _has_wild_cell: np.ndarray

    @property
    @abstractmethod
    def _training(self) -> Training: ...

    @cached_property
    def verdict_(self) -> str:
        view = self._training.view
        sources = view.preparation.columns[view.columns]
        word, self.verdict_reason_ = judge(self._training.points, self.labels_, sources)
        return word

    @cached_property
    def verdict_reason_(self) -> str:
        _ = self.verdict_
        return self.verdict_reason_

    @cached_property
    def stability_(self) -> np.ndarray:
        return stability(self._training.points, self._cluster_places)

    @cached_property
    def confidence_(self) -> np.ndarray:
        view = self._training.view
        confidence, self.outliers_ = self._assessed(
            view.rows, view.is_unknown, self.labels_, self._has_wild_cell
        )
        return confidence

    @cached_property
    def outliers_(self) -> np.ndarray:
        _ = self.confidence_
        return self.outliers_

    def _assessed(
        self, rows: np.ndarray, is_unknown: np.ndarray, labels: np.ndarray, is_wild: np.ndarray
    ) -> tuple[np.ndarray, np.ndarray]:
        """The confidence of prepared rows, and whether each is an outlier."""
        view, members = self._training.view, self._members
        # A filled cell was made to look like a cluster's, so it must not add to the confidence.
        points = view.blanked(rows, is_unknown)
        if members.projects:
            points = view.measured(view.filled(rows, is_unknown))
        places = np.unique(self.labels_).searchsorted(labels)
        confidence, is_far = members.assess(points, places, self.n_jobs)
        is_outlier = is_far | is_wild | is_unknown.all(axis=1)
        return np.where(is_outlier, 0.0, confidence), is_outlier

    @cached_property
    def _members(self) -> Members:
        return Members(self._training.points, self._cluster_places)

    @property
    def _cluster_places(self) -> np.ndarray:
        """The labels without the holes that the clusters' numbers may have."""
        return np.unique(self.labels_, return_inverse=True)[1]

    def _forget_trust(self) -> None:
        for name in (*TRUST_FIELDS, "_members"):
            vars(self).pop(name, None)
