"""How a model gets from its formulas to its clusters, in sentences."""

from collections.abc import Iterator, Sequence

from gpclust.models.protocol import (
    ChooseByAgreement,
    FollowPartition,
    JoinNearestCentre,
    LinkToCandidate,
    MergePieces,
    SelectColumns,
    Structure,
    Summarise,
)

_MOST_NAMES = 12
_LINK = "Each row links to the candidate with the highest similarity, the nearer in a tie"


def procedure(structure: Structure, names: Sequence[str]) -> Iterator[str]:
    for step in structure.steps:
        match step:
            case SelectColumns():
                yield _columns(structure.distance_columns.tolist(), names)
            case Summarise(n_rows):
                yield (
                    f"The next steps are for a uniform sample of {n_rows:,} rows. Every other row, "
                    "and a new one, joins the cluster of its nearest in the sample."
                )
            case LinkToCandidate(n_candidates, None):
                yield f"A row's candidates are its {n_candidates} nearest rows, over all columns."
                yield f"{_LINK}."
                yield "Rows that are joined by links, directly or through others, form a cluster."
            case LinkToCandidate(n_candidates, n_neighbors, groups_copies):
                yield (
                    f"A row's neighbourhood is its {n_neighbors} nearest rows, and the nearest "
                    f"{n_candidates} of those are its candidates."
                ) + " Copies of a row take one place, unless they stand apart." * groups_copies
                yield f"{_LINK}; a copy of an earlier row links to that row."
            case MergePieces(n_pieces, min_size):
                yield f"Rows that are joined by links form a piece. Pieces: {n_pieces:,}."
                yield (
                    f"Touching pieces are merged two at a time: first any under {min_size:,} "
                    "rows, then those with no valley in the density between them, the most tightly "
                    "joined first, and last across valleys, the shallowest first."
                )
                yield _ending(step)
            case FollowPartition(family, n_pieces, n_clusters):
                yield (
                    f"The borders of the {n_clusters:,} clusters are those of {family}: a link "
                    "that would cross one goes to the nearest candidate that does not."
                )
                yield f"Merging joins the linked pieces within each border. Pieces: {n_pieces:,}."
                yield _ending(step)
            case ChooseByAgreement(agreement):
                yield (
                    f"Its agreement with other ways to cluster the rows is {agreement:.2f}, where "
                    "1 is complete and 0 is chance."
                )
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
        f"{_listed(selected, names)}. Left out, as showing no cluster structure: "
        f"{_listed(left_out, names)}."
    )


def _listed(columns: list[int], names: Sequence[str]) -> str:
    rest = len(columns) - _MOST_NAMES
    return ", ".join(names[j] for j in columns[:_MOST_NAMES]) + f" and {rest:,} more" * (rest > 0)


def _ending(step: MergePieces | FollowPartition) -> str:
    if step.n_clusters == 1:
        return "Merging goes on until all the rows are one cluster."
    ending = f"Merging stops at {step.n_clusters:,} clusters"
    if step.objective < 0:
        return f"{ending}, although on the whole no clear valleys lie between them."
    return f"{ending}, whose objective is {step.objective:.4g}."
