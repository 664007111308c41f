"""Whether a column has more than one mode."""

import numpy as np

_BINS = 128
_WINDOWS = (4, 8, 16, 32)
_TAIL = 0.01
# In standard errors. Simulated uniform samples, the hardest case, have a deeper dip about once in
# a hundred, and each further half of a standard error makes that ten times rarer.
_SIGNIFICANT_DIP, _PER_TENFOLD = 4.1, 0.5


def are_multimodal(X: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Whether each column has a window with clearly fewer values than one on each side of it."""
    dips = np.array([_deepest_dip(column, random) for column in X.T])
    return dips > _SIGNIFICANT_DIP + _PER_TENFOLD * np.log10(max(len(dips), 1))


def _deepest_dip(values: np.ndarray, random: np.random.Generator) -> float:
    """The deepest dip at any width, in standard errors.

    Values are first spread over the step that they are recorded in, so that whole numbers such as
    the days of the week are one flat stretch and not seven peaks.
    """
    steps = np.diff(np.unique(values))
    if not len(steps):
        return 0.0
    values = values + steps.min() * random.random(len(values))
    low, high = np.quantile(values, [_TAIL, 1 - _TAIL])
    below = np.searchsorted(np.sort(values), np.linspace(low, high, _BINS + 1))
    return max(_dip_at(below, width) for width in _WINDOWS)


def _dip_at(below: np.ndarray, width: int) -> float:
    # Anscombe's root of a count has a variance of a quarter, whatever the count is.
    roots = np.sqrt(below[width:] - below[:-width] + 3 / 8)
    left = np.maximum.accumulate(roots)[: -2 * width]
    right = np.maximum.accumulate(roots[::-1])[::-1][2 * width :]
    return float(np.sqrt(2) * (np.minimum(left, right) - roots[width:-width]).max())
