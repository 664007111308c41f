"""Significance tests: of two methods, of all on one dataset, and of ranks across datasets.

Large samples get SciPy's approximations, and small or tied ones a permutation test.
"""

from collections.abc import Iterable, Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import stats

from gpclust.analysis.permutations import AMPLE, are_ample, permutation_p, shuffled_totals

ALPHA = 0.05
# Holm's correction grows with the number of pairs, so more methods meet only the reference.
MOST_FOR_ALL_PAIRS = 5


class Sample:
    """One method's scores on one dataset. An infinite score has a rank, but no part in a mean."""

    def __init__(self, scores: Iterable[float], deterministic: bool = False) -> None:
        self.scores = np.array([rounded(score) for score in scores])
        self.deterministic = deterministic  # Its one score is then a constant.
        self.has_spread = not deterministic and len(self.scores) > 1
        finite = self.scores[np.isfinite(self.scores)]
        self.mean = finite.mean() if len(finite) else np.nan


class Outcome(NamedTuple):
    test: str = "none"
    p: float = np.nan
    direction: int = 0  # 1 if the first sample tends higher, and -1 if lower


class KruskalWallis(NamedTuple):
    kruskal_methods: int
    kruskal_h: float = np.nan
    kruskal_p: float = np.nan
    epsilon_squared: float = np.nan


class Comparison(NamedTuple):
    method_a: str
    method_b: str
    n_runs_a: int
    n_runs_b: int
    test: str  # "dunn", "sign" or "none"
    p: float
    p_holm: float
    cliffs_delta: float
    mean_difference: float
    better: str | None


class Friedman(NamedTuple):
    """Friedman's test of any difference, and Nemenyi's of each method against the best."""

    nemenyi_p: pd.Series
    friedman_p: float = np.nan
    critical_difference: float = np.nan
    kendalls_w: float = np.nan


def rounded(score: float) -> float:
    """Ranks would make a certainty of 1 against 1 - 1e-16."""
    return round(float(f"{score:.11e}"), 10)


def confidence_margin(std: pd.Series, size: pd.Series) -> pd.Series:
    """Half the width of Student's 95% interval for a mean."""
    return stats.t.ppf(1 - ALPHA / 2, size - 1) * std / np.sqrt(size)


def cliffs_delta(a: Sample, b: Sample) -> float:
    """The share of pairs of runs that a wins, less the share that b wins."""
    wins, losses = a.scores[:, None] > b.scores, a.scores[:, None] < b.scores
    return (wins.sum() - losses.sum()) / wins.size


def mann_whitney(a: Sample, b: Sample) -> Outcome:
    """Two-sided; against a constant, the sign test."""
    if not (a.has_spread and b.has_spread):
        return _sign_test(a, b)
    if are_ample([a.scores, b.scores]):
        p = stats.mannwhitneyu(a.scores, b.scores).pvalue
    else:
        p = permutation_p(_joint_ranks([a, b]))
    return Outcome("mann-whitney", p, int(np.sign(cliffs_delta(a, b))))


def student_t(a: Sample, b: Sample) -> Outcome:
    """Two-sided, with pooled variance; against a constant, the one-sample test or the sign test."""
    pair, (varied, other) = [a.scores, b.scores], (a, b) if a.has_spread else (b, a)
    if not np.isfinite(np.concatenate(pair)).all():
        return mann_whitney(a, b)
    if other.has_spread:
        p = stats.ttest_ind(*pair).pvalue if are_ample(pair) else permutation_p(pair)
    elif varied.has_spread and other.deterministic and are_ample([varied.scores]):
        p = stats.ttest_1samp(varied.scores, other.scores[0]).pvalue
    else:
        return _sign_test(a, b)
    return Outcome("t", p, int(np.sign(a.mean - b.mean)))


def _sign_test(a: Sample, b: Sample) -> Outcome:
    """Of several runs against a constant. One run of a random method says too little to test.

    Unlike Wilcoxon's test it assumes no symmetry, which scores near their ceiling lack.
    """
    varied, other = (a, b) if a.has_spread else (b, a)
    if not (varied.has_spread and other.deterministic):
        return Outcome()
    differing = varied.scores[varied.scores != other.scores[0]]
    n_above = int((differing > other.scores[0]).sum())
    p = stats.binomtest(n_above, len(differing)).pvalue if len(differing) else 1.0
    return Outcome("sign", p, int(np.sign(cliffs_delta(a, b))))


