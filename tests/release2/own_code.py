"""A user's code. The stored files name it, and a checkpoint has its digest, so never edit it."""

import numpy as np

from gpclust import GPGC, FormulaClusterer
from gpclust.gp import Primitive


def bump(a):
    return a / (1 + a * a)


hump = Primitive("hump", 1, bump)


def tight_and_few(X, labels):
    scatter = sum(X[labels == k].var(axis=0).sum() * (labels == k).mean() for k in set(labels))
    return -scatter, -len(set(labels))


class Largest(FormulaClusterer):
    floor: float = -1e9

    def terminals(self, X, training):
        radius = np.linalg.norm(X - training.mean(axis=0), axis=1)
        return {**super().terminals(X, training), "radius": radius}

    def cluster(self, outputs, seed):
        """A row joins the tree with the largest output."""
        return np.where(outputs.max(axis=1) > self.floor, outputs.argmax(axis=1), -1)


class Noted(GPGC):
    """It fixes its parent's parameters, and has a parameter and a fitted attribute of its own."""

    def __init__(self, note="", random_state=7):
        super().__init__(n_trees=2, population_size=24, generations=3, random_state=random_state)
        self.note = note

    def fit(self, X, y=None):
        self.sizes_ = np.bincount(super().fit(X).labels_)
        return self
