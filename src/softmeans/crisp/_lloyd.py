"""Lloyd's iteration for any kind of centre: assign, update, and repeat until nothing changes."""

import warnings
from abc import ABC, abstractmethod
from typing import NamedTuple

import numpy as np
from sklearn.exceptions import ConvergenceWarning

from softmeans._backends.arrays import ArrayRows
from softmeans._base import order_by_size
from softmeans._engine.method import HARD
from softmeans.crisp._partition import cluster_means, cluster_sizes


class Space(ABC):
    """Weighted rows, with a cost from each to a centre and a rule that makes centres."""

    weights: np.ndarray

    @abstractmethod
    def nearest(self, centers: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each row's nearest centre, the lowest on a tie, and its cost. No values: -1 and 0."""

    @abstractmethod
    def distances(self, centers: np.ndarray) -> np.ndarray:
        """From each row to each centre."""

    @abstractmethod
    def centers(self, labels: np.ndarray, k: int) -> np.ndarray:
        """The centre of each cluster, with NaN wherever it has no values."""

    def labels(self, centers: np.ndarray) -> np.ndarray:
        return self.nearest(centers)[0]

    def objective(self, centers: np.ndarray) -> float:
        return self.total(self.nearest(centers)[1])

    def total(self, costs: np.ndarray) -> float:
        return float(np.einsum("n,n->", costs, self.weights))

    def sizes(self, centers: np.ndarray) -> np.ndarray:
        return cluster_sizes(self.labels(centers), len(centers), self.weights)

    def size_order(self, centers: np.ndarray) -> np.ndarray:
        return order_by_size(self.sizes(centers), centers)


class Euclidean(Space):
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
        return np.sqrt(squares, out=squares)

    def centers(self, labels: np.ndarray, k: int) -> np.ndarray:
        return cluster_means(self.rows, labels, k)[0]


class Run(NamedTuple):
    """``path`` holds the start, then the centres after each pass."""

    centers: np.ndarray
    path: list[np.ndarray]
    converged: bool

    @property
    def n_passes(self) -> int:
        return len(self.path) - 1

    def warn_if_unfinished(self) -> None:
        if not self.converged:
            warnings.warn(
                f"The centres were still moving after max_iter={self.n_passes} passes. Raise it.",
                ConvergenceWarning,
                stacklevel=3,
            )


def lloyd(space: Space, centers: np.ndarray, max_iter: int, least_shift: float = 0) -> Run:
    """Stop when the centres recur, or when none moves by ``least_shift``.

    Centres that do not minimise the cost can cycle. The best of the cycle is then returned.
    """
    k, path, seen = len(centers), [centers], {hash(centers.tobytes()): 0}
    while len(path) <= max_iter:
        updated = space.centers(space.labels(centers), k)
        if (gaps := np.isnan(updated)).any():
            if gaps.all(axis=1).any():
                updated = space.centers(_refilled(*space.nearest(centers), space.weights, k), k)
            updated = np.where(np.isnan(updated), centers, updated)
        path.append(updated)
        first = seen.setdefault(hash(updated.tobytes()), len(path) - 1)
        if first < len(path) - 2:
            return Run(min(path[first:-1], key=space.objective), path, True)
        if first == len(path) - 2 or (
            least_shift and np.linalg.norm(updated - centers, axis=1).max() < least_shift
        ):
            return Run(updated, path, True)
        centers = updated
    return Run(centers, path, False)


def _refilled(labels: np.ndarray, costs: np.ndarray, weights: np.ndarray, k: int) -> np.ndarray:
    """Give each empty cluster the row farthest from its centre, if another can spare it."""
    labels = np.where(weights > 0, labels, -1)
    for empty in np.flatnonzero(cluster_sizes(labels, k) == 0):
        spare = costs * ((labels >= 0) & (cluster_sizes(labels, k)[labels] > 1))
        if spare.any():
            labels[spare.argmax()] = empty
    return labels
