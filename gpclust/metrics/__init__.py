"""Cluster quality, and agreement with known labels."""

from gpclust.metrics.agreement import pairwise_f_measure
from gpclust.metrics.quality import ClusterQuality, cluster_quality
from gpclust.metrics.scores import Scores, score_labelling

__all__ = ["ClusterQuality", "Scores", "cluster_quality", "pairwise_f_measure", "score_labelling"]
