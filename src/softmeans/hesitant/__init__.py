"""Hesitant fuzzy sets: objects that hold several ratings, not one, for each attribute."""

from softmeans.hesitant.cells import format_element, holds_ratings
from softmeans.hesitant.kmeans import HesitantKMeans
from softmeans.hesitant.operators import average, distance
from softmeans.hesitant.ratings import Ratings, read_ratings

__all__ = [
    "HesitantKMeans",
    "Ratings",
    "average",
    "distance",
    "format_element",
    "holds_ratings",
    "read_ratings",
]
