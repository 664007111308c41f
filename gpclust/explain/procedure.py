"""How a model gets from its formulas to its clusters, in sentences."""

import math
from collections.abc import Iterator, Sequence

from gpclust.models.protocol import (
    Chosen,
    InView,
    JoinNearestCentre,
    LinkToCandidate,
    MadeByFamily,
    MergePieces,
    Steered,
    Structure,
    Summarise,
)
from gpclust.runtime.wording import counted

_MOST_NAMES = 12
_LINK = "Each row links to the candidate with the highest similarity, the nearer in a tie"
_VIEWS = {
    "minmax": "Each is scaled to [0, 1].",
    "standard": "Numbers are scaled to z-scores.",
    "robust": "Numbers are scaled to z-scores, skewed ones after a kind of logarithm.",
    "unscaled": "They are not scaled.",
    "cosine": "Only a row's direction counts.",
}
_NEAREST = "A new row joins the cluster of a row among its nearest."
_FAMILIES = {
    "k-means": "k-means made the clusters. A new row joins the one whose centre is nearest.",
    "tied mixture": f"A mixture of Gaussians of one shape made the clusters. {_NEAREST}",
    "mixture": f"A mixture of Gaussians of their own shapes made the clusters. {_NEAREST}",
    "communities": f"The clusters are the communities of the graph of near neighbours. {_NEAREST}",
}
_WAYS = {
    "followed": "The clusters are an earlier model's, brought up to date with these rows.",
    "taught": "Some rows were named, and many partitions voted on the names of the others.",
    "edited": "Clusters were merged or split by hand.",
}


def procedure(structure: Structure, names: Sequence[str]) -> Iterator[str]:
    for step in structure.steps:
        match step:
            case InView(name):
                columns = _columns(structure.distance_columns.tolist(), names)
                yield f"{columns} {_VIEWS.get(name, '')}".rstrip()
            case Summarise(n_rows):
                yield (
                    f"The next steps are for a uniform sample of {n_rows:,} rows. Every other row, "
                    "and a new one, joins the cluster of its nearest in the sample."
                )
            case LinkToCandidate(n_candidates, None):
                yield f"A row's candidates are its {n_candidates} nearest rows, over all columns."
                yield f"{_LINK}."
                yield "Rows that are joined by links, directly or through others, form a cluster."
            case LinkToCandidate(n_candidates, n_neighbors):
                yield (
                    f"A row's neighbourhood is its {n_neighbors} nearest rows, and the nearest "
                    f"{n_candidates} of those are its candidates."
                )
                yield f"{_LINK}; a copy of an earlier row links to that row."
            case MergePieces(n_pieces, min_size):
                yield f"Rows that are joined by links form a piece. Pieces: {n_pieces:,}."
                yield (
                    f"Touching pieces are merged two at a time: first any under {min_size:,} "
                    "rows, then those with no valley in the density between them, the most tightly "
                    "joined first, and last across valleys, the shallowest first."
                )
                yield _ending(step)
            case MadeByFamily(family):
                yield _FAMILIES[family]
            case Chosen():
                yield from _reasons(step)
            case Steered(ways):
                yield from (sentence for way, sentence in _WAYS.items() if way in ways)
                yield "A new row joins the cluster of the training rows that it is most like."
            case JoinNearestCentre():
                yield "Each formula constructs a feature of a row."
                yield "A row joins the cluster whose centre is nearest in those features."
            case str():
                yield step


def _columns(selected: list[int], names: Sequence[str]) -> str:
    if len(selected) == len(names):
        return "Distances are measured in all columns."
    left_out = sorted({*range(len(names))} - {*selected})
    return (
        f"Distances are measured in {len(selected):,} of the {len(names):,} columns: "
        f"{_listed(selected, names)}. Left out, as restating others or showing no cluster "
        f"structure: {_listed(left_out, names)}."
    )


def _listed(columns: list[int], names: Sequence[str]) -> str:
    rest = len(columns) - _MOST_NAMES
    return ", ".join(names[j] for j in columns[:_MOST_NAMES]) + f" and {rest:,} more" * (rest > 0)


def _ending(step: MergePieces) -> str:
    if step.n_clusters == 1:
        return "Merging goes on until all the rows are one cluster."
    ending = f"Merging stops at {step.n_clusters:,} clusters"
    if step.objective < 0:
        return f"{ending}, although on the whole no clear valleys lie between them."
    return f"{ending}, whose objective is {step.objective:.4g}."


def _reasons(step: Chosen) -> Iterator[str]:
    if step.n_far_groups:
        yield f"Set apart as lying far from all other rows: {counted(step.n_far_groups, 'group')}."
    if not math.isnan(step.agreement):
        yield (
            f"Its agreement with other ways to cluster the rows is {step.agreement:.2f}, where "
            "1 is complete and 0 is chance."
        )
    if step.repeatability:
        yield (
            "They found no natural clusters, so splits were also rated by how well they repeat on "
            f"half of the rows. This one has {step.repeatability:.2f}."
        )
