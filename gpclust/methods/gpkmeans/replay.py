"""A k-means model's assignment of its training rows, run again with other formulas."""

import numpy as np

from gpclust.gp.formula import Formula
from gpclust.methods.gpkmeans.model import construct, nearest_centres
from gpclust.models.protocol import Replay

# How far simplifying may move a row or a centre, as a share of the rows' typical distance to
# their centres. Keeping the labels alone would leave centres that are no longer means.
_TOLERANCE = 0.01
_FLOAT_DIGITS = 17


class CentreReplay(Replay):
    """Formulas are kept if every row stays nearly where it was, and in its cluster."""

    def __init__(self, rows: np.ndarray, formulas: list[Formula], centres: np.ndarray) -> None:
        self._rows, self._centres = np.asfortranarray(rows), centres
        self._original = construct(formulas, self._rows)
        self._labels = nearest_centres(centres, self._original)
        spread = np.linalg.norm(self._original - centres[self._labels], axis=1)
        self._slack = _TOLERANCE * np.median(spread) / np.sqrt(len(formulas))
        self._latest = formulas, self._original  # The last that passed, to save evaluating them.

    def keeps(self, formulas: list[Formula]) -> bool:
        known, features = self._latest
        changed = [j for j, formula in enumerate(formulas) if formula != known[j]]
        values = construct([formulas[j] for j in changed], self._rows)
        if not self._is_close(values, self._original[:, changed]):
            return False
        features = features.copy()
        features[:, changed] = values
        if passed := self._assigns_alike(self._centres, features):
            self._latest = list(formulas), features
        return passed

    def labels(self) -> np.ndarray:
        return self._labels

    def centres(self, formulas: list[Formula]) -> np.ndarray:
        features = construct(formulas, self._rows)
        for digits in range(2, _FLOAT_DIGITS):
            rounded = np.char.mod(f"%.{digits}g", self._centres).astype(float)
            if self._is_close(rounded, self._centres) and self._assigns_alike(rounded, features):
                return rounded
        return self._centres

    def _is_close(self, values: np.ndarray, original: np.ndarray) -> bool:
        return bool((np.abs(values - original) <= self._slack).all())

    def _assigns_alike(self, centres: np.ndarray, features: np.ndarray) -> bool:
        return np.array_equal(nearest_centres(centres, features), self._labels)
