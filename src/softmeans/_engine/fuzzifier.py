"""Choosing the fuzzifier m, and noticing when it was too large."""

import math
from collections.abc import Callable
from contextlib import nullcontext
from typing import Any, NamedTuple

import numpy as np

from softmeans._backends.arrays import ArrayRows
from softmeans._backends.rows import Rows
from softmeans._backends.threads import one_blas_thread
from softmeans._engine.driver import Run, Settings, best_trial, finished
from softmeans._engine.iteration import Iteration
from softmeans._engine.partition import nearest_others
from softmeans._engine.seeding import stepped
from softmeans._engine.starts import Starts
from softmeans._engine.survey import Survey

_MAX_REFITS = 4
_COLLAPSED_BELOW = 0.1
# In trials, most sound fits kept over 0.75 of the gap, and those that cut a group under 0.65.
_CROWDED_BELOW = 0.65
_DENSE_EIGEN_LIMIT = 96
_LANCZOS_STEPS = 40
# BLAS uses no threads on fewer, and limiting them takes as long as the product.
_BLAS_CELLS = 4096


def automatic_m(survey: Survey, n_clusters: int) -> float:
    """2, or halfway from 1 to the m past which the grand mean attracts every centre.

    That bound is 1 / (1 - 2 lambda) (Yu, Cheng and Huang 2004), where lambda is the largest
    eigenvalue of the mean outer product of the rows' directions from their mean.
    """
    if survey.spread == 0:
        return 2.0
    with one_blas_thread() if math.prod(survey.sample.shape) > _BLAS_CELLS else nullcontext():
        concentration = _largest_eigenvalue(survey.sample, survey.mean)
    if not 0 < concentration < 1 / 3:
        return 2.0
    # Three digits of m - 1 make a number that can be printed, and typed in again.
    return round(1 + float(f"{concentration / (1 - 2 * concentration):.3g}"), 12)


def automatic_temperature(survey: Survey, n_clusters: int) -> float:
    """The variance per feature that clusters would have if they divided the data's volume."""
    n_features = len(survey.mean)
    return survey.spread / n_features * n_clusters ** (-2 / n_features) or 1.0


class Fuzzifier(NamedTuple):
    """The parameter that makes memberships soft. At ``hard`` they would be 0 or 1.

    ``check(name, value)`` refuses a value that is out of range, which by default is above ``hard``.
    """

    name: str
    hard: float
    automatic: Callable[[Survey, int], float]
    check: Callable[[str, Any], float] | None = None

    def hardened(self, value: float) -> float:
        """The next value to try after a collapse."""
        return float(f"{(value + self.hard) / 2:.12g}")


M = Fuzzifier("m", 1, automatic_m)
TEMPERATURE = Fuzzifier("temperature", 0, automatic_temperature)


def schwaemmle_jensen(n_rows: int, n_features: int) -> float:
    """The fuzzifier of Schwaemmle and Jensen (2010), which sees only the data's shape."""
    power = -0.0406 * math.log(n_rows) - 0.1134
    return float(
        1 + (1418 / n_rows + 22.05) / n_features**2 + (12.33 / n_rows + 0.243) * n_features**power
    )


class FuzzyFit(NamedTuple):
    """The run that was kept, and its fuzzifier."""

    run: Run
    m: float
    collapsed: bool = False


def fit_apart(
    survey: Survey,
    iteration_at: Callable[[float], Iteration],
    m: float,
    lower: Callable[[float], float] | None,
    starts: Starts,
    settings: Settings,
    rng: np.random.Generator,
) -> FuzzyFit:
    """The best run from the starts. After a collapse they are tried again at ``lower(m)``."""
    refits, distinct = _MAX_REFITS, starts.n_distinct == settings.n_clusters
    named = isinstance(settings.init, str)
    from_k_means = named and settings.init == "k-means++"

    def faults(state: np.ndarray) -> tuple[bool, np.ndarray | None]:
        """Whether the centres collapsed, and if they are only crowded, a start that is not."""
        collapsed = distinct and _is_collapsed(survey, iteration, state)
        checked = lower and refits and from_k_means and iteration.softens_k_means
        return collapsed, _uncrowded_start(starts, state) if checked and not collapsed else None

    while True:
        iteration = iteration_at(m)
        trial = best_trial(survey, iteration, starts, settings, rng)
        # A fault that shows on the sample is not worth following through on all rows.
        early = lower and refits and distinct and trial.run is None and named
        collapsed, start = faults(trial.state) if early else (False, None)
        if not collapsed and start is None:
            run = finished(survey, iteration, trial, settings)
            collapsed, start = faults(run.state)
        if not (lower and refits) or (not collapsed and start is None):
            return FuzzyFit(run, m, collapsed)
        if start is not None:
            if len(starts.centers) > 1:
                # The winner may have been another start, whose lower objective misleads.
                starts = starts._replace(centers=[start])
                continue
            # Data without groups is crowded at any m, so this lowers it once only.
            from_k_means = False
        m, refits = lower(m), refits - 1