def compare_methods(
    samples: dict[str, Sample], reference: str, better: int = 1
) -> tuple[KruskalWallis, list[Comparison]]:
    """Kruskal-Wallis and Dunn among methods with several runs, and sign tests against constants.

    `better` is -1 if lower scores are.
    """
    varied = [name for name, sample in samples.items() if sample.has_spread]
    ranks = dict(zip(varied, _joint_ranks([samples[name] for name in varied]), strict=True))
    overall = _kruskal_wallis(list(ranks.values()))
    pairs = [(reference, name) for name in samples if name != reference and reference in samples]
    if len(varied) <= MOST_FOR_ALL_PAIRS:
        pairs += combinations([name for name in varied if name != reference], 2)
    outcomes = [
        _dunn(ranks, a, b) if a in ranks and b in ranks else _sign_test(samples[a], samples[b])
        for a, b in pairs
    ]
    comparisons, adjusted = [], holm(np.array([outcome.p for outcome in outcomes]))
    for (a, b), (test, p, _), p_holm in zip(pairs, outcomes, adjusted, strict=True):
        delta, winner = cliffs_delta(samples[a], samples[b]), None
        if delta and p_holm < ALPHA and (test == "sign" or overall.kruskal_p < ALPHA):
            winner = a if better * delta > 0 else b
        sizes = len(samples[a].scores), len(samples[b].scores)
        difference = samples[a].mean - samples[b].mean
        comparisons.append(Comparison(a, b, *sizes, test, p, p_holm, delta, difference, winner))
    return overall, comparisons


def holm(p_values: np.ndarray) -> np.ndarray:
    """Adjusted for the number of tests. NaN stands for a test that was not made."""
    order, n_tests = np.argsort(p_values), np.isfinite(p_values).sum()
    adjusted = np.maximum.accumulate(p_values[order] * (n_tests - np.arange(len(order))))
    return np.minimum(adjusted, 1)[np.argsort(order)]


def _joint_ranks(samples: Sequence[Sample]) -> list[np.ndarray]:
    ranks = stats.rankdata([score for sample in samples for score in sample.scores])
    return np.split(ranks, np.cumsum([len(sample.scores) for sample in samples], dtype=int))[:-1]


def _kruskal_wallis(ranks: list[np.ndarray]) -> KruskalWallis:
    if len(ranks) < 2:
        return KruskalWallis(len(ranks))
    pooled = np.concatenate(ranks)
    if np.ptp(pooled) == 0:  # H would divide by zero.
        return KruskalWallis(len(ranks), 0.0, 1.0, 0.0)
    h, p = stats.kruskal(*ranks)
    p = p if are_ample(ranks) else permutation_p(ranks)
    return KruskalWallis(len(ranks), h, p, h / (len(pooled) - 1))


def _dunn(ranks: dict[str, np.ndarray], a: str, b: str) -> Outcome:
    """Only the pair's runs are permuted: the other methods may well differ from both."""
    first, second = ranks[a], ranks[b]
    if not are_ample([first, second]):
        return Outcome("dunn", permutation_p([first, second]))
    variance = np.concatenate(list(ranks.values())).var(ddof=1) * (1 / len(first) + 1 / len(second))
    return Outcome("dunn", 2 * stats.norm.sf(abs(first.mean() - second.mean()) / np.sqrt(variance)))


def friedman(ranks: pd.DataFrame) -> Friedman:
    """Of a row for each dataset and a column for each method, if there are two of each.

    See Demšar (2006).
    """
    (n_datasets, n_methods), mean_ranks = ranks.shape, ranks.mean()
    if n_methods < 2 or n_datasets < 2:
        return Friedman(mean_ranks * np.nan)
    # The share of the ranks' variation that lies between methods, which allows for ties.
    variance = ranks.to_numpy().var()
    kendalls_w = mean_ranks.var(ddof=0) / variance if variance else 0.0
    # A dataset on which most methods tie adds little to the sample.
    if (ranks.nunique(axis=1) > max(2, n_methods / 2)).sum() < AMPLE:
        return Friedman(*_friedman_by_permutation(ranks), kendalls_w)
    p = stats.friedmanchisquare(*ranks.T.to_numpy()).pvalue
    ranges = stats.studentized_range(n_methods, np.inf)
    unit = np.sqrt(n_methods * (n_methods + 1) / (12 * n_datasets))
    nemenyi_p = pd.Series(ranges.sf((mean_ranks - mean_ranks.min()) / unit), mean_ranks.index)
    return Friedman(nemenyi_p, p, unit * ranges.ppf(1 - ALPHA), kendalls_w)


def _friedman_by_permutation(ranks: pd.DataFrame) -> tuple[pd.Series, float, float]:
    """Friedman's statistic grows with the squares of the totals, and Nemenyi's is their range."""
    totals = shuffled_totals(ranks.to_numpy())
    squares, ranges = (totals**2).sum(axis=1), np.ptp(totals, axis=1)
    nemenyi_p = (ranks.sum() - totals[0].min()).map(lambda gap: np.mean(ranges >= gap))
    widest_by_chance = max(gap for gap in np.unique(ranges) if np.mean(ranges >= gap) >= ALPHA)
    return nemenyi_p, np.mean(squares >= squares[0]), widest_by_chance / len(ranks)
