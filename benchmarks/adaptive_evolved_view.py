"""Whether evolving the view (each column's transform and weight) beats random search, or neither.

GPCLUST_DATA=FOLDER python -m benchmarks.adaptive_evolved_view

It uses the small numeric tables of the tuning part. A view's fitness is how clear its valleys are.
"""

import numpy as np
import pandas as pd

from benchmarks.adaptive_real import ari, tables
from gpclust import AdaptiveGPGC
from gpclust.auto.panel.families import Panel
from gpclust.tables.scaling import fit_scaling, scale_features

_POPULATION, _GENERATIONS, _MOST_ROWS, _MOST_COLUMNS = 8, 6, 320, 30
# A column's gene picks one of two transforms, and one of these weights.
_WEIGHTS = np.array([0, 0.5, 1, 2])
_GENES = 2 * len(_WEIGHTS)


def compare(X: np.ndarray, classes: np.ndarray) -> dict[str, float]:
    random, width = np.random.default_rng(0), X.shape[1]
    robust = fit_scaling(X, "robust", np.zeros(width, bool)).apply(X)
    transforms = scale_features(X), scale_features(robust)

    def view(genes: np.ndarray) -> np.ndarray:
        return np.where(genes % 2, *transforms) * _WEIGHTS[genes // 2]

    def ranked(genomes: np.ndarray) -> list[tuple[float, np.ndarray]]:
        scored = [(Panel(view(genes), None, 1).pick.clarity, genes) for genes in genomes]
        return sorted(scored, key=lambda pair: -pair[0])

    drawn = random.integers(_GENES, size=(_POPULATION * _GENERATIONS, width))
    population = ranked(drawn[:_POPULATION])
    for _ in range(_GENERATIONS - 1):
        parents = np.array([genes for _, genes in population[: _POPULATION // 2]])
        mothers, fathers = random.choice(parents, (2, _POPULATION))
        children = np.where(random.random(mothers.shape) < 0.5, mothers, fathers)
        mutates = random.random(children.shape) < 1.5 / width
        children[mutates] = random.integers(_GENES, size=mutates.sum())
        population = sorted(population + ranked(children), key=lambda pair: -pair[0])
    result = {"default": ari(classes, AdaptiveGPGC(random_state=0).fit_predict(X))}
    for name, (fitness, genes) in {"evolved": population[0], "random": ranked(drawn)[0]}.items():
        model = AdaptiveGPGC(scale=False, select_features=False, random_state=0)
        result |= {name: ari(classes, model.fit_predict(view(genes))), f"{name} fitness": fitness}
    return result


def main() -> None:
    results = {
        facts["name"]: compare(frame.to_numpy(float), classes)
        for facts, frame, classes in tables()
        if (facts["part"], facts["group"]) == ("tuning", "numeric")
        and len(frame) <= _MOST_ROWS
        and frame.shape[1] <= _MOST_COLUMNS
    }
    frame = pd.DataFrame(results).T
    print(frame.round(3).to_string(), frame.mean().round(3).to_string(), sep="\n\n")


if __name__ == "__main__":
    main()
