"""Print how far the first method of each experiment is ahead of the others, in ARI."""

import sys
from pathlib import Path

import pandas as pd
from scipy import stats


def gains(runs: pd.DataFrame) -> pd.DataFrame:
    """Of one experiment. Its interval is Student's at 95%, over the seeds' mean gains."""
    scores = runs.pivot(index=["dataset", "seed"], columns="method", values="ari")
    first, *others = runs["method"].unique()
    rows = [{"method": first, "ari": scores[first].mean(skipna=False)}]
    for other in others:
        gain = (scores[first] - scores[other]).unstack("seed")
        by_seed, by_dataset = gain.mean(skipna=False), gain.mean(axis=1)
        rows.append(
            {
                "method": other,
                "ari": scores[other].mean(skipna=False),
                "gain": by_seed.mean(skipna=False),
                "margin": stats.t.ppf(0.975, len(by_seed) - 1) * by_seed.sem(),
                "ahead_on": f"{(by_dataset > 0).sum()} of {len(by_dataset)}",
            }
        )
    return pd.DataFrame(rows)


if __name__ == "__main__":
    folder = Path(sys.argv[1])
    members = pd.read_parquet(folder / "experiments.parquet")
    runs = members.merge(pd.read_parquet(folder / "runs.parquet"))
    for name, own in runs.groupby("experiment", sort=False):
        print(name, gains(own).round(2).to_string(index=False, na_rep=""), "", sep="\n")
