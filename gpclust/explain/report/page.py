"""Putting the report together."""

import math
import os
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, NamedTuple

import jinja2
import numpy as np
from numpy.typing import ArrayLike

from gpclust import __version__
from gpclust.analysis.embedding import sample_rows
from gpclust.explain import text
from gpclust.explain.description import Description
from gpclust.explain.drawing import to_svg
from gpclust.explain.explanation import column_names, features_in, find
from gpclust.explain.infix import number_text
from gpclust.explain.inputs import row_names_in
from gpclust.explain.report.alternatives import levels
from gpclust.explain.report.columns import numbers_in, readable_columns, set_aside, table_names
from gpclust.explain.report.maps import plots
from gpclust.explain.report.nesting import lay_out
from gpclust.explain.report.profiles import Trait, cluster_traits
from gpclust.explain.report.trust import Doubts, Verdict, steadiness
from gpclust.models.protocol import EvolvedModel
from gpclust.runtime.files import atomic_path
from gpclust.runtime.templates import html_environment
from gpclust.runtime.wording import counted
from gpclust.tables.files.grid import plain
from gpclust.tables.preparation import Preparation

_MOST_PROFILES, _MOST_SIZES, _MOST_EXAMPLES = 60, 300, 4
_GOLDEN_ANGLE = 137.508
_STOPS = {
    "time_limit": "The time limit ended the search",
    "interrupted": "Ctrl-C ended the search",
    "callback": "The callback ended the search",
}


@dataclass
class Report:
    """A partition of a table, as the method was given it, and whatever else is known about it."""

    X: Any
    labels: np.ndarray
    names: list[str]  # of the table's columns
    title: str
    row_names: Sequence[str]
    description: Description | None = None
    classes: np.ndarray | None = None  # each row's true class, as text
    facts: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)
    preparation: Preparation | None = None  # without it, X is plain numbers
    rules: str = ""  # their section, as markup
    is_in_folder: bool = False  # of a fit, on which its reader can run commands
    can_select: bool = True

    def __post_init__(self) -> None:
        self.labels = np.asarray(self.labels)
        self.names, self.row_names = list(map(str, self.names)), list(map(str, self.row_names))
        self.classes = None if self.classes is None else np.asarray(self.classes)
        self.model = self.description.model if self.description else None
        numbers = numbers_in(self.X, self.preparation)
        self.frame = readable_columns(self.X, numbers, self.names, self.preparation)
        self.features = self.preparation.encode(numbers) if self.preparation else numbers

    def write(self, path: str | os.PathLike[str]) -> None:
        page = _environment().get_template("page.html.jinja").render(self._content())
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
            examples = [self.row_names[row] for row in members[:_MOST_EXAMPLES]]
            classes = []
            if self.classes is not None:
                names, counts = np.unique(self.classes[members], return_counts=True)
                commonest = np.argsort(-counts, kind="stable")[:_MOST_EXAMPLES]
                classes = [(str(names[k]), counts[k] / cluster.size) for k in commonest]
            yield _Profile(cluster, its_traits, examples, classes)


class _Cluster(NamedTuple):
    label: int
    size: int
    stability: float | None


class _Profile(NamedTuple):
    cluster: _Cluster
    traits: list[Trait]
    examples: list[str]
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
    from gpclust.explain.report.rules import rules_section  # It uses this page's filters.

    description = Description(model, find(model, X), column_names(model, feature_names, X))
    labels = getattr(model, "labels_", None)
    if labels is None:
        labels = model.replay(model.preparation_.scaling.apply(features_in(model, X))).labels()
    names = table_names(model, feature_names, X)
    facts = {"method": type(model).__name__, "seed": str(model.seed_)}
    notes, rows = set_aside(model.preparation_, names), row_names_in(X)
    report = Report(
        X, labels, names, "the data", rows, description, None, facts, notes, model.preparation_
    )
    n_jobs = getattr(model, "n_jobs", None)
    _, report.rules = rules_section(report.frame, labels, model.seed_, n_jobs, model.preparation_)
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


def _environment() -> jinja2.Environment:
    environment = html_environment("gpclust.explain.report")
    environment.filters |= {
        "colour": _colour,
        "counted": counted,
        "exact": number_text,
        "measure": _measure,
        "percent": _percent,
        "plain": plain,
        "steadiness": steadiness,
    }
    return environment


def _colour(label: int) -> str:
    """Clusters with close numbers get distant hues. The numbers on the map settle any doubt."""
    lightness = (42, 58, 32)[label % 3]
    return (
        "#aaa" if label < 0 else f"hsl({(205 + label * _GOLDEN_ANGLE) % 360:.0f} 68% {lightness}%)"
    )


def _measure(value: float, extent: tuple[float, float]) -> str:
    """A value with the digits that matter within its column's extent."""
    width = extent[1] - extent[0]
    ratio = abs(value) / width if width else 1e8
    digits = min(4 + max(math.ceil(math.log10(ratio)), 0) if ratio else 1, 15)
    rounded = float(f"{value:.{digits}g}")
    return f"{value:,.0f}" if 1e4 <= abs(value) < 1e15 and width >= 1e3 else number_text(rounded)


def _percent(share: float) -> str:
    """Only none is 0%, and only all is 100%."""
    return "<1%" if 0 < share < 0.01 else ">99%" if 0.99 < share < 1 else f"{share:.0%}"
