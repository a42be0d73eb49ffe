"""CDFKM (Chang, Lai and Jeng 2011): fuzzy c-means that reuses the distances of resting centres."""

import numpy as np

from softmeans._backends.rows import Rows
from softmeans._engine.method import Method, Step


class Displacement(Method):
    """Wraps ``method``, and keeps a matrix of distances, rows by clusters.

    A column is renewed once its centre is ``threshold`` (squared) from where it was computed. The
    paper compares with the previous pass, which lets small steps add up unseen.
    """

    def __init__(self, method: Method, threshold: float) -> None:
        super().__init__(method.stages, method.constants, acceleration=None)
        self._method, self._threshold = method, threshold
        self._rows: Rows | None = None

    def step(self, rows: Rows, state: np.ndarray) -> Step:
        rows = rows.in_memory("algorithm='displacement'", "algorithm='auto'")
        if rows is not self._rows:
            self._rows, self._anchors = rows, np.full_like(state, np.inf)
            self._distances = np.empty((rows.shape[0], len(state)), rows.dtype, order="F")
        model = self._method.model(state)
        stale = np.square(state - self._anchors).sum(axis=1) >= self._threshold
        self._anchors[stale] = state[stale]
        if stale.all() and not rows.sparse:
            sums = rows.sums(model, "distances", self._distances)
        else:
            if stale.any():
                moved = model._replace(table=model.table[stale])
                self._distances[:, stale] = rows.output(moved, "distances", order="F")
            cached = model._replace(stages=model.stages._replace(distance=None))
            sums = rows.with_distances(self._distances).sums(cached)
        return Step(sums.objective, self._method.update(state, sums), sums.weights)
