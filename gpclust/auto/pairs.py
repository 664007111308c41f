"""The words for any two rows, neighbours or not, measured against the training rows."""

import numpy as np
from scipy.sparse import coo_array
from scipy.spatial.distance import cdist

from gpclust.auto.neighborhoods import WORDS, Neighborhoods
from gpclust.geometry.neighbors import nearest_rows
from gpclust.geometry.tiles import Neighbors

# The float64 matrices that are alive at once, the similarities included.
MATRICES = 6


def words_between(
    known: np.ndarray,
    neighborhoods: Neighborhoods,
    n_candidates: int,
    first: np.ndarray,
    second: np.ndarray,
) -> dict[str, np.ndarray]:
    """WORDS for each of `first` with each of `second` as its candidate.

    Between training rows and their own candidates they have the values that they had in the fit.
    """
    size, apart = neighborhoods.indices.shape[1], cdist(first, second)
    (ours, _), (theirs, selves) = (_surroundings(known, rows, size) for rows in (first, second))
    sets = ours.indices, np.hstack([selves, theirs.indices])
    our_rows, their_rows = (_members(indices, len(known)) for indices in sets)
    nearer = sum(distances < apart for distances in theirs.distances.T)
    last = ours.distances[:, n_candidates - 1, None]
    values = (
        neighborhoods.density(ours.distances.mean(axis=1))[:, None],
        np.broadcast_to(neighborhoods.density(theirs.distances.mean(axis=1)), apart.shape),
        apart / np.where(last > 0, last, 1.0),
        (our_rows @ their_rows.T).toarray() / size,
        1 - nearer / size,
    )
    return dict(zip(WORDS, values, strict=True))


def _surroundings(known: np.ndarray, rows: np.ndarray, size: int) -> tuple[Neighbors, np.ndarray]:
    """Each row's neighbours but itself, and the training row that it is, or else -1."""
    found = nearest_rows(known, rows, size + 1)
    is_known = found.distances[:, :1] == 0
    others = Neighbors(*(np.where(is_known, table[:, 1:], table[:, :-1]) for table in found))
    return others, np.where(is_known, found.indices[:, :1], -1)


def _members(indices: np.ndarray, n_known: int) -> coo_array:
    rows, ranks = np.nonzero(indices >= 0)
    ones = np.ones(len(rows)), (rows, indices[rows, ranks])
    return coo_array(ones, shape=(len(indices), n_known))
