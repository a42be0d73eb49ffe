"""Rows with missing numbers under a correlated covariance (Ghahramani and Jordan 1994).

Each such row needs a small inverse of its own, which does not fit in lanes. So they take this
loop, a block at a time, while complete rows take the fused pass.
"""

import functools
import math
import operator
from typing import Any

import numpy as np

from softmeans._backends.arrays import ArrayRows
from softmeans._backends.places import beside, is_on_gpu, to_host
from softmeans._backends.rows import Model, Rows, Sums
from softmeans._kernels.compiler import compiled
from softmeans._methods.mixture.components import Components, one_hot
from softmeans._methods.mixture.stages import GIVEN_COSTS


def given_costs(model: Model, k: int) -> Model:
    """``model``, for rows that hold their costs for ``k`` clusters."""
    stages = model.stages._replace(distance=GIVEN_COSTS.distance, statistics=GIVEN_COSTS.statistics)
    return Model(stages, np.arange(k, dtype=float)[:, None], model.constants)


def costs_of(components: Components, block: Any, origin: np.ndarray) -> np.ndarray:
    """Minus the log of each component's weight times its density, for rows with or without gaps."""
    X, model = block - beside(origin, block), components.model()
    holed = np.isnan(X[:, : components.means.shape[1]]).any(axis=1)
    if not (components.form.correlated and holed.any()):
        return _rows_beside(X).output(model, "distances")
    X, holed = to_host(X), to_host(holed)
    costs = np.empty((len(X), len(components.means)))
    costs[~holed] = ArrayRows(X[~holed]).output(model, "distances")
    costs[holed] = _marginal_costs(components, model, X[holed])
    costs[np.isnan(X).all(axis=1)] = np.nan
    return beside(costs, block)


def _rows_beside(X: Any) -> Rows:
    if not is_on_gpu(X):
        return ArrayRows(X)
    from softmeans._backends.cuda.rows import CudaRows, OnGpu

    return CudaRows(OnGpu(X))


def expected_sums(rows: Rows, components: Components, model: Model) -> Sums:
    """What ``rows.sums(model)`` would give with all pairs, if gaps took their expected values."""
    of_block = functools.partial(_of_block, components, model)
    return Sums(*rows.reduce(of_block, len(components.means)))


class _Parts(tuple):
    """Sums that ``Rows.reduce`` can add."""

    def __add__(self, other: Any) -> "_Parts":
        return _Parts(map(operator.add, self, other))


def _of_block(components: Components, model: Model, block: ArrayRows) -> _Parts:
    k, p = components.means.shape
    X, weights = np.asarray(block.X) - block.origin, block.row_weights()
    weights = weights * ~np.isnan(X).all(axis=1)
    holed = np.isnan(X[:, :p]).any(axis=1)
    whole = _Parts(ArrayRows(X[~holed], weights[~holed]).sums(model))
    X, w = X[holed], np.empty((holed.sum(), k))
    costs = ArrayRows(_marginal_costs(components, model, X), weights[holed])
    objective, _, sizes = costs.sums(given_costs(model, k), "weights", w)
    first, second = np.zeros((k, X.shape[1])), np.zeros((k, p, p))
    _condition(*_packed(components, X), w, first, second)
    flags = w.T @ one_hot(X[:, p:], components.levels)
    return whole + (objective, np.hstack([first, second[:, *np.tril_indices(p)], flags]), sizes)  # noqa: RUF005


def _packed(components: Components, X: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The numbers, means and precisions as copies, since each layout would be compiled apart."""
    k, p = components.means.shape
    precisions = np.broadcast_to(np.linalg.inv(components.covariances), (k, p, p))
    return X[:, :p].copy(), components.means.copy(), precisions.copy()


def _marginal_costs(components: Components, model: Model, X: np.ndarray) -> np.ndarray:
    k, p = components.means.shape
    costs, unused = np.empty((len(X), k)), np.empty((0, 0, 0))
    _condition(*_packed(components, X), costs, costs, unused)
    answers = one_hot(X[:, p:], components.levels) @ components.level_costs.T
    return costs + answers + model.table[:, -1]


@compiled
def _condition(
    X: np.ndarray,
    means: np.ndarray,
    precisions: np.ndarray,
    w: np.ndarray,
    first: np.ndarray,
    second: np.ndarray,
) -> None:
    """Add the expected moments under weights ``w``. With no ``second``, write costs into ``w``."""
    k, p = means.shape
    r, pull, inverse = np.empty(p), np.empty(p), np.empty((p, p))
    missing = np.empty(p, np.intp)
    for i in range(len(X)):
        m = 0
        for f in range(p):
            missing[m] = f
            m += math.isnan(X[i, f])
        for j in range(k):
            if len(second) and w[i, j] == 0:
                continue
            precision = precisions[j]
            for f in range(p):
                r[f] = 0.0 if math.isnan(X[i, f]) else X[i, f] - means[j, f]
            for a in range(m):
                pull[a] = 0
                for f in range(p):
                    pull[a] += precision[missing[a], f] * r[f]
                for b in range(m):
                    inverse[a, b] = precision[missing[a], missing[b]]
            # Gauss-Jordan, in place. The result is the covariance of the gaps, given the rest.
            log_determinant = 0.0
            for a in range(m):
                pivot, inverse[a, a] = inverse[a, a], 1.0
                log_determinant += math.log(pivot / (2 * math.pi))
                for b in range(m):
                    inverse[a, b] /= pivot
                for c in range(m):
                    if c != a:
                        factor, inverse[c, a] = inverse[c, a], 0.0
                        for b in range(m):
                            inverse[c, b] -= factor * inverse[a, b]
            for a in range(m):
                for b in range(m):
                    r[missing[a]] -= inverse[a, b] * pull[b]
            if not len(second):
                square = 0.0
                for f in range(p):
                    for g in range(p):
                        square += r[f] * precision[f, g] * r[g]
                w[i, j] = (square + log_determinant) / 2
                continue
            for f in range(p):
                r[f] += means[j, f]
                first[j, f] += w[i, j] * r[f]
                for g in range(f + 1):
                    second[j, f, g] += w[i, j] * r[f] * r[g]
            for a in range(m):
                for b in range(a + 1):
                    second[j, missing[a], missing[b]] += w[i, j] * inverse[a, b]
