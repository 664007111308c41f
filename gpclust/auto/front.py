"""The candidates and the front, as the tables that a user sees and a file holds."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from gpclust.auto.candidates import FAMILIES, Candidate, exactly, propose
from gpclust.auto.families.valleys.family import VALLEYS, Valleys, objective_of
from gpclust.auto.pool import Pool
from gpclust.auto.training import Training
from gpclust.formats.fields import require
from gpclust.geometry.tables import CONNECTEDNESS_NEIGHBORS
from gpclust.gp.formula import parse_formula
from gpclust.gp.simplify import count_nodes
from gpclust.metrics.partition_scores import order_along_tree, score_partition
from gpclust.metrics.quality import far_fellows

_DESCRIBED = (
    "n_clusters",
    "family",
    "view",
    "agreement",
    "repeatability",
    "n_far_groups",
    "formula",
)
_QUALITY = ("connectedness", "sparsity", "separation")


def candidates_frame(candidates: Sequence[Candidate]) -> pd.DataFrame:
    return pd.DataFrame({name: [getattr(c, name) for c in candidates] for name in _DESCRIBED})


def front_frame(pool: Pool, functions: Sequence[str]) -> pd.DataFrame:
    """Its measures are of the sample, in the selected columns. No row is selected yet."""
    graph, places = pool.training.graph, {id(c): i for i, c in enumerate(pool.candidates)}
    tables = graph.tables
    ordered = order_along_tree(tables, CONNECTEDNESS_NEIGHBORS, tables.indices.shape[1])
    rows = []
    for candidate in (pool.front[count] for count in sorted(pool.front)):
        labels = candidate.labels
        quality = score_partition(ordered, labels, far_fellows(graph.points, labels, tables))
        rows.append(
            {
                "n_clusters": candidate.n_clusters,
                "family": candidate.family,
                "agreement": candidate.agreement,
                "repeatability": candidate.repeatability,
                "objective_value": objective_of(graph, labels),
                **{name: quality[name] for name in _QUALITY},
                "formula": candidate.formula,
                "n_nodes": count_nodes(parse_formula(candidate.formula, functions)),
                "candidate": places[id(candidate)],
            }
        )
    return pd.DataFrame(rows)


def check_frames(
    candidates: pd.DataFrame, front: pd.DataFrame, partitions: np.ndarray | None
) -> None:
    """Raise a ValueError unless these, from a file, belong together."""
    require({*_DESCRIBED} <= {*candidates}, "the candidates lack a column")
    needed = {"n_clusters", "family", "agreement", "formula", "candidate", "selected"}
    require(needed <= {*front}, "the front lacks a column")
    known = {VALLEYS, *(family.name for family in FAMILIES)}
    require({*candidates.family} <= known, "a candidate has an unknown family")
    require(front.candidate.isin(candidates.index).all(), "the front names an unknown candidate")
    if partitions is not None:
        counts = [len(np.unique(labels)) for labels in partitions]
        is_sound = counts == candidates.n_clusters.tolist() == (partitions.max(axis=1) + 1).tolist()
        require(is_sound, "the partitions are not the candidates'")


def made_anew(
    candidate: pd.Series, training: Training, min_size: int, functions: Sequence[str]
) -> np.ndarray:
    """A partition that a file describes but does not hold. If its family no longer gives that
    number of clusters, k-means stands in.
    """
    count, view = int(candidate.n_clusters), training.view.name
    families = (Valleys(parse_formula(candidate.formula, functions), min_size), *FAMILIES)
    own = [family for family in families if family.name == candidate.family]
    found = [c for c in propose(own, view, training.graph, [count]) if c.n_clusters == count]
    return (found[0] if found else exactly(count, view, training.graph)).labels
