"""The true ARI of AdaptiveGPGC, of its ablations and of its rivals.

GPCLUST_DATA=FOLDER python -m benchmarks.adaptive_quality [--variants ...] [--groups ...]
"""

import argparse
from collections.abc import Iterator
from itertools import product
from typing import Any

import pandas as pd

from benchmarks.adaptive_data import GROUPS, Case
from benchmarks.adaptive_variants import VARIANTS
from gpclust.gp.formula import parse_formula
from gpclust.gp.simplify import count_nodes
from gpclust.metrics.noise import agreement


def runs(case: Case, variants: list[str], seeds: int) -> Iterator[dict[str, Any]]:
    """A dataset's score is the best over its reference partitions."""
    for variant, seed in product(variants, range(seeds)):
        model = VARIANTS[variant](random_state=seed)
        if variant == "given-k":
            model.set_params(n_clusters=len({*case.references[0]} - {-1}))
        labels = model.fit(case.X).labels_
        yield {
            "variant": variant,
            "dataset": case.name,
            "part": "held back" if case.held_back else "tuning",
            "seed": seed,
            "ari": max(agreement(case.X, labels, truth).ari for truth in case.references),
            "n_clusters": labels.max() + 1,
            "objective": getattr(model, "objective_value_", None),
            "n_nodes": count_nodes(*map(parse_formula, getattr(model, "formulas_", []))),
            "n_columns": len(getattr(model, "selected_features_", case.X.T)),
        }


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--variants", nargs="+", choices=VARIANTS, default=["default"])
    parser.add_argument("--groups", nargs="+", choices=GROUPS, default=list(GROUPS))
    parser.add_argument("--seeds", type=int, default=3)
    parser.add_argument("--csv", help="a file for the figures of every run")
    args = parser.parse_args()
    frame = pd.DataFrame(
        {"group": group, **run}
        for group in args.groups
        for case in GROUPS[group]()
        for run in runs(case, args.variants, args.seeds)
    ).astype({"objective": float})
    if args.csv:
        frame.to_csv(args.csv, index=False)
    by_dataset = frame.pivot_table("ari", ["group", "part", "dataset"], "variant", sort=False)
    whole = frame.assign(part="all")
    means = pd.concat([frame, whole]).pivot_table("ari", "variant", ["group", "part"])
    search = frame.groupby("variant").agg({"objective": "mean", "n_nodes": ["median", "max"]})
    print(*(table.round(3).to_string() for table in (by_dataset, means, search)), sep="\n\n")


if __name__ == "__main__":
    main()
