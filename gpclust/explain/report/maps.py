"""The rows of a report in two dimensions, as the model measures them."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
from scipy.spatial.distance import cdist

from gpclust.analysis.embedding import Map, make_map
from gpclust.explain.description import Description
from gpclust.runtime.wording import counted
from gpclust.tables.describing.showing import shown
from gpclust.tables.kinds.base import Kind
from gpclust.tables.preparation import Preparation
from gpclust.tables.scaling import is_varying


class Axis(NamedTuple):
    name: str
    extent: list[str]


class Plot(NamedTuple):
    """Each of `groups` has a cluster's label, the place to write it, and its rows with theirs."""

    method: str
    subject: str
    axes: list[Axis]
    groups: list[tuple[int, np.ndarray, list[tuple[int, float, float]]]]


def plots(
    preparation: Preparation,
    numbers: np.ndarray,
    names: Sequence[str],
    labels: np.ndarray,
    drawn: np.ndarray,
    description: Description | None,
) -> Iterator[Plot]:
    """Of the `drawn` rows' numbers and labels. The formulas' features get a map too, if few."""
    features, rows = preparation.encode(numbers), preparation.apply(numbers)
    kinds = [preparation.schema.sources[j].kind for j in preparation.columns]
    measured, read = list(range(len(names))), []
    if description:
        measured, read = description.structure.distance_columns.tolist(), description.columns
    which = "all" if len(measured) == len(names) else "the selected"
    views = [(measured, f"{which} {counted(len(measured), 'feature')}")]
    if 2 <= len(read) <= len(measured) / 2:
        views.append((read, f"only the {len(read):,} features that the formulas read"))
    for columns, subject in views:
        layout = _map(features, rows, columns)
        axes = [Axis(names[j], _ends(features[:, j], kinds[j])) for j in layout.axes]
        yield Plot(layout.method, subject, axes, list(_groups(layout.points, labels, drawn)))


def _ends(values: np.ndarray, kind: Kind) -> list[str]:
    if not kind.is_measured:
        return ["no", "yes"]
    return [shown(end, kind, np.ptp(values)) for end in (values.min(), values.max())]


def _map(features: np.ndarray, rows: np.ndarray, columns: list[int]) -> Map:
    varying, everyone = np.array(columns)[is_varying(features[:, columns])], np.arange(len(rows))
    if len(varying) <= 2:
        return make_map(features, everyone, varying.tolist())
    points = rows[:, varying] - rows[:, varying].min(axis=0)
    return make_map(points / (points.max() or 1), everyone, range(len(varying)), scale=False)


def _groups(
    layout: np.ndarray, labels: np.ndarray, drawn: np.ndarray
) -> Iterator[tuple[int, np.ndarray, list[tuple[int, float, float]]]]:
    for label in np.unique(labels).tolist():
        points, members = layout[labels == label], drawn[labels == label]
        # Its number goes where most of a cluster is, should it lie in several pieces.
        middle = points[np.quantile(cdist(points, points), 0.3, axis=1).argmin()]
        yield label, middle, list(zip(members, *points.T, strict=True))
