"""Rating the candidates, and choosing among them. Labels have no say."""

from collections.abc import Sequence

import numpy as np

from gpclust.auto import constants
from gpclust.auto.agreement import pairwise_ari
from gpclust.auto.candidates import Candidate
from gpclust.auto.families.clouds import KMEANS, centres_of, nearest_centres
from gpclust.auto.families.valleys.family import Pick
from gpclust.auto.neighbors import NeighborGraph
from gpclust.geometry.kmeans.runs import kmeans


def with_agreement(
    candidates: Sequence[Candidate], ballots: np.ndarray, picks: Sequence[Pick], n_columns: int
) -> list[Candidate]:
    """A mean of each one's best ARI with every other family, and of its ARI with the `picks`.

    The candidates are compared on their rows `ballots`, which are the rows of the picks.
    """
    partitions = [candidate.labels[ballots] for candidate in candidates]
    families = np.array([candidate.family for candidate in candidates])
    with_picks = pairwise_ari(partitions, [pick.labels for pick in picks])
    scores = with_picks[:, -1]
    if len(voters := np.unique(families)) > 1:
        aris = pairwise_ari(partitions, partitions)
        best = np.array([aris[:, families == voter].max(axis=1) for voter in voters])
        votes = (best * (families != voters[:, None])).sum(axis=0) / (len(voters) - 1)
        clarity = np.array([pick.clarity for pick in picks])
        says = constants.VALLEY_SAY + constants.VALLEY_SAY_IN_FEW_COLUMNS * clarity / n_columns**2
        scores = (votes + (with_picks * says).mean(axis=1)) / (1 + says.mean())
    return [
        c._replace(agreement=score) for c, score in zip(candidates, scores.tolist(), strict=True)
    ]


def are_natural(agreement: float, picks: Sequence[Pick], has_categories: bool) -> bool:
    """Whether the rows have clusters of their own, or can only be cut into segments."""
    weight = constants.CLARITY_AMONG_CATEGORIES if has_categories else 1.0
    return bool(agreement + weight * np.mean([pick.clarity for pick in picks]) >= constants.NATURAL)


def with_repeatability(
    candidate: Candidate, voters: NeighborGraph, places: np.ndarray
) -> Candidate:
    """For k-means, its mean ARI with k-means on halves of the voters, who are at its `places`."""
    count, points, random = candidate.n_clusters, voters.axes, np.random.default_rng(0)
    if candidate.family != KMEANS or 2 * count > len(points):
        return candidate
    repeats = []
    for _ in range(constants.N_HALVINGS):
        for half in np.array_split(random.permutation(len(points)), 2):
            labels = kmeans(points[half], count, random, n_starts=1)
            centres = centres_of(points[half], labels, voters.masses[half])
            repeats.append(nearest_centres(centres, points))
    score = pairwise_ari([candidate.labels[places]], repeats).mean()
    return candidate._replace(repeatability=float(score))


def best_of_each_count(candidates: Sequence[Candidate]) -> dict[int, Candidate]:
    """In order of the number of clusters. A tie goes to the earlier candidate."""
    ranked = sorted(candidates, key=lambda candidate: (candidate.n_clusters, -candidate.merit))
    best: dict[int, Candidate] = {}
    for candidate in ranked:
        best.setdefault(candidate.n_clusters, candidate)
    return best


def best_count(best: dict[int, Candidate], are_natural: bool, finer: int) -> int:
    """That of the most merit, from 2 up if there is one.

    Among natural clusters, `finer` wins a tie with a lower count. Among segments the lowest does.
    """
    merits = {count: best[count].merit for count in best if count > 1} or {1: 0.0}
    count = max(merits, key=merits.__getitem__)
    if not are_natural:
        return min(k for k in merits if merits[k] > merits[count] - constants.FINER_LEAD)
    return max(count, finer) if merits.get(finer, -1) > merits[count] - constants.TIE else count
