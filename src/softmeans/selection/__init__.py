"""Choosing the number of clusters, and comparing methods."""
