"""Cluster quality, and agreement with known labels."""

from gpclust.metrics.quality import ClusterQuality, cluster_quality

__all__ = ["ClusterQuality", "cluster_quality"]
