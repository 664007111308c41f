"""The methods that the papers compare against, as scikit-learn clusterers."""

from gpclust.baselines.hdbscan import HDBSCAN
from gpclust.baselines.kmeans import KMeans
from gpclust.baselines.naive_graph import NaiveGraph
from gpclust.baselines.optics import OPTICS

__all__ = ["HDBSCAN", "OPTICS", "KMeans", "NaiveGraph"]
