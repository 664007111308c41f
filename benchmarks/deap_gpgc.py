"""GPGC-AIC as a Python user would write it: DEAP, vectorised NumPy, the spanning-tree shortcut."""

import copy
import random
from functools import partial

import numpy as np
from deap import base, gp, tools

from benchmarks.common import SEARCH
from gpclust.geometry.components import link_components
from gpclust.geometry.tables import build_tables, default_candidates
from gpclust.gp import Primitive
from tests.reference import FUNCTIONS, SMALLEST_DISTANCE

N_TREES, MAX_HEIGHT = 7, 4  # DEAP's height is the paper's depth less one.


class Fitness(base.Fitness):
    weights = (1.0,)


class Individual(list):
    def __init__(self, trees: list[gp.PrimitiveTree]) -> None:
        super().__init__(trees)
        self.fitness = Fitness()


class DeapGPGC:
    def __init__(self, X: np.ndarray, *own: Primitive) -> None:
        """The functions of `own` primitives must also work on arrays."""
        self.tables = build_tables(X)
        self.candidates = self.tables.indices[:, : default_candidates(len(X))]
        self.closeness = 1 / np.maximum(self.tables.distances[:, :10], 0.1)
        self.primitives = gp.PrimitiveSet("similarity", 0)
        for name, function in FUNCTIONS.items():
            self.primitives.addPrimitive(function, 3 if name == "ifpos" else 2, name)
        for primitive in own:
            self.primitives.addPrimitive(primitive.function, primitive.arity, primitive.name)
        for number, column in enumerate(X.T):
            for side, values in enumerate((column[:, None].copy(), column[self.candidates])):
                self.primitives.addTerminal(values, f"I{side}F{number}")
                # DEAP draws leaves uniformly, and half of them are to be constants.
                self.primitives.addEphemeralConstant(f"c{side}_{number}", partial(random.random))

    def run(self, seed: int) -> float:
        """The best fitness that the paper's parameters reach."""
        random.seed(seed)
        size, generations = SEARCH.get("population_size", 1024), SEARCH.get("generations", 100)
        plant = partial(gp.genHalfAndHalf, self.primitives, 1, MAX_HEIGHT)
        population = [
            Individual([gp.PrimitiveTree(plant()) for _ in range(N_TREES)]) for _ in range(size)
        ]
        for generation in range(generations):
            population = self.breed(population) if generation else population
            for individual in population:
                if not individual.fitness.valid:
                    individual.fitness.values = (self.fitness(self.cluster(individual)),)
        return max(individual.fitness.values[0] for individual in population)

    def breed(self, population: list[Individual]) -> list[Individual]:
        grow = partial(gp.genGrow, min_=0, max_=MAX_HEIGHT)
        children = tools.selBest(population, 10)
        while len(children) < len(population):
            pair = [Individual(parent) for parent in tools.selTournament(population, 2, 7)]
            if random.random() < 0.2:
                for child in pair:
                    index = random.randrange(N_TREES)
                    (tree,) = gp.mutUniform(copy.deepcopy(child[index]), grow, self.primitives)
                    child[index] = tree if tree.height <= MAX_HEIGHT else child[index]
            else:
                for index in range(N_TREES):
                    copies = (copy.deepcopy(child[index]) for child in pair)
                    crossed = gp.cxOnePointLeafBiased(*copies, termpb=0.1)
                    if max(tree.height for tree in crossed) <= MAX_HEIGHT:
                        pair[0][index], pair[1][index] = crossed
            children += pair
        return children

    def cluster(self, individual: Individual) -> np.ndarray:
        similarity = np.zeros(self.candidates.shape)
        with np.errstate(all="ignore"):
            for tree in individual:
                similarity += gp.compile(tree, self.primitives)
        ranks = np.where(np.isnan(similarity), -np.inf, similarity).argmax(axis=1)
        return link_components(self.candidates[np.arange(len(ranks)), ranks])

    def fitness(self, labels: np.ndarray) -> float:
        sizes = np.bincount(labels)
        if len(sizes) == 1:
            return 0.0
        same = labels[self.tables.indices] == labels[:, None]
        kept = np.bincount(labels, (same[:, :10] * self.closeness).sum(axis=1)) / sizes
        sparsity, separation = np.zeros(len(sizes)), np.full(len(sizes), np.inf)
        nearest = self.tables.distances[np.arange(len(labels)), same.argmax(axis=1)]
        np.maximum.at(sparsity, labels, nearest)
        ends = labels[self.tables.tree_edges]
        cut = ends[:, 0] != ends[:, 1]
        np.minimum.at(separation, ends[cut].ravel(), self.tables.tree_lengths[cut].repeat(2))
        ratios = np.maximum(sparsity, SMALLEST_DISTANCE) / np.maximum(separation, SMALLEST_DISTANCE)
        return float(kept.mean() / ratios.mean())
