"""Cluster quality, and agreement with known labels."""

from gpclust.runtime.lazy import lazy_names

_HOMES = {
    "ClusterQuality": "metrics.quality",
    "Scores": "metrics.scores",
    "cluster_quality": "metrics.quality",
    "pairwise_f_measure": "metrics.agreement",
    "score_labelling": "metrics.scores",
}
__all__ = list(_HOMES)
__getattr__ = lazy_names(__name__, _HOMES)
