"""Each claim of the two papers, judged by the runs of the replication.

A claim's effect is a mean over files of the difference between two methods' means over seeds. Its
95% interval is Student's, over the files, so it allows for other files as well as other seeds.
"""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
import pandas as pd
from scipy import stats

# The least difference that would matter. Fitness is compared by the logarithm of its ratio.
MARGINS = {"ari": 0.02, "f_measure": 0.02, "fitness": np.log(1.05)}
MEASURE_NAMES = {"ari": "ARI", "f_measure": "F-measure", "fitness": "fitness"}
N_RESAMPLES = 10_000

AIC, CONSTRUCTED = (
    ["gpgc-aic"],
    ["gpkm-mt-conn", "gpkm-mt-intra", "gpkm-vec-conn", "gpkm-vec-intra"],
)
RIVALS = ["kmeans++", "mcl", "mock", "ng-2nn", "ng-3nn"]


class Claim(NamedTuple):
    """That `methods` are on average better than `others`, or with `is_as_good` no worse."""

    text: str
    experiment: str
    measures: tuple[str, ...]
    methods: list[str]
    others: list[str]
    is_as_good: bool = False


class MostWins(NamedTuple):
    """That GPGC is best on more files than any of the paper's rivals, with this form of OPTICS."""

    text: str
    experiments: tuple[str, ...]
    optics: str


class Finding(NamedTuple):
    claim: str
    effect: str
    n_files: int
    n_seeds: int
    verdict: str


def trees(count: int) -> list[str]:
    return [f"gpgc-aic(n_trees={count})"]


BOTH, ALL_BASELINES = ("fitness", "ari"), ("baselines", "wide_baselines")
CLAIMS: list[Claim | MostWins] = [
    Claim("Seven trees beat a single deep one", "crossover", BOTH, AIC, ["gpgc-st"]),
    Claim("On our wide files, seven trees beat one", "wide", BOTH, AIC, ["gpgc-st"]),
    Claim("All-index beats the other crossovers", "crossover", BOTH, AIC, ["gpgc-ric", "gpgc-sic"]),
    Claim("On our wide files, all-index beats them", "wide", BOTH, AIC, ["gpgc-ric", "gpgc-sic"]),
    Claim("Seven trees beat one of the same depth", "trees", ("fitness",), trees(7), trees(1)),
    Claim("Seven trees beat three", "trees", ("fitness",), trees(7), trees(3)),
    Claim("Seven trees do as well as ten", "trees", ("fitness",), trees(7), trees(10), True),
    MostWins("GPGC has the most wins", ("baselines",), "optics-elki"),
    MostWins("It has the most wins with our wide files added", ALL_BASELINES, "optics-elki"),
    MostWins("It still has with scikit-learn's OPTICS", ALL_BASELINES, "optics"),
    Claim("GPGC beats MOCK, its nearest rival", "baselines", ("ari",), AIC, ["mock"]),
    Claim("In subspaces, seven trees beat one", "subspace", ("ari",), AIC, ["gpgc-st"]),
    Claim(
        "In subspaces, GPGC does as well as PROCLUS", "subspace", ("ari",), AIC, ["proclus"], True
    ),
    Claim("Constructed features help k-means", "features", ("f_measure",), CONSTRUCTED, ["kmeans"]),
    Claim(
        "Connectedness is their better fitness",
        "features",
        ("f_measure",),
        CONSTRUCTED[::2],
        CONSTRUCTED[1::2],
    ),
    Claim(
        "Several trees beat a vector", "features", ("f_measure",), CONSTRUCTED[:2], CONSTRUCTED[2:]
    ),
    Claim("GPGC's evolution beats random search", "gpgc_control", BOTH, AIC, ["gpgc-random"]),
    Claim(
        "GPKMeans's evolution beats random search",
        "gpkm_control",
        ("f_measure", "ari"),
        ["gpkm-mt-conn"],
        ["gpkm-random"],
    ),
]


def verdict(low: float, high: float, margin: float, is_as_good: bool = False) -> str:
    """An interval that holds 0 settles nothing, unless it also rules out a gain that matters."""
    if is_as_good:
        is_supported, is_contradicted = low > -margin, high < -margin
    else:
        is_supported, is_contradicted = low > 0, high < margin
    if is_supported:
        return "Supported"
    return "Contradicted" if is_contradicted else "Inconclusive"


def judged(claim: Claim, measure: str, runs: pd.DataFrame) -> Finding:
    """`runs` are those of the claim's experiment."""
    means = runs.pivot_table(measure, "dataset", "method")
    ours, theirs = (
        means[side].mean(axis=1, skipna=False) for side in (claim.methods, claim.others)
    )
    differences = np.log(ours / theirs) if measure == "fitness" else ours - theirs
    if differences.isna().any():
        raise ValueError(f"{claim.experiment} lacks some runs")
    low, high = stats.ttest_1samp(differences, 0).confidence_interval()
    shown = [
        f"{np.expm1(value):+.1%}" if measure == "fitness" else f"{value:+.3f}"
        for value in (differences.mean(), low, high)
    ]
    return Finding(
        f"{claim.text}, in {MEASURE_NAMES[measure]}",
        "{} ({} to {})".format(*shown),
        len(differences),
        _fewest_seeds(runs),
        verdict(low, high, MARGINS[measure], claim.is_as_good),
    )


def most_wins(text: str, runs: pd.DataFrame) -> Finding:
    """GPGC's wins less those of the next method. Wins are of these files, so only seeds vary."""
    rng = np.random.default_rng(0)
    methods = [*AIC, *sorted(set(runs.method) - set(AIC))]
    # The first row is the runs as they are, and each other one a resample of the seeds.
    wins = np.zeros((1 + N_RESAMPLES, len(methods)))
    for _, on_file in runs.groupby("dataset"):
        scores = [on_file.ari[on_file.method == method].to_numpy() for method in methods]
        means = np.column_stack(
            [np.r_[s.mean(), rng.choice(s, (N_RESAMPLES, len(s))).mean(axis=1)] for s in scores]
        )
        is_best = means == means.max(axis=1, keepdims=True)
        wins += is_best / is_best.sum(axis=1, keepdims=True)
    leads = wins[:, 0] - wins[:, 1:].max(axis=1)
    low, high = np.quantile(leads[1:], [0.025, 0.975], method="inverted_cdf")
    effect = f"A lead of {leads[0]:g} ({low:g} to {high:g})"
    return Finding(text, effect, runs.dataset.nunique(), _fewest_seeds(runs), verdict(low, high, 1))


def findings(folder: str) -> Iterator[Finding]:
    listed = pd.read_parquet(f"{folder}/experiments.parquet")
    listed = listed[["experiment", "dataset", "method", "seed"]]
    runs = listed.merge(pd.read_parquet(f"{folder}/runs.parquet"))
    for claim in CLAIMS:
        if isinstance(claim, MostWins):
            is_among = runs.method.isin([*AIC, *RIVALS, claim.optics])
            yield most_wins(claim.text, runs[is_among & runs.experiment.isin(claim.experiments)])
        else:
            for measure in claim.measures:
                yield judged(claim, measure, runs[runs.experiment == claim.experiment])


def table(folder: str) -> str:
    lines = ["| Claim | Effect (95% interval) | Files | Seeds | Verdict |", "|---|---|--:|--:|---|"]
    lines += [f"| {' | '.join(map(str, finding))} |" for finding in findings(folder)]
    return "\n".join(lines)


def _fewest_seeds(runs: pd.DataFrame) -> int:
    return int(runs[~runs.deterministic].groupby(["dataset", "method"]).size().min())
