"""A user's own scores, steps and clusterers."""

import ctypes
import os
import time
from pathlib import Path

import numpy as np


def purity(X, labels, classes):
    return sum(np.bincount(classes[labels == k]).max() for k in set(labels)) / len(labels)


def n_wrong(X, labels, classes):
    return int((labels != classes).sum())


def broken(X, labels, classes):
    return 1 / 0


def wordy(X, labels, classes):
    return "good"


def endless(X, labels, classes):
    time.sleep(1e6)


def one_argument(labels):
    return 0


class Stuck:
    """Seed 1 waits in C, holding the GIL, and notes its process in the file `diary`."""

    def __init__(self, diary=None, random_state=None):
        self.diary, self.random_state = diary, random_state

    def fit_predict(self, X):
        if self.random_state == 1:
            if self.diary:
                with Path(self.diary).open("a") as diary:
                    diary.write(f"{os.getpid()}\n")
            ctypes.PyDLL(None).sleep(10**6)
        return X[:, 0] > 0.5


class Raises:
    def __init__(self, random_state=None):
        self.random_state = random_state

    def fit_predict(self, X):
        if self.random_state == 1:
            raise ZeroDivisionError("no luck today")
        return np.zeros(len(X), int)


class Crashes:
    def fit_predict(self, X):
        os.abort()


class Unseeded:
    def fit_predict(self, X):
        return np.random.default_rng().integers(3, size=len(X))


def stripes(n_clusters, n_rows=60, gap=5.0, random_state=None):
    classes = np.arange(n_rows) % n_clusters
    X = np.random.default_rng(random_state).normal(size=(n_rows, 2)) + gap * classes[:, None]
    return X, np.array(list("abcdefgh"))[classes]


def near_k(X, labels, *, k):
    return -abs(labels.max() + 1.0 - k)


class NearK:
    def __init__(self, k):
        self.k = k

    def __call__(self, X, labels):
        return near_k(X, labels, k=self.k)


def scaled_purity(X, labels, classes, factor):
    return factor * purity(X, labels, classes)


def above(values, level):
    return values > level


class Cut:
    """Splits the rows by a function of their first column, and has results of its own."""

    def __init__(self, test):
        self.test = test

    def fit_predict(self, X):
        labels = self.test(X[:, 0])
        self.n_above_, self.note_, self._hidden_ = labels.sum(), "text", 1
        return labels
