"""Rank tests of whether columns depend on each other, and whether in more than a Gaussian way.

A column is described by a few cosine waves of its ranks. Those of independent columns are
uncorrelated, so n times the sum of their squared correlations follows a chi-square law.
"""

from typing import NamedTuple

import numpy as np
from scipy.sparse import coo_array, csr_array
from scipy.sparse.csgraph import connected_components
from scipy.special import chdtri, ndtr, ndtri

# The chance that a family of tests, over all of its columns or pairs, finds what is not there.
FALSE_ALARMS = 0.001

_MOST_WAVES = 4
# Pairs cost the square of the waves in all, so wide data gets fewer for each column.
_WAVES_IN_ALL = 2048
_COLUMNS_AT_A_TIME = 256
# Between near copies, the residual is mostly the error of ranking, which would pass for structure.
_DITHER = 0.3


class Dependence(NamedTuple):
    groups: np.ndarray  # (m,) equal for columns that are joined by significant pairs
    partners: np.ndarray  # (m,) the other column that each depends on most


def uniform_ranks(X: np.ndarray, random: np.random.Generator) -> np.ndarray:
    """Each column's ranks, in (0, 1). Ties fall at random: row order would look like a signal."""
    ranks = np.empty(X.shape, order="F")
    for column, values in zip(ranks.T, X.T, strict=True):
        shuffled = random.permutation(len(X))
        column[shuffled[np.argsort(values[shuffled], kind="stable")]] = np.arange(len(X))
    return (ranks + 0.5) / len(X)


def find_dependence(ranks: np.ndarray) -> Dependence:
    """Test every pair of columns: for a monotone relation, and for one of any smooth shape."""
    n_rows, n_columns = ranks.shape
    count = int(np.clip(_WAVES_IN_ALL // n_columns, 1, _MOST_WAVES))
    waves = _waves(ranks, count).reshape(n_rows, -1)
    monotone, any_shape = chdtri([1, count**2], FALSE_ALARMS / n_columns**2)
    groups, partners = np.arange(n_columns), np.empty(n_columns, np.intp)
    for start in range(0, n_columns, _COLUMNS_AT_A_TIME):
        products = waves[:, start * count : (start + _COLUMNS_AT_A_TIME) * count].T @ waves
        squares = products.reshape(-1, count, n_columns, count) ** 2 / n_rows
        evidence = np.maximum(squares[:, 0, :, 0] / monotone, squares.sum(axis=(1, 3)) / any_shape)
        np.fill_diagonal(evidence[:, start:], -1)
        partners[start : start + len(evidence)] = evidence.argmax(axis=1)
        ours, theirs = np.nonzero(evidence > 1)
        pairs = np.ones(len(ours)), (groups[start + ours], groups[theirs])
        joined = connected_components(coo_array(pairs, shape=(n_columns, n_columns)), False)[1]
        groups = joined[groups]
    return Dependence(groups, partners)


def beyond_correlation(
    ranks: np.ndarray, partners: np.ndarray, random: np.random.Generator
) -> np.ndarray:
    """Whether each column still depends on its partner once their correlation is taken out.

    It does not if the two are correlated normal variables, or increasing functions of such.
    """
    ours, theirs = ndtri(ranks), ndtri(ranks[:, partners])
    residuals = ours - theirs * (ours * theirs).sum(axis=0) / (theirs**2).sum(axis=0)
    residuals += _DITHER * random.standard_normal(residuals.shape)
    first = _waves(ndtr(residuals / residuals.std(axis=0)), _MOST_WAVES)
    products = np.einsum("ija,ijb->jab", first, _waves(ranks[:, partners], _MOST_WAVES))
    statistics = (products**2).sum(axis=(1, 2)) / len(ranks)
    return statistics > chdtri(_MOST_WAVES**2, FALSE_ALARMS / len(partners))


def follows_neighbors(ranks: np.ndarray, neighbors: np.ndarray) -> np.ndarray:
    """Whether each column is alike in rows that are neighbours in other columns (Moran's I)."""
    n_rows, width = neighbors.shape
    entries = np.ones(neighbors.size), neighbors.ravel(), np.arange(n_rows + 1) * width
    links = csr_array(entries, shape=(n_rows, n_rows))
    links = links + links.T
    wave = _waves(ranks, 1)[..., 0]
    scores = (wave * (links @ wave)).sum(axis=0) / np.sqrt(2 * (links.data**2).sum())
    # The score's upper tail is heavier than a normal one, so it gets a far stricter level.
    return scores > -ndtri((FALSE_ALARMS / ranks.shape[1]) ** 2)


def _waves(ranks: np.ndarray, count: int) -> np.ndarray:
    """(n, m, count), each with mean 0 and variance 1."""
    angles = np.ascontiguousarray(np.pi * ranks, np.float32)
    return 2**0.5 * np.cos(angles[..., None] * np.arange(1, count + 1, dtype=np.float32))
