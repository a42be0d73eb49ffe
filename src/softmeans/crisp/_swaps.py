"""The search behind every k-medoids method: exchange a medoid for another row while that pays."""

import itertools
from collections.abc import Callable
from typing import Any, Self

import numpy as np
from llvmlite import ir
from numba import types
from numba.core import cgutils
from numba.extending import intrinsic

from softmeans._backends.arrays import ArrayRows
from softmeans._kernels.compiler import compiled
from softmeans._pairwise import MetricLike, distances
from softmeans.crisp._seeds import shuffled_rows, spread_rows

# Candidates are judged this many at a time, which vectorises whatever the number of medoids.
_BATCH = 256
_RANDOM_BATCH = 16
# A smaller share of the cost is rounding error.
_LEAST_GAIN = 1e-12


class Stored:
    """A full matrix of dissimilarities from each row to each candidate."""

    def __init__(self, matrix: np.ndarray, symmetric: bool) -> None:
        self.matrix, self._by_candidate = matrix, matrix if symmetric else matrix.T

    def to(self, candidates: np.ndarray) -> np.ndarray:
        """A row per candidate."""
        return self._by_candidate[candidates]

    def batch(self, candidates: np.ndarray) -> tuple[np.ndarray, int]:
        """A matrix with a column per candidate, and the column of the first."""
        if (np.diff(candidates) == 1).all():
            return self.matrix, int(candidates[0])
        return self.matrix.take(candidates, axis=1), 0

    def among(self, index: np.ndarray) -> "Stored":
        return Stored(self.matrix[np.ix_(index, index)], self._by_candidate is self.matrix)


class Computed:
    """Distances computed when asked for, so that memory stays linear in the rows."""

    def __init__(self, X: np.ndarray, metric: MetricLike, options: dict[str, Any]) -> None:
        self._X, self._metric, self._options = X, metric, options

    def to(self, candidates: np.ndarray) -> np.ndarray:
        return self.batch(candidates)[0].T

    def batch(self, candidates: np.ndarray) -> tuple[np.ndarray, int]:
        return distances(self._X, self._X[candidates], self._metric, **self._options), 0

    def among(self, index: Any) -> Stored:
        X = self._X[index]
        return Stored(distances(X, X, self._metric, **self._options), not callable(self._metric))


Costs = Stored | Computed


class Search:
    """Medoids, with each row's distances to its nearest two (Schubert and Rousseeuw 2021)."""

    def __init__(self, costs: Costs, weights: np.ndarray, medoids: np.ndarray) -> None:
        self.medoids, self.n_tried, self.finished = medoids.copy(), 0, False
        self._costs, self._weights = costs, weights
        self._table = np.ascontiguousarray(costs.to(medoids).T, np.float64)
        self._labels = np.zeros(len(weights), np.intp)
        self._nearest, self._second = np.full((2, len(weights)), np.inf)
        self._replace(0, self._table[:, 0].copy())

    def run(
        self, batches: list[np.ndarray], patience: int, max_iter: int, eager: bool = True
    ) -> Self:
        """Stop when ``patience`` candidates in a row bring nothing, or after ``max_iter`` sweeps.

        Each batch gives its best exchange or, if ``eager``, its best for each medoid.
        """
        failures, stream = 0, itertools.cycle(batches)
        while failures < patience and self.n_tried < max_iter * len(self._weights):
            candidates, before = next(stream), self.cost
            matrix, first = self._costs.batch(candidates)
            changes = np.zeros((len(self.medoids), len(candidates)))
            _add_changes(
                matrix, first, self._labels, self._nearest, self._second, self._weights, changes
            )
            best, least = changes.argmin(axis=1), changes.min(axis=1)
            for slot in np.argsort(least, kind="stable")[: None if eager else 1]:
                if least[slot] >= -_LEAST_GAIN * before:
                    break
                self._try(slot, candidates[best[slot]])
            failures = 0 if self.cost < before else failures + len(candidates)
            self.n_tried += len(candidates)
        self.finished = failures >= patience
        return self

    def _try(self, slot: int, candidate: int) -> None:
        """Earlier exchanges from the same batch may have made this one pointless."""
        column = np.ascontiguousarray(self._costs.to(np.array([candidate]))[0], np.float64)
        kept = np.minimum(column, np.where(self._labels == slot, self._second, self._nearest))
        if np.einsum("n,n->", kept, self._weights) < self.cost * (1 - _LEAST_GAIN):
            self.medoids[slot] = candidate
            self._replace(slot, column)

    def _replace(self, slot: int, column: np.ndarray) -> None:
        _replace_column(self._table, slot, column, self._labels, self._nearest, self._second)
        self.cost = float(np.einsum("n,n->", self._nearest, self._weights))


def pam(costs: Costs, weights: np.ndarray, start: np.ndarray, max_iter: int, rng: Any) -> Search:
    n = len(weights)
    return Search(costs, weights, start).run([np.arange(n)], n, max_iter, eager=False)


