"""Tests of one method's scores against another's, as the papers mark their tables."""

from typing import NamedTuple

import numpy as np
from scipy import stats

from gpclust.analysis.rank_tests import cliffs_delta, sign_test, without_rounding_noise


class Sample(NamedTuple):
    """A deterministic method's one score is a constant. One run of any other says too little."""

    scores: np.ndarray
    deterministic: bool

    @property
    def has_spread(self) -> bool:
        return not self.deterministic and len(self.scores) > 1


class Outcome(NamedTuple):
    """`direction` is 1 where the first sample tends higher, and -1 where it tends lower."""

    test: str = "none"
    p: float = np.nan
    direction: int = 0


def mann_whitney(first: Sample, second: Sample) -> Outcome:
    """Two-sided; against a constant, the sign test."""
    if not _can_test(first, second):
        return Outcome()
    a, b = without_rounding_noise(first.scores), without_rounding_noise(second.scores)
    direction = int(np.sign(cliffs_delta(a, b)))
    if first.deterministic or second.deterministic:
        sample, constant = (b, a[0]) if first.deterministic else (a, b[0])
        return Outcome("sign", sign_test(sample, constant), direction)
    all_equal = np.ptp(np.concatenate([a, b])) == 0
    return Outcome("mann-whitney", 1.0 if all_equal else stats.mannwhitneyu(a, b).pvalue, direction)


def student_t(first: Sample, second: Sample) -> Outcome:
    """Two-sided, with pooled variance; against a constant, the one-sample test."""
    if not _can_test(first, second):
        return Outcome()
    a, b = without_rounding_noise(first.scores), without_rounding_noise(second.scores)
    if np.ptp(a) == np.ptp(b) == 0:  # t would divide by zero, and a few equal runs prove little
        return Outcome("t", 1.0) if a[0] == b[0] else mann_whitney(first, second)
    # Pooling with a constant's one score would add its error of the mean, which is nil.
    if first.deterministic or second.deterministic:
        test = stats.ttest_1samp(b, a[0]) if first.deterministic else stats.ttest_1samp(a, b[0])
    else:
        moments = [(x.mean(), x.std(ddof=1), len(x)) for x in (a, b)]
        test = stats.ttest_ind_from_stats(*moments[0], *moments[1])
    return Outcome("t", test.pvalue, int(np.sign(a.mean() - b.mean())))


def _can_test(first: Sample, second: Sample) -> bool:
    pair = (first, second)
    return any(s.has_spread for s in pair) and all(s.has_spread or s.deterministic for s in pair)
