"""Wild cells: those that lie far beyond the rest of their column, as a slip in typing does."""

import numpy as np

from gpclust.runtime.row_hashes import distinct_rows

_FEWEST_ROWS = 10
# The most wild cells on one side of a column, or this share of the rows if that is more.
_SUSPECTS, _SUSPECT_SHARE = 3, 0.01
# How many times as far from the median as the value before it a wild value is. Where a factor
# would make many rows wild, the next is used.
_FACTORS = (2, 10, 30)
# A leap by the first factor must also be this many times what the tail before it leads one to
# expect. A power law, the heaviest usual tail, makes such a leap once in a thousand times.
_SURPRISE, _LEAST_TAIL = 7, 20
# This many values that lie together beyond a leap are a group of rows, and no slips.
_GROUP = 8
_LARGEST = np.finfo(float).max


def cell_limits(features: np.ndarray) -> np.ndarray:
    """Each column's lowest and highest value that is not wild, in two rows.

    Going out from the median, values are wild from the first leap on. So a long tail moves a limit
    and a few wild cells do not.
    """
    n_rows, n_columns = features.shape
    if n_rows < _FEWEST_ROWS:
        return np.outer([-_LARGEST, _LARGEST], np.ones(n_columns))
    count = max(_SUSPECTS, int(_SUSPECT_SHARE * n_rows))
    depth = min(count + max(2 * count, _LEAST_TAIL), (n_rows - 1) // 2)
    ordered = np.array(features, order="F")
    ordered.sort(axis=0)
    median = ordered[n_rows // 2]
    tails = median - ordered[depth::-1], ordered[-depth - 1 :] - median
    size = np.where(median != 0, np.abs(median), np.inf)  # The scale where there is no spread.
    for factor in _FACTORS:
        with np.errstate(all="ignore"):
            low, high = (_reach(tail, count, factor, size) for tail in tails)
            reach = np.array([np.where(low > 0, low, high), np.where(high > 0, high, low)])
            reach = np.where(reach > 0, reach, max(factor, _FACTORS[1]) * size)
            limits = (median + [[-1], [1]] * reach).clip(-_LARGEST, _LARGEST)
        if are_wild(features, limits).any(axis=1).sum() <= count:
            break
    return limits


def distinct_limits(features: np.ndarray) -> np.ndarray:
    """Those of the distinct rows, since many copies of one would make the others look wild."""
    return cell_limits(features[distinct_rows(features)[0]] + 0.0)


def are_wild(features: np.ndarray, limits: np.ndarray) -> np.ndarray:
    return (features < limits[0]) | (features > limits[1])


def _reach(tail: np.ndarray, count: int, factor: float, size: np.ndarray) -> np.ndarray:
    """How far from the median a value may be. `tail` has each column's distances, rising."""
    before, suspects = tail[-count - 1 : -1], tail[-count:]
    factors = np.full((count + 1, tail.shape[1]), float(max(factor, _FACTORS[1])))
    if factor == _FACTORS[0]:
        ranks = np.r_[count:0:-1, 1][:, None]
        factors = np.exp(_SURPRISE * _heaviness(tail[:-count], count) / ranks).clip(factor, factors)
    is_leap = suspects > factors[:-1] * np.where(before > 0, before, size)
    last = np.where(is_leap.any(axis=0), is_leap.argmax(axis=0), count)
    columns = np.arange(tail.shape[1])
    ordinary = tail[-count - 1 :][last, columns]
    # Beyond the last ordinary value, a new row's would be the only one.
    reach = ordinary * np.where(last < count, factors[last, columns], max(factor, _FACTORS[1]))
    for j in np.flatnonzero(count - last >= _GROUP):
        beyond = suspects[last[j] :, j]
        widths = beyond[_GROUP - 1 :] - beyond[: 1 - _GROUP]
        ends = beyond[_GROUP - 1 :][(widths > 0) & (widths < 2 * ordinary[j])]
        reach[j] = max(reach[j], ends.max(initial=0) + 2 * ordinary[j])
    return reach


def _heaviness(tail: np.ndarray, n_beyond: int) -> np.ndarray:
    """Hill's estimate: the logarithm of the leap to the r-th largest value is about this over r.

    It is infinite for a tail of fewer than three values, such as that of a small count.
    """
    leaps = np.diff(np.log(tail), axis=0)
    ranks = n_beyond + np.arange(len(leaps), 0, -1)[:, None]
    is_known = (tail[0] > 0) & ((leaps > 0).sum(axis=0) >= 2)
    return np.where(is_known, (ranks * leaps).sum(axis=0) / len(leaps), np.inf)
