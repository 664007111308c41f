"""Letting the number of trees evolve, from 1 up to the room that a population has for them."""

import numpy as np

from gpclust.gp.population import ABSENT, Population, new_node
from gpclust.gp.primitives import CONSTANT

_SHARE = 0.2  # Of the children. Half of them gain a tree, and half lose one.


def with_random_counts(population: Population, rng: np.random.Generator) -> Population:
    n_individuals, room = population.roots.shape
    return _cut(population, population.roots, rng.integers(1, room + 1, n_individuals))


def resized(population: Population, n_elites: int, rng: np.random.Generator) -> Population:
    """Some children lose any one tree, and some gain a copy of any one in the population."""
    roots, has_tree = population.roots.copy(), population.has_tree()
    counts, donors, room = has_tree.sum(axis=1), roots[has_tree], roots.shape[1]
    for child in n_elites + np.flatnonzero(rng.random(len(roots) - n_elites) < _SHARE):
        gains, count = rng.random() < 0.5, counts[child]
        if gains and count < room:
            roots[child, count] = donors[rng.integers(len(donors))]
            counts[child] += 1
        elif not gains and count > 1:
            roots[child, rng.integers(count)] = roots[child, count - 1]
            counts[child] -= 1
    return _cut(population, roots, counts)


def _cut(population: Population, roots: np.ndarray, counts: np.ndarray) -> Population:
    is_kept = np.arange(roots.shape[1]) < counts[:, None]
    absent = new_node(CONSTANT, ABSENT, ())
    return population.extended([absent], np.where(is_kept, roots, len(population.nodes)))
