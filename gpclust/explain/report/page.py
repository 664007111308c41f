"""Putting the report together."""

import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from gpclust import __version__
from gpclust.analysis.embedding import sample_rows
from gpclust.explain import text
from gpclust.explain.description import Description
from gpclust.explain.drawing import to_svg
from gpclust.explain.explanation import column_names, features_in, find
from gpclust.explain.inputs import names_in, numbers_in, row_names_in
from gpclust.explain.report.alternatives import levels
from gpclust.explain.report.maps import plots
from gpclust.explain.report.markup import template
from gpclust.explain.report.nesting import lay_out
from gpclust.explain.report.profiles import Trait, cluster_traits
from gpclust.explain.report.rules import rules_section
from gpclust.explain.report.trust import Doubts, Verdict
from gpclust.models.protocol import EvolvedModel
from gpclust.runtime.files import atomic_path
from gpclust.runtime.wording import counted
from gpclust.tables.kinds.categories import Category
from gpclust.tables.kinds.ordered import Ordered
from gpclust.tables.preparation import Preparation
from gpclust.tables.schema import Rows
from gpclust.tables.wording import quoted

_MOST_PROFILES, _MOST_SIZES, _MOST_CLASSES = 60, 300, 4
_STOPS = {
    "time_limit": "The time limit ended the search",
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
    classes: np.ndarray | None = None  # each row's true class, as text
    facts: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    rules: str = ""  # their section, as markup
    is_in_folder: bool = False  # of a fit, on which its reader can run commands
    can_select: bool = True

    def __post_init__(self) -> None:
        self.labels = np.asarray(self.labels)
        self.row_names = list(map(str, self.row_names))
        self.names = self.rows.schema.names
        self.classes = None if self.classes is None else np.asarray(self.classes)
        self.model = self.description.model if self.description else None
        self.frame = _readable_columns(self.rows)
        self.features = self.preparation.encode(self.rows.numbers)

    def write(self, path: str | os.PathLike[str]) -> None:
        page = template("page.html.jinja").render(self._content())
        with atomic_path(Path(path).expanduser()) as scratch:
            scratch.write_text(page, encoding="utf-8", errors="replace")

    def _content(self) -> dict[str, Any]:
        doubts, clusters = Doubts.of(self.model, self.frame), self._clusters()
        drawn = sample_rows(self.labels)
        if doubts:
            drawn = np.union1d(drawn, np.array([row for row, _ in doubts.outliers], int))
        names = self.description.names if self.description else self.names
        return {
            "report": self,
            "version": __version__,
            "verdict": Verdict.of(self.model),
            "doubts": doubts,
            "n_clusters": sum(cluster.label >= 0 for cluster in clusters),
            "sizes": clusters[:_MOST_SIZES],
            "unlisted": clusters[_MOST_SIZES:],
            "profiles": list(self._profiles(clusters[:_MOST_PROFILES])),
            "n_drawn": len(drawn),
            "maps": list(plots(self.features, names, self.labels, drawn, self.description)),
            **_alternatives_content(self.model),
            **(_model_content(self.description) if self.description else {}),
        }

    def _clusters(self) -> list["_Cluster"]:
        """The largest first, and noise last."""
        labels, sizes = np.unique(self.labels, return_counts=True)
        stability = getattr(self.model, "stability_", [None] * len(labels))
        order = np.lexsort((-sizes, labels < 0))
        return [_Cluster(int(labels[k]), int(sizes[k]), stability[k]) for k in order]

    def _profiles(self, clusters: list["_Cluster"]) -> Iterator["_Profile"]:
        traits = cluster_traits(self.frame, self.labels, [cluster.label for cluster in clusters])
        for cluster, its_traits in zip(clusters, traits, strict=True):
            members = np.flatnonzero(self.labels == cluster.label)
            classes = []
            if self.classes is not None:
                names, counts = np.unique(self.classes[members], return_counts=True)
                commonest = np.argsort(-counts, kind="stable")[:_MOST_CLASSES]
                classes = [(str(names[k]), counts[k] / cluster.size) for k in commonest]
            yield _Profile(cluster, its_traits, classes)


class _Cluster(NamedTuple):
    label: int
    size: int
    stability: float | None


class _Profile(NamedTuple):
    cluster: _Cluster
    traits: list[Trait]
    classes: list[tuple[str, float]]


def write_report(
    model: EvolvedModel,
    X: ArrayLike,
    path: str | os.PathLike[str],
    *,
    feature_names: Sequence[str] | None = None,
) -> None:
    """Write the HTML report of `gpclust fit`, for a GP model and the rows it was fitted on.

    X is as for `explain`. Rows are named by a pandas index, or else numbered from 0. A file
    at `path` is replaced.
    """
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
    report = Report(
        rows, model.preparation_, labels, "the data", row_names, description, None, facts, notes
    )
    _, report.rules = rules_section(rows, labels, model.seed_, getattr(model, "n_jobs", None))
    report.write(path)


def _alternatives_content(model: Any) -> dict[str, Any]:
    best_first = levels(model)
    ordered = sorted(best_first, key=lambda level: level.n_clusters)
    drawing = ordered and lay_out([level.labels for level in ordered], model.labels_)
    return {"levels": ordered, "nesting": drawing}


def _model_content(description: Description) -> dict[str, Any]:
    from gpclust.explain.report.curve import curve_uri  # Importing Matplotlib takes half a second.

    model = description.model
    stop = _STOPS.get(model.stop_reason_)
    return {
        "description": description,
        "equations": text.equation_lines(description),
        "scalings": text.scaling_lines(description),
        "notes": text,
        "trees": to_svg(description, with_scaling=False),
        "curve": curve_uri(model.history_, description.score_name()),
        "stop": stop and f"{stop} after {counted(len(model.history_), 'generation')}.",
    }


def _readable_columns(rows: Rows) -> pd.DataFrame:
    """Each of a row's numbers as a column: of floats, or of words if it stands for them."""
    columns = {}
    for j, (name, source) in enumerate(zip(rows.schema.names, rows.schema.sources, strict=True)):
        is_words = isinstance(source.kind, Category | Ordered)
        columns[name] = source.kind.values(rows.numbers[:, [j]]) if is_words else rows.numbers[:, j]
    return pd.DataFrame(columns)
