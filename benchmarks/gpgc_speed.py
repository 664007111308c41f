"""A GPGC-AIC run on one core, side by side with what it replaces.

python -m benchmarks.gpgc_speed [yardstick] [deap] [profile]
"""

import random
import time
from collections import Counter
from collections.abc import Callable
from contextlib import ExitStack
from typing import Any
from unittest.mock import patch

from benchmarks.common import (
    INDIVIDUALS,
    SEEDS,
    gpgc,
    load,
    plain_loop_rate,
    run_parts,
    timed,
    warm_up,
)
from benchmarks.deap_gpgc import DeapGPGC
from gpclust import GPGC
from gpclust.gp.evaluation.schedule import Schedule
from gpclust.gp.search import Search
from gpclust.methods.gpgc import problem
from gpclust.methods.graph import choices
from tests.reference import FUNCTIONS, Reference


def yardstick() -> None:
    """Against the equations in plain NumPy, whose run is extrapolated from 60 individuals."""
    for name in ("50d10c", "10d100c"):
        X, _ = load(name)
        reference, rng = Reference(X), random.Random(0)
        sample = [
            [_full_tree(rng, X.shape[1], rng.randint(3, 5)) for _ in range(7)] for _ in range(60)
        ]
        slow = fast = 0.0
        for seed in SEEDS:
            slow += timed(_score_plainly, reference, sample)[1] / len(sample) * INDIVIDUALS
            fast += timed(gpgc(seed).fit, X)[1]
        print(
            f"{name}: NumPy {slow / len(SEEDS):.0f} s, gpclust {fast / len(SEEDS):.1f} s a run, "
            f"{slow / fast:.0f}x"
        )


def deap() -> None:
    """Against DEAP: a whole run of each."""
    X, _ = load("50d10c")
    theirs, slow = timed(lambda: DeapGPGC(X).run(seed=0))
    model, fast = timed(gpgc().fit, X)
    print(
        f"50d10c: DEAP {slow:.0f} s (fitness {theirs:.1f}), "
        f"gpclust {fast:.1f} s (fitness {model.fitness_:.1f}), {slow / fast:.0f}x"
    )


def profile() -> None:
    """Where the time goes, and the formula kernel beside a plain vector loop."""
    X, _ = load("50d10c")
    spent: Counter[str] = Counter()
    operations = []

    def count(inputs: choices.PairInputs, schedule: Schedule, *others: Any) -> None:
        # The steps, then for each individual an addition between trees and a comparison.
        wide = int((schedule.steps[:, 3] % 2).sum())
        a_pair = wide + schedule.outputs.size
        a_row = inputs.candidates.shape[1] * a_pair + len(schedule.steps) - wide
        operations.append(len(others[-1]) * choices.LANES * a_row)  # The last lists the blocks.

    def clocked(stage: str, function: Callable[..., Any]) -> Callable[..., Any]:
        def call(*arguments: Any) -> Any:
            if stage == "formulas and links":
                count(*arguments)
            start = time.perf_counter()
            result = function(*arguments)
            spent[stage] += time.perf_counter() - start
            return result

        return call

    stages = {
        "neighbour tables": (GPGC, "_problem"),
        "breeding": (Search, "_breed"),
        "scheduling": (choices, "make_schedule"),
        "formulas and links": (choices, "_choose"),
        "components and fitness": (problem, "_score"),
    }
    with ExitStack() as stack:
        for stage, (owner, name) in stages.items():
            stack.enter_context(patch.object(owner, name, clocked(stage, getattr(owner, name))))
        total = sum(timed(gpgc(seed).fit, X)[1] for seed in SEEDS)
    spent["the rest"] = total - spent.total()
    for stage, seconds in spent.items():
        print(f"{stage:<24}{seconds / len(SEEDS):6.2f} s {seconds / total:5.0%}")
    rate = sum(operations) / spent["formulas and links"]
    print(f"formula kernel: {rate / 1e9:.1f} G operations a second")
    for cache, kilobytes in (("L1", 24), ("L2", 768)):
        plain = max(plain_loop_rate(kilobytes) for _ in range(3))
        print(
            f"c = a + b in {cache}: {plain / 1e9:.1f} G a second; the kernel is {rate / plain:.0%}"
        )


def _full_tree(rng: random.Random, n_features: int, depth: int) -> str:
    if depth == 1:
        return rng.choice([f"I{rng.randrange(2)}F{rng.randrange(n_features)}", repr(rng.random())])
    name = rng.choice(list(FUNCTIONS))
    arguments = (_full_tree(rng, n_features, depth - 1) for _ in range(3 if name == "ifpos" else 2))
    return f"{name}({', '.join(arguments)})"


def _score_plainly(reference: Reference, individuals: list[list[str]]) -> None:
    for formulas in individuals:
        reference.quality(reference.cluster(formulas))


if __name__ == "__main__":
    warm_up()
    run_parts(__doc__, yardstick, deap, profile)
