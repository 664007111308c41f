"""The trade-offs that a search leaves: formulas of several sizes, and numbers of clusters."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any, NamedTuple, Self

import numpy as np
import pandas as pd

from gpclust.auto.merging import Stop
from gpclust.auto.panel.families import VALLEYS, Pick
from gpclust.auto.panel.views import View
from gpclust.auto.problem import search_fitness
from gpclust.auto.row_graph import RowGraph, merged_labels
from gpclust.geometry.tables import CONNECTEDNESS_NEIGHBORS
from gpclust.gp.formula import Formula, format_formula
from gpclust.gp.search import Generation
from gpclust.gp.simplify import count_nodes, simplify
from gpclust.methods.graph.replay import LinkReplay
from gpclust.metrics.partition_scores import order_along_tree, score_partition
from gpclust.metrics.quality import cluster_quality

# Each criterion, with the sign that makes more of it better.
CRITERIA = {
    "n_clusters": -1,
    "n_nodes": -1,
    "objective_value": 1,
    "connectedness": 1,
    "sparsity": -1,
    "separation": 1,
}
_QUALITY = ("connectedness", "sparsity", "separation")
_MOST_CONTENDERS = 6
# The winner is tried at every number of clusters up to 30, and then in steps of 5%.
_LEVEL_STEP = 1.05
_LEVELS_BEYOND = 10
# The mixtures start from k-means, so they agree with it somewhat even where there are no clusters.
_LEAST_AGREEMENT = 0.3
# Setting apart a cluster too small to show in the panel's sample costs less agreement than this.
_UNSEEN = 0.005


def contenders(last: Generation, terminals: Sequence[str]) -> list[list[Formula]]:
    """The winner, then individuals whose objective no other as short matches, the best first."""
    population, objective = last.population, last.scores[:, 2]
    sizes = np.array([population.size(i) for i in range(len(population))])
    found, best = [], -np.inf
    for individual in np.lexsort((-objective, sizes)):
        if objective[individual] > best:
            best = objective[individual]
            found.append(population.formulas(individual, terminals))
    return [last.champion.formulas(0, terminals), *found[::-1]][:_MOST_CONTENDERS]


def build_front(
    row_graph: RowGraph, individuals: Sequence[list[Formula]], stop: Stop, view: View
) -> pd.DataFrame:
    """For each number of clusters the model with the most agreement, and then any that no other
    beats on all CRITERIA. One is `selected`.

    Each individual is merged as in the search, and the first to other numbers of clusters too.
    The panel's own partitions are offered where they have more agreement.
    """
    panel, places = view.panel, row_graph.sample.places
    ordered = order_along_tree(
        row_graph.tables, CONNECTEDNESS_NEIGHBORS, row_graph.tables.indices.shape[1]
    )
    winner, *others = (_Linked.of(row_graph, formulas) for formulas in individuals)
    found = winner.merged(stop)
    levels = [winner.merged(Stop(stop.min_size, k, False)) for k in _levels(found.n_clusters)]
    # In many dimensions a piece touches so many others that each boundary alone can pass for a
    # valley, and merging stops early. The objective adds them up, so it may go further.
    coarser = [model for model in levels if stop.n_clusters <= model.n_clusters < found.n_clusters]
    searched = [found, *(other.merged(stop) for other in others)]
    pick = max(*searched, *coarser, found, key=lambda model: model.fitness(stop))
    cuts = [*searched, *levels]
    panel.add_counts([pick.n_clusters])
    partitions = [model.labels[places[panel.members]] for model in (pick, *cuts)]
    # The search saw every row, so its pick counts as much as those of the samples together.
    picks = [*view.picks, *[Pick.of(partitions[0], pick.objective)] * len(view.picks)]
    scores, offers = panel.agreement(partitions[1:], picks, view.trusts_valleys)
    rows = []
    for model, score in zip(cuts, scores, strict=True):
        # Each row links into its own cluster, so none has its nearest fellow beyond the table.
        quality = score_partition(ordered, model.labels, np.zeros(len(model.labels)))
        rows.append(model.row(quality, score, VALLEYS))
    best = pd.DataFrame(rows).groupby("n_clusters").agreement.max().to_dict()
    points = row_graph.rows[:, row_graph.columns]
    for (family, count), score in sorted(offers.items(), key=lambda offer: -offer[1]):
        if score <= best.get(count, -np.inf):
            continue
        labels = panel.labels(family, count, points)
        if np.bincount(labels[places], minlength=count).min() >= stop.min_size:
            quality = cluster_quality(points, labels, tables=row_graph.tables)._asdict()
            rows.append(winner.following(labels).row(quality, score, family))
            best[count] = score
    # With neither agreement nor valleys, the fewest clusters claim the least.
    fallback = pick.n_clusters if pick.objective > 0 else stop.n_clusters
    return _arranged(pd.DataFrame(rows), stop, fallback, 0.0 if panel.sees_all else _UNSEEN)


class _Model(NamedTuple):
    formula: Formula
    labels: np.ndarray
    n_clusters: int
    objective: float

    def fitness(self, stop: Stop) -> float:
        return search_fitness(self.objective, self.n_clusters, count_nodes(self.formula), stop)

    def row(self, quality: Mapping[str, Any], agreement: float, family: str) -> dict[str, Any]:
        return {
            "n_clusters": self.n_clusters,
            "n_nodes": count_nodes(self.formula),
            "objective_value": self.objective,
            **{name: quality[name] for name in _QUALITY},
            "formula": format_formula(self.formula),
            "agreement": agreement,
            "family": family,
        }


class _Linked(NamedTuple):
    """A simplified formula and its links."""

    row_graph: RowGraph
    formula: Formula
    links: np.ndarray

    @classmethod
    def of(cls, row_graph: RowGraph, formulas: list[Formula]) -> Self:
        links = row_graph.links(formulas)
        replay = LinkReplay(row_graph.rows, row_graph.candidates, links, row_graph.words)
        return cls(row_graph, simplify(formulas, replay.keeps)[0], links)

    def merged(self, stop: Stop) -> _Model:
        objective, n_clusters, merges = self.row_graph.merge(self.links, stop)
        return _Model(self.formula, merged_labels(self.links, merges), n_clusters, objective)

    def following(self, labels: np.ndarray) -> _Model:
        objective, n_clusters, _ = self.row_graph.follow(self.links, labels)[1]
        return _Model(self.formula, labels, n_clusters, objective)


def _levels(found: int) -> Iterator[int]:
    level = 1
    while level <= max(2 * found, found + _LEVELS_BEYOND):
        yield level
        level = max(level + 1, int(level * _LEVEL_STEP + 0.5))


def _arranged(frame: pd.DataFrame, stop: Stop, fallback: int, margin: float) -> pd.DataFrame:
    """By number of clusters, and then by agreement. The search's preference breaks ties.

    `fallback` is the search's number. It wins if it is larger and within `margin` of the best.
    """
    fitness = search_fitness(frame.objective_value, frame.n_clusters, frame.n_nodes, stop)
    frame = frame.iloc[np.lexsort((-fitness, -frame.agreement, frame.n_clusters < stop.n_clusters))]
    is_agreed = frame.agreement.iloc[0] >= _LEAST_AGREEMENT or fallback not in {*frame.n_clusters}
    count = frame.n_clusters.iloc[0] if is_agreed else fallback
    if fallback in {*frame.n_clusters[frame.agreement > frame.agreement.iloc[0] - margin]}:
        count = max(count, fallback)
    frame = frame.assign(selected=frame.index == (frame.n_clusters == count).idxmax())
    frame = frame.drop_duplicates(list(CRITERIA))
    front = frame[~frame.duplicated("n_clusters") | ~_dominated(frame)]
    return front.sort_values("n_clusters", kind="stable", ignore_index=True)


def _dominated(frame: pd.DataFrame) -> np.ndarray:
    """No two rows are equal, so one that another matches on everything is beaten on something."""
    merits = frame[list(CRITERIA)].to_numpy(float) * list(CRITERIA.values())
    return (merits[:, None] <= merits).all(axis=2).sum(axis=1) > 1
