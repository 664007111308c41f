"""The figure that the GPGC paper prints as the ARI, for comparison with that paper alone."""

import numpy as np

_WRAP = 2**32


def true_pairs(truth: np.ndarray) -> tuple[int, int]:
    """The pairs of rows that share a class, and all pairs. Noise is left out, as in every score."""
    sizes = np.unique(truth[truth >= 0], return_counts=True)[1].tolist()
    return sum(size * (size - 1) // 2 for size in sizes), sum(sizes) * (sum(sizes) - 1) // 2


def ari_as_printed(ari: float, f_measure: float, n_true: int, n_pairs: int) -> float:
    """The ARI with the product in its expected index wrapped to a signed 32-bit integer.

    The ARI and the F-measure are both functions of the same two unknown counts, the pairs that a
    run joins and those that it joins rightly. Solving for them needs no labels, and so follows
    the noise policy that the scores had.
    """
    if ari == 1 or n_true == 0:
        return ari
    gap = (f_measure - ari) / 2
    joined = round(gap * n_true / ((1 - ari) * n_true / n_pairs - gap))
    rightly = round(f_measure * (n_true + joined) / 2)
    expected = ((n_true * joined + _WRAP // 2) % _WRAP - _WRAP // 2) / n_pairs
    return (rightly - expected) / ((n_true + joined) / 2 - expected)
