"""Constructed features and nearest centres in float64. This is what a fitted model means."""

from collections.abc import Sequence

import numpy as np

from gpclust.geometry.limits import LARGEST_VALUE, RowError
from gpclust.geometry.neighbors import nearest_rows
from gpclust.gp.formula import Formula, evaluate
from gpclust.models.terminals import columns_read, row_terminals


def construct(formulas: Sequence[Formula], X: np.ndarray) -> np.ndarray:
    """A column for each formula, from scaled rows."""
    read = columns_read(formulas).tolist()
    columns = {name: X[:, j] for name, j in zip(row_terminals(read), read, strict=True)}
    features = np.empty((len(X), len(formulas)))
    for place, formula in enumerate(formulas):
        features[:, place] = evaluate(formula, columns.__getitem__)
    return features


def require_no_overflow(features: np.ndarray) -> None:
    overflows = ~(np.abs(features) <= LARGEST_VALUE)
    if overflows.any():
        row, feature = np.argwhere(overflows)[0]
        raise RowError(
            row,
            f"makes constructed feature {feature} overflow ({features[row, feature]:g}). "
            "Check it for values far outside the training data, or leave it out.",
        )


def nearest_centres(centres: np.ndarray, features: np.ndarray) -> np.ndarray:
    """Each row's cluster. A tie goes to the first."""
    return nearest_rows(centres, features, 1).indices[:, 0].astype(np.intp)
