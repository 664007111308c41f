"""The models that a search leaves: its winner, or NSGA-II's front as a table and in files."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np
import pandas as pd

from gpclust.formats import fields
from gpclust.gp.breeding import Breeding
from gpclust.gp.expression import count_nodes
from gpclust.gp.formula import Formula
from gpclust.gp.plugins.selection import objectives_in, pareto_ranks
from gpclust.gp.primitives import Grammar
from gpclust.gp.search import Generation

# To be smaller, the chosen model gives up at most this share of the first objective's range.
# It was set on generated data, by `python -m benchmarks.extending slack`.
_SLACK = 0.05
Attributes = dict[str, Any]


class Judged(NamedTuple):
    """An individual's model, worked out in float64."""

    formulas: list[Formula]
    labels: np.ndarray
    scores: np.ndarray  # As in the search.
    attributes: Mapping[str, np.ndarray] = {}  # The fitted ones that are its method's own.


Judge = Callable[[list[Formula]], Judged]


def best_judged(last: Generation, grammar: Grammar, judge: Judge) -> Judged | None:
    """The individual with the best fitness in float64, or None if all have failed.

    The search's scores may come from float32, so individuals are judged from the best down,
    until none that is left scored higher than the best exact fitness. One usually settles it.
    """
    if last.champion_scores[0] == -np.inf:
        return None
    best = judge(last.champion.formulas(0, grammar.terminals))
    for individual in np.argsort(-last.scores[:, 0], kind="stable"):
        if last.scores[individual, 0] <= best.scores[0]:
            break
        rival = judge(last.population.formulas(individual, grammar.terminals))
        best = rival if rival.scores[0] > best.scores[0] else best
    return None if best.scores[0] == -np.inf else best


def build_front(
    last: Generation,
    grammar: Grammar,
    breeding: Breeding,
    judge: Judge,
    attributes_of: Callable[[Judged], Attributes],
) -> tuple[pd.DataFrame, list[Attributes]] | None:
    """The last generation's first front, smallest first, or None if all of it fails in float64."""
    n_further, by_size = breeding.n_further_objectives, breeding.size_objective
    ranks = pareto_ranks(objectives_in(last.scores, n_further), last.population.sizes(), by_size)
    if not (ranks == 0).any():
        return None
    individuals = last.population.take(np.flatnonzero(ranks == 0)).all_formulas(grammar.terminals)
    judged, sizes = list(map(judge, individuals)), np.array([count_nodes(*i) for i in individuals])
    objectives = objectives_in(np.array([each.scores for each in judged]), n_further)
    kept = np.flatnonzero(pareto_ranks(objectives, sizes, by_size) == 0)
    kept = kept[np.lexsort((-objectives[kept, 0], sizes[kept]))]
    if not len(kept):
        return None
    models = [attributes_of(judged[place]) for place in kept]
    return _table(objectives[kept], sizes[kept], models, _SLACK if by_size else 0.0), models


def _table(
    objectives: np.ndarray, sizes: np.ndarray, models: Sequence[Attributes], slack: float
) -> pd.DataFrame:
    first, *further = objectives.T
    chosen = (first >= first.max() - slack * np.ptp(first)).argmax()
    return pd.DataFrame(
        {
            "objective_value": [model["objective_value_"] for model in models],
            **{f"objective_value_{k}": values for k, values in enumerate(further, 2)},
            "n_nodes": sizes.astype(np.int64),
            "n_clusters": [model["n_clusters_"] for model in models],
            "formulas": [list(model["formulas_"]) for model in models],
            "selected": np.arange(len(models)) == chosen,
        }
    )


@dataclass(frozen=True)
class FrontModels(fields.Field):
    """For each row of `front_`, the attributes in which it differs, saved as the model's are."""

    def encode(self, value: list[Attributes], model: Any) -> Any:
        kinds = model.saved_fields
        return [{n: kinds[n].encode(row[n], model) for n in kinds if n in row} for row in value]

    def decode(self, data: Any, model: Any, sizes: fields.Sizes) -> list[Attributes]:
        fields.require(len(data) == len(model.front_), "it is not as long as the front")
        shared = {name: sizes[name] for name in ("rows", "columns", "features")}
        kinds, rows = model.saved_fields, []
        for row in data:
            fields.require(row.keys() == data[0].keys() >= {"formulas_", "labels_"}, "it has a gap")
            own = dict(shared)
            rows.append({n: kinds[n].decode(row[n], model, own) for n in kinds if n in row})
        return rows


# Only a fit with NSGA-II has these. They come last among a model's fields.
FRONT_FIELDS = {
    "front_": fields.Frame(derived=True),
    "_front_models": FrontModels(derived=True, training=True),
}
