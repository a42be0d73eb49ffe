"""Hesitant objects as a space in which Lloyd's iteration can run."""

import functools
from typing import NamedTuple

import numpy as np

from softmeans._backends.arrays import ArrayRows, split_rows
from softmeans._backends.threads import Workers
from softmeans.crisp._partition import cluster_means
from softmeans.crisp._spaces import AveragingSpace
from softmeans.hesitant import _loops
from softmeans.hesitant._vectors import Measure, as_vectors, count_ratings


class Rules(NamedTuple):
    """How objects are compared, extended and, if ``hfa`` is false, plainly averaged."""

    measure: Measure
    padding: float
    hfa: bool = False


class HesitantSpace(AveragingSpace):
    """Objects padded to ``lengths``, which none of their elements may exceed."""

    def __init__(
        self,
        values: np.ndarray,
        lengths: np.ndarray,
        rules: Rules,
        weights: np.ndarray | None = None,
        workers: Workers | None = None,
    ) -> None:
        self.lengths, self.rules = lengths.astype(np.intp), rules
        self.weights = np.ones(len(values)) if weights is None else weights
        self._workers = workers or Workers(1)
        self._columns = np.empty((lengths.sum(), len(values)))
        self._terms = np.empty(self._columns.shape[::-1])
        self._blocks = split_rows(*self._terms.shape)
        list(self._workers.map(functools.partial(self._fill, values), self._blocks))

    def _fill(self, values: np.ndarray, block: slice) -> None:
        vectors = as_vectors(values[block], self.lengths, self.rules.padding)
        self._columns[:, block] = vectors.T
        # A rating of 1 has the logarithm -inf, which carries through every sum as it should.
        with np.errstate(divide="ignore"):
            self._terms[block] = np.log1p(-vectors) if self.rules.hfa else vectors

    def nearest(self, centers: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        labels, costs = np.zeros(len(self.weights), np.int32), np.zeros(len(self.weights))
        fixed = np.ascontiguousarray(centers), self.lengths, self.rules.measure

        def fill(block: slice) -> None:
            _loops.fill_nearest(self._columns, block.start, *fixed, labels[block], costs[block])

        list(self._workers.map(fill, self._blocks))
        return labels, costs

    def distances(self, centers: np.ndarray) -> np.ndarray:
        costs = np.empty((len(centers), len(self.weights)))
        for center, out in zip(np.ascontiguousarray(centers), costs, strict=True):
            _loops.fill_costs(self._columns, 0, center, self.lengths, self.rules.measure, out)
        return costs.T ** (1 / self.rules.measure.order)

    def centers(self, labels: np.ndarray, k: int) -> np.ndarray:
        means = cluster_means(ArrayRows(self._terms, self.weights, self._workers), labels, k)[0]
        return -np.expm1(means) if self.rules.hfa else means

    def hierarchy(self, index: np.ndarray) -> np.ndarray:
        """The linkage matrix of the objects at ``index``, whose weights must be positive."""
        columns, measure = self._columns.take(index, axis=1), self.rules.measure
        linkage = _loops.agglomerate(
            columns, self._terms[index], self.weights[index], self.rules.hfa, self.lengths, measure
        )
        linkage[:, 2] **= 1 / measure.order
        return linkage


def measure_objects(
    values: np.ndarray, centers: np.ndarray, rules: Rules, workers: Workers | None = None
) -> np.ndarray:
    """Distances from objects to centres, both given as arrays padded with NaN.

    Centres are extended to match a longer element, object by object, so that no result depends
    on which other objects are measured with it.
    """
    # Nothing is averaged here, so the logarithms are spared.
    rules = rules._replace(hfa=False)
    usual = count_ratings(centers).max(axis=0)
    needed = np.maximum(count_ratings(values), usual)
    longer = np.flatnonzero((needed != usual).any(axis=1))
    kinds = np.zeros(len(values), np.intp)
    kinds[longer] = 1 + np.unique(needed[longer], axis=0, return_inverse=True)[1].ravel()
    order = np.argsort(kinds, kind="stable")
    result = np.empty((len(values), len(centers)))
    for group in np.split(order, np.flatnonzero(np.diff(kinds[order])) + 1):
        lengths = needed[group[0]]
        space = HesitantSpace(values[group], lengths, rules, workers=workers)
        result[group] = space.distances(as_vectors(centers, lengths, rules.padding))
    return result
