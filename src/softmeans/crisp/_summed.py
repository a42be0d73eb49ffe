"""K-means as sums over rows, for the back ends that keep no label for each row."""

from typing import Any

import numpy as np

from softmeans._backends.arrays import ArrayRows
from softmeans._engine.method import HARD, Method
from softmeans._kernels.compiler import stage
from softmeans._kernels.constants import Constants
from softmeans._kernels.fused import Stages
from softmeans._kernels.lanes import Lanes, constant, select
from softmeans._kernels.rules import nearest_center, smallest
from softmeans._kernels.strips import Strip
from softmeans.crisp._spaces import Euclidean


@stage
def winner_takes_all(d: Strip, table: Any, constants: Constants, u: Strip, w: Strip) -> Lanes:
    """Unlike the fuzzy rule at m = 1, this gives a tied row to the first of its centres."""
    label = nearest_center(d, table, constants, u)
    for j in range(len(d)):
        u[j] = w[j] = select(label == j, 1, constant(label, 0))
    return smallest(d)


_LLOYD = Method(Stages(winner_takes_all), HARD.constants, acceleration=None)


class Summed(Euclidean):
    def __init__(self, rows: Any) -> None:
        self.rows = rows

    def objective(self, centers: np.ndarray) -> float:
        return self.rows.tally(HARD.model(centers)).objective

    def sizes(self, centers: np.ndarray) -> np.ndarray:
        return self.rows.tally(HARD.model(centers)).sizes

    def assigned(self, centers: np.ndarray) -> tuple[np.ndarray, float]:
        return self.labels(centers), self.objective(centers)

    def advanced(self, centers: np.ndarray) -> np.ndarray:
        """A cluster without rows moves to the row that is farthest from all the centres."""
        _, updated, weights = _LLOYD.step(self.rows, centers)
        for empty in np.flatnonzero(~weights.any(axis=1)):
            cost, point = self._farthest(updated)
            if cost > 0:
                updated[empty] = np.where(np.isnan(point), updated[empty], point)
        return updated

    def _farthest(self, centers: np.ndarray) -> tuple[float, np.ndarray]:
        def in_block(block: ArrayRows) -> list[tuple[float, np.ndarray]]:
            costs = block.output(HARD.model(centers), "nearest")
            costs[(costs == np.inf) | (block.row_weights() == 0)] = 0
            return [(costs.max(), block.X[costs.argmax()].copy())]

        return max(self.rows.reduce(in_block, 0), key=lambda found: found[0])
