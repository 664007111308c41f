"""Plug-ins as a user would write them."""

import numpy as np
from scipy.sparse import csr_array
from scipy.sparse.csgraph import connected_components

from gpclust import FormulaClusterer, PairClusterer
from gpclust.gp import Primitive, Tree

QUICK = {"population_size": 31, "generations": 4, "n_elites": 2, "random_state": 0}
hump = Primitive("hump", 1, lambda a: a / (1 + a * a))


def blobs(n_rows=90):
    rng = np.random.default_rng(0)
    return rng.normal(3 * np.eye(3)[np.arange(n_rows) % 3])


def tightness(X, labels):
    """Less scatter within clusters, and fewer clusters."""
    scatter = sum(X[labels == k].var(axis=0).sum() * (labels == k).mean() for k in set(labels))
    return -scatter, -len(set(labels))


def truncation(objectives, sizes, count, rng):
    return rng.choice(np.argsort(-objectives[:, 0])[:5], count)


def swap_subtrees(first, second, rng, grammar):
    place = rng.integers(len(first))
    ours, theirs = first[place], second[place]
    here, there = (tree.paths()[rng.integers(tree.size)] for tree in (ours, theirs))
    first[place] = ours.replace(here, theirs.at(there))
    second[place] = theirs.replace(there, ours.at(here))
    return first, second


def regrow(trees, rng, grammar):
    return [Tree("add", trees[0].at(trees[0].paths()[-1]), grammar.random_tree(rng, 2)), *trees[1:]]


class Largest(FormulaClusterer):
    floor: float = -1e9
    meanings = {"radius": "the distance from the training rows' mean"}  # noqa: RUF012

    def terminals(self, X, training):
        radius = np.linalg.norm(X - training.mean(axis=0), axis=1)
        return {**super().terminals(X, training), "radius": radius}

    def cluster(self, outputs, seed):
        """A row joins the tree with the largest output.

        Rows under the floor are noise.
        """
        return np.where(outputs.max(axis=1) > self.floor, outputs.argmax(axis=1), -1)


class Strongest(PairClusterer):
    share: float = 0.5

    def cluster(self, similarities, seed):
        """The most similar of all pairs are joined."""
        rows, ranks = np.nonzero(similarities >= np.quantile(similarities, 1 - self.share))
        edges = np.ones(len(rows)), (rows, self.candidates_[rows, ranks])
        return connected_components(csr_array(edges, (len(similarities),) * 2))[1]


EVERYTHING = {
    "functions": ["add", "mul", "sqrt", hump],
    "objective": tightness,
    "crossover": swap_subtrees,
    "mutation": regrow,
    "parsimony": 1e-3,
}
