"""All that an explanation says, ready for any notation."""

import math
from collections.abc import Sequence
from typing import Any, NamedTuple

from gpclust.explain.findings import Findings
from gpclust.explain.procedure import procedure
from gpclust.gp.formula import Call, Formula, own_primitives, terminals_in, walk
from gpclust.gp.primitive import Protection
from gpclust.gp.simplify import count_nodes, protection_of
from gpclust.models.protocol import Structure
from gpclust.models.terminals import columns_read, side_and_column
from gpclust.runtime.wording import counted, listed
from gpclust.tables.wording import plain

VALUE = "value"  # The terminal of a scaling formula: a column in the user's units.
_FLOAT_DIGITS = 17


class Feature(NamedTuple):
    """A terminal that reads a column. Its `owner` is "row" or "candidate"."""

    owner: str
    column: int
    name: str


class Description:
    """A model and its findings, under the columns' names."""

    def __init__(self, model: Any, findings: Findings, names: Sequence[str]) -> None:
        self.model, self.findings, self.names = model, findings, list(names)
        self.structure: Structure = model.structure()
        self.is_summed = self.structure.is_summed
        self.terminals = sorted(terminals_in(*findings.formulas))
        self.columns: list[int] = columns_read(findings.formulas).tolist()
        self.words = {k: v for k, v in self.structure.words.items() if k in self.terminals}

    def feature(self, terminal: str) -> Feature | None:
        if (read := side_and_column(terminal)) is None:
            return None
        return Feature("candidate" if read[0] else "row", read[1], self.names[read[1]])

    def headline(self) -> str:
        kind, k = type(self.model).__name__, self.model.n_clusters_
        if not self.findings.formulas:
            return f"{kind} found {counted(k, 'cluster')}. No formula decides them."
        score = f"{self.score_name()} {self.model.objective_value_:.4g}"
        return f"{kind} found {counted(k, 'cluster')}, with {score}."

    def score_name(self) -> str:
        """What the search optimised. Only for GPGC is it the `fitness_` that all methods report."""
        return "fitness" if self.model.fitness_ == self.model.objective_value_ else "objective"

    def procedure(self) -> list[str]:
        return list(procedure(self.structure, [plain(name) for name in self.names]))

    def parts(self) -> dict[str, Formula]:
        """The formulas by their names: f1, f2 and so on, or just `similarity`."""
        formulas = self.findings.formulas
        if self.is_summed and len(formulas) == 1:
            return {"similarity": formulas[0]}
        return {f"f{number}": formula for number, formula in enumerate(formulas, 1)}

    def has_total(self) -> bool:
        """Whether the similarity is the sum of several parts."""
        return self.is_summed and len(self.findings.formulas) > 1

    def protections(self) -> list[Protection]:
        """Those that may come into play, such as that of a division by zero."""
        nodes = (node for formula in self.findings.formulas for node in walk(formula))
        return list(dict.fromkeys(filter(None, map(protection_of, nodes))))

    def own_functions(self) -> list[str]:
        """A sentence on the user's primitives, if the formulas call any."""
        names = [*own_primitives(self.findings.formulas)]
        return [f"Supplied by the user, not built in: {listed(names)}."] if names else []

    def scalings(self) -> dict[int, Formula]:
        """For each column that the formulas read, how VALUE is scaled. Empty if none is."""
        if not self.model.preparation_.is_scaled:
            return {}
        scaling, formulas = self.model.preparation_.scaling, {}
        minimum, span, shape = scaling.minimum, scaling.span, scaling.reshaping
        for j in self.columns:
            formula = _scaling(self.scaled_terminal(j), float(minimum[j]), float(span[j]))
            for function, limit in (("max", shape.low[j]), ("min", shape.high[j])):
                if math.isfinite(limit):
                    formula = Call(function, (formula, float(limit)))
            formulas[j] = formula
        return formulas

    def scaled_terminal(self, column: int) -> str:
        """What a column's scaling reads. No primitive is asinh, so a bend is spelt out here."""
        shape = self.model.preparation_.scaling.reshaping
        centre, unit = float(shape.centre[column]), float(shape.unit[column])
        offset = f"({VALUE} - {centre!r})" if centre else VALUE
        return f"asinh({offset} / {unit!r})" if unit else VALUE

    def ranked_name(self, feature: int) -> str:
        """The features of a category's column are ranked as one, under the column's name."""
        preparation = self.model.preparation_
        suffix = preparation.kinds[preparation.columns[feature]].features("")[0]
        return self.names[feature].removesuffix(suffix if preparation.is_category[feature] else "")

    def simplification(self) -> str:
        if not self.findings.formulas:
            return ""
        if not self.findings.is_simplified:
            return "Only constants are folded: simplifying further takes the training rows."
        if self.findings.formulas == self.structure.formulas:
            return "No simpler formulas were found than these, which evolved."
        before, after = count_nodes(*self.structure.formulas), count_nodes(*self.findings.formulas)
        kept = "link" if self.structure.has_links else "cluster"
        return (
            f"Simplified from {counted(before, 'node')} to {after:,}. Every training row keeps its "
            f"{kept}; for new rows, predict uses the formulas as they evolved."
        )

    def neighbours(self) -> tuple[float, float] | None:
        """The share of rows that do not link to their nearest, and the mean rank of the links."""
        counts = self.findings.rank_counts
        if counts is None:
            return None
        total = sum(counts)
        return 1 - counts[0] / total, sum(r * n for r, n in enumerate(counts, 1)) / total

    def ranking_rows(self) -> list[tuple[str, float, int]]:
        """Each column's name, change and number of clusters. A star marks one of a group."""
        effects = self.findings.ranking.effects if self.findings.ranking else []
        return [(plain(self.ranked_name(j)) + " *" * (n > 1), c, k) for j, c, k, n in effects]

    def ranking_notes(self) -> list[str]:
        """Sentences on how far to trust the ranking, or on why there is none."""
        ranking = self.findings.ranking
        if ranking is None:
            return [self.findings.why_unranked] if self.findings.why_unranked else []
        caution = ", so a change near that or under it says little" * (ranking.noise > 0)
        sentences = [
            f"Another seed alone makes a change of {ranking.noise:.3f}{caution}.",
            "A column whose information is also in other columns changes little.",
        ]
        if len(self.structure.distance_columns) < len(self.names):
            sentences.append("A column that the fit did not select may be given 0 without a refit.")
        used = [f"{name}={value}" for name, value in ranking.settings.items()]
        if ranking.sample_size:
            used.insert(0, f"a sample of {counted(ranking.sample_size, 'row')}")
        if used:
            sentences.append(f"The refits used {listed(used)}.")
        if ranking.drift:
            sentences.append(
                "Changes are from a refit on all the columns, which itself differs from this "
                f"model by {ranking.drift:.3f}."
            )
        if grouped := sum(effect.group_size > 1 for effect in ranking.effects):
            sentences.append(
                f"The {grouped:,} columns marked * were left out in groups, not one by one. Each "
                "has an equal share of its group's change."
            )
        return sentences

    def remarks(self) -> list[str]:
        """Sentences on the columns that play no part, and on the choice of neighbours."""
        if not self.findings.formulas:
            return []
        share = f"{len(self.columns):,}" if self.columns else "none"
        sentences = [f"The formulas name {share} of the {counted(len(self.names), 'column')}."]
        if self.findings.is_simplified:
            idle = [j for j in self.model.features_used_ if j not in self.columns]
            if idle:
                sentences[0] += f" Simplifying removed {len(idle):,} more."
        if self.structure.has_links and not self.terminals:
            sentences.append("All candidates tie, so each row links to its nearest.")
        if neighbours := self.neighbours():
            sentences.append(
                f"{neighbours[0]:.1%} of the rows link to a neighbour that is not their nearest. "
                f"The mean rank of the chosen neighbour is {neighbours[1]:.2f}; the nearest has 1."
            )
        return sentences


def _scaling(value: str, minimum: float, span: float) -> Formula:
    """Exact to the last bit. Where it can, it shows the maximum, which people recognise."""
    if minimum == 0:
        return Call("div", (value, span))
    maxima = (float(f"{minimum + span:.{digits}g}") for digits in range(1, _FLOAT_DIGITS + 1))
    maximum = next((top for top in maxima if top - minimum == span), None)
    width = span if maximum is None else Call("sub", (maximum, minimum))
    return Call("div", (Call("sub", (value, minimum)), width))
