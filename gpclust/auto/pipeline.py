"""The default method from end to end. Each stage has its own module."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from gpclust.auto import constants
from gpclust.auto.candidates import Voters
from gpclust.auto.families.far_groups import far_groups
from gpclust.auto.families.valleys.family import Valleys
from gpclust.auto.pool import Pool
from gpclust.auto.trial import Settings, Trial, best_trial, draw_sample
from gpclust.auto.views import Cells
from gpclust.gp.formula import Formula


class Outcome(NamedTuple):
    """The model is the row of the pool's front that has `n_clusters`."""

    pool: Pool
    n_clusters: int
    summary_size: int


def find_clusters(
    cells: Cells,
    columns: np.ndarray,
    settings: Settings,
    evolve: Callable[[Trial], Formula],
    view: str | None = None,
) -> Outcome:
    """Cluster a table in the selected `columns`, and in the `view` of this name if it has one.

    Trust comes later, when it is asked for.
    """
    # The sample has each distinct row once. The voters are a few of them, and none of a far group.
    first = cells.first_view(columns, settings.scale)
    drawn = draw_sample(first, settings)
    members, numbers = drawn.sample.members, columns[~cells.is_discrete[columns]]
    least_far = max(settings.min_cluster_size or 0, constants.LEAST_FAR_GROUP)
    far = far_groups(first.training_rows(members)[:, numbers], least_far)
    voters = Voters(drawn.sample.masses, is_left_out=far > 0)

    # In each view the voters get their neighbours, and the families propose partitions.
    is_open = settings.scale == "auto" and first.name != "cosine"
    views = cells.auto_views(first, members, far > 0) if is_open else [first]
    trials = [Trial(view, drawn, voters, settings) for view in views]
    has_categories = len(numbers) < len(columns)
    best = best_trial(trials, has_categories)
    trial = next((other for other in trials if other.view.name == view), best)

    # A link formula evolves in the best view. Its valleys cut the whole sample, and join the pool.
    pool = Pool(trial, trials, Valleys(evolve(trial), drawn.min_size), has_categories)

    # The choice.
    count = pool.best_count()
    if far.any():
        count = pool.set_apart(far, count)
    if settings.n_clusters and count not in settings.n_clusters:
        count = pool.best_among(settings.n_clusters, settings.min_cluster_size)
    return Outcome(pool, count, drawn.summary_size)
