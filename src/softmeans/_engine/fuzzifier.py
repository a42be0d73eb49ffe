"""Choosing the fuzzifier m, and noticing when it was too large."""

import math
from collections.abc import Callable
from typing import Any, NamedTuple

import numpy as np
from scipy.sparse.linalg import LinearOperator, eigsh
from scipy.spatial.distance import cdist, pdist

from softmeans._backends.arrays import ArrayRows
from softmeans._backends.rows import Rows
from softmeans._backends.threads import one_blas_thread
from softmeans._engine.method import HARD, Method
from softmeans._engine.survey import Survey

COLLAPSED_BELOW = 0.1
# In trials, most sound fits kept over 0.75 of the gap, and those that cut a group under 0.65.
_CROWDED_BELOW = 2 / 3
_DENSE_EIGEN_LIMIT = 160


def automatic_m(facts: Survey, n_clusters: int) -> float:
    """2, or halfway from 1 to the m past which the grand mean attracts every centre.

    That bound is 1 / (1 - 2 lambda) (Yu, Cheng and Huang 2004), where lambda is the largest
    eigenvalue of the mean outer product of the rows' directions from their mean.
    """
    if facts.spread == 0:
        return 2.0
    with one_blas_thread():
        concentration = _largest_eigenvalue(facts.sample, facts.mean)
    if not 0 < concentration < 1 / 3:
        return 2.0
    # Three digits of m - 1 make a number that can be printed, and typed in again.
    return round(1 + float(f"{concentration / (1 - 2 * concentration):.3g}"), 12)


def automatic_temperature(facts: Survey, n_clusters: int) -> float:
    """The variance per feature that clusters would have if they divided the data's volume."""
    n_features = len(facts.mean)
    return facts.spread / n_features * n_clusters ** (-2 / n_features) or 1.0


class Fuzzifier(NamedTuple):
    """The parameter that makes memberships soft. At ``floor`` they would be hard."""

    name: str
    floor: float
    automatic: Callable[[Survey, int], float]

    def lowered(self, value: float) -> float:
        """The next value to try after a collapse."""
        return float(f"{(value + self.floor) / 2:.12g}")


M = Fuzzifier("m", 1, automatic_m)
TEMPERATURE = Fuzzifier("temperature", 0, automatic_temperature)


def schwaemmle_jensen(n_rows: int, n_features: int) -> float:
    """The fuzzifier of Schwaemmle and Jensen (2010), which sees only the data's shape."""
    power = -0.0406 * math.log(n_rows) - 0.1134
    return float(
        1 + (1418 / n_rows + 22.05) / n_features**2 + (12.33 / n_rows + 0.243) * n_features**power
    )


def separation(rows: Rows, sample: ArrayRows, method: Method, state: np.ndarray) -> float:
    """How much the memberships of the two most alike clusters differ, from 0 to 1.

    It is sum |u_i - u_j| / sum (u_i + u_j). Each cluster is compared with its nearest one.
    """
    k, centers, model = len(state), state[:, : rows.shape[1]], method.collapse_model(state)
    if k < 2:
        return 1.0
    gaps = cdist(centers, centers, "sqeuclidean")
    np.fill_diagonal(gaps, np.inf)
    neighbours = gaps.argmin(axis=1)

    def contrast(block: ArrayRows) -> np.ndarray:
        u = block.output(model, "memberships", order="F").T
        weights, other = block.row_weights(), u[neighbours]
        other -= u
        sizes = np.einsum("kn,n->k", u, weights)
        differences = np.einsum("kn,n->k", np.abs(other, out=other), weights)
        return np.array([differences, sizes + sizes[neighbours]])

    def least(data: Rows) -> float:
        differences, sizes = data.reduce(contrast, k)
        return float((differences / np.maximum(sizes, 1e-300)).min())

    # Small clusters look alike to a sample that missed them, so all rows confirm a collapse.
    estimate = least(sample)
    return least(rows) if estimate < COLLAPSED_BELOW and sample is not rows else estimate


def crowded_start(
    sample: ArrayRows, centers: np.ndarray, starts: list[np.ndarray]
) -> np.ndarray | None:
    """The best k-means start, if two ``centers`` ended much nearer than any two of its are.

    Short of a collapse, a large m draws a small group's centre into a large group, and cuts that
    in two along noise.
    """

    def is_wider(start: np.ndarray) -> bool:
        return len(start) > 1 and pdist(centers).min() < _CROWDED_BELOW * pdist(start).min()

    if not any(map(is_wider, starts)):
        return None
    best = min(starts, key=lambda start: HARD.step(sample, start).objective)
    return best if is_wider(best) else None


def _largest_eigenvalue(sample: ArrayRows, mean: np.ndarray) -> float:
    if sample.sparse:
        X, shift = sample.X, mean
        lengths = sample.output(HARD.model(mean[None]), "nearest")
    else:
        X = np.subtract(sample.X, sample.origin + mean, dtype=sample.dtype)
        if sample.gaps:
            X[np.isnan(X)] = 0
        shift, lengths = np.zeros_like(mean), np.einsum("nd,nd->n", X, X)
    weights = sample.row_weights() * (lengths > 0)
    if not weights.any():
        return 1.0
    weights = weights / weights.sum() / np.where(lengths > 0, lengths, 1)
    n_features = X.shape[1]
    if n_features <= _DENSE_EIGEN_LIMIT and not sample.sparse:
        X *= np.sqrt(weights)[:, None]
        return float(np.linalg.eigvalsh(X.T @ X)[-1])
    if n_features < 3:
        return 1.0

    def multiply(vector: np.ndarray) -> Any:
        along = (X @ vector.astype(X.dtype) - shift @ vector) * weights
        return X.T @ along.astype(X.dtype) - shift * along.sum()

    operator = LinearOperator((n_features, n_features), multiply, dtype=np.float64)
    start = np.random.default_rng(0).normal(size=n_features)
    return float(eigsh(operator, 1, v0=start, ncv=min(n_features, 10), tol=1e-4)[0][0])
