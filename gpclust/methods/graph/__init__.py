"""Clustering by links: each row joins the candidate that a formula finds most similar."""
