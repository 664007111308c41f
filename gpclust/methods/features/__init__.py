"""Clustering by constructed features: formulas map each row to a point, for k-means."""