def faster_pam(
    costs: Costs, weights: np.ndarray, start: np.ndarray, max_iter: int, rng: np.random.Generator
) -> Search:
    n = len(weights)
    batches = np.array_split(np.arange(n), -(-n // _BATCH))
    rng.shuffle(batches)
    return Search(costs, weights, start).run(batches, n, max_iter)


def clarans(
    costs: Costs, weights: np.ndarray, start: np.ndarray, max_iter: int, rng: np.random.Generator
) -> Search:
    """Each random candidate is tried against all k medoids, so it counts as k exchanges."""
    n = len(weights)
    batches = np.array_split(rng.permutation(n), -(-n // _RANDOM_BATCH))
    patience = min(max(250, (n - len(start)) // 80), n)
    return Search(costs, weights, start).run(batches, patience, max_iter)


def clara(
    costs: Costs,
    weights: np.ndarray,
    k: int,
    init: str | np.ndarray,
    size: int,
    n_samples: int,
    max_iter: int,
    score: Callable[[np.ndarray], float],
    rng: np.random.Generator,
) -> np.ndarray:
    """Search samples that include the best medoids so far, and ``score`` each on all rows."""
    best, least = np.empty(0, np.intp) if isinstance(init, str) else init, np.inf
    for _ in range(n_samples):
        drawn = ArrayRows(np.arange(len(weights))[:, None], weights).sample(size, rng)
        sample = np.union1d(drawn.X, best)
        if len(sample) < k:
            sample = np.union1d(sample, shuffled_rows(weights, rng)[:k])
        counts = np.zeros(len(sample))
        counts[np.searchsorted(sample, drawn.X[:, 0])] = drawn.row_weights()
        part = costs.among(sample)
        given = init if isinstance(init, str) else np.searchsorted(sample, best)
        found = faster_pam(part, counts, start(given, part, counts, k, rng), max_iter, rng)
        if (cost := score(sample[found.medoids])) < least:
            best, least = sample[found.medoids], cost
    return best


def start(
    init: str | np.ndarray, costs: Costs, weights: np.ndarray, k: int, rng: np.random.Generator
) -> np.ndarray:
    if not isinstance(init, str):
        return init
    if init == "build":
        if isinstance(costs, Computed):
            raise ValueError("init='build' needs all pairs, which CLARANS never holds.")
        return _build(costs, weights, k)
    seeds = spread_rows(costs.to, weights, k, rng) if init == "k-means++" else np.empty(0, np.intp)
    others = np.concatenate([shuffled_rows(weights, rng), np.flatnonzero(weights == 0)])
    return np.concatenate([seeds, others[~np.isin(others, seeds)]])[:k]


def _build(costs: Stored, weights: np.ndarray, n_clusters: int) -> np.ndarray:
    """PAM's start: the most central row, then again and again the one that saves the most."""
    medoids = [int(np.einsum("n,nc->c", weights, costs.matrix).argmin())]
    labels, nearest = np.zeros(len(weights), np.intp), np.full(len(weights), np.inf)
    while len(medoids) < n_clusters:
        np.minimum(nearest, costs.to(np.array(medoids[-1:]))[0], out=nearest)
        # With the second as near as the nearest, giving up a medoid is free: only gains remain.
        changes = np.zeros((1, len(weights)))
        _add_changes(costs.matrix, 0, labels, nearest, nearest, weights, changes)
        changes[0, medoids] = np.inf
        medoids.append(int(changes.argmin()))
    return np.array(medoids)


@intrinsic
def _prefetch(typing_context: Any, address: Any) -> Any:
    """Ask the processor to start loading an address into its cache."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> None:
        kind = ir.FunctionType(ir.VoidType(), [cgutils.voidptr_t, *[cgutils.int32_t] * 3])
        function = builder.module.declare_intrinsic("llvm.prefetch", [cgutils.voidptr_t], kind)
        # For reading, to be kept in every level, as data.
        flags = map(cgutils.int32_t, (0, 3, 1))
        builder.call(function, [builder.inttoptr(arguments[0], cgutils.voidptr_t), *flags])

    return types.void(types.intp), generate


@compiled
def _add_changes(
    matrix: np.ndarray,
    first: int,
    labels: np.ndarray,
    nearest: np.ndarray,
    second: np.ndarray,
    weights: np.ndarray,
    changes: np.ndarray,
) -> None:
    """Add to ``changes[j, c]`` the change in cost if column ``first + c`` replaces medoid j."""
    width = changes.shape[1]
    gains = np.zeros(width)
    for i in range(len(matrix)):
        # The processor cannot foresee a jump to another row, and waiting would double the time.
        ahead = np.intp(matrix.ctypes.data) + (i + 4) * matrix.strides[0] + first * matrix.itemsize
        for offset in range(0, min(width, _BATCH) * matrix.itemsize, 64):
            _prefetch(ahead + offset)
        row, losses = matrix[i, first : first + width], changes[labels[i]]
        near, spare, weight = nearest[i], second[i] - nearest[i], weights[i]
        for c in range(width):
            extra = row[c] - near
            gains[c] += weight * min(extra, 0.0)
            losses[c] += weight * min(max(extra, 0.0), spare)
    for j in range(len(changes)):
        for c in range(width):
            changes[j, c] += gains[c]


@compiled
def _replace_column(
    table: np.ndarray,
    slot: int,
    column: np.ndarray,
    labels: np.ndarray,
    nearest: np.ndarray,
    second: np.ndarray,
) -> None:
    """Only rows for which the old or the new medoid is among the nearest two are ranked again."""
    for i in range(len(table)):
        affected = min(table[i, slot], column[i]) <= second[i]
        table[i, slot] = column[i]
        if affected:
            label, best, runner_up = 0, np.inf, np.inf
            for j in range(table.shape[1]):
                runner_up = min(runner_up, max(table[i, j], best))
                label = j if table[i, j] < best else label
                best = min(best, table[i, j])
            labels[i], nearest[i], second[i] = label, best, runner_up
