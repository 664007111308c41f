"""How each measure of a run is named and shown, and which way is better."""

from functools import partial
from typing import NamedTuple

import numpy as np
import pandas as pd

from gpclust.analysis.sections import number

LOWER_IS_BETTER = "↓"
ABBREVIATIONS = "Conn., Spar. and Sep. are connectedness, sparsity and separation."
ALWAYS_SCORED = ("ari", "f_measure", "fitness")
QUALITY = ("fitness", "connectedness", "sparsity", "separation")


class Measure(NamedTuple):
    heading: str
    decimals: int
    better: int = 0  # 1 if higher is better, -1 if lower is, 0 if methods are not ranked by it
    needs_labels: bool = False
    noun: str = ""  # for a heading that cannot stand in a sentence
    explanation: str = ""
    is_asked: bool = False  # by the config's `scores`
    is_of_every_method: bool = True  # if not, a method that lacks it is left out, and not last

    @property
    def word(self) -> str:
        return self.noun or self.heading

    @property
    def arrow(self) -> str:
        return f" {LOWER_IS_BETTER}" if self.better < 0 else ""

    @property
    def label(self) -> str:
        """For a column or an axis."""
        return self.heading + self.arrow

    @property
    def direction(self) -> str:
        return f"{'lower' if self.better < 0 else 'higher'} is better"

    @property
    def best(self) -> str:
        return "lowest" if self.better < 0 else "highest"

    def text(self, value: float, deviation: float = np.nan) -> str:
        text = number(value, self.decimals)
        return text if pd.isna(deviation) else f"{text} ± {number(deviation, self.decimals)}"


_of_some = partial(Measure, is_of_every_method=False)
_NOISE = (
    "Noise: the share of rows that the method called noise. Each joins the cluster of its nearest "
    "clustered row before any score."
)
# Each is a column of an experiment's runs.
RECORDED = {
    "ari": Measure("ARI", 3, 1, needs_labels=True),
    "f_measure": Measure("F-measure", 3, 1, needs_labels=True),
    "fitness": Measure("Fitness", 2, 1, noun="fitness"),
    "n_clusters": Measure("K", 1),
    "connectedness": Measure("Conn.", 1, 1, explanation=ABBREVIATIONS),
    "sparsity": Measure("Spar.", 3, -1),
    "separation": Measure("Sep.", 3, 1),
    "n_features_used": _of_some(
        "Features",
        1,
        noun="number of features",
        explanation="Features: how many the formulas name.",
    ),
    "noise_share": Measure("Noise", 3, noun="share of noise", explanation=_NOISE),
    "n_nodes": _of_some(
        "Nodes", 1, noun="size", explanation="Nodes: the size of the formulas as evolved."
    ),
    "n_nodes_simplified": _of_some(
        "Simplified",
        1,
        noun="simplified size",
        explanation="Simplified: their size after simplifying.",
    ),
    "n_evaluations": _of_some(
        "Evaluations",
        0,
        noun="number of evaluations",
        explanation="Evaluations: the distinct individuals that were scored.",
    ),
    "seconds": Measure("Seconds", 2, noun="time"),
}
_BUILT_IN_SCORES = {
    **RECORDED,
    "objective_value": _of_some("Objective", 3, noun="objective"),
    "nmi": Measure("NMI", 3, needs_labels=True),
    "ami": Measure("AMI", 3, needs_labels=True),
    "accuracy": Measure("Accuracy", 3, needs_labels=True, noun="accuracy"),
    "silhouette": Measure("Silhouette", 3, noun="silhouette"),
    "davies_bouldin": Measure("Davies-Bouldin", 3, noun="Davies-Bouldin index"),
    "calinski_harabasz": Measure("Calinski-Harabasz", 1, noun="Calinski-Harabasz index"),
}


def measures_of(runs: pd.DataFrame, directions: dict[str, int]) -> dict[str, Measure]:
    """Every measure, the scores first. `directions` has those that the config asks for."""
    measures = {name: RECORDED[name] for name in ("ari", "f_measure")}
    for name, better in directions.items():
        is_own_result = name.endswith("_")
        own = Measure(name, _decimals(runs[name]), is_of_every_method=not is_own_result)
        measure = _BUILT_IN_SCORES.get(name, own)
        measures[name] = measure._replace(better=better, is_asked=True)
    return measures | {name: own for name, own in RECORDED.items() if name not in measures}


def _decimals(values: pd.Series) -> int:
    """Enough to show about three digits of a usual value."""
    sizes = values[np.isfinite(values) & (values != 0)].abs()
    return int(np.clip(3 - np.ceil(np.log10(sizes.median())), 1, 10)) if len(sizes) else 3
