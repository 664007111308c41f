"""Numbers, such as -999, that a table's maker wrote where there was no value."""

import numpy as np

_USUAL_CODES = np.array([sign * (10**n - 1) for n in range(2, 10) for sign in (-1, 1)], float)
# A code lies this many ranges of the other values beyond them.
_LEAST_RANGES = 3
# With fewer different values, such as the prices 19, 49 and 999, a far one may well be real.
_LEAST_OTHERS = 10


def find_gap_codes(values: np.ndarray) -> tuple[float, ...]:
    """The runs of nines that repeat among finite `values`, and that cannot be amounts."""
    if not len(values) or not np.isin([values.min(), values.max()], _USUAL_CODES).any():
        return ()
    distinct, counts = np.unique(values, return_counts=True)
    is_suspect = np.isin(distinct, _USUAL_CODES) & (counts > 1)
    others = distinct[~is_suspect]
    is_scale = len(others) > 1 and (np.diff(others) == 1).all()  # as the answers 1 to 5 are
    if len(others) < _LEAST_OTHERS and not is_scale:
        return ()
    low, high = others[[0, -1]]
    reach, suspects = _LEAST_RANGES * (high - low), distinct[is_suspect]
    is_code = (suspects < low - reach) | (suspects > high + reach) | ((suspects < 0) & (low >= 0))
    return tuple(suspects[is_code].tolist())
