"""What plug-ins cost, in CPU time on one core, and what other searches do to size and ARI.

python -m benchmarks.extending [primitives] [others] [deap] [slack] [nsga2] [searches]
"""

import math
from itertools import product
from statistics import median
from typing import Any

import numba
import numpy as np
import pandas as pd
from sklearn.metrics import adjusted_rand_score

from benchmarks.common import SEEDS, cpu_timed, gpgc, load, run_parts, sized, warm_up
from benchmarks.deap_gpgc import DeapGPGC
from gpclust import GPGC, GPKMeans
from gpclust.datasets import make_ellipsoids, make_gaussian
from gpclust.gp import Primitive
from gpclust.gp.expression import count_nodes
from gpclust.gp.formula import parse_formula
from gpclust.gp.primitives import ARITHMETIC
from tests.methods.own_code import swap_subtrees
from tests.reference import HANDL_FILES

PRIMITIVES = (
    Primitive("hump", 1, lambda a: a / (1 + a * a)),
    Primitive("bell", 2, lambda a, b: math.exp(-((a - b) ** 2))),
    Primitive("arctan", 1, math.atan),
    Primitive("erf", 1, math.erf),  # It has no vector form.
)


@numba.njit(nogil=True)
def modularity(X: np.ndarray, labels: np.ndarray, tables: Any) -> float:
    kept = 0
    for row in range(len(X)):
        for neighbor in tables.indices[row]:
            kept += labels[neighbor] == labels[row]
    return kept / tables.indices.size - ((np.bincount(labels) / len(X)) ** 2).sum()


def primitives() -> None:
    """Whole runs with the paper's functions and one more, each beside the default's."""
    _compare({each.name: {"functions": [*ARITHMETIC, each]} for each in PRIMITIVES}, SEEDS)


def others() -> None:
    variants: dict[str, dict[str, Any]] = {
        "compiled objective": {"objective": modularity},
        "nsga2": {"selection": "nsga2"},
        "crossover in Python": {"crossover": swap_subtrees},
    }
    _compare(variants, SEEDS[:1])


def deap() -> None:
    """A whole run of the variant with `hump` in each."""
    X, hump = load("50d20c")[0], PRIMITIVES[0]
    variant = gpgc(functions=[*ARITHMETIC, hump])
    GPGC(functions=[hump], generations=1).fit(np.eye(20))
    theirs, slow = cpu_timed(lambda: DeapGPGC(X, hump).run(seed=0))
    model, fast = cpu_timed(variant.fit, X)
    print(
        f"DEAP {slow:.0f} s (fitness {theirs:.1f}), gpclust {fast:.1f} s "
        f"(fitness {model.fitness_:.1f}), {slow / fast:.0f}x"
    )


def slack() -> None:
    """On generated data: the share of the front's range to give up for a smaller model."""
    rows = []
    for seed, (make, d, k) in enumerate(
        (make, d, k)
        for make, d in ((make_gaussian, 10), (make_ellipsoids, 50))
        for k in (8, 12, 16, 24, 32)
    ):
        X, y = make(d, k, cluster_sizes=(10, 100), random_state=100 + seed)
        rows.append(("default", *_outcome(gpgc(seed).fit(X), y)))
        model = gpgc(seed, selection="nsga2").fit(X)
        values = model.front_.objective_value
        for share in (0, 0.01, 0.02, 0.05, 0.1, 0.2):
            row = (values >= values.max() - share * np.ptp(values)).idxmax()
            rows.append((str(share), *_outcome(model.select(row), y)))
    print(pd.DataFrame(rows, columns=["slack", "ari", "nodes", "fitness"]).groupby("slack").mean())


def nsga2() -> None:
    """On the authors' files, with as many seeds as the replication."""
    rows = []
    for name in HANDL_FILES:
        X, y = load(name)
        for selection in ("tournament", "nsga2"):
            models = (gpgc(seed, selection=selection).fit(X) for seed in range(sized(10, 1)))
            rows += [(name, selection, *_outcome(model, y)) for model in models]
    frame = pd.DataFrame(rows, columns=["dataset", "selection", "ari", "nodes", "fitness"])
    print(frame.groupby(["dataset", "selection"]).mean().unstack().round(3).to_string())
    print(frame.drop(columns="dataset").groupby("selection").mean().round(3))
    gaps = np.subtract(
        *(frame.ari[frame.selection == s].to_numpy() for s in ("nsga2", "tournament"))
    )
    print(f"ARI: {gaps.mean():+.3f}, standard error {gaps.std(ddof=1) / len(gaps) ** 0.5:.3f}")


def searches() -> None:
    """At 5,000 evaluations each, on three of the authors' files."""
    budget = {"population_size": sized(256, 8), "max_evaluations": sized(5000, 16)}
    variants: dict[str, tuple[type, dict[str, Any]]] = {
        "GPGC": (GPGC, {}),
        "random": (GPGC, {"search": "random"}),
        "lexicase": (GPGC, {"selection": "lexicase"}),
        "max": (GPGC, {"aggregate": "max"}),
        "GPKMeans": (GPKMeans, {}),
        "auto": (GPKMeans, {"n_trees": "auto"}),
    }
    rows = []
    for name in ("10d20c", "50d10c", "100d10c"):
        X, y = load(name)
        for (variant, (kind, own)), seed in product(variants.items(), range(sized(5, 1))):
            told = {"n_clusters": len(set(y))} if kind is GPKMeans else {}
            model = kind(generations=None, random_state=seed, **budget, **told, **own)
            seconds = cpu_timed(model.fit, X)[1]
            rows.append((variant, *_outcome(model, y), len(model.formulas_), seconds))
    frame = pd.DataFrame(rows, columns=["variant", "ari", "nodes", "fitness", "trees", "seconds"])
    print(frame.groupby("variant", sort=False).mean().round(3))
    paired = frame.assign(run=frame.groupby("variant").cumcount())
    aris = paired.pivot(index="run", columns="variant", values="ari")
    gaps = aris[["random", "lexicase", "max"]].sub(aris.GPGC, axis=0)
    print(gaps.assign(auto=aris.auto - aris.GPKMeans).agg(["mean", "sem"]).round(3))


def _outcome(model: GPGC | GPKMeans, y: np.ndarray) -> tuple[float, int, float]:
    nodes = count_nodes(*map(parse_formula, model.formulas_))
    return adjusted_rand_score(y, model.labels_), nodes, model.fitness_


def _compare(variants: dict[str, dict[str, Any]], seeds: range) -> None:
    X, _ = load("50d20c")
    for settings in variants.values():
        GPGC(generations=2, population_size=64, **settings).fit(X[:50])
    seconds = [
        [cpu_timed(gpgc(seed, **s).fit, X)[1] for s in ({}, *variants.values())] for seed in seeds
    ]
    print(f"default: {median(row[0] for row in seconds):.1f} s")
    for place, name in enumerate(variants, 1):
        ratios = [row[place] / row[0] for row in seconds]
        print(f"{name}: {median(ratios):.2f} times ({min(ratios):.2f} to {max(ratios):.2f})")


if __name__ == "__main__":
    warm_up()
    run_parts(__doc__, primitives, others, deap, slack, nsga2, searches)
