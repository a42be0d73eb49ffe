"""The one driver: starts, restarts, iteration to convergence, and mending a collapse."""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from softmeans._backends.arrays import ArrayRows
from softmeans._backends.rows import Rows
from softmeans._engine import starts
from softmeans._engine.acceleration import Plain, accelerator
from softmeans._engine.density import density_start
from softmeans._engine.fuzzifier import COLLAPSED_BELOW, crowded_start, separation
from softmeans._engine.method import Method
from softmeans._engine.precision import rough_copy
from softmeans._engine.survey import Survey

STARTS = {
    "k-means++": starts.kmeans_plus_plus,
    "density": density_start,
    "random": starts.random_rows,
    "subsets": starts.random_rows,
}
_MAX_REFITS = 4
# Starts are only compared on the sample, which needs no more digits than this.
TRIAL_TOL = 1e-3
# How far a run goes in float32, and the passes that it leaves for float64.
_ROUGH_TOL = 1e-5
_FINISHING_PASSES = 10

# Told after each pass: the passes so far, and the centres' shift as a multiple of the tolerance.
Progress = Callable[[int, float], None]


@dataclass(frozen=True)
class Settings:
    """``init`` names a start or holds centres, relative to the rows' origin."""

    n_clusters: int
    init: str | np.ndarray = "k-means++"
    n_init: int = 3
    max_iter: int = 300
    tol: float = 1e-4
    algorithm: str = "auto"
    progress: Progress | None = None


class Run(NamedTuple):
    """``objective`` and ``weights`` are those of the last pass, one step before ``state``."""

    state: np.ndarray
    objective: float
    weights: np.ndarray
    n_passes: int
    converged: bool


class Fit(NamedTuple):
    """``n_distinct`` is below the number of clusters only if the distinct rows are."""

    run: Run
    m: float
    collapsed: bool
    n_distinct: int


def converge(
    rows: Rows, method: Method, state: np.ndarray, spread: float, settings: Settings
) -> Run:
    """Iterate until the plain step moves no centre by more than ``tol`` times the data's radius.

    A large accelerated run comes near in float32, and finishes in the rows' own precision.
    """
    accelerated = settings.algorithm == "auto" and method.acceleration == "gradient"
    rough = None
    if accelerated and settings.tol and settings.max_iter > 2 * _FINISHING_PASSES:
        rough = rough_copy(rows, len(state), method.constants.m, spread)
    if rough is None:
        return _iterate(rows, method, state, spread, settings)
    budget = settings.max_iter - _FINISHING_PASSES
    early = replace(settings, tol=max(settings.tol, _ROUGH_TOL), max_iter=budget)
    near = _iterate(rough, method, state, spread, early)
    # Centres that only float64 tells apart would never part again.
    state = state if starts.duplicates(near.state) else near.state
    return _iterate(rows, method, state, spread, settings, near.n_passes)


def _iterate(
    rows: Rows, method: Method, state: np.ndarray, spread: float, settings: Settings, done: int = 0
) -> Run:
    precision = 4 * float(np.finfo(rows.dtype).eps)
    limit = max(settings.tol, precision) ** 2 * spread if settings.tol else -1
    strategy = accelerator(method, spread, precision) if settings.algorithm == "auto" else Plain()
    for n_passes in range(done + 1, settings.max_iter + 1):
        step = method.step(rows, state)
        retreat = strategy.retreat(state, step)
        if retreat is not None:
            state = retreat
            continue
        accepted, movement = step, method.movement(state, step.state)
        if settings.progress:
            settings.progress(n_passes, math.sqrt(movement / limit) if limit > 0 else math.inf)
        if movement <= limit:
            return Run(step.state, step.objective, step.weights, n_passes, True)
        state = strategy.propose(state, step)
    return Run(accepted.state, accepted.objective, accepted.weights, n_passes, not settings.tol)


def fit(
    rows: Rows,
    facts: Survey,
    method_for: Callable[[float], Method],
    m: float,
    lower: Callable[[float], float] | None,
    settings: Settings,
    rng: np.random.Generator,
) -> Fit:
    """The best run from the starts. After a collapse they are tried again at ``lower(m)``."""
    sample, candidates = _starts(rows, facts, settings, rng)
    n_distinct = settings.n_clusters - len(starts.duplicates(candidates[0]))
    refits = _MAX_REFITS
    from_k_means = isinstance(settings.init, str) and settings.init == "k-means++"
    while True:
        method = method_for(m)
        run = _best_run(rows, sample, method, candidates, facts.spread, settings, rng)
        collapsed = (
            n_distinct == settings.n_clusters
            and separation(rows, facts.sample, method, run.state) < COLLAPSED_BELOW
        )
        if not (lower and refits):
            return Fit(run, m, collapsed, n_distinct)
        if not collapsed:
            checked = from_k_means and method.softens_k_means
            start = crowded_start(sample, run.state, candidates) if checked else None
            if start is None:
                return Fit(run, m, collapsed, n_distinct)
            if len(candidates) > 1:
                # The winner may have been another start, whose lower objective misleads.
                candidates = [start]
                continue
            # Data without groups is crowded at any m, so this lowers it once only.
            from_k_means = False
        m, refits = lower(m), refits - 1


def _starts(
    rows: Rows, facts: Survey, settings: Settings, rng: np.random.Generator
) -> tuple[ArrayRows, list[np.ndarray]]:
    """The starting centres, and the sample on which to compare them."""
    init, k = settings.init, settings.n_clusters
    if isinstance(init, np.ndarray):
        sample, candidates = facts.sample, [init]
    else:
        if init == "k-means++":
            sample = starts.covering_sample(rows, facts, k, rng)
        elif init == "subsets":
            sample = starts.subset_sample(rows, k, rng)
        else:
            sample = starts.start_sample(rows, k, rng)
        count = 1 if init == "density" or k == 1 else settings.n_init
        candidates = [STARTS[init](sample, k, rng) for _ in range(count)]
    for position, centers in enumerate(candidates):
        if starts.duplicates(centers):
            if sample is not rows:
                sample = starts.with_remote_rows(sample, rows, facts.total_weight, centers)
            candidates[position] = starts.separated(centers, sample)
    return sample, candidates


def _best_run(
    rows: Rows,
    sample: ArrayRows,
    method: Method,
    candidates: list[np.ndarray],
    spread: float,
    settings: Settings,
    rng: np.random.Generator,
) -> Run:
    if method.forerunner:
        centers = _best_run(
            rows, sample, method.forerunner, candidates, spread, settings, rng
        ).state
        return converge(rows, method, method.begin(rows, centers), spread, settings)
    if not isinstance(settings.init, str):
        return converge(rows, method, method.begin(rows, candidates[0]), spread, settings)

    states = [method.begin(sample, centers) for centers in candidates]
    if settings.init != "density":
        states += [s for _ in candidates for s in method.rivals(sample, settings.n_clusters, rng)]
    trial = replace(settings, tol=max(settings.tol, TRIAL_TOL), progress=None)
    runs = (
        converge(sample, method, s, spread, settings if sample is rows else trial) for s in states
    )
    best = min(runs, key=lambda run: run.objective)
    return best if sample is rows else converge(rows, method, best.state, spread, settings)
