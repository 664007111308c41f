"""Clustering with genetic programming."""

__version__ = "0.1.0"
