"""What the crisp methods ask of their rows, whatever the distance between them."""

from abc import ABC, abstractmethod

import numpy as np

from softmeans._backends.arrays import ArrayRows
from softmeans._base import order_by_size
from softmeans._engine.method import HARD
from softmeans.crisp._partition import cluster_means, cluster_sizes


class Space(ABC):
    """Weighted rows, and the cost of putting each with a centre."""

    weights: np.ndarray

    @abstractmethod
    def nearest(self, centers: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each row's nearest centre, the lowest on a tie, and its cost. No values: -1 and 0."""

    @abstractmethod
    def distances(self, centers: np.ndarray) -> np.ndarray:
        """From each row to each centre."""

    def labels(self, centers: np.ndarray) -> np.ndarray:
        return self.nearest(centers)[0]

    def objective(self, centers: np.ndarray) -> float:
        return self.total(self.nearest(centers)[1])

    def assigned(self, centers: np.ndarray) -> tuple[np.ndarray, float]:
        """The labels and the objective."""
        labels, costs = self.nearest(centers)
        return labels, self.total(costs)

    def total(self, costs: np.ndarray) -> float:
        return float(np.einsum("n,n->", costs, self.weights))

    def sizes(self, centers: np.ndarray) -> np.ndarray:
        return cluster_sizes(self.labels(centers), len(centers), self.weights)

    def size_order(self, centers: np.ndarray) -> np.ndarray:
        return order_by_size(self.sizes(centers), centers)


class AveragingSpace(Space):
    """A space that also makes centres, as Lloyd's iteration needs."""

    @abstractmethod
    def centers(self, labels: np.ndarray, k: int) -> np.ndarray:
        """The centre of each cluster, with NaN wherever it has no values."""

    def advanced(self, centers: np.ndarray) -> np.ndarray:
        """One step of Lloyd's iteration."""
        k = len(centers)
        updated = self.centers(self.labels(centers), k)
        if (gaps := np.isnan(updated)).any():
            if gaps.all(axis=1).any():
                updated = self.centers(_refilled(*self.nearest(centers), self.weights, k), k)
            updated = np.where(np.isnan(updated), centers, updated)
        return updated


class Euclidean(AveragingSpace):
    """Squared distances and means, which is k-means. The rows' origin must be 0."""

    def __init__(self, rows: ArrayRows) -> None:
        self.rows, self.weights = rows, rows.row_weights()

    def labels(self, centers: np.ndarray) -> np.ndarray:
        return self.rows.output(HARD.model(centers), "labels")

    def nearest(self, centers: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        labels = self.labels(centers)
        return labels, np.where(labels < 0, 0, self.rows.output(HARD.model(centers), "nearest"))

    def distances(self, centers: np.ndarray) -> np.ndarray:
        squares = self.rows.output(HARD.model(centers), "distances")
        squares **= 0.5
        return squares

    def centers(self, labels: np.ndarray, k: int) -> np.ndarray:
        return cluster_means(self.rows, labels, k)[0]


def _refilled(labels: np.ndarray, costs: np.ndarray, weights: np.ndarray, k: int) -> np.ndarray:
    """Give each empty cluster the row farthest from its centre, if another can spare it."""
    labels = np.where(weights > 0, labels, -1)
    for empty in np.flatnonzero(cluster_sizes(labels, k) == 0):
        spare = costs * ((labels >= 0) & (cluster_sizes(labels, k)[labels] > 1))
        if spare.any():
            labels[spare.argmax()] = empty
    return labels
