"""Multi-objective clustering with automatic k-determination."""

from dataclasses import KW_ONLY, dataclass
from numbers import Integral
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from threadpoolctl import threadpool_limits

from gpclust.baselines.base import Baseline, Seed, generator
from gpclust.baselines.declaration import MOCK_TRAITS
from gpclust.baselines.mock.search import ARCHIVE_SIZE, Settings, find_front
from gpclust.baselines.mock.selection import attainment_scores, control_sides
from gpclust.geometry.tables import NeighborTables
from gpclust.runtime.budgets import Budget, require_an_end
from gpclust.runtime.memory import require_memory
from gpclust.runtime.sklearn_internals import Interval, StrOptions, at_least, parameter

_COLUMNS = ["deviation", "connectivity", "n_clusters"]
_MOST_NEIGHBORS = 255  # A gene is one byte.
_BYTES_PER_GENE = 2 + 2 * 4  # The archive and its stacked copy; the labels of two fronts.


@dataclass(eq=False, repr=False)
class MOCK(Baseline):
    """MOCK (Handl and Knowles 2007): evolve a front from connected to compact partitions.

    The solution that is picked lies furthest ahead of the fronts of uniform control data.

    Parameters
    ----------
    max_clusters : int
        About the most clusters to expect. The search starts from twice as many solutions, and may
        end with more clusters. 50 suits up to 40 clusters, and 150 suits 100.
    generations : int or None
        Of ten children each. With None, only `max_evaluations` ends the search.
    max_evaluations : int, optional
        The most distinct solutions to score for each front.
    search : {"gp", "random"}
        "random" is the control: parents are drawn from the first solutions, whatever they scored.
    n_neighbors : int
        The neighbours that connectivity counts, and that mutation links to.
    n_controls : int
        The control fronts. Each takes about as long as the search on the data.
    anchored : bool
        Scale the front from the one-cluster solution, even where that is not on it. The published
        rule, the default, scales from the front's own end, which then scores 0: so it tends to
        split clusters that are far enough apart to share no neighbours.
    scale : bool
        Whether to scale each feature to [0, 1] first, as the GPGC paper does.
    random_state : int, RandomState or None

    Attributes
    ----------
    labels_ : ndarray of shape (n_samples,)
    n_clusters_ : int
    front_ : DataFrame
        A row for each solution, by rising connectivity: `deviation`, `connectivity`, `n_clusters`
        and `attainment_score`, which is NaN for solutions with more clusters than a control has.
    front_labels_ : ndarray of shape (n_solutions, n_samples)
    best_index_ : int
        The row of `front_` that gave `labels_`.
    control_fronts_ : list of DataFrame
        The first three columns of `front_`, for each set of control data.
    n_evaluations_ : int
        The distinct solutions that were scored on X. `history_` has the count by generation.
    """

    traits = MOCK_TRAITS

    max_clusters: int = parameter(50, at_least(2))
    _: KW_ONLY
    generations: int | None = parameter(1000, at_least(0), None)
    max_evaluations: int | None = parameter(None, at_least(1), None)
    search: str = parameter("gp", StrOptions({"gp", "random"}))
    n_neighbors: int = parameter(10, Interval(Integral, 1, _MOST_NEIGHBORS, closed="both"))
    n_controls: int = parameter(3, at_least(1))
    anchored: bool = parameter(False, "boolean")
    scale: bool = True
    random_state: Seed = parameter(None, "random_state")

    def fit(self, X: ArrayLike, y: object = None, *, tables: NeighborTables | None = None) -> Self:
        """Cluster the rows of X. `y` is ignored. `tables`, of the scaled X, save building them."""
        data = self._prepare(X)
        n = len(data)
        require_memory(
            n * max(ARCHIVE_SIZE, min(2 * self.max_clusters, n)) * _BYTES_PER_GENE
            + 3 * data.nbytes,
            f"MOCK on {n:,} rows",
            "Use fewer rows.",
        )
        require_an_end(self.generations, self.max_evaluations)
        rng = generator(self.random_state)
        settings = Settings(self.max_clusters, self.generations, min(self.n_neighbors, n - 1))
        own, *others = (
            Budget(self.max_evaluations, self.search == "random")
            for _ in range(1 + self.n_controls)
        )
        with threadpool_limits(1):
            front = find_front(data, tables, settings, rng, own)
            sides = control_sides(data)
            controls = [
                find_front(rng.random((n, len(sides))) * sides, None, settings, rng, budget).scores
                for budget in others
            ]
        as_one_cluster = np.linalg.norm(data - data.mean(axis=0), axis=1).sum()
        attainment = attainment_scores(
            front.scores, controls, as_one_cluster if self.anchored else None
        )
        self.front_ = _as_frame(front.scores).assign(attainment_score=attainment)
        self.n_evaluations_, self.history_ = own.spent, own.history("generation")
        self.front_labels_ = front.labels
        self.control_fronts_ = [_as_frame(scores) for scores in controls]
        self.best_index_ = int(np.nanargmax(attainment))
        self._set_labels(front.labels[self.best_index_])
        return self


def _as_frame(scores: np.ndarray) -> pd.DataFrame:
    return pd.DataFrame(scores, columns=_COLUMNS).astype({"n_clusters": int})
