"""What the report says of each cluster, and the rows of the picture that compares them."""

from collections.abc import Mapping, Sequence
from itertools import chain, zip_longest
from typing import NamedTuple

import numpy as np

from gpclust.explain.report.rules import cluster_name
from gpclust.explain.report.traits import (
    Trait,
    cluster_marks,
    heading,
    outcome,
    short_name,
    yes_level,
)
from gpclust.methods.rules.exports.text import Sentence
from gpclust.tables.describing.profiles import ALL, ColumnProfile, Profile, Shares
from gpclust.tables.kinds.categories import Category

MOST_CARDS, MOST_COMPARED = 60, 12
_MOST_TRAITS, _MOST_ROWS, _MOST_LEVELS = 5, 20, 6
# On a card, a further trait must tell the cluster from the rest at least this well.
_LEAST_CONTRAST = 0.2


class Cluster(NamedTuple):
    label: int
    group: int  # its place in the profile
    size: int
    stability: float | None
    name: str
    traits: list[Trait]  # the most telling first
    n_telling: int  # how many of those its card shows
    outcomes: list[Trait]  # one for each described column
    rules: list[tuple[int, str]]  # each with its place among all the rules, from 1


def describe_clusters(
    profile: Profile,
    described: list[ColumnProfile],
    names: Mapping[int, str],
    stability: Sequence[float] | None,
    rules: Sequence[Sentence],
) -> list[Cluster]:
    """The largest first, and noise last. Only those that get a card have traits."""
    order = np.lexsort((-profile.sizes, profile.clusters < 0)).tolist()
    features = [column for column in profile.columns if column not in described]
    found = cluster_marks(profile, features, order[:MOST_CARDS])
    texts = [(place, (rule.label, _briefly(rule, features))) for place, rule in enumerate(rules, 1)]
    clusters, taken = [], set(names.values())
    for group, marks in zip(order, chain(found, [[]] * len(order)), strict=False):
        label = int(profile.clusters[group])
        name = (
            "Noise" if label < 0 else names.get(label) or short_name(profile, group, marks, taken)
        )
        taken.add(name)
        n_telling = sum(mark.contrast >= _LEAST_CONTRAST for mark in marks[:_MOST_TRAITS])
        clusters.append(
            Cluster(
                label,
                group,
                int(profile.sizes[group]),
                None if stability is None else stability[group],
                name or f"Cluster {label}",
                [mark.trait for mark in marks],
                max(n_telling, 1),
                [outcome(column, group) for column in described],
                [
                    (place, text)
                    for place, (given, text) in texts
                    if given in (label, cluster_name(label, names))
                ],
            )
        )
    return clusters


def _briefly(rule: Sentence, columns: list[ColumnProfile]) -> str:
    text = rule.text
    for name in (column.name for column in columns):
        text = text.replace(repr(name), f"'{heading(name)}'")
    return text


def compared_traits(clusters: list[Cluster], described: list[ColumnProfile]) -> list[Trait]:
    """The described columns, then each cluster's best trait, its second best, and so on."""
    traits = [trait for column in described for trait in _rows_of(column)]
    by_column: dict[ColumnProfile, list[Trait]] = {}
    for trait in filter(None, chain(*zip_longest(*(cluster.traits for cluster in clusters)))):
        if sum(map(len, by_column.values())) >= _MOST_ROWS:
            break
        rows = by_column.setdefault(trait.column, [])
        is_main = any(trait in cluster.traits[:2] for cluster in clusters)
        rows += [row for row in _rows_for(trait, rows, is_main) if row not in rows]
    return traits + [
        t for rows in by_column.values() for t in sorted(rows, key=lambda t: t.levels or ())
    ]


def _rows_of(column: ColumnProfile) -> list[Trait]:
    if not isinstance(column, Shares) or len(column.levels) <= 2:
        return [outcome(column, ALL)]
    commonest = np.sort(np.argsort(-column.shares[ALL], kind="stable")[:_MOST_LEVELS])
    return [Trait(column, (level,)) for level in column.levels[commonest]]


def _rows_for(trait: Trait, rows: list[Trait], is_main: bool) -> list[Trait]:
    """A row for each category. A scale gets one, of its upper end, and more for main traits."""
    column, levels = trait
    if not levels or not isinstance(column, Shares):
        return [] if rows and isinstance(column, Shares) and len(column.levels) == 1 else [trait]
    if (yes := yes_level(column)) is not None:
        # Its third answer, such as "does not apply", gets a row where it tells.
        is_third = len(column.levels) == 3 and column.show(levels[0]).lower() not in ("yes", "no")
        return [trait if is_third else Trait(column, (yes,))]
    if isinstance(column.kind, Category):
        is_settled = len(column.levels) <= 2 and rows
        return [] if is_settled else [Trait(column, (level,)) for level in levels]
    if levels[0] == column.levels[0] and len(levels) < len(column.levels):
        trait = Trait(column, tuple(column.levels[len(levels) :]))
    return [trait] if is_main or not any(row.levels for row in rows) else []