def _is_collapsed(survey: Survey, iteration: Iteration, state: np.ndarray) -> bool:
    """Whether the memberships of some cluster and its nearest one hardly differ.

    The measure is sum |u_i - u_j| / sum (u_i + u_j), from 0 to 1.
    """
    k, rows, sample = len(state), survey.rows, survey.sample
    if k < 2:
        return False
    neighbours, gaps = nearest_others(state[:, : rows.shape[1]])
    # Weighted means cannot lie half the data's radius apart unless their weights differ.
    if iteration.softens_k_means and iteration.constants.m <= 2 and gaps.min() > survey.spread / 4:
        return False
    model = iteration.collapse_model(state)

    def contrast(block: ArrayRows) -> np.ndarray:
        u = block.output(model, "memberships", order="F").T
        weights, other = block.row_weights(), u[neighbours]
        other -= u
        sizes = np.einsum("kn,n->k", u, weights)
        differences = np.einsum("kn,n->k", np.abs(other, out=other), weights)
        return np.stack([differences, sizes + sizes[neighbours]])

    def least(data: Rows) -> float:
        differences, sizes = data.reduce_beside(contrast, k)
        return float((differences / np.maximum(sizes, 1e-300)).min())

    # Small clusters look alike to a sample that missed them, so all rows confirm a collapse.
    return least(sample) < _COLLAPSED_BELOW and (sample is rows or least(rows) < _COLLAPSED_BELOW)


def _uncrowded_start(starts: Starts, centers: np.ndarray) -> np.ndarray | None:
    """The best k-means start, if two ``centers`` ended much nearer than any two of its are.

    Short of a collapse, a large m draws a small group's centre into a large group, and cuts that
    in two along noise.
    """
    closest = nearest_others(centers)[1].min()

    def is_wider(start: np.ndarray) -> bool:
        return closest < _CROWDED_BELOW**2 * nearest_others(start)[1].min()

    if not any(map(is_wider, starts.centers)):
        return None
    # Centres from a few rows lie farther apart than those from the whole sample.
    steps = (stepped(starts.sample, start, 2) for start in starts.centers)
    best = min(steps, key=lambda start: start.error).centers
    return best if is_wider(best) else None


def _largest_eigenvalue(sample: ArrayRows, mean: np.ndarray) -> float:
    if sample.sparse:
        X, lengths = sample.X, sample.nearest(mean[None])
    else:
        X = np.subtract(sample.X, sample.origin + mean, dtype=sample.dtype)
        if sample.gaps:
            X[np.isnan(X)] = 0
        lengths = np.einsum("nd,nd->n", X, X)
    weights = sample.row_weights() * (lengths > 0)
    if not weights.any():
        return 1.0
    weights = weights / weights.sum() / np.where(lengths > 0, lengths, 1)
    return largest_variance(X, weights, mean if sample.sparse else None)


def largest_variance(X: Any, weights: np.ndarray, mean: np.ndarray | None = None) -> float:
    """The largest eigenvalue of the weighted sum of the outer products of ``X - mean``.

    It is found by Lanczos's iteration, since loading SciPy's would outlast most fits.
    """
    n_features = X.shape[1]
    if n_features <= _DENSE_EIGEN_LIMIT and mean is None:
        scaled = X * np.sqrt(weights, dtype=X.dtype)[:, None]
        return float(np.linalg.eigvalsh(scaled.T @ scaled)[-1])
    mean = np.zeros(n_features) if mean is None else mean
    vector = np.random.default_rng(0).normal(size=n_features)
    basis, projected = np.empty((0, n_features)), np.zeros((_LANCZOS_STEPS, _LANCZOS_STEPS))
    largest = 0.0
    for step in range(min(_LANCZOS_STEPS, n_features)):
        basis = np.vstack([basis, vector / np.linalg.norm(vector)])
        along = (X @ basis[-1].astype(X.dtype) - mean @ basis[-1]) * weights
        vector = X.T @ along.astype(X.dtype) - mean * along.sum()
        projected[step, : step + 1] = basis @ vector
        vector -= projected[step, : step + 1] @ basis
        before, largest = largest, float(np.linalg.eigvalsh(projected[: step + 1, : step + 1])[-1])
        if min(largest - before, float(np.linalg.norm(vector))) <= 1e-5 * largest:
            break
    return largest
