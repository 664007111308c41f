"""The results of config/real.yaml as Markdown, with the held-back tables apart.

python -m benchmarks.real_study [results/real]
"""

import sys
from pathlib import Path

import pandas as pd
from scipy.stats import wilcoxon

OURS = "gpgc-adaptive"
# Those of real/ that `benchmarks.adaptive_data.real` holds back.
HELD_BACK = (
    *("auto_mpg", "crabs", "flow_dlbcl", "glass", "leaf", "lymphoma", "nci60", "penguins"),
    *("rice", "seeds", "texture", "usps", "wdbc", "wine"),
)


def section(title: str, scores: pd.DataFrame) -> str:
    """Of a table of mean ARIs, with a row for each dataset and a column for each method."""
    lead = scores.rsub(scores[OURS], axis=0).drop(columns=OURS)
    against = {
        "Ours is ahead on": (lead > 0.005).sum(),
        "Ours is behind on": (lead < -0.005).sum(),
        "Wilcoxon's p": lead.apply(lambda column: f"{wilcoxon(column).pvalue:.2g}"),
    }
    shown = scores.map("{:z.2f}".format)
    shown = shown.mask(scores.round(2).eq(scores.round(2).max(axis=1), axis=0), "**" + shown + "**")
    summary = pd.DataFrame({"Mean": scores.mean().map("{:.3f}".format)} | against, dtype=object).T
    table = pd.concat([shown, summary.fillna("")[scores.columns]]).rename_axis("Table")
    return f"## {title}\n\n{table.to_markdown(disable_numparse=True)}"


def main(folder: str = "results/real") -> None:
    runs = pd.read_parquet(Path(folder, "runs.parquet"))
    if runs.ari.isna().any():
        sys.exit("Some runs have no score.")
    scores = runs.pivot_table("ari", "dataset", "method", sort=False).sort_index()
    held_back = scores.index.isin(HELD_BACK)
    print(f"# ARI on real tables\n\nMeans over {runs.seed.nunique()} seeds. Bold is a row's best.")
    print(
        "A lead under 0.005 is a tie. Wilcoxon's signed-rank test is two-sided, and not adjusted."
    )
    for title, is_in in (("Held back", held_back), ("The other tables", ~held_back)):
        if is_in.any():
            print(f"\n{section(title, scores[is_in])}")


if __name__ == "__main__":
    main(*sys.argv[1:])
