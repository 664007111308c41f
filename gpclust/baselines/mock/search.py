"""MOCK's search for one front: the initial solutions, then PESA-II (Corne et al. 2001)."""

import warnings
from typing import NamedTuple

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from gpclust.baselines.base import extent
from gpclust.baselines.kmeans import lloyd
from gpclust.baselines.mock.genome import TREE_LINK, Links, breed, cut_tree, make_links
from gpclust.baselines.mock.objectives import CONNECTIVITY, DEVIATION, Objectives
from gpclust.compilation.randomness import new_stream
from gpclust.geometry.tables import NeighborTables, ensure_tables
from gpclust.runtime.budgets import Budget, reason_to_end
from gpclust.tables.scaling import scale_features

ARCHIVE_SIZE = 1000
_CHILDREN = 10
_GRID = 10
_KMEANS_ROUNDS = 10


class Settings(NamedTuple):
    max_clusters: int
    generations: int | None
    n_neighbors: int


class Front(NamedTuple):
    """Solutions that no other beats in both objectives, by rising connectivity."""

    scores: np.ndarray  # (solutions, 3): deviation, connectivity and cluster count
    labels: np.ndarray  # (solutions, n) int32


class Archive:
    """PESA-II's store of the best solutions, on a grid that spans their objectives."""

    def __init__(self, capacity: int, rng: np.random.Generator) -> None:
        self.genomes: list[np.ndarray] = []
        self.scores = np.empty((0, 3))
        self._capacity, self._rng = capacity, rng

    def add(self, genomes: np.ndarray, scores: np.ndarray) -> None:
        """Keep what is not dominated. Past the capacity, the most crowded cells lose members."""
        # A newcomer replaces an equal, so that the links can drift while the partition stays.
        pool, scores = [*map(np.copy, genomes), *self.genomes], np.vstack([scores, self.scores])
        order = np.lexsort((scores[:, DEVIATION], scores[:, CONNECTIVITY]))
        least_so_far = np.minimum.accumulate(scores[order, DEVIATION])
        kept = order[np.diff(least_so_far, prepend=np.inf) < 0]
        cells = _cells(scores[kept])
        while len(kept) > self._capacity:
            crowding = np.bincount(cells)[cells]
            loser = self._rng.choice(np.flatnonzero(crowding == crowding.max()))
            kept, cells = np.delete(kept, loser), np.delete(cells, loser)
        self.genomes, self.scores = [pool[i] for i in kept.tolist()], scores[kept]

    def draw(self, count: int) -> np.ndarray:
        """Genomes from random occupied cells, so that sparse parts of the front get a turn."""
        # The members are in order along the front, so each cell's are consecutive.
        bounds = np.flatnonzero(np.diff(_cells(self.scores), prepend=-1, append=-1))
        cells = self._rng.integers(len(bounds) - 1, size=count)
        return np.array(
            [self.genomes[i] for i in self._rng.integers(bounds[cells], bounds[cells + 1])]
        )


def _cells(scores: np.ndarray) -> np.ndarray:
    steps = np.minimum(scale_features(scores[:, [DEVIATION, CONNECTIVITY]]) * _GRID, _GRID - 1)
    return steps.astype(int) @ (_GRID, 1)


def find_front(
    X: np.ndarray,
    tables: NeighborTables | None,
    settings: Settings,
    rng: np.random.Generator,
    budget: Budget,
) -> Front:
    links = make_links(X, ensure_tables(X, settings.n_neighbors, tables), settings.n_neighbors)
    objectives, archive = Objectives(X, links.targets), Archive(ARCHIVE_SIZE, rng)

    def score(genomes: np.ndarray) -> None:
        genomes = genomes[[budget.pays_for(genome.tobytes()) for genome in genomes]]
        archive.add(genomes, objectives.evaluate(genomes)[0])
        budget.end_round()

    first = initial_genomes(X, links, settings.max_clusters, rng)
    score(first)
    stream = new_stream(int(rng.integers(2**63)))
    n_rounds = None if settings.generations is None else 1 + settings.generations
    while not reason_to_end(budget.marks, n_rounds, budget.most):
        count = 2 * _CHILDREN
        parents = rng.choice(first, count) if budget.is_random else archive.draw(count)
        score(breed(parents.reshape(_CHILDREN, 2, -1), links.cut_chances, stream))
    return Front(*objectives.evaluate(np.array(archive.genomes)))


def initial_genomes(
    X: np.ndarray, links: Links, max_clusters: int, rng: np.random.Generator
) -> np.ndarray:
    """Twice `max_clusters` cuts of the tree: at interesting links, then along k-means' borders."""
    n_interesting = min(len(links.interesting) + 1, max_clusters)
    cuts = [links.interesting[:count] for count in range(n_interesting)]
    rows = ((X - X.mean(axis=0)) / extent(X)).astype(np.float32)
    with warnings.catch_warnings(action="ignore", category=ConvergenceWarning):
        for k in range(2, min(2 * max_clusters - n_interesting + 1, len(X)) + 1):
            labels = lloyd(rows, k, "random", _KMEANS_ROUNDS, int(rng.integers(2**32))).labels_
            cuts.append(np.flatnonzero(labels != labels[links.targets[:, TREE_LINK]]))
    return np.array([cut_tree(links, cut, rng) for cut in cuts])
