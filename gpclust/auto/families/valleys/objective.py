"""What a boundary costs and gains, and so what a partition is worth.

Both are in nats times rows. docs/adaptive.md has the formulas and the reasons for them.
"""

import math

from gpclust.auto.families.valleys.clusters import NONE, Clusters, mend_boundaries
from gpclust.compilation.jit import helper


@helper
def _cost(clusters: Clusters, cluster: int, place: int) -> float:
    """The density on a cluster's boundary `place`, times the distance between the centroids.

    That is about the number of rows that would lie between them if it held all the way.
    """
    boundary, centroids, valley = clusters.boundaries[place], clusters.centroids, clusters.valley
    squares = 0.0
    for axis in range(centroids.shape[1]):
        squares += (centroids[cluster, axis] - centroids[boundary.other, axis]) ** 2
    # Centroids coincide for a ring and its core, which proves nothing about what lies between.
    reaches_apart = max(math.sqrt(squares) * boundary.flux / boundary.weight, 1.0)
    sizes = clusters.records[cluster].size * clusters.records[boundary.other].size
    share = 2 * math.sqrt(sizes) / len(clusters.pieces)
    allowed = valley.density * (1 + valley.dominance * share * share * share)
    return boundary.weight * reaches_apart * max(reaches_apart / valley.long, 1.0) / allowed


@helper
def saddle(clusters: Clusters, cluster: int, place: int) -> float:
    """A boundary's cost, over the entropy that telling its two sides apart gains.

    Under 1 is a valley. It has no unit, and is the same seen from either side.
    """
    ours = clusters.records[cluster].size
    theirs = clusters.records[clusters.boundaries[place].other].size
    gain = ours * math.log(1 + theirs / ours) + theirs * math.log(1 + ours / theirs)
    return _cost(clusters, cluster, place) / gain


@helper
def objective(clusters: Clusters, n_pieces: int) -> float:
    """The entropy of the clusters' sizes, less the cost of their boundaries for each row.

    A loss is divided by the entropy: otherwise the best of bad splits would always be the one
    that sheds the fewest rows.
    """
    records, n_rows = clusters.records, len(clusters.pieces)
    entropy = cost = 0.0
    for cluster in range(n_pieces):
        if records[cluster].parent != cluster:
            continue
        entropy += records[cluster].size / n_rows * math.log(n_rows / records[cluster].size)
        mend_boundaries(clusters, cluster)
        place = records[cluster].first
        while place != NONE:
            cost += _cost(clusters, cluster, place) / (2 * n_rows)  # Each is met from both sides.
            place = clusters.boundaries[place].next
    return entropy - cost if cost <= entropy else 1 - cost / entropy
