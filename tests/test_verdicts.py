import numpy as np
import pandas as pd
import pytest

from docs.verdicts import Claim, judged, most_wins, verdict


def runs_of(measure, means, spread=0.0):
    """Two seeds of each method on each file, `spread` below and above its mean there."""
    rows = [
        (file, method, seed, mean + offset, False)
        for method, by_file in means.items()
        for file, mean in enumerate(by_file)
        for seed, offset in enumerate((-spread, spread))
    ]
    return pd.DataFrame(rows, columns=["dataset", "method", "seed", measure, "deterministic"])


@pytest.mark.parametrize(
    ("low", "high", "is_better", "is_as_good"),
    [
        (0.01, 0.05, "Supported", "Supported"),
        (-0.01, 0.05, "Inconclusive", "Supported"),
        (-0.01, 0.01, "Contradicted", "Supported"),
        (-0.05, 0.05, "Inconclusive", "Inconclusive"),
        (-0.09, -0.03, "Contradicted", "Contradicted"),
    ],
)
def test_no_significant_difference_is_no_verdict_by_itself(low, high, is_better, is_as_good):
    assert (verdict(low, high, 0.02), verdict(low, high, 0.02, True)) == (is_better, is_as_good)


def test_the_interval_is_over_the_files():
    claim = Claim("A wins", "main", (), ["a"], ["b"])
    runs = runs_of("ari", {"a": [0.6, 0.4, 0.9], "b": [0.5, 0.2, 0.6]}, spread=0.1)
    # The differences have a standard deviation of 0.1, and Student's quantile is 4.303.
    assert judged(claim, "ari", runs)[1:] == ("+0.200 (-0.048 to +0.448)", 3, 2, "Inconclusive")
    runs = runs_of("fitness", {"a": [20, 80], "b": [20, 20]})
    assert judged(claim, "fitness", runs).effect.startswith("+100.0% (")


def test_a_method_that_lacks_a_file_is_not_judged():
    runs = runs_of("ari", {"a": [0.6, 0.4, 0.9], "b": [0.5, 0.2, np.nan]})
    with pytest.raises(ValueError, match="lacks some runs"):
        judged(Claim("A wins", "main", (), ["a"], ["b"]), "ari", runs)


@pytest.mark.parametrize(("spread", "expected"), [(0, "Supported"), (0.3, "Inconclusive")])
def test_a_lead_in_wins_must_outlast_other_seeds(spread, expected):
    runs = runs_of("ari", {"gpgc-aic": [0.6, 0.6, 0.5], "mock": [0.5, 0.5, 0.6]}, spread)
    found = most_wins("Most wins", runs)
    assert found.effect.startswith("A lead of 1 (") and found.verdict == expected
