"""The cost and the prototypes of k-prototypes, on a table encoded as one float matrix."""

from typing import Self

import numpy as np

from softmeans._backends.arrays import split_rows
from softmeans._backends.threads import Workers
from softmeans._kernels.compiler import compiled
from softmeans.crisp._spaces import AveragingSpace

_TILE = 512
_COPIES = 4


class MixedSpace(AveragingSpace):
    """``columns`` has a row per feature. ``levels`` counts each one's categories, 0 if numeric."""

    def __init__(
        self,
        columns: np.ndarray,
        levels: np.ndarray,
        gamma: float,
        weights: np.ndarray,
        workers: Workers | None = None,
    ) -> None:
        self.columns, self.levels, self.gamma, self.weights = columns, levels, gamma, weights
        self._workers = workers or Workers(1)
        self._blank = np.flatnonzero(np.isnan(columns).all(axis=0))

    def like(self, X: np.ndarray, weights: np.ndarray) -> Self:
        """Other rows under the same cost, on one thread."""
        return type(self)(np.ascontiguousarray(X.T), self.levels, self.gamma, weights)

    def nearest(self, centers: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        n_rows = len(self.weights)
        labels, costs = np.zeros(n_rows, np.int32), np.full(n_rows, np.inf)
        fixed = np.ascontiguousarray(centers), self.levels, self.gamma

        def fill(block: slice) -> None:
            _fill_nearest(self.columns, block.start, *fixed, labels[block], costs[block])

        list(self._workers.map(fill, split_rows(n_rows, len(self.levels), len(centers))))
        labels[self._blank] = -1
        return labels, costs

    def costs(self, centers: np.ndarray) -> np.ndarray:
        """A row per centre."""
        return np.array([self.nearest(center[None])[1] for center in centers])

    def distances(self, centers: np.ndarray) -> np.ndarray:
        result = np.sqrt(self.costs(centers).T)
        result[self._blank] = np.inf
        return result

    def centers(self, labels: np.ndarray, k: int) -> np.ndarray:
        centers = np.full((k, len(self.levels)), np.nan)
        _fill_prototypes(self.columns, self.levels, labels, self.weights, centers)
        return centers


@compiled
def _fill_nearest(
    columns: np.ndarray,
    start: int,
    centers: np.ndarray,
    levels: np.ndarray,
    gamma: float,
    labels: np.ndarray,
    costs: np.ndarray,
) -> None:
    """Lower ``costs``, and set ``labels``, for the rows from ``start``. A gap costs nothing."""
    trial = np.empty(_TILE)
    for first in range(0, len(costs), _TILE):
        label, least = labels[first : first + _TILE], costs[first : first + _TILE]
        n, offset = len(least), start + first
        for j in range(len(centers)):
            for i in range(n):
                trial[i] = 0
            for f in range(len(levels)):
                values, value = columns[f, offset : offset + n], centers[j, f]
                # Comparisons with NaN are false.
                if levels[f]:
                    for i in range(n):
                        trial[i] += gamma if abs(values[i] - value) > 0 else 0.0
                else:
                    for i in range(n):
                        square = (values[i] - value) ** 2
                        trial[i] += square if square > 0 else 0.0
            for i in range(n):
                label[i] = j if trial[i] < least[i] else label[i]
                least[i] = min(least[i], trial[i])


@compiled
def _fill_prototypes(
    columns: np.ndarray,
    levels: np.ndarray,
    labels: np.ndarray,
    weights: np.ndarray,
    centers: np.ndarray,
) -> None:
    """Means and modes of the observed values. The lowest code wins a tie."""
    k = len(centers)
    for f in range(len(levels)):
        # Neighbouring rows often share a total. Taking turns among copies of it spares each
        # addition from waiting for the one before.
        values, totals = columns[f], np.zeros((_COPIES, k, max(levels[f], 2)))
        for i in range(len(values)):
            if labels[i] >= 0 and values[i] == values[i]:
                copy, label = np.uintp(i) % np.uintp(_COPIES), np.uintp(labels[i])
                if levels[f]:
                    totals[copy, label, np.uintp(values[i])] += weights[i]
                else:
                    totals[copy, label, 0] += weights[i]
                    totals[copy, label, 1] += weights[i] * values[i]
        for j in range(k):
            for other in range(1, _COPIES):
                for code in range(totals.shape[2]):
                    totals[0, j, code] += totals[other, j, code]
            most = 0.0
            for code in range(levels[f]):
                if totals[0, j, code] > most:
                    centers[j, f], most = code, totals[0, j, code]
            if not levels[f] and totals[0, j, 0] > 0:
                centers[j, f] = totals[0, j, 1] / totals[0, j, 0]
