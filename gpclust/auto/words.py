"""What a formula may know about a row and its candidates, besides their features."""

from typing import NamedTuple, Self

import numpy as np
from scipy.sparse import coo_array
from scipy.spatial.distance import cdist

from gpclust.compilation.jit import kernel
from gpclust.geometry.neighbors import nearest_rows
from gpclust.geometry.tables import NeighborTables
from gpclust.geometry.tiles import Neighbors

# The first two are of one row each, and the rest are of a pair.
WORDS = {
    "density": "the share of training rows whose neighbours are farther off than the row's",
    "candidate_density": "the share of training rows whose neighbours are farther off than the "
    "candidate's",
    "distance": "the distance to the candidate, over that to the row's last candidate",
    "shared": "the share of the row's neighbourhood that is also in the candidate's",
    "mutual": "the share of the candidate's neighbours that are no nearer to it than the row is",
}
# The float64 matrices that `words_between` and the similarities need at once.
MATRICES = 6


class Neighborhoods(NamedTuple):
    """The training rows' nearest neighbours. A row's reach is its mean distance to them."""

    indices: np.ndarray  # (n, k) int32
    distances: np.ndarray  # (n, k)
    reach: np.ndarray  # (n,)
    sorted_reach: np.ndarray

    @classmethod
    def of(cls, found: Neighbors | NeighborTables, size: int) -> Self:
        indices = np.ascontiguousarray(found.indices[:, :size], np.int32)
        distances = np.ascontiguousarray(found.distances[:, :size])
        return cls(indices, distances, reach := distances.mean(axis=1), np.sort(reach))

    def nearest(self, count: int) -> Neighbors:
        return Neighbors(self.indices[:, :count], self.distances[:, :count])

    def words(self, n_candidates: int, new: Neighbors | None = None) -> dict[str, np.ndarray]:
        """WORDS, as (rows, 1) or (rows, candidates), of the training rows or of `new` ones."""
        indices, distances = new or self.nearest(self.indices.shape[1])
        candidates, near = indices[:, :n_candidates], distances[:, :n_candidates]
        nearer = np.column_stack(
            [
                (self.distances[candidate] < distance[:, None]).mean(axis=1)
                for candidate, distance in zip(candidates.T, near.T, strict=True)
            ]
        )
        values = (
            self.density(distances.mean(axis=1))[:, None],
            self.density(self.reach[candidates]),
            np.divide(near, near[:, -1:], out=np.zeros(near.shape), where=near > 0),
            self.shared(indices, n_candidates),
            1 - nearer,
        )
        return dict(zip(WORDS, values, strict=True))

    def shared(self, indices: np.ndarray, count: int) -> np.ndarray:
        """For the first `count` of each row's neighbours, the share of them all that it has too.

        A neighbour has itself, so no share is zero.
        """
        overlaps = np.zeros((len(indices), count))
        marks = np.full(len(self.indices), -1, np.int32)
        _count_overlaps(np.ascontiguousarray(indices), self.indices, marks, overlaps)
        return (overlaps + 1) / indices.shape[1]

    def density(self, reach: np.ndarray) -> np.ndarray:
        return 1 - np.searchsorted(self.sorted_reach, reach, side="right") / len(self.reach)


@kernel
def _count_overlaps(
    ours: np.ndarray, theirs: np.ndarray, marks: np.ndarray, overlaps: np.ndarray
) -> None:
    """Add to `overlaps[i, j]` the rows in both `ours[i]` and `theirs[ours[i, j]]`.

    `marks` has -1 for each row of `theirs`, and is used up.
    """
    for row in range(len(ours)):
        for neighbor in ours[row]:
            marks[neighbor] = row
        for rank in range(overlaps.shape[1]):
            for other in theirs[ours[row, rank]]:
                overlaps[row, rank] += marks[other] == row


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
