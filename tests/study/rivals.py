"""A user's own clusterers. Files in the working directory make them misbehave."""

import os
import time
from pathlib import Path

import numpy as np


class Voronoi:
    """Gives each row to the nearest of a few random rows, and notes each fit in fits.txt."""

    def __init__(self, n_clusters=3, tag="plain", random_state=None):
        self.n_clusters, self.tag, self.random_state = n_clusters, tag, random_state

    def fit(self, X):
        seed = self.random_state
        with Path("fits.txt").open("a") as diary:
            diary.write(f"{self.tag} {seed}\n")
        if Path(f"raise-{len(X)}-{seed}").exists():
            raise ZeroDivisionError("no luck today")
        if Path(f"crash-{seed}").exists():
            os._exit(1)
        while Path(f"hold-{seed}").exists():
            time.sleep(0.05)
        centres = np.random.default_rng(seed).choice(X, self.n_clusters, replace=False)
        self.labels_ = np.linalg.norm(X[:, None] - centres, axis=2).argmin(axis=1)
        return self


class Spy:
    """Keeps what it was fitted on, and spoils X."""

    seen = None

    def __init__(self, answer=None):
        self.answer = answer

    def fit_predict(self, X, y=None):
        Spy.seen = (X.copy(), y)
        X[:] = 0
        return np.zeros(len(X), int) if self.answer is None else self.answer
