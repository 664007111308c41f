"""The part of an explanation that takes the training rows to work out."""

import copy
from typing import Any, NamedTuple, Self

import numpy as np

from gpclust.explain.ranking import Ranking
from gpclust.formats.documents import is_built_in
from gpclust.formats.fields import Floats, Formulas, require
from gpclust.formats.plugins import SEARCH_CODE
from gpclust.gp.formula import Call, Formula, format_formula, parse_formula, terminals_in, walk
from gpclust.gp.simplify import fold_constants, simplify
from gpclust.models.protocol import EvolvedModel, JoinNearestCentre, Steered
from gpclust.runtime.errors import one_line


class Findings(NamedTuple):
    """Without training rows there are only the formulas, with constants folded, and any centres.

    Formulas that decide no cluster are left out.
    """

    formulas: list[Formula]
    centres: np.ndarray | None
    ranking: Ranking | None = None
    rank_counts: list[int] | None = None  # how many rows chose their 1st, 2nd, ... neighbour
    is_simplified: bool = False
    why_unranked: str = ""

    @classmethod
    def of(cls, model: EvolvedModel, rows: np.ndarray | None) -> Self:
        """`rows` are the scaled training rows, if they are at hand."""
        structure = model.structure()
        if not structure.formulas_decide:
            if rows is None:
                return cls([], None)
            ranking, why = _ranking(model, rows, model.replay(rows).labels())
            return cls([], None, ranking, None, True, why)
        if rows is None:
            steps = (step for step in structure.steps if isinstance(step, JoinNearestCentre))
            centres = next((step.centres for step in steps), None)
            return cls([fold_constants(formula) for formula in structure.formulas], centres)
        replay = model.replay(rows)
        formulas = simplify(structure.formulas, replay.keeps, structure.is_summed)
        ranks = replay.link_ranks()
        counts = None if ranks is None else np.bincount(ranks)[1:].tolist()
        ranking, why = _ranking(model, rows, getattr(model, "labels_", replay.labels()))
        return cls(formulas, replay.centres(formulas), ranking, counts, True, why)

    def to_json(self) -> dict[str, Any]:
        return self._asdict() | {"formulas": list(map(format_formula, self.formulas))}

    @classmethod
    def from_json(cls, data: dict[str, Any], model: Any) -> Self:
        """Raises a ValueError, or the like, unless they could be this model's."""
        ranking = Ranking.from_json(data["ranking"], model) if data.get("ranking") else None
        why, structure = str(data.get("why_unranked", "")), model.structure()
        if ranking is None and hasattr(model, "rows_"):
            ranking, why = _ranking(model, model.rows_, model.labels_)
        if not structure.formulas_decide:
            return cls([], None, ranking, None, True, why)
        sizes, evolved = {"clusters": model.n_clusters_}, structure.formulas
        texts = Formulas().decode(data["formulas"], model, sizes)
        calls = [node.function for tree in evolved for node in walk(tree) if isinstance(node, Call)]
        formulas, known = [parse_formula(text, calls) for text in texts], terminals_in(*evolved)
        require(terminals_in(*formulas) <= known, "a terminal is unknown")
        centres, counts = data["centres"], data["rank_counts"]
        if centres is not None:
            centres = Floats(("clusters", "formulas")).decode(centres, model, sizes)
        if counts is not None:
            counts = [int(count) for count in counts]
            require(min(counts) >= 0 < sum(counts), "no row chose a neighbour")
        return cls(formulas, centres, ranking, counts, True, why)


def _ranking(model: Any, rows: np.ndarray, labels: np.ndarray) -> tuple[Ranking | None, str]:
    """The ranking, or why there is none: a user's code need not suit other rows and columns."""
    if any(isinstance(step, Steered) for step in model.structure().steps):
        return None, "The columns are not ranked, since a refit would not know what you said."
    quiet = copy.copy(model)
    quiet.callback = None
    try:
        return Ranking.of(quiet, getattr(model, "filled_rows_", rows), labels), ""
    except Exception as error:
        has_own_code = any(callable(getattr(model, name, None)) for name in SEARCH_CODE)
        if not has_own_code and is_built_in(type(model)):
            raise
        cause = f"{type(error).__name__}: {one_line(error).rstrip('.')}"
        return None, f"The columns are not ranked, since a refit failed with {cause}."
