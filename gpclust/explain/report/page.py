"""Putting the report together."""

import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from gpclust.analysis.embedding import sample_rows
from gpclust.explain import text
from gpclust.explain.description import Description
from gpclust.explain.drawing import to_svg
from gpclust.explain.explanation import column_names, features_in, find
from gpclust.explain.inputs import names_in, numbers_in, row_names_in
from gpclust.explain.report.alternatives import levels
from gpclust.explain.report.clusters import (
    MOST_CARDS,
    MOST_COMPARED,
    compared_traits,
    describe_clusters,
)
from gpclust.explain.report.curve import charts
from gpclust.explain.report.maps import plots
from gpclust.explain.report.markup import template
from gpclust.explain.report.nesting import lay_out
from gpclust.explain.report.rules import rules_section
from gpclust.explain.report.trust import Doubts, Verdict
from gpclust.methods.rules.estimator import ClusterRules
from gpclust.models.protocol import EvolvedModel, given_names
from gpclust.runtime.files import atomic_path
from gpclust.runtime.wording import counted
from gpclust.tables.describing.frames import described_in
from gpclust.tables.describing.profiles import ALL, ColumnProfile, Profile
from gpclust.tables.preparation import Preparation
from gpclust.tables.schema import Rows
from gpclust.tables.wording import quoted

_MOST_SIZES = 300
_STOPS = {
    "time_limit": "The time limit ended the search",
    "max_evaluations": "The budget of evaluations ended the search",
    "stalled": "A lack of new individuals ended the search",
    "interrupted": "Ctrl-C ended the search",
    "callback": "The callback ended the search",
}


@dataclass
class Report:
    """A partition of a table, as the method was given it, and whatever else is known about it."""

    rows: Rows
    preparation: Preparation
    labels: np.ndarray
    title: str
    row_names: Sequence[str]
    description: Description | None = None
    profile: Profile | None = None  # of any columns that are no features, and last of `rows`
    facts: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    rules: ClusterRules | None = None
    rules_section: str = ""  # as markup
    is_in_folder: bool = False  # of a fit, on which its reader can run commands
    can_select: bool = True

    def __post_init__(self) -> None:
        self.labels = np.asarray(self.labels)
        self.model = self.description.model if self.description else None

    def n_gaps(self, row: int) -> int:
        parts = self.rows.schema.split(self.rows.numbers[[row]])
        return sum(np.isnan(part).any() for _, part in parts)

    def write(self, path: str | os.PathLike[str]) -> None:
        page = template("page.html.jinja").render(self._content())
        with atomic_path(Path(path).expanduser()) as scratch:
            scratch.write_text(page, encoding="utf-8", errors="replace")

    def _content(self) -> dict[str, Any]:
        profile = self.profile or Profile([self.rows], self.labels)
        *others, features = profile.by_table
        described, doubts = list(chain(*others)), Doubts.of(self.model, features)
        ordered = sorted(levels(self.model), key=lambda level: level.n_clusters)
        return {
            "report": self,
            "verdict": Verdict.of(self.model),
            "doubts": doubts,
            "levels": ordered,
            "nesting": ordered and lay_out([level.labels for level in ordered], self.labels),
            **self._clusters_content(profile, described),
            **self._maps_content(doubts),
            **(_model_content(self.description) if self.description else {}),
        }

    def _clusters_content(self, profile: Profile, described: list[ColumnProfile]) -> dict[str, Any]:
        rules = self.rules.sentences() if self.rules is not None and self.rules.describes_ else []
        names, stability = given_names(self.model), getattr(self.model, "stability_", None)
        clusters = describe_clusters(profile, described, names, stability, rules)
        listed = sorted(clusters[:_MOST_SIZES], key=lambda c: c.rules[0][0] if c.rules else np.inf)
        compared = [cluster for cluster in listed if cluster in clusters[:MOST_COMPARED]]
        return {
            "ALL": ALL,
            "described": described,
            "n_rules": len(rules),
            "n_clusters": sum(cluster.label >= 0 for cluster in clusters),
            "clusters": clusters,
            "listed": listed,
            "unlisted": clusters[_MOST_SIZES:],
            "cards": [cluster for cluster in listed if cluster in clusters[:MOST_CARDS]],
            "compared": compared,
            "traits": compared_traits(compared, described),
        }

    def _maps_content(self, doubts: Doubts | None) -> dict[str, Any]:
        drawn = sample_rows(self.labels)
        if doubts:
            drawn = np.union1d(drawn, np.array([row for row, _ in doubts.outliers], int))
        names = self.description.names if self.description else self.rows.schema.names
        numbers, labels = self.rows.numbers[drawn], self.labels[drawn]
        maps = plots(self.preparation, numbers, names, labels, drawn, self.description)
        return {"n_drawn": len(drawn), "maps": list(maps)}


def write_report(
    model: EvolvedModel,
    X: ArrayLike,
    path: str | os.PathLike[str],
    *,
    feature_names: Sequence[str] | None = None,
    describe: Sequence[str] = (),
) -> None:
    """Write the HTML report of `gpclust fit`, for a GP model and the rows it was fitted on.

    X is as for `explain`. Rows are named by a pandas index, or else numbered from 0. `describe`
    names more columns of X to show by cluster. A file at `path` is replaced.
    """
    described = described_in(model.preparation_.schema, X, describe)
    description = Description(model, find(model, X), column_names(model, feature_names, X))
    labels = getattr(model, "labels_", None)
    if labels is None:
        labels = model.replay(model.preparation_.scaling.apply(features_in(model, X))).labels()
    schema, names = model.preparation_.schema, feature_names
    if names is None:
        names = [] if schema.is_named else names_in(X)
    numbers = numbers_in(model, X)
    rows = Rows(schema.renamed(list(map(str, names))) if len(names) else schema, numbers)
    facts = {"method": type(model).__name__, "seed": str(model.seed_)}
    notes = [f"Left out {quoted(c.name)}: {c.reason}." for c in rows.schema if not c.is_used]
    row_names = row_names_in(X if isinstance(X, pd.DataFrame | pd.Series) else numbers)
    n_jobs = getattr(model, "n_jobs", None)
    rules = rules_section(rows, labels, model.seed_, n_jobs, given_names(model))
    partition = rows, model.preparation_, labels, "the data", row_names, description
    profile = Profile([rows] if described is None else [described, rows], labels)
    Report(*partition, profile, facts, notes, *rules).write(path)


def _model_content(description: Description) -> dict[str, Any]:
    model = description.model
    stop = _STOPS.get(model.stop_reason_)
    return {
        "description": description,
        "notes": text,
        "stop": stop and f"{stop} after {counted(len(model.history_), 'generation')}.",
        "equations": text.equation_lines(description),
        "scalings": text.scaling_lines(description),
        "trees": to_svg(description, with_scaling=False),
        "charts": charts(model.history_, description.score_name()),
    }
