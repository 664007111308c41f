"""How each measure of a run is named and shown, and which way is better."""

from typing import NamedTuple

from gpclust.analysis.display import number


class Measure(NamedTuple):
    heading: str
    decimals: int
    better: int = 0  # 1 if higher is better, -1 if lower is, 0 if neither

    @property
    def word(self) -> str:
        """The heading within a sentence."""
        return self.heading.replace("Fitness", "fitness")

    def text(self, value: float) -> str:
        return number(value, self.decimals)


SHOWN = {
    "ari": Measure("ARI", 3, 1),
    "f_measure": Measure("F-measure", 3, 1),
    "fitness": Measure("Fitness", 2, 1),
    "n_clusters": Measure("K", 1),
    "connectedness": Measure("Conn.", 1, 1),
    "sparsity": Measure("Spar.", 3, -1),
    "separation": Measure("Sep.", 3, 1),
    "n_features_used": Measure("Features", 1),
    "noise_share": Measure("Noise", 3),
    "seconds": Measure("Seconds", 2, -1),
}
ABBREVIATIONS = "Conn., Spar. and Sep. are connectedness, sparsity and separation."
