"""How an individual's trees combine into one similarity. Each way is itself a formula."""

import math
from collections.abc import Sequence

import numpy as np

from gpclust.gp.formula import Call, Formula, joined
from gpclust.gp.population import Population
from gpclust.gp.primitives import CONSTANT, code_of
from gpclust.methods.graph.links import summed

AGGREGATES = {"sum": "add", "mean": "add", "max": "max", "min": "min", "product": "mul"}


def aggregated(trees: Sequence[Formula], aggregate: str) -> list[Formula]:
    """The formulas whose sum is the similarity: the trees themselves, or one that has them all."""
    if aggregate == "sum" or len(trees) == 1:
        return [*trees]
    formula = joined(AGGREGATES[aggregate], trees)
    return [Call("div", (formula, float(len(trees)))) if aggregate == "mean" else formula]


def joining_depth(n_trees: int, aggregate: str) -> int:
    """The levels that `aggregated` puts above the trees."""
    if aggregate == "sum" or n_trees == 1:
        return 0
    return math.ceil(math.log2(n_trees)) + (aggregate == "mean")


def _over_places(n_trees: int, aggregate: str) -> list[Formula]:
    """`aggregated`, with a terminal in each tree's place that is named by its number."""
    return aggregated([str(place) for place in range(n_trees)], aggregate)


def aggregated_outputs(outputs: np.ndarray, aggregate: str) -> np.ndarray:
    """The similarities, from the trees' values along the last axis."""
    return summed(_over_places(outputs.shape[-1], aggregate), lambda tree: outputs[..., int(tree)])


def aggregated_programs(programs: Population, aggregate: str) -> Population:
    if aggregate == "sum":
        return programs
    count, blocks = len(programs), [np.empty((0, 5))]

    def add(formula: Formula) -> np.ndarray:
        """Add this node for every individual, and return its numbers."""
        if isinstance(formula, str):
            return programs.roots[:, int(formula)]
        block = np.zeros((count, 5))
        if isinstance(formula, Call):
            block[:, 0] = code_of(formula.function)
            block[:, 2:4] = np.column_stack([add(argument) for argument in formula.arguments])
        else:
            block[:, :2] = CONSTANT, formula
        blocks.append(block)
        return len(programs.nodes) + sum(map(len, blocks)) - count + np.arange(count)

    [formula] = _over_places(programs.roots.shape[1], aggregate)
    roots = add(formula)
    return programs.extended(np.vstack(blocks), roots[:, None])
