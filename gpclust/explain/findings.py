"""The part of an explanation that takes the training rows to work out."""

from typing import Any, NamedTuple, Self

import numpy as np
from sklearn.metrics import adjusted_rand_score

from gpclust.gp.formula import Formula, format_formula, parse_formula, terminals_in
from gpclust.gp.simplify import fold_constants, simplify
from gpclust.methods.replay import Input, Replay
from gpclust.methods.saving.fields import Floats, Formulas, require


class Effect(NamedTuple):
    """What becomes of the partition without an input. `change` is 1 - ARI."""

    input: Input
    change: float
    n_clusters: int


class Findings(NamedTuple):
    """Without training rows there are only the formulas, with constants folded, and any centres."""

    formulas: list[Formula]
    centres: np.ndarray | None
    effects: list[Effect] | None = None  # the largest first
    rank_counts: list[int] | None = None  # how many rows chose their 1st, 2nd, ... neighbour

    @classmethod
    def of(cls, model: Any, replay: Replay | None) -> Self:
        if replay is None:
            folded = [fold_constants(formula) for formula in model._parsed()]
            return cls(folded, getattr(model, "cluster_centers_", None))
        formulas = simplify(model._parsed(), replay.keeps, model._sums_formulas)
        ranks = replay.link_ranks()
        counts = None if ranks is None else np.bincount(ranks)[1:].tolist()
        return cls(formulas, replay.centres(formulas), _effects(replay, formulas), counts)

    def to_json(self) -> dict[str, Any]:
        return self._asdict() | {"formulas": list(map(format_formula, self.formulas))}

    @classmethod
    def from_json(cls, data: dict[str, Any], model: Any) -> Self:
        """Raises a ValueError, or the like, unless they could be this model's."""
        sizes = {"clusters": model.n_clusters_}
        formulas = list(map(parse_formula, Formulas().decode(data["formulas"], model, sizes)))
        require(terminals_in(*formulas) <= terminals_in(*model._parsed()), "a terminal is unknown")
        centres, counts = data["centres"], data["rank_counts"]
        if centres is not None:
            centres = Floats(("clusters", "formulas")).decode(centres, model, sizes)
        if counts is not None:
            counts = [int(count) for count in counts]
            require(min(counts) >= 0 < sum(counts), "no row chose a neighbour")
        effects = [Effect(name, float(change), int(k)) for name, change, k in data["effects"]]
        known = {*range(model.n_features_in_), *model._words}
        require(all(type(e.input) in (int, str) and e.input in known for e in effects), "bad input")
        return cls(formulas, centres, effects, counts)


def _effects(replay: Replay, formulas: list[Formula]) -> list[Effect]:
    labels, effects = replay.labels(formulas), []
    for name in sorted(replay.inputs(formulas), key=lambda name: (isinstance(name, str), name)):
        without = replay.labels_without(formulas, name)
        change = 1 - adjusted_rand_score(labels, without)
        effects.append(Effect(name, float(change), len(np.unique(without))))
    return sorted(effects, key=lambda effect: -effect.change)
